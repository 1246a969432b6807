"""etl_rules.py FILE: reads an ETL file strictly, sharing no code with truecycle.

It fails on anything that Windows does not write or that other ETL readers stumble over, and
otherwise prints the count of each kernel record type as JSON.
"""

import collections
import json
import struct
import sys

KERNEL_HEADERS = {0x01: 32, 0x02: 32, 0x10: 16, 0x11: 16}
SAMPLE, COUNTER_SAMPLE, STACK = 0x0F2E, 0x0F2F, 0x1820
THREAD_STARTS, SWITCH, READY, HARD_FAULT = (0x0501, 0x0503), 0x0524, 0x0532, 0x0220


def number(data, at, size):
    assert at + size <= len(data), "a field runs past the end"
    return int.from_bytes(data[at:at + size], "little")


def expand(stream):
    """Runs to the stream's own end mark, as a reader must that is not told the length."""
    out, at, flags, spare = bytearray(), 0, [], None
    while True:
        if not flags:
            flags = [number(stream, at, 4) >> bit & 1 for bit in range(32)]
            at += 4
        if not flags.pop():
            out.append(stream[at])
            at += 1
            continue
        if at == len(stream):
            return bytes(out)
        distance, length = divmod(number(stream, at, 2), 8)
        at += 2
        if length == 7 and spare is None:
            spare, extra = divmod(stream[at], 16)
            length, at = length + extra, at + 1
        elif length == 7:
            length, spare = length + spare, None
        if length == 22:
            length, at = length + stream[at], at + 1
        if length == 277:
            length, at = number(stream, at, 2), at + 2
        pattern = out[len(out) - distance - 1:]
        assert len(pattern) == distance + 1, "a match starts before the buffer"
        out += (pattern * ((length + 3) // len(pattern) + 1))[:length + 3]


def buffers(data):
    full_size, compressed = number(data, 104, 4), number(data, 136, 4) & 0x04000000
    assert data[72:76] == b"\x02\x00\x02\xc0", "no 64-bit log header"
    assert tuple(data[110:112]) == ((2, 0) if compressed else (1, 5)), "wrong format version"
    assert number(data, 156, 4), "a CPU speed of 0"
    at = count = 0
    while at < len(data):
        size, cpu = number(data, at, 4), number(data, at + 0x28, 2)
        used, flags = struct.unpack_from("<IH", data, at + 0x30)
        assert at + size <= len(data) and 72 < used <= full_size, "a torn or empty buffer"
        assert cpu < number(data, 116, 4), "a CPU beyond the header's count"
        body = data[at + 72:at + size]
        if flags & 0x40:
            body = expand(body)
            assert compressed and len(body) == used - 72, "expands to the wrong length"
        else:
            assert size == full_size or (compressed and at == 0), "a short plain buffer"
            assert at == 0 or set(body[used - 72:]) <= {0xFF}, "not filled with 0xFF"
        yield cpu, body[:used - 72]
        at, count = at + size, count + 1
    assert count == number(data, 140, 4), "BuffersWritten is stale"


def records(data):
    latest = collections.defaultdict(int)
    for cpu, body in buffers(data):
        at = 0
        while at < len(body):
            header = KERNEL_HEADERS.get(body[at + 2])
            size = number(body, at + 4 if header else at, 2)
            time = number(body, at + (8 if header == 16 else 16), 8)
            assert body[at + 3] == 0xC0 and at + size <= len(body), "a malformed record"
            assert time >= latest[cpu], "time runs backwards on a CPU"
            latest[cpu] = time
            if header:
                yield time, number(body, at + 6, 2), body[at + header:at + size]
            at += (size + 7) // 8 * 8


def check_samples(kernel_records):
    """Ours only: a thread starts before its samples, and a stack begins at its sample."""
    started, owners, other_owners = {}, {}, set()
    for time, hook, payload in sorted(kernel_records, key=lambda record: record[0]):
        if hook in THREAD_STARTS:
            started[number(payload, 4, 4)] = time
        elif hook in (SAMPLE, COUNTER_SAMPLE):
            tid = number(payload, 8, 4)
            assert started[tid] < time and (time, tid) not in owners
            owners[time, tid] = payload[:8]
        elif hook in (SWITCH, READY, HARD_FAULT):
            assert len(payload) == {SWITCH: 24, READY: 8, HARD_FAULT: 40}[hook]
            other_owners.add(time)
        elif hook == STACK and number(payload, 0, 8) not in other_owners:
            assert owners[number(payload, 0, 8), number(payload, 12, 4)] == payload[16:24]


with open(sys.argv[1], "rb") as file:
    contents = file.read()
found = list(records(contents))
if "truecycle".encode("utf-16-le") in contents[:1024]:
    check_samples(found)
print(json.dumps(collections.Counter(f"0x{hook:04X}" for _, hook, _ in found)))
