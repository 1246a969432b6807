#include <unistd.h>

#include "profiler/analysis/load/load.h"
#include "profiler/trace/etl_writer.h"
#include "profiler/trace/pack.h"
#include "tests/unit/unit.h"

/* One random item of a trace. Writer and reader each draw the same series from a seed. */
struct item {
    enum {
        ITEM_SAMPLE,
        ITEM_PROCESS,
        ITEM_MAPPING,
    } kind;
    uint32_t cpu, id;
    uint64_t time;
    size_t depth;
    uint64_t values[ETL_MAX_FRAMES];
    char text[64];
};

static void draw(GRand *random, struct item *item)
{
    static const char *const texts[] = {"", "plain", "größe ✓ 𝄞", "tab\there"};
    guint32 dice = g_rand_int(random) % 100;
    item->kind = dice < 90 ? ITEM_SAMPLE : ITEM_PROCESS + dice % 2;
    item->cpu = g_rand_int(random) % 4;
    item->id = g_rand_int(random);
    item->time += 1000 + g_rand_int(random) % 1000;
    item->depth = dice == 0 ? ETL_MAX_FRAMES : g_rand_int(random) % 120;
    for (size_t i = 0; i < MAX(item->depth, 3); i++)
        if (dice < 2 || g_rand_int(random) % 8 == 0)
            item->values[i] = (uint64_t)g_rand_int(random) << 32 | g_rand_int(random);
    g_strlcpy(item->text, texts[g_rand_int(random) % 4], sizeof(item->text));
}

static void write_item(EtlWriter *writer, const struct item *item)
{
    if (item->kind == ITEM_SAMPLE)
        etl_write_sample(writer, item->cpu, item->time, 7,
                         &(struct etl_sample){item->values[0], item->id, item->id % 2 * 19},
                         item->values, item->depth);
    else if (item->kind == ITEM_PROCESS)
        etl_write_process(
            writer, ETL_HOOK_PROCESS_END, item->time,
            &(struct etl_process){item->values[0], item->id, 1, 1000, -3, item->text, item->text});
    else
        meta_write(
            writer, item->time,
            &(struct meta){META_UNNAMED, .unnamed = {item->id, {item->values, item->depth}}});
}

static void expect_sample(EtlReader *reader, const struct etl_record *record,
                          const struct item *item)
{
    static uint64_t frames[ETL_MAX_FRAMES];
    struct etl_sample sample;
    struct etl_stack stack;
    REQUIRE(etl_parse_sample(record, &sample));
    CU_ASSERT(record->cpu == item->cpu && sample.tid == item->id);
    CU_ASSERT(sample.address == item->values[0] && sample.source == item->id % 2 * 19);
    if (item->depth == 0)
        return;

    record = etl_reader_next(reader);
    REQUIRE(record && etl_parse_stack(record, &stack) && stack.depth == item->depth);
    CU_ASSERT(stack.owner_ticks == item->time && stack.pid == 7 && stack.tid == item->id);
    etl_stack_frames(&stack, frames);
    CU_ASSERT_EQUAL(memcmp(frames, item->values, item->depth * sizeof(*frames)), 0);
}

static void expect_item(EtlReader *reader, const struct etl_record *record, const struct item *item)
{
    g_autoptr(GStringChunk) text = g_string_chunk_new(256);
    g_autoptr(GPtrArray) arrays = g_ptr_array_new_with_free_func(g_free);
    struct etl_process process;
    struct meta meta;

    REQUIRE(record && record->ticks == item->time);
    if (item->kind == ITEM_SAMPLE) {
        expect_sample(reader, record, item);
    } else if (item->kind == ITEM_PROCESS) {
        REQUIRE(etl_parse_process(record, text, &process));
        CU_ASSERT(process.pid == item->id && process.uid == 1000 && process.exit_status == -3);
        CU_ASSERT_STRING_EQUAL(process.name, item->text);
        CU_ASSERT_STRING_EQUAL(process.command_line, item->text);
    } else {
        REQUIRE(meta_parse(record, text, arrays, &meta) && meta.kind == META_UNNAMED);
        REQUIRE(meta.unnamed.module == item->id && meta.unnamed.offsets.count == item->depth);
        CU_ASSERT(!item->depth ||
                  !memcmp(meta.unnamed.offsets.items, item->values, item->depth * 8));
    }
}

static void round_trip(guint32 seed)
{
    enum {
        ITEMS = 1500,
        PREAMBLE_RECORDS = 5
    };
    g_auto(ScratchTrace) trace = scratch_trace_begin(seed % 2, true);
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autofree struct item *item = g_new0(struct item, 1);
    for (int i = 0; i < ITEMS; i++) {
        draw(random, item);
        write_item(trace.writer, item);
        if (item->id % 400 == 0)
            REQUIRE(etl_writer_flush(trace.writer, NULL));
    }
    REQUIRE(etl_writer_flush_all(trace.writer, NULL));

    g_autoptr(EtlReader) reader = etl_reader_open(trace.path, NULL);
    REQUIRE(reader);
    for (int i = 0; i < PREAMBLE_RECORDS; i++)
        etl_reader_next(reader);
    g_rand_set_seed(random, seed);
    memset(item, 0, sizeof(*item));
    for (int i = 0; i < ITEMS; i++) {
        draw(random, item);
        expect_item(reader, etl_reader_next(reader), item);
    }
    CU_ASSERT_PTR_NULL(etl_reader_next(reader));
    CU_ASSERT_EQUAL(etl_reader_damage(reader)->buffers, etl_reader_header(reader)->buffers_written);
    CU_ASSERT(!etl_reader_damage(reader)->damaged_buffers &&
              !etl_reader_damage(reader)->unread_bytes);
}

static void random_records_come_back_in_order_plain_and_compressed(void)
{
    for (guint32 seed = 0; seed < SEEDS; seed++)
        round_trip(seed);
}

static void write_samples(ScratchTrace *trace, uint32_t count)
{
    const uint64_t frames[] = {0x1010, 0x1020};
    scratch_trace_add_process(trace, 7);
    for (uint32_t i = 0; i < count; i++) {
        etl_write_sample(trace->writer, i % 4, 5000, 7, &(struct etl_sample){frames[0], 7}, frames,
                         2);
        if (i % 10 == 9)
            REQUIRE(etl_writer_flush(trace->writer, NULL));
    }
}

static void records_given_the_same_time_keep_their_order(void)
{
    g_auto(ScratchTrace) trace = scratch_trace_begin(true, true);
    write_samples(&trace, 20);
    g_autoptr(Profile) profile = scratch_trace_load(&trace);
    REQUIRE(profile->sampling.samples->len == 20);
    for (guint i = 0; i < 20; i++)
        CU_ASSERT(profile_sample(profile, i)->cpu == i % 4 &&
                  profile_sample(profile, i)->has_stack);
}

static void a_trace_cut_at_any_byte_reads_up_to_there_and_is_unfinished(void)
{
    g_auto(ScratchTrace) trace = scratch_trace_begin(true, true);
    write_samples(&trace, 30);
    profile_free(scratch_trace_load(&trace));

    guint most = 30;
    for (off_t size = (off_t)etl_writer_size(trace.writer) - 1; size >= 1024; size--) {
        REQUIRE(ftruncate(trace.fd, size) == 0);
        g_autoptr(Profile) profile = load_profile(trace.path, NULL, NULL);
        REQUIRE(profile);
        CU_ASSERT(!profile->file.finished && profile->sampling.samples->len <= most);
        CU_ASSERT(most - profile->sampling.samples->len <= 3);
        most = profile->sampling.samples->len;
    }
    CU_ASSERT_EQUAL(most, 0);
}

static void a_flipped_bit_is_noticed_and_costs_only_its_buffer(void)
{
    g_auto(ScratchTrace) trace = scratch_trace_begin(true, true);
    write_samples(&trace, 30);
    profile_free(scratch_trace_load(&trace));

    for (off_t at = 1024; at < (off_t)etl_writer_size(trace.writer); at++) {
        uint8_t byte;
        REQUIRE(pread(trace.fd, &byte, 1, at) == 1);
        REQUIRE(pwrite(trace.fd, &(uint8_t){byte ^ (uint8_t)(1 << at % 8)}, 1, at) == 1);
        g_autoptr(Profile) profile = load_profile(trace.path, NULL, NULL);
        REQUIRE(profile && pwrite(trace.fd, &byte, 1, at) == 1);

        bool noticed = profile->file.damage.damaged_buffers || profile->file.damage.unread_bytes;
        CU_ASSERT(noticed || (profile->file.finished && profile->sampling.samples->len == 30));
        CU_ASSERT(profile->sampling.samples->len >= 27); /* a buffer holds three */
        for (guint i = 0; i < profile->sampling.samples->len; i++)
            CU_ASSERT_EQUAL(profile_sample(profile, i)->address, 0x1010);
    }
}

static void long_and_invalid_text_is_kept_as_far_as_it_can_be(void)
{
    g_auto(ScratchTrace) trace = scratch_trace_begin(true, true);
    g_autofree char *long_line = g_strnfill(200000, 'x');
    etl_write_process(trace.writer, ETL_HOOK_PROCESS_START, 0,
                      &(struct etl_process){.pid = 1, .name = "a\xff", .command_line = long_line});
    g_autoptr(Profile) profile = scratch_trace_load(&trace);

    CU_ASSERT_STRING_EQUAL(profile_process(profile, 1)->name, "a\uFFFD");
    CU_ASSERT_STRING_EQUAL(profile_process(profile, 1)->command_line + PACK_MAX_TEXT_BYTES, "…");
}

static void a_newer_format_is_refused_by_name(void)
{
    g_auto(ScratchTrace) trace = scratch_trace_begin(true, true);
    g_autoptr(GError) error = NULL;
    meta_write(trace.writer, 0, &(struct meta){META_FORMAT, .format = {99, "truecycle 9.0"}});
    REQUIRE(etl_writer_flush_all(trace.writer, NULL));
    REQUIRE(!load_profile(trace.path, NULL, &error));
    CU_ASSERT(strstr(error->message, "truecycle 9.0 in format 99") != NULL);
}

CU_TestInfo round_trip_tests[] = {
    TEST(random_records_come_back_in_order_plain_and_compressed),
    TEST(records_given_the_same_time_keep_their_order),
    TEST(a_trace_cut_at_any_byte_reads_up_to_there_and_is_unfinished),
    TEST(a_flipped_bit_is_noticed_and_costs_only_its_buffer),
    TEST(long_and_invalid_text_is_kept_as_far_as_it_can_be),
    TEST(a_newer_format_is_refused_by_name),
    CU_TEST_INFO_NULL,
};
