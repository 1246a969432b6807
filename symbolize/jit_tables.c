#include "symbolize/jit_tables.h"

#include <glib.h>

#include "base/pair_map.h"

enum {
    BLOCK_BYTES = 4096,
    MOST_LINKS = 1 << 18,
    MOST_LINKS_FOLLOWED = 1024,
    MOST_WORK_AT_ONCE = 8192, /* in records and blocks */
    LARGEST_RECORD = 64 << 10,
    EMPTY_TABLES_BYTES = 24, /* a header alone, and padding */
};

struct tables_header {
    uint64_t size, header_size, mapped_size;
};

struct link {
    struct jit_function function;
    uint32_t earlier; /* in the same block, + 1 */
};

struct jit_tables {
    struct jit_dump dump;
    uint64_t last_time;
    GArray *links;
    struct pair_map blocks;  /* the newest link of each, + 1 */
    struct pair_map indexes; /* a link of the code with that index, + 1, for moves */
};

JitTables *jit_tables_new(void)
{
    JitTables *tables = g_new0(JitTables, 1);
    tables->links = g_array_new(false, false, sizeof(struct link));
    return tables;
}

static void forget_all(JitTables *tables)
{
    g_array_set_size(tables->links, 0);
    pair_map_clear(&tables->blocks);
    pair_map_clear(&tables->indexes);
}

void jit_tables_free(JitTables *tables)
{
    forget_all(tables);
    g_array_unref(tables->links);
    g_free(tables);
}

static const struct link *link_at(const JitTables *tables, uint32_t number)
{
    return &g_array_index(tables->links, struct link, number - 1);
}

static struct jit_function function_of(const JitTables *tables, const struct jit_record *record)
{
    struct jit_function function = {record->time, record->address, record->size, record->code};
    uint32_t moved =
        record->kind == JIT_RECORD_MOVE ? pair_map_get(&tables->indexes, record->index, 0) : 0;
    if (moved) {
        function.code = link_at(tables, moved)->function.code;
        function.tables = link_at(tables, moved)->function.tables;
    } else if (record->tables.size > sizeof(struct tables_header) + EMPTY_TABLES_BYTES) {
        function.tables = record->tables;
    }
    return function;
}

/* Code without tables matters only where it replaces some. Returns the number of its blocks. */
static size_t add(JitTables *tables, const struct jit_record *record)
{
    struct jit_function function = function_of(tables, record);
    size_t count = (function.address % BLOCK_BYTES + function.size + BLOCK_BYTES - 1) / BLOCK_BYTES;
    if (tables->links->len + count > MOST_LINKS)
        forget_all(tables);
    for (size_t i = 0; i < count; i++) {
        uint64_t block = function.address / BLOCK_BYTES + i;
        struct link link = {function, pair_map_get(&tables->blocks, block, 0)};
        if (link.earlier || function.tables.size)
            *pair_map_slot(&tables->blocks, block, 0) =
                g_array_append_val(tables->links, link)->len;
    }
    if (count && function.tables.size)
        *pair_map_slot(&tables->indexes, record->index, 0) = tables->links->len;
    return count;
}

void jit_tables_update(JitTables *tables, int fd)
{
    if (tables->dump.position == 0 && !jit_dump_open(&tables->dump, fd))
        return;
    struct jit_record record;
    for (size_t work = 0; work < MOST_WORK_AT_ONCE && jit_dump_next(&tables->dump, fd, &record);
         work++) {
        if (record.kind == JIT_RECORD_OTHER)
            continue;
        tables->last_time = record.time;
        work += add(tables, &record);
    }
}

bool jit_tables_have_reached(const JitTables *tables, uint64_t time)
{
    return tables->last_time > time;
}

const struct jit_function *jit_tables_find(const JitTables *tables, uint64_t address, uint64_t time)
{
    uint32_t number = pair_map_get(&tables->blocks, address / BLOCK_BYTES, 0);
    for (int i = 0; number && i < MOST_LINKS_FOLLOWED; i++) {
        const struct link *link = link_at(tables, number);
        if (address - link->function.address < link->function.size && link->function.time <= time)
            return link->function.tables.size ? &link->function : NULL;
        number = link->earlier;
    }
    return NULL;
}

struct jit_eh_frame jit_tables_read(int fd, const struct jit_function *function)
{
    struct tables_header header;
    g_autofree uint8_t *bytes = jit_dump_read(fd, function->tables, LARGEST_RECORD);
    if (!bytes)
        return (struct jit_eh_frame){0};
    memcpy(&header, bytes, sizeof(header));
    if (header.size > function->tables.size - sizeof(header) || header.header_size >= header.size)
        return (struct jit_eh_frame){0};
    return (struct jit_eh_frame){g_memdup2(bytes + sizeof(header), header.size), header.size,
                                 header.header_size};
}
