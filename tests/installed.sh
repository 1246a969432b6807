#!/usr/bin/env bash
# installed.sh PREFIX: the installed program records and writes its page, away from the source.
set -euo pipefail
prefix=$(realpath "$1")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

cat >marked.c <<'END'
#include <truecycle/mark.h>
int main(void)
{
    truecycle_mark("installed");
    for (volatile long i = 0; i < 100000000; i++)
        ;
}
END
cc -g -I"$prefix/include" marked.c -o marked
"$prefix/bin/truecycle" record -q ./marked
[[ $("$prefix/bin/truecycle" report) == *main*marked* ]]
[[ $("$prefix/bin/truecycle" report --view marks) == *installed* ]]
grep -q 'class Timeline' "$(DISPLAY='' WAYLAND_DISPLAY='' "$prefix/bin/truecycle" view)"
test -s "$prefix/share/man/man1/truecycle.1"
test -s "$prefix/share/bash-completion/completions/truecycle"
grep -o '](docs/[^)#]*' "$prefix/share/doc/truecycle/README.md" | while read -r link; do
    test -s "$prefix/share/doc/truecycle/${link#??}"
done
echo "ok the installed program works"
