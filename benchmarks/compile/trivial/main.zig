//! The least that a compiler can be asked to do.

const std = @import("std");

pub fn main(init: std.process.Init) !void {
    const answer = std.fmt.comptimePrint("{d}\n", .{6 * 7});
    try std.Io.File.stdout().writeStreamingAll(init.io, answer);
}
