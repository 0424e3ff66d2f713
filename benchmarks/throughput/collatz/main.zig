//! Prints the start below a limit that has the longest Collatz chain, and that chain's number of
//! terms. Argument: the limit.

const std = @import("std");
const harness = @import("harness.zig");

pub fn main(init: std.process.Init) void {
    harness.start(init);
    const limit = harness.number(1);
    var best: u64 = 0;
    var most_terms: u64 = 0;
    var steps: u64 = 0;
    var start: u64 = 1;
    while (start < limit) : (start += 1) {
        var value = start;
        var terms: u64 = 1;
        while (value != 1) : (terms += 1) {
            value = if (value % 2 == 0) value / 2 else 3 * value + 1;
        }
        steps += terms - 1;
        if (terms > most_terms) {
            best = start;
            most_terms = terms;
        }
    }
    harness.print("{d} {d}", .{ best, most_terms });
    harness.reportSteps(steps);
}
