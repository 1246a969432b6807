#include "profiler/trace/xpress.h"
#include "tests/unit/unit.h"

/* Buffers of the exact size let the sanitizers see any overrun. */
static size_t round_trip(const uint8_t *data, size_t size)
{
    g_autofree uint8_t *packed = g_malloc(XPRESS_BOUND(size));
    g_autofree uint8_t *expanded = g_malloc(MAX(size, 1));
    size_t packed_size = xpress_compress(data, size, packed);
    CU_ASSERT(packed_size <= XPRESS_BOUND(size));
    CU_ASSERT(xpress_expand(packed, packed_size, expanded, size));
    CU_ASSERT_EQUAL(memcmp(data, expanded, size), 0);
    return packed_size;
}

/* Noise mixed with repeats from all distances, of the lengths at which the encoding changes. */
static void fill(GRand *random, uint8_t *data, size_t size)
{
    static const size_t lengths[] = {3, 4, 9, 10, 11, 24, 25, 26, 279, 280, 281, 5000};
    for (size_t at = 0; at < size;) {
        size_t length = lengths[g_rand_int(random) % G_N_ELEMENTS(lengths)];
        size_t distance = 1 + g_rand_int(random) % (g_rand_boolean(random) ? 16 : 9000);
        bool repeats = distance <= at && g_rand_boolean(random);
        for (size_t end = MIN(at + length, size); at < end; at++)
            data[at] = repeats ? data[at - distance] : (uint8_t)g_rand_int(random);
    }
}

static void random_data_comes_back_the_same(void)
{
    static uint8_t data[XPRESS_MAX_INPUT];
    for (guint32 seed = 0; seed < 5 * SEEDS; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        size_t size = seed < 70 ? seed : XPRESS_MAX_INPUT - g_rand_int(random) % 3 * seed;
        fill(random, data, size);
        round_trip(data, size);
    }
}

static void every_length_of_run_comes_back_and_shrinks(void)
{
    static const uint8_t zeros[XPRESS_MAX_INPUT];
    for (size_t size = 1; size < 600; size++)
        CU_ASSERT(round_trip(zeros, size) <= 11);
    CU_ASSERT(round_trip(zeros, sizeof(zeros)) <= 11);
}

static void the_stream_is_as_the_format_prescribes(void)
{
    /* Three literals, then 297 bytes from 3 back; the unused flags are ones. */
    static const uint8_t expected[] = {0xff, 0xff, 0xff, 0x1f, 'a',  'b', 'c',
                                       0x17, 0x00, 0x0f, 0xff, 0x26, 0x01};
    uint8_t data[300];
    uint8_t packed[XPRESS_BOUND(sizeof(data))];
    for (size_t i = 0; i < sizeof(data); i++)
        data[i] = (uint8_t)('a' + i % 3);
    REQUIRE(xpress_compress(data, sizeof(data), packed) == sizeof(expected));
    CU_ASSERT_EQUAL(memcmp(packed, expected, sizeof(expected)), 0);
}

static void damaged_streams_are_rejected(void)
{
    static const uint8_t before_start[] = {0xff, 0xff, 0xff, 0x7f, 'a', 0x08, 0x00};
    static const uint8_t too_long[] = {0xff, 0xff, 0xff, 0x7f, 'a', 0x06, 0x00};
    uint8_t out[10];
    CU_ASSERT_FALSE(xpress_expand(before_start, sizeof(before_start), out, 4));
    CU_ASSERT_FALSE(xpress_expand(too_long, sizeof(too_long), out, 9));
    CU_ASSERT_TRUE(xpress_expand(too_long, sizeof(too_long), out, 10));
    CU_ASSERT_FALSE(xpress_expand(too_long, sizeof(too_long) - 1, out, 10));
}

CU_TestInfo xpress_tests[] = {
    TEST(random_data_comes_back_the_same),
    TEST(every_length_of_run_comes_back_and_shrinks),
    TEST(the_stream_is_as_the_format_prescribes),
    TEST(damaged_streams_are_rejected),
    CU_TEST_INFO_NULL,
};
