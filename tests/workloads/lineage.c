/*
 * lineage fork: a child spins without an exec.
 * lineage exec PROGRAM...: a second thread runs PROGRAM.
 * lineage reuse PROGRAM...: each PROGRAM runs in turn under one pid, which needs root.
 */
#include <linux/sched.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "spin.h"

OWN_FRAME static void in_child(void)
{
    spin(0.3);
}

static void *exec_from_thread(void *argv)
{
    execv(*(char **)argv, argv);
    _exit(1);
}

static int reuse_pid(char **programs)
{
    for (pid_t pid = 0; *programs; programs++) {
        struct clone_args arguments = {.exit_signal = SIGCHLD,
                                       .set_tid = pid ? (uintptr_t)&pid : 0,
                                       .set_tid_size = pid ? 1 : 0};
        pid = (pid_t)syscall(SYS_clone3, &arguments, sizeof(arguments));
        if (pid == 0)
            _exit(execl(*programs, *programs, NULL));
        if (pid < 0 || waitpid(pid, NULL, 0) != pid)
            return 77;
    }
    return 0;
}

int main(int argc, char **argv)
{
    pthread_t thread;
    if (argc > 2 && strcmp(argv[1], "reuse") == 0)
        return reuse_pid(argv + 2);
    if (argc > 2 && pthread_create(&thread, NULL, exec_from_thread, argv + 2) == 0)
        pause();
    if (fork() == 0)
        in_child();
    wait(NULL);
    return 0;
}
