#include <fcntl.h>
#include <glib/gstdio.h>

#include "base/time_units.h"
#include "pmu/contention.h"
#include "pmu/generation.h"
#include "pmu/resolve.h"
#include "pmu/tally.h"
#include "tests/unit/unit.h"

/* Pairs of path and contents, in a directory that is removed again. */
typedef char Fixture;

static Fixture *fixture_new(const char *const *files)
{
    char *root = g_dir_make_tmp("truecycle-XXXXXX", NULL);
    for (; *files; files += 2) {
        g_autofree char *path = g_build_filename(root, files[0], NULL);
        g_autofree char *directory = g_path_get_dirname(path);
        g_mkdir_with_parents(directory, 0700);
        REQUIRE(g_file_set_contents(path, files[1], -1, NULL));
    }
    return root;
}

static void fixture_free(Fixture *path)
{
    g_autoptr(GDir) directory = g_dir_open(path, 0, NULL);
    for (const char *name; directory && (name = g_dir_read_name(directory));)
        fixture_free(g_build_filename(path, name, NULL));
    g_remove(path);
    g_free(path);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Fixture, fixture_free)

/* clang-format off */
static const char *const alder_lake[] = {
    "cpu_core/type", "4\n", "cpu_core/cpus", "0-15\n",
    "cpu_core/format/event", "config:0-7,32-35\n", "cpu_core/format/umask", "config:8-15\n",
    "cpu_core/format/inv", "config:23\n", "cpu_core/format/ldlat", "config1:0-15\n",
    "cpu_core/events/slots", "event=0x00,umask=0x4\n",
    "cpu_core/events/retiring", "event=0x00,umask=0x80\n", "cpu_atom/events/retiring", "event=0xc2\n",
    "cpu_atom/type", "10\n", "cpu_atom/cpus", "16-23\n", "cpu_atom/format/event", "config:0-7\n",
    "uncore_imc_0/type", "17\n", "uncore_imc_0/cpumask", "0\n",
    NULL};
/* clang-format on */

static struct pmu_machine machine_of(const char *generation, const char *sysfs)
{
    struct pmu_cpu cpu = pmu_generation_example(pmu_generation_named(generation));
    struct pmu_machine machine = pmu_machine_read(sysfs, &cpu);
    machine.libpfm_pmu = pmu_generation_named(generation)->libpfm_pmu;
    machine.nmi_watchdog = false;
    return machine;
}

static struct pmu_event resolve_one(const struct pmu_machine *machine, const char *text)
{
    g_autoptr(GArray) events = pmu_events_new();
    REQUIRE(pmu_resolve(machine, text, events, NULL) && events->len == 1);
    return g_array_index(events, struct pmu_event, 0);
}

static void expect_error(const struct pmu_machine *machine, const char *text, const char *part)
{
    g_autoptr(GArray) events = pmu_events_new();
    g_autoptr(GError) error = NULL;
    REQUIRE(!pmu_resolve(machine, text, events, &error));
    CU_ASSERT(strstr(error->message, part) != NULL);
}

static void each_generation_has_its_encodings(void)
{
    /* cycles, ref-cycles, instructions, cache references and misses, branches and misses */
    static const struct {
        const char *cpus;
        uint64_t codes[7];
    } expected[] = {
        {"merom penryn atom westmere haswell skylake skylake-server icelake icelake-server "
         "sapphirerapids alderlake",
         {0x3c, 0x300, 0xc0, 0x4f2e, 0x412e, 0xc4, 0xc5}},
        {"nehalem", {0x3c, 0x300, 0xc0, 0x4f2e, 0x412e, 0xc4, 0x2c5}},
        {"sandybridge", {0x3c, 0x300, 0xc0, 0x4f2e, 0x412e, 0x4c4, 0x4c5}},
        {"k10", {0x76, 0, 0xc0, 0x77d, 0x77e, 0xc2, 0xc3}},
        {"zen zen2 zen3", {0x76, 0, 0xc0, 0xff60, 0x964, 0xc2, 0xc3}},
        {"zen4", {0x76, 0x100000120, 0xc0, 0xff60, 0x964, 0xc2, 0xc3}},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(expected); i++) {
        g_auto(GStrv) names = g_strsplit(expected[i].cpus, " ", -1);
        for (char **name = names; *name; name++) {
            for (enum pmu_role role = PMU_ROLE_CYCLES; role <= PMU_ROLE_BRANCH_MISSES; role++) {
                uint64_t code;
                pmu_generation_code(pmu_generation_named(*name), role, &code);
                CU_ASSERT_EQUAL(code, expected[i].codes[role - PMU_ROLE_CYCLES]);
            }
        }
    }
}

static void libpfm_names_take_masks_and_get_their_role(void)
{
    struct pmu_machine skylake = machine_of("skylake", "/nonexistent");
    struct pmu_event event = resolve_one(&skylake, "longest_lat_cache:miss:u:sa=1009");
    CU_ASSERT(event.encoding.config == 0x412e && event.role == PMU_ROLE_CACHE_MISSES);
    CU_ASSERT(event.period == 1009 && g_str_equal(event.name, "longest_lat_cache:miss:u"));
    CU_ASSERT_EQUAL(resolve_one(&skylake, "UNHALTED_REFERENCE_CYCLES").role, PMU_ROLE_REF_CYCLES);
    CU_ASSERT_EQUAL(resolve_one(&skylake, "UOPS_ISSUED.ANY:c=1:i").encoding.config, 0x180010e);
    CU_ASSERT(resolve_one(&skylake, "UOPS_ISSUED.ANY.k").kernel);
    expect_error(&skylake, "LONGEST_LAT_CACHE:MIS", "LONGEST_LAT_CACHE:MISS");
    CU_ASSERT_PTR_NULL(g_getenv("LIBPFM_ENCODE_INACTIVE"));
}

CU_TestInfo x86_event_tests[] = {
    TEST(each_generation_has_its_encodings),
    TEST(libpfm_names_take_masks_and_get_their_role),
    CU_TEST_INFO_NULL,
};

static void vendor_and_windows_names_work_in_any_case(void)
{
    static const struct {
        const char *names;
        enum pmu_role role;
    } expected[] = {
        {"CYCLES cpu_clk_unhalted.core CPU_CLK_UNHALTED.THREAD CPU_CLK_UNHALTED:THREAD TotalCycles "
         "UnhaltedCoreCyclesFixed r3c",
         PMU_ROLE_CYCLES},
        {"CPU_CLK_UNHALTED.REF Cpu_Clk_Unhalted.Ref_Tsc UnhaltedReferenceCycles R300 "
         "ref-cycles=r13c",
         PMU_ROLE_REF_CYCLES},
        {"INST_RETIRED.ANY TotalIssues InstructionRetired InstructionsRetiredFixed",
         PMU_ROLE_INSTRUCTIONS},
        {"CacheMisses LLCMisses", PMU_ROLE_CACHE_MISSES},
        {"Timer TimerFixed cpu-clock", PMU_ROLE_CLOCK},
    };
    struct pmu_machine penryn = machine_of("penryn", "/nonexistent");
    for (size_t i = 0; i < G_N_ELEMENTS(expected); i++) {
        g_auto(GStrv) names = g_strsplit(expected[i].names, " ", -1);
        for (char **name = names; *name; name++)
            CU_ASSERT_EQUAL(resolve_one(&penryn, *name).role, expected[i].role);
    }
    CU_ASSERT_EQUAL(resolve_one(&penryn, "ref-cycles=r13c").encoding.config, 0x13c);
}

static void groups_and_modifiers_are_parsed(void)
{
    struct pmu_machine penryn = machine_of("penryn", "/nonexistent");
    g_autoptr(GArray) events = pmu_events_new();
    REQUIRE(
        pmu_resolve(&penryn, "{cycles:ppp, branches:nostack}:u,r1:k:period=7:stack", events, NULL));
    const struct pmu_event *event = (struct pmu_event *)events->data;

    REQUIRE(events->len == 3);
    CU_ASSERT(event[0].group && event[0].group == event[1].group && !event[2].group);
    CU_ASSERT(event[0].precise == 3 && event[0].user && event[1].user && event[1].stacks == PMU_NO);
    CU_ASSERT(event[2].kernel && !event[2].user && event[2].period == 7 &&
              event[2].stacks == PMU_YES);
}

static void mistakes_are_named(void)
{
    struct pmu_machine penryn = machine_of("penryn", "/nonexistent");
    expect_error(&penryn, "instuctions", "nearest: instructions");
    expect_error(&penryn, "task-clock:u", "always counts both");
    expect_error(&penryn, "cycles,", "name is missing");
    expect_error(&penryn, "{cycles,branches", "not closed");
    expect_error(&penryn, "{{cycles}}", "is not of the form");
    expect_error(&penryn, "cycles:pppp", ":ppp");
    expect_error(&penryn, "cycles:period=0", "a period is a whole number");
    expect_error(&penryn, "speed=r1", "'speed' is no role");
    expect_error(&penryn, "cpu/event=1/", "no PMU called 'cpu'");
}

static void sysfs_describes_a_hybrid_cpu(void)
{
    g_autoptr(Fixture) sysfs = fixture_new(alder_lake);
    struct pmu_machine hybrid = machine_of("alderlake", sysfs);
    REQUIRE(hybrid.core_count == 2);
    CU_ASSERT(pmu_machine_core_of(&hybrid, 15) == 0 && pmu_machine_core_of(&hybrid, 16) == 1);

    struct pmu_event event = resolve_one(&hybrid, "cpu/event=0x13c, umask=1,inv,ldlat=30/u");
    CU_ASSERT(event.encoding.config == 0x10080013c && event.encoding.config1 == 30 && event.user);
    event = resolve_one(&hybrid, "SLOTS");
    CU_ASSERT(event.encoding.config == 0x400 && event.one_core_type);
    expect_error(&hybrid, "retiring", "differs between the types of core");
    expect_error(&hybrid, "cpu/umask=0x100/", "too few bits");
    expect_error(&hybrid, "cpu_atom/umask=1/", "neither a field nor an event");
}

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

static void steal_and_quotas_are_read_at_every_level(void)
{
    g_autoptr(Fixture) root = fixture_new((const char *[]){
        "proc/stat", "cpu  100 0 50 999 9 0 0 30 0 0\ncpu0 1\n", "proc/self/cgroup",
        "4:cpu,cpuacct:/old\n0::/pod/app\n", "sys/fs/cgroup/pod/cpu.stat",
        "usage_usec 5\nnr_throttled 7\nthrottled_usec 2000\n", "sys/fs/cgroup/cpu/old/cpu.stat",
        "nr_periods 9\nnr_throttled 1\nthrottled_time 500\n", NULL});
    struct pmu_contention found = pmu_contention_read(root);
    CU_ASSERT(found.busy_ns == 1500 * MS && found.steal_ns == 300 * MS);
    CU_ASSERT(found.throttled_periods == 8 && found.throttled_ns == 2 * MS + 500);
}

CU_TestInfo event_tests[] = {
    TEST(vendor_and_windows_names_work_in_any_case),
    TEST(groups_and_modifiers_are_parsed),
    TEST(mistakes_are_named),
    TEST(sysfs_describes_a_hybrid_cpu),
    TEST(both_pmus_of_a_hybrid_cpu_are_opened_and_summed),
    TEST(the_plan_knows_what_fits_the_counters),
    TEST(default_periods_are_prime_and_out_of_step),
    TEST(steal_and_quotas_are_read_at_every_level),
    CU_TEST_INFO_NULL,
};
