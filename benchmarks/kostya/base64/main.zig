//! Encodes a run of `a` many times, then decodes it as often. Arguments: bytes, rounds.

const std = @import("std");
const harness = @import("harness.zig");

const alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
const invalid = 0xff;
const sextets = table: {
    var table: [256]u8 = @splat(invalid);
    for (alphabet, 0..) |letter, sextet| table[letter] = sextet;
    break :table table;
};

pub fn main(init: std.process.Init) !void {
    harness.start(init);
    try check("hello", "aGVsbG8=");
    try check("world", "d29ybGQ=");
    const size = harness.number(1);
    const rounds = harness.number(2);
    harness.require(size >= 4, "the size must be at least 4");
    const allocator = std.heap.smp_allocator;
    const plain = try allocator.alloc(u8, size);
    @memset(plain, 'a');
    const coded = try allocator.alloc(u8, (size + 2) / 3 * 4);
    const decoded = try allocator.alloc(u8, size + 2);
    var encoded_bytes: usize = 0;
    var decoded_bytes: usize = 0;

    harness.announce();
    for (0..rounds) |_| {
        encoded_bytes += encode(plain, coded);
        std.mem.doNotOptimizeAway(coded.ptr);
    }
    for (0..rounds) |_| {
        decoded_bytes += try decode(coded, decoded);
        std.mem.doNotOptimizeAway(decoded.ptr);
    }
    harness.stop();

    harness.require(std.mem.eql(u8, decoded[0..size], plain), "decoding changed the text");
    harness.print("encode {s}... to {s}...: {d}", .{ plain[0..4], coded[0..4], encoded_bytes });
    harness.print("decode {s}... to {s}...: {d}", .{ coded[0..4], decoded[0..4], decoded_bytes });
    harness.reportSteps(encoded_bytes + decoded_bytes);
}

fn check(plain: []const u8, coded: []const u8) !void {
    var buffer: [16]u8 = undefined;
    const encoded = buffer[0..encode(plain, &buffer)];
    harness.require(std.mem.eql(u8, encoded, coded), "self-check failed");
    const decoded = buffer[0..try decode(coded, &buffer)];
    harness.require(std.mem.eql(u8, decoded, plain), "self-check failed");
}

/// Returns how many bytes it wrote.
fn encode(noalias source: []const u8, noalias target: []u8) usize {
    const groups = source.len / 3;
    for (0..groups) |i| target[i * 4 ..][0..4].* = encodeGroup(source[i * 3 ..][0..3].*);
    const rest = source[groups * 3 ..];
    if (rest.len == 0) return groups * 4;
    var group: [3]u8 = @splat(0);
    @memcpy(group[0..rest.len], rest);
    const out = target[groups * 4 ..][0..4];
    out.* = encodeGroup(group);
    @memset(out[rest.len + 1 ..], '=');
    return groups * 4 + 4;
}

fn encodeGroup(group: [3]u8) [4]u8 {
    const bits = @as(usize, group[0]) << 16 | @as(usize, group[1]) << 8 | group[2];
    return .{
        alphabet[bits >> 18],
        alphabet[bits >> 12 & 63],
        alphabet[bits >> 6 & 63],
        alphabet[bits & 63],
    };
}

/// Returns how many bytes of `target` hold the text. It writes whole groups of three.
fn decode(noalias source: []const u8, noalias target: []u8) !usize {
    if (source.len == 0 or source.len % 4 != 0) return error.InvalidBase64;
    const last = source.len / 4 - 1;
    for (0..last) |i| try decodeGroup(source[i * 4 ..][0..4], target[i * 3 ..][0..3]);
    var group = source[last * 4 ..][0..4].*;
    const padding: usize = if (group[3] != '=') 0 else if (group[2] != '=') 1 else 2;
    @memset(group[4 - padding ..], 'A');
    try decodeGroup(&group, target[last * 3 ..][0..3]);
    return last * 3 + 3 - padding;
}

fn decodeGroup(group: *const [4]u8, out: *[3]u8) !void {
    const a = sextets[group[0]];
    const b = sextets[group[1]];
    const c = sextets[group[2]];
    const d = sextets[group[3]];
    if (a | b | c | d == invalid) return error.InvalidBase64;
    out.* = .{ a << 2 | b >> 4, b << 4 | c >> 2, c << 6 | d };
}
