#!/usr/bin/env bash
# manual.sh PROGRAM >truecycle.1: makes the man page from the program's own help.
set -euo pipefail
export LC_ALL=C

cat <<'END'
.\" Made by docs/manual.sh.
.TH TRUECYCLE 1
.SH NAME
truecycle \- a sampling profiler that says when its own data cannot be trusted
.SH SYNOPSIS
.B truecycle
.I COMMAND
.RI [ OPTION ...]
.SH DESCRIPTION
Samples a program with a timer and CPU counters, unwinds its stacks as it runs, and writes an ETL trace.
Programs need no frame pointers and no rebuild.
Start with
.BR "truecycle record \-\- COMMAND" ,
then
.B truecycle report
or
.BR "truecycle view" .
.SH COMMANDS
END
for command in $("$1" --help | sed -n 's/^  \([a-z]*\) .*/\1/p'); do
    "$1" "$command" --help | sed -e 's/\\/\\e/g' -e 's/\[OPTION?\]/[OPTION...]/' -e 's/-/\\-/g' | awk '
        NR == 2 { sub(/^ +/, ""); print ".SS \"" $0 "\""; next }
        /^(Usage|(Help|Application) Options):|^$|\\-\\-help / { next }
        /^Examples:/ { print ".PP\nExamples:\n.EX"; examples = 1; next }
        examples { gsub(/\047/, "\\(aq"); print; next }
        /^  \\-/ { split($0, part, /  +/); print ".TP\n\\fB" part[2] "\\fR\n" part[3]; next }
        { print }
        END { if (examples) print ".EE" }'
done
cat <<'END'
.SH EXIT STATUS
0 when done, 1 if it could not be done, 2 for wrong usage, and 3 if
.BR check ", " doctor " or " "compare \-\-fail\-above"
found a problem.
With a command,
.BR record " and " stat
give that command's status or 128 + the signal that killed it, 125 for their own failure,
126 if it cannot be run, and 127 if it is not found.
.SH ENVIRONMENT
.TP
.B DEBUGINFOD_URLS
Servers from which debug files are fetched.
.TP
.B DEBUGINFOD_TIMEOUT
Seconds of silence after which they are given up; by default 10.
.TP
.B TRUECYCLE_MARKS
Set for a recorded command, so that its marks reach the recorder.
.TP
.B NO_COLOR
Turns colour off.
.SH SEE ALSO
.BR perf_event_open (2),
and the manual, which starts at
.I share/doc/truecycle/README.md
under the prefix that this program was installed in.
END
