#!/usr/bin/env bash
# make_root.sh SUITE DIRECTORY: makes a minimal system of that Debian release, unless one is there.
# Its packages come from the mirror that apt already uses. Needs root.
set -euo pipefail
suite=$1 root=$2
[[ ! -d $root ]] || exit 0

# shellcheck disable=SC2016
mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
[[ -n $mirror ]] || { echo "make_root.sh: this needs Debian, after apt-get update" >&2 && exit 1; }
eval "$(apt-config shell proxy Acquire::http::Proxy)"

mkdir -p "$(dirname "$root")"
rm -rf --one-file-system "$root.new"
unshare --mount mmdebstrap --quiet --mode=root --variant=apt --include=mount \
    ${proxy:+"--aptopt=Acquire::http::Proxy \"$proxy\""} "$suite" "$root.new" \
    "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $suite main"
mv "$root.new" "$root"
