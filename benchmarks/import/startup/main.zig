//! Starts and greets its argument, through the standard library's arguments and formatting.

const std = @import("std");

pub fn main(init: std.process.Init) !void {
    const arena = init.arena.allocator();
    const arguments = try init.minimal.args.toSlice(arena);
    if (arguments.len < 2) return error.MissingName;
    const greeting = try std.fmt.allocPrint(arena, "hello, {s}\n", .{arguments[1]});
    try std.Io.File.stdout().writeStreamingAll(init.io, greeting);
}
