#!/usr/bin/env bats
# shellcheck disable=SC2016
load helpers

record_every_table() {
    compile busy.c split
    compile waiter.c waiter
    "$TRUECYCLE_BUILD/truecycle" record -q --waits --faults --backend sim:healthy \
        sh -c '"$0" mark --begin work; ./split 0.6; "$0" mark --end work; ./waiter' "$TRUECYCLE_BUILD/truecycle"
}

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    record_every_table
}

use_shared_trace() {
    cp "$BATS_FILE_TMPDIR/trace.etl" .
    SAMPLES=$(truecycle report --json | jq .samples)
}

@test "every table describes its columns, has them, and has them in the manual" {
    use_shared_trace
    for table in samples switches processes threads images faults marks counters; do
        names=$(truecycle export --table $table --list-columns --format json | jq -r 'map(.column) | join(",")')
        truecycle export --table $table --columns "$names" --limit 1 | csv_holds "(.[0] | join(\",\")) == \"$names\""
        for name in ${names//,/ }; do
            sed -n "/^### $table\$/,/^##/p" "$BATS_TEST_DIRNAME/../../docs/tables.md" | grep "\`$name\`"
        done
    done
    truecycle export --list-columns | grep -E '^weight +seconds +what it stands for'
}

@test "raw rows are the samples, and sums agree with the report" {
    use_shared_trace
    truecycle export --source timer | csv_holds "length == $SAMPLES + 1 and .[0] == [\"time\", \"cpu\", \"process\", \"pid\", \"tid\",
        \"thread\", \"source\", \"module\", \"function\", \"file\", \"line\", \"address\", \"stack\", \"count\", \"weight\"]"
    truecycle report --json >report.json
    truecycle export --format json --group-by function,module | holds '$report[0] as $report
        | (map(."weight:sum") | add | near($report.metrics.cpu_time_s.value; 0.005)) and (map(."count:sum") | add) == $report.samples
        and .[0].function == $report.rows[0].function and (.[0]."weight:sum" | near($report.rows[0].self_s; 1e-6))' \
        --slurpfile report report.json
    rows_hold 'map(.source) | sort == ["cycles", "instructions", "ref-cycles", "timer"]' --group-by source
    rows_hold ".[0].\"tid:count\" == $SAMPLES and .[0].\"process:unique\" >= 2 and .[0].\"time:min\" < .[0].\"time:avg\"
        and .[0].\"time:avg\" < .[0].\"time:max\"" --columns weight:sum,tid:count,process:unique,time:min,time:avg,time:max
    truecycle export --format json --table switches --group-by process | holds '$report[0].metrics as $m
        | (map(."wait_time_s:sum") | add | near($m.wait_time_s.value; 1e-6)) and (map(."cpu_time_s:sum") | add | near($m | task_clock; 0.02))' \
        --slurpfile report report.json
}

@test "sorting, limits, ranges and filters, with the options in any order" {
    use_shared_trace
    rows_hold 'map(.time) | length == 5 and . == (sort | reverse)' --sort time:desc --limit 5
    rows_hold 'map(.function) | . == sort' --sort function --group-by function
    rows_hold 'map(keys) | unique == [["function"]]' --columns function --group-by function --sort weight
    rows_hold 'map(.process) | unique | index("split") and (index("waiter") | not)' --range work work
    rows_hold 'length > 100 and all(.process == "waiter" and .time > 0.5 and (.stack | contains(";rival")))' \
        --filter '[Process Name]:="WAITER" time:>500ms AND NOT (stack:~!";rival" OR [cpu]:<0)'
    rows_hold 'map(.kind) | unique == ["child", "sleep"]' --source wait --filter 'kind:*"chi|sl.ep$"' --columns kind
    truecycle export --limit 3 --filter pid:\>0 trace.etl --columns time >a.csv
    truecycle export --columns time -i trace.etl --filter=pid:\>0 --limit=3 | cmp - a.csv
    report_holds 'row("rival").total_s > 0.5 and ([.rows[].module] | index("split") | not)' --filter 'thread:=rival'
}

@test "a mistake is told before the trace is read, and points at its place" {
    run -2 truecycle export absent.etl --filter '[pid]:=1 AND [functoin]:="x"'
    [[ $output == *"no column 'functoin'"* && ${lines[2]} == '               ^' ]]
    run -2 truecycle export absent.etl --filter 'time:>5 parsecs'
    run -2 truecycle export absent.etl --group-by pid --columns function
    [[ $output == *'function differs within a group'* ]]
    run -2 truecycle export absent.etl --columns function:sum
    run -2 truecycle export absent.etl --table nothing
    run -2 truecycle export absent.etl --table processes --tid 4
    run -2 truecycle export absent.etl --format folded --group-by pid
    run -2 truecycle export absent.etl --delimiter ab
}

@test "names survive CSV, and formulas and escapes stay text" {
    compile busy.c busy
    name=$'=1+2,"a"\e;\nb'
    cp busy "$name"
    record "./$name" 0.05
    truecycle export --table processes --columns process,pid | csv_holds ".[1][0] == \"'=1+2,\\\"a\\\"\\\\x1b;\\nb\""
    truecycle export --table processes --columns process,pid --delimiter ';' | csv_holds '.[1] | length == 2' ';'
    truecycle export --columns pid,tid --limit 1 -o rows.tsv
    head -1 rows.tsv | cmp - <(printf 'pid\ttid\r\n')
    truecycle export -o trace.db
    [[ $(sqlite3 trace.db 'SELECT process FROM processes') == "$name" ]]
}

@test "a closed pipe is quiet, and a file is whole or absent" {
    record_every_table
    truecycle export 2>said | head -1 || ((PIPESTATUS[0] == 141))
    (trap '' PIPE && truecycle export 2>>said | head -1) || (($? == 1))
    [[ ! -s said ]]
    echo before >rows.csv
    run -1 bash -c "trap '' XFSZ; ulimit -f 8; truecycle export -o rows.csv"
    [[ $output == "truecycle: cannot write 'rows.csv': File too large" && $(echo rows.csv*) == rows.csv && $(<rows.csv) == before ]]
    run -1 truecycle export -o nowhere/rows.csv
    ((${#lines[@]} == 1))
    run -2 on_terminal 80 -- truecycle export --format pprof
}

@test "an empty table says why" {
    record true
    run -0 --separate-stderr truecycle export --table switches --format json
    # shellcheck disable=SC2154
    [[ $output == '[]' && $stderr == *'record with --waits'* ]]
}

@test "flamegraph.pl draws the folded stacks" {
    use_shared_trace
    truecycle export --format folded --filter 'count:>0' | perl /usr/share/perl5/Devel/NYTProf/flamegraph.pl >flame.svg 2>said
    [[ ! -s said ]]
    drawn=$(tr -d , <flame.svg | sed -n 's/.*<title>all (\([0-9]*\) samples 100%).*/\1/p')
    rows_hold "map(.weight) | add / 0.001003 | near($drawn; 0.51)" --source timer --columns weight
    grep -F '<title>rival (' flame.svg
}

@test "go tool pprof reads every source, with lines, inlines, build ids and labels" {
    use_shared_trace
    truecycle export -o trace.pb.gz
    go tool pprof -raw trace.pb.gz >raw.txt 2>said
    [[ ! -s said ]]
    grep -Fx 'samples/count cpu/nanoseconds[dflt] cycles/count instructions/count ref-cycles/count wait/nanoseconds wall/nanoseconds faults/count' raw.txt
    grep -F "/waiter $(readelf -n "$BATS_FILE_TMPDIR/waiter" | awk '/Build ID/ { print $3 }') [FN][FL][LN][IN]" raw.txt
    go tool pprof -top -sample_index=samples trace.pb.gz | grep -F "of $SAMPLES total"
    go tool pprof -top -lines -tagfocus=thread=rival trace.pb.gz | grep -E 'churn .*spin.h:[0-9]+ \(inline\)'
    go tool pprof -top -cum -unit=ms -sample_index=wait -tagfocus=process=waiter trace.pb.gz | grep -E ' 2[0-9][0-9](\.[0-9]+)?ms .* by_sleeping'
}

@test "sqlite3 runs the manual's queries, and they agree with the report" {
    use_shared_trace
    truecycle export -o trace.sqlite
    [[ $(sqlite3 trace.sqlite "PRAGMA integrity_check; SELECT count(*) FROM samples WHERE source = 'timer'") == ok$'\n'"$SAMPLES" ]]
    sed -n '/^```sql$/,/^```$/{/```/d;p}' "$BATS_TEST_DIRNAME/../../docs/tables.md" | sqlite3 -bail -json trace.sqlite >answers.json
    total=$(truecycle report --json | jq '.rows[] | select(.function == "main" and .module == "split") | .total_s')
    holds 'length == 4 and all(length > 0) and (.[1][] | select(.function == "main" and .module == "split") | .total_s | near($total; 1e-6))' \
        --slurp --argjson total "$total" <answers.json
}

@test "weights of different sources are never added up" {
    compile busy.c busy
    record --backend sim:healthy -e cycles,instructions ./busy 0.2
    run -2 truecycle export --filter '[source]:<>instructions' --group-by process
    [[ $output == *'group by source too'* ]]
    rows_hold 'length == 1' --filter '[source]:=cycles' --group-by process
    rows_hold 'length == 2' --filter '[source]:<>instructions' --group-by process,source
    run -2 truecycle export --table threads --source cycles
}

@test "an option that takes one value is refused when it comes twice" {
    run -2 truecycle export --filter cpu:=0 --filter=cpu:=1
    [[ $output == *'give --filter only once; join its terms with AND'* ]]
    run -2 truecycle record -F99 --freq 100 true
    [[ $output == *'only once'* ]]
    run -2 truecycle export -outputfolder tables
    [[ $output == *'is --output-dir here'* ]]
}

@test "durations are those within the range" {
    record sh -c 'truecycle mark --begin nap; sleep 0.4; truecycle mark --end nap'
    local from until
    read -r from until < <(truecycle export --table marks --format json | jq -r '.[0].time | "\(. + 0.1)s \(. + 0.2)s"')
    rows_hold '.[0].duration_s | near(0.1; 1e-6)' --table marks --range "$from" "$until"
    rows_hold '.[0].duration_s | near(0.1; 1e-6)' --table processes --range "$from" "$until"
    truecycle export -o part.pb.gz --range "$from" "$until"
    go tool pprof -raw part.pb.gz | grep -E '^Duration: (100|99)'
}

@test "a selection without samples is said to be so, in each format of stacks" {
    record sleep 0.5
    for format in folded pprof firefox speedscope; do
        run -0 truecycle export --format $format --range 300ms 301ms -o out
        [[ $output == *'no sample matches the selection'* ]]
    done
}

@test "a replaced output keeps its mode, and /dev/stdout is appended to" {
    record true
    touch out.csv && chmod 600 out.csv
    truecycle export --table processes -o out.csv
    [[ $(stat -c %a out.csv) == 600 && -s out.csv ]]
    echo earlier >log
    truecycle export --table processes -o /dev/stdout >>log
    [[ $(head -1 log) == earlier && $(wc -l <log) == 3 ]]
}

@test "an interrupted export leaves no part of a file" {
    windows_sample net.4.5.2.x64
    truecycle export -o big.json &
    until compgen -G 'big.json*' >/dev/null; do :; done
    kill -TERM $! || true
    wait $! || true
    run ! compgen -G 'big.json.*'
}

@test "the weights of a counter's samples add up to its total, to the last digit" {
    compile busy.c busy
    record --backend sim:healthy ./busy 0.5
    total=$(truecycle report --json | jq '.metrics.cycles.value | floor')
    truecycle export --source cycles --group-by source --columns source,weight:sum | csv_holds ".[1] == [\"cycles\", \"$total\"]"
    rows_hold ".[0].\"weight:sum\" == $total" --source cycles --group-by source
}

@test "an empty selection is pointed out" {
    compile busy.c busy
    record ./busy 0.1
    run -0 truecycle report --filter function:=nonesuch
    [[ $output == *'no rows in this selection'* ]]
}
