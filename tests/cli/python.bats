#!/usr/bin/env bats
# Python's own functions. `./dev runtimes-test` runs these on other versions.
# shellcheck disable=SC2016
load helpers

PYTHON=${TRUECYCLE_PYTHON:-/usr/bin/python3}

# handlers_are_right REQUESTS MARGIN [RECORD OPTION...]: `prefix` may stand before truecycle.
handlers_are_right() {
    local requests=$1 margin=$2 truth
    shift 2
    compile callees.c callees.so -shared -fPIC
    cp "$WORKLOADS/handlers.py" "$TRUECYCLE_BUILD/truecycle" .
    truth=$("${prefix[@]}" ./truecycle record -q "$@" -- "$PYTHON" handlers.py ./callees.so "$requests")
    truecycle export --format folded >stacks.folded
    jq -Rn '[inputs | {stack: ., samples: (split(" ") | last | tonumber)}] as $all
        | def samples($pattern): [$all[] | select(.stack | test($pattern)).samples] | add;
        {split_share: (samples("Parser.handle") / samples("(Parser|Renderer).handle")),
         parse_share: (samples(";Parser.handle;work;.*parse_in_c") / samples("parse_in_c")),
         render_share: (samples(";Renderer.handle;work;.*render_in_c") / samples("render_in_c"))}' stacks.folded |
        holds "(.split_share | near($truth; $margin)) and .parse_share >= 0.97 and .render_share >= 0.97"
}

@test "python: each sample has the frames of its own moment, without root" {
    need_paranoid_2
    prefix=(unprivileged)
    handlers_are_right 2000 0.03 -F 2999
}

@test "python: so has each sample by ptrace" {
    handlers_are_right 2000 0.05 --backend ptrace -F 1500
}

@test "python: functions have their file and line, and the interpreter is folded away" {
    handlers_are_right 600 0.1 -F 997
    share_of_stacks '^python3;_start;.*;<module>[^;]*;main[^;]*;Renderer.handle;work;count [0-9]+$' 1
    share_of_stacks '_PyEval_EvalFrameDefault;.*handle' 0 0
    report_holds 'row("count").module == "[python]" and (finding("script-unnamed") | not)'
    report_holds '[.rows[] | select(.function == "count")] | all(.file | endswith("/handlers.py"))
                  and .[0].line >= 18 and .[0].line <= 19' --view lines --limit 0
    truecycle export --format folded --show-interpreter | grep ';work;_PyEval_EvalFrameDefault;.*render_in_c' >/dev/null
    truecycle export -o profile.pb.gz
    zgrep -aq Renderer.handle profile.pb.gz
}

@test "python: the default rate is lower, also for a script" {
    printf '#!%s\n' "$PYTHON" >script && chmod +x script
    record ./script
    report_holds '.sources[0].period == 2004000'
    record --no-runtimes ./script
    report_holds '.sources[0].period == 1003000'
}

@test "python: calls that nest through C keep their order" {
    record "$PYTHON" "$WORKLOADS/interpreter.py" 0.3
    thirteen=$(printf ';descend%.0s' {1..13})
    share_of_stacks "<module>[^;]*$thirteen;(dumps|loads|findall)" 50
    share_of_stacks "$thirteen;descend[; ]" 0 0
}

@test "python: a recursion past the limit keeps its innermost frames, and says that it has more" {
    record "$PYTHON" -c 'import sys, time
sys.setrecursionlimit(9999)
def descend(depth):
    while not depth and time.process_time() < 0.3: pass
    if depth: descend(depth - 1)
descend(5000)'
    share_of_stacks '^python3;_start;[^<]*;\[frames not read\];descend;descend;' 70
    share_of_stacks 'clock_gettime;.*descend' 0 0
}

@test "python: code at a reused address has its own file" {
    record "$PYTHON" -c 'class Path(str): pass
for name in "abcd" * 2:
    exec(compile("sum(range(3000000))", Path("/rule_" + name), "exec"))'
    for name in a b c d; do
        share_of_stacks "<module> .rule_$name" 10 40
    done
}

@test "python: a generator that is thrown into keeps its callers" {
    record "$PYTHON" -c 'import time
def inner():
    try: yield
    finally:
        while time.process_time() < 0.2: pass
def outer(): yield from inner()
chain = outer()
next(chain)
try: chain.throw(KeyError)
except KeyError: pass'
    share_of_stacks '<module>[^;]*;outer;inner' 70
}

@test "python: a second interpreter's functions stand under the first one's" {
    "$PYTHON" -c 'import _interpreters' || skip "needs a newer version, which ./dev runtimes-test brings"
    record "$PYTHON" -c 'import _interpreters, time
def outer():
    while time.process_time() < 0.1: pass
    _interpreters.exec(_interpreters.create(), "def inner(): sum(range(20000000))\ninner()")
outer()'
    share_of_stacks ';outer;.*<module>[^;]*;inner' 30
}

@test "python: a process that runs already, with a name that is not ASCII" {
    cp "$WORKLOADS/threads.py" .
    "$PYTHON" "$SCRATCH/threads.py" wait >ready 3>&- &
    wait_until grep -q ready ready
    record -p $! --duration 0.3s
    kill $!
    share_of_stacks ';<module>;größe;crunch' 97
}

@test "python: a forked child" {
    record "$PYTHON" "$WORKLOADS/threads.py" fork
    share_of_stacks ';in_the_child;crunch' 75
}

@test "python: a child that a thread has forked never gets the main thread's frames" {
    cat >forks.py <<'END'
import os, threading, time
def fork_many():
    for _ in range(60):
        if not os.fork():
            while time.process_time() < 0.01: pass
            os._exit(0)
        os.wait()
def only_waits():
    thread = threading.Thread(target=fork_many)
    thread.start()
    thread.join()
only_waits()
END
    record "$PYTHON" -W ignore forks.py
    report_holds '(row("only_waits").total_share // 0) < 0.02 and row("fork_many").total_share > 0.3' --limit 0
}

@test "python: a process that has a pid namespace of its own" {
    need_mount_namespace
    record unshare --pid --fork "$PYTHON" "$WORKLOADS/threads.py" gil
    share_of_stacks ';Thread.run;crunch' 80
}

@test "python: the GIL has its name, under the functions that wait for it" {
    for backend in perf ptrace; do
        record --waits --backend $backend "$PYTHON" "$WORKLOADS/threads.py" gil
        report_holds 'any(.rows[]; .lock == "GIL" and .kind == "lock" and .share > 0.4)' --view locks
        report_holds 'any(.rows[]; .call == "GIL" and (.function | startswith("crunch")))' --view waits
    done
}

@test "python: a threading.Lock is one lock, under the line that takes it" {
    record --waits "$PYTHON" "$WORKLOADS/threads.py" lock
    report_holds 'first(.rows[] | select(.kind == "lock")) | .count > 60 and .lock != "GIL"' --view locks
    report_holds 'first(.rows[] | select(.kind == "lock")) | .function == "hold_the_lock" and .line == 19' --view waits
}

@test "python: under -X perf stacks are whole, and no function shows twice" {
    "$PYTHON" -c 'import sys; sys.activate_stack_trampoline' ||
        skip "needs a newer version, which ./dev runtimes-test brings"
    with_trampolines() {
        record "$@" sh -c 'echo /tmp/perf-$$.map; exec "$0" -X perf "$1" gil' "$PYTHON" "$WORKLOADS/threads.py" | xargs rm
        check_holds '.complete_stacks > 0.98'
    }
    with_trampolines
    share_of_stacks ';Thread.run;crunch[; ]' 80
    with_trampolines --no-runtimes
    share_of_stacks ';py::Thread.run:.*;py::crunch:' 80
}

@test "python: --no-runtimes leaves its memory alone, and the verdict says what is missing" {
    record --no-runtimes "$PYTHON" "$WORKLOADS/interpreter.py" 0.2
    share_of_stacks 'descend' 0 0
    check_holds '.verdict == "degraded" and (finding("script-unnamed").remedy | contains("without --no-runtimes"))'
}

@test "python: an unknown version gets a finding and native frames" {
    compile false_python.c python3.99 -rdynamic
    record ./python3.99 036300f0
    share_of_stacks ';main;_PyEval_EvalFrameDefault' 95
    check_holds 'finding("script-unnamed").message | contains("it is Python 3.99, and only 3.11 to")'
}

@test "python: frames that make no sense are shown as not read" {
    compile false_python.c python3.11 -rdynamic
    record ./python3.11 030b00f0
    share_of_stacks ';\[frames not read\]' 90
    check_holds '.verdict == "degraded"'
}
