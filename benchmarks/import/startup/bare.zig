//! Starts and greets with one system call, and no `std.Io`, allocator or environment map.

const std = @import("std");

pub fn main() u8 {
    const greeting = "hello, world\n";
    const written = std.posix.system.write(std.posix.STDOUT_FILENO, greeting, greeting.len);
    return @intFromBool(written != greeting.len);
}
