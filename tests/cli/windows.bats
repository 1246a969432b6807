#!/usr/bin/env bats
# Traces that Windows wrote, and made-up ones for the records that those lack.
# shellcheck disable=SC2016
load helpers

@test "the samples table has the figures that are published beside the file" {
    windows_sample net.4.5.2.x64
    expected=$TRUECYCLE_SAMPLES/etl-samples/net.4.5.2.x64.expected.json
    truecycle export --format json --group-by process,pid --filter 'tid:<>0' |
        holds '(map({key: "\(.process) (\(.pid))", value: ."count:sum"}) | from_entries) == $wanted[0].samples.by_process_without_tid_0' \
            --slurpfile wanted "$expected"
    rows_hold '.[0] | .process == "Idle" and ."count:sum" == 73313' --group-by process
    rows_hold 'length == 3 and (.[0] | (.time | near(0.029446; 1e-6)) and .cpu == 7 and .pid == 4 and .tid == 584
        and .address == "0xffffffffffd03003") and .[2].address == "0xfffff80021434313"' \
        --filter idle:=false --limit 3
    rows_hold 'length == 153 and (map(select(.file == null)) | length) < 20' --table faults
    rows_hold 'length == 33' --table processes
    rows_hold 'map(select(.start_s)) | length == 35' --table images
}

@test "Idle is in no ranking" {
    windows_sample net.4.5.2.x64
    for view in processes threads usage; do
        report_holds 'all(.rows[]; .process != "Idle" and .thread != "Idle")' --view $view
    done
    report_holds '.samples == 6320 and .rows[0].self_s < 5 and finding("samples-stop") == null'
    truecycle export --format folded | awk '{ sum += $NF } END { exit sum != 6320 }'
    truecycle export -o trace.pprof
    go tool pprof -top -sample_index=samples trace.pprof | grep -F 'of 6320 total'
    cp trace.etl again.etl
    truecycle compare --json trace.etl again.etl | holds '.metrics.cpu_time_s[1].ratio == 1'
}

@test "switches, with 32-bit stacks and the rundown at the end" {
    windows_trace switches
    rows_hold '(map(select(.tid == 42 and .count == 1)) | length == 10 and (.[1] | .process == "app.exe" and .cpu == 1
            and .wait_time_s == 0.08 and .inactive_time_s == 0.002 and .cpu_time_s == 0.018 and .waker_tid == 41
            and .stack == "app.exe+0x20;app.exe+0x50" and .waker_stack == "app.exe+0x10;app.exe+0x30"))
        and any(.process == "Idle" and .idle) and any(.tid == 41 and .kind == "sleep")' --table switches
    report_holds '(.metrics.cpu_time_s.value | near(0.78; 1e-6)) and [.rows[:2][].tid] == [41, 42]
        and (.busy_cpus[2].time_s | near(0.08; 1e-4))' --view threads
    report_holds 'row("app.exe+0x50").self_s | near(0.77; 1e-6)' --source wait
}

@test "counter samples, with stacks in parts" {
    windows_trace counters
    report_holds 'row("app.exe+0x20").total_events == 300 * 4096 and [.findings[].code] == ["symbols-missing"]'
    rows_hold '. == [{source: "CacheMisses", stack: "app.exe+0x20;app.exe+0x70;[unknown]", "count:sum": 300, "weight:sum": 1228800}]' \
        --group-by source,stack --source cache-misses
}

@test "check says why there are no samples" {
    windows_trace off
    check_holds '.verdict == "bad" and (finding("no-samples").message | contains("never enabled"))'
    windows_trace silent
    check_holds '.verdict == "bad" and (finding("no-samples").message | contains("enabled, but no sample arrived"))'
    windows_trace stop
    check_holds '.verdict == "bad" and (finding("samples-stop") | .from_s == 0.3 and (.message | contains("stop at 300 ms")))'
    windows_sample ShutdownPerfDiagLogger
    check_holds 'finding("no-samples").message | contains("never enabled")'
}

@test "interrupts have one name, and WPA's way to name a process works in a filter" {
    windows_sample net.4.5.2.x64
    truecycle export --format folded | cut -d';' -f1 | sort -u >names
    grep -Fx '[interrupts]' names
    run ! grep -x Idle names
    report_holds '[.rows[].samples] | add == 105' --view processes --process '[interrupts]'
    rows_hold 'length > 5 and all(.process != "Idle")' --filter 'NOT [Process]:="Idle (0)"' --group-by process
    rows_hold '.[0] | (."address:min" | length) < 18 and (."address:max" | startswith("0xffff"))' --columns address:min,address:max
}
