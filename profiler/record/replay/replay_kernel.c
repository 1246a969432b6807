#include "profiler/record/replay/replay_kernel.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/problems.h"
#include "profiler/trace/cursor.h"
#include "profiler/trace/stack_words.h"
#include "symbolize/debug_file.h"

#define PERFS_NAME "[kernel.kallsyms]"
#define RUNNING_SYMBOLS "/proc/kallsyms"

enum {
    PAGE_BYTES = 4096
};

struct replay_kernel {
    char *anchor;
    GHashTable *running; /* GString by the name of a part: its lines. NULL until they are needed */
};

ReplayKernel *replay_kernel_new(void)
{
    return g_new0(ReplayKernel, 1);
}

void replay_kernel_free(ReplayKernel *kernel)
{
    g_clear_pointer(&kernel->running, g_hash_table_unref);
    g_free(kernel->anchor);
    g_free(kernel);
}

char *replay_kernel_part_name(const char *path)
{
    g_autofree char *name = g_path_get_basename(path);
    char *ending = strstr(name, ".ko");
    if (g_str_has_prefix(path, PERFS_NAME) || (!ending && path[0] != '['))
        return g_strdup(KERNEL_PATH);
    if (!ending)
        return g_strdup(path);
    *ending = '\0';
    return g_strdup_printf("[%s]", g_strdelimit(name, "-", '_'));
}

void replay_kernel_learn_anchor(ReplayKernel *kernel, const char *path)
{
    if (!kernel->anchor && g_str_has_prefix(path, PERFS_NAME))
        kernel->anchor = g_strdup(path + strlen(PERFS_NAME));
}

/* Whether the ELF notes in that file include the part's build id. */
static bool has_note_of(const char *path, const struct event_mapping *part)
{
    g_autofree char *notes = NULL;
    size_t size = 0;
    g_file_get_contents(path, &notes, &size, NULL);
    for (struct cursor in = cursor_over(notes, size); cursor_left(&in) > 0;) {
        size_t name_bytes = cursor_u32(&in);
        size_t id_bytes = cursor_u32(&in);
        uint32_t type = cursor_u32(&in);
        cursor_take(&in, (name_bytes + 3) / 4 * 4);
        const uint8_t *id = cursor_take(&in, (id_bytes + 3) / 4 * 4);
        if (id && type == NT_GNU_BUILD_ID && id_bytes == part->build_id_size &&
            memcmp(id, part->build_id, id_bytes) == 0)
            return true;
    }
    return false;
}

static void free_lines(void *lines)
{
    g_string_free(lines, true);
}

static GHashTable *read_parts(const char *path)
{
    GHashTable *parts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_lines);
    FILE *file = fopen(path, "re");
    for (char line[1024]; file && fgets(line, sizeof(line), file);) {
        char *tab = strchr(g_strchomp(line), '\t');
        const char *name = tab ? tab + 1 : KERNEL_PATH;
        GString *lines = g_hash_table_lookup(parts, name);
        if (!lines)
            g_hash_table_insert(parts, g_strdup(name), lines = g_string_new(NULL));
        g_string_append_c(g_string_append(lines, line), '\n');
    }
    if (file)
        fclose(file);
    return parts;
}

/* 0 if it is missing, or if addresses are hidden from us. */
static uint64_t address_of(const GString *lines, const char *symbol)
{
    g_autofree char *ending = g_strconcat(" ", symbol, "\n", NULL);
    const char *line = lines && symbol ? strstr(lines->str, ending) : NULL;
    while (line && line > lines->str && line[-1] != '\n')
        line--;
    return line ? g_ascii_strtoull(line, NULL, 16) : 0;
}

static int write_moved(const GString *lines, uint64_t distance)
{
    int fd = memfd_create("kallsyms", MFD_CLOEXEC);
    FILE *file = fd < 0 ? NULL : fdopen(dup(fd), "w");
    for (char *line = lines->str; file && *line;) {
        char *end = strchr(line, '\n') + 1;
        uint64_t address = g_ascii_strtoull(line, &line, 16);
        if (address > UINT32_MAX / 4 && line < end) /* the others are offsets in each CPU's data */
            fprintf(file, "%" PRIx64 "%.*s", (address + distance) | KERNEL_BASE, (int)(end - line),
                    line);
        line = end;
    }
    if (file)
        fclose(file);
    return fd;
}

static const GString *running_part(ReplayKernel *kernel, const char *name)
{
    if (!kernel->running)
        kernel->running = read_parts(RUNNING_SYMBOLS);
    return g_hash_table_lookup(kernel->running, name);
}

static int open_moved(const ReplayKernel *kernel, const GString *lines, uint64_t recorded_anchor)
{
    uint64_t anchor = address_of(lines, kernel->anchor);
    return anchor ? write_moved(lines, recorded_anchor - anchor) : -1;
}

static int open_proper(ReplayKernel *kernel, const struct event_mapping *part, const char **problem)
{
    *problem = "perf was not allowed to see where the kernel lay";
    if (!part->file_offset)
        return -1;
    bool is_running = has_note_of("/sys/kernel/notes", part);
    int fd =
        is_running ? open_moved(kernel, running_part(kernel, KERNEL_PATH), part->file_offset) : -1;
    if (fd >= 0)
        return fd;
    *problem = is_running ? "the kernel hides its addresses" : NO_SUCH_BUILD;
    g_autofree char *build_id = elf_build_id_to_hex(part->build_id, part->build_id_size);
    g_autofree char *cached = debug_file_in_perfs_cache(build_id, "kallsyms");
    g_autoptr(GHashTable) parts =
        g_file_test(cached, G_FILE_TEST_IS_REGULAR) ? read_parts(cached) : NULL;
    return parts ? open_moved(kernel, g_hash_table_lookup(parts, KERNEL_PATH), part->file_offset)
                 : -1;
}

static uint64_t lowest_function(const GString *lines)
{
    uint64_t lowest = UINT64_MAX;
    for (const char *line = lines ? lines->str : ""; *line; line = strchr(line, '\n') + 1) {
        char *rest;
        uint64_t address = g_ascii_strtoull(line, &rest, 16);
        if (g_ascii_strncasecmp(rest, " t ", 3) == 0)
            lowest = MIN(lowest, address);
    }
    return lowest;
}

static int open_module(ReplayKernel *kernel, const struct event_mapping *part, const char **problem)
{
    *problem = "the module is not loaded here as it was then";
    g_autofree char *notes = g_strdup_printf("/sys/module/%.*s/notes/.note.gnu.build-id",
                                             (int)strcspn(part->path + 1, "]/"), part->path + 1);
    const GString *lines = has_note_of(notes, part) ? running_part(kernel, part->path) : NULL;
    return lines && (lowest_function(lines) | KERNEL_BASE) - part->start < PAGE_BYTES
               ? write_moved(lines, 0)
               : -1;
}

int replay_kernel_open(ReplayKernel *kernel, const struct event_mapping *part, const char **problem)
{
    *problem = NO_BUILD_ID;
    if (!part->build_id_size)
        return -1;
    return (g_str_equal(part->path, KERNEL_PATH) ? open_proper : open_module)(kernel, part,
                                                                              problem);
}
