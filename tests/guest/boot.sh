#!/usr/bin/env bash
# boot.sh BUILD-DIRECTORY [--arch arm64|amd64] [--cpu MODEL] [--shift N] [--files DIRECTORY] -- COMMAND...
#
# Runs a command as root in a QEMU guest, with its output and exit status. Files that it leaves in
# its working directory arrive in --files. The arm64 guest has an emulated PMU, on which every
# instruction takes 2^shift cycles of 1 ns.
set -euo pipefail

build=$1 arch=arm64 cpu='' shift=0 files=''
shift
while (($# > 1)) && [[ $1 =~ ^--(arch|cpu|shift|files)$ ]]; do
    printf -v "${BASH_REMATCH[1]}" %s "$2"
    shift 2
done
[[ ${1:-} != -- ]] || shift
(($# > 0)) || { echo "boot.sh: name a command" >&2 && exit 2; }

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
for word in "$@"; do
    printf "'%s' " "${word//\'/\'\\\'\'}"
done >"$scratch/job"
# shellcheck disable=SC2016
printf '\necho $? >/tmp/status\n' >>"$scratch/job"
(cd "$scratch" && cpio --quiet -o -H newc <<<job) | cat "$build/guest/$arch/root.cpio" - >"$scratch/initrd"

if [[ $arch == arm64 ]]; then
    # With a second CPU, each one's counters would take in the other's work.
    qemu=(qemu-system-aarch64 -M virt -cpu "${cpu:-cortex-a57}" -smp 1 -icount "shift=$shift,sleep=off")
    console=ttyAMA0
else
    qemu=(qemu-system-x86_64 -cpu "${cpu:-Penryn}" -smp 2)
    console=ttyS0
fi
# Without no_timer_check, an x86 kernel panics if a busy host delays its first ticks.
timeout --foreground 600 "${qemu[@]}" -accel tcg -m 768 -display none -serial stdio -monitor none \
    -nic none -no-reboot -kernel "$build/guest/$arch/kernel" -initrd "$scratch/initrd" \
    -append "console=$console no_timer_check loglevel=1 panic=-1" </dev/null 2>"$scratch/qemu" |
    tr -d '\r' >"$scratch/console" || true

# QEMU's own status says nothing about the command.
status=$(sed -n 's/^GUEST-EXIT //p' "$scratch/console")
if [[ -z $status ]]; then
    echo "boot.sh: the guest did not finish" >&2
    tail -n 30 "$scratch/qemu" "$scratch/console" >&2
    exit 125
fi
sed '0,/GUEST-BEGIN$/d; /GUEST-FILES$/,$d' "$scratch/console"
if [[ -n $files ]]; then
    mkdir -p "$files"
    sed '0,/GUEST-FILES$/d; /^GUEST-EXIT/,$d' "$scratch/console" | base64 -d |
        tar -xzf - --no-same-owner --no-overwrite-dir -C "$files"
fi
exit "$status"
