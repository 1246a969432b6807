#include "profiler/record/tracer/permission.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/ptrace.h>
#include <unistd.h>

#include "pmu/settings.h"
#include "profiler/record/tracer/task_files.h"
#include "profiler/system/proc.h"

#define YAMA_SETTING "/proc/sys/kernel/yama/ptrace_scope"

enum {
    YAMA_DESCENDANTS_ONLY = 1,
    YAMA_NEVER = 3,
};

static bool has_accounts(void)
{
    struct task_files own = {(uint32_t)getpid(), (uint32_t)getpid()};
    g_autoptr(GArray) children = g_array_new(false, false, sizeof(uint32_t));
    struct task_charge charge;
    bool has_both = task_files_read_charge(&own, &charge) && charge.arrivals > 0 &&
                    task_files_read_children(&own, children);
    task_files_close(&own);
    return has_both;
}

static bool may_open(uint32_t tid, const char *name)
{
    g_autofree char *path = g_strdup_printf("/proc/%u/%s", tid, name);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return errno != EACCES && errno != EPERM;
    close(fd);
    return true;
}

struct permission permission_check(uint32_t pid, bool for_stops)
{
    if (!has_accounts())
        return (struct permission){PERMISSION_NO_ACCOUNTS};
    if (!for_stops)
        return (struct permission){PERMISSION_GRANTED};
    /* We are not its tracer, so a kernel that hears of this says that there is no such process. */
    if (ptrace(PTRACE_CONT, pid, NULL, NULL) < 0 && errno != ESRCH)
        return (struct permission){PERMISSION_NO_PTRACE, pid, errno};

    /* The memory takes the same rights as attaching. The list of mappings takes all but Yama's. */
    uint32_t tid = proc_living_thread(pid);
    int scope = (int)pmu_setting_number(YAMA_SETTING, 0);
    struct proc_status status;
    if (!may_open(tid, "mem"))
        return (struct permission){
            scope && may_open(tid, "maps") ? PERMISSION_YAMA : PERMISSION_CLOSED, pid, scope};
    if (proc_read_status(tid, &status) && status.tracer_pid)
        return (struct permission){PERMISSION_DEBUGGED, pid, (int)status.tracer_pid};
    return (struct permission){PERMISSION_GRANTED};
}

static char *explain_yama(struct permission permission)
{
    if (permission.detail == YAMA_DESCENDANTS_ONLY)
        return g_strdup_printf(
            "may not trace process %u: kernel.yama.ptrace_scope is 1, which allows only our own "
            "descendants.\nStart the program under truecycle, use sudo, or run\n"
            "  sudo sysctl kernel.yama.ptrace_scope=0",
            permission.pid);
    return g_strdup_printf("may not use ptrace, since kernel.yama.ptrace_scope is %d.%s",
                           permission.detail, permission.detail < YAMA_NEVER ? " Use sudo." : "");
}

char *permission_explain(struct permission permission)
{
    switch (permission.problem) {
    case PERMISSION_NO_ACCOUNTS:
        return g_strdup("the ptrace backend needs the files schedstat and children in "
                        "/proc/PID/task/TID. Mount /proc, or use a kernel that was built with "
                        "CONFIG_SCHED_INFO and CONFIG_PROC_CHILDREN.");
    case PERMISSION_NO_PTRACE:
        return g_strdup_printf("ptrace was refused (%s). A seccomp filter stands in the way.",
                               g_strerror(permission.detail));
    case PERMISSION_CLOSED:
        return g_strdup_printf("may not trace process %u: it is another user's, or has changed its "
                               "privileges. Use sudo, and in a container add the capability "
                               "SYS_PTRACE.",
                               permission.pid);
    case PERMISSION_YAMA:
        return explain_yama(permission);
    case PERMISSION_DEBUGGED:
        return g_strdup_printf("cannot trace process %u: process %d traces it already, and there "
                               "can be only one tracer.",
                               permission.pid, permission.detail);
    default:
        return g_strdup_printf("cannot start a process: %s", g_strerror(permission.detail));
    }
}
