"""Reading and exporting the Windows sample."""

import json
import lzma
import os
from pathlib import Path

from measuring import Bench, print_figure, print_heading, print_rate, run

KEYS = ["Process", "Process Name", "Thread ID", "Module", "Function", "CPU", "Stack", "Address",
        "DPC/ISR", "Thread Start Module"]
PROFILE = """<WpaProfileContainer><Content><Views><View><Graphs>
<Graph Guid="b855361e-7be0-4bc8-a754-3e8507715ca5">
<Preset Name="{key}" KeyColumnCount="1" LeftFrozenColumnCount="4" RightFrozenColumnCount="5"
        GraphColumnCount="6"><Columns>
<Column Name="{key}" IsVisible="true"/>
<Column Name="Count" AggregationMode="Sum" IsVisible="true"/>
<Column Name="Weight" AggregationMode="Sum" SortOrder="Descending" IsVisible="true"/>
</Columns></Preset></Graph></Graphs></View></Views></Content></WpaProfileContainer>"""


def exporting(bench: Bench) -> None:
    print_heading("A trace that Windows wrote", "")
    packed = Path(os.environ.get("TRUECYCLE_SAMPLES", "")) / "etl-samples/net.4.5.2.x64.etl.xz"
    if not packed.exists():
        print("skipped: TRUECYCLE_SAMPLES is not set")
        return
    trace = bench.scratch / "windows.etl"
    trace.write_bytes(lzma.decompress(packed.read_bytes()))
    options = []
    for number, key in enumerate(KEYS):
        profile = bench.scratch / f"{number}.wpaProfile"
        profile.write_text(PROFILE.format(key=key))
        options += ["--profile", str(profile)]

    dump = [bench.truecycle, "dump", "--counts", "--json", str(trace)]
    export = [bench.truecycle, "export", str(trace), "--output-dir", str(bench.scratch)]
    records = json.loads(run(dump).output)["records"]
    (read,), (one,), (ten,) = bench.medians(lambda: [run(dump).seconds],
                                            lambda: [run(export + options[:2]).seconds],
                                            lambda: [run(export + options).seconds])
    print_rate("records read, start-up included", records / read / 1e6, "M/s", 2)
    print_rate("records loaded and exported", records / one / 1e6, "M/s", 2)
    print_figure("ten grouped exports against one", ten / one, "x", 2)
