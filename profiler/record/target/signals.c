#include "profiler/record/target/signals.h"

#include <glib.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "profiler/record/target/witness.h"

enum {
    /* `timeout` and systemd signal us first, and the others just afterwards. */
    WAIT_FOR_THE_GROUP_US = 10000,
    /* A signal that only the witness got must not pass for a later one of ours. */
    WITNESS_VISIT_US = 100000,
    MOST_WITNESSES_IN_A_ROW = 8,
};

static const int changed[SIGNALS_CHANGED] = {SIGCHLD, SIGPIPE, SIGXFSZ};

void signals_take_over(struct signals *signals, bool has_command)
{
    static const int watched[] = {SIGINT,  SIGQUIT, SIGTERM, SIGHUP, SIGUSR1,
                                  SIGUSR2, SIGTSTP, SIGCONT, SIGCHLD};
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < G_N_ELEMENTS(watched); i++)
        sigaddset(&set, watched[i]);
    struct sigaction interrupt;
    struct sigaction hang_up;
    sigaction(SIGINT, NULL, &interrupt);
    sigaction(SIGHUP, NULL, &hang_up);
    *signals = (struct signals){.taken = true,
                                .fd = signalfd(-1, &set, SFD_NONBLOCK | SFD_CLOEXEC),
                                .interrupt_ignored = interrupt.sa_handler == SIG_IGN,
                                .hang_up_ignored = hang_up.sa_handler == SIG_IGN};

    sigprocmask(SIG_BLOCK, &set, &signals->old_mask);

    /* With SIGCHLD ignored, the exit status would be thrown away. */
    for (size_t i = 0; i < G_N_ELEMENTS(changed); i++)
        signals->old_handlers[i] = signal(changed[i], changed[i] == SIGCHLD ? SIG_DFL : SIG_IGN);
    if (has_command)
        signals->witness = witness_start();
}

void signals_give_back(struct signals *signals)
{
    if (!signals->taken)
        return;
    witness_dismiss(signals->witness);
    signals_dispatch(signals, 0);
    close(signals->fd);
    for (size_t i = 0; i < G_N_ELEMENTS(changed); i++)
        (void)signal(changed[i], signals->old_handlers[i]);
    sigprocmask(SIG_SETMASK, &signals->old_mask, NULL);
    signals->taken = false;
}

struct arrivals {
    bool any;
    uint64_t from_others; /* than the command, as a set of witness_bit() */
};

static void take_pending(struct signals *signals, pid_t command, struct signal_news *news,
                         struct arrivals *arrivals)
{
    for (struct signalfd_siginfo info; read(signals->fd, &info, sizeof(info)) == sizeof(info);) {
        int number = (int)info.ssi_signo;
        news->asked_for_snapshot |= number == SIGUSR1 && signals->takes_snapshots;
        if (number == SIGCHLD || (number == SIGUSR1 && signals->takes_snapshots))
            continue;
        news->asked_to_suspend |= number == SIGTSTP;
        news->asked_to_suspend &= number != SIGCONT;
        news->asked_to_end |= number == SIGINT || number == SIGQUIT || number == SIGTERM ||
                              (number == SIGHUP && !signals->hang_up_ignored);
        signals->interrupted_from_terminal |= number == SIGINT && info.ssi_code == SI_KERNEL;
        arrivals->any = true;
        if (info.ssi_pid != (uint32_t)command)
            arrivals->from_others |= witness_bit(number);
    }
}

/* A witness cannot forget, so it serves only until it has seen something. Returns that. */
static uint64_t replace_witness(struct signals *signals)
{
    pid_t old = signals->witness;
    signals->witness = witness_start();
    uint64_t seen = witness_pending(old);
    witness_dismiss(old);
    return seen;
}

struct signal_news signals_dispatch(struct signals *signals, pid_t command)
{
    struct signal_news news = {0};
    struct arrivals arrivals = {0};
    take_pending(signals, command, &news, &arrivals);
    int64_t now = g_get_monotonic_time();
    if (!command || (!arrivals.any && now < signals->visit_time + WITNESS_VISIT_US))
        return news;
    signals->visit_time = now;

    if (arrivals.from_others != witness_pending(signals->witness))
        g_usleep(WAIT_FOR_THE_GROUP_US);
    uint64_t for_group = 0;
    for (int i = 0; i < MOST_WITNESSES_IN_A_ROW && witness_pending(signals->witness); i++) {
        for_group |= replace_witness(signals);
        take_pending(signals, command, &news, &arrivals);
    }
    uint64_t unheard = arrivals.from_others & ~(getpgid(command) == getpgrp() ? for_group : 0);

    /* A script's background job inherits SIGINT as ignored, yet `kill -INT` means "stop". */
    for (int number = 1; number < SIGRTMIN; number++)
        if (unheard & witness_bit(number))
            kill(command, number == SIGINT && signals->interrupt_ignored ? SIGTERM : number);
    return news;
}

static void deliver_to_self(int number)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, number);
    (void)raise(number);
    sigprocmask(SIG_UNBLOCK, &set, NULL);
    sigprocmask(SIG_BLOCK, &set, NULL);
}

void signals_suspend(void)
{
    deliver_to_self(SIGTSTP);
}

void signals_die_interrupted(void)
{
    deliver_to_self(SIGINT);
}
