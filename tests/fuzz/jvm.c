/*
 * Random bytes never look like a JVM. So the input damages a small one that is well formed, and
 * gives the code, registers and stack of its samples.
 */
#include "profiler/record/runtimes/jvm/jvm_layout.h"
#include "profiler/record/runtimes/reader.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/process.h"

/* Addresses. */
enum {
    STATICS = 0x10,
    HEAP = 0x80,
    QUEUE = 0x100,
    THREAD = 0x140,
    METHOD = 0x180,
    BODY = 0x1c0,
    POOL = 0x240,
    POINTS = 0x2c0,
    SCOPES = 0x300,
    MAP = 0x340,
    CODE = 0x400,
    BLOB_BYTES = 0x200,
    HEADER_BYTES = 0x100,
    BLOBS = 5,
    STACK = CODE + BLOBS * BLOB_BYTES,
    STACK_BYTES = 0x200,
    EXPORTS = STACK + STACK_BYTES,
    TYPES = EXPORTS + 0x80,
    FIELDS = TYPES + 0x100,
    TEXTS = FIELDS + 0xc00,
    IMAGE_BYTES = TEXTS + 0x1000,
};

enum {
    ROW_WORDS = 4,
    MOST_WORDS = 10,
    MOST_FRAMES = 16,
};

static struct {
    uint8_t bytes[IMAGE_BYTES];
    uint64_t next_text, next_row[2];
} image;

static const struct {
    const char *name;
    uint64_t value;
} exports[] = {
    {"Types", TYPES},
    {"TypeEntryArrayStride", ROW_WORDS *JVM_WORD},
    {"TypeEntrySizeOffset", 24},
    {"Structs", FIELDS},
    {"StructEntryArrayStride", ROW_WORDS *JVM_WORD},
    {"StructEntryFieldNameOffset", 8},
    {"StructEntryTypeStringOffset", 16},
    {"StructEntryOffsetOffset", 24},
    {"StructEntryAddressOffset", 24},
};

static void put(uint64_t address, uint64_t word)
{
    memcpy(image.bytes + address, &word, sizeof(word));
}

static uint64_t text(const char *string)
{
    uint64_t address = image.next_text;
    image.next_text += g_strlcpy((char *)image.bytes + address, string, IMAGE_BYTES - address) + 1;
    return address;
}

static uint64_t symbol(const char *string)
{
    uint64_t address = image.next_text;
    put(address, strlen(string));
    image.next_text += JVM_WORD;
    text(string);
    return address;
}

static void declare(const char *owner, const char *field, uint64_t at)
{
    uint64_t *row = &image.next_row[field != NULL];
    put(*row, text(owner));
    put(*row + 8, field ? text(field) : 0);
    put(*row + 24, at);
    *row += (uint64_t)ROW_WORDS * JVM_WORD;
}

/* Each of the fields has a word. `values` are for the one at `address`. */
static void lay_out(const char *owner, const char *fields, uint64_t offset, uint64_t address,
                    const uint64_t values[MOST_WORDS])
{
    g_auto(GStrv) names = g_strsplit(fields, " ", 0);
    for (size_t i = 0; i < MOST_WORDS && names[i]; i++, offset += JVM_WORD) {
        declare(owner, names[i], offset);
        if (values)
            put(address + offset, values[i]);
    }
}

#define WORDS(...) ((const uint64_t[MOST_WORDS]){__VA_ARGS__})

static void build_statics(unsigned version)
{
    lay_out("Abstract_VM_Version", "_vm_major_version", STATICS, 0, WORDS(version));
    lay_out("StubRoutines", "_call_stub_return_address", STATICS + 8, 0, WORDS(STACK - 8));
    lay_out("CodeCache", "_heaps", STATICS + 16, 0, WORDS(HEAP));
    lay_out("AbstractInterpreter", "_code", STATICS + 24, 0, WORDS(QUEUE));
    lay_out("ThreadsSMRSupport", "_java_thread_list", STATICS + 32, 0, WORDS(THREAD));
    lay_out("JVMFlag", "flags numFlags _name _addr", STATICS + 40, 0,
            WORDS(0, 1, text("DebugNonSafepoints"), 0));
    lay_out("ThreadsList", "_length _threads", 0, THREAD, WORDS(1, STATICS + 32));
    lay_out("JavaThread", "_current_pending_monitor _stack_base _stack_size", 16, THREAD,
            WORDS(METHOD, EXPORTS, STACK_BYTES));
    declare("JVMFlag", NULL, 32);
}

static void build_method(void)
{
    lay_out("Method", "_constMethod", 0, METHOD, WORDS(BODY));
    lay_out("ConstMethod",
            "_constants _constMethod_size _flags _code_size _name_index _signature_index", 0, BODY,
            WORDS(POOL, 16, 1, 8, 1, 2));
    declare("ConstMethod", NULL, 48);
    put(BODY + 56, 0x0a090503ff09);
    lay_out("ConstantPool", "_pool_holder _source_file_name_index", 0, POOL, WORDS(POOL, 1));
    lay_out("InstanceKlass", "_source_file_name_index", 8, 0, NULL);
    lay_out("Klass", "_name", 16, POOL,
            WORDS(symbol("java/util/concurrent/locks/Reentrant$$Lambda$1+0x1")));
    declare("ConstantPool", NULL, 24);
    put(POOL + 32, symbol("lock"));
    put(POOL + 40, symbol("([ILa/B;)V"));
    lay_out("Symbol", "_length _body", 0, 0, NULL);
}

static void build_scopes(unsigned version)
{
    lay_out("PcDesc", "_pc_offset _scope_decode_offset", 0, POINTS, WORDS(16, 1));
    declare("PcDesc", NULL, 16);
    memcpy(image.bytes + POINTS + 16, WORDS(64, 4, 128, 4), 32);
    put(SCOPES, 0x02010101010000 + (version >= JVM_NUMBERS_WITHOUT_ZEROS ? 0x01010101010100 : 0));
    put(SCOPES + 32, METHOD);
}

static void build_blob(size_t number, const char *name, uint64_t frame_words, unsigned version)
{
    uint64_t start = CODE + number * BLOB_BYTES + JVM_WORD;
    bool has_offsets = version >= JVM_OFFSETS_IN_BLOBS;
    uint64_t tables = has_offsets ? 0 : start;
    const uint64_t words[] = {1,
                              text(name),
                              BLOB_BYTES - JVM_WORD,
                              frame_words,
                              8,
                              tables + HEADER_BYTES - JVM_WORD,
                              0,
                              SCOPES,
                              32,
                              METHOD,
                              number,
                              0,
                              tables + HEADER_BYTES + 32,
                              0,
                              0,
                              SCOPES + 32 - start,
                              0,
                              POINTS - tables,
                              has_offsets ? SCOPES : POINTS + 48 - tables,
                              SCOPES,
                              BLOB_BYTES - 64};
    memcpy(image.bytes + start - JVM_WORD, words, sizeof(words));
    put(MAP + number * 2, 0x100);
}

static void build_code(unsigned version)
{
    lay_out("GrowableArrayBase", "_len", 0, HEAP, WORDS(1));
    lay_out("GrowableArray<int>", "_data", 8, HEAP, WORDS(STATICS + 16));
    lay_out("CodeHeap", "_log2_segment_size _segmap _memory", 16, HEAP, WORDS(8, MAP, CODE));
    lay_out("VirtualSpace", "_low_boundary _high_boundary", 0, HEAP + 32, WORDS(CODE, STACK));
    declare("HeapBlock", NULL, JVM_WORD);
    declare("HeapBlock::Header", "_used", 0);
    lay_out("CodeBlob",
            "_name _size _frame_size _frame_complete_offset _code_offset _data_offset "
            "_mutable_data _relocation_size",
            0, 0, NULL);
    lay_out(
        "nmethod",
        "_method _compile_id _osr_entry_point _deopt_handler_offset _deopt_mh_handler_offset "
        "_orig_pc_offset _metadata_offset _immutable_data _scopes_pcs_offset _dependencies_offset",
        64, 0, NULL);
    declare("CompiledMethod", "_scopes_data_begin", 144);
    declare("nmethod", "_stub_offset", 152);
    const char *const names[BLOBS] = {"nmethod", "Interpreter", "I2C/C2I adapters", "monitorenter",
                                      "StubRoutines (continuation)"};
    for (size_t i = 0; i < BLOBS; i++)
        build_blob(i, names[i], i % 3 ? 0 : 4, version);

    lay_out("StubQueue", "_stub_buffer _queue_end", 0, QUEUE, WORDS(QUEUE + 16, BLOB_BYTES * 4));
    lay_out("InterpreterCodelet", "_size _description", 0, QUEUE + 16,
            WORDS(CODE + BLOB_BYTES + 0x70, text("method entry point")));
    put(CODE + BLOB_BYTES + 0x180, BLOB_BYTES);
    put(CODE + BLOB_BYTES + 0x188, text("invokevirtual"));
}

static void build(unsigned version)
{
    memset(&image, 0, sizeof(image));
    image.next_text = TEXTS;
    image.next_row[0] = TYPES;
    image.next_row[1] = FIELDS;
    for (size_t i = 0; i < G_N_ELEMENTS(exports); i++)
        put(EXPORTS + i * JVM_WORD, exports[i].value);
    build_statics(version);
    build_method();
    build_scopes(version);
    build_code(version);
    const uint64_t returns[] = {CODE + HEADER_BYTES + 64, METHOD, STACK + 0x100,
                                CODE + BLOB_BYTES + 0x1c0, 0};
    for (size_t i = 0; i < STACK_BYTES / JVM_WORD; i++)
        put(STACK + i * JVM_WORD, returns[i % G_N_ELEMENTS(returns)]);
}

static struct reader_symbol find_symbol(void *context, const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(exports); i++)
        if (g_str_equal(name + strlen("gHotSpotVM"), exports[i].name))
            return (struct reader_symbol){EXPORTS + i * JVM_WORD, JVM_WORD};
    return (struct reader_symbol){0};
}

static void take_sample(void *reader, uint64_t time, const uint8_t *choice)
{
    static struct weave weave;
    struct stack_copy stack = {STACK, image.bytes + STACK, STACK_BYTES};
    struct registers leaf;
    for (size_t i = 0; i < ARCH_REGISTER_COUNT; i++)
        leaf.value[i] = i == 3 ? METHOD : STACK + (uint64_t)(choice[2] % 64) * JVM_WORD;
    leaf.value[ARCH_SP] = STACK + (uint64_t)(choice[3] % 64) * JVM_WORD;
    leaf.value[ARCH_PC] =
        CODE + (uint64_t)(choice[0] % BLOBS) * BLOB_BYTES + HEADER_BYTES + choice[1];

    struct unwind_frame frames[MOST_FRAMES];
    struct registers now = leaf;
    size_t depth = 0;
    do {
        frames[depth] = (struct unwind_frame){now.value[ARCH_PC], now.value[ARCH_SP],
                                              now.value[ARCH_FP], depth > 0 || choice[2] >> 7};
    } while (++depth < MOST_FRAMES &&
             jvm_reader.step(reader, time, &stack, frames[depth - 1].is_return, &now) ==
                 UNWIND_STEP_TAKEN);

    bool is_lone = choice[3] >> 7;
    weave = (struct weave){1, time, frames, depth, is_lone ? NULL : &stack, is_lone ? NULL : &leaf};
    weave_init(&weave);
    jvm_reader.weave(reader, &weave);
    if (!is_lone)
        jvm_reader.explain_wait(reader, &weave, &(struct reader_wait){0});
    weave_clear(&weave);
}

/* Returns how much of the input it took: an address, a length, and what to write there. */
static size_t damage(const uint8_t *data, size_t size)
{
    if (size < 3)
        return size;
    size_t address = (data[0] | (size_t)data[1] << 8) % IMAGE_BYTES;
    size_t length = MIN(data[2] % 32U, MIN(size - 3, IMAGE_BYTES - address));
    memcpy(image.bytes + address, data + 3, length);
    return 3 + length;
}

void fuzz_jvm(const uint8_t *data, size_t size)
{
    static const unsigned versions[] = {11, 17, 21, 23, 25, 26};
    if (size == 0)
        return;
    build(versions[data[0] % G_N_ELEMENTS(versions)]);
    size_t done = 1 + damage(data + 1, size - 1);
    struct fuzz_process process = {image.bytes, IMAGE_BYTES};
    struct reader_host host = {{fuzz_process_read, &process}, places_new(1, 0, NULL), find_symbol};
    g_autofree char *problem = NULL;
    void *reader = jvm_reader.open(&host, &problem);
    for (uint64_t time = 0; reader && size - done >= 4; time += 15000000) {
        const uint8_t *choice = data + done;
        done += 4;
        /* The code at the sample's address. */
        size_t length = MIN(choice[0] / 8U, size - done);
        memcpy(image.bytes + CODE + (size_t)(choice[0] % BLOBS) * BLOB_BYTES + HEADER_BYTES +
                   choice[1],
               data + done, length);
        done += length;
        take_sample(reader, time, choice);
        done += damage(data + done, size - done);
    }
    if (reader)
        jvm_reader.close(reader);
    places_free(host.places);
}
