"""windows_trace.py KIND FILE: writes one second as Windows would, for what no public trace has.

Process 40, app.exe, has threads 41 and 42 on two CPUs. A tick is 1 us.
  switches   Windows 7 with 32-bit records among 64-bit ones; the rundown comes only at the end
  counters   only counter samples, as Windows 11 writes them
  stop       timer samples that stop after 0.3 s while disk records go on
  silent     profiling is on, and no sample comes
  off        profiling was never on
"""

import struct
import sys

BUFFER, START, IMAGE = 65536, 5_000_000, 0x400000
kind = sys.argv[1]
cpus = [[], []]


def text(words):
    return (words + "\0").encode("utf-16-le")


def pointer(wide, *values):
    return b"".join(value.to_bytes(8 if wide else 4, "little") for value in values)


def system(hook, version, time, payload, wide=True):
    size = 32 + len(payload)
    header = struct.pack("<HBBHHIIQQ", version, 1 + wide, 0xC0, size, hook, 0, 0, START + time, 0)
    return header + payload


def log(cpu, time, hook, payload, version=2, wide=True):
    size = 16 + len(payload)
    header = struct.pack("<HBBHHQ", version, 0x10 + wide, 0xC0, size, hook, START + time)
    cpus[cpu].append((time, header + payload))


def stack(cpu, time, owner, tid, frames, wide):
    payload = struct.pack("<QII", START + owner, 40, tid) + pointer(wide, *frames)
    log(cpu, time, 0x1820, payload, wide=wide)


def switch(cpu, time, new, old, state, reason=0):
    payload = struct.pack("<IIbbBBBBBBII", new, old, 8, 8, 0, 0, reason, 1, state, 0, 0, 0)
    log(cpu, time, 0x0524, payload)


def rundown(wide):
    process = pointer(wide, 1) + struct.pack("<IIIi", 40, 4, 0, 259) + pointer(wide, 0)
    names = bytes(4) + b"app.exe\0" + text("app.exe -x")
    records = [system(0x0304, 3, 10**6, process + names, wide)]
    for tid in 41, 42:
        thread = struct.pack("<II", 40, tid) + pointer(wide, *[0] * 7) + bytes(8)
        records.append(system(0x0504, 3, 10**6, thread, wide))
    image = pointer(wide, IMAGE, 0x10000) + struct.pack("<I", 40) + bytes(28) + pointer(wide, 0)
    records.append(system(0x1404, 2, 10**6, image + text("\\Device\\C\\app.exe"), wide))
    cpus[0] += [(10**6, record) for record in records]


if kind == "switches":
    # Ten times: 41 runs for 60 ms and wakes 42 after 50; 42 is ready for 2, runs 18 and waits.
    for start in range(0, 10**6, 100_000):
        switch(0, start + 1, 41, 0, 1)
        log(0, start + 50_000, 0x0532, struct.pack("<IBbBB", 42, 1, 0, 0, 0))
        stack(0, start + 50_001, start + 50_000, 41, [IMAGE + 0x30, IMAGE + 0x10], False)
        switch(1, start + 52_000, 42, 0, 1)
        stack(1, start + 52_001, start + 52_000, 42, [IMAGE + 0x50, IMAGE + 0x20], False)
        switch(0, start + 60_001, 0, 41, 5, reason=4)
        switch(1, start + 70_000, 0, 42, 5, reason=6)
if kind == "counters":
    log(0, 0, 0x0F49, struct.pack("<III", 10, 4096, 0) + text("CacheMisses"), version=3)
    for time in range(1000, 301_000, 1000):
        log(1, time, 0x0F2F, pointer(True, IMAGE + 0x70) + struct.pack("<IHH", 42, 10, 0))
        # The kernel's part comes at once, and the user's later and on another CPU.
        stack(1, time + 1, time, 42, [0xFFFFF80000001000], True)
        stack(0, time + 500, time, 42, [IMAGE + 0x70, IMAGE + 0x20], True)
if kind in ("stop", "silent"):
    log(0, 0, 0x0F49, struct.pack("<III", 0, 10000, 0))
    for time in range(1000, 10**6, 1000):
        if kind == "stop" and time <= 300_000:
            log(0, time, 0x0F2E, pointer(True, IMAGE + 0x10) + struct.pack("<IHH", 41, 1, 0))
        log(1, time, 0x010A, bytes(8))
rundown(kind != "switches")


def buffer(cpu, records):
    body = b"".join(record + bytes(-len(record) % 8) for record in records)
    header = struct.pack("<I36xH6xI20x", BUFFER, cpu, 72 + len(body))
    assert len(header + body) <= BUFFER
    return (header + body).ljust(BUFFER, b"\xff")


filled = [buffer(cpu, [record for _, record in sorted(records, key=lambda pair: pair[0])])
          for cpu, records in enumerate(cpus) if records]
when = 132 * 10**15
build = 7601 if kind == "switches" else 22621
head = struct.pack("<I4BIIQ8I", BUFFER, 6, 1, 1, 5, build, 2, when + 10**7,
                   0, 0, 1, len(filled) + 1, 1, 8, 0, 2000)
head += bytes(192) + struct.pack("<QQQII", 0, 10**6, when, 1, 0)
head += text("NT Kernel Logger") + text("")
with open(sys.argv[2], "wb") as file:
    file.write(buffer(0, [system(0, 2, 0, head)]) + b"".join(filled))
