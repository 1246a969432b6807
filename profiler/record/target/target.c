#include "profiler/record/target/target.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "profiler/system/command_line.h"
#include "profiler/system/family.h"
#include "profiler/system/proc.h"

#define fail(error, ...) (g_set_error(error, RECORD_ERROR, RECORD_ERROR_FAILED, __VA_ARGS__), false)

/* A leader that has exited stays as a zombie while its other threads run. */
static bool is_alive(pid_t pid)
{
    struct proc_status status;
    return proc_read_status((uint32_t)pid, &status) &&
           (!status.is_zombie || proc_living_thread((uint32_t)pid) != (uint32_t)pid);
}

static bool add_process(Target *target, const char *text, GString *description, GError **error)
{
    guint64 number;
    struct proc_status status;
    if (!g_ascii_string_to_unsigned(text, 10, 1, G_MAXINT, &number, NULL))
        return fail(error, "-p takes process ids between commas, not '%s'", text);
    if (!proc_read_status((uint32_t)number, &status) || !is_alive((pid_t)status.pid))
        return fail(error, "there is no running process %s", text);
    if (status.pid != number)
        return fail(error, "%s is a thread of process %u; attach to that, and report with --tid",
                    text, status.pid);

    pid_t pid = (pid_t)number;
    for (guint i = 0; i < target->pids->len; i++)
        if (g_array_index(target->pids, pid_t, i) == pid)
            return true;
    g_autofree char *line = command_line_read(status.pid);
    g_string_append_printf(description, "%spid %d: %s", target->pids->len ? "; " : "", pid,
                           line ? line : status.name);
    g_array_append_val(target->pids, pid);
    return true;
}

static bool open_processes(Target *target, const char *list, GError **error)
{
    g_autoptr(GString) description = g_string_new(NULL);
    g_auto(GStrv) words = g_strsplit_set(list, ", \n", -1); /* as pgrep and pidof print them */
    for (char **word = words; *word; word++)
        if (**word && !add_process(target, *word, description, error))
            return false;
    target->events.kind = PMU_TARGET_PROCESSES;
    target->description = g_strdup(description->str);
    return target->pids->len > 0 || fail(error, "-p got no process id");
}

static bool open_cgroup(Target *target, const char *name, GError **error)
{
    g_autofree char *path =
        g_str_has_prefix(name, "/sys/") ||
                (name[0] == '/' && name[1] && g_file_test(name, G_FILE_TEST_IS_DIR))
            ? g_strdup(name)
            : g_build_filename("/sys/fs/cgroup", name, NULL);
    struct statfs system;
    target->events.kind = PMU_TARGET_CGROUP;
    target->events.cgroup_fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (target->events.cgroup_fd < 0 || fstatfs(target->events.cgroup_fd, &system) < 0)
        return fail(error, "cannot open the cgroup %s: %s", path, g_strerror(errno));
    if (system.f_type != CGROUP2_SUPER_MAGIC && system.f_type != CGROUP_SUPER_MAGIC)
        return fail(error, "%s is not a cgroup", path);
    target->description = g_strconcat("cgroup ", path, NULL);
    return true;
}

Target *target_open(const struct target_options *options, GError **error)
{
    g_autoptr(Target) target = g_new0(Target, 1);
    target->pids = g_array_new(false, false, sizeof(pid_t));
    target->events = (struct pmu_target){options->all ? PMU_TARGET_SYSTEM : PMU_TARGET_CHILD,
                                         .pids = target->pids, .cgroup_fd = -1,
                                         .list_family = options->no_children ? NULL : family_list};
    target->has_command = options->launch.argv[0];
    target->duration_ns = options->duration_ns;

    if ((options->pids && !open_processes(target, options->pids, error)) ||
        (options->cgroup && !open_cgroup(target, options->cgroup, error)))
        return NULL;
    if (!target->description)
        target->description =
            options->all ? g_strdup("the whole system") : command_line_join(options->launch.argv);
    return g_steal_pointer(&target);
}

void target_free(Target *target)
{
    if (target->events.cgroup_fd >= 0)
        close(target->events.cgroup_fd);
    g_array_unref(target->pids);
    g_free(target->description);
    g_free(target);
}

bool target_has_ended(const Target *target)
{
    bool all_ended = target->pids->len > 0;
    for (guint i = 0; all_ended && i < target->pids->len; i++)
        all_ended = !is_alive(g_array_index(target->pids, pid_t, i));
    return all_ended;
}

bool target_is_over(const Target *target, uint64_t elapsed_ns)
{
    return target_has_ended(target) || (target->duration_ns && elapsed_ns >= target->duration_ns);
}
