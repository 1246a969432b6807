"""What each recorder costs the program, against the bare program, in interleaved rounds."""

import json
import math
import random
import statistics
from contextlib import AbstractContextManager, nullcontext

from measuring import WORKLOADS, Bench, Workload, run, timed, with_tracefs
from sampling import programs
from servers import postgres, redis

# Ours, the other, and by how many points ours may be slower.
AIMS = [("record", "perf record -g", 2), ("record --waits", "perf, switches", 0),
        ("record, ptrace", "bare", 5), ("stat", "perf stat", 1)]
WAITING = {"locks", "ping-pong", "pipeline", "PostgreSQL", "Redis"}
BUILD = ('cd "$1" && rm -rf b && mkdir b && cd b && "$2" -q'
         ' && make -s base/globs.o pmu/sampling/ring.o')


def workloads(bench: Bench) -> dict[str, AbstractContextManager[Workload]]:
    pipeline = "dd if=/dev/zero bs=512 count=150000 | cat"
    commands = {
        **programs(bench, 2),
        "ping-pong": [bench.compile("ping_pong"), "60000"],
        "pipeline": ["taskset", "-c", "0", "sh", "-c", pipeline],
        "thread per request": [bench.compile("requests"), "60", "fixed"],
        "configure and make": ["sh", "-c", BUILD, "-", str(bench.scratch),
                               str(WORKLOADS.parent.parent / "configure")],
    }
    return {**{name: nullcontext(timed(command)) for name, command in commands.items()},
            "PostgreSQL": postgres(), "Redis": redis()}


def recorders(bench: Bench, with_waits: bool) -> dict[str, list[str]]:
    perf = [*bench.perf, "record", "-N", "-B", "--no-bpf-event"]
    ways: dict[str, list[str]] = {
        "bare": [],
        "perf record -g": [*perf, "-F", "997", "-g"],
        "perf, DWARF": [*perf, "-F", "997", "--call-graph", "dwarf,65528"],
        "record": [bench.truecycle, "record"],
        "record, ptrace": [bench.truecycle, "record", "--backend", "ptrace"],
        "perf stat": [*bench.perf, "stat"],
        "stat": [bench.truecycle, "stat"],
    }
    waits = {
        "perf, switches": [*perf, "-e", "context-switches", "-c", "1", "--call-graph", "dwarf"],
        "record --waits": with_tracefs([bench.truecycle, "record", "--waits"]),
    }
    return ways | waits if with_waits else ways


def measure(bench: Bench, recorder: list[str], workload: Workload) -> tuple[float, float]:
    """The program's cost, and the slowdown in percent that truecycle itself estimated."""
    trace = bench.scratch / "slowed"
    target = ["-p", str(workload.server)] if workload.server else []
    options = ["-o", str(trace), *target, "--"] if recorder else []
    cost = workload.cost(run([*recorder, *options, *workload.command]).output)
    share = 0
    if bench.truecycle in recorder:
        findings = json.loads(run([bench.truecycle, "report", "--json", str(trace)]).output)
        share = sum(each["share"] for each in findings["findings"] if each["code"] == "slowdown")
    trace.unlink(missing_ok=True)
    return cost, 100 * share / (1 - share)


def interval(values: list[float]) -> tuple[float, float, float]:
    """The median with its 95 % interval. How many values lie on either side of it is binomial."""
    ordered = sorted(values)
    rank = max(0, math.floor(len(values) / 2 - 1.96 * math.sqrt(len(values)) / 2 + 0.5) - 1)
    return statistics.median(ordered), ordered[rank], ordered[-rank - 1]


def describe(values: list[float]) -> str:
    return "{:+7.1f} % ({:+.1f} to {:+.1f})".format(*interval(values))


def judge(differences: list[float], allowed: float) -> str:
    _, least, most = interval(differences)
    return "met" if most <= allowed else "MISSED" if least > allowed else "cannot tell"


def compare_on(bench: Bench, name: str, workload: Workload) -> None:
    ways = recorders(bench, name in WAITING)
    slowdowns: dict[str, list[float]] = {way: [] for way in ways}
    estimates: dict[str, list[float]] = {way: [] for way in ways}
    for _ in range(bench.rounds):
        costs = {way: measure(bench, ways[way], workload)
                 for way in random.sample(list(ways), len(ways))}
        for way, (cost, estimate) in costs.items():
            slowdowns[way].append(100 * (cost / costs["bare"][0] - 1))
            estimates[way].append(estimate)

    print(f"\n{name}: slowdown, with its 95 % interval")
    for way in list(ways)[1:]:
        estimate = statistics.median(estimates[way])
        print(f"  {way:<32}{describe(slowdowns[way]):<34}"
              + (f"its own estimate: {estimate:.0f} %" if estimate else ""))
    for ours, theirs, allowed in AIMS:
        if ours in ways:
            differences = [a - b for a, b in zip(slowdowns[ours], slowdowns[theirs])]
            print(f"  {ours + ' less ' + theirs:<36}{describe(differences):<34}"
                  f"under {allowed}: {judge(differences, allowed)}", flush=True)


def slowdown(bench: Bench) -> None:
    for name, running in workloads(bench).items():
        if not bench.workloads or name in bench.workloads:
            with running as workload:
                compare_on(bench, name, workload)
