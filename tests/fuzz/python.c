#include "profiler/record/runtimes/python/python_walker.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/process.h"

enum {
    PROCESS_BYTES = 16384,
    VERSION = 8,
    RUNTIME = 4096,
    INTERPRETER = 5120,
    THREAD = 5632,
    C_FRAME = 6144,
    FRAME = 6400,
    SHIM = 6656,
    CODE = 7168,
    TEXT = 7680,
    LINES = 7936,
    CODE_TYPE = 99,
    TID = 7,
};

static void put(uint8_t *bytes, size_t address, uint64_t word)
{
    memcpy(bytes + address, &word, sizeof(word));
}

/* One thread of Python 3.12 in one function, which no fuzzer would find by itself. */
static void build_process(uint8_t *bytes)
{
    static const uint64_t words[][2] = {
        {VERSION, 0x030c00f0},
        {RUNTIME + 40, INTERPRETER},
        {INTERPRETER + 72, THREAD},
        {THREAD + 56, C_FRAME},
        {THREAD + 144, TID},
        {C_FRAME, FRAME},
        {FRAME, CODE},
        {FRAME + 8, SHIM},
        {FRAME + 56, CODE + 220},
        {SHIM + 70, 3},
        {CODE + 8, CODE_TYPE},
        {CODE + 16, 100},
        {CODE + 112, TEXT},
        {CODE + 128, TEXT},
        {CODE + 136, LINES},
        {TEXT + 16, 4},
        {TEXT + 32, 0x64},
        {TEXT + 40, 0x6e69616d},
        {LINES + 16, 8},
        {LINES + 32, 0x0241f100d80080e8},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        put(bytes, words[i][0], words[i][1]);
    memcpy(bytes + RUNTIME, "xdebugpy", sizeof(uint64_t));
}

static void check_glance(const GByteArray *bytes)
{
    if (bytes->len == 0)
        return;
    const struct python_glance *glance = (const void *)bytes->data;
    const char *end = (const char *)bytes->data + bytes->len;
    for (uint32_t i = 0; i < glance->depth; i++) {
        const char *name = (const char *)(glance->frames + glance->depth) + glance->frames[i].text;
        g_assert(name < end && g_utf8_validate(name, -1, NULL));
        const char *file = name + strlen(name) + 1;
        g_assert(file < end && g_utf8_validate(file, -1, NULL));
    }
}

/* The input is a list of changes: a 16-bit address, and two bytes. A glance follows every eighth.
 */
void fuzz_python(const uint8_t *data, size_t size)
{
    g_autofree uint8_t *bytes = g_malloc0(PROCESS_BYTES);
    const struct memory memory = {fuzz_process_read, &(struct fuzz_process){bytes, PROCESS_BYTES}};
    g_autoptr(GByteArray) glance = g_byte_array_new();
    PythonWalker *walker = NULL;
    build_process(bytes);
    for (size_t i = 0; i < MIN(size / 4, 256); i++) {
        memcpy(bytes + RUNTIME + (data[4 * i] | data[4 * i + 1] << 8) % RUNTIME, data + 4 * i + 2,
               2);
        if (i == 0)
            bytes[VERSION + 2] = (uint8_t)(11 + data[0] % 6);
        if (i % 8 != 7)
            continue;
        g_autofree char *problem = NULL;
        memcpy(bytes + RUNTIME + 8, bytes + VERSION, sizeof(uint64_t));
        walker =
            walker ? walker
                   : python_walker_new(&memory, &(struct python_site){RUNTIME, VERSION, CODE_TYPE},
                                       &problem);
        if (walker)
            python_walker_glance(walker, &memory, (struct python_thread){TID, true}, i << 20,
                                 glance);
        check_glance(glance);
    }
    g_clear_pointer(&walker, python_walker_free);
}
