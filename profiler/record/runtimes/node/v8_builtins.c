#include "profiler/record/runtimes/node/v8_builtins.h"

enum {
    FIRST_WORDS = 32, /* among which a few builtins are listed in advance */
    FEWEST_FIRST = 3,
    ISOLATE_WORDS = 8192,
    FEWEST_BUILTINS = 1000,
    ALIGNMENT = 32,
    LARGEST_COPY = 8 << 20,
    LARGEST_LIBRARY = 256 << 20,
    CODE_START = 40,
    FEWEST_BYTECODES = 128,
};

bool v8_builtins_hold(const struct v8_builtins *builtins, uint64_t address)
{
    for (size_t i = 0; i < MIN(builtins->copy_count, V8_MOST_COPIES); i++)
        if (address - builtins->copies[i].start < builtins->copies[i].size)
            return true;
    return false;
}

static bool is_near(uint64_t one, uint64_t other, uint64_t distance)
{
    return MAX(one, other) - MIN(one, other) < distance;
}

/* The index of the first of at least `*length` words that could be entries, or `count`. */
static size_t find_entries(const uint64_t *words, size_t count, size_t *length)
{
    for (size_t first = 0, end = 0; first < count; first = MAX(end, first + 1)) {
        for (end = first; end < count && words[end] > UINT16_MAX && words[end] % ALIGNMENT == 0 &&
                          is_near(words[end], words[first], LARGEST_COPY);)
            end++;
        if (end - first >= *length) {
            *length = end - first;
            return first;
        }
    }
    return count;
}

static void add_copy(struct v8_builtins *builtins, uint64_t start, uint64_t size)
{
    if (!v8_builtins_hold(builtins, start) || !v8_builtins_hold(builtins, start + size - 1))
        builtins->copies[builtins->copy_count++ % V8_MOST_COPIES] = (struct v8_range){start, size};
}

/* Each row starts with the four prefixes and the breakpoints that have no, one and two operands. */
static bool read_sizes(struct v8_sizes *sizes, const struct memory *memory, uint64_t address)
{
    static const uint8_t starts[][7] = {
        {1, 1, 1, 1, 1, 2, 3}, {1, 1, 1, 1, 1, 3, 5}, {1, 1, 1, 1, 1, 5, 9}};
    uint8_t table[sizeof(*sizes)];
    if (!memory_read(memory, address, table, sizeof(table)) ||
        memcmp(table, starts[0], sizeof(*starts)) != 0)
        return false;
    for (size_t count = FEWEST_BYTECODES; count <= sizeof(sizes->of[0]); count++) {
        if (memcmp(table + count, starts[1], sizeof(*starts)) != 0 ||
            memcmp(table + 2 * count, starts[2], sizeof(*starts)) != 0)
            continue;
        for (size_t row = 0; row < G_N_ELEMENTS(starts); row++)
            memcpy(sizes->of[row], table + row * count, count);
        return true;
    }
    return false;
}

/* The interpreter needs the table of sizes too, so the isolate has its address. */
static void find_sizes(struct v8_builtins *builtins, const struct v8_heap *heap,
                       const uint64_t *words, size_t count)
{
    for (size_t i = 0; i < count && !builtins->has_sizes; i++)
        builtins->has_sizes = is_near(words[i], heap->layout.library, LARGEST_LIBRARY) &&
                              read_sizes(&builtins->sizes, heap->memory, words[i]);
}

static bool starts_like_isolate(const struct memory *memory, uint64_t isolate)
{
    uint64_t words[FIRST_WORDS];
    return isolate % V8_WORD == 0 &&
           memory_read(memory, isolate - sizeof(words) / 2, words, sizeof(words)) &&
           find_entries(words, FIRST_WORDS, &(size_t){FEWEST_FIRST}) < FIRST_WORDS;
}

void v8_builtins_learn(struct v8_builtins *builtins, const struct v8_heap *heap, uint64_t isolate,
                       uint64_t pc)
{
    const uint64_t mixer = UINT64_C(0x9E3779B97F4A7C15);
    uint64_t key = (isolate * mixer + pc / LARGEST_COPY) * mixer;
    uint64_t *try = &builtins->tries[(key >> 48) % V8_REMEMBERED_TRIES];
    if (*try == key)
        return;
    *try = key;
    if (!starts_like_isolate(heap->memory, isolate))
        return;

    g_autofree uint64_t *words = g_new(uint64_t, ISOLATE_WORDS);
    size_t count =
        heap->memory->read(heap->memory->context, isolate, words, ISOLATE_WORDS * sizeof(*words)) /
        sizeof(*words);
    size_t length = FEWEST_BUILTINS;
    size_t first = find_entries(words, count, &length);
    /* The entries are followed by the builtins' code objects. */
    if (first + length >= count || !v8_is_object(words[first + length]))
        return;
    uint64_t lowest = UINT64_MAX;
    uint64_t highest = 0;
    for (size_t i = first; i < first + length; i++) {
        lowest = MIN(lowest, words[i]);
        highest = MAX(highest, words[i]);
    }
    uint64_t size = highest + ALIGNMENT - lowest;
    add_copy(builtins, lowest, size);
    /* Isolates can share those objects, which then point to the original. */
    uint64_t original =
        heap->layout.stream_type ? v8_field(heap, words[first + length], CODE_START) : 0;
    if (original && original % ALIGNMENT == 0)
        add_copy(builtins, original - (words[first] - lowest), size);
    find_sizes(builtins, heap, words, first);
}
