//! Counts the ways to place n queens. The placements of the first two rows are dealt to the parts
//! in turn. Arguments: n, parts, and this part's number from 0.

const std = @import("std");
const harness = @import("harness.zig");

/// One bit for each column of the next row.
const Board = struct {
    unused: u32,
    rising: u32 = 0,
    falling: u32 = 0,

    fn safe(board: Board) u32 {
        return board.unused & ~(board.rising | board.falling);
    }

    fn place(board: Board, queen: u32) Board {
        return .{
            .unused = board.unused ^ queen,
            .rising = (board.rising | queen) << 1,
            .falling = (board.falling | queen) >> 1,
        };
    }
};

const Tally = struct { solutions: u64 = 0, positions: u64 = 0 };

pub fn main(init: std.process.Init) void {
    harness.start(init);
    const n = harness.number(1);
    const parts = harness.number(2);
    const part = harness.number(3);
    harness.require(n >= 2 and n < 32, "n is from 2 to 31");
    harness.require(part < parts, "no such part");
    const empty: Board = .{ .unused = bit(n) - 1 };
    var tally: Tally = .{};
    var openings: usize = 0;
    for (0..n) |first| {
        const board = empty.place(bit(first));
        for (0..n) |second| {
            if (board.safe() & bit(second) == 0) continue;
            if (openings % parts == part) search(board.place(bit(second)), &tally);
            openings += 1;
        }
    }
    harness.print("solutions {d} positions {d}", .{ tally.solutions, tally.positions });
    harness.reportSteps(tally.positions);
}

fn search(board: Board, tally: *Tally) void {
    tally.positions += 1;
    tally.solutions += @intFromBool(board.unused == 0);
    var safe = board.safe();
    while (safe != 0) : (safe &= safe - 1) search(board.place(safe & -%safe), tally);
}

fn bit(index: usize) u32 {
    return @as(u32, 1) << @intCast(index);
}
