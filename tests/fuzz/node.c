/*
 * No fuzzer would hit upon a heap in which a frame leads to a line. So this builds a small sound
 * one, with a stack, and the input is a list of changes to it.
 */
#include "profiler/record/runtimes/node/v8_process.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/process.h"

enum {
    /* The same memory appears at each of these addresses. */
    SIZE = 16384,
    HEAP = 0x100000,
    BUILTINS = 0x200000,
    GENERATED = 0x300000,
    /* And this has what the library exports. */
    SYMBOLS = 0x400000,

    OBJECT_BYTES = 128,
    MOST_SYMBOLS = 64,
    BUILTIN_COUNT = 1000,
    BYTECODE_COUNT = 128,
    MOST_FRAMES = 32,
};

/* Each takes OBJECT_BYTES. */
enum object {
    MAP_OF_MAPS,
    MAPS, /* eight in each */
    NAME = MAPS + 4,
    URL,
    THIN,
    SLICE,
    EXTERNAL,
    SOURCE,
    SCRIPT,
    SCOPE,
    SHARED,
    CLOSURE,
    BYTECODE,
    POSITIONS,
    LENGTHS,
    INLININGS,
    LITERALS,
    DEOPT,
    BASELINE_CODE,
    OPTIMISED_CODE,
    BASELINE_HEAD,
    BASELINE,
    OPTIMISED_HEAD,
    OPTIMISED,
    BUILTIN,
    STACK,
    SIZES = STACK + 3,
    ISOLATE = SIZES + 7,
};

static uint8_t image[SIZE];
static uint32_t symbols[MOST_SYMBOLS];
static size_t symbol_count, map_count;
static const uint32_t *version;
static uint64_t sample_time;

static size_t read_memory(void *context, uint64_t address, void *bytes, size_t size)
{
    struct fuzz_process heap = {image, SIZE};
    struct fuzz_process exports = {(const uint8_t *)symbols, sizeof(symbols)};
    return fuzz_process_read(address - SYMBOLS < sizeof(symbols) ? &exports : &heap, address, bytes,
                             size);
}

static uint32_t exported_number(const char *name)
{
    const struct {
        const char *part;
        uint32_t number;
    } known[] = {{"major", version[0]},
                 {"minor", version[1]},
                 {"TagMask", 3},
                 {"TaggedSize", 8},
                 {"JSFunction", 24},
                 {"flags", version[0] < 13 ? 48 : 56},
                 {"Baseline", 10},
                 {"frametype", 4},
                 {"InstructionStream", version[0] < 11 ? 0 : 255}};
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++)
        if (strstr(name, known[i].part))
            return known[i].number;
    return 128 + (uint32_t)symbol_count;
}

static struct reader_symbol find_symbol(void *context, const char *name)
{
    symbols[symbol_count] = exported_number(name);
    return (struct reader_symbol){SYMBOLS + symbol_count++ * sizeof(*symbols), sizeof(*symbols)};
}

static bool is_generated(void *context, uint64_t address)
{
    return address - GENERATED < SIZE;
}

static uint64_t now(void *context)
{
    return sample_time + 1;
}

static uint64_t at(uint64_t base, enum object object)
{
    return base + (uint64_t)object * OBJECT_BYTES;
}

static uint64_t pointer(enum object object)
{
    return at(HEAP, object) + 1;
}

static uint64_t integer(uint32_t number)
{
    return (uint64_t)number << 32;
}

static void put_bytes(enum object object, size_t offset, const void *bytes, size_t size)
{
    memcpy(image + at(offset, object), bytes, size);
}

static void put(enum object object, size_t offset, uint64_t word)
{
    put_bytes(object, offset, &word, sizeof(word));
}

static uint64_t new_map(uint32_t type)
{
    size_t offset = 16 * map_count++;
    put(MAPS, offset, pointer(MAP_OF_MAPS));
    put(MAPS, offset + 8, integer(type));
    return pointer(MAPS) + offset;
}

static void make(enum object object, uint32_t type, uint64_t first, uint64_t second, uint64_t third)
{
    put_bytes(object, 0, (uint64_t[]){new_map(type), first, second, third}, 4 * sizeof(uint64_t));
}

static void make_function(const struct v8_layout *layout)
{
    make(NAME, 8, integer(8), 0x0a620a0d610d6166, 0);
    make(THIN, 5, integer(8), pointer(NAME), 0);
    make(SLICE, 3, integer(4), pointer(THIN), integer(2));
    make(EXTERNAL, 2, integer(4), 0, at(HEAP, NAME));
    make(SOURCE, 1, integer(8), pointer(SLICE), pointer(EXTERNAL));
    make(SCRIPT, layout->script_type, pointer(SOURCE), pointer(URL), 0);
    make(URL, 8, integer(12), 0, 0);
    put_bytes(URL, 16, "file:///%41?", 12);
    make(SCOPE, layout->scope_type, 0, 0, 0);
    put(SCOPE, layout->is.scope_locals + 16, pointer(THIN));
    make(SHARED, layout->shared_type, pointer(BYTECODE), 0, 0);
    put(SHARED, layout->is.shared_scope, pointer(SCOPE));
    put(SHARED, layout->is.shared_script, pointer(SCRIPT));
    put(SHARED, layout->shared_flags, integer(1));
    put(CLOSURE, layout->function_shared, pointer(SHARED));
    make(BYTECODE, layout->bytecode_type, integer(8), 0, 0);
    put(BYTECODE, layout->is.bytecode_positions, pointer(POSITIONS));
    /* The second position is in the first inlined call. */
    make(POSITIONS, layout->bytes_type, integer(8), 0x1080808084080402, 0);
    make(LENGTHS, layout->bytes_type, integer(4), 0x08080805, 0);
    make(INLININGS, layout->bytes_type, integer(16), 4, 0);
    put_bytes(LITERALS, 8, (uint64_t[]){integer(1), pointer(SHARED)}, 16);
    put(DEOPT, 8, integer(9));
    put(DEOPT, 16 + 8 * (size_t)layout->is.deopt_literals, pointer(LITERALS));
    put(DEOPT, 16 + 8 * (size_t)layout->is.deopt_shared, pointer(SHARED));
    put(DEOPT, 16 + 8 * (size_t)layout->is.deopt_inlinings, pointer(INLININGS));
}

/* call; jne over the next three; pop %rcx; push %rcx; jmp *%rax; a frame is made and left */
static const uint8_t instructions[] = {0xe8, 0,    1,    0,    0,    0x75, 4,    0x59, 0x51,
                                       0xff, 0xe0, 0x55, 0x48, 0x89, 0xe5, 0xc9, 0xc3};

static void make_code(const struct v8_layout *layout, enum object start, enum object code)
{
    bool is_baseline = start == BASELINE;
    size_t header = OBJECT_BYTES - layout->is.code_header;
    if (layout->stream_type) {
        put(start - 1, header, new_map(layout->stream_type));
        put(start - 1, header + 8, pointer(code));
        put(code, 40, at(GENERATED, start));
    } else {
        code = start - 1;
    }
    put(code, 0, new_map(layout->code_type));
    put(code, layout->is.code_data, pointer(is_baseline ? BYTECODE : DEOPT));
    put(code, layout->is.code_positions, pointer(is_baseline ? LENGTHS : POSITIONS));
    put_bytes(code, layout->is.code_flags, &(uint32_t){layout->baseline_kind + !is_baseline}, 4);
    put_bytes(code, layout->is.code_size, &(uint32_t){OBJECT_BYTES / 2}, 4);
    put_bytes(start, 0, instructions, sizeof(instructions));
}

static void make_isolate(void)
{
    for (size_t row = 0; row < 3; row++) {
        uint8_t width = (uint8_t)(1 << row);
        memset(image + at(row * BYTECODE_COUNT, SIZES), 1, BYTECODE_COUNT);
        put_bytes(SIZES, row * BYTECODE_COUNT + 5, (uint8_t[]){1 + width, 1 + 2 * width}, 2);
    }
    put(ISOLATE, 0, at(SYMBOLS + SIZE, SIZES));
    for (size_t i = 0; i < BUILTIN_COUNT; i++)
        put(ISOLATE, 16 + 8 * i, BUILTINS + i * 32);
    put(ISOLATE, 16 + 8 * BUILTIN_COUNT, pointer(BASELINE_CODE));
    put_bytes(BUILTIN, 0, instructions, sizeof(instructions));
}

/* Frames of 64 bytes: of the leaf, baseline code, optimised code and the interpreter. */
static void make_stack(void)
{
    const uint64_t returns[] = {at(GENERATED, BASELINE) + 20, at(GENERATED, OPTIMISED) + 20,
                                at(BUILTINS, BUILTIN) + 5, 0};
    for (size_t i = 0; i < G_N_ELEMENTS(returns); i++)
        put_bytes(STACK, 64 * i,
                  (uint64_t[]){at(GENERATED, BASELINE) + 5, integer(64), pointer(BYTECODE), 1,
                               pointer(CLOSURE), pointer(SCOPE),
                               at(HEAP, STACK) + 64 * (i + 1) + 48, returns[i]},
                  64);
}

/* Four bytes: which word, what kind of value, and which. */
static void change(const uint8_t *data)
{
    size_t offset = (size_t)(data[0] | data[1] << 8) * 8 % at(OBJECT_BYTES, ISOLATE);
    enum object object = data[3] % ISOLATE;
    const uint64_t values[] = {pointer(object),
                               pointer(MAPS) + (size_t)data[3] % 32 * 16,
                               integer(data[3]),
                               integer((uint32_t)data[3] << 24),
                               at(GENERATED, BASELINE) + data[3],
                               at(BUILTINS, BUILTIN) + data[3],
                               at(HEAP, STACK) + (size_t)data[3] * 8,
                               data[3]};
    if (data[2] % 16 < G_N_ELEMENTS(values))
        put(0, offset, values[data[2] % 16]);
    else
        image[offset + data[2] % 8] = data[3];
}

static void take_sample(void *reader, uint64_t pc)
{
    static struct unwind_frame frames[MOST_FRAMES];
    static struct weave weave;
    const struct stack_copy stack = {at(HEAP, STACK), image + at(0, STACK), at(0, SIZES - STACK)};
    struct registers leaf = {0};
    leaf.value[ARCH_PC] = pc;
    leaf.value[ARCH_SP] = stack.start;
    leaf.value[ARCH_FP] = stack.start + 48;
    leaf.value[V8_ISOLATE_REGISTER] = at(HEAP, ISOLATE);
    leaf.value[V8_BYTECODE_REGISTER] = pointer(BYTECODE);
    leaf.value[V8_CURSOR_REGISTER] = 64;

    struct registers registers = leaf;
    const uint64_t *values = registers.value;
    size_t depth = 0;
    do {
        frames[depth] =
            (struct unwind_frame){values[ARCH_PC], values[ARCH_SP], values[ARCH_FP], depth > 0};
    } while (node_reader.step(reader, sample_time, &stack, depth++ > 0, &registers) ==
                 UNWIND_STEP_TAKEN &&
             depth < MOST_FRAMES);

    weave = (struct weave){1, sample_time, frames, depth, &stack, &leaf};
    weave_init(&weave);
    weave_begin(&weave);
    node_reader.weave(reader, &weave);
    weave =
        (struct weave){1, sample_time, &(struct unwind_frame){pc}, 1, .additions = weave.additions};
    weave_begin(&weave);
    node_reader.weave(reader, &weave);
    weave_clear(&weave);
}

static void take_samples(void *reader, uint8_t offset)
{
    take_sample(reader, at(BUILTINS, BUILTIN) + offset);
    take_sample(reader, at(GENERATED, BASELINE) + offset);
    take_sample(reader, at(GENERATED, OPTIMISED) + offset);
}

void fuzz_node(const uint8_t *data, size_t size)
{
    static const uint32_t versions[][2] = {{10, 2}, {11, 3}, {12, 4}, {13, 6}, {14, 6}, {9, 4}};
    if (size < 2)
        return;
    version = versions[data[0] % G_N_ELEMENTS(versions)];
    sample_time = symbol_count = map_count = 0;
    const struct reader_host host = {
        {read_memory}, places_new(1, 1, NULL), find_symbol, is_generated, .now = now};
    g_autofree char *problem = NULL;
    struct v8_process *process = node_reader.open(&host, &problem);
    if (process) {
        const struct v8_layout *layout = &process->heap.layout;
        memset(image, 0, sizeof(image));
        put(MAP_OF_MAPS, 8, integer(layout->map_type));
        new_map(layout->debug_info_type);
        new_map(layout->interpreter_data_type);
        new_map(layout->wrapper_type);
        make_function(layout);
        make_code(layout, BASELINE, BASELINE_CODE);
        make_code(layout, OPTIMISED, OPTIMISED_CODE);
        make_isolate();
        make_stack();
        /* The second half of the changes meets what the reader has kept. */
        for (size_t next = 2, round = 1; round <= 2; round++) {
            for (; next + 4 <= size * round / 2; next += 4)
                change(data + next);
            for (size_t i = 0; i < 2; i++, sample_time += 2)
                take_samples(process, data[1] % 32);
        }
        node_reader.close(process);
    }
    places_free(host.places);
}
