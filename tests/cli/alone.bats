#!/usr/bin/env bats
# The target's files, signals and streams behave as they do without us.
# shellcheck disable=SC2016
load helpers

# on_tmpfs SIZE SCRIPT: records the script, with such a file system at `small`.
on_tmpfs() {
    mkdir -p small
    unshare -m sh -c 'mount -t tmpfs -o size="$0" tmpfs small && exec truecycle record -q sh -ec "$1"' "$@"
}

@test "programs that are copied, run and deleted do not fill their disk, and keep their names" {
    need_mount_namespace
    for i in $(seq 12); do
        compile busy.c "busy$i" -DBUSY="program_$i"
        truncate -s 5M "busy$i"
    done
    on_tmpfs 20m 'for i in $(seq 12); do cat busy$i >small/p$i; chmod +x small/p$i; small/p$i 0.02; rm small/p$i; done'
    report_holds '[.rows[].function | select(startswith("program_"))] | length == 12'
}

@test "a mount is free a second after its program has ended, or has closed its library" {
    need_mount_namespace
    compile busy.c busy -DBUSY=in_program
    objcopy --only-keep-debug busy busy.debug
    objcopy --strip-all --add-gnu-debuglink=busy.debug busy
    on_tmpfs 30m 'cp busy busy.debug small; small/busy; sleep 1; umount small'
    report_holds 'row("in_program").total_s > 0.2'

    compile busy.c large.so -shared -fPIC -DBUSY=in_library
    truncate -s 5M large.so
    on_tmpfs 30m 'cp large.so small; /usr/bin/python3 -c "import _ctypes, ctypes, os, sys, time
library = ctypes.CDLL(\"small/large.so\")
library.work(ctypes.c_double(0.3))
_ctypes.dlclose(library._handle)
time.sleep(1)
sys.exit(os.system(\"umount small\") != 0)"'
    report_holds 'row("in_library").total_s > 0.2'
}

# signals_counted COMMAND KILL-TARGET-PREFIX [WRAPPER...]: prints how often one SIGTERM arrived.
signals_counted() {
    : >said
    setsid truecycle "$1" "${@:3}" "$PWD/counter" >said 2>/dev/null 3>&- &
    wait_until grep -q ready said
    kill -TERM -- "$2$!"
    wait $!
    tail -1 said
}

@test "one SIGTERM arrives once, whether it goes to the process group or to us" {
    compile signal_counter.c counter
    for command in stat record; do
        for target in - - - - - - - - - - ''; do
            [[ $(signals_counted $command "$target") == 1 ]]
        done
    done
}

@test "a signal to the group reaches a command that has left it" {
    compile signal_counter.c counter
    [[ $(signals_counted record - setsid) == 1 ]]
}

@test "a signal to every truecycle by name reaches the command" {
    compile signal_counter.c counter
    for match in '-x truecycle.*' '-f truecycle.stat'; do
        : >said
        setsid truecycle stat sh -c 'exec "$PWD/counter"' >said 2>/dev/null 3>&- &
        wait_until grep -q ready said
        pkill -s $! "${match% *}" "${match#* }"
        wait $!
        [[ $(tail -1 said) == 1 ]]
    done
}

@test "a signal to each of our children does not cancel a later one to us" {
    truecycle stat sh -c 'trap "echo >>got" TERM; touch ready; until [ -e stop -o ! -e ready ]; do sleep 0.05; done' 2>/dev/null 3>&- &
    wait_until test -e ready
    pkill -P $!
    sleep 0.5
    kill $!
    wait_until awk 'END { exit NR != 2 }' got
    touch stop
    wait $!
}

@test "the other end of a pipe learns at once that the command has closed it" {
    wait_for_news='for i in $(seq 100); do [ ! -e noticed ] || exit 0; sleep 0.05; done; exit 1'
    for command in record stat; do
        truecycle $command sh -c "exec >&-; $wait_for_news" | { cat && touch noticed; }
        rm noticed
        truecycle $command sh -c "exec 7>&-; $wait_for_news" 7>&1 >/dev/null | { cat && touch noticed; }
        rm noticed
        { yes || touch noticed; } | truecycle $command sh -c "exec <&-; $wait_for_news"
        rm noticed
    done
}
