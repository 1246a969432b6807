#include "profiler/output/export/firefox_tables.h"

#include <inttypes.h>

#include "base/pair_map.h"
#include "profiler/output/export/json_pieces.h"

enum {
    MOST_COLUMNS = 12,
    RESOURCE_IS_LIBRARY = 1,
};

struct firefox_table {
    GStrv names;
    GString *columns[MOST_COLUMNS];
    uint32_t length;
};

FirefoxTable *firefox_table_new(const char *columns)
{
    FirefoxTable *table = g_new0(FirefoxTable, 1);
    table->names = g_strsplit(columns, " ", MOST_COLUMNS);
    for (size_t i = 0; table->names[i]; i++)
        table->columns[i] = g_string_new("[");
    return table;
}

uint32_t firefox_table_add(FirefoxTable *table, const char *cells, ...)
{
    va_list arguments;
    va_start(arguments, cells);
    g_autofree char *row = g_strdup_vprintf(cells, arguments);
    va_end(arguments);
    char *rest = row;
    for (size_t i = 0; table->names[i]; i++)
        g_string_append_c(g_string_append(table->columns[i], strsep(&rest, "|")), ',');
    return table->length++;
}

void firefox_table_finish(FirefoxTable *table, const char *name, const char *more, GString *text)
{
    g_string_append_printf(text, "\"%s\":{%s", name, more);
    for (size_t i = 0; table->names[i]; i++) {
        json_close(table->columns[i], ']');
        g_string_append_printf(text, "\"%s\":%s,", table->names[i], table->columns[i]->str);
        g_string_free(table->columns[i], true);
    }
    g_string_append_printf(text, "\"length\":%u},", table->length);
    g_strfreev(table->names);
    g_free(table);
}

/* What a key in `rows` is the index of. */
enum subject {
    OF_STACK,
    OF_FUNCTION,
    OF_SYMBOL,
    OF_MODULE,
    OF_LOCATION, /* and its levels from here on */
};

struct firefox_code {
    const Profile *profile;
    FirefoxTable *stacks, *frames, *functions, *symbols, *resources;
    struct pair_map rows; /* the index + 1 */
    GPtrArray *files;     /* by row of `functions` */
    GHashTable *string_indexes;
    json_t *strings;
    bool *used_modules;
};

FirefoxCode *firefox_code_new(const Profile *profile, bool *used_modules)
{
    FirefoxCode *code = g_new(FirefoxCode, 1);
    *code = (FirefoxCode){
        profile,
        firefox_table_new("frame prefix category subcategory"),
        firefox_table_new("address inlineDepth category subcategory func nativeSymbol "
                          "innerWindowID implementation line column"),
        firefox_table_new("name isJS relevantForJS resource fileName lineNumber columnNumber"),
        firefox_table_new("libIndex address name functionSize"),
        firefox_table_new("lib name host type"),
        .files = g_ptr_array_new(),
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        json_array()};
    code->used_modules = used_modules;
    return code;
}

uint32_t firefox_code_string(FirefoxCode *code, const char *string)
{
    void *index;
    if (!g_hash_table_lookup_extended(code->string_indexes, string, NULL, &index)) {
        index = GSIZE_TO_POINTER(json_array_size(code->strings));
        g_hash_table_insert(code->string_indexes, g_strdup(string), index);
        json_array_append_new(code->strings, json_text(string));
    }
    return GPOINTER_TO_UINT(index);
}

struct cell {
    char text[24];
};

static struct cell number_or_null(bool is_known, uint64_t number)
{
    struct cell cell = {"null"};
    if (is_known)
        g_snprintf(cell.text, sizeof(cell.text), "%" PRIu64, number);
    return cell;
}

static uint32_t remember(FirefoxCode *code, uint32_t subject, uint32_t index, uint32_t row)
{
    *pair_map_slot(&code->rows, index, subject) = row + 1;
    return row;
}

static uint32_t resource_of(FirefoxCode *code, uint32_t module)
{
    uint32_t known = pair_map_get(&code->rows, module, OF_MODULE);
    if (known)
        return known - 1;
    code->used_modules[module] = true;
    uint32_t name = firefox_code_string(code, profile_module(code->profile, module)->name);
    return remember(
        code, OF_MODULE, module,
        firefox_table_add(code->resources, "%u|%u|null|%d", module, name, RESOURCE_IS_LIBRARY));
}

static uint32_t function_of(FirefoxCode *code, const struct frame *frame)
{
    uint32_t known = pair_map_get(&code->rows, frame->function, OF_FUNCTION);
    if (known)
        return known - 1;
    const struct function *function = profile_function(code->profile, frame->function);
    uint32_t name = firefox_code_string(code, function->name);
    int64_t resource = function->module ? (int64_t)resource_of(code, function->module) : -1;
    uint32_t file = frame->file ? firefox_code_string(code, frame->file) : 0;
    bool is_script = profile_frame_kind(code->profile, frame) == FRAME_INTERPRETED;
    g_ptr_array_add(code->files, (void *)frame->file);
    return remember(
        code, OF_FUNCTION, frame->function,
        firefox_table_add(code->functions, "%u|%s|false|%" PRId64 "|%s|%s|null", name,
                          is_script ? "true" : "false", resource,
                          number_or_null(frame->file, file).text,
                          number_or_null(function->start_line, function->start_line).text));
}

/* The viewer marks a frame as inlined by the symbol that it shares with its caller. */
static uint32_t symbol_of(FirefoxCode *code, const struct location *location)
{
    uint32_t outer =
        profile_frame(code->profile, location->first_frame + location->depth - 1)->function;
    uint32_t known = pair_map_get(&code->rows, outer, OF_SYMBOL);
    if (known)
        return known - 1;
    uint32_t name = firefox_code_string(code, profile_function(code->profile, outer)->name);
    return remember(code, OF_SYMBOL, outer,
                    firefox_table_add(code->symbols, "%u|%" PRIu64 "|%u|null", location->module,
                                      location->offset & INT32_MAX, name));
}

/* There, the file belongs to the function. So a line in any other file is left out. */
static uint32_t frame_of(FirefoxCode *code, uint32_t index, uint32_t level)
{
    uint32_t known = pair_map_get(&code->rows, index, OF_LOCATION + level);
    if (known)
        return known - 1;
    const struct location *location = profile_location(code->profile, index);
    const struct frame *frame = profile_frame(code->profile, location->first_frame + level);
    enum frame_kind kind = profile_frame_kind(code->profile, frame);
    uint32_t function = function_of(code, frame);
    bool has_line = frame->line && frame->file == code->files->pdata[function];
    bool has_address = kind == FRAME_NATIVE && location->module && location->offset <= INT32_MAX;
    struct cell symbol =
        number_or_null(location->module, location->module ? symbol_of(code, location) : 0);
    return remember(code, OF_LOCATION + level, index,
                    firefox_table_add(code->frames, "%" PRId64 "|%u|%d|0|%u|%s|0|null|%s|null",
                                      has_address ? (int64_t)location->offset : -1,
                                      location->depth - 1 - level, kind, function, symbol.text,
                                      number_or_null(has_line, frame->line).text));
}

uint32_t firefox_code_stack(FirefoxCode *code, uint32_t stack)
{
    const Profile *profile = code->profile;
    uint32_t known = pair_map_get(&code->rows, stack, OF_STACK);
    if (known)
        return known - 1;
    g_autoptr(GArray) fresh = g_array_new(false, false, sizeof(uint32_t)); /* leaf first */
    do {
        g_array_append_val(fresh, stack);
        stack = profile_stack(profile, stack)->caller;
    } while (stack && !(known = pair_map_get(&code->rows, stack, OF_STACK)));

    for (guint i = fresh->len; i-- > 0;) {
        uint32_t node = g_array_index(fresh, uint32_t, i);
        uint32_t location = profile_stack(profile, node)->location;
        enum frame_kind kind = profile_frame_kind(profile, profile_leaf(profile, node));
        for (uint32_t level = profile_location(profile, location)->depth; level-- > 0;)
            known =
                1 + firefox_table_add(code->stacks, "%u|%s|%d|0", frame_of(code, location, level),
                                      number_or_null(known, known - 1).text, kind);
        remember(code, OF_STACK, node, known - 1);
    }
    return known - 1;
}

void firefox_code_finish(FirefoxCode *code, GString *text)
{
    firefox_table_finish(code->stacks, "stackTable", "", text);
    firefox_table_finish(code->frames, "frameTable", "", text);
    firefox_table_finish(code->functions, "funcTable", "", text);
    firefox_table_finish(code->symbols, "nativeSymbols", "", text);
    firefox_table_finish(code->resources, "resourceTable", "", text);
    json_append(g_string_append(text, "\"stringArray\":"), code->strings);
    pair_map_clear(&code->rows);
    g_ptr_array_unref(code->files);
    g_hash_table_unref(code->string_indexes);
    g_free(code);
}
