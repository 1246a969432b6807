#!/usr/bin/env bats
# A report that does not name the program's functions is not good, and its remedy fits the program.
# shellcheck disable=SC2016
load helpers

# remedies_lack PATTERN
remedies_lack() {
    truecycle report --json | holds 'all(.findings[]; .remedy | test($pattern) | not)' --arg pattern "$1"
}

@test "the summary gives the CPU time in named functions, and over half without is degraded" {
    compile busy.c named
    compile busy.c stripped -s
    record sh -c './named 0.6; ./stripped 0.4'
    check_holds '(.named_time | near(0.6; 0.04)) and .verdict == "good"'
    truecycle report | grep -E '^Names +(5[6-9]|6[0-4])\.[0-9] % of the CPU time'
    record sh -c './named 0.4; ./stripped 0.6'
    check_holds '(.named_time | near(0.4; 0.04)) and finding("symbols-missing").severity == "degraded"'
    truecycle check --allow symbols-missing
}

@test "Python without its frames is degraded, and gets Python's remedy" {
    record --no-runtimes /usr/bin/python3 "$WORKLOADS/interpreter.py" 0.5
    check_holds 'finding("script-unnamed") | .severity == "degraded" and .share > 0.7 and (.remedy | contains("-X perf"))'
    remedies_lack 'java|-XX|node'
}

@test "a script that only starts native work is good" {
    compile busy.c libwork.so -shared -fPIC
    record /usr/bin/python3 -c 'import ctypes; ctypes.CDLL("./libwork.so").work(ctypes.c_double(1))'
    check_holds '.verdict == "good"'
}

@test "generated code in Python does not get Java's flags" {
    need_x86
    generate() {
        record /usr/bin/python3 -c 'import ctypes, mmap, sys
page = mmap.mmap(-1, 4096, prot=7)
page.write(bytes.fromhex(sys.argv[1]))
ctypes.CFUNCTYPE(None, ctypes.c_long)(ctypes.addressof(ctypes.c_char.from_buffer(page)))(10**9)' "$1"
    }
    generate '55 31ed 48ffcf 75fb 5d c3' # a loop that keeps no frame pointer
    share_of_stacks '_start;.*;ffi_call;.*;.jit.' 70
    generate '5e 55 31ed 48f7d6 48ffcf 75fb 48f7d6 5d ffe6' # the same with its return address hidden
    check_holds '.verdict == "degraded" and (finding("stacks-broken").remedy | contains("code that it generates"))'
    check_holds 'finding("stacks-broken").message | contains("most stop in [jit]")'
    remedies_lack 'java|-XX|-X perf|sudo'
}

@test "Node without its functions' names is degraded, and good with the flags that it is given" {
    record --no-runtimes node "$WORKLOADS/sorter.js"
    check_holds 'finding("script-unnamed") | .severity == "degraded" and (.message | contains("JavaScript"))'
    remedies_lack 'java |-XX'
    flags=$(truecycle report --json | jq -r '.findings[] | select(.code == "script-unnamed").remedy' | grep -oE -- '--(perf|interpreted)[a-z-]+')
    # shellcheck disable=SC2086
    rm "/tmp/perf-$(record --no-runtimes node $flags "$WORKLOADS/sorter.js").map"
    check_holds 'finding("script-unnamed") == null and .named_time > 0.8'
}

@test "Perl is an interpreter too" {
    record perl -e 'my %h; $h{$_ % 1000} += sqrt for 1 .. 5e6'
    check_holds 'finding("script-unnamed") | .severity == "degraded" and (.message | contains("Perl"))'
}
