#!/usr/bin/env bats
# Linux's own Intel and AMD drivers on emulated PMUs, with the NMI watchdog on. Only instructions are
# real there: each takes 3 cycles (1.5 on an E-core), 2 reference cycles and 2 ns.
# shellcheck disable=SC2016
load helpers

MODELS=(penryn skylake icelake alderlake zen4)

# The guest's CPUs share one clock, so all but the programs that must move stay on the first.
every_model() {
    cat <<'END'
taskset -p 1 $$ >/dev/null
echo 2 >/proc/sys/kernel/perf_event_paranoid
cat /proc/sys/kernel/nmi_watchdog >watchdog
for user in 0 65534; do
    run_as $user truecycle stat --json known_loop 30 >stat-$user.json
    run_as $user truecycle stat -r 2 -o counts-$user.etl known_loop 10 2>/dev/null
    run_as $user truecycle record -q -o loop-$user.etl known_loop 100
    run_as $user taskset 3 truecycle doctor --json >doctor-$user.json
    run_as $user perf stat -x, -o perf-$user.csv -e cycles,instructions known_loop 30
done
truecycle list --json >list-0.json
run_as 65534 truecycle list --json branch-misses >list-65534.json
run_as 65534 truecycle stat --json phases 5 2000000 8000 >phases.json
run_as 65534 perf stat -x, -o phases.csv -e instructions phases 5 2000000 8000
truecycle stat --json spawner 60 >threads.json 2>/dev/null
truecycle stat --json --topdown -o topdown.etl known_loop 100 >topdown.json
END
}

# The kernel would lower its limit once it has timed a few of the emulator's slow interrupts.
keep_sample_rate() {
    echo 'echo 0 >/proc/sys/kernel/perf_cpu_time_max_percent'
}

intel_only() {
    cat <<END
echo 2 >/sys/devices/$1/rdpmc
truecycle stat --json -e cycles,instructions,ref-cycles -- sh -c 'counter_census $2 3 >census-on.json' >fixed-on.json
truecycle stat --json -e ref-cycles:u,ref-cycles:k known_loop 50 >rivals.json
truecycle stat -e '{ref-cycles:u,ref-cycles:k}' true 2>rivals.txt
perf stat --topdown -x, known_loop 20 2>topdown.csv
echo 0 >/proc/sys/kernel/nmi_watchdog
truecycle stat --json -e cycles,instructions,ref-cycles -- sh -c 'counter_census $2 3 >census-off.json' >fixed-off.json
END
}

boot_first_half() {
    { every_model && cat <<'END' && intel_only cpu_core 8; } | guest_in alderlake
echo 'taskset 1 known_loop 20; taskset 2 known_loop 40' >both
truecycle stat --json sh both >both.json
truecycle stat sh both 2>both.txt
truecycle stat --json -a -e cycles known_loop 600 >system.json
truecycle stat --json --topdown sh both >both-topdown.json
truecycle stat --json -e '{page-faults,cycles},page-faults' sh both >led.json
truecycle stat --json -e cpu_core/cycles/u,cpu_atom/instructions/u,L1-dcache-load-misses:u sh both >named.json
many() { seq $1 | sed 's,.*,cpu_core/instructions/u,' | xargs | tr ' ' ,; }
truecycle stat --json -e "{$(many 7)}" known_loop 20 >seven.json
truecycle stat --json -e "$(many 16)" sh -c 'taskset 1 known_loop 100; taskset 2 known_loop 100' >sixteen.json
END
    { every_model && cat <<'END'; } | guest_in zen4 --pmu skid=30,retiring=250,bad_speculation=50,frontend=300
truecycle record -e instructions:pp true 2>precise.txt
run_as 65534 truecycle record -q -e cycles:period=20011:nostack -o skid.etl phases 1 0 100000
END
}

boot_second_half() {
    { every_model && intel_only cpu 2; } | guest_in penryn
    { every_model && cat <<'END' && intel_only cpu 4; } | guest_in skylake
truecycle stat --json -e "$(seq 9 | sed 's/.*/instructions:u/' | xargs | tr ' ' ,)" phases 5 2000000 8000 >turns.json
echo 1000 >/proc/sys/kernel/perf_event_max_sample_rate
truecycle record -q -o limited.etl known_loop 200
END
    { keep_sample_rate && every_model && cat <<'END' && intel_only cpu 8; } | guest_in icelake --pmu retiring=200,bad_speculation=200,frontend=100
truecycle stat --json -e '{slots,topdown-retiring,topdown-bad-spec}' known_loop 10 >slots.json
truecycle record -q -e cycles:period=200003 -o calls.etl phases 1 0 400000
END
    guest_in penryn-dead <<<'truecycle doctor --json >doctor.json; true'
    guest_in zen3 --pmu version=0 <<<'truecycle doctor --json >doctor.json'
    guest_in skylake --cpus 2 <<'END'
mkdir late && cd late
echo 'taskset 1 known_loop 10; echo 1 >/sys/devices/system/cpu/cpu1/online; sleep 0.2; taskset 2 known_loop 100' >job
echo 0 >/sys/devices/system/cpu/cpu1/online
truecycle record -q -o task.etl sh job
echo 0 >/sys/devices/system/cpu/cpu1/online
truecycle stat --json -a -e instructions:u sh job >system.json
END
}

setup_file() {
    boot_first_half &
    boot_second_half
    wait $!
}

# perf_count FILE EVENT: summed over the types of core.
perf_count() {
    awk -F, -v event="$2" '$3 ~ event { sum += $1 } END { print sum + 0 }' "$1"
}

@test "stat agrees with the known count and with perf, as root and as an ordinary user" {
    for model in "${MODELS[@]}"; do
        [[ $(<"$model/watchdog") == 1 ]]
        holds '.metrics | (.instructions.value | near(30.1e6; 0.1e6)) and (.cpi.value | near(3; 0.001))' \
            <"$model/stat-65534.json"
        for user in 0 65534; do
            holds '.verdict == "good" and .user_space_only == ($user > 0)
                and (.metrics.instructions.value / $instructions | near(1; 0.02))
                and (.metrics.cycles.value / $cycles | near(1; 0.02))' --argjson user $user \
                --argjson instructions "$(perf_count "$model/perf-$user.csv" instructions)" \
                --argjson cycles "$(perf_count "$model/perf-$user.csv" cycles)" <"$model/stat-$user.json"
        done
    done
}

@test "by default the main counters are never scaled, and the others take what is left" {
    for model in "${MODELS[@]}"; do
        holds '(.metrics.instructions.value / $perf | near(1; 0.001))
            and all(.rows[] | select(.event | test("cycles|instructions")); .scaled | not)
            and all(.rows[] | select(.event | test("cache|branch")); .count > 0)' \
            --argjson perf "$(perf_count "$model/phases.csv" instructions)" <"$model/phases.json"
    done
    holds 'all(.rows[] | select(.event | test("cache|branch")); .scaled and .margin_share > 0)' <penryn/phases.json
}

@test "short threads are not taken for a rival" {
    for model in "${MODELS[@]}"; do
        holds 'all(.rows[] | select(.event | test("cycles|instructions")); .scaled | not)' <"$model/threads.json"
    done
}

@test "a scaled count's margin covers its error, and a doubtful count of instructions is not good" {
    holds '.verdict == "degraded" and finding("multiplexed").severity == "degraded"
        and ([.rows[] | select((.count - $true | fabs) > .count * .margin_share)] | length) <= 1
        and any(.rows[]; (.count / $true - 1 | fabs) > 0.05)' \
        --argjson true "$(perf_count skylake/phases.csv instructions)" <skylake/turns.json
}

@test "record samples all three, and gives a function its CPI" {
    for model in "${MODELS[@]}"; do
        for user in 0 65534; do
            report_holds '.verdict == "good" and (.metrics.cpi.value | near(3; 0.001))
                and (row("main") | .self_share > 0.8 and (.cpi | near(3; 0.5)))' "$model/loop-$user.etl"
        done
        [[ $model == zen4 ]] || report_holds '.metrics.frequency_ratio.value | near(1.5; 0.01)' "$model/loop-0.etl"
    done
}

@test "the doctor finds each counter sound in each mode, on each type of core" {
    for model in "${MODELS[@]}"; do
        for user in 0 65534; do
            holds '.cpu.generation | startswith($model)' --arg model "$model" <"$model/doctor-$user.json"
            holds '.nmi_watchdog and all(.tests[] | select(.event == "instructions"); .result == "ok"
                and (.observed | near(300e6; 30e3)))' <"$model/doctor-$user.json"
            [[ $model == alderlake ]] || holds '.verdict == "good"' <"$model/doctor-$user.json"
        done
    done
    holds '[.tests[] | select(.event == "cycles" and .mode == "counted") | [.core_type, (.observed / 1e7 | round)]]
        == [["cpu_core", 90], ["cpu_atom", 45]]' <alderlake/doctor-0.json
}

@test "the doctor's remedies fit the machine" {
    holds '.verdict == "degraded" and (finding("counter-dead").remedy | contains("works in no mode"))' <penryn-dead/doctor.json
    holds '.hypervisor == null and (.findings | length) == 1
        and (finding("counter-missing").remedy | contains("dmesg") and (contains("host") | not))' <zen3/doctor.json
    holds 'finding("counter-missing").remedy | contains("host") | not' <zen4/doctor-0.json
}

@test "list shows what counts, with the kernel's own codes" {
    for model in "${MODELS[@]}"; do
        holds '[.rows[] | select(.counts) | .event] | contains(["timer", "cycles", "instructions"])' <"$model/list-0.json"
        holds '.rows[0] | .event == "branch-misses" and .counts' <"$model/list-65534.json"
    done
    holds '[.rows[1:4][] | .encoding] == ["0x3c", "0x300", "0xc0"]' <penryn/list-0.json
    holds '.rows[1].encoding == "0x76"' <zen4/list-0.json
}

@test "compare finds the same work on every generation" {
    for user in 0 65534; do
        output_holds 0 '.metrics | all(.instructions[1:][]; .ratio | near(1; 0.1)) and all(.cpi[1:][]; .ratio | near(1; 0.001))' \
            compare --json {penryn,skylake,icelake,alderlake,zen4}/counts-$user.etl
    done
}

@test "the main events sit on fixed counters, but for cycles while the watchdog has theirs" {
    for model in penryn skylake icelake alderlake; do
        holds '.fixed == [1, 3, 2] and (.general | add) == 0' <$model/census-off.json
        holds '[.rows[].fixed_counter] == [1, 0, 2]' <$model/fixed-off.json
        holds '.fixed == [1, 3, 2] and (.general | add) == 3' <$model/census-on.json
        holds '[.rows[].fixed_counter] == [null, 0, 2]' <$model/fixed-on.json
    done
}

@test "events that need the same counter are named, and nobody else is blamed" {
    for model in penryn skylake icelake alderlake; do
        holds 'finding("pmu-starved") == null and (finding("multiplexed").message | contains("someone else") | not)' \
            <$model/rivals.json
        grep -q 'ref-cycles:u and ref-cycles:k can only use the same counter' $model/rivals.txt
    done
}

@test "top-down events open behind their leader" {
    holds '(.rows[1].count / .rows[0].count | near(0.2; 0.005)) and (.rows | length) == 3' <icelake/slots.json
}

shares_are() {
    holds '[.metrics | .retiring, .bad_speculation, .frontend_bound, .backend_bound | .value] as $found
        | all(range(4); $found[.] - $set[.] | near(0; 0.01))' --argjson set "$1"
}

@test "--topdown gives the shares that were set, as perf does" {
    shares_are '[0.4, 0.1, 0.2, 0.3]' <skylake/topdown.json
    shares_are '[0.2, 0.2, 0.1, 0.5]' <icelake/topdown.json
    shares_are '[0.4, 0.1, 0.2, 0.3]' <alderlake/both-topdown.json
    shares_are '[0.25, 0.05, 0.3, 0.4]' <zen4/topdown.json
    for model in icelake alderlake; do
        shares_are "$(grep -oE '[0-9]+\.[0-9]+' $model/topdown.csv | head -n 4 | jq -s 'map(. / 100)')" <$model/topdown.json
    done
    holds '.metrics.retiring | .value == null and (.reason | contains("no such events"))' <penryn/topdown.json
}

@test "compare shows the shares across generations, and why a CPU has none" {
    output_holds 0 '.metrics | (.backend_bound[1].ratio | near(5 / 3; 0.05)) and .retiring[2].value == null' \
        compare --json {skylake,icelake,penryn}/topdown.etl
    truecycle compare {skylake,penryn}/topdown.etl | grep 'Side 2 *has no top-down shares: the kernel publishes no such'
}

@test "a hybrid CPU gives counts and CPI for each type of core, and their sum" {
    holds 'def counted($event): [.core_types[].counts[] | select(.event == $event) | .count];
        [.core_types[].name] == ["cpu_core", "cpu_atom"] and (.core_types[0].cpi | near(3; 0.001))
        and (.core_types[1].cpi | near(1.5; 0.001)) and (counted("instructions")[1] | near(42e6; 2e6))
        and (counted("cycles") | add) == .metrics.cycles.value' <alderlake/both.json
    # The CPUs take turns in the emulator, and the kernel counts the idle one's wait for its turn as busy.
    holds '.core_types[0].cpu_time_s > 1.15 and .core_types[1].cpu_time_s < 0.6' <alderlake/system.json
    grep -q 'cpu_atom: .* ms, CPI 1.500' alderlake/both.txt
    grep -q 'On cpu_core  On cpu_atom' alderlake/both.txt
}

@test "there, a software leader counts once, and events of one type of core say so" {
    holds '.findings == [] and .rows[0].count == .rows[2].count and (.rows[1].count | near(130e6; 10e6))' <alderlake/led.json
    holds '[.rows[].event] == ["cpu_core/cycles/:u", "cpu_atom/instructions/:u", "cpu_core/L1-dcache-load-misses:u/"]
        and (.rows[0].count | near(61e6; 1e6)) and (.rows[1].count | near(40.3e6; 0.3e6))
        and all(.rows[]; .scaled | not)' <alderlake/named.json
    holds 'all(.rows[]; (.count | near(20.1e6; 0.1e6)) and (.scaled | not))' <alderlake/seven.json
}

@test "there, a multiplexed event is scaled by the time on its own cores" {
    holds 'finding("multiplexed") != null and all(.rows[]; .scaled and (.count | near(100e6; 8e6)))' <alderlake/sixteen.json
}

@test "stacks that stop in the kernel's entry are not called whole" {
    check_holds '.complete_stacks | near(0.93; 0.04)' icelake/calls.etl
    report_holds 'row("[broken: entering or leaving the kernel]").total_share + row("main").total_share > 0.9' \
        icelake/calls.etl --source cycles --limit 0
}

@test "where the timer is blind and the cycles are not, the verdict says which to trust" {
    check_holds 'finding("sources-disagree") | .severity == "degraded" and (.message | contains("syscall"))
        and (.remedy | contains("--source cycles"))' icelake/calls.etl
}

@test "a sample that skids into the kernel goes to its caller, or to one row" {
    report_holds 'all(.rows[]; .function | startswith("[kernel]") | not) and row("syscall").self_share > 0.5' \
        zen4/skid.etl --source cycles --limit 0
}

@test "AMD's lack of precise sampling is explained" {
    grep -q "AMD's CPUs cannot sample that event precisely" zen4/precise.txt
}

@test "default periods stay under a lowered limit on the sample rate" {
    report_holds 'finding("throttled") == null and (.metrics.cpi.value | near(3; 0.001)) and .verdict == "good"' \
        skylake/limited.etl
}

@test "a CPU that comes online later is recorded too" {
    report_holds 'finding("pmu-starved") == null and .metrics.instructions.value > 110e6
        and row("main").samples > 200' skylake/late/task.etl
    holds '.metrics.instructions.value | . > 110e6 and . < 130e6' <skylake/late/system.json
}

@test "./dev penryn shows perf's zero beside our diagnosis and the right time" {
    run -0 "$BATS_TEST_DIRNAME/penryn.sh" "$TRUECYCLE_BUILD"
    [[ $output == *' 0  ref-cycles'*'"CPU time: 0 s"'*'CPU time 10'[0-9]' ms'*'[counter-dead]'*'The control'* ]]
    [[ $output == *'The control'*'"CPU time: 0.1 s"'*'Verdict  good'*'CPI '*'x0.500'* ]]
}

@test "the page has the CPI of report, and a row for each counter" {
    truecycle view skylake/loop-0.etl -o loop.html
    chromium --headless --no-sandbox --disable-gpu --no-proxy-server --host-resolver-rules='MAP * ~NOTFOUND' \
        --user-data-dir="$PWD/browser" --virtual-time-budget=60000 --dump-dom "file://$PWD/loop.html" |
        sed -n '/<main>/,/<\/main>/p' >shown
    local event cpi
    for event in cycles instructions ref-cycles; do
        grep -q "aria-label=\"Rate of $event\"" shown
    done
    cpi=$(truecycle report skylake/loop-0.etl --json | jq -e .metrics.cpi.value)
    grep -qF "<span>CPI</span><strong>$(LC_ALL=C printf %.3f "$cpi")</strong>" shown
    grep -q '>By CPI</button>' shown
}
