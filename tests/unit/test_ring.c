#include "pmu/sampling/ring.h"
#include "tests/unit/unit.h"

enum {
    RING_BYTES = 256
};

/* A ring in ordinary memory, with the test in the kernel's part. */
struct fake {
    struct perf_event_mmap_page control;
    _Alignas(8) uint8_t data[RING_BYTES];
    struct ring ring;
};

static void fake_init(struct fake *fake, uint64_t position)
{
    *fake = (struct fake){.control = {.data_head = position, .data_tail = position}};
    fake->ring = (struct ring){&fake->control, fake->data, RING_BYTES, position, position, NULL};
}

static void produce(struct fake *fake, uint32_t type, uint16_t size)
{
    uint8_t record[RING_BYTES];
    for (size_t i = 0; i < sizeof(record); i++)
        record[i] = (uint8_t)(type + i);
    memcpy(record, &(struct perf_event_header){type, 0, size}, sizeof(struct perf_event_header));
    for (size_t i = 0; i < MAX(size, 8); i++)
        fake->data[fake->control.data_head++ % RING_BYTES] = record[i];
}

static void expect(struct fake *fake, uint32_t type, uint16_t size)
{
    const struct perf_event_header *record = ring_peek(&fake->ring);
    REQUIRE(record && record->type == type && record->size == size);
    for (size_t i = sizeof(*record); i < size; i++)
        CU_ASSERT_EQUAL(((const uint8_t *)record)[i], (uint8_t)(type + i));
    ring_consume(&fake->ring, record);
}

static void records_are_whole_wherever_they_wrap(void)
{
    for (uint64_t start = 0; start < RING_BYTES; start += 8) {
        for (uint16_t size = 8; size <= (uint16_t)(RING_BYTES - 16); size += 8) {
            struct fake fake;
            fake_init(&fake, start + UINT32_MAX - 255);
            produce(&fake, 1, size);
            produce(&fake, 2, 16);
            ring_refresh(&fake.ring);
            expect(&fake, 1, size);
            expect(&fake, 2, 16);
            CU_ASSERT_PTR_NULL(ring_peek(&fake.ring));
            CU_ASSERT_EQUAL(fake.control.data_tail, fake.control.data_head);
            g_free(fake.ring.unwrapped);
        }
    }
}

static void a_record_that_does_not_wrap_is_not_copied(void)
{
    struct fake fake;
    fake_init(&fake, RING_BYTES - 64);
    produce(&fake, 1, 64);
    ring_refresh(&fake.ring);
    CU_ASSERT_PTR_EQUAL(ring_peek(&fake.ring), fake.data + RING_BYTES - 64);
    CU_ASSERT_EQUAL(fake.control.data_tail, RING_BYTES - 64);
}

static void a_record_of_size_zero_does_not_hang_the_reader(void)
{
    struct fake fake;
    fake_init(&fake, 0);
    produce(&fake, 1, 0);
    ring_refresh(&fake.ring);
    CU_ASSERT_PTR_NULL(ring_peek(&fake.ring));

    produce(&fake, 2, 24);
    ring_refresh(&fake.ring);
    expect(&fake, 2, 24);
}

CU_TestInfo ring_tests[] = {
    TEST(records_are_whole_wherever_they_wrap),
    TEST(a_record_that_does_not_wrap_is_not_copied),
    TEST(a_record_of_size_zero_does_not_hang_the_reader),
    CU_TEST_INFO_NULL,
};
