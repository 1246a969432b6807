"""Measures truecycle beside perf, on the same programs in one run, and prints the ratios."""

import argparse
import json
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

WORKLOADS = Path(__file__).resolve().parent.parent / "workloads"


@dataclass
class Cost:
    trace_bytes: float
    seconds_to_report: float


def run(command: list[str]) -> str:
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    if done.returncode != 0:
        raise SystemExit(f"{' '.join(command)} failed:\n{done.stderr}")
    return done.stdout


def programs(scratch: Path) -> dict[str, list[str]]:
    recursion = str(scratch / "recursion")
    run(["cc", "-O2", "-g", str(WORKLOADS / "recursion.c"), "-o", recursion])
    return {
        "python3": ["/usr/bin/python3", str(WORKLOADS / "interpreter.py"), "3"],
        "g++ -O2": ["g++", "-O2", "-c", str(WORKLOADS / "templates.cpp"), "-o", "/dev/null"],
        "recursion": [recursion, "200", "3"],
    }


def measure(record: list[str], report: list[str], trace: Path, program: list[str]) -> Cost:
    """The clock starts when the program exits, so a recorder's closing work counts too."""
    stamp = trace.with_suffix(".exited")
    run([*record, "--", "sh", "-c", '"$@" && date +%s.%N > "$0"', str(stamp), *program])
    run(report)
    cost = Cost(trace.stat().st_size, time.time() - float(stamp.read_text()))
    trace.unlink()
    return cost


def median_cost(costs: list[Cost]) -> Cost:
    return Cost(
        statistics.median(cost.trace_bytes for cost in costs),
        statistics.median(cost.seconds_to_report for cost in costs),
    )


def compare(build: Path, scratch: Path, program: list[str], runs: int) -> tuple[Cost, Cost]:
    etl, data = scratch / "trace.etl", scratch / "perf.data"
    truecycle = str(build / "truecycle")
    perf = ["perf", "--buildid-dir", str(scratch / "build-ids")]
    perf_options = ["-F", "997", "--no-bpf-event", "--call-graph", "dwarf,65528"]
    ours: list[Cost] = []
    theirs: list[Cost] = []
    for _ in range(runs):
        record = [truecycle, "record", "-o", str(etl)]
        ours.append(measure(record, [truecycle, "report", str(etl)], etl, program))
        record = [*perf, "record", *perf_options, "-o", str(data)]
        report = [*perf, "report", "--stdio", "--no-inline", "-i", str(data)]
        theirs.append(measure(record, report, data, program))
    return median_cost(ours), median_cost(theirs)


def print_row(name: str, what: str, ours: float, theirs: float, unit: str, aim: int) -> None:
    ratio = theirs / ours
    verdict = "met" if ratio >= aim else "MISSED"
    figures = f"{ours:>10,.1f} {theirs:>11,.1f} {unit:<9}"
    print(f"{name:<10} {what:<15} {figures} {ratio:>7,.1f}x  {aim}x {verdict}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build directory")
    parser.add_argument("--runs", type=int, default=3, help="of which the median counts")
    arguments = parser.parse_args()
    build: Path = arguments.build.resolve()

    print(f"{run(['perf', '--version']).strip()}; medians of {arguments.runs} runs at 997 Hz.")
    print("The other is libunwind with its own cache for unwinding, and else perf.\n")
    print(f"{'':<26} {'truecycle':>10} {'other':>11} {'':<9} {'ratio':>8}  aim")
    with tempfile.TemporaryDirectory() as directory:
        scratch = Path(directory)
        for name, program in programs(scratch).items():
            walks = json.loads(run([str(build / "tests/bench/unwind_compare"), *program]))
            cached, plain = walks["cached_ns_per_frame"], walks["libunwind_ns_per_frame"]
            print_row(name, "warm unwinding", cached, plain, "ns/frame", 10)

            ours, theirs = compare(build, scratch, program, arguments.runs)
            sizes = ours.trace_bytes / 1024, theirs.trace_bytes / 1024
            print_row(name, "trace size", *sizes, "KB", 300)
            waits = ours.seconds_to_report * 1000, theirs.seconds_to_report * 1000
            print_row(name, "exit to report", *waits, "ms", 3)


if __name__ == "__main__":
    main()
