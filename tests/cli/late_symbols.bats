#!/usr/bin/env bats
# Names that are missing explain themselves, and can be had from elsewhere.
# shellcheck disable=SC2016
# shellcheck disable=SC2030,SC2031 # each test exports for itself
load helpers

# Leaves a stripped program here, and its debug file in symbols/.
build_for_production() {
    compile busy.c busy "$@"
    mkdir -p symbols
    objcopy --only-keep-debug busy symbols/busy.debug
    objcopy --strip-all --add-gnu-debuglink=symbols/busy.debug busy
}

free_port() {
    /usr/bin/python3 -c 'import socket; s = socket.create_server(("127.0.0.1", 0)); print(s.getsockname()[1])'
}

@test "the modules view lists every place that was tried, and why it was turned down" {
    build_for_production
    compile busy.c busy.debug -DBUSY=impostor
    record ./busy
    run -0 truecycle report --view modules
    [[ $output == *"Tried for busy:"*"$PWD/busy: stripped"*'/usr/lib/debug/.build-id/'*'.debug: missing'* ]]
    [[ $output == *"$PWD/busy.debug: build id differs"*"$PWD/.debug/busy.debug: missing"* ]]
}

@test "--symbol-path names a stripped trace afterwards" {
    for flags in -pie '-no-pie -fuse-ld=gold'; do
        # shellcheck disable=SC2086
        build_for_production $flags
        record ./busy
        rm busy
        report_holds 'row("churn") == {}'
        report_holds 'row("churn").self_share > 0.9 and row("main").total_share > 0.9' --symbol-path symbols
        truecycle export --format folded --symbol-path symbols | grep ';main;work;busy;spin_\[i\]'
    done
}

@test "--symbol-path prefers DWARF, wherever it stands, to a copy with only symbols" {
    compile busy.c whole
    mkdir first second
    objcopy --strip-debug whole first/busy
    objcopy --strip-all whole busy
    mv whole second/other-name
    record ./busy 0.1
    report_holds '.rows[0].names == "symtab"' --view modules --symbol-path first
    report_holds '.rows[0].names == "dwarf"' --view modules --symbol-path first --symbol-path second
}

@test "--symbol-path never uses another build" {
    build_for_production
    record ./busy
    compile busy.c symbols/busy.debug -DBUSY=impostor
    report_holds '.rows[0] | .names != "dwarf" and (.tried | contains("symbols/busy.debug: build id differs"))' \
        --view modules --symbol-path symbols
    run -2 truecycle report --symbol-path nowhere
}

@test "debuginfod supplies a debug file" {
    command -v debuginfod >/dev/null || skip "needs debuginfod"
    build_for_production
    port=$(free_port)
    cp "$(command -v debuginfod)" server
    "$PWD/server" -F -p "$port" -d index.sqlite symbols >server.log 2>&1 3>&- &
    export DEBUGINFOD_URLS=http://127.0.0.1:$port DEBUGINFOD_CACHE_PATH=$PWD/cache
    id=$(readelf -n busy | awk '/Build ID/ { print $3 }')
    wait_until /usr/bin/python3 -c 'import sys, urllib.request as web
web.build_opener(web.ProxyHandler({})).open(sys.argv[1])' "$DEBUGINFOD_URLS/buildid/$id/debuginfo"
    no_proxy=127.0.0.1 record ./busy
    share_of_stacks ';main;work;busy;spin_\[i\]' 95
}

@test "a silent debuginfod costs one time limit, and no samples" {
    build_for_production
    port=$(free_port)
    ln -s /usr/bin/python3 silent
    "$PWD/silent" -c 'import socket, sys, time
server = socket.create_server(("127.0.0.1", int(sys.argv[1])))
open("listening", "w")
time.sleep(60)' "$port" 3>&- &
    wait_until test -e listening
    export DEBUGINFOD_URLS=http://127.0.0.1:$port DEBUGINFOD_CACHE_PATH=$PWD/cache DEBUGINFOD_TIMEOUT=2
    no_proxy=127.0.0.1 run -0 truecycle record ./busy 1
    [[ $output == *'asking debuginfod'* ]]
    check_holds '.lost == 0 and .samples > 950'
    report_holds '.rows[0].tried | contains("debuginfod: no answer within 2 s")' --view modules
}

@test "a download that advances is not ended, though its length is unknown" {
    build_for_production
    ln -s /usr/bin/python3 server
    "$PWD/server" "$BATS_TEST_DIRNAME/slow_server.py" symbols/busy.debug \
        "$(readelf -n busy | awk '/Build ID/ { print $3 }')" >port 3>&- &
    wait_until test -s port
    DEBUGINFOD_URLS=http://127.0.0.1:$(<port) DEBUGINFOD_CACHE_PATH=$PWD/cache DEBUGINFOD_TIMEOUT=2 no_proxy=127.0.0.1 record ./busy
    share_of_stacks ';main;work;busy;spin_\[i\]' 95
}

use_mute_library() {
    compile mute_debuginfod.c libdebuginfod.so.1 -shared -fPIC
    compile busy.c busy -g0
    export LD_LIBRARY_PATH=$PWD DEBUGINFOD_URLS=http://127.0.0.1:1
}

@test "a library that never calls back costs one time limit too, and no local name" {
    use_mute_library
    DEBUGINFOD_TIMEOUT=1 timeout -s KILL 40 truecycle record -q ./busy
    report_holds '.rows[0] | .names == "symtab" and (.tried | contains("no answer within 1 s"))' --view modules
}

@test "Ctrl-C skips a download, and keeps the local names" {
    use_mute_library
    DEBUGINFOD_TIMEOUT=600 run -0 on_terminal 200 'from debuginfod' $'\003' -- truecycle record ./busy
    report_holds 'row("busy").self_share > 0.9'
}

@test "a debug file of hundreds of megabytes loses no samples" {
    compile busy.c busy
    head -c 300M /dev/zero >padding
    objcopy --add-section .debug_macinfo=padding busy
    objcopy --only-keep-debug --compress-debug-sections busy busy.debug
    objcopy --strip-all --add-gnu-debuglink=busy.debug busy
    rm padding
    record ./busy 1
    check_holds '.lost == 0'
    share_of_stacks ';main;work;busy;spin_\[i\]' 95
}

@test "annotate prints a function's source with the share of each line" {
    cp "$WORKLOADS"/{odd_frames.c,spin.h} .
    cc -O2 -g odd_frames.c -o odd
    record ./odd
    run -0 truecycle report --view annotate --function main
    grep -Eq '^ +3[0-6]\.[0-9] % +[0-9]+ +realigned\(' <<<"$output"
    grep -Eq '^ +[0-9]+  int main\(' <<<"$output"
    report_holds '([.rows[].self_share] | add) > 0.9 and .rows[0].remark == null' --view annotate --function churn

    touch odd_frames.c
    truecycle report --view annotate --function main | grep 'newer than the trace'
    rm odd_frames.c
    report_holds '.rows[0] | .line > 0 and .source == null and .remark != null' --view annotate --function main
}
