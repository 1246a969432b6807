#include "profiler/record/runtimes/node/v8_places.h"

enum {
    LARGEST_BYTECODE = 4 << 20
};

struct inlining {
    uint64_t call;    /* its position */
    uint32_t literal; /* the index of the function, or V8_NONE for the outermost one */
};

static struct source_frame frame_at(const struct v8_function *function, uint32_t character)
{
    const struct v8_script *script = function->script;
    return (struct source_frame){
        function->name,       script->file, v8_script_line(script, character),
        function->start_line, script->file, function->variant};
}

static bool is_too_new(const struct v8_heap *heap, const struct v8_tenure *tenure,
                       const struct v8_function *function)
{
    return v8_tenure_is_too_new(heap, tenure) || v8_tenure_is_too_new(heap, &function->tenure);
}

static uint64_t recall(const struct v8_heap *heap, const Places *places, const void *owner,
                       uint32_t offset)
{
    uint32_t number = pair_map_get(&heap->places, (uintptr_t)owner, offset);
    return number ? places_unread(places) + number : 0;
}

static uint64_t remember(struct v8_heap *heap, const Places *places, const void *owner,
                         uint32_t offset, uint64_t word)
{
    if (word != places_unread(places))
        *pair_map_slot(&heap->places, (uintptr_t)owner, offset) =
            (uint32_t)(word - places_unread(places));
    return word;
}

uint64_t v8_place_in_bytecode(struct v8_heap *heap, Places *places,
                              const struct v8_bytecode *bytecode, uint32_t offset)
{
    if (!bytecode || is_too_new(heap, &bytecode->tenure, bytecode->function))
        return places_unread(places);
    uint64_t word = recall(heap, places, bytecode, offset);
    if (word)
        return word;
    struct source_frame frame =
        frame_at(bytecode->function,
                 v8_position_at(&heap->layout.is, bytecode->positions, offset).character);
    return remember(heap, places, bytecode, offset, places_word(places, &frame, 1));
}

static bool read_bytecodes(struct v8_heap *heap, struct v8_code *code,
                           const struct v8_bytecode *bytecode)
{
    if (code->bytecodes.bytes)
        return true;
    uint8_t *bytes =
        bytecode->length <= LARGEST_BYTECODE ? v8_heap_keep(heap, bytecode->length) : NULL;
    if (!bytes || !memory_read(heap->memory, bytecode->object - 1 + heap->layout.is.bytecode_header,
                               bytes, bytecode->length))
        return false;
    code->bytecodes = (struct v8_bytes){bytes, bytecode->length};
    return true;
}

uint64_t v8_place_in_baseline(struct v8_heap *heap, Places *places, struct v8_code *code,
                              uint32_t offset, uint64_t closure, const struct v8_sizes *sizes)
{
    if (!code->bytecode_object)
        code->bytecode_object = v8_bytecode_in(heap, code->data);
    const struct v8_bytecode *bytecode = v8_bytecode_find(heap, code->bytecode_object, closure);
    if (!bytecode || is_too_new(heap, &bytecode->tenure, bytecode->function) ||
        is_too_new(heap, &code->tenure, bytecode->function))
        return places_unread(places);
    if (!sizes || !code->table.bytes || !read_bytecodes(heap, code, bytecode)) {
        struct source_frame frame = frame_at(bytecode->function, V8_NONE);
        return places_word(places, &frame, 1);
    }
    /* Here the offset of the bytecode is kept, plus 2, since V8_NONE plus 1 would be no value. */
    uint32_t origin = pair_map_get(&heap->places, (uintptr_t)code, offset);
    if (!origin) {
        origin = v8_baseline_origin(code->table, code->bytecodes, sizes, offset) + 2;
        *pair_map_slot(&heap->places, (uintptr_t)code, offset) = origin;
    }
    return v8_place_in_bytecode(heap, places, bytecode, origin - 2);
}

static size_t count_inlinings(struct v8_heap *heap, struct v8_code *code)
{
    if (!code->inlinings.bytes)
        code->inlinings =
            v8_read_bytes(heap, v8_element(heap, code->data, heap->layout.is.deopt_inlinings));
    return code->inlinings.size / sizeof(struct inlining);
}

/* Gives the function that `position` is in, and moves that to the call. */
static const struct v8_function *leave_inlined(struct v8_heap *heap, struct v8_code *code,
                                               struct v8_position *position)
{
    if (position->inlining >= count_inlinings(heap, code))
        return NULL;
    struct inlining inlining;
    memcpy(&inlining, code->inlinings.bytes + position->inlining * sizeof(inlining),
           sizeof(inlining));
    *position = v8_position_unpack(inlining.call);
    if (inlining.literal == V8_NONE)
        return code->function;
    uint64_t literals = v8_element(heap, code->data, heap->layout.is.deopt_literals);
    return v8_function_read(heap, v8_element(heap, literals, inlining.literal));
}

/* Code that is met for the first time may have taken the place of that which the sample saw. */
static bool is_contradicted(struct v8_heap *heap, struct v8_code *code, uint64_t closure)
{
    if (code->is_vouched_for)
        return false;
    uint64_t function = v8_function_of_closure(heap, closure);
    code->is_vouched_for = function == code->function->object;
    return function && !code->is_vouched_for;
}

/* Maglev's code in Node 24 is such. Its own time may be that of any function that it has inlined.
 */
static uint64_t place_without_positions(struct v8_heap *heap, Places *places, struct v8_code *code,
                                        bool is_innermost)
{
    uint64_t word = recall(heap, places, code, is_innermost);
    if (word)
        return word;
    struct source_frame frames[] = {frame_at(code->function, V8_NONE),
                                    frame_at(code->function, V8_NONE)};
    g_autofree char *doubt = g_strconcat(code->function->name, " [or inlined]", NULL);
    bool is_in_doubt = is_innermost && count_inlinings(heap, code) > 0;
    if (is_in_doubt)
        frames[0].function = doubt;
    return remember(heap, places, code, is_innermost, places_word(places, frames, 1 + is_in_doubt));
}

uint64_t v8_place_in_optimised(struct v8_heap *heap, Places *places, struct v8_code *code,
                               uint32_t offset, uint64_t closure, bool is_innermost)
{
    if (!code->function || !code->table.bytes || is_too_new(heap, &code->tenure, code->function) ||
        is_contradicted(heap, code, closure))
        return places_unread(places);
    if (code->table.size == 0)
        return place_without_positions(heap, places, code, is_innermost);
    uint64_t word = recall(heap, places, code, offset);
    if (word)
        return word;

    struct source_frame frames[SYMBOLIZE_MAX_DEPTH];
    size_t depth = 0;
    struct v8_position position = v8_position_at(&heap->layout.is, code->table, offset);
    while (position.inlining != V8_NONE) {
        uint32_t character = position.character;
        const struct v8_function *function = leave_inlined(heap, code, &position);
        if (!function || depth + 1 == G_N_ELEMENTS(frames))
            return places_unread(places);
        frames[depth++] = frame_at(function, character);
    }
    frames[depth] = frame_at(code->function, position.character);
    /* The code in front of the first position makes the frame. */
    if (position.character == V8_NONE)
        frames[depth].line = code->function->start_line;
    return remember(heap, places, code, offset, places_word(places, frames, depth + 1));
}
