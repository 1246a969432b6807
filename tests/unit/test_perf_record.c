#include "pmu/sampling/record.h"
#include "tests/unit/unit.h"

#define PAIR(low, high) ((uint64_t)(high) << 32 | (low))

static struct perf_event_header *with_header(uint64_t *words, size_t count, uint32_t type,
                                             uint16_t misc)
{
    memcpy(words, &(struct perf_event_header){type, misc, (uint16_t)(count * 8)}, 8);
    return (struct perf_event_header *)words;
}

static size_t fill_sample(uint64_t *words)
{
    const uint64_t start[] = {0,
                              77,
                              0xffffffff81000010,
                              PAIR(10, 11),
                              5000,
                              3,
                              PERF_CONTEXT_KERNEL,
                              0xffffffff81000010,
                              0xffffffff81000020,
                              PERF_SAMPLE_REGS_ABI_64};
    size_t count = G_N_ELEMENTS(start);
    memcpy(words, start, sizeof(start));
    for (unsigned i = 0; i < pmu_arch.register_count; i++)
        words[count++] = 100 + i;
    const uint64_t stack[] = {24, 0xaa, 0xbb, 0, 16};
    memcpy(words + count, stack, sizeof(stack));
    return count + G_N_ELEMENTS(stack);
}

static void a_sample_gives_its_frames_registers_and_stack(void)
{
    uint64_t words[64];
    size_t count = fill_sample(words);
    struct perf_event_header *raw =
        with_header(words, count, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_KERNEL);
    struct task_event record;

    REQUIRE(pmu_record_decode(raw, (struct pmu_layout){true}, &record));
    CU_ASSERT(pmu_record_time(raw) == 5000 && pmu_record_event_id(raw) == 77);
    CU_ASSERT(record.pid == 10 && record.tid == 11 && record.sample.in_kernel);
    CU_ASSERT(record.sample.kernel_depth == 2 &&
              record.sample.kernel_frames[1] == 0xffffffff81000020);
    CU_ASSERT_EQUAL(record.sample.registers[pmu_arch.dwarf_number[3]], 103);
    CU_ASSERT(record.sample.stack_size == 16 && !record.sample.stack_filled);
    CU_ASSERT_EQUAL(record.sample.stack[8], 0xbb);
}

static void a_sample_cut_anywhere_is_rejected(void)
{
    uint64_t words[64];
    for (size_t count = fill_sample(words) - 1; count > 0; count--) {
        struct task_event record;
        CU_ASSERT_FALSE(pmu_record_decode(with_header(words, count, PERF_RECORD_SAMPLE, 0),
                                          (struct pmu_layout){true}, &record));
    }
}

static void a_mapping_has_a_build_id_or_an_inode(void)
{
    uint64_t words[] = {0, PAIR(1, 2),     0x1000,     0x2000, 0x3000, 0xcdab00000002, 42, 0,
                        5, '/' | 'x' << 8, PAIR(1, 2), 9000,   77};
    struct task_event record;

    REQUIRE(pmu_record_decode(with_header(words, G_N_ELEMENTS(words), PERF_RECORD_MMAP2, 0),
                              (struct pmu_layout){0}, &record));
    CU_ASSERT(record.time == 9000 && record.mmap.inode == 42 && record.mmap.build_id_size == 0);
    CU_ASSERT_STRING_EQUAL(record.mmap.path, "/x");

    REQUIRE(pmu_record_decode(
        with_header(words, G_N_ELEMENTS(words), PERF_RECORD_MMAP2, PERF_RECORD_MISC_MMAP_BUILD_ID),
        (struct pmu_layout){0}, &record));
    CU_ASSERT(record.mmap.build_id_size == 2 && record.mmap.build_id[1] == 0xcd);
}

CU_TestInfo perf_record_tests[] = {
    TEST(a_sample_gives_its_frames_registers_and_stack),
    TEST(a_sample_cut_anywhere_is_rejected),
    TEST(a_mapping_has_a_build_id_or_an_inode),
    CU_TEST_INFO_NULL,
};
