#!/usr/bin/env bats
# Go programs, stripped, by Debian's Go and by the newer one of `./dev runtimes-test`.
load helpers

export CC=cc CGO_ENABLED=1 CGO_CFLAGS='-O2 -fno-omit-frame-pointer' GOCACHE=$BATS_FILE_TMPDIR/cache
NEWER_GO=${TRUECYCLE_GO:-}

# build GO [FLAG...]
build() {
    "$1" build -ldflags='-s -w' "${@:2}" -o go_stacks "$WORKLOADS/go_stacks.go"
}

# has_names_lines_and_callers GO START-LINE: before 1.20, Go tells only the line of the first instruction.
has_names_lines_and_callers() {
    record ./go_stacks inline
    share_of_stacks '^go_stacks;runtime.goexit;runtime.main;main.main;main.compute;main.inlined' 50
    report_holds '.rows[0] | (.file | endswith("/go_stacks.go")) and .line == 16' --view lines
    truecycle export -o cpu.pprof
    "$1" tool pprof -raw cpu.pprof | grep -E " main.compute .* s=$2($|[^0-9])" >/dev/null

    record ./go_stacks system
    share_of_stacks ';main.main;main.onSystemStack;runtime.Callers[^;]*;runtime.callers;runtime.systemstack;' 70
    share_of_stacks '^go_stacks;runtime.systemstack|runtime.newproc;[^ ]*runtime.callers' 0 0
    check_holds '.verdict == "good" and .complete_stacks > 0.97'

    record ./go_stacks c
    share_of_stacks ';main.main;[^ ]*_Cfunc_through_c[^;]*;runtime.cgocall;runtime.asmcgocall;' 90
}

@test "a stripped Go program has functions, lines, inlined frames, and its callers across stacks" {
    build go
    has_names_lines_and_callers go '2[01]'
    build go -buildmode=pie
    has_names_lines_and_callers go '2[01]'
}

@test "so has one from a newer Go, which also takes our profile for its own optimisation" {
    [[ -x $NEWER_GO ]] || skip "needs a newer version, which ./dev runtimes-test brings"
    build "$NEWER_GO"
    has_names_lines_and_callers "$NEWER_GO" 20
    "$NEWER_GO" tool preprofile -i cpu.pprof -o cpu.pgo
    grep -q main.compute cpu.pgo
}
