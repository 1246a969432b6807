#!/usr/bin/env bash
# deb.sh BUILD-DIRECTORY: makes BUILD/packages/truecycle_VERSION_ARCH.deb, for the release of Debian
# or Ubuntu that this runs on. DEBFULLNAME and DEBEMAIL name its maintainer.
set -euo pipefail
umask 022
here=$(realpath "$(dirname "$0")")
build=$(realpath "$1")
read -r _ version < <("$build/truecycle" --version)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

make --silent -C "$build" install prefix=/usr DESTDIR="$scratch/tree" >/dev/null
strip --strip-debug tree/usr/bin/truecycle
gzip -9n tree/usr/share/man/man1/truecycle.1
licences=tree/usr/share/doc/truecycle/licences
"$here/notices.sh" $licences "$(gcc -print-file-name=libiberty.a)" # it has no shared form

mkdir debian tree/DEBIAN
: >debian/control # dpkg-shlibdeps insists on one
depends=$(dpkg-shlibdeps -O tree/usr/bin/truecycle)
(cd tree && find usr -type f -exec md5sum {} + | sort -k2) >tree/DEBIAN/md5sums
cat >tree/DEBIAN/control <<CONTROL
Package: truecycle
Version: $version
Architecture: $(dpkg --print-architecture)
Maintainer: ${DEBFULLNAME:-The truecycle project}${DEBEMAIL:+ <$DEBEMAIL>}
Installed-Size: $(du -sk --apparent-size tree/usr | cut -f1)
Depends: ${depends#*=}
Recommends: libdebuginfod1, libcurl4
Built-Using: $(<$licences/SOURCES)
Section: devel
Priority: optional
Description: sampling profiler that says when its own data cannot be trusted
 truecycle shows where a Linux program spends its time. It also reads the CPU's
 counters of cycles and instructions, and checks them. The program needs no
 rebuild and no frame pointers.
CONTROL

mkdir -p "$build/packages"
rm -f "$build"/packages/truecycle_*.deb
dpkg-deb --root-owner-group --build tree "$build/packages" >/dev/null
ls "$build"/packages/truecycle_*.deb
