#include "profiler/naming/hot_code.h"

#include "binary/disassembly.h"

enum {
    /* A larger function is cut into pieces, each of which must be hot by itself. */
    LARGEST_WHOLE = 8 << 10,
    PIECE_BYTES = 1 << 10,
    LARGEST_FUNCTION = 1 << 20,
    MOST_NOTES = 1500, /* of each kind, so that a piece fits into one record */
};

struct piece {
    struct function_extent function;
    uint64_t from, until; /* within it; the instructions that start there belong to the piece */
    uint64_t samples;
    uint32_t stretch; /* of those */
    bool is_settled;
};

struct hot_code {
    struct hot_code_module module;
    GHashTable *pieces; /* by file offset */
    GPtrArray *risen;   /* those with news since they were last judged */
    uint64_t bytes;
};

/* What a Code record says beside the bytes. */
struct notes {
    GArray *places, *files, *lines, *functions, *calls, *callees;
};

void hot_code_enter(struct hot_code_totals *totals, struct hot_code_stretch stretch)
{
    if (totals->stretch != stretch.number)
        *totals =
            (struct hot_code_totals){stretch.number, 0, stretch.renews_bytes ? 0 : totals->bytes};
}

HotCode *hot_code_new(const struct hot_code_module *module)
{
    HotCode *code = g_new(HotCode, 1);
    *code = (HotCode){*module, g_hash_table_new_full(NULL, NULL, NULL, g_free), g_ptr_array_new()};
    return code;
}

void hot_code_free(HotCode *code)
{
    code->module.totals->bytes -= MIN(code->bytes, code->module.totals->bytes);
    g_hash_table_unref(code->pieces);
    g_ptr_array_unref(code->risen);
    g_free(code);
}

static void take(HotCode *code, uint64_t news)
{
    uint64_t offset = news & ((UINT64_C(1) << HOT_CODE_POWER_SHIFT) - 1);
    unsigned power = (unsigned)((news & ~HOT_CODE_NEWS) >> HOT_CODE_POWER_SHIFT);
    uint64_t growth = UINT64_C(1) << (power - (power > 0));
    struct piece found = {0};
    code->module.totals->samples += growth;
    if (!symbolizer_find_extent(code->module.symbolizer, offset, &found.function) ||
        found.function.size > LARGEST_FUNCTION)
        return;
    bool is_whole = found.function.size <= LARGEST_WHOLE;
    found.from = is_whole ? 0 : (offset - found.function.file_offset) / PIECE_BYTES * PIECE_BYTES;
    found.until = is_whole ? found.function.size : found.from + PIECE_BYTES;

    void *key = GSIZE_TO_POINTER(found.function.file_offset + found.from);
    if (!g_hash_table_contains(code->pieces, key))
        g_hash_table_insert(code->pieces, key, g_memdup2(&found, sizeof(found)));
    struct piece *piece = g_hash_table_lookup(code->pieces, key);
    uint32_t stretch = code->module.totals->stretch;
    piece->samples = (piece->stretch == stretch ? piece->samples : 0) + growth;
    piece->stretch = stretch;
    if (!piece->is_settled)
        g_ptr_array_add(code->risen, piece);
}

size_t hot_code_take_news(HotCode *code, uint64_t *offsets, size_t count)
{
    size_t others = 0;
    for (size_t i = 0; i < count; i++) {
        if (offsets[i] & HOT_CODE_NEWS && !(offsets[i] & SYMBOLIZE_VARIABLE))
            take(code, offsets[i]);
        else
            offsets[others++] = offsets[i];
    }
    return others;
}

static uint32_t string_of(const HotCode *code, const char *text)
{
    return name_records_string(code->module.records, code->module.string_ids, code->module.id,
                               text);
}

static bool ends_with(const GArray *numbers, uint32_t number)
{
    return numbers->len > 0 && g_array_index(numbers, uint32_t, numbers->len - 1) == number;
}

static void note_line(const HotCode *code, struct notes *notes, uint64_t offset, uint32_t place)
{
    struct symbolized found;
    symbolizer_lookup(code->module.symbolizer, offset, &found);
    struct source_frame frame = found.depth ? found.frames[0] : (struct source_frame){0};
    uint32_t file = string_of(code, frame.file);
    uint32_t function = found.depth > 1 ? string_of(code, frame.function) : 0;
    if (ends_with(notes->files, file) && ends_with(notes->lines, frame.line) &&
        ends_with(notes->functions, function))
        return;
    if (notes->places->len + 1 >= MOST_NOTES)
        file = function = frame.line = 0;
    if (notes->places->len == MOST_NOTES)
        return;
    g_array_append_val(notes->places, place);
    g_array_append_val(notes->files, file);
    g_array_append_val(notes->lines, frame.line);
    g_array_append_val(notes->functions, function);
}

static void note_callee(const HotCode *code, struct notes *notes, uint64_t offset, uint32_t place)
{
    struct symbolized found;
    symbolizer_lookup(code->module.symbolizer, offset, &found);
    if (found.depth == 0 || notes->calls->len == MOST_NOTES)
        return;
    uint32_t name = string_of(code, found.frames[found.depth - 1].function);
    g_array_append_val(notes->calls, place);
    g_array_append_val(notes->callees, name);
}

static struct meta_array array_of(const GArray *numbers)
{
    return (struct meta_array){numbers->data, numbers->len};
}

static void emit_piece(HotCode *code, const struct piece *piece, const uint8_t *bytes,
                       const GArray *instructions)
{
    const struct function_extent *function = &piece->function;
    g_autoptr(GPtrArray) arrays = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    while (arrays->len < sizeof(struct notes) / sizeof(GArray *))
        g_ptr_array_add(arrays, g_array_new(false, false, sizeof(uint32_t)));
    struct notes notes;
    memcpy(&notes, arrays->pdata, sizeof(notes));

    uint64_t first = 0;
    uint64_t size = 0;
    for (guint i = 0; i < instructions->len; i++) {
        const struct disassembled *each = &g_array_index(instructions, struct disassembled, i);
        uint64_t position = each->address - function->address;
        if (position < piece->from || position >= piece->until)
            continue;
        first = size ? first : position;
        note_line(code, &notes, function->file_offset + position, (uint32_t)size);
        uint64_t distance = each->target - function->address;
        if (each->target && (each->course == COURSE_CALL || distance >= function->size))
            note_callee(code, &notes, function->file_offset + distance, (uint32_t)size);
        size += each->size;
    }
    code->bytes += size;
    code->module.totals->bytes += size;
    name_records_send(code->module.records,
                      &(struct meta){META_CODE, .code = {code->module.id,
                                                         function->machine,
                                                         function->file_offset + first,
                                                         function->address + first,
                                                         function->address,
                                                         function->size,
                                                         {bytes + first, size},
                                                         array_of(notes.places),
                                                         array_of(notes.files),
                                                         array_of(notes.lines),
                                                         array_of(notes.functions),
                                                         array_of(notes.calls),
                                                         array_of(notes.callees)}});
}

static bool is_hot(const HotCode *code, const struct piece *piece)
{
    double share = HOT_CODE_LEAST_SHARE / (piece->function.size > LARGEST_WHOLE ? 2 : 1);
    return piece->samples >= HOT_CODE_LEAST_SAMPLES &&
           (double)piece->samples >= share * (double)code->module.totals->samples;
}

void hot_code_emit(HotCode *code)
{
    for (guint i = 0; i < code->risen->len && code->module.totals->bytes < HOT_CODE_MOST_BYTES;
         i++) {
        struct piece *piece = code->risen->pdata[i];
        if (piece->is_settled || !is_hot(code, piece))
            continue;
        piece->is_settled = true;
        /* Only from the function's start can x86 be cut between two instructions. */
        size_t size = MIN(piece->until + PIECE_BYTES, piece->function.size);
        g_autofree uint8_t *bytes =
            symbolizer_read_code(code->module.symbolizer, piece->function.file_offset, size);
        g_autoptr(GArray) instructions =
            bytes ? disassembly_of(piece->function.machine, piece->function.address, bytes, size)
                  : NULL;
        if (instructions)
            emit_piece(code, piece, bytes, instructions);
    }
    g_ptr_array_set_size(code->risen, 0);
}
