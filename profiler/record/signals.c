#include "profiler/record/signals.h"

#include <glib.h>
#include <sys/signalfd.h>
#include <unistd.h>

static const int changed[SIGNALS_CHANGED] = {SIGCHLD, SIGPIPE, SIGXFSZ};

void signals_take_over(struct signals *signals)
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
}

void signals_give_back(struct signals *signals)
{
    if (!signals->taken)
        return;
    signals_dispatch(signals, 0);
    close(signals->fd);
    for (size_t i = 0; i < G_N_ELEMENTS(changed); i++)
        (void)signal(changed[i], signals->old_handlers[i]);
    sigprocmask(SIG_SETMASK, &signals->old_mask, NULL);
    signals->taken = false;
}

static bool command_has_it(const struct signalfd_siginfo *info, pid_t command)
{
    /* Of the terminal's signals, only a hang-up goes to the session's leader alone. */
    if (info->ssi_code == SI_KERNEL)
        return info->ssi_signo != SIGHUP || getsid(0) != getpid();
    return info->ssi_pid == (uint32_t)command;
}

struct signal_news signals_dispatch(struct signals *signals, pid_t command)
{
    struct signal_news news = {0};
    struct signalfd_siginfo info;

    while (read(signals->fd, &info, sizeof(info)) == sizeof(info)) {
        int number = (int)info.ssi_signo;
        news.asked_for_snapshot |= number == SIGUSR1 && signals->takes_snapshots;
        if (number == SIGCHLD || (number == SIGUSR1 && signals->takes_snapshots))
            continue;
        news.asked_to_suspend |= number == SIGTSTP;
        news.asked_to_end |= number == SIGINT || number == SIGQUIT || number == SIGTERM ||
                             (number == SIGHUP && !signals->hang_up_ignored);
        signals->interrupted_from_terminal |= number == SIGINT && info.ssi_code == SI_KERNEL;

        /* A script's background job inherits SIGINT as ignored, yet `kill -INT` means "stop". */
        if (command && !command_has_it(&info, command))
            kill(command, number == SIGINT && signals->interrupt_ignored ? SIGTERM : number);
    }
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
