/* Names the JavaScript in a stack: generated code by its address, the rest by its frame. */
#include "profiler/record/runtimes/node/v8_frame.h"
#include "profiler/record/runtimes/node/v8_places.h"
#include "profiler/record/runtimes/node/v8_walk.h"

static void *open_node(const struct reader_host *host, char **problem)
{
    struct v8_layout layout;
    if (!v8_layout_read(&layout, host, problem))
        return NULL;
    struct v8_process *process = g_new0(struct v8_process, 1);
    process->host = host;
    v8_heap_init(&process->heap, host, &layout);
    return process;
}

static void close_node(void *reader)
{
    struct v8_process *process = reader;
    v8_heap_clear(&process->heap);
    g_free(process);
}

/* Code without a frame of its own has the frame pointer of its caller. */
static struct v8_frame own_frame(const struct weave *weave, size_t index)
{
    uint64_t fp = weave->frames[index].fp;
    bool is_borrowed = index + 1 < weave->depth && weave->frames[index + 1].fp == fp;
    return v8_frame_read(weave->stack, is_borrowed ? 0 : fp);
}

/* The interpreter writes its cursor into the frame only before it calls. */
static uint32_t offset_in_bytecode(const struct v8_heap *heap, const struct weave *weave,
                                   size_t index, const struct v8_frame *frame, uint32_t length)
{
    uint32_t first = heap->layout.is.bytecode_header - 1;
    const uint64_t *values = index == 1 && weave->registers ? weave->registers->value : NULL;
    if (values && values[V8_BYTECODE_REGISTER] == frame->bytecode &&
        values[V8_CURSOR_REGISTER] - first < length)
        return (uint32_t)values[V8_CURSOR_REGISTER] - first;
    return frame->cursor - first < length ? frame->cursor - first : V8_NONE;
}

/*
 * Builtins have frames like those of the interpreter, with leftovers where the bytecode would be.
 * So until a return address is known as the interpreter's, the closure must agree. 0 for no place.
 */
static uint64_t place_of_frame(struct v8_process *process, const struct weave *weave, size_t index,
                               const struct v8_frame *frame)
{
    struct v8_heap *heap = &process->heap;
    Places *places = process->host->places;
    uint64_t pc = weave->frames[index].pc;
    const struct v8_bytecode *bytecode = NULL;
    if (pair_map_get(&heap->notes, pc, V8_NOTE_INTERPRETER)) {
        bytecode = v8_bytecode_find(heap, frame->bytecode, frame->closure);
    } else {
        if (!frame->closure)
            return 0;
        uint64_t function = v8_function_of_closure(heap, frame->closure);
        if (function && v8_function_is_builtin(heap, function))
            return 0;
        bytecode = v8_bytecode_of_closure(heap, frame->bytecode, frame->closure);
        if (!bytecode && !v8_builtins_hold(&process->builtins, pc))
            return 0;
        if (bytecode && frame->cursor && weave->frames[index].is_return)
            *pair_map_slot(&heap->notes, pc, V8_NOTE_INTERPRETER) = true;
    }
    return bytecode ? v8_place_in_bytecode(
                          heap, places, bytecode,
                          offset_in_bytecode(heap, weave, index, frame, bytecode->length))
                    : places_unread(places);
}

static uint64_t place_of_code(struct v8_process *process, const struct weave *weave, size_t index,
                              const struct v8_frame *frame, struct v8_code *code)
{
    struct v8_heap *heap = &process->heap;
    Places *places = process->host->places;
    uint32_t offset = (uint32_t)(weave_instruction(weave, index) - code->start);
    uint64_t closure = frame->closure;
    switch (code->tier) {
    case V8_OPTIMISED:
        return v8_place_in_optimised(heap, places, code, offset, closure,
                                     weave->additions->len == 0);
    case V8_BASELINE:
        if (!closure && weave->registers)
            closure = weave->registers->value[V8_CLOSURE_REGISTER];
        return v8_place_in_baseline(heap, places, code, offset, closure,
                                    process->builtins.has_sizes ? &process->builtins.sizes : NULL);
    case V8_REGEXP:
        return places_word_of_name(places, "[regular expression]");
    default: {
        /* With --interpreted-frames-native-stack, each function has a copy of the interpreter. */
        uint64_t place = place_of_frame(process, weave, index, frame);
        return place ? place : places_word_of_name(places, "[V8 stub]");
    }
    }
}

/* WebAssembly has no headers. Where it has no frame either, its page or its caller tells. */
static bool is_wasm_without_frame(const struct v8_heap *heap, const struct weave *weave,
                                  size_t index)
{
    struct v8_frame caller = v8_frame_read(weave->stack, weave->frames[index].fp);
    return v8_frame_is_wasm(&caller, &heap->layout) ||
           pair_map_get(&heap->notes, weave->frames[index].pc >> V8_PAGE_BITS, V8_NOTE_WASM);
}

static uint64_t place_of_generated(struct v8_process *process, const struct weave *weave,
                                   size_t index, const struct v8_frame *frame)
{
    struct v8_heap *heap = &process->heap;
    Places *places = process->host->places;
    if (v8_frame_is_wasm(frame, &heap->layout)) {
        *pair_map_slot(&heap->notes, weave->frames[index].pc >> V8_PAGE_BITS, V8_NOTE_WASM) = true;
        return places_word_of_name(places, "[WebAssembly]");
    }
    struct v8_code *code = v8_code_at(heap, weave_instruction(weave, index), frame->closure);
    if (code)
        return place_of_code(process, weave, index, frame, code);
    return !frame->closure && is_wasm_without_frame(heap, weave, index)
               ? places_word_of_name(places, "[WebAssembly]")
               : places_unread(places);
}

static void weave_node(void *reader, struct weave *weave)
{
    struct v8_process *process = reader;
    v8_heap_begin(&process->heap, weave->time);
    for (size_t index = 0; index < weave->depth; index++) {
        struct v8_frame frame = own_frame(weave, index);
        uint64_t pc = weave->frames[index].pc;
        if (v8_is_generated(process, pc)) {
            weave_replace(weave, index, place_of_generated(process, weave, index, &frame));
        } else if (process->builtins.copy_count == 0 || v8_builtins_hold(&process->builtins, pc)) {
            uint64_t place = place_of_frame(process, weave, index, &frame);
            if (place)
                weave_add(weave, index, place);
        }
    }
}

const struct reader_kind node_reader = {"[javascript]",       "v8dbg_SmiTag",
                                        .open = open_node,    .close = close_node,
                                        .step = v8_walk_step, .weave = weave_node};
