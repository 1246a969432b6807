# Assertions on what truecycle prints. Each fails if truecycle does, if a figure that it compares is
# missing, or if there is nothing to judge. assertions.bats shows that.

# The status of an assertion that failed only because a measured time was outside its bounds.
MISSED_TIME=75

# shellcheck disable=SC2016
JQ_WORDS='def near($wanted; $margin): (. - $wanted | fabs) - $slack <= $margin;
    def all(items; test): [items | test] | length > 0 and all;
    def all(test): all(.[]; test);
    def row($name): first(.rows[] | select(.function == $name)) // {};
    def task_clock: .cpu_time_s.value + .stolen_time_s.value;
    def finding($code): if $guide | contains("\n### \($code)\n")
        then first(.findings[] | select(.code == $code)) // null
        else error("no finding has the code \($code)") end;'

# is_true FILTER SLACK [JQ OPTION...]: every bound in the filter is SLACK wider than it says.
is_true() {
    local filter slack=$2
    # jq orders null below every number, but does no arithmetic with it.
    # shellcheck disable=SC2016
    filter=$(perl -pe 's/"(?:\\.|[^"\\])*"(*SKIP)(*FAIL)|([<>])=?/($1 eq "<" ? " - " : " - -1 * ") . "\$slack $& 1 * "/ge' <<<"$1")
    [[ $1 != *.rows* && $1 != *'row('* ]] || filter="(objects | .rows | length > 0), ($filter)"
    shift 2
    [[ $(jq --argjson slack "$slack" --rawfile guide "${BASH_SOURCE[0]%/*}/../../docs/troubleshooting.md" \
        "$@" "$JQ_WORDS [$filter] | all(.)") == true ]]
}

# holds FILTER [JQ OPTION...]: the JSON on standard input must satisfy the filter.
holds() {
    local json filter=$1
    shift
    json=$(cat)
    is_true "$filter" 0 "$@" <<<"$json" && return
    echo "does not hold: $filter"
    head -c 6000 <<<"$json"
    if [[ $filter =~ _s[^a-z_]|_s$|share|samples|task_clock|weight ]] && is_true "$filter" 1e300 "$@" <<<"$json" 2>/dev/null; then
        return $MISSED_TIME
    fi
    return 1
}

# output_holds STATUSES FILTER ARGUMENT...: truecycle must end with one of the statuses, such as 0|3.
output_holds() {
    local json status=0 statuses=$1 filter=$2
    shift 2
    json=$(truecycle "$@") || status=$?
    [[ $status =~ ^($statuses)$ ]] || { echo "truecycle $* ended with status $status"; return 1; }
    holds "$filter" <<<"$json"
}

# report_holds FILTER [REPORT OPTION...]
report_holds() {
    output_holds 0 "$1" report --json "${@:2}"
}

# check_holds FILTER [CHECK OPTION...]
check_holds() {
    output_holds '0|3' "$1" check --json "${@:2}"
}

# rows_hold FILTER [EXPORT OPTION...]
rows_hold() {
    output_holds 0 "length != 0, ($1)" export --format json "${@:2}"
}

# stat_holds FILTER [STAT OPTION...]
stat_holds() {
    output_holds 0 "$1" stat --json "${@:2}"
}

# csv_holds FILTER [DELIMITER]: the CSV on standard input, as Python reads it: an array of arrays.
csv_holds() {
    /usr/bin/python3 -c 'import csv, json, sys
sys.stdin.reconfigure(newline="", encoding="utf-8")
json.dump(list(csv.reader(sys.stdin, delimiter=sys.argv[1], strict=True)), sys.stdout)' "${2:-,}" | holds "$1"
}

# share_of_stacks PATTERN LEAST [MOST]: in percent of the samples, by their folded lines.
share_of_stacks() {
    local status=0
    truecycle export --format folded --filter 'count:>0' >stacks.folded || return 1
    PATTERN=$1 awk -v least="$2" -v most="${3:-100}" -v missed_time=$MISSED_TIME '
        { all += $NF } $0 ~ ENVIRON["PATTERN"] { found += $NF }
        END { if (!all) exit 1
              share = 100 * found / all; print share " % match " ENVIRON["PATTERN"]
              if (share < least || share > most) exit found && most ? missed_time : 1 }' stacks.folded || status=$?
    ((status == 0)) || awk '{ print $NF, $0 }' stacks.folded | sort -rn | awk 'NR <= 8' | cut -c1-600
    return $status
}
