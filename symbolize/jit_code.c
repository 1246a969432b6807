#include "symbolize/jit_code.h"

#include <sys/stat.h>
#include <unistd.h>

#include "symbolize/jit_lines.h"
#include "symbolize/ranges.h"

enum {
    PIECE_BYTES = 65536,
    TAIL_BYTES = 256,
    MOST_ENTRIES = 4 << 20,
};

struct piece {
    uint64_t time;
    const char *name;
    struct jit_line_span lines;
};

/* How far a file has been read, and the bytes before that, which show if it was written anew. */
struct progress {
    off_t position; /* in a map */
    bool is_dump;
    struct jit_dump dump;
    char tail[TAIL_BYTES];
};

struct jit_code {
    GHashTable *files;     /* struct progress by inode */
    struct progress *file; /* the one read last */
    GStringChunk *text;
    JitLines *lines;
    GArray *entries;    /* struct piece */
    GArray *ranges;     /* whose items index `entries` */
    GHashTable *loaded; /* the entry + 1 by jitdump's code index, for moves */
    guint sorted;
    uint64_t largest;
};

JitCode *jit_code_new(void)
{
    JitCode *code = g_new(JitCode, 1);
    *code = (JitCode){.files = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                      .text = g_string_chunk_new(PIECE_BYTES),
                      .lines = jit_lines_new(),
                      .entries = g_array_new(false, false, sizeof(struct piece)),
                      .ranges = ranges_new(),
                      .loaded = g_hash_table_new(NULL, NULL)};
    return code;
}

void jit_code_free(JitCode *code)
{
    g_hash_table_unref(code->files);
    g_string_chunk_free(code->text);
    g_array_unref(code->entries);
    g_array_unref(code->ranges);
    g_hash_table_unref(code->loaded);
    jit_lines_free(code->lines);
    g_free(code);
}

static const char *keep_name(JitCode *code, const char *name, size_t length)
{
    g_autofree char *valid = g_utf8_make_valid(name, (gssize)MIN(length, JIT_LONGEST_NAME));
    return g_string_chunk_insert_const(code->text, g_strstrip(valid));
}

bool jit_code_is_full(const JitCode *code)
{
    return code->entries->len == MOST_ENTRIES;
}

static bool add(JitCode *code, uint64_t start, uint64_t size, struct piece piece)
{
    if (!*piece.name || size > JIT_LARGEST_CODE || jit_code_is_full(code))
        return false;
    ranges_add(code->ranges, start, start + size, code->entries->len);
    g_array_append_val(code->entries, piece);
    code->largest = MAX(code->largest, size);
    return true;
}

/* START SIZE NAME, both numbers in hex. A line without its end is still being written. */
static void read_map(JitCode *code, int fd)
{
    char piece[PIECE_BYTES];
    for (ssize_t size; (size = pread(fd, piece, sizeof(piece), code->file->position)) > 0;) {
        char *line = piece;
        for (char *end; (end = memchr(line, '\n', (size_t)(piece + size - line))); line = end + 1) {
            char *after_start;
            char *name;
            *end = '\0';
            uint64_t start = g_ascii_strtoull(line, &after_start, 16);
            uint64_t length = g_ascii_strtoull(after_start, &name, 16);
            if (name > after_start && g_ascii_isspace(*name))
                add(code, start, length, (struct piece){0, keep_name(code, name, strlen(name))});
        }
        if (line == piece)
            return;
        code->file->position += line - piece;
    }
}

static void take_load(JitCode *code, int fd, const struct jit_record *record)
{
    struct piece piece = {record->time, keep_name(code, record->name, strlen(record->name)),
                          jit_lines_read(code->lines, fd, &code->file->dump, record)};
    if (add(code, record->address, record->size, piece))
        g_hash_table_insert(code->loaded, GSIZE_TO_POINTER(record->index),
                            GUINT_TO_POINTER(code->entries->len));
}

static void take_move(JitCode *code, const struct jit_record *record)
{
    guint number =
        GPOINTER_TO_UINT(g_hash_table_lookup(code->loaded, GSIZE_TO_POINTER(record->index)));
    if (!number)
        return;
    struct piece piece = g_array_index(code->entries, struct piece, number - 1);
    piece.time = record->time;
    add(code, record->address, record->size, piece);
}

static void read_dump(JitCode *code, int fd, uint64_t until)
{
    for (struct jit_record record; jit_dump_next(&code->file->dump, fd, &record);) {
        if (record.time <= until && record.kind == JIT_RECORD_LOAD)
            take_load(code, fd, &record);
        else if (record.time <= until && record.kind == JIT_RECORD_MOVE)
            take_move(code, &record);
    }
}

static void read_tail(int fd, off_t position, char tail[TAIL_BYTES])
{
    off_t size = MIN(position, TAIL_BYTES);
    memset(tail, 0, TAIL_BYTES);
    if (pread(fd, tail, (size_t)size, position - size) != size)
        memset(tail, 0, TAIL_BYTES);
}

static struct progress *progress_in(JitCode *code, int fd)
{
    struct stat status = {0};
    fstat(fd, &status);
    struct progress *file = g_hash_table_lookup(code->files, GSIZE_TO_POINTER(status.st_ino));
    char tail[TAIL_BYTES];
    if (file)
        read_tail(fd, file->position, tail);
    /* A jitdump only grows, and its position can lie beyond what has been written. */
    if (!file || (!file->is_dump && memcmp(tail, file->tail, TAIL_BYTES) != 0)) {
        file = g_new0(struct progress, 1);
        g_hash_table_insert(code->files, GSIZE_TO_POINTER(status.st_ino), file);
    }
    return file;
}

void jit_code_update(JitCode *code, int fd, uint64_t until)
{
    struct progress *file = code->file = progress_in(code, fd);
    if (!file->is_dump && file->position == 0)
        file->is_dump = jit_dump_open(&file->dump, fd);
    if (file->is_dump)
        read_dump(code, fd, until);
    else
        read_map(code, fd);
    read_tail(fd, file->position, file->tail);
}

const char *jit_code_source(const JitCode *code)
{
    return code->file && code->file->is_dump ? "jitdump" : "perf map";
}

static int oldest_first(const void *left, const void *right)
{
    const struct jit_entry *a = left;
    const struct jit_entry *b = right;
    return (a->time > b->time) - (a->time < b->time);
}

GArray *jit_code_history(JitCode *code, uint64_t address)
{
    if (code->sorted != code->ranges->len)
        ranges_sort(code->ranges);
    code->sorted = code->ranges->len;

    GArray *history = g_array_new(false, false, sizeof(struct jit_entry));
    for (guint index = ranges_count_up_to(code->ranges, address); index-- > 0;) {
        const struct range *range = &g_array_index(code->ranges, struct range, index);
        if (address - range->start >= code->largest)
            break;
        if (address >= range->end)
            continue;
        const struct piece *piece = &g_array_index(code->entries, struct piece, range->item);
        struct jit_line line = jit_lines_find(code->lines, piece->lines, address - range->start);
        struct jit_entry entry = {piece->time, piece->name, line.file, line.number};
        g_array_prepend_val(history, entry);
    }
    g_array_sort(history, oldest_first);
    return history;
}
