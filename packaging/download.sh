#!/usr/bin/env bash
# download.sh BUILD-DIRECTORY: makes BUILD/packages/truecycle-VERSION-linux-ARCH.tar.gz, which holds
# the static program, the manual and the licences of the libraries in it.
set -euo pipefail
umask 022
here=$(realpath "$(dirname "$0")")
build=$(realpath "$1")
read -r _ version < <("$build/truecycle" --version)
name=truecycle-$version-linux-$(uname -m)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
tree=$scratch/$name

# glibc warns of each function that may load a module. static/no_modules.c sees that none does.
make --silent -C "$build" truecycle-static 2>&1 |
    sed "/: in function \`/d; /in statically linked applications requires at runtime/d" >&2
make --silent -C "$build" install prefix=/ DESTDIR="$tree" >/dev/null
strip --strip-debug -o "$tree/bin/truecycle" "$build/truecycle-static"

# The linker's map opens with the members that it took from each archive.
mapfile -t archives < <(sed -n 's/^\(\/[^(]*\.a\)(.*/\1/p' "$build/truecycle-static.map" | sort -u)
"$here/notices.sh" "$tree/share/doc/truecycle/licences" "${archives[@]}"

# The LGPL asks that the user can link the program again, with other versions of the libraries.
make --silent -C "$build" dist >/dev/null
mv "$build/truecycle-$version.tar.gz" "$tree/share/doc/truecycle/source.tar.gz"

mkdir -p "$build/packages"
rm -f "$build"/packages/truecycle-*.tar.gz
tar -czf "$build/packages/$name.tar.gz" --owner=0 --group=0 --sort=name -C "$scratch" "$name"
echo "$build/packages/$name.tar.gz"
