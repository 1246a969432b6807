#include "profiler/record/target/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <pwd.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/time_units.h"
#include "profiler/system/proc.h"

/* A fork starts with none of our code resident, and each fault maps much around it. */
#define TOUCHED_BY_THE_EXEC (4 << 20)

struct launch {
    const char *program;
    pid_t pid;
    uid_t uid;
    int gate; /* a byte lets the child go; it answers only if it fails */
    Tracer *tracer;
    uint64_t own_memory; /* what the child has resident as a copy of us */
    bool started;
};

struct child {
    const struct launch_options *options;
    const struct passwd *account;
    int gate[2]; /* ours, and its own */
};

struct failure {
    bool at_exec;
    int code;
};

static const struct passwd *find_user(const char *user, GError **error)
{
    guint64 number;
    const struct passwd *account = getpwnam(user);
    if (!account && g_ascii_string_to_unsigned(user, 10, 0, G_MAXUINT32, &number, NULL))
        account = getpwuid((uid_t)number);
    if (!account) {
        g_set_error(error, RECORD_ERROR, RECORD_ERROR_FAILED, "there is no user '%s'", user);
    } else if (geteuid() != 0 && account->pw_uid != geteuid()) {
        g_set_error(error, RECORD_ERROR, RECORD_ERROR_FAILED,
                    "only root can run a command as '%s'; put sudo in front", user);
        return NULL;
    }
    return account;
}

static bool become(const struct passwd *account)
{
    g_setenv("HOME", account->pw_dir, true);
    g_setenv("USER", account->pw_name, true);
    g_setenv("LOGNAME", account->pw_name, true);
    gid_t gid = account->pw_gid;
    uid_t uid = account->pw_uid;
    return geteuid() != 0 ||
           (initgroups(account->pw_name, gid) == 0 && setgid(gid) == 0 && setuid(uid) == 0);
}

static G_GNUC_NORETURN void run_child(void *context)
{
    const struct child *child = context;
    char *const *argv = child->options->argv;
    char go;
    close(child->gate[0]);
    if (child->options->output_to_stderr)
        dup2(STDERR_FILENO, STDOUT_FILENO);
    if (TEMP_FAILURE_RETRY(read(child->gate[1], &go, 1)) == 1) {
        struct failure failure = {.at_exec = !child->account || become(child->account)};
        if (failure.at_exec)
            execvp(argv[0], argv);
        failure.code = errno;
        send(child->gate[1], &failure, sizeof(failure), MSG_NOSIGNAL);
    }
    _exit(125);
}

static pid_t fail_to_start(GError **error)
{
    g_set_error(error, RECORD_ERROR, RECORD_ERROR_FAILED, "cannot start a process: %s",
                g_strerror(errno));
    return -1;
}

static pid_t fork_child(struct child *child, GError **error)
{
    pid_t pid = fork();
    if (pid == 0)
        run_child(child);
    return pid < 0 ? fail_to_start(error) : pid;
}

static pid_t fork_traced_child(struct child *child, struct tracer_options tracing, Tracer **tracer,
                               GError **error)
{
    tracing.run_command = run_child;
    tracing.context = child;
    *tracer = tracer_new(&tracing, error);
    return *tracer ? tracer_command(*tracer) : -1;
}

Launch *launch_prepare(const struct launch_options *options, const struct tracer_options *tracing,
                       GError **error)
{
    struct child child = {options, options->user ? find_user(options->user, error) : NULL};
    if (options->user && !child.account)
        return NULL;
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, child.gate) < 0) {
        fail_to_start(error);
        return NULL;
    }

    Launch launch = {options->argv[0], .uid = child.account ? child.account->pw_uid : getuid(),
                     .gate = child.gate[0]};
    launch.pid = tracing ? fork_traced_child(&child, *tracing, &launch.tracer, error)
                         : fork_child(&child, error);
    close(child.gate[1]);
    if (launch.pid < 0)
        close(launch.gate);
    return launch.pid < 0 ? NULL : g_memdup2(&launch, sizeof(launch));
}

void launch_free(Launch *launch)
{
    shutdown(launch->gate, SHUT_RDWR);
    close(launch->gate);
    if (launch->tracer)
        tracer_free(launch->tracer);
    else if (!launch->started)
        waitpid(launch->pid, NULL, 0);
    g_free(launch);
}

Tracer *launch_tracer(const Launch *launch)
{
    return launch->tracer;
}

pid_t launch_pid(const Launch *launch)
{
    return launch->pid;
}

uid_t launch_uid(const Launch *launch)
{
    return launch->uid;
}

bool launch_start(Launch *launch, GError **error)
{
    struct failure failure;
    struct proc_status held;
    if (proc_read_status((uint32_t)launch->pid, &held))
        launch->own_memory = held.peak_memory + TOUCHED_BY_THE_EXEC;
    send(launch->gate, "", 1, MSG_NOSIGNAL);
    launch->started = TEMP_FAILURE_RETRY(read(launch->gate, &failure, sizeof(failure))) <= 0;
    if (launch->started)
        return true;

    if (!failure.at_exec)
        g_set_error(error, RECORD_ERROR, RECORD_ERROR_FAILED, "cannot change to that user: %s",
                    g_strerror(failure.code));
    else
        g_set_error(error, RECORD_ERROR,
                    failure.code == ENOENT ? RECORD_ERROR_NOT_FOUND : RECORD_ERROR_NOT_EXECUTABLE,
                    "cannot run '%s': %s", launch->program,
                    failure.code == ENOENT && !strchr(launch->program, '/')
                        ? "command not found"
                        : g_strerror(failure.code));
    return false;
}

static uint64_t nanoseconds(struct timeval time)
{
    return (uint64_t)time.tv_sec * SECOND + (uint64_t)time.tv_usec * 1000;
}

bool launch_reap(Launch *launch, struct command_exit *exit)
{
    int status;
    struct rusage usage;
    if (launch->tracer ? !tracer_reap(launch->tracer, &status, &usage)
                       : wait4(launch->pid, &status, WNOHANG, &usage) != launch->pid)
        return false;
    *exit = (struct command_exit){
        .status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status),
        .signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0,
        .user_ns = nanoseconds(usage.ru_utime),
        .system_ns = nanoseconds(usage.ru_stime),
        .switches = (uint64_t)(usage.ru_nvcsw + usage.ru_nivcsw),
        .peak_memory = (uint64_t)usage.ru_maxrss << 10,
        .own_memory = launch->own_memory,
    };
    return true;
}

void launch_let_go_of_streams(bool keep_output)
{
    g_autoptr(GDir) listing = g_dir_open("/proc/self/fd", 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        int fd = (int)g_ascii_strtoll(name, NULL, 10);
        /* All that we open ourselves closes on exec. */
        if (fd > STDERR_FILENO && fcntl(fd, F_GETFD) == 0)
            close(fd);
    }
    int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    if (nothing < 0)
        return;
    dup2(nothing, STDIN_FILENO);
    if (!keep_output)
        dup2(nothing, STDOUT_FILENO);
    close(nothing);
}
