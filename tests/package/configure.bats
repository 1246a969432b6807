#!/usr/bin/env bats
# What configure tells someone who should take the download.
load helpers

@test "configure: it names a library that is too old, and points to the download" {
    printf '%s\n' 'Name: libdw' 'Description: an older one' 'Version: 0.187' >libdw.pc
    PKG_CONFIG_PATH=$PWD run -1 "$PACKAGING/../configure" --quiet
    [[ $output == *'libdw is 0.187, and must be 0.188 or newer'*docs/install.md* ]]
    [[ $output != *libelf* ]]
}
