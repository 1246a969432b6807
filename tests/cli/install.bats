#!/usr/bin/env bats
# What is installed beside the program, and traces of released formats.
# shellcheck disable=SC2016
load helpers

SOURCE=$(realpath "$BATS_TEST_DIRNAME/../..")

# completed WORD...: the completions of the last word.
completed() {
    # shellcheck source=completion/truecycle
    source "$SOURCE/completion/truecycle"
    COMP_WORDS=(truecycle "$@") COMP_CWORD=$# COMPREPLY=()
    _truecycle truecycle "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
    echo "${COMPREPLY[*]}"
}

@test "install: the man page is what the program's help gives today" {
    "$SOURCE/docs/manual.sh" truecycle | diff - "$TRUECYCLE_BUILD/truecycle.1"
}

@test "install: each command has examples, and all its options are in the manual" {
    [[ $(truecycle --version) == 'truecycle '[0-9]* ]]
    for command in $(completed '' | sed 's/ --.*//'); do
        truecycle "$command" --help >usage
        grep -A1 '^Examples:' usage | grep truecycle
        while read -r option; do
            grep -qE -- "(${option//, /|})\b" "$SOURCE/docs/commands.md" || { echo "$command $option"; false; }
        done < <(sed -n 's/^  \(\(-., \)\?--[a-z-]*\).*/\1/p' usage)
    done
}

@test "install: bash completes commands, options and their values" {
    [[ $(completed re) == 'record report' ]]
    [[ $(completed record --wa) == --waits ]]
    [[ $(completed record -- slee) == *sleep* ]]
    [[ $(completed stat slee) == *sleep* ]]
    [[ $(completed record --waits -o x.etl --backend = sim : penryn slee) == *sleep* ]]
    [[ -z $(completed record -o slee) && -z $(completed record ls --) ]]
    [[ $(completed record --backend p) == "perf ptrace" ]]
    [[ $(completed report --view = lo) == locks ]]
    [[ $(completed stat --backend sim : p) == penryn ]]
    [[ $(completed list --cpu zen3,pen) == zen3,penryn && -z $(completed report --view tree,lo) ]]
    [[ $(completed check --allow short) == short-processes ]]
    for pair in 'report --view' 'export --table' 'export --format'; do
        read -r command option <<<"$pair"
        run -2 truecycle "$command" "$option" none
        choices=$(completed "$command" "$option" '')
        [[ $(tr -cs '[:lower:]' '\n' <<<"${output##*from}" | grep -cxF "${choices// /$'\n'}") -ge $(wc -w <<<"$choices") ]]
    done
}

@test "install: a trace of format 2 reads whole, with each sample's own period" {
    cp "$SOURCE/tests/traces/format-2.etl" trace.etl
    truecycle dump | grep ' Truecycle/Format Version=2 '
    report_holds '[.rows[] | [.function, .samples, .self_s]] == [["g_strsplit", 30, 0.3], ["g_strv_length", 100, 0.1]]'
    check_holds '.verdict == "good"'
    [[ $(truecycle export --format folded) == $'server;g_strsplit 300\nserver;g_strv_length 100' ]]
}

@test "install: a trace of format 1 reads whole" {
    cp "$SOURCE/tests/traces/format-1.etl" trace.etl
    truecycle export --format folded --filter 'count:>0' | diff - "$SOURCE/tests/traces/format-1.folded"
    truecycle dump --counts --json | holds '. == $kept[0]' --slurpfile kept "$SOURCE/tests/traces/format-1.json"
    check_holds 'finding("damaged") == null and finding("unfinished") == null and .simulated'
    report_holds '.rows[0].lock == "index_lock"' --view locks
    report_holds '.rows[0].text == "begun"' --view marks
    report_holds '.metrics.cpi.value > 0 and .metrics.major_faults.value > 0'
}
