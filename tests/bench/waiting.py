"""The cost of --waits, and the recorder's memory over many short processes."""

from functools import partial

from measuring import Bench, print_figure, print_heading, print_ratio, run, time_inside

MOUNT_TRACEFS = 'mount -t tracefs tracefs /sys/kernel/tracing; exec "$@"'
PROCESSES = 50_000


def waits(bench: Bench) -> None:
    program = [bench.compile("two_locks"), "400000", "0"]
    ours = ["unshare", "-m", "sh", "-c", MOUNT_TRACEFS, "-", bench.truecycle, "record", "--waits"]
    perf = [*bench.perf, "record", "--no-bpf-event", "-e", "context-switches", "-c", "1"]
    recorders = [[], [bench.truecycle, "record"], ours, [*perf, "--call-graph", "dwarf"]]
    alone, sampled, mine, theirs = bench.medians(
        *(partial(time_inside, bench, recorder, program) for recorder in recorders))
    print_heading("--waits on a lock-heavy program", "perf")
    print_figure("elapsed, unrecorded", alone[0] * 1000, "ms", None)
    print_figure("elapsed, without --waits", sampled[0] * 1000, "ms", None)
    print_ratio("elapsed", mine[0] * 1000, theirs[0] * 1000, "ms", 1)
    print_ratio("trace size", mine[1] / 1024, theirs[1] / 1024, "KB", 50)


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
