#include "base/time_units.h"
#include "profiler/analysis/findings/findings.h"
#include "profiler/analysis/model/metrics.h"
#include "profiler/analysis/model/series.h"
#include "profiler/record/counter_readings.h"
#include "tests/unit/unit.h"

/* A second of CPU time at a nominal 2 GHz, in which cycles count 3 G and ref-cycles behave so: */
struct behaviour {
    const char *problem;
    double per_ns;
    uint64_t pause_from_ms, pause_until_ms;
    bool runs_during_pause;
    bool user_only, all_pause;  /* the latter as in a long system call */
    double turn;                /* its part of the time; 0 means all */
    uint64_t steal_ms, used_ms; /* the latter 0 if the resource usage is unknown */
};

static void write_reading(EtlWriter *writer, const struct behaviour *how, uint64_t ms)
{
    uint64_t active =
        (ms - (CLAMP(ms, how->pause_from_ms, how->pause_until_ms) - how->pause_from_ms)) * MS;
    double turn = how->turn > 0 ? how->turn : 1;
    const uint64_t values[] = {3 * (how->all_pause ? active : ms * MS),
                               (uint64_t)((double)active * how->per_ns * turn)};
    const uint64_t running[] = {
        ms * MS, (uint64_t)((double)(how->runs_during_pause ? ms * MS : active) * turn)};
    meta_write(writer, ms * MS,
               &(struct meta){META_COUNTS, .counts = {ms * MS, {values, 2}, {running, 2}}});
}

static Profile *count(struct behaviour how)
{
    g_auto(ScratchTrace) trace = scratch_trace_begin(true, true);
    const struct meta start[] = {
        {META_MACHINE, .machine = {.nominal_hz = 2000000000}},
        {META_RECORDING, .recording = {.kernel_sampled = true, .counting_only = true}},
        {META_COUNTER, .counter = {"cycles", "cycles", .user = true, .kernel = !how.user_only}},
        {META_COUNTER, .counter = {"ref", "ref-cycles", .problem = how.problem, .user = true,
                                   .kernel = !how.user_only, .takes_turns = how.turn > 0}},
        {META_RUN},
        {META_CONTENTION, .contention = {1000 * MS, how.steal_ms * MS}},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(start); i++)
        meta_write(trace.writer, 0, &start[i]);
    for (uint64_t ms = 100; ms <= 1000; ms += 100)
        write_reading(trace.writer, &how, ms);
    if (how.used_ms)
        meta_write(trace.writer, 0, &(struct meta){META_USAGE, .usage = {how.used_ms * MS}});
    return scratch_trace_load(&trace);
}

/* `code` is the only finding, or NULL for none. `ratio` is negative for null. */
static struct finding expect(struct behaviour how, const char *code, enum verdict verdict,
                             double ratio)
{
    g_autoptr(Profile) profile = count(how);
    g_autoptr(Assessment) assessment = findings_assess(profile, NULL);
    struct metrics metrics = metrics_compute(profile);
    const struct metric *frequency_ratio = &metrics.of[METRIC_FREQUENCY_RATIO];

    CU_ASSERT_DOUBLE_EQUAL(metrics.of[METRIC_CPU_TIME].value, 1, 1e-9);
    CU_ASSERT_DOUBLE_EQUAL(frequency_ratio->known ? frequency_ratio->value : -1, ratio, 1e-6);
    CU_ASSERT_EQUAL(assessment->verdict, verdict);
    REQUIRE(assessment->findings->len == (code != NULL) &&
            (!code || finding_with_code(assessment, code)));
    return code ? *finding_with_code(assessment, code) : (struct finding){0};
}

static void a_healthy_counter_has_no_finding(void)
{
    expect((struct behaviour){.per_ns = 2}, NULL, VERDICT_GOOD, 1.5);
}

static void a_dead_counter_gives_no_ratio(void)
{
    expect((struct behaviour){.per_ns = 0}, "counter-dead", VERDICT_DEGRADED, -1);
}

static void starvation_is_placed_between_readings(void)
{
    struct finding finding =
        expect((struct behaviour){NULL, 2, 330, 670}, "pmu-starved", VERDICT_DEGRADED, 1.5);
    CU_ASSERT_DOUBLE_EQUAL((double)finding.from, 330e6, 1e6);
    CU_ASSERT_DOUBLE_EQUAL((double)finding.until, 670e6, 1e6);
    expect((struct behaviour){NULL, 2, 0, 1000}, "pmu-starved", VERDICT_DEGRADED, -1);
}

static void a_counter_that_runs_but_stands_still_has_stopped(void)
{
    struct finding finding = expect((struct behaviour){NULL, 2, 400, 1000, true}, "counter-stopped",
                                    VERDICT_DEGRADED, -1);
    CU_ASSERT_EQUAL(finding.from, 400 * MS);
}

static void a_long_system_call_does_not_stop_a_user_only_counter(void)
{
    expect((struct behaviour){NULL, 2, 400, 800, true, true, true}, NULL, VERDICT_GOOD, 1.5);
}

static void a_multiplexed_counter_is_scaled(void)
{
    expect((struct behaviour){.per_ns = 2, .turn = 0.25}, "multiplexed", VERDICT_GOOD, 1.5);
}

static void the_clock_stands_in_for_missing_or_slow_reference_cycles(void)
{
    expect((struct behaviour){.per_ns = 0.333}, "ref-rate", VERDICT_GOOD, 1.5);
    expect((struct behaviour){.problem = "not offered"}, "counter-missing", VERDICT_GOOD, 1.5);
}

static void only_readings_that_stay_slow_become_rarer(void)
{
    struct read_pace pace = {0};
    for (int i = 0; i < 20; i++)
        CU_ASSERT_EQUAL(counter_readings_pace(&pace, i % 4 ? 30 * MS : MS / 50), 100 * MS);
    CU_ASSERT_EQUAL(counter_readings_pace(&pace, 2 * MS), 400 * MS);
    for (int i = 0; i < 3; i++)
        counter_readings_pace(&pace, 30 * MS);
    CU_ASSERT_EQUAL(counter_readings_pace(&pace, 30 * MS), 1000 * MS);
    CU_ASSERT_EQUAL(counter_readings_pace(&pace, MS / 50), 100 * MS);
}

static void steal_time_is_noted(void)
{
    CU_ASSERT_DOUBLE_EQUAL(
        expect((struct behaviour){.per_ns = 2, .steal_ms = 250}, "steal-time", VERDICT_GOOD, 1.5)
            .share,
        0.2, 1e-6);
}

static void the_resource_usage_corrects_the_task_clock_of_stat(void)
{
    const struct {
        uint64_t steal_ms, used_ms;
        double cpu_time;
    } cases[] = {{250, 900, 0.9}, {250, 500, 0.8}, {0, 500, 1}, {0, 1100, 1}, {0, 4000, 4}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Profile) profile =
            count((struct behaviour){.per_ns = 2, .steal_ms = cases[i].steal_ms, cases[i].used_ms});
        struct metrics metrics = metrics_compute(profile);
        CU_ASSERT_DOUBLE_EQUAL(metrics.of[METRIC_CPU_TIME].value, cases[i].cpu_time, 1e-6);
        CU_ASSERT_EQUAL(metrics.of[METRIC_CYCLES].known, cases[i].cpu_time <= 1);
    }
}

static void intervals_match_the_published_t_table(void)
{
    CU_ASSERT_DOUBLE_EQUAL(series_student_t(0.95, 1), 12.706, 0.005);
    CU_ASSERT_DOUBLE_EQUAL(series_student_t(0.95, 4), 2.776, 0.001);
    CU_ASSERT_DOUBLE_EQUAL(series_student_t(0.999, 10), 4.587, 0.002);
    CU_ASSERT_DOUBLE_EQUAL(series_student_t(0.95, 1000), 1.962, 0.001);

    struct series a = {0};
    struct series b = {0};
    for (int i = 0; i < 5; i++) {
        series_add(&a, 10 + i);
        series_add(&b, 20 - i);
    }
    CU_ASSERT_DOUBLE_EQUAL(series_margin(&a), 1.963, 0.001);
    CU_ASSERT_DOUBLE_EQUAL(series_difference_margin(&a, &b, 0.95), 2.306, 0.001);
}

CU_TestInfo counter_tests[] = {
    TEST(a_healthy_counter_has_no_finding),
    TEST(a_dead_counter_gives_no_ratio),
    TEST(starvation_is_placed_between_readings),
    TEST(a_counter_that_runs_but_stands_still_has_stopped),
    TEST(a_long_system_call_does_not_stop_a_user_only_counter),
    TEST(a_multiplexed_counter_is_scaled),
    TEST(the_clock_stands_in_for_missing_or_slow_reference_cycles),
    TEST(only_readings_that_stay_slow_become_rarer),
    TEST(steal_time_is_noted),
    TEST(the_resource_usage_corrects_the_task_clock_of_stat),
    TEST(intervals_match_the_published_t_table),
    CU_TEST_INFO_NULL,
};
