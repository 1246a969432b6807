#!/usr/bin/env bash
# in_root.sh ROOT DIRECTORY COMMAND...: runs a command with ROOT as its whole file system, as in a
# container. It starts in DIRECTORY, which it sees as /mnt. Needs root, and leaves nothing mounted.
set -euo pipefail
if [[ $1 != --unshared ]]; then
    exec unshare --mount "$0" --unshared "$@"
fi
root=$(realpath "$2") directory=$3
shift 3

mount --bind "$root" "$root"
mkdir -p "$root"/{proc,sys,dev,mnt,etc}
for system in proc sys dev; do
    mount --rbind "/$system" "$root/$system"
done
mount --bind "$directory" "$root/mnt"
cp /etc/hosts /etc/resolv.conf "$root/etc/" # so that apt finds its mirror

# Unlike chroot, this lets the command make namespaces of its own.
cd "$root"
pivot_root . .
hash -r
export PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin
umount -l .
cd /mnt
exec env -i PATH=$PATH HOME=/root LANG=C.UTF-8 "$@"
