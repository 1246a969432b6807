"""layers.py FILE...: checks that includes run one way, and that exported names have a prefix."""

import graphlib
import re
import sys
from collections.abc import Iterator
from pathlib import Path

LIBRARIES = ["pmu", "unwind", "symbolize"]

# What each folder may include beside itself and base/. A name stands for its subfolders too.
USES: dict[str, list[str]] = {
    "base": [],
    "include": [],
    "binary": [],
    "packaging": [],
    "pmu": [],
    "unwind": ["binary"],
    "symbolize": ["binary"],
    "profiler/trace": [],
    "profiler/perf_data": ["profiler/trace/cursor"],
    "profiler/system": ["pmu", "symbolize", "profiler/trace"],
    "profiler/naming": ["binary/disassembly",
                        "unwind", "symbolize", "profiler/trace", "profiler/system"],
    "profiler/record/runtimes": ["unwind", "symbolize", "profiler/trace", "profiler/system",
                                 "profiler/naming/name_records", "binary/disassembly"],
    "profiler/record/tracer": ["pmu", "profiler/trace", "profiler/system",
                               "profiler/record/runtimes/python",
                               "profiler/record/record_error"],
    "profiler/record/source": ["include", "pmu", "symbolize", "profiler/trace", "profiler/system",
                               "profiler/record/tracer/tracer", "profiler/record/runtimes/python"],
    "profiler/record/convert": [*LIBRARIES, "profiler/trace", "profiler/system", "profiler/naming",
                                "binary/exports", "profiler/record/runtimes",
                                "profiler/record/source/event_source"],
    "profiler/record/replay": ["pmu", "symbolize", "profiler/trace", "profiler/system",
                               "profiler/perf_data", "profiler/record"],
    "profiler/record/target": ["pmu", "profiler/system", "profiler/record/record_error",
                               "profiler/record/tracer/tracer"],
    "profiler/record/file": ["profiler/trace", "profiler/system", "profiler/record/record_error"],
    "profiler/record/windows": ["profiler/trace", "profiler/system", "profiler/record/file",
                                "profiler/record/record_error", "profiler/naming/name_records",
                                "profiler/naming/hot_code"],
    "profiler/record": ["pmu", "profiler/trace", "profiler/system", "profiler/naming"],
    "profiler/analysis/query": [],
    "profiler/analysis/model": ["pmu/diagnosis", "profiler/trace"],
    "profiler/analysis/load": ["include", "pmu", "symbolize", "profiler/trace", "profiler/naming",
                               "profiler/analysis/model"],
    "profiler/analysis/tables": ["profiler/analysis/model", "profiler/analysis/query"],
    "profiler/analysis/views": ["profiler/analysis/model", "profiler/analysis/query",
                                "profiler/analysis/tables", "binary/disassembly"],
    "profiler/analysis/findings": ["pmu/contention", "profiler/analysis/model",
                                   "profiler/analysis/views"],
    "profiler/analysis/compare": ["profiler/analysis"],
    "profiler/wpt": ["pmu", "profiler/analysis"],
    "profiler/host": ["pmu", "profiler/analysis"],
    "profiler/output/export": ["profiler/trace", "profiler/analysis"],
    "profiler/output/text": ["pmu", "profiler/trace", "profiler/analysis", "profiler/host",
                             "profiler/output/export"],
    "profiler/output/page": ["profiler/trace", "profiler/analysis", "profiler/output"],
    "profiler/push": ["pmu/backend", "profiler/system/command_line", "profiler/analysis",
                      "profiler/output/export", "profiler/record/windows/window_files"],
    "profiler/top": ["profiler/trace", "profiler/analysis", "profiler/output/text",
                     "profiler/record/windows"],
    "profiler/cli": ["include", "pmu", "profiler"],
    "profiler/main": ["profiler"],
}

# The converter appends records and asks its world. Files, the clock and /proc are not its business.
NOT_FOR_THE_CONVERTER = re.compile(r"\b(etl_writer_\w+|pmu_now|proc_(?!parse_)\w+|getpid)\(")

# An exported name starts with the first word of its header's name, or with one of these.
PREFIXES = {"pmu": "pmu", "unwind/image": "unwind_image", "unwind/reach": "reach",
            "unwind/endings": "ending",
            "profiler/trace/kernel_records": "etl"}

DECLARED_FUNCTION = re.compile(r"^(?!static|typedef)[a-zA-Z][\w *]*?\b([a-z]\w*)\(", re.MULTILINE)


def is_under(module: str, folder: str) -> bool:
    return module == folder or module.startswith(folder + "/")


def includes_of(text: str) -> list[str]:
    return re.findall(r'^#include "(.+/.+)\.h"', text, re.MULTILINE)


def check_includes(module: str, text: str) -> Iterator[str]:
    folder = max((name for name in USES if is_under(module, name)), key=len, default=None)
    if folder is None:
        yield "is in a folder that has no place in USES"
        return
    for used in includes_of(text):
        if not any(is_under(used, name) for name in ["base", folder, *USES[folder]]):
            yield f"may not include {used}.h"
    if folder == "profiler/record/convert":
        yield from (f"may not call {name}()" for name in NOT_FOR_THE_CONVERTER.findall(text))


def check_prefixes(module: str, header: str) -> Iterator[str]:
    own = Path(module).name.split("_")[0].removesuffix("s")
    prefixes = (own, *(prefix for name, prefix in PREFIXES.items() if is_under(module, name)))
    for name in DECLARED_FUNCTION.findall(header):
        if not name.startswith(prefixes):
            yield f"exports {name}(), which does not start with '{own}'"


def check(paths: list[Path]) -> Iterator[str]:
    graph: dict[str, set[str]] = {}
    for path in paths:
        module = str(path.with_suffix(""))
        text = re.sub(r"/\*.*?\*/", "", path.read_text(encoding="utf-8"), flags=re.DOTALL)
        own = {module, module + "_parts"}  # the latter is its private header
        graph.setdefault(module, set()).update(set(includes_of(text)) - own)
        faults = list(check_includes(module, text))
        if path.suffix == ".h" and not is_under(module, "include"):
            faults += check_prefixes(module, text)
        yield from (f"{path}: {fault}" for fault in faults)
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        yield "these include each other in a circle: " + ", ".join(error.args[1])


if __name__ == "__main__":
    sys.exit("\n".join(check([Path(name) for name in sys.argv[1:]])) or None)
