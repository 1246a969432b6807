#!/usr/bin/env bash
# boot.sh BUILD-DIRECTORY [OPTION...] -- COMMAND...
#
# Runs a command as root in a QEMU guest, with its output and exit status.
#   --arch ARCH        arm64, which has a PMU, or amd64, which has none
#   --cpu MODEL        one of QEMU's, or an x86 CPU with a PMU from models.bash
#   --pmu SETTINGS     more of those that models.bash gives, such as skid=50
#   --cpus N           how many CPUs it has
#   --shift N          with a PMU, an instruction takes 2^N ns: by default 1 on arm64, and 2 on x86
#   --system DIRECTORY another kernel and root.cpio than those of prepare.sh
#   --files DIRECTORY  where the files arrive that the command leaves in its working directory
set -euo pipefail
# shellcheck source=tests/guest/models.bash
source "$(dirname "$0")/models.bash"

LONGEST_BOOT_S=90

build=$1 arch=arm64 cpu='' cpus='' pmu='' shift='' files='' system=''
shift
while (($# > 1)) && [[ $1 =~ ^--(arch|cpu|cpus|pmu|shift|files|system)$ ]]; do
    printf -v "${BASH_REMATCH[1]}" %s "$2"
    shift 2
done
more_settings=$pmu pmu=''
! x86_model "$cpu" || arch=amd64
system=${system:-$build/guest/$arch}
[[ ${1:-} != -- ]] || shift
(($# > 0)) || { echo "boot.sh: name a command" >&2 && exit 2; }

scratch=$(mktemp -d)
trap 'jobs -p | xargs -r kill 2>/dev/null || true; rm -rf "$scratch"' EXIT
for word in "$@"; do
    printf "'%s' " "${word//\'/\'\\\'\'}"
done >"$scratch/job"
# shellcheck disable=SC2016
printf '\necho $? >/tmp/status\n' >>"$scratch/job"
(cd "$scratch" && cpio --quiet -o -H newc <<<job) | cat "$system/root.cpio" - >"$scratch/initrd"

if [[ $arch == arm64 ]]; then
    # With a second CPU, each one's counters would take in the other's work.
    qemu=(qemu-system-aarch64 -M virt -cpu "${cpu:-cortex-a57}" -smp "${cpus:-1}" -icount "shift=${shift:-0},sleep=off")
    console=ttyAMA0
else
    qemu=("$build/guest/vpmu/qemu" -M pc -nodefaults -L /usr/share/seabios -L /usr/share/qemu
        -cpu "${qemu_cpu:-${cpu:-Penryn}}" -smp "${cpus:-2}")
    [[ -x ${qemu[0]} || -n $pmu ]] || qemu[0]='qemu-system-x86_64'
    console=ttyS0
fi
if [[ -n $pmu ]]; then
    # The nominal clock rate is 1 GHz. The CPUs share that clock, and take turns.
    qemu+=(-icount "shift=${shift:-1},sleep=off")
    export VPMU=$pmu,ref_cpi=$((1000 << ${shift:-1}))${more_settings:+,$more_settings}
fi

# False if the kernel has hung before the job began, as it now and then does with many emulated CPUs.
boot() {
    local emulator deadline=$((SECONDS + LONGEST_BOOT_S))
    : >"$scratch/serial"
    # Without no_timer_check, an x86 kernel panics if a busy host delays its first ticks.
    timeout --foreground 600 "${qemu[@]}" -accel tcg -m $((768 + 8 * ${cpus:-0})) -display none -serial stdio -monitor none \
        -nic none -no-reboot -kernel "$system/kernel" -initrd "$scratch/initrd" \
        -append "console=$console no_timer_check cryptomgr.notests loglevel=1 panic=-1" \
        </dev/null 2>"$scratch/qemu" >>"$scratch/serial" &
    emulator=$!
    while kill -0 $emulator 2>/dev/null && ! grep -q GUEST-BEGIN "$scratch/serial"; do
        ((SECONDS < deadline)) || { kill $emulator; wait $emulator; return 1; }
        sleep 0.2
    done
    wait $emulator || true
}

boot || { echo "boot.sh: the kernel did not come up, and is booted once more" >&2 && boot; } || true
tr -d '\r' <"$scratch/serial" >"$scratch/console"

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
