#include "symbolize/jit_lines.h"

#include <glib.h>

#include "base/bisect.h"

enum {
    MOST_LINES = 4 << 20,
    LARGEST_RECORD = 8 << 20,
    ELF_HEADER_BYTES = 64,
    MOST_PADDING = 8,
    FREED_BYTES = 16, /* that malloc overwrites at the start of a free block */
};

struct lines_header {
    uint64_t address, count;
};

/* The name of its file follows. */
struct entry {
    uint64_t address;
    uint32_t line, column;
};

struct text {
    const char *start;
    size_t length;
};

struct jit_lines {
    GArray *all;
    GStringChunk *files;
    bool has_true_addresses; /* some line has been too low to be shifted */
};

JitLines *jit_lines_new(void)
{
    JitLines *lines = g_new(JitLines, 1);
    *lines =
        (JitLines){g_array_new(false, false, sizeof(struct jit_line)), g_string_chunk_new(4096)};
    return lines;
}

void jit_lines_free(JitLines *lines)
{
    g_array_unref(lines->all);
    g_string_chunk_free(lines->files);
    g_free(lines);
}

static struct jit_line *line_at(const JitLines *lines, size_t index)
{
    return &g_array_index(lines->all, struct jit_line, index);
}

static bool read_entry(const char *at, const char *end, const struct jit_record *load,
                       struct entry *entry)
{
    if (end - at <= (ptrdiff_t)sizeof(*entry))
        return false;
    memcpy(entry, at, sizeof(*entry));
    return entry->address - load->address <= load->size + ELF_HEADER_BYTES;
}

/* A spoiled name has zeros inside, so only a zero before another entry ends it. NULL if none is. */
static const char *find_next_entry(const char *name, const char *end, const struct jit_record *load)
{
    while ((name = memchr(name, '\0', (size_t)(end - name))))
        if (read_entry(++name, end, load, &(struct entry){0}))
            return name;
    return NULL;
}

/* V8 ends a function's name in " FILE:LINE:COLUMN". Empty unless FILE has that length. */
static struct text file_in_name(const char *name, size_t length)
{
    size_t end = strlen(name);
    for (int i = 0; i < 2; i++) {
        while (end > 0 && g_ascii_isdigit(name[end - 1]))
            end--;
        if (end == 0 || name[--end] != ':')
            return (struct text){0};
    }
    return end > length && name[end - length - 1] == ' '
               ? (struct text){name + end - length, length}
               : (struct text){0};
}

/*
 * V8 writes most names of files from memory that it has freed, which spoils their first bytes. What
 * is left, and the length, show whether it was the file of the function itself.
 */
static struct text mend_file(struct text spoiled, size_t padding, const char *function)
{
    for (size_t cut = 0; cut <= MIN(padding, spoiled.length); cut++) {
        struct text own = file_in_name(function, spoiled.length - cut);
        if (own.length && (own.length <= FREED_BYTES ||
                           memcmp(own.start + FREED_BYTES, spoiled.start + FREED_BYTES,
                                  own.length - FREED_BYTES) == 0))
            return own;
    }
    return (struct text){0};
}

static bool is_intact(struct text file)
{
    for (size_t i = 0; i < file.length; i++)
        if (g_ascii_iscntrl(file.start[i]))
            return false;
    return g_utf8_validate_len(file.start, file.length, NULL);
}

/* `field` is without its last zero, and may end in up to `padding` more. */
static const char *file_of(JitLines *lines, struct text field, size_t padding, const char *before,
                           const char *function)
{
    struct text file = field;
    while (file.length > 0 && field.length - file.length < padding && !file.start[file.length - 1])
        file.length--;
    if (file.length == 1 && *file.start == '\xff')
        return before;
    if (!is_intact(file))
        file = mend_file(field, padding, function);
    if (file.length == 0 || file.length > JIT_LONGEST_NAME)
        return NULL;
    g_autofree char *valid = g_utf8_make_valid(file.start, (gssize)file.length);
    return g_string_chunk_insert_const(lines->files, valid);
}

static void add_entries(JitLines *lines, const char *at, const char *end, uint64_t count,
                        const struct jit_record *load)
{
    const char *file = NULL;
    for (struct entry entry; at && count-- > 0 && read_entry(at, end, load, &entry);) {
        const char *name = at + sizeof(entry);
        at = find_next_entry(name, end, load);
        file = file_of(lines, (struct text){name, (size_t)((at ? at : end) - 1 - name)},
                       at ? 0 : MOST_PADDING, file, load->name);
        bool is_known = file && entry.line > 0 && entry.line <= INT32_MAX;
        struct jit_line line = {(uint32_t)(entry.address - load->address),
                                is_known ? entry.line : 0, is_known ? file : NULL};
        g_array_append_val(lines->all, line);
    }
}

static int lowest_first(const void *left, const void *right, void *unused)
{
    const struct jit_line *a = left;
    const struct jit_line *b = right;
    return (a->offset > b->offset) - (a->offset < b->offset);
}

/*
 * V8 and LLVM add the size of the ELF header that perf puts before the code. LLVM has no mark in
 * the file, but its first line is always that of the first instruction.
 */
static void undo_shift(JitLines *lines, struct jit_line_span span, bool is_from_v8)
{
    uint32_t lowest = line_at(lines, span.first)->offset;
    lines->has_true_addresses |= lowest < ELF_HEADER_BYTES;
    if (!lines->has_true_addresses && (is_from_v8 || lowest == ELF_HEADER_BYTES))
        for (uint32_t i = 0; i < span.count; i++)
            line_at(lines, span.first + i)->offset -= ELF_HEADER_BYTES;
}

struct jit_line_span jit_lines_read(JitLines *lines, int fd, const struct jit_dump *dump,
                                    const struct jit_record *load)
{
    struct lines_header header;
    struct jit_line_span span = {lines->all->len};
    g_autofree char *bytes = (char *)jit_dump_read(fd, load->lines, LARGEST_RECORD);
    if (!bytes || load->lines.size < sizeof(header))
        return span;
    memcpy(&header, bytes, sizeof(header));
    if (header.address != load->address || header.count == 0 ||
        header.count > MOST_LINES - span.first)
        return span;

    add_entries(lines, bytes + sizeof(header), bytes + load->lines.size, header.count, load);
    /* With some lines lost, those before them would cover their code. */
    if (lines->all->len - span.first < header.count) {
        g_array_set_size(lines->all, span.first);
        return span;
    }
    span.count = (uint32_t)header.count;
    g_qsort_with_data(line_at(lines, span.first), (int)span.count, sizeof(struct jit_line),
                      lowest_first, NULL);
    undo_shift(lines, span, dump->is_from_v8);
    return span;
}

struct jit_line jit_lines_find(const JitLines *lines, struct jit_line_span span, uint64_t offset)
{
    size_t count = BISECT(i, span.count, line_at(lines, span.first + i)->offset <= offset);
    return count ? *line_at(lines, span.first + count - 1) : (struct jit_line){0};
}
