"""What reading a runtime's functions costs the program, against the bare program and a peer."""

import random
import shutil
from collections.abc import Iterator

from measuring import WORKLOADS, Bench, Workload, run, timed
from slowdown import describe, judge

MOST_SLOWDOWN = 5
ROOT = WORKLOADS.parent.parent
PYTHON_WORK = """import ast, difflib, inspect, time
source = inspect.getsource(difflib)
start = time.monotonic()
for _ in range(120):
    ast.dump(ast.parse(source))
print(time.monotonic() - start)
"""
JAVA_CLASSES = 300


def write_java(bench: Bench) -> list[str]:
    """Source for javac, which is the Java program that is measured."""
    methods = "".join(f"int m{i}(java.util.List<String> all) {{"
                      f" return all.stream().mapToInt(s -> s.length() + {i}).sum(); }}\n"
                      for i in range(10))
    source = bench.scratch / "Many.java"
    source.write_text("".join(f"class C{i} {{\n{methods}}}\n" for i in range(JAVA_CLASSES)))
    return ["javac", "-d", str(bench.scratch / "classes"), str(source)]


def programs(bench: Bench) -> Iterator[tuple[str, Workload]]:
    # py-spy must start Python itself, and so this one tells its own time.
    yield "Python", Workload(["/usr/bin/python3", "-c", PYTHON_WORK])
    yield "Java", timed(write_java(bench))
    yield "Node", timed(["node", str(ROOT / "node_modules/typescript/bin/tsc"), "-p", str(ROOT)])


def recorders(bench: Bench) -> dict[str, list[str]]:
    trace = str(bench.scratch / "runtime")
    return {
        "bare": [],
        "perf record -g": [*bench.perf, "record", "-N", "-B", "--no-bpf-event", "-F", "997", "-g",
                           "-o", trace, "--"],
        "record -F 997": [bench.truecycle, "record", "-F", "997", "-o", trace, "--"],
        "record": [bench.truecycle, "record", "-o", trace, "--"],
    }


def elapsed(bench: Bench, recorder: list[str], workload: Workload) -> float:
    output = run([*recorder, *workload.command]).output
    (bench.scratch / "runtime").unlink(missing_ok=True)
    return next(float(line) for line in output.splitlines() if line[:1].isdigit())


def compare_with_py_spy(bench: Bench, workload: Workload) -> None:
    """Once, since it takes so long. It may fail as the program ends."""
    py_spy = shutil.which("py-spy", path=str(bench.build / "runtimes/py-spy/bin"))
    if not py_spy:
        print("  py-spy is not installed: that needs micromamba")
        return
    recorder = ["sh", "-c", '"$@" || true', "-", py_spy, "record", "--native", "--rate", "499",
                "--format", "raw", "-o", str(bench.scratch / "runtime"), "--"]
    slowdown = 100 * (elapsed(bench, recorder, workload) / elapsed(bench, [], workload) - 1)
    print(f"  {'py-spy --native':<32}{slowdown:+7.1f} % (one run)", flush=True)


def runtimes(bench: Bench) -> None:
    for name, workload in programs(bench):
        if bench.workloads and name not in bench.workloads:
            continue
        ways = recorders(bench)
        if name != "Python":
            del ways["record -F 997"]  # which is their default
        slowdowns: dict[str, list[float]] = {way: [] for way in ways}
        for _ in range(bench.rounds):
            times = {way: elapsed(bench, ways[way], workload)
                     for way in random.sample(list(ways), len(ways))}
            for way, time in times.items():
                slowdowns[way].append(100 * (time / times["bare"] - 1))
        print(f"\n{name}: slowdown, with its 95 % interval")
        for way in list(ways)[1:]:
            aim = f"under {MOST_SLOWDOWN}: {judge(slowdowns[way], MOST_SLOWDOWN)}"
            print(f"  {way:<32}{describe(slowdowns[way]):<34}{aim if way == 'record' else ''}",
                  flush=True)
        if name == "Python":
            compare_with_py_spy(bench, workload)
