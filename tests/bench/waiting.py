"""The size of a trace with waits, and the recorder's memory over many short processes."""

from functools import partial

from measuring import (Bench, print_figure, print_heading, print_ratio, run, take_size,
                       with_tracefs)

PROCESSES = 50_000


def waits(bench: Bench) -> None:
    program = [bench.compile("two_locks"), "100000", "0"]
    trace = bench.scratch / "trace"

    def kilobytes(recorder: list[str]) -> list[float]:
        run([*recorder, "-o", str(trace), "--", *program])
        return [take_size(trace) / 1024]

    perf = [*bench.perf, "record", "--no-bpf-event", "-e", "context-switches", "-c", "1"]
    (ours,), (theirs,) = bench.medians(
        partial(kilobytes, with_tracefs([bench.truecycle, "record", "--waits"])),
        partial(kilobytes, [*perf, "--call-graph", "dwarf"]))
    print_heading("--waits on a lock-heavy program", "perf")
    print_ratio("trace size", ours, theirs, "KB", 50)


def memory(bench: Bench) -> None:
    script = f"""for i in $(seq {PROCESSES}); do
        /bin/true
        [ $((i % {PROCESSES // 10})) != 0 ] || grep RssAnon /proc/$PPID/status
    done"""
    print_heading(f"Recorder's memory, {PROCESSES:,} processes", "")
    for options in map(str.split, ["", "--waits", "--keep 2s"]):
        record = [bench.truecycle, "record", *options, "-o", str(bench.scratch / "trace")]
        lines = run([*record, "sh", "-c", script]).output.splitlines()
        sizes = [int(line.split()[1]) / 1024 for line in lines]
        name = " ".join(["record", *options])
        print_figure(f"{name}: after a fifth", sizes[1], "MB", None)
        print_figure(f"{name}: growth from there", sizes[-1] - sizes[1], "MB", 1)
