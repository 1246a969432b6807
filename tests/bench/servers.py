"""Debian's PostgreSQL and Redis, started on loopback for as long as they are measured."""

import os
import re
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from measuring import Workload, run

NOBODY = 65534


def free_port() -> str:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return str(listener.getsockname()[1])


@contextmanager
def serving(command: list[str], is_ready: list[str]) -> Iterator[int]:
    quiet = subprocess.DEVNULL
    with subprocess.Popen(command, stdout=quiet, stderr=quiet, cwd="/") as server:
        try:
            while subprocess.call(is_ready, stdout=quiet, stderr=quiet) != 0:
                if server.poll() is not None:
                    raise SystemExit(f"{' '.join(command)} did not start")
                time.sleep(0.1)
            yield server.pid
        finally:
            server.terminate()


def seconds_for_one(pattern: str, output: str) -> float:
    return 1 / float(re.findall(pattern, output)[-1])


@contextmanager
def postgres() -> Iterator[Workload]:
    tools = max(Path("/usr/lib/postgresql").glob("*/bin"))
    as_user = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
    as_user = as_user if os.geteuid() == 0 else []  # it refuses to run as root
    port = free_port()
    client = ["-h", "127.0.0.1", "-p", port, "-U", "bench"]
    with tempfile.TemporaryDirectory() as data:
        if as_user:
            os.chown(data, NOBODY, NOBODY)
        run([*as_user, str(tools / "initdb"), "-U", "bench", "--no-sync", data])
        server = [*as_user, str(tools / "postgres"), "-D", data, "-p", port, "-h", "127.0.0.1",
                  "-k", data, "-F"]
        with serving(server, [str(tools / "pg_isready"), *client]) as pid:
            pgbench = [str(tools / "pgbench"), *client, "postgres"]
            run([*pgbench, "-i", "-q"])
            yield Workload([*pgbench, "-S", "-n", "-c", "4", "-t", "5000"], pid,
                           lambda output: seconds_for_one(r"tps = ([0-9.]+)", output))


@contextmanager
def redis() -> Iterator[Workload]:
    port = free_port()
    server = ["redis-server", "--bind", "127.0.0.1", "--port", port, "--save", ""]
    with serving(server, ["redis-cli", "-p", port, "ping"]) as pid:
        yield Workload(["redis-benchmark", "-p", port, "-t", "set", "-n", "60000", "-q"], pid,
                       lambda output: seconds_for_one(r"([0-9.]+) requests per", output))
