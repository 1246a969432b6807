#include "profiler/record/tracer/mend.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/xattr.h>

#include "profiler/system/proc.h"
#include "profiler/system/same_file.h"

static void find_vdso(void *context, const struct event_mapping *mapping)
{
    if (g_str_equal(mapping->path, "[vdso]"))
        *(struct event_mapping *)context = (struct event_mapping){mapping->start, mapping->size};
}

/* Nothing is written into the program, so it borrows an instruction from the vDSO. 0 if none. */
static uint64_t find_call_instruction(uint32_t tid)
{
    struct event_mapping vdso = {0};
    proc_visit_mappings(tid, find_vdso, &vdso);
    g_autofree uint8_t *code = g_malloc(vdso.size + 1);
    const uint8_t *found = memmem(code, proc_read_memory(tid, vdso.start, code, vdso.size),
                                  stopped_call_instruction, stopped_call_instruction_size);
    return found ? vdso.start + (uint64_t)(found - code) : 0;
}

/* The address of the path that was given to exec, or 0 if that does not lead to the program. */
static uint64_t find_own_path(uint32_t tid, const char *program)
{
    g_autofree char *auxv_path = g_strdup_printf("/proc/%u/auxv", tid);
    g_autofree Elf64_auxv_t *entries = NULL;
    gsize size = 0;
    uint64_t address = 0;
    g_file_get_contents(auxv_path, (char **)&entries, &size, NULL);
    for (size_t i = 0; i < size / sizeof(*entries); i++)
        address = entries[i].a_type == AT_EXECFN ? entries[i].a_un.a_val : address;

    char given[PATH_MAX] = "";
    proc_read_memory(tid, address, given, sizeof(given) - 1);
    g_autofree char *path =
        g_strdup_printf("/proc/%u/%s/%s", tid, given[0] == '/' ? "root" : "cwd", given);
    return same_file(path, program) ? address : 0;
}

/*
 * Under a tracer, an exec silently gives a set-uid program none of its rights. It has not run yet,
 * and its arguments are on its stack, so it can do the same exec again once we are gone.
 */
static bool restore_rights(const struct stopped *stopped)
{
    g_autofree char *program = g_strdup_printf("/proc/%u/exe", stopped->tid);
    struct stat file;
    if (stat(program, &file) < 0)
        return false;
    if (!(file.st_mode & (S_ISUID | S_ISGID)) &&
        getxattr(program, "security.capability", NULL, 0) <= 0)
        return true;

    uint64_t count = 0;
    uint64_t instruction = find_call_instruction(stopped->tid);
    uint64_t path = find_own_path(stopped->tid, program);
    if (!instruction || !path ||
        !proc_read_memory(stopped->tid, stopped->sp, &count, sizeof(count)))
        return false;
    uint64_t arguments = stopped->sp + sizeof(count);
    uint64_t environment = arguments + (count + 1) * sizeof(uint64_t);
    stopped_make_call(stopped, instruction,
                      &(struct system_call){SYS_execve, {path, arguments, environment}});
    return true;
}

/* A task can have only one tracer, and a security module may forbid an exec under one. */
static bool may_fail_under_a_tracer(int64_t call)
{
    return call == SYS_ptrace || call == SYS_execve || call == SYS_execveat;
}

enum mend_outcome mend_call(const struct stopped *stopped)
{
    struct system_call call;
    if (stopped->is_fresh)
        return restore_rights(stopped) ? MEND_NO_NEED : MEND_DOUBTFUL_EXEC;
    if (stopped->call == STOPPED_NO_CALL)
        return MEND_NO_NEED;
    /* A close that fails has still closed. */
    if (stopped->result == -EINTR && stopped->call != SYS_close)
        return stopped_restart(stopped) ? MEND_RESTARTED : MEND_LEFT_CUT;
    if (stopped->result != -EPERM || !may_fail_under_a_tracer(stopped->call) ||
        !stopped_call(stopped, &call))
        return MEND_NO_NEED;
    if (call.lacks_first)
        return MEND_LEFT_CUT;
    stopped_make_call(stopped, stopped_own_call_instruction(stopped), &call);
    return MEND_RESTARTED;
}
