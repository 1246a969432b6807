"""What stacks cost the program. The noise of one run is larger, so this takes many short pairs."""

import math
import statistics

from measuring import Bench, print_figure, print_heading, run
from sampling import programs

PAIRS_FOR_A_RUN = 25
TIMED = 'start=$EPOCHREALTIME; "$@" >/dev/null && echo $start $EPOCHREALTIME'


def seconds(bench: Bench, options: list[str], program: list[str]) -> float:
    record = [bench.truecycle, "record", "-q", "-o", str(bench.scratch / "trace"), *options]
    start, end = map(float, run([*record, "--", "bash", "-c", TIMED, "-", *program]).output.split())
    return end - start


def extra_percent(bench: Bench, program: list[str], stacks_first: bool) -> float:
    ways: list[list[str]] = [[], ["--no-stacks"]]
    order = 1 if stacks_first else -1
    whole, bare = [seconds(bench, way, program) for way in ways[::order]][::order]
    return 100 * (whole / bare - 1)


def slowdown(bench: Bench) -> None:
    count = PAIRS_FOR_A_RUN * bench.runs
    print_heading(f"Slowdown beside --no-stacks, {count} pairs", "")
    for name, program in programs(bench, 1).items():
        extra = sorted(extra_percent(bench, program, pair % 2 == 0) for pair in range(count))
        # How many pairs lie on either side of the true median is binomial.
        rank = max(0, math.floor(count / 2 - 1.96 * math.sqrt(count) / 2) - 1)
        print_figure(f"{name}, 95 % in {extra[rank]:.1f} to {extra[-rank - 1]:.1f}",
                     statistics.median(extra), "%", 1.5)
