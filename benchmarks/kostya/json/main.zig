//! Parses a JSON document of coordinates and prints their three means.
//! Argument: the document's file.

const std = @import("std");
const harness = @import("harness.zig");

const samples = [_][]const u8{
    \\{"coordinates":[{"x":2.0,"y":0.5,"z":0.25}]}
    ,
    \\{"info":["\"]",null], "coordinates":[{"y":5e-1,"x":2,"z":0.25}]}
    ,
};

pub fn main(init: std.process.Init) !void {
    harness.start(init);
    for (samples) |sample| {
        const means = (try average(sample)).means;
        harness.require(std.mem.eql(f64, &means, &.{ 2.0, 0.5, 0.25 }), "self-check failed");
    }
    const allocator = std.heap.smp_allocator;
    const path = harness.word(1);
    const text = try std.Io.Dir.cwd().readFileAlloc(init.io, path, allocator, .unlimited);

    harness.announce();
    const result = try average(text);
    harness.stop();

    const x, const y, const z = result.means;
    harness.print("x {e:.9} y {e:.9} z {e:.9}", .{ x, y, z });
    harness.reportSteps(result.count);
}

fn average(text: []const u8) !struct { means: [3]f64, count: u64 } {
    var parser: Parser = .{ .text = text };
    var sums: [3]f64 = @splat(0);
    var count: u64 = 0;
    var more = try parser.open('{', '}');
    while (more) : (more = try parser.next('}')) {
        if (!std.mem.eql(u8, try parser.key(), "coordinates")) {
            try parser.skipValue();
            continue;
        }
        var another = try parser.open('[', ']');
        while (another) : (another = try parser.next(']')) {
            try parser.addCoordinate(&sums);
            count += 1;
        }
    }
    for (&sums) |*sum| sum.* /= @floatFromInt(count);
    return .{ .means = sums, .count = count };
}

const Parser = struct {
    text: []const u8,
    position: usize = 0,

    fn addCoordinate(parser: *Parser, sums: *[3]f64) !void {
        var more = try parser.open('{', '}');
        while (more) : (more = try parser.next('}')) {
            const name = try parser.key();
            if (name.len == 1 and name[0] >= 'x' and name[0] <= 'z') {
                sums[name[0] - 'x'] += try parser.number();
            } else {
                try parser.skipValue();
            }
        }
    }

    fn skipValue(parser: *Parser) error{MalformedJson}!void {
        switch (try parser.peek()) {
            '{', '[' => |opening| {
                const closing: u8 = if (opening == '{') '}' else ']';
                var more = try parser.open(opening, closing);
                while (more) : (more = try parser.next(closing)) {
                    if (opening == '{') _ = try parser.key();
                    try parser.skipValue();
                }
            },
            '"' => _ = try parser.string(),
            't' => try parser.literal("true"),
            'f' => try parser.literal("false"),
            'n' => try parser.literal("null"),
            else => _ = try parser.number(),
        }
    }

    /// Enters an object or array, and says whether it has an element.
    fn open(parser: *Parser, opening: u8, closing: u8) !bool {
        try parser.expect(opening);
        const empty = try parser.peek() == closing;
        parser.position += @intFromBool(empty);
        return !empty;
    }

    /// After an element, says whether another follows.
    fn next(parser: *Parser, closing: u8) !bool {
        const more = try parser.peek() == ',';
        try parser.expect(if (more) ',' else closing);
        return more;
    }

    fn key(parser: *Parser) ![]const u8 {
        const name = try parser.string();
        try parser.expect(':');
        return name;
    }

    /// The text between the quotes, with its escapes as written.
    fn string(parser: *Parser) ![]const u8 {
        try parser.expect('"');
        const start = parser.position;
        while (true) switch (try parser.byte()) {
            '"' => break,
            '\\' => parser.position += 2,
            else => parser.position += 1,
        };
        parser.position += 1;
        return parser.text[start .. parser.position - 1];
    }

    fn number(parser: *Parser) !f64 {
        _ = try parser.peek();
        const start = parser.position;
        while (true) switch (try parser.byte()) {
            '0'...'9', '-', '+', '.', 'e', 'E' => parser.position += 1,
            else => break,
        };
        const digits = parser.text[start..parser.position];
        return std.fmt.parseFloat(f64, digits) catch error.MalformedJson;
    }

    fn literal(parser: *Parser, word: []const u8) !void {
        const rest = parser.text[parser.position..];
        if (!std.mem.startsWith(u8, rest, word)) return error.MalformedJson;
        parser.position += word.len;
    }

    fn expect(parser: *Parser, wanted: u8) !void {
        if (try parser.peek() != wanted) return error.MalformedJson;
        parser.position += 1;
    }

    /// Skips white space, and returns the byte after it.
    fn peek(parser: *Parser) !u8 {
        while (true) switch (try parser.byte()) {
            ' ', '\n', '\r', '\t' => parser.position += 1,
            else => |other| return other,
        };
    }

    fn byte(parser: *const Parser) !u8 {
        if (parser.position >= parser.text.len) return error.MalformedJson;
        return parser.text[parser.position];
    }
};
