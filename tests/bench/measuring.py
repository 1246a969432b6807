"""What the benchmarks share: running a command with its costs, and printing a row."""

import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

WORKLOADS = Path(__file__).resolve().parent.parent / "workloads"


@dataclass
class Bench:
    build: Path
    scratch: Path
    runs: int
    rounds: int  # of the slowdown
    workloads: list[str]  # of the slowdown; empty for all

    @property
    def truecycle(self) -> str:
        return str(self.build / "truecycle")

    @property
    def perf(self) -> list[str]:
        return ["perf", "--buildid-dir", str(self.scratch / "build-ids")]

    def compile(self, name: str) -> str:
        program = str(self.scratch / name)
        source = str(WORKLOADS / f"{name}.c")
        run(["cc", "-O2", "-g", "-D_GNU_SOURCE", "-pthread", source, "-o", program])
        return program

    def medians(self, *measures: Callable[[], Iterable[float]]) -> list[list[float]]:
        """Takes the measures in turn, so that a slow minute hits them all."""
        rounds = [[list(measure()) for measure in measures] for _ in range(self.runs)]
        return [[statistics.median(runs) for runs in zip(*one)] for one in zip(*rounds)]


@dataclass
class Workload:
    command: list[str]
    server: int = 0  # the process to attach to, if the command is only its client
    cost: Callable[[str], float] = float  # from the command's output


@dataclass
class Outcome:
    output: str
    messages: str
    seconds: float
    peak_bytes: int


def run(command: list[str]) -> Outcome:
    with tempfile.TemporaryFile("w+", errors="replace") as output:
        with tempfile.TemporaryFile("w+", errors="replace") as messages:
            start = time.monotonic()
            child = subprocess.Popen(command, stdout=output, stderr=messages)
            _, child.returncode, usage = os.wait4(child.pid, 0)
            seconds = time.monotonic() - start
            messages.seek(0)
            said = messages.read()
        if child.returncode != 0:
            raise SystemExit(f"{' '.join(command)} failed:\n{said}")
        output.seek(0)
        return Outcome(output.read(), said, seconds, usage.ru_maxrss * 1024)


def take_size(path: Path) -> int:
    size = path.stat().st_size
    path.unlink()
    return size


def timed(program: list[str]) -> Workload:
    """It tells its own elapsed time, which leaves out a recorder's start and end."""
    script = 'a=${EPOCHREALTIME/./}; "$@" >/dev/null 2>&1 && echo $((${EPOCHREALTIME/./} - a))e-6'
    return Workload(["bash", "-c", script, "-", *program])


def with_tracefs(command: list[str]) -> list[str]:
    script = 'mount -t tracefs tracefs /sys/kernel/tracing 2>/dev/null; exec "$@"'
    return ["unshare", "-m", "sh", "-c", script, "-", *command]


def print_heading(title: str, other: str) -> None:
    print(f"\n{title:<42} {'truecycle':>10} {other:>11} {'':<9} {'ratio':>8}  aim", flush=True)


def print_ratio(what: str, ours: float, theirs: float, unit: str, aim: float | None) -> None:
    """The aim is the least that theirs / ours should be."""
    verdict = "" if aim is None else f"{aim:g}x {'met' if theirs / ours >= aim else 'MISSED'}"
    figures = f"{ours:>10,.1f} {theirs:>11,.1f} {unit:<9}"
    print(f"{what:<42} {figures} {theirs / ours:>7,.1f}x  {verdict}", flush=True)


def print_figure(what: str, ours: float, unit: str, most: float | None) -> None:
    verdict = "" if most is None else f"under {most:g} {'met' if ours < most else 'MISSED'}"
    print(f"{what:<42} {ours:>10,.2f} {'':>11} {unit:<9} {'':>8}  {verdict}", flush=True)


def print_rate(what: str, ours: float, unit: str, least: float) -> None:
    verdict = f"over {least:g} {'met' if ours >= least else 'MISSED'}"
    print(f"{what:<42} {ours:>10,.2f} {'':>11} {unit:<9} {'':>8}  {verdict}", flush=True)
