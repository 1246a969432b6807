#!/usr/bin/env bash
# seeds.sh program|code|perf-data DIRECTORY: makes the inputs from which that fuzzer starts.
set -euo pipefail
workloads=$(realpath "$(dirname "$0")/../workloads")
seeds=$(realpath "$2")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

if [[ $1 == perf-data ]]; then
    for case in plain big-endian hybrid deferred untimed lost-twice; do
        /usr/bin/python3 "$workloads/../cli/perf_writer.py" $case "$seeds/$case"
    done
    [[ -z ${TRUECYCLE_SAMPLES:-} ]] ||
        find "$TRUECYCLE_SAMPLES/perf-samples" -name '*.data' -size -110k -exec cp --no-preserve=mode -t "$seeds" {} +
    exit
fi
if [[ $1 == code ]]; then
    cc -O2 -c "$workloads/libc_tour.c" -o code.o
    objcopy -O binary -j .text code.o "$seeds/compiled"
    exit
fi
echo 'package main; func main() {}' >empty.go
GOCACHE=$scratch/cache go build -ldflags='-s -w' -o "$seeds/go" empty.go
cc -O2 -g -gdwarf-4 -gsplit-dwarf -c "$workloads/folded.c"
cc folded.o -rdynamic -o "$seeds/package" -Wl,--compress-debug-sections=zstd
dwp folded.dwo -o package.dwp
for section in $(readelf -SW package.dwp | grep -Eo '\.debug_[a-z_.]+'); do
    objcopy --dump-section "$section=contents" package.dwp
    objcopy --add-section "$section=contents" "$seeds/package"
done
