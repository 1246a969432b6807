# Tests of what `./dev package` made. Each file has a root, in which `truecycle` then runs.
load ../cli/helpers

PACKAGING=$(realpath "$BATS_TEST_DIRNAME/../../packaging")
ROOT=$BATS_FILE_TMPDIR/root

inside() {
    "$PACKAGING/in_root.sh" "$ROOT" . "$@"
}

truecycle() {
    inside truecycle "$@"
}

# fresh_debian SUITE
fresh_debian() {
    "$PACKAGING/make_root.sh" "$1" "$TRUECYCLE_BUILD/roots/$1"
    cp -a "$TRUECYCLE_BUILD/roots/$1" "$ROOT"
}

# apt_install PACKAGE...
apt_install() {
    inside apt-get update -qq
    inside env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "$@" >/dev/null
}

only_busybox() {
    mkdir -p "$ROOT"/{bin,tmp}
    cp /bin/busybox "$ROOT/bin/"
    chroot "$ROOT" /bin/busybox --install -s /bin
}

# Nothing but the one file, as `docker cp` would bring it.
copy_static_program() {
    tar -xzf "$TRUECYCLE_BUILD"/packages/truecycle-*.tar.gz -C "$ROOT/bin" --strip-components 2 \
        --wildcards '*/bin/truecycle'
}

# finds_three_to_one [CHECK OPTION...]
finds_three_to_one() {
    truecycle check "$@"
    report_holds '.rows[0].function == "churn"
        and (row("three").total_share / (row("three").total_share + row("one").total_share) | near(0.75; 0.05))'
    share_of_stacks ';_start;.*;main;(three|one);leaf;churn_\[i\]' 90
    [[ $(truecycle report --view lines) == *spin.h:* ]]
    [[ $(truecycle report) == *churn*three_to_one* ]]
}

# Each of these needs a library of its own.
writes_every_format() {
    truecycle export --format sqlite -o trace.sqlite
    (($(sqlite3 trace.sqlite 'SELECT count(*) FROM samples') > 100))
    truecycle export --format pprof -o trace.pprof
    zcat trace.pprof | grep -ac three_to_one.c
    truecycle view -o page.html
    grep -q 'class Timeline' page.html
}
