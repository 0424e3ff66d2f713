//! Estimates the spectral norm of an infinite matrix from its first n rows and columns, by ten
//! rounds of the power method. Argument: n.

const std = @import("std");
const harness = @import("harness.zig");

pub fn main(init: std.process.Init) !void {
    harness.start(init);
    const n = harness.number(1);
    const allocator = std.heap.smp_allocator;
    const u = try allocator.alloc(f64, n);
    const v = try allocator.alloc(f64, n);
    const between = try allocator.alloc(f64, n);
    @memset(u, 1);
    var steps: u64 = 0;
    for (0..10) |_| {
        steps += multiply(entry, u, between);
        steps += multiply(transposed, between, v);
        steps += multiply(entry, v, between);
        steps += multiply(transposed, between, u);
    }
    harness.print("{d:.9}", .{@sqrt(dot(u, v) / dot(v, v))});
    harness.reportSteps(steps);
}

fn entry(i: usize, j: usize) f64 {
    return 1.0 / @as(f64, @floatFromInt((i + j) * (i + j + 1) / 2 + i + 1));
}

fn transposed(i: usize, j: usize) f64 {
    return entry(j, i);
}

/// Returns how many entries it used.
fn multiply(comptime matrix: fn (usize, usize) f64, vector: []const f64, product: []f64) u64 {
    for (product, 0..) |*out, i| {
        var sum: f64 = 0;
        for (vector, 0..) |value, j| sum += matrix(i, j) * value;
        out.* = sum;
    }
    return product.len * vector.len;
}

fn dot(a: []const f64, b: []const f64) f64 {
    var sum: f64 = 0;
    for (a, b) |left, right| sum += left * right;
    return sum;
}
