"""What stacks cost the program. The noise of one run is larger, so this takes many short pairs."""

import math
import statistics

from measuring import Bench, print_figure, print_heading, time_inside
from sampling import programs

PAIRS_FOR_A_RUN = 25


def extra_percent(bench: Bench, program: list[str], stacks_first: bool) -> float:
    record = [bench.truecycle, "record"]
    ways = [record, [*record, "--no-stacks"]]
    order = 1 if stacks_first else -1
    whole, bare = [time_inside(bench, way, program)[0] for way in ways[::order]][::order]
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
