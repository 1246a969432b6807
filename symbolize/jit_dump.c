#include "symbolize/jit_dump.h"

#include <glib.h>
#include <unistd.h>

#define V8_PADDING 0xDEADBEEF

enum {
    JITDUMP_MAGIC = 0x4A695444,
    JITDUMP_ARCH_TIMESTAMP = 1, /* a flag: its times are not on our clock */
    CODE_LOAD = 0,
    CODE_MOVE = 1,
    CODE_DEBUG_INFO = 2,
    CODE_UNWINDING_INFO = 4,
    RECORD_HEADER_BYTES = 16,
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
            char name[JIT_LONGEST_NAME];
        } load;
        struct {
            uint64_t old_address, new_address, size, index;
        } move;
    };
};

bool jit_dump_open(struct jit_dump *dump, int fd)
{
    struct dump_header header;
    if (pread(fd, &header, sizeof(header), 0) != sizeof(header) || header.magic != JITDUMP_MAGIC)
        return false;
    *dump =
        (struct jit_dump){MAX(header.size, sizeof(header)),
                          !(header.flags & JITDUMP_ARCH_TIMESTAMP), header.padding == V8_PADDING};
    return true;
}

static void take_load(struct jit_dump *dump, const struct dump_record *raw, off_t start,
                      struct jit_record *record)
{
    const size_t name_at = offsetof(struct dump_record, load.name);
    size_t length = strnlen(raw->load.name, MIN(raw->size - name_at, JIT_LONGEST_NAME));
    memcpy(record->name, raw->load.name, length);
    record->name[length] = '\0';
    record->kind = JIT_RECORD_LOAD;
    record->address = raw->load.code_address;
    record->size = raw->load.size;
    record->index = raw->load.index;
    size_t code_at = name_at + length + 1;
    if (code_at <= raw->size && raw->load.size <= raw->size - code_at)
        record->code = (struct jit_extent){start + (off_t)code_at, (uint32_t)raw->load.size};
    record->lines = dump->lines;
    record->tables = dump->tables;
    dump->lines = dump->tables = (struct jit_extent){0};
}

bool jit_dump_next(struct jit_dump *dump, int fd, struct jit_record *record)
{
    struct dump_record raw = {0};
    off_t start = dump->position;
    ssize_t got = pread(fd, &raw, sizeof(raw), start);
    if (got < RECORD_HEADER_BYTES || raw.size < RECORD_HEADER_BYTES ||
        (size_t)got < MIN(raw.size, sizeof(raw)))
        return false;
    dump->position += raw.size;
    *record = (struct jit_record){JIT_RECORD_OTHER, dump->has_times ? raw.time : 0};

    struct jit_extent body = {start + RECORD_HEADER_BYTES, raw.size - RECORD_HEADER_BYTES};
    if (raw.kind == CODE_LOAD && raw.size > offsetof(struct dump_record, load.name))
        take_load(dump, &raw, start, record);
    else if (raw.kind == CODE_MOVE)
        *record = (struct jit_record){JIT_RECORD_MOVE, record->time, raw.move.new_address,
                                      raw.move.size, raw.move.index};
    else if (raw.kind == CODE_DEBUG_INFO)
        dump->lines = body;
    else if (raw.kind == CODE_UNWINDING_INFO)
        dump->tables = body;
    if (record->size > JIT_LARGEST_CODE)
        record->kind = JIT_RECORD_OTHER;
    return true;
}

uint8_t *jit_dump_read(int fd, struct jit_extent extent, size_t most_bytes)
{
    if (extent.size == 0 || extent.size > most_bytes)
        return NULL;
    g_autofree uint8_t *bytes = g_malloc(extent.size);
    return pread(fd, bytes, extent.size, extent.start) == (ssize_t)extent.size
               ? g_steal_pointer(&bytes)
               : NULL;
}
