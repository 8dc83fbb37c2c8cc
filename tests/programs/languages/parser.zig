// A parser with two bugs. A comment `finds KIND` stands on each line where a finding belongs.
const std = @import("std");

fn parse(bytes: []const u8) u8 {
    const table = [_]u8{ 1, 2, 3, 4 };
    if (bytes.len < 3 or bytes[0] != 'P') return 0;
    if (bytes[1] == 'i' and bytes[2] <= 4) return table[bytes[2]]; // finds abort SIGABRT
    if (bytes[1] == 'a' and bytes[2] <= 56) return bytes[2] + 200; // finds abort SIGABRT
    return 1;
}

pub fn main() u8 {
    var buffer: [3]u8 = undefined;
    const count = std.posix.read(0, &buffer) catch return 2;
    return parse(buffer[0..count]) & 1;
}
