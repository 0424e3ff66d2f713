//! Summarises the access log on standard input, whose fields are client, method, path, status and
//! bytes.

const std = @import("std");
const harness = @import("harness.zig");

const allocator = std.heap.smp_allocator;

pub fn main(init: std.process.Init) !void {
    harness.start(init);
    var input = std.Io.File.stdin().readerStreaming(init.io, &.{});
    const log = try input.interface.allocRemaining(allocator, .unlimited);
    var summary: Summary = .{};
    var lines = std.mem.tokenizeScalar(u8, log, '\n');
    while (lines.next()) |line| try summary.add(line);
    const busiest = summary.busiest();
    harness.print("requests {d} errors {d} clients {d} bytes {d}", .{
        summary.requests,
        summary.errors,
        summary.clients.count(),
        summary.bytes,
    });
    harness.print("busiest {s} {d}", .{ busiest.path, busiest.hits });
    harness.reportSteps(summary.requests);
}

const Page = struct { path: []const u8, hits: u64 };

const Summary = struct {
    requests: u64 = 0,
    errors: u64 = 0,
    bytes: u64 = 0,
    clients: std.StringHashMapUnmanaged(void) = .empty,
    hits: std.StringHashMapUnmanaged(u64) = .empty,

    fn add(self: *Summary, request: []const u8) !void {
        var rest = std.mem.tokenizeScalar(u8, request, ' ');
        var fields: [5][]const u8 = undefined;
        for (&fields) |*field| field.* = rest.next() orelse return error.MalformedLine;
        const client, _, const path, const status, const size = fields;
        try self.clients.put(allocator, client, {});
        (try self.hits.getOrPutValue(allocator, path, 0)).value_ptr.* += 1;
        self.errors += @intFromBool(try std.fmt.parseInt(u16, status, 10) >= 400);
        self.bytes += try std.fmt.parseInt(u64, size, 10);
        self.requests += 1;
    }

    /// Of paths with equally many hits, the first in byte order.
    fn busiest(self: *const Summary) Page {
        var best: Page = .{ .path = "", .hits = 0 };
        var entries = self.hits.iterator();
        while (entries.next()) |entry| {
            const other: Page = .{ .path = entry.key_ptr.*, .hits = entry.value_ptr.* };
            const earlier = std.mem.lessThan(u8, other.path, best.path);
            if (other.hits > best.hits or (other.hits == best.hits and earlier)) best = other;
        }
        return best;
    }
};
