#include "profiler/record/tracer/task_files.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/time_units.h"

enum {
    SPARE_DESCRIPTORS = 32,
    FLAG_EXITING = 0x4, /* these three are the kernel's PF_ flags */
    FLAG_NO_EXEC_YET = 0x40,
    FLAG_KILLED = 0x400,
};

/* Of stat, as proc(5) numbers them. */
enum field {
    FIELD_STATE = 3,
    FIELD_FLAGS = 9,
    FIELD_CHILD_FAULTS = 11,
    FIELD_SYSTEM_TIME = 15,
    FIELD_THREADS = 20,
    FIELD_MAPPED_BYTES = 23,
    FIELD_CODE = 26,
    FIELD_CODE_END,
    FIELD_STACK,
    FIELD_CPU = 39,
};

void task_files_close(struct task_files *files)
{
    for (size_t i = 0; i < TASK_FILE_COUNT; i++) {
        if (files->fds[i])
            close(files->fds[i]);
        files->fds[i] = 0;
    }
}

static bool may_stay_open(int fd)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_NOFILE, &limit) == 0 && (rlim_t)fd + SPARE_DESCRIPTORS < limit.rlim_cur;
}

/* Returns the length of the text, or -1. */
static ssize_t read_text(struct task_files *files, enum task_file which, off_t offset, char *text,
                         size_t room)
{
    static const char *const names[TASK_FILE_COUNT] = {"schedstat", "stat", "sched", "children"};
    int fd = files->fds[which];
    if (!fd) {
        char path[64];
        g_snprintf(path, sizeof(path), "/proc/%u/task/%u/%s", files->pid, files->tid, names[which]);
        fd = open(path, O_RDONLY | O_CLOEXEC);
        if (fd < 0)
            return -1;
        files->fds[which] = may_stay_open(fd) ? fd : 0;
    }
    ssize_t size = TEMP_FAILURE_RETRY(pread(fd, text, room - 1, offset));
    text[MAX(size, 0)] = 0;
    if (!files->fds[which])
        close(fd);
    return size;
}

bool task_files_read_charge(struct task_files *files, struct task_charge *charge)
{
    /* CPU-TIME TIME-IN-THE-QUEUE ARRIVALS */
    char text[96];
    if (read_text(files, TASK_FILE_SCHEDSTAT, 0, text, sizeof(text)) <= 0)
        return false;
    charge->cpu_time = g_ascii_strtoull(text, NULL, 10);
    const char *last = strrchr(text, ' ');
    charge->arrivals = last ? g_ascii_strtoull(last, NULL, 10) : 0;
    return true;
}

bool task_files_read_state(struct task_files *files, struct task_state *state)
{
    char text[1200];
    if (read_text(files, TASK_FILE_STAT, 0, text, sizeof(text)) <= 0)
        return false;
    /* The name stands in brackets, and may itself hold brackets and spaces. */
    const char *name = strchr(text, '(');
    char *next = strrchr(text, ')');
    if (!name || !next || next < name || strlen(next) < sizeof(") R"))
        return false;
    *next = 0;
    *state = (struct task_state){.letter = next[2]};
    g_strlcpy(state->name, name + 1, sizeof(state->name));

    uint64_t fields[FIELD_CPU + 1];
    next += strlen(") R");
    for (size_t i = FIELD_STATE + 1; i <= FIELD_CPU; i++)
        fields[i] = g_ascii_strtoull(next, &next, 10);
    state->is_exiting = fields[FIELD_FLAGS] & (FLAG_EXITING | FLAG_KILLED);
    state->has_had_exec = !(fields[FIELD_FLAGS] & FLAG_NO_EXEC_YET);
    state->cpu = (uint32_t)fields[FIELD_CPU];
    state->thread_count = (uint32_t)fields[FIELD_THREADS];
    state->system_time = fields[FIELD_SYSTEM_TIME] * (SECOND / (uint64_t)sysconf(_SC_CLK_TCK));
    state->child_faults = fields[FIELD_CHILD_FAULTS];
    state->mapped_bytes = fields[FIELD_MAPPED_BYTES];
    state->image =
        (struct task_image){fields[FIELD_CODE], fields[FIELD_CODE_END], fields[FIELD_STACK]};
    return true;
}

/* What follows the colon in the line "KEY   : VALUE", or NULL. */
static char *value_of(const char *text, const char *key)
{
    const char *line = strstr(text, key);
    char *colon = line ? strchr(line, ':') : NULL;
    return colon ? colon + 1 : NULL;
}

bool task_files_read_schedule(struct task_files *files, struct task_schedule *schedule)
{
    char text[4096];
    *schedule = (struct task_schedule){0};
    if (read_text(files, TASK_FILE_SCHED, 0, text, sizeof(text)) <= 0)
        return false;
    /* The keys are longer than the thread's name, which comes first, so it cannot imitate them. */
    char *last_run = value_of(text, "\nse.exec_start    ");
    const char *switches = value_of(text, "\nnr_switches      ");
    if (!last_run || !switches)
        return false;
    schedule->last_run = g_ascii_strtoull(last_run, &last_run, 10) * MS;
    schedule->last_run += *last_run == '.' ? g_ascii_strtoull(last_run + 1, NULL, 10) : 0;
    schedule->switches = g_ascii_strtoull(switches, NULL, 10);
    return true;
}

uint64_t task_files_read_last_run(struct task_files *files)
{
    struct task_schedule schedule;
    task_files_read_schedule(files, &schedule);
    return schedule.last_run;
}

bool task_files_read_children(struct task_files *files, GArray *pids)
{
    /* Each number ends with a space. The kernel gives at most a page at a time. */
    char text[2048];
    for (off_t offset = 0;;) {
        ssize_t size = read_text(files, TASK_FILE_CHILDREN, offset, text, sizeof(text));
        if (size < 0)
            return false;
        const char *next = text;
        for (const char *space; (space = strchr(next, ' ')); next = space + 1)
            g_array_append_vals(pids, &(uint32_t){(uint32_t)g_ascii_strtoull(next, NULL, 10)}, 1);
        if ((size_t)size < sizeof(text) - 1 || next == text)
            return true;
        offset += next - text;
    }
}
