#!/usr/bin/env bats
# However a program was built, 99.5 % of its stacks reach their root and its frames have their names.
load helpers

INLINED=';main;work;busy;spin_\[i\];churn_\[i\] '

need() {
    command -v "$1" >/dev/null || skip "needs $1"
}

# meets_aim PATTERN
meets_aim() {
    record ./busy 0.5
    check_holds '.complete_stacks >= 0.995'
    share_of_stacks "^busy;_start;.*$1" 95
}

@test "gcc with GNU ld, gold and lld, as PIE and not, and static" {
    need ld.lld
    for flags in '-fuse-ld=bfd -no-pie' -fuse-ld=gold '-fuse-ld=lld' '-fuse-ld=lld -no-pie' -static -static-pie; do
        # shellcheck disable=SC2086
        compile busy.c busy $flags
        meets_aim "$INLINED"
    done
}

@test "clang, which writes no .debug_aranges, with DWARF 4 and 5" {
    need clang
    for version in 4 5; do
        clang -O2 -gdwarf-$version "$WORKLOADS/busy.c" -o busy
        meets_aim "$INLINED"
        report_holds '.rows[0].file | endswith("/spin.h")' --view lines
    done
}

@test "DWARF 4 and 5, compressed, and with LTO" {
    for flags in -gdwarf-4 '-gdwarf-5 -gz' -flto; do
        # shellcheck disable=SC2086
        compile busy.c busy $flags
        meets_aim "$INLINED"
    done
}

@test ".debug_frame alone, also compressed" {
    for flags in -gz=none -gz; do
        compile busy.c busy -fno-asynchronous-unwind-tables $flags
        meets_aim "$INLINED"
        check_holds 'finding("frame-pointers") == null'
    done
}

@test "-gsplit-dwarf" {
    for version in 4 5; do
        compile busy.c busy.o -c -gsplit-dwarf -gdwarf-$version
        cc busy.o -o busy
        meets_aim "$INLINED"
    done
}

@test "dwz, and not with another build's shared file" {
    need dwz
    compile busy.c busy
    compile busy.c other -DBUSY=other
    dwz -m common.debug -M common.debug busy other
    meets_aim "$INLINED"
    cp other common.debug
    meets_aim ';main;work;busy '
    report_holds '.rows[0].tried | contains("common.debug: build id differs")' --view modules
}

@test "MiniDebugInfo" {
    compile busy.c busy
    objcopy --only-keep-debug busy mini
    strip --strip-debug mini
    xz mini
    objcopy --strip-all --add-section .gnu_debugdata=mini.xz busy
    meets_aim ';main;work;busy '
    report_holds '.rows[0].names == "minidebuginfo"' --view modules
}

@test "stripped, with only .dynsym" {
    compile busy.c busy -rdynamic -s
    meets_aim ';main;work;busy\+0x[0-9a-f]+ '
}

@test "no unwind information, with frame pointers and without" {
    for flag in -fno-omit-frame-pointer -fomit-frame-pointer; do
        compile busy.c busy -g0 -fno-asynchronous-unwind-tables -fno-unwind-tables $flag
        meets_aim ';main;work;busy '
    done
}

@test "cold parts, prologues, the vDSO and calls that never return" {
    need ld.lld
    for linker in bfd lld; do
        compile frames.c frames -fuse-ld=$linker -fno-builtin
        nm frames | grep 'with_cold_part.cold'
        record -F 4999 ./frames
        check_holds '.complete_stacks >= 0.995'
        share_of_stacks '^frames;_start;.*;main;with_cold_part;spin_\[i\]' 20 30
        share_of_stacks '^frames;_start;.*;main;ends_in_a_call;never_returns' 70 80
        share_of_stacks ';never_returns;seconds_on_\[i\];clock_gettime;.*(vdso|clock_gettime)' 1
    done
}

@test "a PLT stub has its name and its callers" {
    need ld.lld
    for linker in bfd gold lld; do
        compile stuck_in_plt.c stuck -fuse-ld=$linker -fno-builtin -fpie -pie -Wl,-z,lazy
        record ./stuck "$(objdump -d stuck | awk '/<getpagesize@plt>:/ { print $1 }')"
        share_of_stacks '^stuck;_start;.*;main;calls_the_stub;getpagesize@plt[ ;]' 95
    done
}

@test "the loader's start-up" {
    # shellcheck disable=SC2016
    record -F 9973 sh -c 'for i in $(seq 150); do /bin/true; done'
    check_holds '.complete_stacks >= 0.98'
    share_of_stacks '^true;(_start|_dl_start_user|ld-linux[^;]*);(_dl_|ld-linux)' 5
}

@test "Rust names" {
    need rustc
    rustc -O -g "$WORKLOADS/busy.rs" -o busy
    meets_aim ';busy::main;.*engine::Mill<[A-Za-z0-9]+>>?::grind'
}

@test "Go, with its DWARF and without" {
    need go
    for flags in '' -w; do
        GOCACHE=$BATS_FILE_TMPDIR/go GO111MODULE=off go build -ldflags="$flags" -o busy "$WORKLOADS/busy.go"
        GODEBUG=asyncpreemptoff=1 record ./busy
        share_of_stacks '^busy;runtime.goexit[^;]*;runtime.main;main.main;main.outer;main.inner' 95
    done
}

@test "a handler on an alternate stack reaches the interrupted function, under a root that says so" {
    compile odd_frames.c odd -DALTERNATE_STACK
    record ./odd
    share_of_stacks '^odd;\[truncated: signal handler on its own stack\];[^;]+;.*handler;leaf' 30 36
}

@test "a damaged ELF file costs its own names and nothing else" {
    compile busy.c good.so -shared -fPIC -DBUSY=intact
    compile plugins.c plugins
    for seed in 1 2 3; do
        compile busy.c bad.so -shared -fPIC
        # The loader reads only the start of the file. All that lies behind it becomes noise.
        /usr/bin/python3 -c 'import random, sys
data = bytearray(open("bad.so", "rb").read())
random.seed(sys.argv[1])
for at in range(data.index(b"GCC: ("), len(data)):
    data[at] = random.randrange(256) if random.random() < 0.05 else data[at]
open("bad.so", "wb").write(data)' $seed
        record ./plugins ./bad.so ./good.so
        report_holds 'row("intact").total_share > 0.45 and row("main").total_share > 0.95'
    done
}

@test "a zero that a wrong rule takes for the return address is no root, and the true caller is found" {
    need_x86
    compile wrong_rule.c wrong
    record ./wrong
    share_of_stacks '^wrong;_start;.*;main;misdescribed' 90
}
