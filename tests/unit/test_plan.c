#include <errno.h>
#include <fcntl.h>

#include "pmu/events/resolve.h"
#include "pmu/events/topdown.h"
#include "pmu/planning/periods.h"
#include "pmu/sampling/tally.h"
#include "tests/unit/fake_machine.h"
#include "tests/unit/unit.h"

/* A backend that notes what is opened. */
static GString *opened;

static int note_open(struct pmu_counter *counter, const struct perf_event_attr *attr,
                     struct pmu_scope scope)
{
    if (attr->type != PERF_TYPE_SOFTWARE)
        g_string_append_printf(opened, "%u:%llx%s ", attr->type, attr->config,
                               scope.leader ? "+" : "");
    counter->fd = open("/dev/null", O_RDONLY);
    return 0;
}

static bool read_half(struct pmu_counter *counter, struct pmu_count *count)
{
    *count = (struct pmu_count){.value = 100, .time_enabled = 100, .time_running = 50};
    return true;
}

static PmuPlan *plan_on(const struct pmu_backend *backend, const char *list, uint64_t timer_period,
                        GError **error)
{
    g_autoptr(GArray) events = pmu_events_new();
    REQUIRE(pmu_resolve(&backend->machine, list, events, NULL));
    return pmu_plan_new(backend, &(struct pmu_plan_request){events, timer_period}, error);
}

static void both_pmus_of_a_hybrid_cpu_are_opened_and_summed(void)
{
    g_autoptr(Fixture) sysfs = fixture_new(alder_lake);
    g_autoptr(GString) log = opened = g_string_new(NULL);
    struct pmu_backend backend = {
        .open = note_open, .read = read_half, .machine = machine_of("alderlake", sysfs)};
    g_autoptr(PmuPlan) plan =
        plan_on(&backend, "{instructions,rc4},cpu_atom/event=9/,faults", 0, NULL);
    g_string_truncate(log, 0);

    g_autoptr(PmuTally) tally = pmu_tally_new(plan, PMU_START_AT_EXEC);
    REQUIRE(pmu_tally_count_child(tally, 1, NULL));
    CU_ASSERT_STRING_EQUAL(log->str, "0:400000001 4:c4+ 0:a00000001 10:c4+ 10:9 ");

    struct pmu_totals totals;
    pmu_tally_read(tally, &totals);
    CU_ASSERT(totals.values[0] == 200 && totals.running[0] == totals.cpu_time);
    CU_ASSERT(totals.values[2] == 100 && totals.values[3] == 100);
}

static void the_plan_knows_what_fits_the_counters(void)
{
    g_autoptr(GString) log = opened = g_string_new(NULL);
    struct pmu_backend backend = {.open = note_open,
                                  .machine = machine_of("penryn", "/nonexistent")};
    backend.machine.cpu.general_counters = 2;
    const char *five = "{instructions,cycles,r300,branches,branch-misses}";

    g_autoptr(PmuPlan) fits = plan_on(&backend, five, 0, NULL);
    REQUIRE(fits);
    for (int i = 0; i < 4; i++)
        CU_ASSERT(fits->events[i].fixed_counter == (i < 3 ? i : -1) &&
                  !fits->events[i].takes_turns);
    g_autoptr(PmuPlan) crowded = plan_on(&backend, "cycles,cycles,branches,r13c", 0, NULL);
    CU_ASSERT(crowded->general_needed == 3 && crowded->events[0].takes_turns);

    backend.machine.cpu.fixed_counters = 4;
    g_autoptr(PmuPlan) topdown = plan_on(&backend, "{r400,r8000,r8100,r8200,r8300}", 0, NULL);
    CU_ASSERT(topdown && topdown->general_needed == 0);

    g_autoptr(GError) error = NULL;
    backend.machine.nmi_watchdog = true;
    REQUIRE(!plan_on(&backend, five, 0, &error));
    CU_ASSERT(strstr(error->message, "needs 3 general counters at once with the NMI") != NULL);
}

static void default_periods_are_prime_and_out_of_step(void)
{
    struct pmu_machine machine = {.cpu = {.nominal_hz = 2830000000}};
    double before = 2.83 * 1003000;
    const char *const in_order[] = {"cycles", "instructions", "ref-cycles"};
    for (size_t i = 0; i < G_N_ELEMENTS(in_order); i++) {
        struct pmu_event event = resolve_one(&machine, in_order[i]);
        uint64_t period = pmu_default_period(&machine, &event, 1003000);
        CU_ASSERT((double)period > before * 1.1);
        for (uint64_t divisor = 2; divisor * divisor <= period; divisor++)
            CU_ASSERT(period % divisor != 0);
        before = (double)period;
    }
}

static void default_rates_stay_under_the_kernels_limit(void)
{
    struct pmu_machine machine = {.cpu = {.nominal_hz = 3000000000}, .max_sample_rate = 100000};
    struct pmu_event instructions = resolve_one(&machine, "instructions");
    CU_ASSERT_EQUAL(pmu_default_timer_hz(&machine), 997);
    machine.max_sample_rate = 1000;
    CU_ASSERT(pmu_default_timer_hz(&machine) <= 500 && pmu_default_timer_hz(&machine) > 400);
    /* At six instructions a cycle. */
    CU_ASSERT(18000000000 / pmu_default_period(&machine, &instructions, 1003000) < 500);
}

static void big_little_is_addressed_by_raw_codes(void)
{
    g_autoptr(Fixture) sysfs = fixture_new((const char *[]){
        "a55/type", "8", "a55/cpus", "0-3", "a55/format/event", "config:0-15",
        "a55/events/cpu_cycles", "event=0x0011", "a76/type", "9", "a76/cpus", "4-7",
        "a76/format/event", "config:0-15", "a76/events/cpu_cycles", "event=0x0011", NULL});
    g_autoptr(GString) log = opened = g_string_new(NULL);
    struct pmu_backend backend = {.open = note_open,
                                  .machine = pmu_machine_read(sysfs, &(struct pmu_cpu){"ARM"})};
    g_autoptr(PmuPlan) plan = plan_on(&backend, "cycles", 0, NULL);
    g_string_truncate(log, 0);
    g_autoptr(PmuTally) tally = pmu_tally_new(plan, PMU_START_AT_EXEC);
    REQUIRE(pmu_tally_count_child(tally, 1, NULL));
    CU_ASSERT_STRING_EQUAL(log->str, "8:11 9:11 ");
}

static int open_like_apple(struct pmu_counter *counter, const struct perf_event_attr *attr,
                           struct pmu_scope scope)
{
    return attr->type != PERF_TYPE_SOFTWARE && !attr->exclude_guest
               ? EOPNOTSUPP
               : note_open(counter, attr, scope);
}

static void a_pmu_that_cannot_count_guests_is_told_not_to(void)
{
    g_autoptr(GString) log = opened = g_string_new(NULL);
    struct pmu_backend backend = {.open = open_like_apple};
    g_autoptr(PmuPlan) plan = plan_on(&backend, "cycles", 0, NULL);
    CU_ASSERT_PTR_NOT_NULL(plan);
}

static void a_precise_sample_takes_its_registers_from_the_event(void)
{
    g_autoptr(GString) log = opened = g_string_new(NULL);
    struct pmu_backend backend = {.open = note_open};
    g_autoptr(PmuPlan) plan = plan_on(&backend, "cycles:pp:stack", 1003000, NULL);
    struct perf_event_attr attr;
    REQUIRE(plan && pmu_plan_attr(plan, 0, 0, PMU_START_NOW, &attr));
    CU_ASSERT(attr.sample_type & PERF_SAMPLE_REGS_INTR);
    CU_ASSERT_EQUAL(attr.sample_regs_intr, attr.sample_regs_user);
    CU_ASSERT(attr.sample_stack_user + 2048 < UINT16_MAX);
}

static void slots_of_a_whole_core_serve_only_the_whole_system(void)
{
    g_autoptr(Fixture) sysfs = fixture_new((const char *[]){
        "cpu/type", "4", "cpu/format/event", "config:0-7", "cpu/format/any", "config:21",
        "cpu/events/topdown-total-slots", "event=0x3c,any=1",
        "cpu/events/topdown-total-slots.scale", "2", "cpu/events/topdown-slots-retired", "event=1",
        "cpu/events/topdown-slots-issued", "event=2", "cpu/events/topdown-recovery-bubbles",
        "event=3", "cpu/events/topdown-fetch-bubbles", "event=4", NULL});
    struct pmu_machine skylake = machine_of("skylake", sysfs);
    g_autoptr(GArray) events = pmu_events_new();
    REQUIRE(pmu_topdown_add(&skylake, false, events, NULL) && events->len == 1);
    CU_ASSERT(strstr(g_array_index(events, struct pmu_event, 0).lacking, "Hyper-Thr") != NULL);
    REQUIRE(pmu_topdown_add(&skylake, true, g_array_set_size(events, 0), NULL) && events->len == 5);
    CU_ASSERT_EQUAL(g_array_index(events, struct pmu_event, 0).slots_each, 2);
}

CU_TestInfo plan_tests[] = {
    TEST(both_pmus_of_a_hybrid_cpu_are_opened_and_summed),
    TEST(the_plan_knows_what_fits_the_counters),
    TEST(default_periods_are_prime_and_out_of_step),
    TEST(default_rates_stay_under_the_kernels_limit),
    TEST(big_little_is_addressed_by_raw_codes),
    TEST(a_pmu_that_cannot_count_guests_is_told_not_to),
    TEST(a_precise_sample_takes_its_registers_from_the_event),
    TEST(slots_of_a_whole_core_serve_only_the_whole_system),
    CU_TEST_INFO_NULL,
};
