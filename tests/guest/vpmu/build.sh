#!/usr/bin/env bash
# build.sh BUILD-DIRECTORY: makes BUILD/guest/vpmu/qemu, an x86 emulator with a PMU. It fetches the
# source of Debian 12's QEMU 7.2, and inserts the calls of qemu_hooks.h.
set -euo pipefail

here=$(realpath "$(dirname "$0")")
mkdir -p "$1/guest/vpmu"
cd "$1/guest/vpmu"

# From the mirrors that apt already uses.
fetch() {
    local apt=(-qq "-oDir::Etc::SourceList=$PWD/apt/sources.list" -oDir::Etc::SourceParts=-
        "-oDir::State::Lists=$PWD/apt/lists" "-oDir::Cache=$PWD/apt" -oAPT::Sandbox::User=root)
    rm -rf apt unpacked source objects
    mkdir -p apt/lists/partial
    # shellcheck disable=SC2016
    apt-get indextargets --format '$(REPO_URI) $(RELEASE)' 'Origin: Debian' 'Codename: bookworm' | sort -u |
        sed 's|.*|deb-src [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] & main|' >apt/sources.list
    [[ -s apt/sources.list ]] || { echo "build.sh: this needs Debian 12, after apt-get update" >&2 && exit 1; }
    apt-get "${apt[@]}" update
    (cd apt && apt-get "${apt[@]}" source --download-only qemu)
    dpkg-source --no-copy --no-check -x apt/qemu_7.2*.dsc unpacked >/dev/null 2>&1 # apt has checked it
    rm -rf apt
}

# edit FILE SED-SCRIPT: fails unless that changes the file.
edit() {
    local file=unpacked/target/i386/$1
    sed -i.before "$2" "$file"
    ! cmp -s "$file" "$file.before" || { echo "build.sh: QEMU's $1 has no place for: $2" >&2 && exit 1; }
}

# shellcheck disable=SC2016
insert_hooks() {
    edit cpu.h '/^void cpu_sync_bndcs_hflags/a #include "vpmu/qemu_hooks.h"'
    edit cpu.h '/env->hflags = .* | cpl;/i vpmu_hook_privilege(env, cpl);'
    edit cpu.c '/^void cpu_x86_cpuid/,/^}/s/^}/vpmu_hook_cpuid(env, index, count, eax, ebx, ecx, edx); }/'
    edit tcg/tcg-cpu.c '/^static void x86_cpu_exec_enter/,/^}/s/^}/vpmu_hook_enter(env); }/'
    edit tcg/tcg-cpu.c '/^static void x86_cpu_exec_exit/,/^}/s/^}/vpmu_hook_leave(env); }/'
    edit tcg/sysemu/misc_helper.c '/^void helper_wrmsr/,/^}/s/^    default:/& if (vpmu_hook_wrmsr(env, val)) break;/'
    edit tcg/sysemu/misc_helper.c '/^void helper_rdmsr/,/^}/s/^    default:/& if (vpmu_hook_rdmsr(env, \&val)) break;/'
    # RDPMC only ever faulted. It and RDMSR must end their block, where the count is exact.
    edit helper.h '/(rdpmc,/c DEF_HELPER_1(rdpmc, void, env)'
    edit tcg/misc_helper.c 's/^G_NORETURN \(void helper_rdpmc\)/\1/; /unimplemented rdpmc/i if (vpmu_hook_rdpmc(env)) return;'
    edit tcg/translate.c '/gen_helper_rdpmc/{n;s/DISAS_NORETURN/DISAS_TOO_MANY/}'
    edit tcg/translate.c '/gen_helper_rdmsr/a s->base.is_jmp = DISAS_TOO_MANY;'
    # A fault of QEMU's own: if SETcc's store had a page fault, the flags were restored wrongly.
    edit tcg/translate.c '/gen_setcc1(s, b, s->T0);/a gen_update_cc_op(s); tcg_set_insn_start_param(QTAILQ_NEXT(s->prev_insn_end, link), 1, CC_OP_DYNAMIC);'
    edit meson.build "\$a i386_softmmu_ss.add(files($(cd "$here" && printf "'vpmu/%s'," *.c)))"
    echo CONFIG_I440FX=y >unpacked/configs/devices/x86_64-softmmu/vpmu.mak
}

configure() {
    mkdir -p objects/qemu
    cd objects
    ../source/configure --target-list=x86_64-softmmu --without-default-features \
        --without-default-devices --with-devices-x86_64=vpmu --enable-tcg --disable-kvm --enable-fdt=system \
        --disable-debug-info --disable-werror --disable-install-blobs --disable-docs --disable-tools \
        --disable-pie --extra-ldflags=-no-pie --with-git-submodules=ignore --meson=meson \
        --enable-trace-backends=nop --disable-qom-cast-debug --disable-stack-protector >../configure.log
    # Only the emulator's core is worth the time of optimising, and configure cannot be told so.
    awk '/^build / { hot = $2 ~ /\/(accel_tcg_|tcg_|target_i386_(tcg|vpmu)_|fpu_|util_(qht|qemu-t|main-loop)|qom_object\.|cpus-common|hw_intc_apic|softmmu_(icount|physmem|cpu))/ }
        /^ ARGS =/ { sub(/ -O2 /, hot ? " -O1 " : " -O0 "); sub(/ -D_FORTIFY_SOURCE=2/, "") } 1' \
        build.ninja >edited
    mv edited build.ninja
    # Most files spend most of their time on this header, so it is compiled once.
    ninja config-poison.h >/dev/null
    ln -sf ../../source/include/qemu/osdep.h qemu/
    eval "$(ninja -t commands libcommon.fa.p/cpus-common.c.o | sed -n '$s/ -MD .*//p')" \
        -x c-header ../source/include/qemu/osdep.h -o qemu/osdep.h.gch
    cd ..
}

if ! cmp -s "$here/build.sh" source/made-by.sh; then
    fetch
    insert_hooks
    cp "$here/build.sh" unpacked/made-by.sh
    mv unpacked source
fi
mkdir -p source/target/i386/vpmu
cp -u "$here"/*.[ch] source/target/i386/vpmu/
[[ -f objects/qemu/osdep.h.gch ]] || configure
ninja -C objects -j "$(nproc)" qemu-system-x86_64 >build.log || { tail -n 30 build.log >&2 && exit 1; }
cp -u objects/qemu-system-x86_64 qemu
