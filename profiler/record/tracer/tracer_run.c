/* The tracer's own process: it sets itself up, takes orders, and waits for its children. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/time_units.h"
#include "pmu/backend.h"
#include "profiler/record/tracer/ticks.h"
#include "profiler/record/tracer/tracer_parts.h"
#include "profiler/system/command_line.h"
#include "profiler/system/proc.h"

enum {
    CONTROL_FD,
    MAIL_FD,
    FIRST_FREE_FD,
};

enum {
    SHORTEST_SLICE_NS = 100 * MICROSECOND,
    /* How long other work waits for the stops of a tick, and how often lingering ones are checked.
     */
    CHORES_DELAY_NS = MS,
    LINGERING_CHECK_NS = 100 * MS,
};

struct life {
    const struct tracer_options *options;
    pid_t recorder;
    int signal_fd;
    struct mail mail;
    Census *census;
    Holds *holds; /* NULL if it only counts */
    Ticks *ticks;
    struct tracer_news news;
    bool is_stopped, is_dismissed;
    bool is_end_untold;
};

/* The first version of the kernel's struct sched_attr, which older C libraries lack. */
struct scheduling {
    uint32_t size, policy;
    uint64_t flags;
    int32_t nice;
    uint32_t priority;
    uint64_t slice, deadline, period;
};

/* A tick that waits until the target blocks never sees it run. Short slices preempt at once. */
static void ask_for_punctuality(void)
{
    struct scheduling ours = {0};
    prctl(PR_SET_TIMERSLACK, 1);
    if (syscall(SYS_sched_getattr, 0, &ours, sizeof(ours), 0) == 0 && ours.policy == SCHED_OTHER) {
        ours.slice = SHORTEST_SLICE_NS;
        syscall(SYS_sched_setattr, 0, &ours, 0);
    }
}

/* Nothing of the recorder's stays open here, or a pipe's other end would not see it closed. */
static void keep_only(int control_fd, int mail_fd)
{
    control_fd = fcntl(control_fd, F_DUPFD, FIRST_FREE_FD);
    mail_fd = fcntl(mail_fd, F_DUPFD, FIRST_FREE_FD);
    if (dup2(control_fd, CONTROL_FD) < 0 || dup2(mail_fd, MAIL_FD) < 0 || chdir("/") < 0)
        _exit(1);
    closefrom(FIRST_FREE_FD);
}

static int take_signals(void)
{
    sigset_t set;
    sigfillset(&set);
    sigprocmask(SIG_SETMASK, &set, NULL);
    (void)signal(SIGCHLD, SIG_DFL);
    sigemptyset(&set);
    sigaddset(&set, SIGCHLD);
    sigaddset(&set, SIGUSR1);
    return signalfd(-1, &set, SFD_NONBLOCK);
}

static void tell(struct life *life, bool is_answer)
{
    life->news.is_answer = is_answer;
    send(CONTROL_FD, &life->news, sizeof(life->news), MSG_NOSIGNAL);
}

static void reap(struct life *life, pid_t pid)
{
    int status;
    struct rusage usage;
    if (life->holds)
        holds_serve_end(life->holds, (uint32_t)pid);
    if (wait4(pid, &status, __WALL, &usage) != pid || pid != life->news.command ||
        life->news.has_command_ended)
        return;
    life->news.has_command_ended = life->is_end_untold = true;
    life->news.status = status;
    life->news.usage = usage;
}

/* A stop stays unreported, so that its signal is still delivered if we are killed. */
static unsigned serve_children(void *context)
{
    struct life *life = context;
    for (unsigned served = 0;; served++) {
        siginfo_t child = {0};
        if (waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT | __WALL) < 0 || !child.si_pid)
            return served;
        if (child.si_code != CLD_TRAPPED)
            reap(life, child.si_pid);
        else if (life->holds)
            holds_serve_stop(life->holds, (uint32_t)child.si_pid, child.si_status);
        else
            holds_dismiss((uint32_t)child.si_pid, child.si_status);
    }
}

/* The recorder first hears of all who outlive the command. */
static void tell_end(struct life *life)
{
    life->is_end_untold = false;
    if (!life->is_stopped) {
        census_take(life->census, pmu_now(), true);
        mail_send(&life->mail);
    }
    tell(life, false);
    if (getppid() == life->recorder)
        kill(life->recorder, SIGCHLD);
}

static void read_totals(struct life *life, bool with_census)
{
    if (life->is_stopped)
        return;
    if (with_census)
        census_take(life->census, pmu_now(), true);
    totals_read(&life->census->totals);
    life->news.totals = life->census->totals.now;
}

static bool is_done(const struct life *life)
{
    return life->is_dismissed && (!life->news.command || life->news.has_command_ended) &&
           !(life->holds && holds_are_pending(life->holds));
}

static void stop(struct life *life)
{
    life->is_stopped = true;
    life->census->is_sampling = false;
}

static void take_order(struct life *life)
{
    enum tracer_order order;
    if (recv(CONTROL_FD, &order, sizeof(order), 0) != sizeof(order))
        order = TRACER_QUIT;
    if (order == TRACER_START) {
        census_start(life->census, life->holds);
        ticks_restart(life->ticks);
    } else if (order == TRACER_READ) {
        read_totals(life, !life->holds);
    } else if (order == TRACER_STOP) {
        read_totals(life, true);
        stop(life);
    } else {
        stop(life);
        life->is_dismissed = true;
        life->news.is_leaving = is_done(life);
    }
    if (order == TRACER_START || order == TRACER_STOP) {
        mail_put_time(&life->mail, pmu_now(), true);
        mail_send(&life->mail);
    }
    tell(life, true);
}

static void take_pending_signals(const struct life *life)
{
    struct signalfd_siginfo signals[2];
    ssize_t size = read(life->signal_fd, signals, sizeof(signals));
    for (ssize_t i = 0; i < size / (ssize_t)sizeof(*signals); i++)
        if (signals[i].ssi_signo == SIGUSR1 && life->options->passes_snapshots &&
            getppid() == life->recorder)
            kill(life->recorder, SIGUSR1);
}

static void wait_until(struct life *life, uint64_t due)
{
    uint64_t left = due - MIN(pmu_now(), due);
    bool is_sending = life->mail.is_overdue && !life->is_dismissed;
    struct pollfd ready[] = {{life->signal_fd, POLLIN},
                             {life->is_dismissed ? -1 : CONTROL_FD, POLLIN},
                             {is_sending ? life->mail.fd : -1, POLLOUT}};
    ppoll(ready, G_N_ELEMENTS(ready),
          &(struct timespec){(time_t)(left / SECOND), (long)(left % SECOND)}, NULL);
    if (ready[0].revents) {
        take_pending_signals(life);
        serve_children(life);
    }
    if (ready[1].revents)
        take_order(life);
    if (ready[2].revents)
        mail_send(&life->mail);
}

static void work(struct life *life)
{
    uint64_t now = pmu_now();
    if (now >= ticks_due(life->ticks))
        ticks_take(life->ticks, now);
    if (!life->holds || !holds_are_imminent(life->holds, CHORES_DELAY_NS))
        ticks_do_chores(life->ticks, pmu_now());
}

static void live(struct life *life)
{
    const struct tracer_options *options = life->options;
    life->mail = mail_open(MAIL_FD);
    life->census = census_new(options, (uint32_t)life->news.command, &life->mail);
    StackGrab *grab = options->stacks ? stack_grab_new(options->python_sites) : NULL;
    life->holds = options->period_ns ? holds_new(life->census, grab) : NULL;
    life->ticks = ticks_new(options, life->census, life->holds, serve_children, life);
    tell(life, true);
    serve_children(life);
    while (!is_done(life)) {
        if (life->is_end_untold)
            tell_end(life);
        wait_until(life,
                   life->is_stopped ? pmu_now() + LINGERING_CHECK_NS : ticks_due(life->ticks));
        if (!life->is_stopped)
            work(life);
        else if (life->is_dismissed && life->holds && holds_are_pending(life->holds))
            census_take(life->census, pmu_now(), false);
    }
}

static struct permission check_target(const struct tracer_options *options, pid_t command)
{
    if (command < 0)
        return (struct permission){PERMISSION_NO_PROCESS, .detail = errno};
    if (command)
        return permission_check((uint32_t)command, options->period_ns);
    struct permission permission = {PERMISSION_GRANTED};
    for (guint i = 0; i < options->pids->len && permission.problem == PERMISSION_GRANTED; i++)
        permission =
            permission_check((uint32_t)g_array_index(options->pids, pid_t, i), options->period_ns);
    return permission;
}

/* The command is forked first, so that it inherits nothing of how we set ourselves up. */
static pid_t fork_command(const struct tracer_options *options)
{
    if (!options->run_command) {
        setsid(); /* what stops or kills the recorder's job must not catch us holding a thread */
        return 0;
    }
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    pid_t pid = fork();
    if (pid == 0)
        options->run_command(options->context);
    return pid;
}

void tracer_run(const struct tracer_options *options, int control_fd, int mail_fd)
{
    struct life life = {options, getppid(), .news.command = fork_command(options)};
    int failure = errno;
    keep_only(control_fd, mail_fd);
    life.signal_fd = take_signals();
    command_line_disguise("stack-sampler");
    proc_raise_descriptor_limit();
    ask_for_punctuality();

    errno = failure;
    life.news.permission = check_target(options, life.news.command);
    if (life.news.permission.problem == PERMISSION_GRANTED) {
        live(&life);
    } else {
        if (life.news.command > 0 && kill(life.news.command, SIGKILL) == 0)
            waitpid(life.news.command, NULL, 0);
        tell(&life, true);
    }
    _exit(0);
}
