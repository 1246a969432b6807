#!/usr/bin/env bats
# top, in tmux and into a pipe.
# shellcheck disable=SC2016
load helpers

screen() {
    LC_ALL=C.UTF-8 tmux -u -S "$SCRATCH/tmux" -f /dev/null "$@" 3>&-
}

shows() {
    screen capture-pane -p >shown
    grep -Eq "$1" shown
}

await() {
    wait_until shows "$1" || { cat shown && false; }
}

# start COMMAND: the shell then says how the terminal was left, and the session ends with the test.
start() {
    screen new-session -d -x 100 -y 20 -c "$SCRATCH" "trap : INT; before=\$(stty -g); echo earlier text; $1
        echo status \$?; [ \"\$before\" = \"\$(stty -g)\" ] && echo restored; while [ -d $SCRATCH ]; do sleep 0.2; done"
}

start_two_programs() {
    compile busy.c early -DBUSY=early_work && compile busy.c late -DBUSY=late_work
    start "truecycle top --interval 200ms $* -- sh -c '$PWD/early 30 & echo printed; exec $PWD/late 30'"
    await 'churn +early'
    await 'churn +late'
}

is_restored() {
    await "^status $1\$"
    await '^restored$'
    screen capture-pane -p -S - >shown
    grep -q '^earlier text$' shown
    [[ $(screen display -p '#{alternate_on} #{cursor_flag}') == '0 1' ]]
}

@test "keys sort, search, open callers, choose a process and pause" {
    start_two_programs
    shows '^Verdict '
    shows 'Last .* CPUs busy'
    shows '^ +Self +Total +Function +Module'
    screen send-keys s
    await 'Functions by total'
    screen send-keys / L A T E _ w Enter
    await "matching 'LATE_w'"
    shows late_work
    run ! shows early_work
    screen send-keys Enter
    await 'Callers of late_work'
    shows '% +work +late'
    screen send-keys Enter
    await 'Callers of work'
    screen send-keys Escape
    await 'Callers of late_work'
    screen send-keys p / e a r Enter
    await "Processes, matching 'ear'"
    screen send-keys Enter
    await 'in early [0-9]+'
    shows early_work
    run ! shows late_work
    screen send-keys Space
    await '^\[paused\]'
    cp shown paused
    sleep 0.5
    shows .
    cmp shown paused
    screen send-keys Space
    wait_until sh -c "! tmux -S $SCRATCH/tmux capture-pane -p | grep -q paused"
}

@test "it saves the recent past, survives a resize, and leaves the terminal and the command's output" {
    start_two_programs --last 300ms
    sleep 0.6
    screen send-keys w
    await 'wrote top.1.etl'
    report_holds '.metrics.elapsed_s.value > 0.6 and row("late_work").total_share > 0.2 and finding("unfinished") == null' --limit 0 top.1.etl
    screen resize-window -x 9 -y 2
    sleep 0.3
    screen resize-window -x 450 -y 20
    screen send-keys j
    await '^.{120,}Module'
    run ! shows '^printed'
    screen send-keys q
    is_restored 0
    run ! grep -E 'Function|churn' shown
    shows '^printed$'
    run ! pgrep -f "^$PWD/late"
}

@test "a saved trace has its names even if they were late, and leaving waits for them" {
    compile busy.c early && compile busy.c late -DBUSY=late_work
    echo 'until pkill -STOP -P $PPID truecycle-names; do ./early 0.003; done; exec ./late 30' >script
    start "cd $PWD; truecycle top --interval 200ms -- sh script"
    await 'late\+0x'
    screen send-keys w q
    sleep 0.5
    pkill -CONT -x -s "$(screen display -p '#{pane_pid}')" truecycle-names
    is_restored 0
    report_holds 'row("late_work").total_share > 0.2 and finding("unfinished") == null' --limit 0 top.1.etl
    grep -q 'wrote top.1.etl' shown
}

@test "a saved trace reaches up to the key, and not only to the last table" {
    compile busy.c early && compile busy.c late -DBUSY=late_work
    echo './early 0.1; until [ -e go ]; do sleep 0.02; done; ./late 0.1; touch over; exec sleep 30' >script
    start "cd $PWD; truecycle top --interval 2s -- sh script"
    await 'churn +early'
    touch go
    wait_until test -e over
    screen send-keys w q
    is_restored 0
    report_holds 'row("late_work").total_share > 0.1' --limit 0 top.1.etl
}

@test "the terminal is restored after Ctrl-C, and whichever of its processes is killed" {
    compile busy.c busy
    "$PWD/busy" 30 3>&- &
    for ending in 'C-c 0' 'truecycle-top 1' 'truecycle 137'; do
        start "truecycle top --interval 100ms -p $!"
        await 'churn +busy'
        if [[ $ending == C-c* ]]; then
            screen send-keys C-c
        else
            pkill -KILL -x -s "$(screen display -p '#{pane_pid}')" "${ending% *}"
        fi
        if [[ $ending == 'truecycle 137' ]]; then # the shell goes on at once, so its lines may be gone
            wait_until sh -c "[ \"\$(tmux -S $SCRATCH/tmux display -p '#{alternate_on} #{cursor_flag}')\" = '0 1' ]"
        else
            is_restored "${ending#* }"
        fi
        screen kill-server
        wait_until sh -c "! tmux -S $SCRATCH/tmux has-session"
    done
}

@test "with counters it shows CPI, and a name cannot command the terminal" {
    compile busy.c $'a\e]2;taken\ab'
    start "truecycle top --interval 200ms --backend sim:healthy -- $PWD/a*b 30"
    await 'churn +a\\x1b'
    shows 'CPI [0-9.]+, simulated'
    [[ $(screen display -p '#{pane_title}') != taken ]]
}

@test "into a pipe it prints plain tables, until the command or the reader ends" {
    compile busy.c busy
    run -7 --separate-stderr truecycle top --interval 150ms --last 300ms --limit 2 sh -c './busy 0.7; echo printed; exit 7'
    (($(grep -c '^Verdict ' <<<"$output") >= 3 && $(grep -Ec '% +[0-9]+ +churn +busy' <<<"$output") >= 3))
    # shellcheck disable=SC2154
    [[ $output != *$'\e'* && $output != *$'\n'printed* && $stderr == printed ]]
    timeout 20 truecycle top --interval 100ms "$PWD/busy" 60 | head -n 1
    [[ -z $(find . -name '*.etl') ]]
}

@test "it holds only the end of much output, and says that it waits for a command that will not end" {
    touch going
    start "truecycle top --interval 100ms sh -c 'trap \"\" TERM; yes | head -c 50000000; echo last line; while [ -e going ]; do sleep 0.05; done'"
    await Verdict
    log=/proc/$(pgrep -x -o -s "$(screen display -p '#{pane_pid}')" truecycle)/fd/2
    wait_until sh -c "[ \$(stat -L -c %s $log) -gt 50000000 ] && [ \$(stat -L -c %b $log) -lt 8000 ]"
    screen send-keys q
    await 'waiting for the command to end'
    shows 'last line'
    rm going
    await '^status 0$'
}
