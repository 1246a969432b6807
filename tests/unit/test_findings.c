#include "base/time_units.h"
#include "profiler/analysis/findings/findings.h"
#include "profiler/analysis/model/metrics.h"
#include "profiler/analysis/tables/source_rows.h"
#include "profiler/analysis/tables/tables.h"
#include "tests/unit/unit.h"

/* A recording with 1,000 ms of CPU time, at a sample a millisecond. */
struct story {
    bool user_only;
    uint32_t processes; /* that share the time evenly; 0 means 1 */
    uint32_t samples, too_deep;
    uint64_t lost, throttled_ms, system_ms;
    uint64_t stolen_ms;                     /* of the 1,000: not in the resource usage */
    uint64_t other_steal_ms, other_busy_ms; /* elsewhere on the machine */
    bool outlived, waits;
};

static void name_code(EtlWriter *writer, uint64_t address)
{
    meta_write(writer, 0, &(struct meta){META_MODULE, .module = {2, "work"}});
    meta_write(writer, 0, &(struct meta){META_MAPPING, .mapping = {1, 2, address, 1, address}});
    meta_write(writer, 0, &(struct meta){META_GENERATED, .generated = {2, address, 0, "work"}});
}

static Profile *tell(struct story story)
{
    g_auto(ScratchTrace) trace = scratch_trace_begin(true, !story.user_only);
    EtlWriter *writer = trace.writer;
    uint32_t processes = MAX(story.processes, 1);
    for (uint32_t pid = 1; pid <= processes; pid++)
        scratch_trace_add_process(&trace, pid);
    name_code(writer, 0x1000);
    if (story.waits)
        etl_write_switch(writer, 0, 0, &(struct etl_switch){.new_tid = 1}, &(struct etl_frames){0});

    const uint64_t frames[] = {0x1000, STACK_TOO_DEEP};
    for (uint32_t i = 0; i < story.samples; i++)
        etl_write_sample(writer, 0, i * MS, 1, &(struct etl_sample){frames[0], 1}, frames,
                         i < story.too_deep ? 2 : 1);
    for (uint32_t pid = 1; pid <= processes; pid++) {
        uint64_t time = 1000 * MS / processes;
        meta_write(writer, 0,
                   &(struct meta){META_THREAD_TIMES, .thread_times = {{&pid, 1}, {&time, 1}}});
    }
    if (story.lost)
        meta_write(writer, 0, &(struct meta){META_LOSS, .loss = {true, story.lost}});
    if (story.throttled_ms)
        meta_write(writer, 0,
                   &(struct meta){META_THROTTLE, .throttle = {0, 9, story.throttled_ms * MS}});
    for (uint32_t pid = 1; !story.outlived && pid <= processes; pid++)
        etl_write_process(writer, ETL_HOOK_PROCESS_END, 1000 * MS,
                          &(struct etl_process){.pid = pid, .name = "work"});
    uint64_t used_ms = 1000 - story.stolen_ms;
    meta_write(writer, 0,
               &(struct meta){META_CONTENTION,
                              .contention = {(used_ms + story.other_busy_ms) * MS,
                                             (story.stolen_ms + story.other_steal_ms) * MS}});
    meta_write(writer, 0, &(struct meta){META_CPU_TIME, .cpu_time = {1000 * MS}});
    meta_write(writer, 0,
               &(struct meta){META_USAGE,
                              .usage = {(used_ms - story.system_ms) * MS, story.system_ms * MS}});
    return scratch_trace_load(&trace);
}

static void expect(struct story story, enum verdict verdict, const char *code, double share)
{
    g_autoptr(Profile) profile = tell(story);
    g_autoptr(Assessment) assessment = findings_assess(profile, NULL);
    const struct finding *finding = finding_with_code(assessment, code);
    REQUIRE(finding);
    CU_ASSERT_EQUAL(assessment->verdict, verdict);
    CU_ASSERT_DOUBLE_EQUAL(finding->share, share, 0.002);
    CU_ASSERT(*finding->remedy);

    uint64_t accounted = profile->account.sampled + profile->account.gaps[GAP_STOLEN];
    for (guint i = 0; i < profile->account.gap_list->len; i++)
        accounted += profile_gap(profile, i)->time;
    CU_ASSERT_DOUBLE_EQUAL((double)accounted, 1e9, 1e4);
}

static void lost_samples_degrade_a_trace_above_five_percent(void)
{
    expect((struct story){.samples = 960, .lost = 40}, VERDICT_GOOD, "samples-lost", 0.04);
    expect((struct story){.samples = 940, .lost = 60}, VERDICT_DEGRADED, "samples-lost", 0.06);
}

static void small_causes_count_together(void)
{
    expect((struct story){.samples = 920, .lost = 40, .throttled_ms = 40}, VERDICT_DEGRADED,
           "throttled", 0.04);
}

static void samples_that_stop_without_a_word_are_noticed(void)
{
    expect((struct story){.samples = 800}, VERDICT_DEGRADED, "time-unexplained", 0.2);
    expect((struct story){.samples = 300}, VERDICT_BAD, "time-unexplained", 0.7);
}

static void unsampled_kernel_time_is_a_note_up_to_a_half(void)
{
    expect((struct story){.user_only = true, .samples = 630, .system_ms = 370}, VERDICT_GOOD,
           "user-space-only", 0.37);
    expect((struct story){.user_only = true, .samples = 340, .system_ms = 660}, VERDICT_DEGRADED,
           "user-space-only", 0.66);
}

static void the_kernel_is_not_blamed_for_time_it_did_not_take(void)
{
    expect((struct story){.user_only = true, .samples = 200}, VERDICT_BAD, "time-unexplained",
           0.67);
}

static void expect_cpu_time(struct story story, double cpu_time_s)
{
    g_autoptr(Profile) profile = tell(story);
    struct metrics metrics = metrics_compute(profile);
    CU_ASSERT_DOUBLE_EQUAL(metrics.of[METRIC_CPU_TIME].value, cpu_time_s, 1e-6);
    CU_ASSERT_DOUBLE_EQUAL(metrics.of[METRIC_STOLEN_TIME].value, 1 - cpu_time_s, 1e-6);
    CU_ASSERT_DOUBLE_EQUAL(profile_source(profile, TIMER_SOURCE)->total, cpu_time_s, 1e-6);
    CU_ASSERT_DOUBLE_EQUAL((double)profile_process(profile, 1)->cpu_time / 1e9, cpu_time_s, 1e-6);
}

static void stolen_time_is_no_cpu_time(void)
{
    struct story story = {.samples = 800, .stolen_ms = 200};
    expect(story, VERDICT_GOOD, "steal-time", 0.2);
    expect_cpu_time(story, 0.8);
}

static void stolen_time_is_runnable_time_so_that_a_life_adds_up(void)
{
    g_autoptr(Profile) profile =
        tell((struct story){.samples = 800, .stolen_ms = 200, .waits = true});
    struct selection wall = {.source = profile_source_of_kind(profile, SOURCE_WALL)};
    struct source_rows events = source_rows_of(profile, &wall, (struct sample_rows){.gaps = true});
    struct source_row event;
    double by_part[ROW_PART_COUNT] = {0};
    for (size_t row = 0; row < events.count; row++)
        if (source_rows_get(&events, row, &event))
            by_part[event.part] += event.weight;
    CU_ASSERT_DOUBLE_EQUAL(by_part[ROWS_SAMPLES] + by_part[ROWS_GAPS], 0.8, 1e-6);
    CU_ASSERT_DOUBLE_EQUAL(by_part[ROWS_RUNNABLE], 0.2, 1e-6);
    CU_ASSERT_DOUBLE_EQUAL(profile_source(profile, wall.source)->total, 1, 1e-6);
    CU_ASSERT_EQUAL(profile_thread(profile, 1)->inactive_time, 200 * MS);

    g_autoptr(Table) threads =
        table_of_threads(profile, &(struct selection){.range = {0, 1000 * MS}});
    CU_ASSERT_DOUBLE_EQUAL(table_cell_named(threads, 0, "inactive_time_s").real, 0.2, 1e-6);
}

static void steal_explains_no_more_than_the_recordings_share_of_it(void)
{
    expect_cpu_time((struct story){.samples = 999, .other_steal_ms = 300, .outlived = true}, 1);
    struct story story = {
        .samples = 700, .other_steal_ms = 640, .other_busy_ms = 62360, .outlived = true};
    expect(story, VERDICT_DEGRADED, "time-unexplained", 0.293);
    expect_cpu_time(story, 0.99);
    story = (struct story){.samples = 800, .lost = 200, .other_steal_ms = 300, .outlived = true};
    expect(story, VERDICT_DEGRADED, "samples-lost", 0.2);
    expect_cpu_time(story, 1);
}

static void steal_does_not_explain_time_that_is_in_the_resource_usage(void)
{
    struct story story = {.samples = 700, .other_steal_ms = 600, .other_busy_ms = 400};
    expect(story, VERDICT_DEGRADED, "time-unexplained", 0.3);
    expect_cpu_time(story, 1);
}

static void resource_usage_tells_steal_from_an_unsampled_kernel(void)
{
    struct story story = {.user_only = true,
                          .samples = 600,
                          .system_ms = 200,
                          .stolen_ms = 200,
                          .other_steal_ms = 900};
    expect(story, VERDICT_GOOD, "user-space-only", 0.25);
    expect_cpu_time(story, 0.8);
    story.samples = 800; /* the pauses were too short to cost samples */
    expect(story, VERDICT_GOOD, "user-space-only", 0.2);

    story.outlived = true;
    g_autoptr(Profile) profile = tell(story);
    CU_ASSERT_FALSE(metrics_compute(profile).of[METRIC_STOLEN_TIME].known);
    CU_ASSERT_EQUAL(profile->account.cpu_time, 1000 * MS);
}

static void processes_shorter_than_a_period_are_accounted_for(void)
{
    expect((struct story){.processes = 2000}, VERDICT_BAD, "short-processes", 1);
    expect((struct story){.processes = 2000, .user_only = true, .system_ms = 900}, VERDICT_BAD,
           "short-processes", 1);
}

static void broken_stacks_degrade_a_trace_above_five_percent(void)
{
    expect((struct story){.samples = 1000, .too_deep = 50}, VERDICT_GOOD, "stacks-truncated", 0.05);
    expect((struct story){.samples = 1000, .too_deep = 51}, VERDICT_DEGRADED, "stacks-truncated",
           0.051);
}

static void an_allowed_finding_stays_but_does_not_count(void)
{
    g_autoptr(Profile) profile = tell((struct story){.samples = 780, .lost = 200});
    g_autoptr(Assessment) assessment = findings_assess(profile, (char *[]){"samples-lost", NULL});
    CU_ASSERT_EQUAL(assessment->verdict, VERDICT_GOOD);
    CU_ASSERT_PTR_NOT_NULL(finding_with_code(assessment, "samples-lost"));
}

CU_TestInfo findings_tests[] = {
    TEST(lost_samples_degrade_a_trace_above_five_percent),
    TEST(small_causes_count_together),
    TEST(samples_that_stop_without_a_word_are_noticed),
    TEST(unsampled_kernel_time_is_a_note_up_to_a_half),
    TEST(the_kernel_is_not_blamed_for_time_it_did_not_take),
    TEST(stolen_time_is_no_cpu_time),
    TEST(stolen_time_is_runnable_time_so_that_a_life_adds_up),
    TEST(steal_explains_no_more_than_the_recordings_share_of_it),
    TEST(steal_does_not_explain_time_that_is_in_the_resource_usage),
    TEST(resource_usage_tells_steal_from_an_unsampled_kernel),
    TEST(processes_shorter_than_a_period_are_accounted_for),
    TEST(broken_stacks_degrade_a_trace_above_five_percent),
    TEST(an_allowed_finding_stays_but_does_not_count),
    CU_TEST_INFO_NULL,
};
