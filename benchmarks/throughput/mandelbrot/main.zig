//! Draws the Mandelbrot set on a square grid from -1.5 - i to 0.5 + i, and prints how many points
//! are inside and a checksum of every point's iterations. Argument: the side.

const std = @import("std");
const harness = @import("harness.zig");

const most_iterations = 200;

pub fn main(init: std.process.Init) void {
    harness.start(init);
    const side = harness.number(1);
    var inside: u64 = 0;
    var checksum: u32 = 0;
    var steps: u64 = 0;
    for (0..side) |row| {
        for (0..side) |column| {
            const iterations = iterate(coordinate(column, side) - 1.5, coordinate(row, side) - 1.0);
            inside += @intFromBool(iterations == most_iterations);
            checksum = checksum *% 31 +% iterations;
            steps += iterations;
        }
    }
    harness.print("inside {d} checksum {d}", .{ inside, checksum });
    harness.reportSteps(steps);
}

fn coordinate(index: usize, count: usize) f64 {
    return 2.0 * @as(f64, @floatFromInt(index)) / @as(f64, @floatFromInt(count));
}

fn iterate(real: f64, imaginary: f64) u32 {
    var x: f64 = 0;
    var y: f64 = 0;
    var iterations: u32 = 0;
    while (iterations < most_iterations and x * x + y * y <= 4.0) : (iterations += 1) {
        const next_x = x * x - y * y + real;
        y = 2.0 * x * y + imaginary;
        x = next_x;
    }
    return iterations;
}
