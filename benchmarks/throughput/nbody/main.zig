//! Moves the Sun and the four giant planets, and prints the energy before and after.
//! Arguments: time steps, and `plain` or `tuned`.

const std = @import("std");
const harness = @import("harness.zig");

const time_step = 0.01;
const solar_mass = 4.0 * std.math.pi * std.math.pi;
const days_per_year = 365.24;
const pairs = [_][2]usize{
    .{ 0, 1 }, .{ 0, 2 }, .{ 0, 3 }, .{ 0, 4 }, .{ 1, 2 },
    .{ 1, 3 }, .{ 1, 4 }, .{ 2, 3 }, .{ 2, 4 }, .{ 3, 4 },
};

const Body = struct { position: [3]f64, velocity: [3]f64, mass: f64 };
const System = [5]Body;

/// Jupiter to Neptune: position in AU, velocity in AU a day, mass in Suns.
const planets = [_]Body{
    .{
        .position = .{ 4.841431442464721, -1.1603200440274284, -0.10362204447112311 },
        .velocity = .{ 0.001660076642744037, 0.007699011184197404, -6.90460016972063e-5 },
        .mass = 9.547919384243266e-4,
    },
    .{
        .position = .{ 8.34336671824458, 4.124798564124305, -0.4035234171143214 },
        .velocity = .{ -0.002767425107268624, 0.004998528012349172, 2.3041729757376393e-5 },
        .mass = 2.858859806661308e-4,
    },
    .{
        .position = .{ 12.894369562139131, -15.111151401698631, -0.22330757889265573 },
        .velocity = .{ 0.002964601375647612, 0.0023784717395948095, -2.9658956854023756e-5 },
        .mass = 4.366244043351563e-5,
    },
    .{
        .position = .{ 15.379697114850917, -25.919314609987964, 0.17925877295037118 },
        .velocity = .{ 0.0026806777249038932, 0.001628241700382423, -9.515922545197159e-5 },
        .mass = 5.1513890204661145e-5,
    },
};

pub fn main(init: std.process.Init) void {
    harness.start(init);
    const time_steps = harness.number(1);
    const method = std.meta.stringToEnum(enum { plain, tuned }, harness.word(2)) orelse
        harness.fail("the method is plain or tuned");
    var system = solarSystem();
    harness.print("{d:.9}", .{energy(&system)});
    for (0..time_steps) |_| {
        switch (method) {
            .plain => attract(&system),
            .tuned => attractInPasses(&system),
        }
        for (&system) |*body| addScaled(&body.position, body.velocity, time_step);
    }
    harness.print("{d:.9}", .{energy(&system)});
    harness.reportSteps(time_steps);
}

/// The Sun moves so that the whole system has no momentum.
fn solarSystem() System {
    const sun: Body = .{ .position = @splat(0), .velocity = @splat(0), .mass = solar_mass };
    var system = [_]Body{sun} ++ planets;
    for (system[1..]) |*planet| {
        for (&planet.velocity) |*speed| speed.* *= days_per_year;
        addScaled(&system[0].velocity, planet.velocity, -planet.mass);
        planet.mass *= solar_mass;
    }
    return system;
}

/// Finishes each pair before it starts the next.
fn attract(system: *System) void {
    for (0..system.len) |i| {
        for (i + 1..system.len) |j| {
            const offset = difference(system[i].position, system[j].position);
            const squared = square(offset);
            pull(&system[i], &system[j], offset, time_step / (squared * @sqrt(squared)));
        }
    }
}

/// Takes all the square roots in one pass, so that they can use vector instructions.
fn attractInPasses(system: *System) void {
    var offsets: [pairs.len][3]f64 = undefined;
    var squares: [pairs.len]f64 = undefined;
    inline for (pairs, 0..) |pair, k| {
        offsets[k] = difference(system[pair[0]].position, system[pair[1]].position);
        squares[k] = square(offsets[k]);
    }
    var strengths: [pairs.len]f64 = undefined;
    inline for (0..pairs.len) |k| strengths[k] = time_step / (squares[k] * @sqrt(squares[k]));
    inline for (pairs, 0..) |pair, k| {
        pull(&system[pair[0]], &system[pair[1]], offsets[k], strengths[k]);
    }
}

fn pull(a: *Body, b: *Body, offset: [3]f64, strength: f64) void {
    addScaled(&a.velocity, offset, -b.mass * strength);
    addScaled(&b.velocity, offset, a.mass * strength);
}

fn energy(system: *const System) f64 {
    var total: f64 = 0;
    for (system, 0..) |body, index| {
        total += 0.5 * body.mass * square(body.velocity);
        for (system[index + 1 ..]) |other| {
            const distance = @sqrt(square(difference(body.position, other.position)));
            total -= body.mass * other.mass / distance;
        }
    }
    return total;
}

fn difference(a: [3]f64, b: [3]f64) [3]f64 {
    return .{ a[0] - b[0], a[1] - b[1], a[2] - b[2] };
}

fn square(a: [3]f64) f64 {
    return a[0] * a[0] + a[1] * a[1] + a[2] * a[2];
}

fn addScaled(sum: *[3]f64, a: [3]f64, factor: f64) void {
    for (sum, a) |*total, part| total.* += part * factor;
}
