#!/usr/bin/env bash
# test_in_debian.sh BUILD-DIRECTORY SUITE [BATS OPTION...] <FILES: copies those files of the source
# into a root of that Debian release, and runs `./dev test` there. Needs root. The root and its build
# are kept, so a second run is quick.
set -euo pipefail
here=$(dirname "$0")
root=$1/roots/$2 copy=$1/roots/$2-source
"$here/make_root.sh" "$2" "$root"
shift 2

mkdir -p "$copy"
find "$copy" -mindepth 1 -maxdepth 1 ! -name build -exec rm -rf {} +
tar -cf - --files-from - | tar -xf - --no-same-owner -C "$copy"
[[ -z ${TRUECYCLE_SAMPLES:-} ]] || cp -rL "$TRUECYCLE_SAMPLES" "$copy/samples"

exec "$here/in_root.sh" "$root" "$copy" env TRUECYCLE_SAMPLES="${TRUECYCLE_SAMPLES:+/mnt/samples}" \
    ./dev test "$@" </dev/null
