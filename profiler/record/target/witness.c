#include "profiler/record/target/witness.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "profiler/system/command_line.h"
#include "profiler/system/proc.h"

static G_GNUC_NORETURN void stand_by(pid_t parent)
{
    closefrom(0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    command_line_disguise("signal-witness");
    while (getppid() == parent)
        pause();
    _exit(0);
}

pid_t witness_start(void)
{
    pid_t parent = getpid();
    pid_t pid = fork();
    if (pid == 0)
        stand_by(parent);
    return MAX(pid, 0);
}

void witness_dismiss(pid_t witness)
{
    if (witness && kill(witness, SIGKILL) == 0)
        waitpid(witness, NULL, 0);
}

uint64_t witness_pending(pid_t witness)
{
    struct proc_status status;
    return proc_read_status((uint32_t)witness, &status) ? status.pending_signals : 0;
}
