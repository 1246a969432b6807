#!/usr/bin/env bats
# Under the ptrace backend, the target behaves as it does alone.
# shellcheck disable=SC2016
load helpers

# The program fails if it sees anything that it never sees alone. One that mostly sleeps gets few
# samples, so it runs until it has had enough.
is_undisturbed() {
    local samples=0
    for _ in {1..8}; do
        record --backend ptrace -F 5000 ./observant "$1" 0.6
        samples=$((samples + $(truecycle report --json | jq .samples)))
        ((samples <= 20)) || return 0
    done
    return 1
}

has_state() {
    grep -q "^State:.[$2]" "/proc/$1/status"
}

@test "a stop gives no EINTR, and leaves signals as they were sent" {
    compile observant.c observant
    is_undisturbed timeouts
    is_undisturbed answers
    is_undisturbed signals
}

@test "a stop cuts no transfer short" {
    compile observant.c observant
    is_undisturbed sends
    is_undisturbed reads
}

@test "a transfer does not go on into another file that has taken its descriptor" {
    compile reopener.c reopener
    run -0 --separate-stderr record --backend ptrace -F 2000 ./reopener
    [[ $output == 0 ]]
}

@test "a stop does not keep a debugger out" {
    compile observant.c observant
    is_undisturbed debuggers
}

@test "a stop takes no rights from a set-uid program, whose time is told" {
    need_root
    cp "$TRUECYCLE_BUILD/truecycle" .
    compile observant.c observant
    install -m 4755 observant privileged
    unprivileged ./observant rights 0.01 || skip "set-uid has no effect here"
    unprivileged ./truecycle record -q --backend ptrace -F 5000 ./observant rights 1
    compile busy.c busy
    chmod 4755 busy
    unprivileged ./truecycle record -q --backend ptrace ./busy 0.3
    check_holds '.verdict == "bad" and (finding("outside-counters").message | contains("(busy)"))'
}

@test "LeakSanitizer still finds its leak, and the time of such a program is told" {
    echo '#include "spin.h"
        int main(void) { for (int i = 0; i < 9; i++) *(volatile char *)malloc(9) = 0; spin(0.3); }' >leaky.c
    cc -D_GNU_SOURCE -include stdlib.h -I "$WORKLOADS" -fsanitize=address leaky.c -o leaky
    run -1 record --backend ptrace -F 5000 env ASAN_OPTIONS= ./leaky
    [[ $output == *'detected memory leaks'* ]]
    check_holds 'finding("outside-counters").remedy | contains("detect_leaks=0")'
}

@test "a core dump is whole" {
    [[ $(</proc/sys/kernel/core_pattern) == core* && $(ulimit -Hc) == unlimited ]] ||
        skip "needs core dumps in the working directory"
    ulimit -c unlimited
    export ASAN_OPTIONS=${ASAN_OPTIONS:-}:disable_coredump=0 # or a sanitized recorder lowers the limit
    run -134 record --backend ptrace -F 5000 /usr/bin/python3 -c 'import os; kept = b"x" * 50_000_000; os.abort()'
    (($(stat -c %s core*) > 50000000))
}

@test "a write to a socket that closes halfway gives its count, and no SIGPIPE" {
    record --backend ptrace -F 5000 /usr/bin/python3 -c 'import os, signal, socket
signal.signal(signal.SIGPIPE, signal.SIG_DFL)
data = bytes(1 << 26)
for _ in range(6):
    ours, theirs = socket.socketpair()
    if os.fork() == 0:
        theirs.recv(1 << 25, socket.MSG_WAITALL)
        os._exit(0)
    theirs.close()
    assert 1 << 25 <= os.write(ours.fileno(), data) < len(data)'
}

@test "a program that is stopped stays so until it is continued, and keeps its signal's status" {
    compile busy.c busy
    truecycle record -q --backend ptrace -F 5000 "$PWD/busy" 25 3>&- &
    wait_until pgrep -f "^$PWD/busy"
    pid=$(pgrep -f "^$PWD/busy")
    for _ in {1..10}; do
        kill -STOP "$pid"
        wait_until has_state "$pid" T
        sleep 0.02
        has_state "$pid" T
        kill -CONT "$pid"
        wait_until has_state "$pid" R
    done
    kill -USR2 "$pid"
    status=0
    wait $! || status=$?
    ((status == 128 + $(kill -l USR2)))
}

@test "the target runs on if the recorder or its sampler is killed" {
    compile busy.c busy
    for victim in recorder sampler; do
        rm -f ready ended
        truecycle record -q --backend ptrace -F 5000 sh -c 'echo $PPID >ready; ./busy 0.5 && touch ended' 3>&- &
        wait_until test -s ready
        sleep 0.1
        if [[ $victim == recorder ]]; then kill -KILL $!; else kill -KILL "$(<ready)"; fi
        wait_until test -e ended
    done
    wait $!
    check_holds '.verdict == "bad" and finding("samples-stop") != null'
}
