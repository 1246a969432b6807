#include "profiler/record/runtimes/python/python_layout.h"

enum {
    FIRST_MINOR = 11,
    FIRST_WITH_TABLE = 13,
    FINAL_RELEASE = 0xf,
    RELEASE_CANDIDATE = 0xc,
    TABLE_WORDS = 96,
    TABLE_VERSION = 1,
    TABLE_FREE_THREADED = 2,
    LARGEST_INTERPRETER_OFFSET = 1 << 20,
};

/* By minor version, in the order of enum python_field: the offsets, or their words in the table. */
/* clang-format off */
static const uint8_t numbers[][PYTHON_FIELD_COUNT] = {
    /*         interpreter thread       frame           code                    object  bytes text    copies */
    /* 3.11 */ {40, 0, 16, 8, 56, 160,  48, 32, 56, 69, 112, 128, 136, 72, 184, 8, 16,  32, 32, 16, 48},
    /* 3.12 */ {40, 0, 72, 8, 56, 144,  8, 0, 56, 70,   112, 128, 136, 68, 192, 8, 16,  32, 32, 16, 40},
    /* 3.13 */ {5, 8, 9,   21, 23, 25,  29, 30, 31, 33, 35, 37, 38, 39, 43,     45, 65, 66, 68, 69, 70},
    /* 3.14 */ {5, 8, 9,   24, 26, 28,  32, 33, 34, 36, 40, 42, 43, 44, 48,     51, 75, 76, 78, 79, 80, 38, 49},
    /* 3.15 */ {5, 8, 9,   24, 26, 31,  40, 41, 42, 44, 48, 50, 51, 52, 56,     59, 87, 88, 90, 91, 92, 46, 57},
};
/* clang-format on */

static bool take_from_table(struct python_layout *layout, const uint64_t table[TABLE_WORDS],
                            uint64_t version)
{
    if (memcmp(table, "xdebugpy", sizeof(uint64_t)) != 0 || table[TABLE_VERSION] != version)
        return false;
    for (size_t field = 0; field < PYTHON_FIELD_COUNT; field++) {
        uint64_t offset = layout->at[field] ? table[layout->at[field]] : 0;
        if (offset > (field < THREAD_NEXT ? LARGEST_INTERPRETER_OFFSET
                                          : PYTHON_LARGEST_HEAD - sizeof(uint64_t)))
            return false;
        layout->at[field] = (uint32_t)offset;
    }
    if (table[TABLE_FREE_THREADED] && layout->minor > FIRST_WITH_TABLE)
        layout->text_state_shift = 8;
    return true;
}

static bool refuse(char **problem, uint64_t version, const char *reason)
{
    if (problem)
        *problem = g_strdup_printf("it is Python %u.%u, and %s", (uint8_t)(version >> 24),
                                   (uint8_t)(version >> 16), reason);
    return false;
}

bool python_layout_read(struct python_layout *layout, const struct memory *memory,
                        const struct python_site *site, char **problem)
{
    uint64_t version = memory_word(memory, site->version);
    uint64_t table[TABLE_WORDS];
    if (!version || !memory_read(memory, site->runtime, table, sizeof(table)))
        return false;
    *layout = (struct python_layout){(uint8_t)(version >> 16), .text_state_shift = 2};
    if (version >> 24 != 3 || layout->minor - FIRST_MINOR >= G_N_ELEMENTS(numbers))
        return refuse(problem, version, PYTHON_VERSIONS_READ);
    uint64_t level = version >> 4 & 0xf;
    if (level != FINAL_RELEASE && level != RELEASE_CANDIDATE)
        return refuse(problem, version, "its alpha and beta releases are not read");

    for (size_t field = 0; field < PYTHON_FIELD_COUNT; field++)
        layout->at[field] = numbers[layout->minor - FIRST_MINOR][field];
    return layout->minor < FIRST_WITH_TABLE || take_from_table(layout, table, version) ||
           refuse(problem, version, "its table of offsets is damaged");
}
