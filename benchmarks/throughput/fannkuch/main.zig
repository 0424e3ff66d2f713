//! Fannkuch-redux: flips every permutation of n cards until card 0 is on top, and prints the
//! alternating sum of the flips and the most that one took. Argument: n.

const std = @import("std");
const harness = @import("harness.zig");

const most_cards = 16;
const Cards = [most_cards]u8;

pub fn main(init: std.process.Init) void {
    harness.start(init);
    const n = harness.number(1);
    harness.require(n <= most_cards, "at most 16 cards");
    var cards: Cards = std.simd.iota(u8, most_cards);
    var turns: Cards = @splat(0);
    var checksum: i64 = 0;
    var most: i64 = 0;
    var steps: i64 = 0;
    // The first permutation is in order and takes no flip.
    var sign: i64 = 1;
    while (permute(&cards, &turns, n)) {
        const flips = countFlips(cards);
        sign = -sign;
        checksum += sign * flips;
        most = @max(most, flips);
        steps += flips;
    }
    harness.print("{d}\nPfannkuchen({d}) = {d}", .{ checksum, n, most });
    harness.reportSteps(@intCast(steps));
}

/// Moves to the next permutation, if there is one. `turns[k]` counts rotations of cards 0 to k.
fn permute(cards: *Cards, turns: *Cards, n: usize) bool {
    var last: usize = 1;
    while (last < n) : (last += 1) {
        var carried = cards[0];
        for (0..last + 1) |back| std.mem.swap(u8, &cards[last - back], &carried);
        if (turns[last] < last) {
            turns[last] += 1;
            return true;
        }
        turns[last] = 0;
    }
    return false;
}

fn countFlips(permutation: Cards) i64 {
    var cards = permutation;
    var flips: i64 = 0;
    while (cards[0] != 0) : (flips += 1) {
        var low: usize = 0;
        var high: usize = cards[0];
        while (low < high) {
            std.mem.swap(u8, &cards[low], &cards[high]);
            low += 1;
            high -= 1;
        }
    }
    return flips;
}
