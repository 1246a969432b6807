"""Sampling beside perf, on the same programs."""

import json
import time
from functools import partial

from measuring import WORKLOADS, Bench, print_heading, print_ratio, run, take_size


def programs(bench: Bench) -> dict[str, list[str]]:
    return {
        "python3": ["/usr/bin/python3", str(WORKLOADS / "interpreter.py"), "3"],
        "g++ -O2": ["g++", "-O2", "-c", str(WORKLOADS / "templates.cpp"), "-o", "/dev/null"],
        "recursion": [bench.compile("recursion"), "200", "3"],
    }


def measure(bench: Bench, record: list[str], report: list[str], program: list[str]) -> list[float]:
    """The clock starts when the program exits, so a recorder's closing work counts too."""
    trace, stamp = bench.scratch / "trace", bench.scratch / "exited"
    stamped = ["sh", "-c", '"$@" && date +%s.%N > "$0"', str(stamp), *program]
    run([*record, "-o", str(trace), "--", *stamped])
    run([*report, "-i", str(trace)])
    return [(time.time() - float(stamp.read_text())) * 1000, take_size(trace) / 1024]


def sampling(bench: Bench) -> None:
    perf = [*bench.perf, "record", "-F", "997", "--no-bpf-event", "--call-graph", "dwarf,65528"]
    perf_report = [*bench.perf, "report", "--stdio", "--no-inline"]
    for name, program in programs(bench).items():
        print_heading(name, "other")
        walks = json.loads(run([str(bench.build / "tests/bench/unwind_compare"), *program]).output)
        cached, plain = walks["cached_ns_per_frame"], walks["libunwind_ns_per_frame"]
        print_ratio("warm unwinding, beside libunwind", cached, plain, "ns/frame", 10)
        ours, theirs = bench.medians(
            partial(measure, bench, [bench.truecycle, "record"], [bench.truecycle, "report"], program),
            partial(measure, bench, perf, perf_report, program))
        print_ratio("trace size", ours[1], theirs[1], "KB", 300)
        print_ratio("exit to report", ours[0], theirs[0], "ms", 3)
