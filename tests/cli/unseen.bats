#!/usr/bin/env bats
# Work that the counters do not see is told, and never passes for a short run.
# shellcheck disable=SC2016,SC2154
load helpers

# Leaves programs here from which the kernel takes all events when `nobody` runs them.
make_closed_programs() {
    need_root
    need_paranoid_2
    compile busy.c busy
    install -m 4755 busy setuid
    install -m 711 busy unreadable
    cp busy capable
    setcap cap_net_raw=ep capable
}

# counts_are_withheld SECONDS NAME: of the JSON on standard input.
counts_are_withheld() {
    holds '(.metrics.cpu_time_s.value | near($seconds; 0.05)) and .verdict == "degraded"
        and (finding("outside-counters").message | contains("(\($name))"))
        and all(.rows[] | select(.event != "context-switches"); .count == null)' \
        --argjson seconds "$1" --arg name "$2"
}

@test "stat gives the true CPU time of a set-uid, capable or unreadable program, and no cut-off count" {
    make_closed_programs
    for program in setuid capable unreadable; do
        unprivileged ./truecycle stat --json --backend sim:healthy ./$program 0.3 | counts_are_withheld 0.3 $program
    done
    unprivileged ./truecycle stat --json ./busy 0.1 | holds '.verdict == "good" and .rows[0].count > 1e8'
}

@test "so it does for a child that takes a small part of the time, and in the intervals" {
    make_closed_programs
    unprivileged ./truecycle stat --json -I 100ms -e task-clock sh -c './busy 0.8; ./setuid 0.2; true' >stat.json
    counts_are_withheld 1 setuid <stat.json
    holds '.intervals | .[0].counts[0].count > 1e7 and .[-2].counts[0].count == null
        and (map(.cpu_time_s) | add | near(1; 0.05))' <stat.json
}

@test "an orphan that nobody waits for does not offset such time" {
    make_closed_programs
    unprivileged ./truecycle stat --json sh -c './setuid 0.001; sleep 0.1; (./busy 0.4 &) | cat; sleep 0.1; ./setuid 0.3; true' |
        holds '(.metrics.cpu_time_s.value | near(0.7; 0.06)) and .verdict == "degraded"'
}

@test "stat gives it under -p too, whether the process runs such a program or has such a child" {
    make_closed_programs
    for end in 'exec ./setuid 0.4' './setuid 0.4; sleep 0.1'; do
        rm -f go pid && mkfifo -m 666 go
        unprivileged sh -c 'echo $$ >pid; read -r line <go; '"$end" 3>&- &
        wait_until test -s pid
        unprivileged ./truecycle stat --json -p "$(<pid)" -- sh -c 'echo >go; tail -s 0.1 --pid "$(cat pid)" -f /dev/null' |
            counts_are_withheld 0.4 setuid
    done
}

@test "record gives such time a row, also for a descendant that it may not attach to" {
    make_closed_programs
    unprivileged ./truecycle record -q sh -c './busy 0.8; ./setuid 0.2; true'
    report_holds '(.metrics.cpu_time_s.value | near(1; 0.05)) and .verdict == "degraded"
        and (row("[set-uid or unreadable program]").self_share | near(0.2; 0.03))'
    unprivileged sh -c 'echo $$ >pid; "$PWD/setuid" 25; true' 3>&- &
    wait_until pgrep -x setuid -U 65534
    unprivileged ./truecycle record -q --waits -p "$(<pid)" --duration 500ms
    report_holds '.verdict == "bad" and row("[set-uid or unreadable program]").self_s > 0.1'
}

@test "stat tells of a child that outlives the command, and is not good if that was still working" {
    compile busy.c busy
    cp "$(command -v sleep)" idle
    stat_holds '.verdict == "degraded" and (finding("processes-outlived").message | contains("(busy) went on working"))' \
        sh -c '"$PWD/busy" 20 >/dev/null 2>&1 3>&- &'
    stat_holds '.verdict == "good" and (finding("processes-outlived").message | contains("(idle)"))' \
        sh -c '"$PWD/idle" 20 >/dev/null 2>&1 3>&- & sleep 0.1'
    stat_holds 'finding("processes-outlived") == null' sh -c './busy 0.01 & wait'
}

start_server() {
    compile busy.c worker
    sh -c 'sh -c "$PWD/worker 25; true"; true' 3>&- &
    server=$!
    wait_until pgrep -f "^$PWD/worker"
}

@test "-p takes the descendants that exist already" {
    start_server
    record -p $server --duration 500ms
    report_holds 'row("work").total_share > 0.9 and .samples > 100 and .verdict == "good"'
    report_holds '[.rows[] | [.process, .depth]] == [["sh", 0], ["sh", 1], ["worker", 2]]' --view processes
    stat_holds '.metrics | .cpu_time_s.value > 0.1 and .cpu_time_s.value <= .elapsed_s.value * 1.05' -p $server --duration 500ms
}

@test "-p on the shell that runs it leaves the recorder out" {
    compile busy.c busy
    sh -c '"$PWD/busy" 25 3>&- & truecycle record -q -p $$ --duration 300ms; true'
    report_holds '[.rows[].process] == ["sh", "busy"]' --view processes
}

@test "--no-children leaves them out, and is never good while they do all the work" {
    start_server
    for waits in -q --waits; do
        record "$waits" --no-children -p $server --duration 500ms
        report_holds '.samples == 0 and .verdict == "bad" and (finding("no-samples").remedy | contains("--no-children"))
            and finding("children-left-out").share > 0.9'
    done
    run -2 record --no-children true
}

@test "stat -r gives each run the same file on standard input" {
    printf 'skipped\nfirst\nsecond\n' >input
    { read -r _ && truecycle stat --warmup 1 -r 2 cat >echoed; } <input
    [[ $(xargs <echoed) == 'first second first second first second' ]]
}

@test "stat refuses to repeat a command that has read from a pipe, and only such a one" {
    for feed in 'echo line' yes 'sleep 0.2; echo late'; do
        run -125 bash -c "{ $feed; } | truecycle stat -r 3 sh -c 'read -r line; echo ran'"
        [[ $(grep -cx ran <<<"$output") == 1 && $output == *'cannot be rewound'* ]]
    done
    run -0 bash -c 'yes | truecycle stat -r 3 echo ran'
    [[ $(grep -cx ran <<<"$output") == 3 ]]
}

@test "stat --warmup runs the command without counting it" {
    compile busy.c busy
    stat_holds '.runs == 2 and (.metrics.cpu_time_s.value | near(0.05; 0.02))' --warmup 1 -r 2 \
        sh -c 'echo >>runs; [ -e warm ] || ./busy 0.4; : >warm; exec ./busy 0.05'
    (($(wc -l <runs) == 3))
    run -7 truecycle stat --warmup 2 -o cold.etl sh -c 'exit 7'
    [[ $output == *'nothing was counted'* && ! -e cold.etl ]]
}

@test "every run starts with the same limit on descriptors" {
    ulimit -Sn 300
    [[ $(truecycle stat -r 2 sh -c 'ulimit -n' 2>/dev/null | xargs) == '300 300' ]]
}

@test "folded stacks carry the time that has no samples" {
    need_paranoid_2
    compile busy.c busy
    unprivileged ./truecycle record -q sh -c './busy 0.3; dd if=/dev/urandom of=/dev/null bs=1M count=150 status=none'
    truecycle export --format folded |
        awk '{ all += $NF } /;work;/ { work += $NF } /^dd;\[kernel: not sampled\] / { kernel += $NF }
            END { print "[" work / all ", " kernel / all "]" }' >shares.json
    truecycle report --json | holds '(row("work").total_share | near($folded[0][0]; 0.005)) and $folded[0][1] > 0.1' \
        --slurpfile folded shares.json
}

@test "600 programs keep their stacks with 256 descriptors, even while their names are held up" {
    compile busy.c busy
    for i in $(seq 600); do cp busy "busy$i"; done
    prlimit --nofile=256 truecycle record -q sh -c '
        until pkill -STOP -P $PPID truecycle-names; do ./busy 0.003; done
        for i in $(seq 600); do ./busy$i 0.003; done
        pkill -CONT -P $PPID truecycle-names'
    check_holds '.complete_stacks > 0.97 and .named_time > 0.6 and finding("recorder-limit") == null'
}

@test "when the recorder does run out of descriptors, it blames itself" {
    compile busy.c busy
    limit=$((60 + 12 * $(nproc --all)))
    for i in $(seq $limit); do cp busy "busy$i"; done
    prlimit --nofile=$limit truecycle record -q sh -c 'for i in $(seq "$0"); do ./busy$i 0.02 & done; wait' $limit
    check_holds '.verdict != "good" and (finding("recorder-limit").remedy | contains("ulimit"))
        and finding("stacks-broken") == null and (finding("symbols-missing").remedy | contains("ulimit"))'
}
