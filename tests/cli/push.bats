#!/usr/bin/env bats
# record --push, against a server of our own on loopback.
# shellcheck disable=SC2016
load helpers

# serve [--tls] ANSWER...: sets URL.
serve() {
    rm -f port
    (exec -a "$SCRATCH/server" /usr/bin/python3 "$BATS_TEST_DIRNAME/otlp_server.py" "$@" >port 3>&-) &
    wait_until test -s port
    URL=http://127.0.0.1:$(<port)
    export no_proxy=127.0.0.1
    compile busy.c busy
}

requests_hold() {
    jq --slurp . requests.jsonl | holds "$@"
}

@test "each window is sent once, with the totals of report, its machine and its labels" {
    serve 200
    OTEL_RESOURCE_ATTRIBUTES='team=a%20b,zone=old' record --every 200ms -F 997 --push "$URL" --label zone=new=1 \
        -e page-faults:period=1 -- sh -c './busy 0.5 private-argument'
    requests_hold "length == $(find . -name 'trace.*.etl' | wc -l) and length >= 3"'
        and all(.path == "/v1development/profiles" and (.text | contains("private-argument") | not))
        and all(.[].profiles[]; .resource["service.name"] == "sh" and .resource["host.name"] == $host and .resource.team == "a b"
            and .resource.zone == "new=1" and .resource["host.cpu.model.name"] == $report.cpu and .attributes["truecycle.verdict"] != null)
        and ([.[].profiles[].id] | length == (unique | length))
        and any(.[0].profiles[]; .type == "page-faults")
        and ([.[1].profiles[] | select(.type == "cpu").samples[].value] | add / 1e9 | near([$report.rows[].self_s] | add; 1e-6))
        and ([.[1].profiles[] | select(.type == "cpu").samples[] | select(.functions[0] == "churn" and (.functions | index("main"))).value]
            | add / 1e9 | near($report | row("churn").self_s; 1e-6))' \
        --arg host "$(uname -n)" --argjson report "$(truecycle report --json --limit 0 trace.2.etl)"
}

@test "time without samples goes too, and command lines only when asked" {
    serve 200
    OTEL_SERVICE_NAME=shop record --every 10s --push "$URL/own/path" --push-command-lines ./busy 0.03
    requests_hold '.[0].path == "/own/path" and (.[0].profiles[0] | .resource["service.name"] == "shop"
        and .attributes["truecycle.verdict"] == "bad" and .samples[0].functions == ["[short processes]"]
        and .samples[0].attributes["process.command_line"] == "./busy 0.03")'
}

@test "429, 503 and a broken connection are tried again, after the time that the server asks for" {
    serve 429:1 503 hang-up 200
    run -0 truecycle record --every 10s --push "$URL" ./busy 0.02
    [[ $output == *'HTTP 429'* && $output == *'sent 1 window'* ]]
    requests_hold 'map(.answer) == ["429:1", "503", "hang-up", "200"] and .[1].time - .[0].time >= 0.99
        and (map(.text) | unique | length) == 1'
}

@test "400 and a partial success are counted and said, and not sent again" {
    serve 400 partial 200
    run -0 record --every 100ms --push "$URL" ./busy 0.35
    [[ $output == *'rejected window 1 (HTTP 400)'* && $output == *'rejected window 2 (1 of its profiles: too \x1b[2J old)'* ]]
    [[ $output == *'2 rejected'* ]]
    requests_hold "length == $(find . -name 'trace.*.etl' | wc -l)"
}

@test "while the server is down, windows wait within --retain, and the next start sends them" {
    serve 429:600
    run -0 record --every 100ms --retain 3 --push "$URL" ./busy 0.75
    last=$(find . -name 'trace.*.etl' | cut -d. -f3 | sort -n | tail -n 1)
    [[ $output == *"$((last - 3)) dropped; 3 left on disk"* ]]
    pkill -f "^$SCRATCH/server" && rm requests.jsonl
    serve 200
    run -0 truecycle record --every 10s --push "$URL" true
    [[ $output == *'sent 4 windows'* ]]
    requests_hold '[.[].profiles[0].start] | length == 4 and . == sort'
}

@test "a slow server holds up no window, and its time-out is the standard variable" {
    serve slow 200
    OTEL_EXPORTER_OTLP_TIMEOUT=60000 OTEL_EXPORTER_OTLP_PROFILES_TIMEOUT=1200 truecycle record -q --every 100ms --push "$URL" \
        -- sh -c 'until [ -e trace.5.etl ]; do sleep 0.05; done; wc -l <requests.jsonl >meanwhile' 2>said
    (($(<meanwhile) == 1))
    grep -q 'Timeout was reached' said
    requests_hold 'length >= 7 and .[0].text == .[1].text'
}

@test "a signal during the last send ends the sender too, and the next start sends the window" {
    serve slow 200
    OTEL_EXPORTER_OTLP_TIMEOUT=60000 truecycle record -q --every 10s --push "$URL" true 2>said 3>&- &
    wait_until test -s requests.jsonl
    sender=$(pgrep -P $! truecycle-push)
    wait_until sh -c "! pgrep -P $! truecycle-write"
    kill -TERM $!
    wait $! || true
    [[ ! -e /proc/$sender ]]
    grep -q 'The next start sends the rest' said
    record --every 10s --push "$URL" true
    requests_hold 'length == 3 and .[0].text == .[1].text'
}

@test "TLS is verified, with the certificate that the variable names" {
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=test \
        -addext subjectAltName=IP:127.0.0.1 -keyout server.key -out server.pem 2>/dev/null
    serve --tls 200
    truecycle record -q --every 10s --push "${URL/http/https}" true 2>said 3>&- &
    wait_until grep -q 'cannot send window 1 .*certificate' said
    pkill -KILL -P $! truecycle-push
    wait $!
    [[ ! -e requests.jsonl ]]
    OTEL_EXPORTER_OTLP_CERTIFICATE=server.pem OTEL_EXPORTER_OTLP_COMPRESSION=none record --every 10s --push "${URL/http/https}" true
    requests_hold 'length == 2 and .[0].headers["Content-Encoding"] == null'
}

@test "credentials reach the server, and no trace or message" {
    serve echo
    export OTEL_EXPORTER_OTLP_HEADERS='Authorization=Bearer%20secret-token, X-Scope-OrgID=shop'
    url="${URL/\/\////user:secret-word@}?key=secret-query"
    run -0 truecycle record --every 10s --push "$url" sh -c 'true' "$url"
    [[ $output == *'bad Bearer [hidden]'* && $output != *secret* ]]
    run -0 truecycle dump trace.1.etl
    [[ $output == *'[hidden]'* && $output != *secret* ]]
    requests_hold '.[0].headers | .Authorization == "Bearer secret-token" and .["X-Scope-OrgID"] == "shop"'
    OTEL_EXPORTER_OTLP_HEADERS='A=secret%0d%0aB: c' run -2 truecycle record --every 10s --push "$url" true
    [[ $output == *OTEL_EXPORTER_OTLP_HEADERS* && $output != *secret* ]]
}

@test "wrong settings for --push are refused before anything runs" {
    while IFS='|' read -r options complaint; do
        # shellcheck disable=SC2086
        run -2 truecycle record $options touch ran
        [[ $output == *"$complaint"* && ! -e ran ]]
    done <<'END'
--push http://127.0.0.1:1|go with --every
--every 1s --push collector:4318|starts with http://
--every 1s --push file:///etc/passwd|starts with http://
--every 1s --label a=b|go with --push
--every 1s --push http://127.0.0.1:1 --label zone|KEY=VALUE
END
}

@test "a service keeps its name after an exec, and each attached process is one of its own" {
    serve 200
    cp busy other
    record --every 100ms -F 997 --push "$URL" sh -c './busy 0.1; exec ./other 0.2'
    requests_hold '[.[].profiles[].resource["service.name"]] | unique == ["sh"]'
    rm requests.jsonl
    "$PWD/busy" 20 3>&- &
    first=$!
    "$PWD/other" 20 3>&- &
    record --every 10s --duration 200ms -F 997 --push "$URL" -p $first,$!
    requests_hold '[.[].profiles[].resource["service.name"]] | unique == ["busy", "other"]'
}

@test "a window that cannot be read is counted, and a number that no window had is not" {
    serve 429:600 200
    record --every 10s --push "$URL" true
    truncate -s 100 trace.1.etl && touch trace.20261230.etl
    run -0 record --every 10s --push "$URL" true
    [[ $output == *'cannot send trace.1.etl'* && $output == *'sent 1 window'*'2 unreadable'* && $output != *dropped* ]]
}
