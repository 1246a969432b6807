# Tests that need a kernel of their own. A file's guests run first; its tests then read their files.
load ../cli/helpers

setup() {
    cd "$BATS_FILE_TMPDIR" || return
    PATH=$TRUECYCLE_BUILD:$PATH
}

teardown() {
    :
}

# guest [BOOT OPTION...] <SCRIPT
guest() {
    "$BATS_TEST_DIRNAME/boot.sh" "$TRUECYCLE_BUILD" --files "$BATS_FILE_TMPDIR" "$@" -- sh -c "$(cat)"
}

# guest_in MODEL [BOOT OPTION...] <SCRIPT: its files arrive in a directory of that name.
guest_in() {
    guest --files "$BATS_FILE_TMPDIR/$1" --cpu "$@"
}
