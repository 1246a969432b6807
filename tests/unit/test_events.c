#include "base/time_units.h"
#include "pmu/contention.h"
#include "pmu/events/generation.h"
#include "pmu/events/resolve.h"
#include "tests/unit/fake_machine.h"
#include "tests/unit/unit.h"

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
        {"merom penryn atom nehalem westmere sandybridge haswell skylake skylake-server icelake "
         "icelake-server",
         {0x3c, 0x300, 0xc0, 0x4f2e, 0x412e, 0xc4, 0xc5}},
        {"sapphirerapids alderlake meteorlake graniterapids",
         {0x3c, 0x13c, 0xc0, 0x4f2e, 0x412e, 0xc4, 0xc5}},
        {"k10", {0x76, 0, 0xc0, 0x77d, 0x77e, 0xc2, 0xc3}},
        {"zen zen2 zen3", {0x76, 0, 0xc0, 0xff60, 0x964, 0xc2, 0xc3}},
        {"zen4 zen5", {0x76, 0x100000120, 0xc0, 0xff60, 0x964, 0xc2, 0xc3}},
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

static void a_name_of_the_p_cores_is_not_programmed_on_e_cores(void)
{
    g_autoptr(Fixture) sysfs = fixture_new(alder_lake);
    struct pmu_machine hybrid = machine_of("alderlake", sysfs);
    struct pmu_event event = resolve_one(&hybrid, "UOPS_ISSUED:ANY");
    CU_ASSERT(event.one_core_type && event.core_type == 0);
    CU_ASSERT(!resolve_one(&hybrid, "LONGEST_LAT_CACHE:MISS").one_core_type);
}

CU_TestInfo x86_event_tests[] = {
    TEST(a_name_of_the_p_cores_is_not_programmed_on_e_cores),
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
    TEST(steal_and_quotas_are_read_at_every_level),
    CU_TEST_INFO_NULL,
};
