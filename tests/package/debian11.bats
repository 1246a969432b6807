#!/usr/bin/env bats
# The download in Debian 11, whose C library and its modules are older than those linked in.
load helpers

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    fresh_debian bullseye
    apt_install libnss-extrausers locales
    copy_static_program
}

@test "Debian 11: the static program records and reports" {
    compile three_to_one.c three_to_one -static
    record ./three_to_one
    finds_three_to_one
    writes_every_format
}

@test "Debian 11: stacks lead through the system's own libraries" {
    # shellcheck disable=SC2016
    record perl -e '$sum += $_ for 1 .. 2e7'
    share_of_stacks ';__libc_start_main;main;perl_run;Perl_runops_standard' 90
}

@test "Debian 11: --user finds an account and groups that only a name service knows" {
    sed -i -E 's/^(passwd|group):.*/\1: files extrausers/' "$ROOT/etc/nsswitch.conf"
    echo app:x:4000:4000::/:/bin/sh >"$ROOT/var/lib/extrausers/passwd"
    echo logs:x:4001:app >"$ROOT/var/lib/extrausers/group"
    [[ $(record --user app id -G) == '4000 4001' ]]
    [[ $(record --user 4000 id -G) == '4000 4001' ]]
    run -125 record --user absent true
    [[ $output == *"there is no user 'absent'"* ]]
}

@test "Debian 11: messages are whole in a Latin-1 locale" {
    inside localedef -i de_DE -f ISO-8859-1 de_DE
    run -1 inside env LANG=de_DE truecycle report absent.etl
    [[ $output == 'truecycle: '*'No such file or directory'* ]]
}
