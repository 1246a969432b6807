#include "profiler/record/runtimes/jvm/jvm_tables.h"

enum {
    MOST_ROWS = 4096,
    LONGEST_ROW = 128,
    WORD = sizeof(uint64_t),
};

struct jvm_tables {
    GHashTable *fields;
};

/* One table, and the row that was read last. */
struct rows {
    const struct reader_host *host;
    uint64_t next, stride;
    unsigned count;
    uint8_t bytes[LONGEST_ROW + WORD];
};

void jvm_tables_string(const struct memory *memory, uint64_t address, char text[JVM_LONGEST_NAME])
{
    text[address ? memory->read(memory->context, address, text, JVM_LONGEST_NAME - 1) : 0] = '\0';
}

static uint64_t exported(const struct reader_host *host, const char *name)
{
    return memory_word(&host->memory, host->find_symbol(host->context, name).address);
}

static uint64_t cell(const struct rows *rows, uint64_t column)
{
    uint64_t word;
    memcpy(&word, rows->bytes + MIN(column, LONGEST_ROW), WORD);
    return word;
}

static bool next_row(struct rows *rows, uint64_t name_column, char name[JVM_LONGEST_NAME])
{
    if (rows->count++ == MOST_ROWS || rows->stride == 0 || rows->stride > LONGEST_ROW ||
        !memory_read(&rows->host->memory, rows->next, rows->bytes, rows->stride))
        return false;
    rows->next += rows->stride;
    jvm_tables_string(&rows->host->memory, cell(rows, name_column), name);
    return name[0];
}

static void add(JvmTables *tables, char *name, struct jvm_field field)
{
    g_hash_table_insert(tables->fields, name, g_memdup2(&field, sizeof(field)));
}

static void read_types(JvmTables *tables, const struct reader_host *host)
{
    struct rows rows = {host, exported(host, "gHotSpotVMTypes"),
                        exported(host, "gHotSpotVMTypeEntryArrayStride")};
    uint64_t name_column = exported(host, "gHotSpotVMTypeEntryTypeNameOffset");
    uint64_t size_column = exported(host, "gHotSpotVMTypeEntrySizeOffset");
    for (char name[JVM_LONGEST_NAME]; next_row(&rows, name_column, name);)
        add(tables, g_strdup(name), (struct jvm_field){cell(&rows, size_column), WORD});
}

/* Most pointers are not among the types. */
static size_t size_of(const JvmTables *tables, const char *type)
{
    const char *plain = g_str_has_prefix(type, "const ") ? type + strlen("const ") : type;
    uint64_t size = jvm_tables_find(tables, plain).at;
    return size ? MIN(size, WORD) : WORD;
}

static void read_fields(JvmTables *tables, const struct reader_host *host)
{
    struct rows rows = {host, exported(host, "gHotSpotVMStructs"),
                        exported(host, "gHotSpotVMStructEntryArrayStride")};
    uint64_t owner_column = exported(host, "gHotSpotVMStructEntryTypeNameOffset");
    uint64_t name_column = exported(host, "gHotSpotVMStructEntryFieldNameOffset");
    uint64_t type_column = exported(host, "gHotSpotVMStructEntryTypeStringOffset");
    uint64_t static_column = exported(host, "gHotSpotVMStructEntryIsStaticOffset");
    uint64_t offset_column = exported(host, "gHotSpotVMStructEntryOffsetOffset");
    uint64_t address_column = exported(host, "gHotSpotVMStructEntryAddressOffset");
    char owner[JVM_LONGEST_NAME];
    char name[JVM_LONGEST_NAME];
    char type[JVM_LONGEST_NAME];
    while (next_row(&rows, owner_column, owner)) {
        jvm_tables_string(&host->memory, cell(&rows, name_column), name);
        jvm_tables_string(&host->memory, cell(&rows, type_column), type);
        bool is_static = (uint32_t)cell(&rows, static_column);
        add(tables, g_strconcat(owner, "::", name, NULL),
            (struct jvm_field){cell(&rows, is_static ? address_column : offset_column),
                               size_of(tables, type)});
    }
}

JvmTables *jvm_tables_read(const struct reader_host *host)
{
    JvmTables *tables = g_new(JvmTables, 1);
    tables->fields = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    read_types(tables, host);
    read_fields(tables, host);
    return tables;
}

void jvm_tables_free(JvmTables *tables)
{
    g_hash_table_unref(tables->fields);
    g_free(tables);
}

struct jvm_field jvm_tables_find(const JvmTables *tables, const char *name)
{
    const struct jvm_field *field = g_hash_table_lookup(tables->fields, name);
    return field ? *field : (struct jvm_field){0};
}
