"""Reading a large perf.data file with stack copies, beside perf and samply."""

import os
from functools import partial

from measuring import WORKLOADS, Bench, print_heading, print_ratio, run

GIGABYTE = 1 << 30


def cost_of(command: list[str]) -> list[float]:
    outcome = run(command)
    return [outcome.seconds, outcome.peak_bytes / 1e6]


def record_compiler(bench: Bench, path: str, size: int) -> None:
    loop = f'while [ $(stat -c %s "$1") -lt {size} ]; do g++ -O2 -c "$0" -o /dev/null; done'
    run([*bench.perf, "record", "-q", "-o", path, "-e", "task-clock", "--call-graph", "dwarf", "--",
         "sh", "-c", loop, str(WORKLOADS / "templates.cpp"), path])


def importing(bench: Bench) -> None:
    path = str(bench.scratch / "perf.data")
    record_compiler(bench, path, GIGABYTE)
    samply = bench.build / "runtimes/samply/bin/samply"
    commands = [[bench.truecycle, "report", path],
                [*bench.perf, "report", "--no-inline", "--stdio", "-i", path]]
    if samply.exists():
        commands.append([str(samply), "import", "--save-only", "-o",
                         str(bench.scratch / "samply.json.gz"), path])
    ours, perfs, *others = bench.medians(*(partial(cost_of, command) for command in commands))

    print_heading(f"perf.data of g++, {os.path.getsize(path) / 1e9:.2f} GB", "perf")
    print_ratio("time to the report", ours[0], perfs[0], "s", 10)
    print_ratio("peak memory", ours[1], perfs[1], "MB", 10)
    for theirs in others:
        print_heading("The same file", "samply")
        print_ratio("time to the report, or to samply's JSON", ours[0], theirs[0], "s", 1)
    os.unlink(path)
