#!/usr/bin/env bats
# Targets that misbehave, and files that are damaged or past a limit.
# shellcheck disable=SC2016
load helpers

is_whole() {
    check_holds 'finding("unfinished") == null and finding("damaged") == null'
}

# edit_trace PYTHON: on the bytearray `data`, whose buffers start at `starts`.
edit_trace() {
    /usr/bin/python3 -c 'import struct, sys
data = bytearray(open("trace.etl", "rb").read())
starts = [0]
while (end := starts[-1] + struct.unpack_from("<I", data, starts[-1])[0]) < len(data):
    starts.append(end)
exec(sys.argv[1])
open("trace.etl", "wb").write(data)' "$1"
}

@test "a target that is killed leaves its samples and a whole trace" {
    compile busy.c busy
    run -137 record sh -c '(sleep 0.3; kill -KILL $$) & exec ./busy 20'
    is_whole
    report_holds 'row("busy").total_s > 0.02'
}

@test "a target that daemonises runs on after the recording" {
    record sh -c 'setsid sh -c "until [ -e go ]; do sleep 0.05; done; touch done" >/dev/null 2>&1 3>&- &'
    is_whole
    touch go
    wait_until test -e "done"
}

@test "a set-uid program keeps its privilege, and the time that it hid is told" {
    need_root
    need_paranoid_2
    compile busy.c busy
    cp "$(command -v id)" whoami
    chmod u+s busy whoami
    [[ $(unprivileged ./whoami -u) == 0 ]] || skip "set-uid has no effect here"
    run -0 unprivileged ./truecycle record -q sh -c './whoami -u; ./busy 0.4'
    [[ ${lines[0]} == 0 ]]
    is_whole
    check_holds '.verdict != "good" and finding("outside-counters") != null'
}

@test "in a fork storm every process is listed, or the loss is told" {
    record bash -c 'storm() { (($1 == 0)) || { storm $(($1 - 1)) & storm $(($1 - 1)) & wait; }; }; storm 9'
    is_whole
    report_holds '(.rows | length) == 1023 or finding("records-lost") != null' --view processes
}

@test "with few descriptors the command runs whole or not at all" {
    compile busy.c busy
    local limit outcomes=
    for limit in {4..40} 4096; do
        rm -f ran
        run --separate-stderr bash -c 'exec 3>&- 4>&-; ulimit -n $0; exec truecycle record -q sh -c "./busy 0.01 && touch ran"' "$limit"
        outcomes+=" $status"
        if ((status == 0)); then
            [[ -e ran ]]
            is_whole
        else
            # shellcheck disable=SC2154
            [[ $status == 125 && ! -e ran && $stderr =~ 'open files'|'file descriptors' ]] || { echo "$limit: $status $stderr"; false; }
        fi
    done
    [[ $outcomes == *125*' 0' ]]
}

@test "a buffer whose header is gone costs only its own samples" {
    compile recursion.c recursion
    for options in -q --plain; do
        truecycle record "$options" -F 5000 ./recursion 30 0.6
        all=$(truecycle report --json | jq .samples)
        edit_trace 'at = starts[len(starts) // 2]; data[at:at + 200] = bytes(200)'
        check_holds "finding(\"unfinished\") == null and .samples > $all * 0.6 and finding(\"damaged\") != null"
    done
}

@test "a plain trace from Windows is taken up again at the next buffer" {
    windows_trace switches
    whole=$(truecycle dump --counts --json | jq .records)
    edit_trace 'data[starts[1]:starts[1]] = bytes(starts[1])'
    truecycle dump --counts --json | holds ".records == $whole"
    check_holds 'finding("damaged") != null'
}

@test "a file that would expand beyond reason is refused at once" {
    record true
    edit_trace 'struct.pack_into("<I", data, 104, 1 << 24)
struct.pack_into("<Q", data, 56, 0)
del data[starts[1]:]
for cpu in range(4000):
    data += struct.pack("<I36xH6xIH18x", 80, cpu, 1 << 24, 0x60) + bytes(8)'
    run -1 truecycle report
    [[ $output == *'times its size; the limit is 1000'* ]]
    truncate -s 70M trace.etl
    run -1 truecycle report
    [[ $output == *'the limit is 1 GB'* ]]
    printf '\2' | dd of=trace.etl bs=1 seek=107 conv=notrunc status=none
    run -1 truecycle report
    [[ $output == *'the limit is 16 MB'* ]]
    truecycle record -q -o other.etl true
    run -2 truecycle export other.etl -o trace.etl
    [[ $output == *'a trace itself'* ]]
    mv other.etl trace.etl
    edit_trace 'struct.pack_into("<I", data, 116, 8193)'
    run -1 truecycle report
    [[ $output == *'8193 CPUs; the limit is 8192'* ]]
}

@test "nesting past the limit is refused, in XML and in a filter" {
    record true
    echo "<WpaProfileContainer>$(printf '<a>%.0s' {1..100000})" >deep.xml
    run -1 truecycle export --profile deep.xml
    [[ $output == *'more than 256 deep'* ]]
    run -2 truecycle export --filter "$(printf '(%.0s' {1..30000})"
    [[ $output == *64* ]]
}

@test "unwind rules that loop or crash are done without" {
    need_x86
    compile hostile_rules.c hostile
    timeout -s KILL 60 truecycle record -q ./hostile
    is_whole
    for function in endless far_register overflowing; do
        share_of_stacks "^hostile;_start;.*;main;$function" 3
    done
    share_of_stacks '^hostile;_start;.*;main;sound' 3
}

# Records ./greedy, and then a sound program.
stays_small() {
    record sh -c './greedy; ./busy 1; cat /proc/$PPID/status' >status
    awk '/^VmHWM/ { print; is_small = $2 < 200 * 1024 } END { exit !is_small }' status
    is_whole
    report_holds 'row("main").total_s > 0.75' --process busy
}

prepare_greed() {
    need_x86
    ! grep -qa __asan_init "$TRUECYCLE_BUILD/truecycle" || skip "ASan cannot run at a limit on memory"
    compile busy.c busy
}

@test "no unwind rule makes the recorder large" {
    prepare_greed
    for kind in FAR_REGISTER FAR_REGISTERS_THAT_ARE_KEPT SAVED_STATES DISTINCT_ROWS; do
        echo $kind
        compile greedy_rules.c greedy -D$kind
        stays_small
    done
}

@test "nor does a compressed or sparse unwind table" {
    prepare_greed
    compile greedy_rules.c plain -g0
    truncate -s 250M zeros
    objcopy --add-section .debug_frame=zeros plain large
    objcopy --compress-debug-sections large greedy
    stays_small
    /usr/bin/python3 -c 'import re, struct, sys
data = bytearray(open("plain", "rb").read())
place = re.search(r"\.eh_frame +\w+ +(\w+) (\w+) (\w+)", sys.stdin.read())
address, offset, size = (int(number, 16) for number in place.groups())
struct.pack_into("<Q", data, data.rindex(struct.pack("<3Q", address, offset, size)) + 16, 1 << 29)
open("greedy", "wb").write(data)' < <(readelf -SW plain)
    truncate -s 1G greedy
    stays_small
}

@test "after a damaged buffer, code that was replaced in it is unknown and never misnamed" {
    compile busy.c one.so -shared -fPIC -DBUSY=in_one
    compile busy.c two.so -shared -fPIC -DBUSY=in_two
    compile plugins.c plugins
    record -F 9973 ./plugins ./one.so ./two.so
    cp trace.etl whole.etl
    buffers=$(edit_trace 'print(len(starts))') unknown=0 unharmed=0
    for ((buffer = 1; buffer < buffers; buffer++)); do
        cp whole.etl trace.etl
        edit_trace "data[starts[$buffer] + 80] ^= 1"
        truecycle export --format json --group-by module >modules.json 2>/dev/null
        holds 'all(.[]; .module != "one.so" or ."count:sum" < 3300)' <modules.json
        if holds 'any(.[]; .module == "two.so" and ."count:sum" > 2000)' <modules.json >/dev/null; then
            unharmed=$((unharmed + 1))
        else
            unknown=$((unknown + 1))
        fi
    done
    ((unknown >= 1 && unharmed > unknown))
}

@test "after a damaged buffer, a process that ran a new program in it never keeps its old name" {
    compile busy.c early
    cp early later
    record -F 97 sh -c './early 2.5 & sleep 1.4; exec ./later 1.8' # between two flushes
    cp trace.etl whole.etl
    buffers=$(edit_trace 'print(len(starts))') unknown=0
    for ((buffer = 1; buffer < buffers; buffer++)); do
        cp whole.etl trace.etl
        edit_trace "data[starts[$buffer] + 80] ^= 1"
        truecycle export --format json --group-by process 2>/dev/null | jq 'map({(.process): ."count:sum"}) | add' >counts.json
        holds '(.sh // 0) < 10' <counts.json
        check_holds 'finding("processes-outlived") == null'
        # Its neighbour's name is confirmed when it ends.
        if holds '(.later // 0) == 0 and ."[unknown]" > 50 and .early > 50' <counts.json >/dev/null; then
            unknown=$((unknown + 1))
        fi
    done
    ((unknown >= 1))
}

@test "damage warns that generated code may have an earlier name" {
    need_x86
    compile jit.c jit
    record ./jit dump
    edit_trace 'data[starts[-1] + 80] ^= 1'
    check_holds 'finding("damaged").message | contains("reused address")'
    record true
    edit_trace 'data[starts[-1] + 80] ^= 1'
    check_holds 'finding("damaged").message | endswith("cannot be read.")'
}

@test "a FIFO in place of a .dwo file costs only what that file holds" {
    compile busy.c busy.o -c -gsplit-dwarf
    cc busy.o -o busy
    rm busy.dwo && mkfifo busy.dwo
    timeout -s KILL 30 truecycle record -q ./busy 0.1
    report_holds 'row("busy").total_share > 0.5'
}

@test "a name that we choose is never written through a link or into a FIFO" {
    echo mine >victim
    record ln -s victim trace.html
    DISPLAY='' WAYLAND_DISPLAY='' truecycle view
    [[ $(<victim) == mine && ! -L trace.html ]]
    rm trace.html && mkfifo trace.html
    DISPLAY='' WAYLAND_DISPLAY='' timeout 30 truecycle view
    [[ -f trace.html ]]
}

@test "--keep on a full disk leaves the earlier trace in its place" {
    need_mount_namespace
    record true
    mkdir small
    run -125 unshare -m sh -c 'mount -t tmpfs -o size=64k tmpfs small && cp trace.etl small && cd small
        cat /dev/zero >filler 2>/dev/null
        truecycle record -q --keep 1s true; status=$?
        cmp trace.etl ../trace.etl && exit $status'
    [[ $output == *'No space left'* && $output != *'can be read'* ]]
}

@test "a killed recorder's plain trace keeps the names that it has, though a later program was mapped" {
    compile busy.c busy
    truecycle record -q --plain -F 9973 sh -c '"$PWD/busy" 60 & while sleep 0.2; do :; done' 3>&- &
    recorder=$!
    wait_until has_samples 15000
    shell=$(pgrep -P $recorder -x sh)
    kill -KILL $recorder "$shell"
    rows_hold 'INDEX(.module) | .busy."count:sum" > 0.8 * (map(."count:sum") | add)' --group-by module
}

@test "a trace neither replaces a link in /dev nor follows another user's link to a device" {
    need_mount_namespace
    ln -s /dev devices
    for path in /dev/stdout //dev/stdout devices/stdout; do
        run -125 unshare -m sh -c 'mount -t tmpfs tmpfs /dev && ln -s /proc/self/fd/1 /dev/stdout || exit
            truecycle record -o "$0" true >out; status=$?; test -L /dev/stdout && exit $status' "$path"
    done
    run -125 sh -c 'truecycle record -o /dev/fd/1 true >out'
    [[ $output == *'needs a regular file'* ]]
    unshare -m sh -c 'mount -t tmpfs tmpfs /dev && mkdir /dev/shm && ln -s "$PWD/out" /dev/shm/run.etl &&
        truecycle record -q -o /dev/shm/run.etl true && test -L /dev/shm/run.etl.old -a -s /dev/shm/run.etl -a ! -s out'
    ln -s /dev/null trace.etl
    record true
    chown -h nobody trace.etl
    run -125 record true
    [[ $output == *'needs a regular file'* ]]
}
