#!/usr/bin/env bats
# Each function has its own row and its true name, wherever the file keeps that.
# shellcheck disable=SC2016
load helpers

# has_rows NAME...: each with a fair part of the time.
has_rows() {
    local name
    for name in "$@"; do
        truecycle report --json --limit 0 | holds 'row($name).total_share > 0.04' --arg name "$name"
    done
}

@test "namespaces and overloads stay apart with any debug information, and only namesakes show parameters" {
    for way in 'g++ -g' 'g++ -g1' 'g++ -g0' 'clang++ -g' 'clang++ -gline-tables-only'; do
        $way -O2 "$WORKLOADS/overloads.cpp" -o overloads
        record ./overloads
        has_rows net::step disk::step 'parse(int)' 'parse(char const*)' 'scan(double)' alone
    done
}

@test "two lambdas on one line stay apart" {
    echo "#include \"$WORKLOADS/spin.h\"
        int main() { []() OWN_FRAME { spin(0.1); }(); []() OWN_FRAME { spin(0.11); }(); }" >lambdas.cpp
    c++ -O2 -g lambdas.cpp -o lambdas
    record ./lambdas
    report_holds '[.rows[] | select(.function | contains("lambda:2"))] | length == 2' --limit 0
}

@test "static functions of one name stay apart without debug information, and in files of one name" {
    mkdir a b
    for part in a b; do
        echo "#include \"$WORKLOADS/spin.h\"
            OWN_FRAME static void step(void) { spin(0.1); } void run_$part(void) { step(); }" | tee $part.c >$part/util.c
    done
    echo 'void run_a(void), run_b(void); int main(void) { run_a(); run_b(); }' >main.c
    cc -O2 main.c a.c b.c -o twins && record ./twins
    has_rows 'step (a.c)' 'step (b.c)'
    cc -O2 -g main.c a/util.c b/util.c -o twins && record ./twins
    has_rows 'step (a/util.c)' 'step (b/util.c)'
    cc -O2 main.c a/util.c b/util.c -o twins && record ./twins
    report_holds '[.rows[] | select(.function | startswith("step @0x"))] | length == 2'
}

@test "Rust's functions of one name stay apart with line tables alone" {
    for part in net disk; do
        echo "mod $part { #[inline(never)] pub fn step() { let mut x = ${#part}u64;
            for _ in 0..60000000 { unsafe { std::ptr::write_volatile(&mut x, ${#part}) } } } }"
    done >steps.rs
    echo 'fn main() { net::step(); disk::step() }' >>steps.rs
    rustc -O -C debuginfo=line-tables-only steps.rs 2>/dev/null || rustc -O -C debuginfo=1 steps.rs
    record -F 5000 ./steps
    has_rows steps::net::step steps::disk::step
}

@test "folded functions are all named, unless the call says which it means" {
    for way in 'clang -fuse-ld=lld' 'gcc -fno-ipa-icf -fuse-ld=gold'; do
        $way -O2 -g -ffunction-sections -Wl,--icf=all "$WORKLOADS/folded.c" -o folded
        record ./folded
        has_rows called_by_name
        report_holds 'row("never_runs") == {} and
            any(.rows[]; .total_share > 0.2 and (.function | split(" | ") | sort) == ["called_by_name", "called_by_pointer", "never_runs"])'
    done
}

@test "D's and Ada's symbols are demangled" {
    compile busy.c d -g0 -DBUSY=_D5shape4Grid6refineMFiZv
    record ./d 0.1
    has_rows shape.Grid.refine
    compile busy.c ada -g0 -DBUSY=shapes__grid__refine__2 -Wl,--defsym=__gnat_initialize=0
    record ./ada 0.1
    has_rows shapes.grid.refine
    compile busy.c c -g0 -DBUSY=shapes__grid__refine
    record ./c 0.1
    has_rows shapes__grid__refine
}

# Two units, so that the second has offsets of its own, each with an inlined call in pieces.
write_units() {
    for part in a b; do
        echo "int getchar(void); static inline void inner_$part(volatile long *x) { for (long i = 0; i < 30000000; i++) if (*x == -1) getchar(); else *x = i; }
            void outer_$part(void) { volatile long x = 0; inner_$part(&x); }" >$part.c
    done
    echo 'void outer_a(void), outer_b(void); int main(void) { for (int i = 0; i < 4; i++) outer_a(), outer_b(); }' >main.c
}

@test "DWARF that is compressed with zstd gives inlined frames" {
    write_units
    cc -O2 -g main.c a.c b.c -o units -Wl,--compress-debug-sections=zstd
    record ./units
    has_rows inner_a inner_b
}

@test "a .dwp package gives inlined frames, and a finding says when it is missing" {
    write_units
    for way in 'gcc -gdwarf-4:dwp' 'clang -gdwarf-4:llvm-dwp' 'clang -gdwarf-5:llvm-dwp'; do
        ${way%:*} -O2 -gsplit-dwarf -c main.c a.c b.c
        cc main.o a.o b.o -o units
        "${way#*:}" main.dwo a.dwo b.dwo -o units.dwp
        rm ./*.dwo
        record ./units
        has_rows inner_a inner_b
        check_holds 'finding("inlines-missing") == null'
    done
    rm units.dwp
    record ./units
    check_holds 'finding("inlines-missing").message | contains("units")'
}

@test "code that was moved to anonymous memory keeps its names, also when we come later" {
    compile odd_loader.c loader
    record ./loader move
    share_of_stacks '^loader;_start;.*;work;leaf' 95

    touch again && rm moved
    "$PWD/loader" move 3>&- &
    wait_until test -e moved
    record -p $! --duration 0.3s
    share_of_stacks '^loader;_start;.*;work;leaf' 95
}

@test "a library that is mapped from inside another file has its names and callers" {
    compile odd_loader.c loader
    compile odd_loader.c library.so -shared -fPIC -DLIBRARY
    for container in /dev/null loader; do
        cp $container archive && truncate -s 128K archive && cat library.so >>archive
        record ./loader embed archive 131072 "0x$(nm library.so | awk '$3 == "work" { print $1 }')"
        share_of_stacks ';main;work;leaf' 95
        report_holds 'row("leaf").module == "archive@0x20000"'
    done
}

@test "a plug-in that is deleted at once keeps its exported names and its callers, without root" {
    need_paranoid_2
    compile odd_loader.c loader
    compile odd_loader.c plugin.so -shared -fPIC -DLIBRARY
    unprivileged ./truecycle record -q ./loader delete ./plugin.so
    share_of_stacks '^loader;_start;.*;main;work;' 95
}
