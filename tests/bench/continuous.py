"""What `record --every` costs at its default rate: the recorder and its helpers together."""

import os
import subprocess
import sys
import time
from pathlib import Path

from measuring import WORKLOADS, Bench, print_figure, print_heading

SERVER = WORKLOADS.parent / "cli/otlp_server.py"
CHURN = "while :; do ls / | sort >/dev/null; /usr/bin/python3 -c pass; sleep {pause}; done"


def own_processes(recorder: int) -> list[Path]:
    children = Path(f"/proc/{recorder}/task/{recorder}/children").read_text().split()
    folders = [Path(f"/proc/{pid}") for pid in [str(recorder), *children]]
    return [one for one in folders if (one / "comm").read_text().startswith("truecycle")]


def cpu_seconds(recorder: int) -> float:
    return sum(int(task.read_text().split()[0]) / 1e9 for process in own_processes(recorder)
               for task in process.glob("task/*/schedstat"))


def megabytes(recorder: int) -> float:
    """Shared pages count once."""
    return sum(int(line.split()[1]) / 1e3 for process in own_processes(recorder)
               for line in (process / "smaps_rollup").read_text().splitlines()
               if line.startswith("Pss:"))


class Recording:
    def __init__(self, bench: Bench, url: str, every: str, script: str) -> None:
        self.trace = bench.scratch / f"{time.monotonic_ns()}.etl"
        self.process = subprocess.Popen(
            [bench.truecycle, "record", "-q", "-o", str(self.trace), "--every", every, "--retain",
             "500", "--push", url, "--", "sh", "-c", f"trap exit TERM; {script}"],
            start_new_session=True)

    def wait_for(self, window: int) -> None:
        while not self.trace.with_suffix(f".{window}.etl").exists():
            if self.process.poll() is not None:
                raise SystemExit("the recorder has ended")
            time.sleep(0.05)

    def stop(self) -> None:
        os.killpg(self.process.pid, 15)
        self.process.wait()


def measure_cost(bench: Bench, url: str, what: str, script: str) -> None:
    recording = Recording(bench, url, "10s", script)
    recording.wait_for(1)
    before, start = cpu_seconds(recording.process.pid), time.monotonic()
    recording.wait_for(3)
    share = (cpu_seconds(recording.process.pid) - before) / (time.monotonic() - start)
    print_figure(f"{what}: CPU", 100 * share / (os.cpu_count() or 1), "%", 0.5)
    print_figure(f"{what}: memory", megabytes(recording.process.pid), "MB", 100)
    recording.stop()


def continuous(bench: Bench) -> None:
    print_heading("record --every 10s --push", "")
    with subprocess.Popen([sys.executable, str(SERVER), "200"], stdout=subprocess.PIPE, text=True,
                          cwd=bench.scratch) as server:
        assert server.stdout
        url = f"http://127.0.0.1:{server.stdout.readline().strip()}"
        busy = f"{bench.compile('busy')} 100 & " * (os.cpu_count() or 1)
        measure_cost(bench, url, "every CPU busy", busy + "wait")
        measure_cost(bench, url, "and 20 processes a second", busy + CHURN.format(pause=0.18))

        recording = Recording(bench, url, "50ms", CHURN.format(pause=0))
        recording.wait_for(200)
        early = megabytes(recording.process.pid)
        recording.wait_for(1200)
        print_figure("growth over 1,000 windows of churn", megabytes(recording.process.pid) - early,
                     "MB", 5)
        recording.stop()
        server.kill()
