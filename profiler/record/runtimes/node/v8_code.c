#include "profiler/record/runtimes/node/v8_code.h"

#include "base/time_units.h"

enum {
    PAGE = 1 << V8_PAGE_BITS,
    ALIGNMENT = 32,
    LARGEST_CODE = 2 << 20,
    STREAM_CODE = 1, /* a word of the object with the instructions */
    CODE_WORDS = 8,
    CODE_START = 5,
    KIND_MASK = 15,
    WRAPPED_FUNCTION = 8,
    BARREN_FOR_NS = 200 * MS,
};

static uint32_t number_in(const uint64_t *words, uint32_t offset)
{
    return (uint32_t)(words[offset / V8_WORD] >> (offset % V8_WORD * CHAR_BIT));
}

static enum v8_tier tier_of(const struct v8_layout *layout, uint32_t kind)
{
    if (kind >= layout->baseline_kind)
        return kind == layout->baseline_kind ? V8_BASELINE : V8_OPTIMISED;
    return kind == layout->is.regexp_kind ? V8_REGEXP : V8_STUB;
}

static const struct v8_function *read_owner(struct v8_heap *heap, uint64_t data)
{
    uint64_t object = v8_element(heap, data, heap->layout.is.deopt_shared);
    if (heap->layout.wrapper_type && v8_type(heap, object) == heap->layout.wrapper_type)
        object = v8_field(heap, object, WRAPPED_FUNCTION);
    return v8_function_read(heap, object);
}

/* Before V8 11, one object has both the description and the instructions. */
static bool describe(struct v8_heap *heap, uint64_t start, struct v8_code *code)
{
    const struct v8_layout *layout = &heap->layout;
    uint64_t head[CODE_WORDS];
    uint64_t object = start - layout->is.code_header + 1;
    if (layout->stream_type) {
        if (v8_read_head(heap, object, head, sizeof(head)) != layout->stream_type)
            return false;
        object = head[STREAM_CODE];
    }
    if (v8_read_head(heap, object, head, sizeof(head)) != layout->code_type ||
        (layout->stream_type && head[CODE_START] != start))
        return false;
    *code = (struct v8_code){start,
                             number_in(head, layout->is.code_size),
                             tier_of(layout, number_in(head, layout->is.code_flags) & KIND_MASK),
                             object,
                             head[layout->is.code_positions / V8_WORD],
                             head[layout->is.code_data / V8_WORD]};
    return code->size > 0 && code->size <= LARGEST_CODE;
}

static bool still_holds(struct v8_heap *heap, struct v8_code *code, uint64_t closure)
{
    struct v8_code now;
    if (v8_tenure_lasts(heap, &code->tenure, closure))
        return true;
    if (!describe(heap, code->start, &now) || now.object != code->object ||
        now.size != code->size || now.tier != code->tier || now.table_object != code->table_object)
        return false;
    if (code->tier == V8_OPTIMISED ? !code->function || read_owner(heap, now.data) != code->function
                                   : now.data != code->data)
        return false;
    code->data = now.data;
    v8_tenure_extend(heap, &code->tenure, closure);
    return true;
}

/* The start of the nearest instructions at or before the address, or 0. */
static uint64_t search_start(struct v8_heap *heap, uint64_t address)
{
    const struct v8_layout *layout = &heap->layout;
    uint32_t wanted = layout->stream_type ? layout->stream_type : layout->code_type;
    uint64_t words[PAGE / V8_WORD];
    uint64_t page = 0;
    for (uint64_t back = address % ALIGNMENT; back < LARGEST_CODE; back += ALIGNMENT) {
        uint64_t header = address - back - layout->is.code_header;
        if (page == 0 || header - page >= PAGE) {
            page = header - header % PAGE;
            if (!memory_read(heap->memory, page, words, sizeof(words)))
                break;
        }
        if (v8_type_of_map(heap, words[header % PAGE / V8_WORD]) == wanted)
            return address - back;
    }
    return 0;
}

/* A search in vain is long, and WebAssembly and other compilers' code have no headers. */
static uint64_t find_start(struct v8_heap *heap, uint64_t address)
{
    uint32_t period = (uint32_t)(heap->time / BARREN_FOR_NS) + 1;
    if (pair_map_get(&heap->notes, address >> V8_PAGE_BITS, V8_NOTE_NO_CODE) == period)
        return 0;
    uint64_t start = search_start(heap, address);
    if (!start)
        *pair_map_slot(&heap->notes, address >> V8_PAGE_BITS, V8_NOTE_NO_CODE) = period;
    return start;
}

static int compare_with_range(const void *kept, const void *wanted)
{
    const struct v8_code *code = kept;
    const struct v8_code *range = wanted;
    if (range->start < code->start)
        return code->start - range->start < range->size ? 0 : -1;
    return range->start - code->start < code->size ? 0 : 1;
}

static struct v8_code *keep(struct v8_heap *heap, const struct v8_code *found)
{
    struct v8_code *code = v8_heap_keep(heap, sizeof(*code));
    if (!code)
        return NULL;
    *code = *found;
    if (code->tier >= V8_BASELINE)
        code->table = v8_read_bytes(heap, code->table_object);
    if (code->tier == V8_OPTIMISED)
        code->function = read_owner(heap, code->data);
    struct v8_tenure before = {0};
    for (struct v8_code *old; (old = g_tree_search(heap->codes, compare_with_range, code));) {
        before.last = MAX(before.last, old->tenure.last);
        g_tree_remove(heap->codes, old);
    }
    code->tenure = v8_tenure_begin(heap, before.last ? &before : NULL);
    g_tree_insert(heap->codes, code, code);
    return code;
}

struct v8_code *v8_code_at(struct v8_heap *heap, uint64_t address, uint64_t closure)
{
    struct v8_code found = {address, 1};
    struct v8_code *known = g_tree_search(heap->codes, compare_with_range, &found);
    if (known && still_holds(heap, known, closure))
        return known;
    uint64_t start = find_start(heap, address);
    return start && describe(heap, start, &found) && address - start < found.size
               ? keep(heap, &found)
               : NULL;
}
