#!/usr/bin/env bash
# penryn.sh BUILD-DIRECTORY: runs one program on an emulated Core 2 whose fixed counter 2 is dead, on
# a healthy one and on an Ice Lake, and shows what perf and truecycle make of it.
set -euo pipefail

build=$(realpath "$1")
boot=$(realpath "$(dirname "$0")/boot.sh")
mkdir -p "$build/penryn"
cd "$build/penryn"

# count_on MODEL [BOOT OPTION...]: leaves MODEL.perf and MODEL.etl.
count_on() {
    "$boot" "$build" --files . --cpu "$@" -- sh -c "
        perf stat -e cycles,ref-cycles,instructions known_loop 50 2>$1.perf
        truecycle stat -r 2 -e cycles,ref-cycles,instructions -o $1.etl known_loop 50 2>/dev/null"
}

show() {
    echo "\$ perf stat -e cycles,ref-cycles,instructions known_loop 50"
    awk '/cycles|instructions/ { printf "%15s  %s\n", $1, $2 }
        $2 == "ref-cycles" { seconds = $1 / 1e9 }
        END { printf "A tool that divides ref-cycles by the nominal 1 GHz prints \"CPU time: %.2g s\".\n", seconds }' "$1.perf"
    echo "\$ truecycle stat -e cycles,ref-cycles,instructions known_loop 50"
    "$build/truecycle" report "$1.etl" | awk '/^(CPU time|CPI|Clock|Verdict|degraded)/ { print }' | fold -sw 100 | sed 's/ $//'
}

count_on penryn-dead &
count_on penryn
wait $!
count_on icelake --shift 0 --pmu cpi=1500

echo "== An emulated Core 2 (Penryn), with an injected fault: fixed counter 2 stays at zero"
show penryn-dead
echo
echo "== The control: the same CPU without the fault"
show penryn
echo
echo "== The healthy Penryn (1) beside an emulated Ice Lake (2), whose CPI is set to half"
echo "\$ truecycle compare penryn.etl icelake.etl"
"$build/truecycle" compare penryn.etl icelake.etl | grep -E '^(CPU time|instructions|CPI|frequency,|Side 2 +CPU)' |
    awk -F '  +' '/^Side/ { print $2; next } { printf "%-16s%-17s%-17s%s\n", $1, $2, $3, $4 }'
echo
echo "All of this is emulation. No silicon has run. The traces are in $1/penryn."
