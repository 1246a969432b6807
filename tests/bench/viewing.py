"""The page of a real recording with a million samples and 500 threads."""

import json
import os
from pathlib import Path

from measuring import Bench, print_figure, print_heading, print_rate, run

RATE = 20_000
SAMPLES = 1_000_000


def viewing(bench: Bench) -> None:
    trace, page = str(bench.scratch / "swarm.etl"), bench.scratch / "swarm.html"
    seconds = 1.15 * SAMPLES / RATE / len(os.sched_getaffinity(0))
    program = [bench.compile("swarm"), "500", str(seconds)]
    run([bench.truecycle, "record", "-F", str(RATE), "-o", trace, *program])
    samples = json.loads(run([bench.truecycle, "report", "--json", trace]).output)["samples"]
    written = run([bench.truecycle, "export", trace, "-o", str(page)])
    timing = ["node", str(Path(__file__).with_name("page_timing.js")), str(page)]
    (usable, redraw), = bench.medians(lambda: map(float, run(timing).output.split()))

    print_heading("The page, with 500 threads", "")
    print_rate("samples", samples / 1e6, "M", 1)
    print_figure("writing it", written.seconds, "s", None)
    print_figure("size", page.stat().st_size / 1e6, "MB", 20)
    print_figure("until it is drawn", usable / 1000, "s", 2)
    print_figure("redrawing for a range", redraw, "ms", 100)
