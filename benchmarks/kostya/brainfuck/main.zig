//! Parses and interprets a Brainfuck program, and prints the Fletcher-16 checksum of its output.
//! Arguments: the program's file, and the byte that its `,` reads.

const std = @import("std");
const harness = @import("harness.zig");

const allocator = std.heap.smp_allocator;

/// Writes `Hi`, whose checksum is `hello_checksum`.
const hello = "++++++++[>+++++++++>+++++++++++++<<-]>.>+.";
const hello_checksum = 63921;

const Op = union(enum) {
    add: u8,
    move: u16,
    read,
    write,
    /// Holds the position after its `]`.
    open: u32,
    /// Holds the position after its `[`.
    close: u32,
};

pub fn main(init: std.process.Init) !void {
    harness.start(init);
    harness.require(run(try parse(hello), 0).checksum == hello_checksum, "self-check failed");
    const path = harness.word(1);
    const source = try std.Io.Dir.cwd().readFileAlloc(init.io, path, allocator, .unlimited);
    const input: u8 = @truncate(harness.number(2));

    harness.announce();
    const result = run(try parse(source), input);
    harness.stop();

    harness.print("Output checksum: {d}", .{result.checksum});
    harness.reportSteps(result.steps);
}

fn parse(source: []const u8) ![]const Op {
    var ops: std.ArrayList(Op) = .empty;
    var open: std.ArrayList(u32) = .empty;
    defer open.deinit(allocator);
    for (source) |command| {
        const here: u32 = @intCast(ops.items.len);
        const op: Op = switch (command) {
            '+' => .{ .add = 1 },
            '-' => .{ .add = std.math.maxInt(u8) },
            '>' => .{ .move = 1 },
            '<' => .{ .move = std.math.maxInt(u16) },
            ',' => .read,
            '.' => .write,
            '[' => op: {
                try open.append(allocator, here);
                break :op .{ .open = 0 };
            },
            ']' => op: {
                const start = open.pop() orelse return error.UnbalancedBrackets;
                ops.items[start] = .{ .open = here + 1 };
                break :op .{ .close = start + 1 };
            },
            else => continue,
        };
        try ops.append(allocator, op);
    }
    if (open.items.len != 0) return error.UnbalancedBrackets;
    return ops.items;
}

/// Returns the checksum of the output and the number of commands executed.
fn run(ops: []const Op, input: u8) struct { checksum: u16, steps: u64 } {
    var tape: [1 << 16]u8 = @splat(0);
    var head: u16 = 0;
    var low: u16 = 0;
    var high: u16 = 0;
    var position: usize = 0;
    var steps: u64 = 0;
    while (position < ops.len) {
        const op = ops[position];
        position += 1;
        steps += 1;
        const cell = &tape[head];
        switch (op) {
            .add => |amount| cell.* +%= amount,
            .move => |amount| head +%= amount,
            .read => cell.* = input,
            .write => {
                low = (low + cell.*) % 255;
                high = (high + low) % 255;
            },
            .open => |target| if (cell.* == 0) {
                position = target;
            },
            .close => |target| if (cell.* != 0) {
                position = target;
            },
        }
    }
    return .{ .checksum = high << 8 | low, .steps = steps };
}
