#!/usr/bin/env bats
# record --push, against the Collector's real receiver. `./dev collector-test` builds and runs it.
# shellcheck disable=SC2016
load ../cli/helpers

@test "the Collector decodes every function's total as report gives it" {
    port=$(/usr/bin/python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
    (exec -a "$SCRATCH/receiver" "$TRUECYCLE_BUILD/collector/receiver" "127.0.0.1:$port" >decoded.jsonl 3>&-) &
    wait_until bash -c ": </dev/tcp/127.0.0.1/$port"
    no_proxy=127.0.0.1 run -0 truecycle record --every 1h -F 997 -e page-faults --waits --label zone=a \
        --push "http://127.0.0.1:$port" -- c++ -O1 -c "$WORKLOADS/templates.cpp"
    [[ $output == *'sent 1 window'* ]]
    for pair in cpu:timer:self_s:1e9 off_cpu:wait:self_s:1e9 page-faults:page-faults:self_events:1; do
        IFS=: read -r type source column unit <<<"$pair"
        truecycle report trace.1.etl --json --limit 0 --source "$source" >report.json
        jq --slurp . decoded.jsonl | holds 'map(select(.type == $type))
            | all(.resource.zone == "a" and .resource["service.name"] == "c++" and .profile["truecycle.verdict"] == $report[0].verdict)
            and ((group_by(.functions[0]) | map({key: .[0].functions[0], value: {sum: map(.value) | add, count: length}}) | from_entries) as $found
                | $report[0].rows | map(select(.[$column] > 0)) | group_by(.function) | length == ($found | length)
                    and all(.[0].function as $name | (map(.[$column]) | add) * $unit - $found[$name].sum | fabs <= $found[$name].count))' \
            --arg type "$type" --arg column "$column" --argjson unit "$unit" --slurpfile report report.json
    done
}
