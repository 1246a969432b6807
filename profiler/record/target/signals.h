/*
 * The recorder's signals while a command runs.
 *
 * The recorder outlives every signal that the command may get, and leaves the decision to it. Each
 * reaches the command once: one for the process group has done so already, and any other is passed
 * on.
 */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#define SIGNALS_CHANGED 3

/* Starts zeroed. */
struct signals {
    bool taken;
    sigset_t old_mask;
    sighandler_t old_handlers[SIGNALS_CHANGED];
    pid_t witness;      /* 0 without a command */
    int64_t visit_time; /* when it was last asked */
    int fd;             /* readable when one is pending */
    bool interrupt_ignored, hang_up_ignored;
    bool interrupted_from_terminal;
    bool takes_snapshots; /* SIGUSR1 is then ours, and not passed on */
};

struct signal_news {
    bool asked_to_end;
    bool asked_to_suspend;
    bool asked_for_snapshot;
};

/* Call after the command's fork, so that it inherits none of this. */
void signals_take_over(struct signals *signals, bool has_command);
void signals_give_back(struct signals *signals);

/* Reads what is pending. `command` is 0 once it has ended. */
struct signal_news signals_dispatch(struct signals *signals, pid_t command);

/* Stops the way Ctrl-Z would have, and returns when continued. */
void signals_suspend(void);

/* Dies of SIGINT, which is how a shell learns that it should end its loop or script too. */
void signals_die_interrupted(void);
