#include "profiler/record/windows/helper_process.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/time_units.h"
#include "profiler/record/record_error.h"
#include "profiler/system/command_line.h"

bool helper_process_start(struct helper_process *helper, const char *name, helper_main *main,
                          void *context, bool keeps_streams, GError **error)
{
    static const int ignored[] = {SIGINT,  SIGQUIT, SIGTERM, SIGHUP,
                                  SIGUSR1, SIGUSR2, SIGPIPE, SIGXFSZ};
    int sockets[2] = {-1, -1};
    fflush(NULL);
    pid_t pid = socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets) < 0 ? -1 : fork();
    if (pid == 0) {
        for (size_t i = 0; i < G_N_ELEMENTS(ignored); i++)
            (void)signal(ignored[i], SIG_IGN);
        close(sockets[0]);
        int nothing = keeps_streams ? -1 : open("/dev/null", O_RDWR | O_CLOEXEC);
        dup2(nothing, STDIN_FILENO);
        dup2(nothing, STDOUT_FILENO);
        command_line_disguise(name);
        _exit(main(context, sockets[1]));
    }
    if (pid < 0)
        g_set_error(error, RECORD_ERROR, RECORD_ERROR_FAILED, "cannot start %s: %s", name,
                    g_strerror(errno));
    close(sockets[1]);
    *helper = (struct helper_process){MAX(pid, 0), sockets[0]};
    return pid > 0;
}

int helper_process_wait(struct helper_process *helper)
{
    int status = 0;
    if (!helper->pid)
        return 0;
    shutdown(helper->socket, SHUT_WR); /* other helpers may have inherited it */
    close(helper->socket);
    waitpid(helper->pid, &status, 0);
    helper->pid = 0;
    return status;
}

static bool is_running(pid_t pid)
{
    siginfo_t child = {0};
    return waitid(P_PID, (id_t)pid, &child, WEXITED | WNOHANG | WNOWAIT) == 0 && !child.si_pid;
}

int helper_process_wait_unless_stopped(struct helper_process *helper)
{
    if (!helper->pid)
        return 0;
    sigset_t stops;
    sigset_t before;
    sigemptyset(&stops);
    sigaddset(&stops, SIGINT);
    sigaddset(&stops, SIGTERM);
    sigprocmask(SIG_BLOCK, &stops, &before);
    shutdown(helper->socket, SHUT_WR);
    while (is_running(helper->pid))
        if (sigtimedwait(&stops, NULL, &(struct timespec){.tv_nsec = 10 * MS}) > 0)
            kill(helper->pid, SIGKILL);
    sigprocmask(SIG_SETMASK, &before, NULL);
    return helper_process_wait(helper);
}
