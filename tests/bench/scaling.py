"""`report` on made-up traces of one and ten million samples."""

from functools import partial

from measuring import Bench, print_figure, print_heading, run, take_size


def costs(bench: Bench, system: str, samples: int) -> list[float]:
    trace = bench.scratch / "large.etl"
    run([str(bench.build / "tests/bench/large_trace"), system, str(samples), str(trace)])
    report = run([bench.truecycle, "report", str(trace)])
    return [report.seconds, report.peak_bytes / 2**20, take_size(trace)]


def scaling(bench: Bench) -> None:
    for system in "linux", "windows":
        small, large = bench.medians(*(partial(costs, bench, system, 10**n) for n in (6, 7)))
        print_heading(f"`report` on 10 million samples, {system.title()}", "")
        print_figure("time", large[0], "s", 10)
        print_figure("memory", large[1], "MB", 1024)
        print_figure("time, against 1 million", large[0] / small[0], "x", large[2] / small[2])
        print_figure("memory, against 1 million", large[1] / small[1], "x", large[2] / small[2])
