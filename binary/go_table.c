#include "binary/go_table.h"

#include <glib.h>

#include "base/bisect.h"
#include "binary/go_module.h"

/* Where the fields of a function's record lie. */
enum {
    AT_NAME = 4,
    AT_SP_VALUES = 16,
    AT_FILE_VALUES = 20,
    AT_LINE_VALUES = 24,
    AT_VALUES_COUNT = 28,
    AT_UNIT = 32,
    AT_START_LINE = 36, /* from Go 1.20 on */
};

enum {
    FLAG_TOP = 1,
    FLAG_WRITES_SP = 2,
    VALUES_OF_INLINING = 2,
    DATA_OF_INLINING = 3,
    INDEX_ENTRY_BYTES = 8,
    TREES_TO_TRY = 32,
};

#define NO_DATA UINT32_MAX

struct layout {
    size_t record; /* which ends in four bytes: id, flags, padding, count of data */
    size_t call, call_name, call_site, call_start_line; /* of an inlined call; 0: it has none */
};

struct go_table {
    Elf *elf;
    struct go_module module;
    struct layout layout;
    size_t count, instruction_bytes;
    struct span names, units, files, values, functions;
    bool has_sought_data;
    struct span data;
};

GoTable *go_table_open(Elf *elf)
{
    struct go_module module;
    if (!go_module_find(elf, &module))
        return NULL;
    struct span all = module.table;
    size_t word = span_number(all, 7, 1);
    GoTable *table = g_new(GoTable, 1);
    *table = (GoTable){elf, module,
                       span_u32(all, 0) == GO_MAGIC_1_18 ? (struct layout){40, 20, 12, 16}
                                                         : (struct layout){44, 16, 4, 8, 12},
                       .instruction_bytes = span_number(all, 6, 1)};
    struct span *parts[] = {&table->names, &table->units, &table->files, &table->values,
                            &table->functions};
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        *parts[i] = span_from(all, span_number(all, 8 + (3 + i) * word, word));
    table->count = MIN(span_number(all, 8, word), table->functions.size / INDEX_ENTRY_BYTES);
    return table;
}

void go_table_free(GoTable *table)
{
    g_free(table);
}

static uint64_t entry_of(const GoTable *table, size_t index)
{
    return table->module.text + span_u32(table->functions, index * INDEX_ENTRY_BYTES);
}

static struct go_function function_at(const GoTable *table, size_t index)
{
    struct span record =
        span_from(table->functions, span_u32(table->functions, index * INDEX_ENTRY_BYTES + 4));
    uint64_t flags = span_number(record, table->layout.record - 3, 1);
    return (struct go_function){entry_of(table, index),
                                span_text(table->names, span_u32(record, AT_NAME)),
                                flags & FLAG_TOP, flags & FLAG_WRITES_SP, record};
}

bool go_table_function(const GoTable *table, uint64_t address, struct go_function *function)
{
    size_t passed = BISECT(i, table->count, entry_of(table, i) <= address);
    if (passed == 0 || address >= entry_of(table, passed))
        return false;
    *function = function_at(table, passed - 1);
    function->end = entry_of(table, passed);
    return function->name && *function->name;
}

static uint32_t take_varint(struct span *in)
{
    uint32_t number = 0;
    for (unsigned shift = 0; in->size && shift < 32; shift += 7) {
        uint8_t byte = *in->bytes;
        *in = span_from(*in, 1);
        number |= (uint32_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            break;
    }
    return number;
}

/* A list of values is pairs: how the value changes, and for how many instructions it then holds. */
static int32_t value_at(const GoTable *table, const struct go_function *function, size_t field,
                        uint64_t address)
{
    uint32_t start = span_u32(function->record, field);
    struct span in = start ? span_from(table->values, start) : (struct span){0};
    uint32_t value = UINT32_MAX;
    for (uint64_t end = function->entry; in.size;) {
        uint32_t change = take_varint(&in);
        if (change == 0 && end > function->entry)
            break;
        value += change & 1 ? ~(change >> 1) : change >> 1;
        end += take_varint(&in) * table->instruction_bytes;
        if (address < end)
            return (int32_t)value;
    }
    return -1;
}

int32_t go_table_frame_size(const GoTable *table, const struct go_function *function,
                            uint64_t address)
{
    return value_at(table, function, AT_SP_VALUES, address);
}

/* Where its inlined calls lie among the functions' data. */
static uint32_t tree_of(const GoTable *table, const struct go_function *function)
{
    uint64_t lists = span_u32(function->record, AT_VALUES_COUNT);
    if (lists <= VALUES_OF_INLINING ||
        span_number(function->record, table->layout.record - 1, 1) <= DATA_OF_INLINING)
        return NO_DATA;
    return span_u32(function->record, table->layout.record + 4 * (lists + DATA_OF_INLINING));
}

/* A first inlined call has the start of a name, and a site within its function. */
static bool holds_trees(const GoTable *table, struct span data)
{
    size_t tried = 0;
    for (size_t i = 0; i < table->count && tried < TREES_TO_TRY; i++) {
        struct go_function function = function_at(table, i);
        uint32_t tree = tree_of(table, &function);
        if (tree == NO_DATA)
            continue;
        struct span call = span_from(data, tree);
        uint32_t name = span_u32(call, table->layout.call_name);
        if (name == 0 || !span_text(table->names, name) || table->names.bytes[name - 1] ||
            function.entry + span_u32(call, table->layout.call_site) >= entry_of(table, i + 1))
            return false;
        tried++;
    }
    return true;
}

static struct span find_data(const GoTable *table)
{
    for (size_t i = 0; i < GO_LATER_FIELDS; i++) {
        struct span data = go_module_bytes_at(table->elf, table->module.later_fields[i]);
        if (holds_trees(table, data))
            return data;
    }
    return (struct span){0};
}

static struct go_frame place_of(const GoTable *table, const struct go_function *function,
                                uint64_t address)
{
    int32_t file = value_at(table, function, AT_FILE_VALUES, address);
    int32_t line = value_at(table, function, AT_LINE_VALUES, address);
    uint64_t entry = (uint64_t)span_u32(function->record, AT_UNIT) + (uint32_t)file;
    return (struct go_frame){
        .file = file < 0 ? NULL : span_text(table->files, span_u32(table->units, 4 * entry)),
        .line = (uint32_t)MAX(line, 0)};
}

static struct span call_at(const GoTable *table, const struct go_function *function,
                           uint64_t address)
{
    uint32_t tree = tree_of(table, function);
    int32_t index =
        tree == NO_DATA
            ? -1
            : value_at(table, function,
                       table->layout.record + sizeof(uint32_t) * VALUES_OF_INLINING, address);
    return index < 0 ? (struct span){0}
                     : span_part(table->data, tree + (uint64_t)index * table->layout.call,
                                 table->layout.call);
}

size_t go_table_frames(GoTable *table, const struct go_function *function, uint64_t address,
                       struct go_frame *frames, size_t room)
{
    if (!table->has_sought_data)
        table->data = find_data(table);
    table->has_sought_data = true;

    const struct layout *layout = &table->layout;
    size_t depth = 0;
    for (struct span call; depth + 1 < room && (call = call_at(table, function, address)).size;) {
        struct go_frame *frame = &frames[depth++];
        *frame = place_of(table, function, address);
        frame->function = span_text(table->names, span_u32(call, layout->call_name));
        frame->start_line = layout->call_start_line ? span_u32(call, layout->call_start_line) : 0;
        address = function->entry + span_u32(call, layout->call_site);
    }
    frames[depth] = place_of(table, function, address);
    frames[depth].function = function->name;
    frames[depth].start_line = layout->call_start_line
                                   ? span_u32(function->record, AT_START_LINE)
                                   : place_of(table, function, function->entry).line;
    return depth + 1;
}
