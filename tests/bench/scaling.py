"""`report` on made-up traces of one and ten million samples."""

from measuring import Bench, print_figure, print_heading, run, take_size


def scaling(bench: Bench) -> None:
    def costs(samples: int) -> list[float]:
        trace = bench.scratch / "large.etl"
        run([str(bench.build / "tests/bench/large_trace"), str(samples), str(trace)])
        report = run([bench.truecycle, "report", str(trace)])
        return [report.seconds, report.peak_bytes / 2**20, take_size(trace)]

    small, large = bench.medians(lambda: costs(10**6), lambda: costs(10**7))
    print_heading("`report` on 10 million samples", "")
    print_figure("time", large[0], "s", 10)
    print_figure("memory", large[1], "MB", 1024)
    print_figure("time, against 1 million", large[0] / small[0], "x", large[2] / small[2])
    print_figure("memory, against 1 million", large[1] / small[1], "x", large[2] / small[2])
