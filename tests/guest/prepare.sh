#!/usr/bin/env bash
# prepare.sh BUILD-DIRECTORY arm64|amd64: makes BUILD/guest/ARCH/{kernel,root.cpio}, a Linux system
# with truecycle and the workloads. It takes Debian's packages without installing them.
set -euo pipefail

source=$(realpath "$(dirname "$0")/../..")
build=$(realpath "$1")
arch=$2
mkdir -p "$build/guest/$arch"
cd "$build/guest/$arch"

case $arch in
arm64) triple=aarch64-linux-gnu ;;
amd64) triple=x86_64-linux-gnu ;;
esac
LIBRARIES=(libc6-dev libglib2.0-dev libelf-dev libdw-dev libunwind-dev libjansson-dev zlib1g-dev
    libiberty-dev libpfm4-dev liblzma-dev libdebuginfod-dev libxml2-dev libsqlite3-dev libzstd-dev
    libcapstone-dev libncurses-dev libcurl4-openssl-dev)
[[ $arch != arm64 ]] || LIBRARIES+=(python3-minimal)
[[ $arch != amd64 ]] || LIBRARIES+=(linux-perf)
APT=(-qq "-oAPT::Architecture=$arch" "-oAPT::Architectures=$arch" "-oDir::State::Lists=$PWD/apt/lists"
    "-oDir::State::status=$PWD/apt/status" "-oDir::Cache=$PWD/apt/cache"
    "-oDir::Cache::Archives=$PWD/apt/archives" -oAPT::Sandbox::User=root -oDebug::NoLocking=1)

fetch() {
    local kernel package link
    rm -rf apt sysroot
    mkdir -p apt/lists/partial apt/cache apt/archives/partial sysroot
    : >apt/status
    apt-get "${APT[@]}" update || echo "some package lists could not be updated; trying anyway" >&2

    kernel=$(apt-cache "${APT[@]}" depends "linux-image-cloud-$arch" |
        awk '/Depends: linux-image/ { print $2 }')
    (cd apt && apt-get "${APT[@]}" download "${kernel:?these tests need the packages of Debian}")
    apt-get "${APT[@]}" install -y --download-only --no-install-recommends busybox-static \
        "${LIBRARIES[@]}"
    for package in apt/archives/*.deb; do
        dpkg-deb -x "$package" sysroot
    done
    find sysroot -type l -lname '/*' | while read -r link; do
        ln -sfn "$PWD/sysroot$(readlink "$link")" "$link"
    done
    dpkg-deb --fsys-tarfile apt/linux-image-*.deb | tar -xO --wildcards './boot/vmlinuz-*' >kernel
    rm -rf apt
    echo "${LIBRARIES[*]}" >fetched
}

# cross_compile CC
cross_compile() {
    mkdir -p build
    [[ -f build/config.status ]] || (
        cd build
        "$source/configure" --quiet --host="$triple" --enable-werror CC="$1" \
            CPPFLAGS="-isystem $PWD/../sysroot/usr/include/$triple -isystem $PWD/../sysroot/usr/include" \
            PKG_CONFIG="$(command -v pkg-config)" PKG_CONFIG_SYSROOT_DIR="$PWD/../sysroot" \
            PKG_CONFIG_LIBDIR="$PWD/../sysroot/usr/lib/$triple/pkgconfig:$PWD/../sysroot/usr/share/pkgconfig" \
            2> >(grep -v 'make check needs' >&2)
    )
    make --silent --jobs "$(nproc)" -C build truecycle >/dev/null
    cp build/truecycle root/bin/
}

compile() {
    local cc="$triple-gcc --sysroot=$PWD/sysroot" directory
    for directory in "usr/lib/$triple" "lib/$triple"; do
        cc+=" -B$PWD/sysroot/$directory -Wl,-rpath-link,$PWD/sysroot/$directory"
    done
    mkdir -p root/bin
    if [[ $arch == arm64 ]]; then
        cross_compile "$cc"
    else
        cp "$build/truecycle" root/bin/ # this machine runs the same Debian
    fi

    workload() {
        $cc -O2 -g -fomit-frame-pointer -D_GNU_SOURCE -pthread "$source/tests/workloads/$1.c" \
            -o "root/bin/${2:-$1}" "${@:3}"
    }
    for name in busy odd_frames forker known_loop three_to_one rival run_as deadlock two_locks; do
        workload $name
    done
    if [[ $arch == arm64 ]]; then
        workload three_to_one three_to_one_signed -mbranch-protection=standard
        workload observant
        workload libc_tour libc_tour -static -lm
        "$triple-objcopy" -R .eh_frame -R .eh_frame_hdr -R .debug_frame root/bin/libc_tour
        CC=$cc CGO_ENABLED=1 CGO_CFLAGS=-O2 GOARCH=arm64 GOCACHE=$PWD/go-cache \
            go build -ldflags='-s -w' -o root/bin/go_stacks "$source/tests/workloads/go_stacks.go"
    else
        for name in phases counter_census wanderer spawner idlers; do
            workload $name
        done
        cp sysroot/usr/bin/perf root/bin/
    fi
}

# copy_libraries FILE: and theirs in turn.
copy_libraries() {
    local name
    for name in $(readelf -d "$1" | sed -n 's/.*(NEEDED).*\[\(.*\)\]/\1/p'); do
        [[ ! -e root/lib/$name ]] || continue
        cp "$(find sysroot/ -path "*/lib/$triple/$name" -print -quit)" root/lib/
        copy_libraries "root/lib/$name"
    done
}

pack() {
    local program
    mkdir -p root/{lib,proc,sys,dev,tmp,etc}
    ln -sfn lib root/lib64
    for program in root/bin/*; do
        copy_libraries "$program"
    done
    cp "$(find sysroot/ -path '*/bin/busybox' -type f -print -quit)" root/bin/
    cp "$source/tests/guest/init.sh" root/init
    printf '%s\n' root:x:0:0::/:/bin/sh nobody:x:65534:65534::/:/bin/sh >root/etc/passwd
    (cd root && find . | cpio --quiet -o -H newc -R 0:0) >root.cpio
}

# A second system has Python too, which would slow every other boot.
pack_python() {
    local library
    library=$(cd sysroot && echo usr/lib/python3.*)
    mkdir -p python "root/$library"
    cp -L sysroot/usr/bin/python3 root/usr/
    cp -r "sysroot/$library/"{encodings,os.py} "root/$library"
    copy_libraries root/usr/python3
    mv root/usr/python3 root/bin/
    ln -sfn ../kernel python/kernel
    (cd root && find . | cpio --quiet -o -H newc -R 0:0) >python/root.cpio
}

[[ -f fetched && $(<fetched) == "${LIBRARIES[*]}" ]] || fetch
rm -rf root
compile
pack
[[ $arch != arm64 ]] || pack_python
