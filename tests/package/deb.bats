#!/usr/bin/env bats
# The .deb, installed in a minimal root of this machine's release.
load helpers

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    fresh_debian "$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)"
    cp "$TRUECYCLE_BUILD"/packages/truecycle_*.deb "$ROOT/tmp/truecycle.deb"
    apt_install /tmp/truecycle.deb
}

@test "deb: it brings its libraries and no compiler, records and reports" {
    run -1 inside sh -c 'command -v cc gcc || exit 1'
    compile three_to_one.c three_to_one
    record ./three_to_one
    finds_three_to_one
    writes_every_format
}

@test "deb: it has the manual, the completion and the header, and is removed without a trace" {
    files=(bin/truecycle share/man/man1/truecycle.1.gz share/bash-completion/completions/truecycle
        include/truecycle/mark.h share/doc/truecycle/{docs/guide.md,licences/libiberty.copyright})
    for file in "${files[@]}"; do
        test -s "$ROOT/usr/$file"
    done
    [[ -z $(inside dpkg --verify truecycle) ]]
    inside dpkg --purge truecycle
    [[ -z $(find "$ROOT/usr" -name '*truecycle*') ]]
}
