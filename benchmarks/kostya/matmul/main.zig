//! Builds two square matrices, multiplies them and prints the centre cell. Argument: the side.

const std = @import("std");
const harness = @import("harness.zig");

const allocator = std.heap.smp_allocator;

pub fn main(init: std.process.Init) !void {
    harness.start(init);
    const sample = try centreOfProduct(101);
    harness.require(@abs(sample.centre + 18.67) <= 0.1, "self-check failed");
    const size = harness.number(1);
    harness.require(size >= 2, "the side must be at least 2");

    harness.announce();
    const result = try centreOfProduct(size);
    harness.stop();

    harness.print("{d}", .{result.centre});
    harness.reportSteps(result.steps);
}

/// Returns the centre cell and the number of multiplications. An odd side is rounded down.
fn centreOfProduct(size: usize) !struct { centre: f64, steps: u64 } {
    const n = size / 2 * 2;
    const left = try build(n, 1.0);
    defer allocator.free(left);
    const right = try build(n, 2.0);
    const columns = try transpose(right, n);
    defer allocator.free(columns);
    allocator.free(right);
    const product = try allocator.alloc(f64, n * n);
    defer allocator.free(product);
    var steps: u64 = 0;
    for (0..n) |i| {
        for (product[i * n ..][0..n], 0..) |*cell, j| {
            var sum: f64 = 0;
            for (left[i * n ..][0..n], columns[j * n ..][0..n]) |a, b| sum += a * b;
            cell.* = sum;
            steps += n;
        }
    }
    std.mem.doNotOptimizeAway(product.ptr);
    return .{ .centre = product[n / 2 * n + n / 2], .steps = steps };
}

fn build(n: usize, seed: f64) ![]f64 {
    const scale = seed / float(n) / float(n);
    const cells = try allocator.alloc(f64, n * n);
    for (0..n) |i| {
        for (0..n) |j| cells[i * n + j] = scale * (float(i) - float(j)) * (float(i) + float(j));
    }
    return cells;
}

fn transpose(cells: []const f64, n: usize) ![]f64 {
    const flipped = try allocator.alloc(f64, n * n);
    for (0..n) |i| {
        for (0..n) |j| flipped[j * n + i] = cells[i * n + j];
    }
    return flipped;
}

fn float(whole: usize) f64 {
    return @floatFromInt(whole);
}
