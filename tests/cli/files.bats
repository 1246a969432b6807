#!/usr/bin/env bats
# No trace or other file is lost, and none tells more than it should.
# shellcheck disable=SC2016
load helpers

@test "a trace that the command deletes is saved all the same" {
    compile busy.c busy
    for options in -q '--keep 10s'; do
        mkdir -p tree/out
        # shellcheck disable=SC2086
        (cd tree && git init -q && truecycle record $options sh -c '../busy 0.2; git clean -qfdx; ../busy 0.2')
        report_holds '(row("work").total_s | near(0.4; 0.04)) and .verdict == "good"' tree/trace.etl
        mkdir tree/out
        # shellcheck disable=SC2086
        (cd tree/out && truecycle record $options sh -c '../../busy 0.2; rm -r ../out')
        report_holds 'row("work").total_s > 0.1' tree/out/trace.etl
        [[ $(stat -c %a tree/out/trace.etl) == 600 ]]
    done
    truecycle stat -r 2 -o counts.etl sh -c 'sleep 0.1; rm -f counts.etl'
    report_holds '.runs == 2' counts.etl
}

@test "a file that the command puts in the trace's place stays, and the trace gets another name" {
    compile busy.c busy
    run -0 record sh -c './busy 0.2; echo mine >other; mv other trace.etl'
    [[ $(<trace.etl) == mine && $output =~ wrote\ (trace\.etl\.[^ ]+) ]]
    report_holds 'row("work").total_s > 0.1' "${BASH_REMATCH[1]}"
}

@test "a second recorder with the same output is refused" {
    compile busy.c busy
    for options in -q '--keep 1s' '--delay 100ms'; do
        rm -f trace.etl* started go
        # shellcheck disable=SC2086
        record $options sh -c 'touch started; until [ -e go -o ! -e started ]; do ./busy 0.05; done; ./busy 0.3' 3>&- &
        wait_until test -e started
        for command in record stat; do
            run -125 truecycle $command -o ./trace.etl touch ran
            [[ $output == *'another recording is writing it'* && ! -e ran ]]
        done
        touch go
        wait $!
        report_holds 'row("work").total_s > 0.1 and finding("unfinished") == null'
    done
}

@test "a file that is not a trace is never replaced, nor is one in the backup's place" {
    echo mine | tee notes.txt >trace.etl.old
    for command in record stat; do
        run -125 truecycle $command -o notes.txt touch ran
        [[ $output == *"'notes.txt': it is not a trace"* && ! -e ran ]]
    done
    record true
    run -125 record true
    [[ $output == *"'trace.etl.old', which is not a trace"* && $(cat notes.txt* trace.etl.old) == $'mine\nmine' ]]
    record -o "$(mktemp -p .)" true
}

@test "recordings that hold nothing push out no good one" {
    compile busy.c busy
    for name in first second; do
        record ./busy 0.1
        cp trace.etl $name
    done
    for _ in 1 2 3; do
        run -1 record false
    done
    cmp second trace.etl.old
    cmp first trace.etl.older
    report_holds '.command == "false"'
    record ./busy 0.1
    cmp second trace.etl.old
    [[ $(echo trace.etl* .trace*) == 'trace.etl trace.etl.old .trace*' ]]
    record -F 20 ./busy 0.2
    cp trace.etl sparse
    record true
    cmp sparse trace.etl.old
}

@test "a trace that the command has overwritten is not called written" {
    run -125 truecycle record sh -c 'sleep 0.2; : >trace.etl'
    [[ $output == *'the trace is lost'* && $output != *'wrote trace.etl'* ]]
}

@test "a table of one process does not name its wakers" {
    need_wakers
    with_tracefs truecycle record -q --waits sh -c '(sleep 0.1; exec echo secret) | cat'
    rows_hold 'any(.waker_process == "echo")' --table switches --filter process:=cat
    rows_hold 'all(.waker_process == null and .waker_stack == null)' --table switches --process cat
}

@test "--keep loses only its last moments when the recorder is killed" {
    compile busy.c busy -DBUSY=early
    compile busy.c later -DBUSY=late
    for case in 'KILL 2s' 'XCPU 1h'; do
        mkdir "$case" && cd "$case"
        run truecycle record -q --keep "${case#* }" sh -c '../busy 3; ../later 2; kill -"$0" $PPID' "${case% *}"
        ((status > 128))
        report_holds 'row("late").total_s > 0.7 and finding("unfinished") != null and finding("damaged") == null
            and finding("time-unexplained") == null and (.metrics.cpu_time_s.value - .samples * 0.001003 | fabs) < 0.1'
        wait_until eval '[[ $(ls -A) == trace.etl ]]'
        cd ..
    done
    report_holds '.metrics.elapsed_s.value < 4.5 and finding("window") != null' 'KILL 2s/trace.etl'
    report_holds 'row("early").total_s | near(3; 0.1)' 'XCPU 1h/trace.etl'
}

@test "every export is as private as its trace" {
    umask 022
    compile busy.c busy
    record ./busy 0.1
    touch out.csv
    for name in out.csv out.json out.folded out.pb.gz out.sqlite out.html; do
        truecycle export -o $name
    done
    DISPLAY='' WAYLAND_DISPLAY='' truecycle view
    install -m 644 trace.etl open.etl
    truecycle compare open.etl trace.etl --html out.comparison.html
    [[ $(stat -c %a out.* trace.html | sort -u) == 600 ]]
    truecycle export open.etl -o open.csv
    [[ $(stat -c %a open.csv) == 644 ]]
}

@test "under sudo an export belongs to the invoking user" {
    need_root
    record true
    SUDO_UID=4321 SUDO_GID=4322 truecycle export -o out.csv
    [[ $(stat -c '%u:%g %a' out.csv) == '4321:4322 600' ]]
}

# contents_of FILE: with all that is packed in it.
contents_of() {
    case $1 in
    *.html) sed -n 's/.*id="data">\([^<]*\)<.*/\1/p' "$1" | base64 -d | gzip -d ;;
    *.gz) gzip -dc "$1" ;;
    *) cat "$1" ;;
    esac
}

@test "an export of a selection holds nothing of other processes" {
    compile busy.c wanted -DBUSY=public_function
    compile two_locks.c secret_locks
    compile busy.c secret_program -DBUSY=secret_function -s
    record --waits --faults sh -c './secret_locks 20 5 >/dev/null; truecycle mark secret_mark
        ./secret_program 0.4 secret_argument; ./wanted 0.2; true' secret_command
    pid=$(truecycle export --table processes --process wanted --format json | jq '.[0].pid')
    for name in out.sqlite out.html out.pb.gz out.folded; do
        truecycle export -o $name
        contents_of $name | grep -ac secret
        for selection in '--process wanted' "--pid $pid" "--tid $pid" "--filter pid:=$pid" \
            '--filter NOT(process:~sec)NOT(process:=sh)NOT(process:=truecycle)'; do
            # shellcheck disable=SC2086
            truecycle export $selection -o $name
            contents_of $name >contents
            grep -ac public_function contents
            run -1 grep -aoE 'secret\w*|index_lock|not selected.;' contents
        done
    done
    [[ $(sqlite3 out.sqlite 'SELECT pid FROM processes UNION SELECT pid FROM switches') == "$pid" ]]
}

@test "an ending that names no format is refused, unless --format is given" {
    record true
    for name in p.pftrace flames.svg notes.txt; do
        run -2 truecycle export -o $name
        [[ $output == *'names no format of ours'* && ! -e $name ]]
    done
    truecycle export --table processes --format csv -o notes.txt
    truecycle export --table processes -o plain
    cmp notes.txt plain
}

@test "each kernel frame lies in a real image of under 2 GB" {
    need_root
    record dd if=/dev/zero of=/dev/null bs=64k count=30000 status=none
    truecycle dump --json >dump.json
    truecycle export --format json --filter 'module:="[kernel]"' --columns address >frames.json
    /usr/bin/python3 -c 'import json
images = [(int(r["fields"]["base"], 16), int(str(r["fields"]["size"]), 0)) for r in json.load(open("dump.json"))
          if r["type"].startswith("Image") and r["fields"]["pid"] == 0]
frames = [int(row["address"], 16) for row in json.load(open("frames.json"))]
start = next(int(line.split()[0], 16) for line in open("/proc/kallsyms") if line.split()[2] == "_stext")
assert len(frames) > 10 and all(0 < size < 2**31 for _, size in images), images
assert all(any(base <= frame < base + size for base, size in images) for frame in frames + [start])'
}
