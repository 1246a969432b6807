#include "symbolize/jit_code.h"

#include <sys/stat.h>
#include <unistd.h>

#include "symbolize/ranges.h"

enum {
    JITDUMP_MAGIC = 0x4A695444,
    JITDUMP_ARCH_TIMESTAMP = 1, /* a flag: its times are not on our clock */
    RECORD_LOAD = 0,
    RECORD_MOVE = 1,
    PIECE_BYTES = 65536,
    LONGEST_NAME = 2048,
    TAIL_BYTES = 256,
    MOST_ENTRIES = 4 << 20,
    LARGEST_CODE = 64 << 20,
};

struct dump_header {
    uint32_t magic, version, size, machine, padding, pid;
    uint64_t time, flags;
};

struct dump_record {
    uint32_t kind, size;
    uint64_t time;
    uint32_t pid, tid;
    uint64_t address;
    union {
        struct {
            uint64_t code_address, size, index;
            char name[LONGEST_NAME];
        } load;
        struct {
            uint64_t old_address, new_address, size, index;
        } move;
    };
};

/* How far a file has been read, and the bytes before that, which show if it was written anew. */
struct progress {
    off_t position;
    bool is_dump, has_times;
    char tail[TAIL_BYTES];
};

struct jit_code {
    GHashTable *files;     /* struct progress by inode */
    struct progress *file; /* the one read last */
    GStringChunk *text;
    GArray *entries;
    GArray *ranges;    /* whose items index `entries` */
    GHashTable *names; /* by jitdump's code index, for moves */
    guint sorted;
    uint64_t largest;
};

JitCode *jit_code_new(void)
{
    JitCode *code = g_new(JitCode, 1);
    *code = (JitCode){.files = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                      .text = g_string_chunk_new(PIECE_BYTES),
                      .entries = g_array_new(false, false, sizeof(struct jit_entry)),
                      .ranges = ranges_new(),
                      .names = g_hash_table_new(NULL, NULL)};
    return code;
}

void jit_code_free(JitCode *code)
{
    g_hash_table_unref(code->files);
    g_string_chunk_free(code->text);
    g_array_unref(code->entries);
    g_array_unref(code->ranges);
    g_hash_table_unref(code->names);
    g_free(code);
}

static const char *keep_name(JitCode *code, const char *name, size_t length)
{
    g_autofree char *valid = g_utf8_make_valid(name, (gssize)MIN(length, LONGEST_NAME));
    return g_string_chunk_insert_const(code->text, g_strstrip(valid));
}

bool jit_code_is_full(const JitCode *code)
{
    return code->entries->len == MOST_ENTRIES;
}

static void add(JitCode *code, uint64_t start, uint64_t size, uint64_t time, const char *name)
{
    if (!name || !*name || size > LARGEST_CODE || jit_code_is_full(code))
        return;
    struct jit_entry entry = {code->file->has_times ? time : 0, name};
    ranges_add(code->ranges, start, start + size, code->entries->len);
    g_array_append_val(code->entries, entry);
    code->largest = MAX(code->largest, size);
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
                add(code, start, length, 0, keep_name(code, name, strlen(name)));
        }
        if (line == piece)
            return;
        code->file->position += line - piece;
    }
}

static void read_dump(JitCode *code, int fd, uint64_t until)
{
    for (;;) {
        struct dump_record record = {0};
        ssize_t got = pread(fd, &record, sizeof(record), code->file->position);
        if (got < 16 || record.size < 16 || (size_t)got < MIN(record.size, sizeof(record)))
            return;
        code->file->position += record.size;
        if (code->file->has_times && record.time > until)
            continue;

        size_t name_at = offsetof(struct dump_record, load.name);
        if (record.kind == RECORD_LOAD && record.size > name_at) {
            size_t room = MIN(record.size - name_at, LONGEST_NAME);
            const char *name = keep_name(code, record.load.name, strnlen(record.load.name, room));
            g_hash_table_insert(code->names, GSIZE_TO_POINTER(record.load.index), (void *)name);
            add(code, record.load.code_address, record.load.size, record.time, name);
        } else if (record.kind == RECORD_MOVE) {
            add(code, record.move.new_address, record.move.size, record.time,
                g_hash_table_lookup(code->names, GSIZE_TO_POINTER(record.move.index)));
        }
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
    struct dump_header header;
    if (file->position == 0 && pread(fd, &header, sizeof(header), 0) == sizeof(header) &&
        header.magic == JITDUMP_MAGIC) {
        file->is_dump = true;
        file->has_times = !(header.flags & JITDUMP_ARCH_TIMESTAMP);
        file->position = MAX(header.size, sizeof(header));
    }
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
        if (address < range->end)
            g_array_prepend_vals(history,
                                 &g_array_index(code->entries, struct jit_entry, range->item), 1);
    }
    g_array_sort(history, oldest_first);
    return history;
}
