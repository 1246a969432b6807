"""Sampling beside perf, on the same programs, at 1 and 10 kHz."""

import json
import time
from functools import partial
from pathlib import Path
from typing import NamedTuple

from measuring import WORKLOADS, Bench, print_figure, print_heading, print_ratio, run, take_size

# Runs a program, and then notes the time and what its parent, the recorder, has used so far.
WRAPPER = """read before _ </proc/$PPID/schedstat; start=$EPOCHREALTIME
"$@" >/dev/null || exit
end=$EPOCHREALTIME; read after _ </proc/$PPID/schedstat
own() { awk '/RssAnon/ { kb = $2 } END { print kb + 0 }' /proc/$1/status /dev/null; }
helper=$(pgrep -P $PPID truecycle-names)
[ $helper ] && read naming _ </proc/$helper/schedstat && helper_kb=$(own $helper)
echo $start $end $((after - before)) $(own $PPID) ${naming:-0} ${helper_kb:-0}"""


class Costs(NamedTuple):
    program_s: float
    recorder_ns: float
    recorder_kb: float
    helper_ns: float
    helper_kb: float
    trace_kb: float
    to_report_ms: float
    report_mb: float
    samples: float
    lost: float


def programs(bench: Bench, size: int = 10) -> dict[str, list[str]]:
    """Each does fixed work: for a few tenths of a second at size 1, and some seconds at 10."""
    source = "templates.cpp" if size > 1 else "split.cpp"
    return {
        "python3": ["/usr/bin/python3", str(WORKLOADS / "interpreter.py"), "0", str(400 * size)],
        "g++ -O2": ["g++", "-O2", "-c", str(WORKLOADS / source), "-o", "/dev/null"],
        "recursion": [bench.compile("recursion"), "200", "0", str(10**8 * size)],
        "locks": [bench.compile("two_locks"), str(10000 * size), "0"],
        "short processes": ["sh", "-c", f"for i in $(seq {200 * size}); do /bin/true; done"],
    }


def measure(bench: Bench, record: list[str], report: list[str], program: list[str]) -> Costs:
    """The clock for the report starts at the program's exit, so closing work counts too."""
    trace = bench.scratch / "trace"
    recorded = run([*record, "-o", str(trace), "--", "bash", "-c", WRAPPER, "-", *program])
    start, end, *used = map(float, recorded.output.split())
    report_mb = run([*report, "-i", str(trace)]).peak_bytes / 2**20 if report else 0
    to_report_ms = (time.time() - end) * 1000
    if record[0] == bench.truecycle:
        found = json.loads(run([bench.truecycle, "report", "--json", str(trace)]).output)
        lost = sum(each["share"] for each in found["findings"] if each["code"] == "samples-lost")
        samples = found["samples"]
    else:
        samples, lost = int(recorded.messages.rsplit("(", 1)[1].split()[0]) if report else 0, 0
    return Costs._make([end - start, *used, take_size(trace) / 1024, to_report_ms, report_mb,
                        samples, lost])


def compare_at(bench: Bench, name: str, program: list[str], rate: int) -> None:
    record = [bench.truecycle, "record", "-F", str(rate)]
    perf = [*bench.perf, "record", "-F", str(rate), "--no-bpf-event", "--call-graph"]
    ways = [(record, [bench.truecycle, "report"]),
            ([*record, "--no-stacks"], []),
            ([*perf, "dwarf,65528"], [*bench.perf, "report", "--stdio", "--no-inline"]),
            ([*perf, "dwarf"], []),
            ([*perf, "dwarf,65528", "-z"], [])]
    ours, bare, whole, short, zipped = (Costs(*each) for each in bench.medians(
        *(partial(measure, bench, *way, program) for way in ways)))
    is_fast = rate > 5000
    is_judged = is_fast and name.startswith("g++")

    print_heading(f"{name} at {rate:,} Hz", "perf")
    print_ratio("the program's time", ours.program_s * 1000, whole.program_s * 1000, "ms",
                None)
    print_ratio("recorder's CPU for a sample", ours.recorder_ns / ours.samples / 1000,
                whole.recorder_ns / whole.samples / 1000, "us", 4 if is_fast else None)
    print_figure("samples lost", 100 * ours.lost, "%", 0.1)
    print_ratio("trace size", ours.trace_kb, whole.trace_kb, "KB", 500)
    print_ratio("  beside perf's default 8 KB", ours.trace_kb, short.trace_kb, "KB", None)
    print_ratio("  beside perf -z", ours.trace_kb, zipped.trace_kb, "KB", 5)
    print_ratio("  that, even with --no-stacks", bare.trace_kb, zipped.trace_kb, "KB", None)
    print_ratio("exit to report", ours.to_report_ms, whole.to_report_ms, "ms",
                10 if is_judged else None)
    if is_judged:  # a child's peak starts from our own size, which would hide a smaller figure
        print_ratio("report's memory", ours.report_mb, whole.report_mb, "MB", 10)
    print_figure("recorder's own memory", ours.recorder_kb / 1024, "MB", 64)
    print_figure("symbol helper's", ours.helper_kb / 1024, "MB", None)
    print_figure("symbol helper's CPU", ours.helper_ns / 1e6, "ms", None)


def sampling(bench: Bench) -> None:
    for name, program in programs(bench).items():
        for rate in 997, 9973:
            compare_at(bench, name, program, rate)


def unwinding(bench: Bench) -> None:
    print_heading("Warm unwinding", "libunwind")
    for name, program in list(programs(bench).items())[:3]:
        walks = json.loads(run([str(bench.build / "tests/bench/unwind_compare"), *program]).output)
        print_ratio(name, walks["cached_ns_per_frame"], walks["libunwind_ns_per_frame"],
                    "ns/frame", 30)
        print_figure("  only to read a word of each frame", walks["read_ns_per_frame"],
                     "ns/frame", None)


def starting(bench: Bench) -> None:
    def seconds(*record: str) -> list[float]:
        return [run([*record, "-o", str(bench.scratch / Path(record[0]).name), "true"]).seconds]

    (ours,), (theirs,) = bench.medians(
        partial(seconds, bench.truecycle, "record"),
        partial(seconds, *bench.perf, "record", "--no-bpf-event", "--call-graph", "dwarf,65528"))
    print_heading("Recording `true`", "perf")
    print_ratio("elapsed", ours * 1000, theirs * 1000, "ms", 5)
