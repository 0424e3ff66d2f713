//! Finds the primes up to a limit that start with given digits: a sieve of Atkin, a trie of their
//! digits, a breadth-first walk and a sort. Arguments: limit, prefix.

const std = @import("std");
const harness = @import("harness.zig");

const allocator = std.heap.smp_allocator;

/// The root is node 0, so 0 also means that there is no child.
const Node = struct {
    children: [10]u32 = @splat(0),
    is_prime: bool = false,
};

pub fn main(init: std.process.Init) !void {
    harness.start(init);
    const sample = try find(100, 2);
    harness.require(std.mem.eql(usize, sample.primes, &.{ 2, 23, 29 }), "self-check failed");
    const limit = harness.number(1);
    const prefix = harness.number(2);

    harness.announce();
    const found = try find(limit, prefix);
    harness.stop();

    var list: std.ArrayList(u8) = .empty;
    for (found.primes, 0..) |prime, index| {
        try list.print(allocator, "{s}{d}", .{ if (index == 0) "" else ", ", prime });
    }
    harness.print("[{s}]", .{list.items});
    harness.reportSteps(found.nodes);
}

fn find(limit: usize, prefix: usize) !struct { primes: []usize, nodes: usize } {
    var trie: std.ArrayList(Node) = .empty;
    defer trie.deinit(allocator);
    try trie.append(allocator, .{});
    const flags = try sieve(limit);
    defer allocator.free(flags);
    for (flags, 0..) |is_prime, number| {
        if (is_prime) try insert(&trie, number);
    }
    const primes = try walk(trie.items, prefix);
    std.mem.sortUnstable(usize, primes, {}, std.sort.asc(usize));
    return .{ .primes = primes, .nodes = trie.items.len };
}

fn sieve(limit: usize) ![]bool {
    const is_prime = try allocator.alloc(bool, limit + 1);
    @memset(is_prime, false);
    const end = @as(usize, std.math.sqrt(limit)) + 1;
    for (1..end) |x| {
        for (1..end) |y| {
            var n = 4 * x * x + y * y;
            if (n <= limit and (n % 12 == 1 or n % 12 == 5)) is_prime[n] = !is_prime[n];
            n = 3 * x * x + y * y;
            if (n <= limit and n % 12 == 7) is_prime[n] = !is_prime[n];
            if (x <= y) continue;
            n = 3 * x * x - y * y;
            if (n <= limit and n % 12 == 11) is_prime[n] = !is_prime[n];
        }
    }
    for (1..end) |root| {
        if (!is_prime[root]) continue;
        var multiple = root * root;
        while (multiple <= limit) : (multiple += root * root) is_prime[multiple] = false;
    }
    if (limit >= 2) is_prime[2] = true;
    if (limit >= 3) is_prime[3] = true;
    return is_prime;
}

fn insert(trie: *std.ArrayList(Node), prime: usize) !void {
    var buffer: [20]u8 = undefined;
    var node: usize = 0;
    for (digits(prime, &buffer)) |digit| {
        if (trie.items[node].children[digit] == 0) {
            trie.items[node].children[digit] = @intCast(trie.items.len);
            try trie.append(allocator, .{});
        }
        node = trie.items[node].children[digit];
    }
    trie.items[node].is_prime = true;
}

fn walk(trie: []const Node, prefix: usize) ![]usize {
    var found: std.ArrayList(usize) = .empty;
    var buffer: [20]u8 = undefined;
    var top: usize = 0;
    for (digits(prefix, &buffer)) |digit| {
        top = trie[top].children[digit];
        if (top == 0) return found.items;
    }
    var queue: std.ArrayList([2]usize) = .empty;
    defer queue.deinit(allocator);
    try queue.append(allocator, .{ top, prefix });
    var visited: usize = 0;
    while (visited < queue.items.len) : (visited += 1) {
        const node, const number = queue.items[visited];
        if (trie[node].is_prime) try found.append(allocator, number);
        for (trie[node].children, 0..) |child, digit| {
            if (child != 0) try queue.append(allocator, .{ child, number * 10 + digit });
        }
    }
    return found.items;
}

/// The decimal digits, most significant first.
fn digits(number: usize, buffer: *[20]u8) []const u8 {
    var start: usize = buffer.len;
    var rest = number;
    while (rest > 0) : (rest /= 10) {
        start -= 1;
        buffer[start] = @intCast(rest % 10);
    }
    return buffer[start..];
}
