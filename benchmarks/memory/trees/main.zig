//! Builds one complete binary tree after another and counts their nodes.
//! Arguments: depth, trees, and `free` or `keep` for what happens to a counted tree.

const std = @import("std");
const harness = @import("harness.zig");

const allocator = std.heap.smp_allocator;

const Node = struct { left: ?*Node, right: ?*Node };

pub fn main(init: std.process.Init) !void {
    harness.start(init);
    const depth = harness.number(1);
    const trees = harness.number(2);
    const policy = std.meta.stringToEnum(enum { free, keep }, harness.word(3)) orelse
        harness.fail("the policy is free or keep");
    var nodes: u64 = 0;
    var freed: u64 = 0;
    for (0..trees) |_| {
        const tree = try grow(depth);
        nodes += count(tree);
        if (policy == .free) {
            free(tree);
            freed += 1;
        }
    }
    harness.print("nodes {d}, trees freed {d}", .{ nodes, freed });
    harness.reportSteps(nodes);
}

fn grow(levels: usize) !*Node {
    const left = if (levels > 0) try grow(levels - 1) else null;
    const right = if (levels > 0) try grow(levels - 1) else null;
    const node = try allocator.create(Node);
    node.* = .{ .left = left, .right = right };
    return node;
}

fn count(node: *const Node) u64 {
    var total: u64 = 1;
    if (node.left) |left| total += count(left);
    if (node.right) |right| total += count(right);
    return total;
}

fn free(node: *Node) void {
    if (node.left) |left| free(left);
    if (node.right) |right| free(right);
    allocator.destroy(node);
}
