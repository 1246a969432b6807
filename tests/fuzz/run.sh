#!/usr/bin/env bash
# run.sh BUILD-DIRECTORY [SECONDS [TARGET...]]: fuzzes each parser for that long, starting from its
# kept cases. Without a time, it makes a few seeded runs. What fails is left in BUILD/found/.
set -euo pipefail
here=$(realpath "$(dirname "$0")")
build=$(realpath "$1")
length=(-seed=1 -runs=1000)
[[ -z ${2:-} ]] || length=(-max_total_time="$2")
shift $(($# > 1 ? 2 : 1))
(($# > 0)) || set -- etl records xpress perf perf-data jit events filter profile program code python jvm node

export G_SLICE=always-malloc FUZZ_TRACE=$here/../traces/format-1.etl
status=0
for target in "$@"; do
    corpus=$build/corpus/$target
    [[ ${length[0]} != -seed=1 ]] || rm -rf "$corpus"
    mkdir -p "$corpus" "$build/found"
    inputs=("$corpus")
    [[ ! -d $here/cases/$target ]] || inputs+=("$here/cases/$target")
    [[ $target != program && $target != code && $target != perf-data ]] || "$here/seeds.sh" "$target" "$corpus"
    if FUZZ_TARGET=$target "$build/tests/fuzz/fuzz" "${length[@]}" -timeout=20 -rss_limit_mb=2000 \
        -artifact_prefix="$build/found/$target-" "${inputs[@]}" 2>"$corpus.log"; then
        echo "ok $target: $(grep '^Done' "$corpus.log")"
    else
        echo "not ok $target"
        grep -v '^#[0-9]' "$corpus.log" | tail -n 60
        status=1
    fi
done
exit $status
