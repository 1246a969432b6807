#!/usr/bin/env bats
# JavaScript by name, read from V8's heap. TRUECYCLE_NODE chooses the node to test.
# shellcheck disable=SC2016
load helpers

NODE=${TRUECYCLE_NODE:-node}
TIERS=$WORKLOADS/tiers.js
read -ra TURBOFAN <<<"--opt ${NO_MAGLEV:-}"
read -ra UNOPTIMISED <<<"--no-opt ${NO_MAGLEV:-}"

setup_file() {
    command -v "$NODE" >/dev/null || skip "needs node"
    need_x86
    # Loading them takes as long as the rest of node's start.
    unset NODE_EXTRA_CA_CERTS
    ! "$NODE" --no-maglev -e '' 2>/dev/null || export NO_MAGLEV=--no-maglev
}

# among_stacks WHOLE PART LEAST [EXPORT OPTION...]: of the samples that match one pattern, at least
# that many percent match the other too.
among_stacks() {
    truecycle export --format folded "${@:4}" >stacks.folded
    WHOLE=$1 PART=$2 awk -v least="$3" '
        $0 ~ ENVIRON["WHOLE"] { all += $NF; if ($0 ~ ENVIRON["PART"]) found += $NF; else other = $0 }
        END { print found + 0 " of " all + 0 " match " ENVIRON["PART"] "; not " other
              exit all < 10 || 100 * found < least * all }' stacks.folded
}

# The function spends its time on the line that ends with its name.
is_on_its_line() {
    report_holds "([.rows[].total_share // 0] | add) as \$all | .rows[] | select(.source // \"\" | endswith(\"// $1\"))
        | .total_share / \$all >= 0.9 and .file == \"$TIERS\"" --view annotate --function "$1"
}

has_lines() {
    among_stacks ';repeat' ';repeat(_.i.)?;outer(_.i.)?;middle(_.i.)?;inner' 85
    among_stacks ';inner' '^[^[]*;(_start|clone3?);.*;lines;repeat' 98
    is_on_its_line inner
    is_on_its_line middle
    is_on_its_line outer
}

@test "interpreted JavaScript has its functions, files and lines, and leaves no file behind" {
    record sh -c 'echo $$ >pid; exec "$@"' - "$NODE" "${UNOPTIMISED[@]}" --no-sparkplug "$TIERS" lines 200
    [[ $(echo *) == 'pid trace.etl' && ! -e /tmp/perf-$(<pid).map ]]
    has_lines
    check_holds 'finding("script-unnamed") == null'
    # The interpreter's frames are in the trace, and are shown on request.
    among_stacks ';inner' ';middle;[^;]+;inner' 98 --show-interpreter
}

@test "baseline code has its lines" {
    record "$NODE" "${UNOPTIMISED[@]}" --always-sparkplug "$TIERS" lines 200
    has_lines
    among_stacks ';inner' ';middle;inner' 98 --show-interpreter
}

@test "optimised code has its lines and its inlined functions, in a worker too" {
    record "$NODE" "${TURBOFAN[@]}" "$TIERS" worker 400
    has_lines
    among_stacks ';inner' ';inner_.i.' 30
}

@test "Maglev's code has its inlined functions, or says that it cannot tell them" {
    [[ -n ${NO_MAGLEV:-} ]] || skip "needs Maglev"
    record "$NODE" --maglev --no-opt "$TIERS" lines 200
    among_stacks ';repeat' ';repeat(_.i.)?;outer(_.i.)?;(middle(_.i.)?;inner|[a-z;]* .or inlined.)' 85
}

@test "closures that the collector moves are never taken for each other" {
    local tier
    for tier in --no-sparkplug --opt; do
        record -F 4000 "$NODE" --max-semi-space-size=1 "${UNOPTIMISED[@]}" "$tier" "$TIERS" garbage 200
        among_stacks 'Leaf' ';(red(_.i.)?;redLeaf|blue(_.i.)?;blueLeaf)' 97
        among_stacks 'Leaf' ';(red(_.i.)?;redLeaf|blue(_.i.)?;blueLeaf|.frames not read.;[a-z]*Leaf)' 100
    done
}

@test "code that has no frame yet, or none any more, keeps its caller" {
    local tier
    for tier in --no-sparkplug --always-sparkplug --opt; do
        record -F 4000 "$NODE" --no-turbo-inlining "${UNOPTIMISED[@]}" "$tier" "$TIERS" frames 120
        among_stacks ';(tiny|small)' ';repeat;calls;small' 99
        among_stacks ';calls.*;(tiny|Builtins_StoreIC)' ';small;tiny' 99
    done
}

@test "regular expressions and WebAssembly are named, under their callers" {
    record "$NODE" "$TIERS" foreign 250
    among_stacks ';matches' ';matches(_.i.)?;(Builtins_[A-Za-z]*;)*.regular expression. ' 80
    among_stacks ';assembly' ';assembly(_.i.)?;(Builtins_[A-Za-z]*;|.V8 stub.;)*.WebAssembly. ' 80
}

@test "namesakes stay apart, and lines are counted in any kind of text" {
    local loop='{ for (let i = 0; i < 1e5; i++) globalThis.sum ^= i; }'
    printf '// \342\202\254\r\n\r\nexports.work = function work() %s\r\n' "$loop" >wide.cjs
    cat >main.cjs <<END
function work() $loop
const made = require("vm").runInThisContext("\n".repeat(40) + "(function made() $loop)", "made.js");
const all = [work, require("./wide.cjs").work, made];
all.push(() => $loop);
all.push(() => $loop);
for (const end = Date.now() + 200; Date.now() < end; ) for (const each of all) each();
END
    record "$NODE" main.cjs
    rows_hold '[.[] | select(.module == "[javascript]") | "\(.function) \(.file // "" | sub(".*/"; "")) \(.line)"] as $seen
        | all("work:1 main.cjs 1", "work:3 wide.cjs 3", "made made.js 41", "<anonymous>:4 main.cjs 4",
            "<anonymous>:5 main.cjs 5"; IN($seen[]))'
}

@test "functions whose memory is used again are not taken for the ones before" {
    record -F 4000 "$NODE" --expose-gc --always-sparkplug "$TIERS" churn 400
    share_of_stacks ';callOdd.*;even[IO]|;callEven.*;odd[IO]' 0 0.3
    among_stacks ';call(Odd|Even)' 'Outer' 10
}

@test "a running node is read too" {
    "$NODE" "${TURBOFAN[@]}" "$TIERS" lines 5000 3>&- &
    local pid=$!
    wait_until awk '{ exit $14 < 30 }' "/proc/$pid/stat"
    record -p "$pid" --duration 200ms
    kill "$pid"
    has_lines
}

@test "a wait is under the JavaScript that waits" {
    record --waits "$NODE" "$TIERS" waits 200
    among_stacks 'AtomicsWait' ';waits;repeat;sleeps;' 85 --source wait
}

@test "the ptrace backend reads JavaScript too" {
    record --backend ptrace "$NODE" "${TURBOFAN[@]}" "$TIERS" lines 400
    among_stacks ';repeat' ';repeat(_.i.)?;outer(_.i.)?;middle(_.i.)?;inner' 85
}

@test "functions of one name in a minified line keep their own rows" {
    body='function t(n){let s=0;for(let i=0;i<n;i++)s+=Math.sqrt(i+s);return s}'
    echo "const a=$body,b=$body;for(const end=Date.now()+300;Date.now()<end;){a(30000);b(10000)}" >bundle.js
    record -- "$NODE" bundle.js
    report_holds '[.rows[] | select(.function | test("^t:1:[0-9]+$"))] | length == 2 and .[0].samples > .[1].samples'
}
