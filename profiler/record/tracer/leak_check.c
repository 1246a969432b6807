#include "profiler/record/tracer/leak_check.h"

#define LEAST_RESERVED_BYTES (UINT64_C(128) << 30)

bool leak_check_is_possible(const struct task_state *state)
{
    return state->mapped_bytes >= LEAST_RESERVED_BYTES;
}

static bool is_linked_in(uint32_t tid)
{
    /* In two parts, so that this program does not hold it. */
    g_autofree char *sign = g_strconcat("LeakSanitizer ", "does not work under ptrace", NULL);
    g_autofree char *path = g_strdup_printf("/proc/%u/exe", tid);
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, false, NULL);
    return file && g_mapped_file_get_length(file) > 0 &&
           memmem(g_mapped_file_get_contents(file), g_mapped_file_get_length(file), sign,
                  strlen(sign));
}

static bool is_turned_off(uint32_t tid)
{
    g_autofree char *path = g_strdup_printf("/proc/%u/environ", tid);
    g_autofree char *variables = NULL;
    gsize size = 0;
    g_file_get_contents(path, &variables, &size, NULL);
    for (size_t at = 0; at < size; at += strlen(variables + at) + 1)
        if (g_pattern_match_simple("?SAN_OPTIONS=*detect_leaks=0*", variables + at))
            return true;
    return false;
}

bool leak_check_is_on(uint32_t tid, const struct code_map *code)
{
    return !is_turned_off(tid) && (code->has_leak_checker || is_linked_in(tid));
}
