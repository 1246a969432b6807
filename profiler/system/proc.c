#include "profiler/system/proc.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

#include "base/time_units.h"
#include "pmu/sampling/attach.h"
#include "profiler/system/same_file.h"

static char *path_of(uint32_t pid, const char *name)
{
    return g_strdup_printf("/proc/%u/%s", pid, name);
}

static char *read_file(uint32_t pid, const char *name)
{
    g_autofree char *path = path_of(pid, name);
    char *text;
    return g_file_get_contents(path, &text, NULL, NULL) ? text : NULL;
}

/* The first or the last number in the line that starts with `key`. */
static uint32_t number_in(const char *status, const char *key, bool last)
{
    const char *line = strstr(status, key);
    if (!line)
        return 0;
    const char *value = line + strlen(key);
    if (last)
        value = memrchr(line + 1, '\t', strcspn(line + 1, "\n"));
    return value ? (uint32_t)g_ascii_strtoull(value, NULL, 10) : 0;
}

static uint64_t signals_in(const char *status, const char *key)
{
    const char *line = strstr(status, key);
    return line ? g_ascii_strtoull(line + strlen(key), NULL, 16) : 0;
}

bool proc_read_status(uint32_t tid, struct proc_status *status)
{
    g_autofree char *text = read_file(tid, "status");
    g_autofree char *name = read_file(tid, "comm");
    if (!text || !name)
        return false;
    *status =
        (struct proc_status){.pid = number_in(text, "\nTgid:", false),
                             .parent_pid = number_in(text, "\nPPid:", false),
                             .own_pid = number_in(text, "\nNStgid:", true),
                             .own_tid = number_in(text, "\nNSpid:", true),
                             .uid = number_in(text, "\nUid:", true),
                             .is_zombie = strstr(text, "\nState:\tZ") != NULL,
                             .tracer_pid = number_in(text, "\nTracerPid:", false),
                             .peak_memory = (uint64_t)number_in(text, "\nVmHWM:", false) << 10,
                             .pending_signals = signals_in(text, "\nShdPnd:"),
                             .ignored_signals = signals_in(text, "\nSigIgn:"),
                             .caught_signals = signals_in(text, "\nSigCgt:")};
    g_strlcpy(status->name, name, MIN(MAX(strlen(name), 1), sizeof(status->name)));
    status->due_signals =
        (status->pending_signals | signals_in(text, "\nSigPnd:")) & ~signals_in(text, "\nSigBlk:");
    status->seccomp_filters = MAX(number_in(text, "\nSeccomp_filters:", false),
                                  number_in(text, "\nSeccomp:", false) != 0);
    if (!status->own_pid)
        status->own_pid = status->pid;
    if (!status->own_tid)
        status->own_tid = tid;
    return true;
}

bool proc_ignores(const struct proc_status *status, int signal)
{
    uint64_t bit = UINT64_C(1) << (signal - 1);
    bool by_default =
        signal == SIGCHLD || signal == SIGCONT || signal == SIGURG || signal == SIGWINCH;
    return status->ignored_signals & bit || (by_default && !(status->caught_signals & bit));
}

static uint64_t number_of(const char *text)
{
    return g_ascii_strtoull(text, NULL, 10);
}

static uint64_t time_of_ticks(const char *ticks)
{
    return number_of(ticks) * (SECOND / (uint64_t)sysconf(_SC_CLK_TCK));
}

bool proc_read_stat(uint32_t pid, struct proc_stat *stat)
{
    /* Counted from the name, which may itself hold spaces. */
    enum {
        STATE = 1,
        PARENT = 2,
        MINOR_FAULTS = 8,
        CHILDREN_MINOR_FAULTS,
        MAJOR_FAULTS,
        CHILDREN_MAJOR_FAULTS,
        CHILDREN_USER_TIME = 14,
        CHILDREN_SYSTEM_TIME = 15,
        START_TIME = 20,
    };
    g_autofree char *text = read_file(pid, "stat");
    const char *name_end = text ? strrchr(text, ')') : NULL;
    g_auto(GStrv) fields = g_strsplit(name_end ? name_end : "", " ", START_TIME + 2);
    if (g_strv_length(fields) <= START_TIME)
        return false;
    *stat = (struct proc_stat){
        (uint32_t)number_of(fields[PARENT]),
        *fields[STATE] == 'R',
        time_of_ticks(fields[CHILDREN_USER_TIME]) + time_of_ticks(fields[CHILDREN_SYSTEM_TIME]),
        time_of_ticks(fields[START_TIME]),
        number_of(fields[MINOR_FAULTS]) + number_of(fields[CHILDREN_MINOR_FAULTS]),
        number_of(fields[MAJOR_FAULTS]) + number_of(fields[CHILDREN_MAJOR_FAULTS])};
    return true;
}

bool proc_exists(uint32_t pid)
{
    return clock_getcpuclockid((pid_t)pid, &(clockid_t){0}) == 0;
}

bool proc_read_cpu_time(uint32_t pid, uint64_t *time)
{
    clockid_t clock;
    struct timespec now;
    if (clock_getcpuclockid((pid_t)pid, &clock) != 0 || clock_gettime(clock, &now) < 0)
        return false;
    *time = (uint64_t)now.tv_sec * SECOND + (uint64_t)now.tv_nsec;
    return true;
}

int64_t proc_start_time(uint32_t pid)
{
    struct proc_stat stat;
    if (!proc_read_stat(pid, &stat))
        return 0;
    struct timespec uptime;
    clock_gettime(CLOCK_BOOTTIME, &uptime);
    return time(NULL) - uptime.tv_sec - 1 + (int64_t)(stat.start_time / SECOND);
}

uint32_t proc_living_thread(uint32_t pid)
{
    struct proc_status status;
    if (!proc_read_status(pid, &status) || !status.is_zombie)
        return pid;
    g_autoptr(GArray) tids = pmu_list_threads((pid_t)pid);
    for (guint i = 0; i < tids->len; i++)
        if ((uint32_t)g_array_index(tids, pid_t, i) != pid)
            return (uint32_t)g_array_index(tids, pid_t, i);
    return pid;
}

char *proc_read_cgroup(uint32_t pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%u/cgroup", pid);
    g_autofree char *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, NULL))
        return NULL;
    const char *unified = strstr(text, "\n0::"); /* it comes last */
    const char *start = strchr(unified ? unified : text, '/');
    return start ? g_strndup(start, strcspn(start, "\n")) : NULL;
}

char *proc_read_executable(uint32_t pid)
{
    g_autofree char *path = path_of(proc_living_thread(pid), "exe");
    return g_file_read_link(path, NULL);
}

int proc_open_mount_namespace(uint32_t pid)
{
    g_autofree char *path = path_of(proc_living_thread(pid), "ns/mnt");
    return open(path, O_RDONLY | O_CLOEXEC);
}

int proc_open_foreign_root(uint32_t pid)
{
    pid = proc_living_thread(pid);
    g_autofree char *root = path_of(pid, "root");
    g_autofree char *mounts = path_of(pid, "ns/mnt");
    if (same_file(root, "/") && same_file(mounts, "/proc/self/ns/mnt"))
        return -1;
    return open(root, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

char *proc_read_mappings(uint32_t tid)
{
    return read_file(tid, "maps");
}

void proc_visit_mappings(uint32_t pid, proc_mapping_visitor *visit, void *context)
{
    g_autofree char *text = proc_read_mappings(proc_living_thread(pid));
    proc_parse_mappings(text, visit, context);
}

void proc_parse_mappings(const char *text, proc_mapping_visitor *visit, void *context)
{
    /* START-END PERMISSIONS OFFSET DEVICE INODE   PATH */
    g_auto(GStrv) lines = g_strsplit(text ? text : "", "\n", -1);
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) fields = g_strsplit(*line, " ", 6);
        if (g_strv_length(fields) < 5)
            continue;
        char *end;
        const char *path = fields[5] ? g_strchug(fields[5]) : "";
        struct event_mapping mmap = {.start = g_ascii_strtoull(fields[0], &end, 16),
                                     .file_offset = g_ascii_strtoull(fields[2], NULL, 16),
                                     .inode = g_ascii_strtoull(fields[4], NULL, 10),
                                     .path = *path ? path : "//anon",
                                     .is_data = !strchr(fields[1], 'x')};
        mmap.size = g_ascii_strtoull(end + 1, NULL, 16) - mmap.start;
        if (!g_str_equal(path, "[vsyscall]"))
            visit(context, &mmap);
    }
}

struct range_search {
    uint64_t start, end;
    bool is_readable, is_found;
};

static void look_for_code(void *context, const struct event_mapping *mmap)
{
    struct range_search *search = context;
    search->is_readable = true;
    search->is_found |= !mmap->is_data && mmap->inode && mmap->start < search->end &&
                        mmap->start + mmap->size > search->start;
}

bool proc_has_unmapped(uint32_t pid, uint64_t start, uint64_t end)
{
    /* This is far cheaper than the whole list, but knows a mapping only by its exact range. */
    g_autofree char *path =
        g_strdup_printf("/proc/%u/map_files/%" PRIx64 "-%" PRIx64, pid, start, end);
    if (lstat(path, &(struct stat){0}) == 0)
        return false;
    struct range_search search = {start, end};
    proc_visit_mappings(pid, look_for_code, &search);
    return search.is_readable && !search.is_found;
}

bool proc_read_call(uint32_t tid, struct proc_call *call)
{
    /* "running", or NUMBER [ARGUMENT...] SP PC */
    char text[256] = "";
    g_autofree char *path = g_strdup_printf("/proc/%u/task/%u/syscall", tid, tid);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t size = fd < 0 ? 0 : read(fd, text, sizeof(text) - 1);
    if (fd >= 0)
        close(fd);
    if (size <= 0 || text[0] == 'r')
        return false;
    char *next;
    *call = (struct proc_call){g_ascii_strtoll(text, &next, 10)};
    for (size_t i = 0; call->number >= 0 && i < G_N_ELEMENTS(call->arguments); i++)
        call->arguments[i] = g_ascii_strtoull(next, &next, 16);
    call->sp = g_ascii_strtoull(next, &next, 16);
    call->pc = g_ascii_strtoull(next, &next, 16);
    return call->sp != 0;
}

unsigned proc_descriptor_type(uint32_t tid, uint64_t fd)
{
    g_autofree char *path = g_strdup_printf("/proc/%u/fd/%u", tid, (unsigned)fd);
    struct stat status;
    return stat(path, &status) == 0 ? status.st_mode & S_IFMT : 0;
}

static void add_pid(GArray *pids, const char *text)
{
    pid_t pid = (pid_t)g_ascii_strtoll(text, NULL, 10);
    if (pid > 0)
        g_array_append_val(pids, pid);
}

static void add_cgroup(GArray *pids, const char *directory)
{
    g_autofree char *path = g_build_filename(directory, "cgroup.procs", NULL);
    g_autofree char *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, NULL))
        return;
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++)
        add_pid(pids, *line);
    g_autoptr(GDir) listing = g_dir_open(directory, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *child = g_build_filename(directory, name, NULL);
        add_cgroup(pids, child);
    }
}

GArray *proc_list_processes(int cgroup_fd)
{
    GArray *pids = g_array_new(false, false, sizeof(pid_t));
    g_autofree char *cgroup = g_strdup_printf("/proc/self/fd/%d", cgroup_fd);
    g_autoptr(GDir) listing = cgroup_fd < 0 ? g_dir_open("/proc", 0, NULL) : NULL;
    for (const char *name; listing && (name = g_dir_read_name(listing));)
        add_pid(pids, name);
    if (cgroup_fd >= 0)
        add_cgroup(pids, cgroup);
    return pids;
}

size_t proc_read_memory(uint32_t tid, uint64_t address, void *bytes, size_t size)
{
    struct iovec ours = {bytes, size};
    struct iovec theirs = {GSIZE_TO_POINTER(address), size};
    ssize_t count = process_vm_readv((pid_t)tid, &ours, 1, &theirs, 1, 0);
    /* Older seccomp filters of containers refuse that call, but allow the slower file. */
    if (count < 0 && (errno == EPERM || errno == ENOSYS)) {
        g_autofree char *path = path_of(tid, "mem");
        int fd = open(path, O_RDONLY | O_CLOEXEC);
        count = pread(fd, bytes, size, (off_t)address);
        if (fd >= 0)
            close(fd);
    }
    return (size_t)MAX(count, 0);
}

bool proc_is_memory_closed(uint32_t pid)
{
    g_autofree char *path = path_of(pid, "mem");
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd >= 0)
        close(fd);
    struct proc_status status;
    return fd < 0 && (errno == EACCES || errno == EPERM) && proc_read_status(pid, &status) &&
           status.peak_memory > 0;
}

void proc_raise_descriptor_limit(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}
