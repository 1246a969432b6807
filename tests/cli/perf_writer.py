"""perf_writer.py CASE FILE: writes a perf.data file of a kind that this machine cannot record."""

import ctypes
import struct
import sys

IP, TID, TIME, CALLCHAIN, PERIOD, IDENTIFIER = 1, 2, 4, 32, 256, 1 << 16
USER, KERNEL, DEFERRED = (2**64 - 512, 2**64 - 128, 2**64 - 640)
BASE, PID = 0x400000, 77


class File:
    def __init__(self, order="<"):
        self.order, self.events, self.records = order, [], []

    def pack(self, form, *values):
        return struct.pack(self.order + form, *values)

    def text(self, text):
        padded = text.encode().ljust(64, b"\0")
        return self.pack("I", len(padded)) + padded

    def event(self, name, config, fields=IP | TID | TIME | PERIOD | IDENTIFIER):
        flags = bytes([0, 0, 4 if self.order == "<" else 32]).ljust(8, b"\0")  # sample_id_all
        attr = self.pack("IIQQQQ", 0, 112, config, 1000, fields, 0) + flags
        self.events.append((name, attr.ljust(112, b"\0"), fields))
        return len(self.events)

    def record(self, kind, misc, body):
        self.records.append(self.pack("IHH", kind, misc, len(body) + 8) + body)

    def side_band(self, kind, body, time):
        stamp = self.pack("Q", time) if self.events[0][2] & TIME else b""
        self.record(kind, 2, body + self.pack("II", PID, PID) + stamp + self.pack("Q", 1))

    def start(self, path="/opt/app", time=0):
        self.side_band(3, self.pack("II", PID, PID) + b"app\0\0\0\0\0", time)
        self.side_band(1, self.pack("IIQQQ", PID, PID, BASE, 0x1000, 0)
                       + path.encode().ljust(32, b"\0"), time)

    def sample(self, event, offset, time, period, chain=(), misc=2):
        fields = self.events[event - 1][2]
        body = self.pack("QQII", event, BASE + offset, PID, PID)
        body += self.pack("Q", time) if fields & TIME else b""
        body += self.pack("Q", period)
        body += self.pack(f"{len(chain) + 1}Q", len(chain), *chain) if fields & CALLCHAIN else b""
        self.record(9, misc, body)

    def bytes(self):
        ids_at = 104
        attrs_at = ids_at + 8 * len(self.events)
        ids = b"".join(self.pack("Q", i + 1) for i in range(len(self.events)))
        attrs = b"".join(attr + self.pack("QQ", ids_at + 8 * i, 8)
                         for i, (_, attr, _) in enumerate(self.events))
        data = b"".join(self.records)
        names = self.pack("II", len(self.events), 112) + b"".join(
            attr + self.pack("I", 1) + self.text(name) + self.pack("Q", i + 1)
            for i, (name, attr, _) in enumerate(self.events))
        data_at = attrs_at + len(attrs)
        header = self.pack("9Q4Q", 0x32454C4946524550, 104, 128, attrs_at, len(attrs), data_at,
                           len(data), 0, 0, 1 << 12, 0, 0, 0)
        table = self.pack("QQ", data_at + len(data) + 16, len(names))
        return header + ids + attrs + data + table + names


def plain(order="<", fields=IP | TID | TIME | PERIOD | IDENTIFIER):
    file = File(order)
    cycles = file.event("cycles", 0, fields)
    file.start()
    for i in range(40):
        file.sample(cycles, 0x10 if i % 4 else 0x20, 1000 + i, 5_000_000_000 if i == 0 else 10)
    return file


def hybrid():
    file = File()
    events = [file.event(f"{pmu}/{name}/", number << 32 | config)
              for pmu, number in (("cpu_core", 4), ("cpu_atom", 10))
              for name, config in (("cycles", 0), ("instructions", 1))]
    file.start()
    for i in range(40):
        for event, period in zip(events, (300, 200, 100, 50)):
            file.sample(event, 0x10, 1000 + i, period)
    return file


def deferred():
    file = File()
    cycles = file.event("cycles", 0, IP | TID | TIME | PERIOD | IDENTIFIER | CALLCHAIN)
    file.start()
    file.sample(cycles, 0, 1000, 1, [KERNEL, 0xffffffff81000010, DEFERRED, 99], misc=1)
    file.side_band(22, file.pack("4Q", 99, 2, BASE + 0x10, BASE + 0x21), 2000)
    return file


def disordered():
    """A later mapping stands first, with megabytes before the samples that precede it."""
    file = File()
    cycles = file.event("cycles", 0)
    file.start("/opt/later", 500_000)
    for i in range(60_000):
        file.sample(cycles, 0x10, 600_000 + i, 1)
    for i in range(30):
        file.sample(cycles, 0x10, 1000 + i, 1)
    file.start("/opt/earlier")
    return file


def lost_twice():
    file = plain()
    file.side_band(2, file.pack("QQ", 1, 10), 1020)
    file.side_band(13, file.pack("Q", 12), 0)
    return file


def short_record():
    file = plain()
    file.record(9, 2, file.pack("Q", 1))
    return file


def bomb():
    file = plain()
    records = file.records[-1] * 2_000_000
    packed = ctypes.create_string_buffer(65000)
    size = ctypes.CDLL("libzstd.so.1").ZSTD_compress(packed, len(packed), records, len(records), 1)
    for _ in range(100):
        file.record(81, 0, packed.raw[:size])
    return file


CASES = {"plain": plain, "big-endian": lambda: plain(">"), "hybrid": hybrid, "deferred": deferred,
         "untimed": lambda: plain(fields=IP | TID | PERIOD | IDENTIFIER), "disordered": disordered,
         "lost-twice": lost_twice, "short-record": short_record, "bomb": bomb}

with open(sys.argv[2], "wb") as output:
    output.write(CASES[sys.argv[1]]().bytes())
