#!/usr/bin/env bats
# shellcheck disable=SC2016
load helpers

# locks_are_right FIRST SECOND: patterns for the two locks' names. The program's figures are in waited.json.
locks_are_right() {
    truecycle report --json --view locks | holds '$own[0] as $own | ($own.update_index + $own.search_index) as $waited
        | (.rows[0] | (.lock | test($first)) and .kind == "lock" and (.wait_s | near($waited; $waited / 10))
            and .longest_s < .wait_s and .count > 100
            and (.waiters[0].stack | test(";worker;update_index;use_\\[i\\];outer_wrapper;inner_wrapper;.*mutex_lock"))
            and (.waiters[1].stack | test(";worker;search_index;use_\\[i\\];outer_wrapper;inner_wrapper;"))
            and any(.waiters[0].frames[]; .function == "inner_wrapper" and (.file | endswith("two_locks.c")) and .line == $line))
        and (.rows[1] | (.lock | test($second)) and (.waiters[0].stack | contains(";append_journal;")))
        and (.rows[2:] | length > 0 and all(.kind == "condition")) and .rows[2].wait_s > .rows[1].wait_s' \
        --slurpfile own waited.json --arg first "$1" --arg second "$2" \
        --argjson line "$(grep -n 'pthread_mutex_lock(lock)' "$WORKLOADS/two_locks.c" | cut -d: -f1)"
}

times_add_up() {
    report_holds 'all(.rows[]; (.end_s - .start_s) as $life
        | .cpu_time_s + .wait_time_s + .inactive_time_s | near($life; $life / 100))' --view threads
}

kinds_are_right() {
    report_holds 'def waits($kind; $function): any(.rows[]; .kind == $kind and .function == $function and .wait_s > 0.15);
        waits("sleep"; "by_sleeping") and waits("child"; "for_a_child") and waits("pipe or socket"; "on_a_pipe")
        and waits("lock"; "take_bucket") and waits("condition"; "main")' --view waits
    report_holds '[.rows[] | select(.kind == "lock") | .addresses][0] == 8' --view locks
    report_holds '[.rows[] | select(.thread == "rival")] as $rivals | (.rows[] | select(.thread == "sleeper")) as $sleeper
        | ($rivals | length == 2 and all(.wait_time_s < 0.02 and .inactive_time_s > 0.2))
        and $sleeper.wait_time_s > 0.59 and $sleeper.inactive_time_s < 0.1' --view threads
    times_add_up
}

deadlock_is_visible() {
    report_holds '([.rows[:2][] | [.lock, .still_blocked, (.waiters[0].stack | match("transfer|audit").string)]] | sort)
        == [["accounts", 1, "audit"], ["ledger", 1, "transfer"]] and all(.rows[:2][]; .wait_s > 0.5)
        and (finding("still-blocked").message | startswith("2 threads")) and .verdict == "good"' --view locks
}

@test "the right lock ranks first, with its wait, its waiters and those who held it" {
    need_wakers
    compile two_locks.c two_locks
    with_tracefs truecycle record -q --waits ./two_locks 400 100 >waited.json
    locks_are_right '^index_lock$' '^journal_lock$'
    report_holds 'finding("no-wakers") == null and .rows[0].cpu_in_calls_s > .rows[1].cpu_in_calls_s
        and (.rows[0].wakers[0].stack | test(";update_index;use_.i.;release;.*unlock"))
        and (.rows[1].wakers[0].stack | contains(";append_journal;"))' --view locks
    times_add_up
    truecycle report --view locks | grep -A8 'released in' | grep 'release .*two_locks.c:[0-9]'
    /usr/bin/python3 "$BATS_TEST_DIRNAME/etl_rules.py" trace.etl | holds '."0x0524" > 4000 and ."0x0532" > 1000'
}

@test "locks are named where code is a file's first segment, as on arm64" {
    need_root
    compile two_locks.c two_locks -Wl,-z,noseparate-code
    record --waits ./two_locks 100 25 >waited.json
    report_holds '.rows[0].lock == "index_lock"' --view locks
}

@test "without tracefs there are no wakers, and the report says so" {
    need_mount_namespace
    compile two_locks.c two_locks
    unshare -m sh -c 'mount -t tmpfs none /sys/kernel && truecycle record -q --waits ./two_locks 400 100 heap' >waited.json
    locks_are_right '^0x' '^0x'
    report_holds '(finding("no-wakers").remedy | contains("mount -t tracefs")) and .rows[0].wakers == null
        and (.metrics.wait_time_s.source | contains("includes the delay"))' --view locks
}

@test "an unprivileged user gets the same locks from /proc, marked as sampled" {
    need_paranoid_2
    for flags in -O2 '-O0 -fno-omit-frame-pointer'; do
        # shellcheck disable=SC2086
        compile two_locks.c two_locks $flags
        unprivileged ./truecycle record -q --waits ./two_locks 400 300 >waited.json
        locks_are_right '^index_lock$' '^journal_lock$'
        report_holds 'finding("waits-sampled") != null and .rows[0].sampled' --view locks
        times_add_up
    done
}

@test "waits have kinds, and sleeping is told from being preempted" {
    compile waiter.c waiter
    record --waits ./waiter
    kinds_are_right
    report_holds '(.busy_cpus | map(.time_s) | add) as $sum | (.metrics.elapsed_s.value | near($sum; 0.001))
        and .busy_cpus[0].time_s > 0.9 and (.busy_cpus[1].time_s | near(0.6; 0.1))'
    truecycle report | grep -E '^Busy +0 CPUs'
}

@test "so they are for an unprivileged user" {
    need_paranoid_2
    compile waiter.c waiter
    unprivileged ./truecycle record -q --waits ./waiter
    kinds_are_right
}

@test "wait and wall are sources for every view and for export" {
    compile waiter.c waiter
    record --waits ./waiter
    report_holds '(row("by_sleeping").total_s | near(0.2; 0.05)) and (row("rival").total_s // 0) < 0.02
        and ([.rows[].self_share] | add | near(1; 1e-6))' --source wait
    report_holds 'row("rival").total_s > 1.1 and row("[runnable]").self_s > 0.5
        and ([.rows[].self_s] | add) as $sum | .metrics
        | .cpu_time_s.value + .wait_time_s.value + .inactive_time_s.value | near($sum; 0.02)' --source wall
    for view in tree lines modules processes threads usage 'callers --function by_sleeping' 'annotate --function by_sleeping'; do
        for source in wait wall; do
            # shellcheck disable=SC2086
            report_holds '[.rows[] | .share // .total_share // .self_share] | max > 0.02' --source $source --view $view
        done
    done
    truecycle export --format folded --source wait | awk '/;by_sleeping;/ { us += $NF } END { exit !(us > 195000 && us < 300000) }'
    record true
    run -1 truecycle report --source wall
    [[ $output == *'record with --waits'* ]]
}

@test "a deadlock shows both stacks" {
    compile deadlock.c deadlock
    record --waits --duration 1s "$PWD/deadlock" >said 3>&- &
    wait_until report_holds 'finding("unfinished") == null'
    deadlock_is_visible
}

@test "so does one that is ended by a signal" {
    compile deadlock.c deadlock
    run -124 record --waits timeout 1 ./deadlock
    deadlock_is_visible
}

@test "a Python lock is a lock, and idle workers are not" {
    cat >locks.py <<'END'
import queue, threading, time
lock, work = threading.Lock(), queue.Queue()
def contend():
    for _ in range(60):
        with lock:
            time.sleep(0.002)
        time.sleep(0.0001)
for _ in range(6):
    threading.Thread(target=work.get, daemon=True).start()
for _ in range(3):
    threading.Thread(target=contend).start()
END
    record --waits /usr/bin/python3 locks.py
    report_holds '.rows[0] | .kind == "lock" and .wait_s > 0.3 and .count > 100 and .addresses == 1' --view locks
}

@test "the kinds of futex are told apart without debug information" {
    cat >kinds.cpp <<'END'
#include <atomic>
#include <shared_mutex>
#include <thread>
#include <unistd.h>
std::atomic<int> idle;
std::shared_mutex table;
int main() {
    std::thread idler([] { idle.wait(0); });
#pragma omp parallel num_threads(3)
    for (int i = 0; i < 30; i++) {
        if (i % 2) { table.lock(); usleep(2000); table.unlock(); }
        else { table.lock_shared(); usleep(2000); table.unlock_shared(); }
#pragma omp critical
        usleep(2000);
    }
    idle = 1;
    idle.notify_one();
    idler.join();
}
END
    c++ -std=c++20 -O2 -fopenmp kinds.cpp -o kinds
    OMP_WAIT_POLICY=passive record --waits ./kinds
    report_holds '[.rows[] | select(.kind == "lock") | .lock] as $locks | any(.rows[]; .lock == "idle" and .kind == "condition")
        and ($locks | map(select(startswith("table"))) | length == 1) and any($locks[]; test("libgomp|default_lock"))' --view locks
}

@test "so does one from before an attach, also to an unprivileged user" {
    need_paranoid_2
    compile deadlock.c deadlock
    unprivileged "$PWD/deadlock" >said 3>&- &
    wait_until grep -q stuck said
    for user in env unprivileged; do
        $user ./truecycle record -q --waits --duration 700ms -p "$(pgrep -f "^$PWD/deadlock")"
        deadlock_is_visible
    done
}

@test "a deadlock survives the recorder's being killed" {
    compile deadlock.c deadlock
    truecycle record -q --waits "$PWD/deadlock" >said 3>&- &
    wait_until report_holds '.rows[1].kind == "lock"' --view locks
    kill -KILL $!
    report_holds '[.rows[:2][].lock] | sort == ["accounts", "ledger"]' --view locks
}

@test "in a storm of switches stacks are thinned, and the totals stay right" {
    need_wakers
    compile ping_pong.c ping_pong
    with_tracefs truecycle record -q --waits ./ping_pong
    times_add_up
    report_holds 'finding("waits-thinned").share > 0 and finding("records-lost") == null
        and finding("samples-lost") == null and .rows[0].kind == "pipe or socket" and .rows[0].function == "main"
        and .rows[0].share > 0.9' --view waits
    switches=$(truecycle dump --json | jq '.[] | select(.type == "Truecycle/Usage") | .fields.Switches')
    truecycle dump --counts --json | holds '.hooks."0x0524" / 2 | near($all; $all / 100)' --argjson all "$switches"
}

@test "time in a spin lock is spin time, and work is not" {
    compile spinner.c spinner
    spun=$(record ./spinner)
    truecycle report --json | holds '(.metrics.spin_time_s.value | near($spun; $spun / 10))
        and (finding("spinning").message | contains("pthread_spin_lock"))' --argjson spun "$spun"
    compile busy.c busy
    record ./busy 0.2
    report_holds '.metrics.spin_time_s.value < 0.005 and finding("spinning") == null'
}

@test "so is time at an OpenMP barrier, though libgomp is stripped" {
    (($(nproc) > 1)) || skip "needs two CPUs, or libgomp does not spin"
    gfortran -O2 -g -fopenmp "$WORKLOADS/unbalanced.f90" -o unbalanced
    objcopy --strip-all -R .note.gnu.build-id -R .gnu_debuglink "$(gfortran -print-file-name=libgomp.so.1)" libgomp.so.1
    worked=$(LD_LIBRARY_PATH=. OMP_WAIT_POLICY=active record ./unbalanced)
    truecycle report --json | holds '(.metrics.cpu_time_s.value - $worked) as $rest
        | $rest > $worked / 4 and (.metrics.spin_time_s.value | near($rest; $rest / 5))
        and (finding("spinning") | (.message | contains("libgomp.so.1+0x")) and (.remedy | contains("barrier")))' \
        --argjson worked "$worked"
}

@test "with only minor faults, their source says what was counted" {
    record --faults true
    run -0 truecycle report --source faults --filter '[pid]:>0'
    [[ $output == *'-e page-faults'* ]]
    run -0 truecycle report --source faults
    [[ $output == *'-e page-faults'* ]]
}

@test "major faults have their file and stack, beside the total of minor ones" {
    compile faulter.c faulter
    faults=$(record --faults ./faulter pages.dat)
    ((faults > 0)) || skip "needs a temporary directory on a disk"
    truecycle report --json --view faults | holds '(.rows[] | select(.mapped_file | endswith("/pages.dat"))
            | .count == $faults and (.stacks[0].stack | endswith(";main;read_pages")) and .stacks[0].count == $faults)
        and .metrics.major_faults.value >= $faults and .metrics.minor_faults.value > 20' --argjson faults "$faults"
    report_holds "row(\"read_pages\").total_events == $faults" --source faults
    truecycle report --view faults | grep -E '^Faults +[0-9]+ major, [0-9,]+ minor'
    truecycle dump --json | holds '[.[] | select(.type == "HardFault") | .fields.file_offset] | index("0x3f000")'
}
