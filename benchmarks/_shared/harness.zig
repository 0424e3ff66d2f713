//! What every bundled Zig program needs: its arguments, its output, the notify client and its
//! counter.

const std = @import("std");

var process: std.process.Init = undefined;

/// Must come before any other call.
pub fn start(init: std.process.Init) void {
    process = init;
}

/// The argument at `position`, counted from 1.
pub fn word(position: usize) []const u8 {
    const arguments = process.minimal.args.vector;
    require(position < arguments.len, "an argument is missing; bench.toml lists them");
    return std.mem.span(arguments[position]);
}

/// The argument at `position`, as a whole number.
pub fn number(position: usize) usize {
    return std.fmt.parseInt(usize, word(position), 10) catch
        fail("an argument is not a whole number");
}

/// Ends the program with `complaint` unless `holds`.
pub fn require(holds: bool, complaint: []const u8) void {
    if (!holds) fail(complaint);
}

pub fn fail(complaint: []const u8) noreturn {
    std.debug.print("{s}\n", .{complaint});
    std.process.exit(1);
}

/// Prints one line of the result.
pub fn print(comptime format: []const u8, values: anytype) void {
    var buffer: [1024]u8 = undefined;
    var out = std.Io.File.stdout().writerStreaming(process.io, &buffer);
    out.interface.print(format ++ "\n", values) catch fail("cannot write the result");
    out.interface.flush() catch fail("cannot write the result");
}

/// Opens the timed window.
pub fn announce() void {
    notify("Zig\t{d}\n", .{std.posix.system.getpid()});
}

/// Closes the timed window.
pub fn stop() void {
    notify("stop\n", .{});
}

/// Reports the program's unit of work. It must be the last line of standard error.
pub fn reportSteps(steps: u64) void {
    std.debug.print("steps={d}\n", .{steps});
}

fn notify(comptime format: []const u8, values: anytype) void {
    const text = process.environ_map.get("NOTIFY_PORT") orelse "9001";
    const port = std.fmt.parseInt(u16, text, 10) catch fail("NOTIFY_PORT is not a port");
    const address: std.Io.net.IpAddress = .{ .ip4 = .loopback(port) };
    // Nobody listens when the program is run by hand.
    const stream = address.connect(process.io, .{ .mode = .stream }) catch return;
    defer stream.close(process.io);
    var buffer: [32]u8 = undefined;
    var out = stream.writer(process.io, &buffer);
    out.interface.print(format, values) catch fail("cannot write to the listener");
    out.interface.flush() catch fail("cannot write to the listener");
}
