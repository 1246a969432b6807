#!/usr/bin/env bats
# The download, in a root that has only busybox.
load helpers

setup_file() {
    only_busybox
    copy_static_program
}

@test "busybox: the static program records and reports" {
    compile three_to_one.c three_to_one -static
    record ./three_to_one
    finds_three_to_one
    writes_every_format
}

@test "busybox: it says that it cannot ask debuginfod" {
    compile busy.c busy -static -s
    inside env DEBUGINFOD_URLS=file:///mnt/nothing truecycle record ./busy
    report_holds '.rows[0].tried | test("debuginfod: .*the static truecycle cannot load")' --view modules
}

@test "busybox: it reads profiles in UTF-16 and Latin-1, and names an encoding that it lacks" {
    record true
    for encoding in UTF-16 ISO-8859-1 windows-1252; do
        echo "<?xml version='1.0' encoding='$encoding'?><Größe/>" | iconv -f UTF-8 -t $encoding >$encoding.xml
        run -1 truecycle export --profile $encoding.xml
        [[ $encoding == windows-1252 || $output == *'not <Größe>'* ]]
    done
    [[ $output == *'Unsupported encoding'*windows-1252* ]]
    for encoding in UTF-16LE UTF-16BE; do
        printf '\xef\xbb\xbf{"Profiles": [{"Name": "p", "Traces": [{"Name": "Größe"}]}]}' |
            iconv -f UTF-8 -t $encoding >config.json
        run -1 truecycle export --config config.json
        [[ $output == *"asks for the trace 'Größe'"* ]]
    done
}

@test "busybox: --user finds the account and its groups without getent" {
    mkdir -p "$ROOT/etc"
    echo app:x:4000:4000::/:/bin/sh >"$ROOT/etc/passwd"
    echo logs:x:4001:app >"$ROOT/etc/group"
    [[ $(record --user app id -G) == '4000 4001' ]]
}

@test "busybox: the download has the licences of its libraries, and the source to link it again" {
    tar -xzf "$TRUECYCLE_BUILD"/packages/truecycle-*.tar.gz --strip-components 1
    cd share/doc/truecycle
    for name in glibc glib2.0 elfutils libunwind libiberty libxml2 libpfm4; do
        test -s licences/$name.copyright
        grep "^$name (= " licences/SOURCES
    done
    grep 'LESSER GENERAL PUBLIC LICENSE' licences/LGPL-2.1 licences/LGPL-3
    tar -tzf source.tar.gz | grep /packaging/static/no_modules.c
}
