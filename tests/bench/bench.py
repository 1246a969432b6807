"""Measures truecycle beside perf, on the same programs in one run, and prints the ratios."""

import argparse
import tempfile
from pathlib import Path

from continuous import continuous
from exporting import exporting
from importing import importing
from measuring import Bench, run
from runtimes import runtimes
from sampling import sampling, starting, unwinding
from scaling import scaling
from slowdown import slowdown
from viewing import viewing
from waiting import memory, waits

PARTS = {part.__name__: part for part in (
    sampling, slowdown, runtimes, unwinding, starting, scaling, waits, memory, exporting, viewing,
    importing, continuous)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build directory")
    parser.add_argument("--runs", type=int, default=1, help="of which the median counts")
    parser.add_argument("--rounds", type=int, default=9, help="for each slowdown")
    parser.add_argument("--only", choices=PARTS, action="append", help="one part (default: all)")
    parser.add_argument("--workload", action="append", default=[],
                        help="one workload of the slowdown, such as Redis (default: all)")
    arguments = parser.parse_args()

    print(f"{run(['perf', '--version']).output.strip()}; medians of {arguments.runs} runs.")
    with tempfile.TemporaryDirectory() as directory:
        bench = Bench(arguments.build.resolve(), Path(directory), arguments.runs,
                      arguments.rounds, arguments.workload)
        for name in arguments.only or PARTS:
            PARTS[name](bench)


if __name__ == "__main__":
    main()
