#!/usr/bin/env bash
# notices.sh DIRECTORY ARCHIVE...: copies the licences of the static libraries there, and lists in
# SOURCES the Debian source packages that they were built from.
set -euo pipefail
directory=$1
shift
mkdir -p "$directory"

for archive in "$@"; do
    archive=$(realpath "$archive")
    package=$(dpkg-query --search "$archive" 2>/dev/null || dpkg-query --search "${archive#/usr}")
    package=${package%%: *}
    # shellcheck disable=SC2016
    read -r name version < <(dpkg-query --show -f '${source:Package} ${source:Version}\n' "$package")
    install -m 644 "/usr/share/doc/${package%:*}/copyright" "$directory/$name.copyright"
    echo "$name (= $version)"
done | sort -u >"$directory/SOURCES"

# Debian's notices point to these texts, which other systems lack.
for text in /usr/share/common-licenses/*; do
    if grep -qE "common-licenses/${text##*/}([^-.0-9]|\.[^0-9]|\.?$)" "$directory"/*.copyright; then
        install -m 644 "$text" "$directory/"
    fi
done
