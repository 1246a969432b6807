#include "symbolize/kallsyms.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "symbolize/ranges.h"

/* The list has no sizes, so a function runs to the next symbol, but not across a whole hole. */
#define MAX_FUNCTION_BYTES (UINT64_C(128) << 10)
#define MAX_HOLE_BYTES (UINT64_C(2) << 20) /* within a part */

struct entry {
    const char *name; /* NULL unless it is a function */
    const char *module;
    bool is_global;
};

static void read_entries(FILE *file, GArray *ranges, GArray *entries, GStringChunk *text)
{
    char line[1024];
    while (fgets(line, sizeof(line), file)) {
        char *rest;
        uint64_t start = g_ascii_strtoull(line, &rest, 16);
        if (rest[0] != ' ' || !rest[1] || rest[2] != ' ')
            continue;

        struct entry entry = {.is_global = g_ascii_isupper(rest[1])};
        if (strchr("tTwW", rest[1]))
            entry.name =
                g_string_chunk_insert_len(text, rest + 3, (gssize)strcspn(rest + 3, "\t\n"));
        char *module = strstr(rest, "\t[");
        if (module)
            entry.module = g_string_chunk_insert_const(text, g_strdelimit(module + 2, "]", '\0'));
        ranges_add(ranges, start, start + 1, entries->len);
        g_array_append_val(entries, entry);
    }
}

static void extend_parts(GArray *parts, struct kernel_part function)
{
    struct kernel_part *last =
        parts->len ? &g_array_index(parts, struct kernel_part, parts->len - 1) : NULL;
    if (last && last->module == function.module && function.start <= last->end + MAX_HOLE_BYTES)
        last->end = function.end;
    else
        g_array_append_val(parts, function);
}

bool kallsyms_load(const char *path, SymbolTable *table, GArray *parts, GStringChunk *text,
                   GError **error)
{
    FILE *file = fopen(path, "re");
    if (!file) {
        g_set_error(error, G_FILE_ERROR, g_file_error_from_errno(errno), "cannot read %s: %s", path,
                    g_strerror(errno));
        return false;
    }
    g_autoptr(GArray) ranges = ranges_new();
    g_autoptr(GArray) entries = g_array_new(false, false, sizeof(struct entry));
    read_entries(file, ranges, entries, text);
    (void)fclose(file);
    if (ranges->len == 0) {
        g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_ACCES,
                    "%s hides its addresses; run `sudo sysctl kernel.kptr_restrict=0`", path);
        return false;
    }

    ranges_sort(ranges);
    for (guint i = 0, next = 0; i < ranges->len; i++) {
        const struct range *range = &g_array_index(ranges, struct range, i);
        const struct entry *entry = &g_array_index(entries, struct entry, range->item);
        while (next < ranges->len &&
               g_array_index(ranges, struct range, next).start <= range->start)
            next++;
        uint64_t room = next < ranges->len
                            ? g_array_index(ranges, struct range, next).start - range->start
                            : MAX_FUNCTION_BYTES;
        if (!entry->name)
            continue;
        uint64_t size = MIN(room, MAX_FUNCTION_BYTES);
        symbol_table_add(table, entry->name, range->start, size,
                         entry->is_global ? STB_GLOBAL : STB_LOCAL);
        extend_parts(parts, (struct kernel_part){range->start, range->start + size, entry->module});
    }
    return true;
}

GArray *kallsyms_find(const char *path, const char *const *names)
{
    GArray *found = g_array_new(false, false, sizeof(struct kernel_part));
    FILE *file = fopen(path, "re");
    char line[1024];
    for (uint64_t open_start = 0; file && fgets(line, sizeof(line), file);) {
        char *rest;
        uint64_t start = g_ascii_strtoull(line, &rest, 16);
        if (open_start && start > open_start) {
            struct kernel_part function = {open_start, start};
            g_array_append_val(found, function);
            open_start = 0;
        }
        if (strlen(rest) > 3 && g_strv_contains(names, g_strchomp(rest + 3)))
            open_start = start;
    }
    if (file)
        (void)fclose(file);
    return found;
}
