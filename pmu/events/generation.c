#include "pmu/events/generation.h"

#include <inttypes.h>
#include <linux/perf_event.h>

#include "pmu/events/portable.h"

#define INTEL PMU_VENDOR_INTEL, 6
#define BUS "the front-side bus clock"
#define CRYSTAL "the crystal clock"
#define NOMINAL "the nominal clock rate"

enum {
    INTEL_REF_CYCLES = 0x300, /* no real code: the kernel's way to ask for fixed counter 2 */
    INTEL_SLOTS = 0x400,      /* likewise for fixed counter 3 */
    INTEL_BUS_CYCLES = 0x13c,
    AMD_FIRST_ZEN_FAMILY = 0x17,
    AMD_ZEN5_FAMILY = 0x1a,
};

const struct pmu_generation pmu_generations[] = {
    {"merom", "core", INTEL, {15, 22}, BUS},
    {"penryn", "core", INTEL, {23, 29}, BUS},
    {"atom", "atom", INTEL, {28, 38, 39, 53, 54}, BUS},
    {"nehalem", "nhm", INTEL, {26, 30, 31, 46}, "133 MHz"},
    {"westmere", "wsm", INTEL, {37, 44, 47}, "133 MHz"},
    {"sandybridge", "snb", INTEL, {42, 45}, "100 MHz"},
    {"ivybridge", "ivb", INTEL, {58, 62}, "100 MHz"},
    {"haswell", "hsw", INTEL, {60, 63, 69, 70}, "100 MHz"},
    {"broadwell", "bdw", INTEL, {61, 71, 79, 86}, "100 MHz"},
    {"skylake", "skl", INTEL, {94, 78, 142, 158, 165, 166}, CRYSTAL},
    {"skylake-server", "skx", INTEL, {85}, CRYSTAL},
    {"icelake", "icl", INTEL, {126, 125, 140, 141, 167}, CRYSTAL},
    {"icelake-server", "icx", INTEL, {106, 108}, CRYSTAL},
    {"sapphirerapids", "spr", INTEL, {143, 207}, NOMINAL},
    {"alderlake", "spr", INTEL, {151, 154, 183, 186, 191}, NOMINAL},
    {"meteorlake", "mtl_rwc", INTEL, {170, 172}, NOMINAL},
    {"graniterapids", "gnr", INTEL, {173, 174}, NOMINAL},
    {"k10", "amd64_fam10h_barcelona", PMU_VENDOR_AMD, 0x10, {0x00, 0xff}},
    {"zen", "amd64_fam17h_zen1", PMU_VENDOR_AMD, 0x17, {0x00, 0x2f}},
    {"zen2", "amd64_fam17h_zen2", PMU_VENDOR_AMD, 0x17, {0x30, 0xff}},
    {"zen3", "amd64_fam19h_zen3", PMU_VENDOR_AMD, 0x19, {0x00, 0x0f, 0x20, 0x5f}},
    {"zen4", "amd64_fam19h_zen4", PMU_VENDOR_AMD, 0x19, {0x10, 0x1f, 0x60, 0xff}},
    {"zen5", "amd64_fam1ah_zen5", PMU_VENDOR_AMD, 0x1a, {0x00, 0x4f, 0x60, 0x7f}},
    {0},
};

static bool same_letters(const char *a, const char *b)
{
    for (;; a++, b++) {
        a += strspn(a, "-_ ");
        b += strspn(b, "-_ ");
        if (!*a || g_ascii_tolower(*a) != g_ascii_tolower(*b))
            return !*a && !*b;
    }
}

const struct pmu_generation *pmu_generation_named(const char *name)
{
    for (const struct pmu_generation *known = pmu_generations; known->name; known++)
        if (same_letters(known->name, name) || same_letters(known->libpfm_pmu, name))
            return known;
    return NULL;
}

enum pmu_vendor pmu_vendor_of(const struct pmu_cpu *cpu)
{
    if (g_str_equal(cpu->vendor, "GenuineIntel"))
        return PMU_VENDOR_INTEL;
    if (g_str_equal(cpu->vendor, "AuthenticAMD") || g_str_equal(cpu->vendor, "HygonGenuine"))
        return PMU_VENDOR_AMD;
    return g_str_equal(cpu->vendor, "ARM") ? PMU_VENDOR_ARM : PMU_VENDOR_OTHER;
}

static bool has_model(const struct pmu_generation *generation, uint32_t model)
{
    const uint8_t *models = generation->models;
    if (generation->vendor == PMU_VENDOR_INTEL)
        return model > 0 && memchr(models, (int)model, sizeof(generation->models));
    return (model >= models[0] && model <= models[1]) ||
           (models[3] && model >= models[2] && model <= models[3]);
}

const struct pmu_generation *pmu_generation_of(const struct pmu_cpu *cpu)
{
    for (const struct pmu_generation *known = pmu_generations; known->name; known++)
        if (known->vendor == pmu_vendor_of(cpu) && known->family == cpu->family &&
            has_model(known, cpu->model))
            return known;
    return NULL;
}

struct pmu_cpu pmu_generation_example(const struct pmu_generation *generation)
{
    struct pmu_cpu cpu = {.family = generation->family, .model = generation->models[0]};
    bool is_intel = generation->vendor == PMU_VENDOR_INTEL;
    g_strlcpy(cpu.vendor, is_intel ? "GenuineIntel" : "AuthenticAMD", sizeof(cpu.vendor));
    g_strlcpy(cpu.name, generation->name, sizeof(cpu.name));
    cpu.fixed_counters = is_intel ? 3 : 0;
    return cpu;
}

unsigned pmu_amd_slots(const struct pmu_cpu *cpu)
{
    const struct pmu_generation *generation = pmu_generation_of(cpu);
    if (pmu_vendor_of(cpu) == PMU_VENDOR_AMD && cpu->family == AMD_ZEN5_FAMILY)
        return 8;
    return generation && g_str_equal(generation->name, "zen4") ? 6 : 0;
}

/* The codes that Linux 6.12 gives its generic events on most CPUs of a vendor. */
static const uint64_t usual_codes[][PMU_ROLE_COUNT] = {
    [PMU_VENDOR_INTEL] = {0, 0x3c, INTEL_REF_CYCLES, 0xc0, 0x4f2e, 0x412e, 0xc4, 0xc5,
                          INTEL_BUS_CYCLES},
    [PMU_VENDOR_AMD] = {0, 0x76, 0x100000120, 0xc0, 0xff60, 0x964, 0xc2, 0xc3},
    [PMU_VENDOR_ARM] = {0, 0x11, 0, 0x08, 0x04, 0x03, 0x21, 0x22, 0x1d},
};

bool pmu_generation_code(const struct pmu_generation *generation, enum pmu_role role,
                         uint64_t *config)
{
    const struct pmu_cpu cpu = pmu_generation_example(generation);
    bool is_amd = generation->vendor == PMU_VENDOR_AMD;
    bool is_before_zen = is_amd && generation->family < AMD_FIRST_ZEN_FAMILY;
    *config = usual_codes[generation->vendor][role];
    if (role == PMU_ROLE_REF_CYCLES && g_strcmp0(generation->bus_clock, NOMINAL) == 0)
        *config = INTEL_BUS_CYCLES;
    else if (role == PMU_ROLE_REF_CYCLES && is_amd && !pmu_amd_slots(&cpu))
        *config = 0; /* both came with Zen 4 */
    else if (role == PMU_ROLE_CACHE_REFERENCES && is_before_zen)
        *config = 0x77d;
    else if (role == PMU_ROLE_CACHE_MISSES && is_before_zen)
        *config = 0x77e;
    return *config != 0;
}

static enum pmu_role role_of_code(const struct pmu_cpu *cpu, uint64_t config)
{
    for (enum pmu_role role = PMU_ROLE_CYCLES; config && role <= PMU_ROLE_BUS_CYCLES; role++)
        if (usual_codes[pmu_vendor_of(cpu)][role] == config)
            return role;
    return PMU_ROLE_NONE;
}

enum pmu_role pmu_natural_role(const struct pmu_cpu *cpu, const struct pmu_encoding *encoding)
{
    const struct pmu_portable *portable = pmu_portable_encoded(encoding);
    if (portable)
        return portable->role;
    return encoding->type == PERF_TYPE_RAW ? role_of_code(cpu, encoding->config) : PMU_ROLE_NONE;
}

int pmu_fixed_counter(const struct pmu_cpu *cpu, const struct pmu_encoding *encoding)
{
    enum pmu_role role = pmu_natural_role(cpu, encoding);
    if (pmu_vendor_of(cpu) == PMU_VENDOR_ARM)
        return role == PMU_ROLE_CYCLES ? 0 : -1;

    static const enum pmu_role intel[] = {PMU_ROLE_INSTRUCTIONS, PMU_ROLE_CYCLES,
                                          PMU_ROLE_REF_CYCLES};
    for (unsigned i = 0; i < MIN(cpu->fixed_counters, G_N_ELEMENTS(intel)); i++)
        if (role == intel[i])
            return (int)i;
    return cpu->fixed_counters > 3 && encoding->type == PERF_TYPE_RAW &&
                   encoding->config == INTEL_SLOTS
               ? 3
               : -1;
}

bool pmu_is_topdown_metric(const struct pmu_cpu *cpu, const struct pmu_encoding *encoding)
{
    return pmu_vendor_of(cpu) == PMU_VENDOR_INTEL && encoding->type == PERF_TYPE_RAW &&
           (encoding->config & ~UINT64_C(0x700)) == 0x8000;
}

static const char *cache_level(const struct pmu_cpu *cpu)
{
    static const char *const levels[] = {"a", "last-level", "L2", "L1 data"};
    const struct pmu_generation *generation = pmu_generation_of(cpu);
    if (generation && g_strcmp0(generation->bus_clock, BUS) == 0)
        return "L2 (last-level)";
    return levels[pmu_vendor_of(cpu)];
}

char *pmu_meaning(const struct pmu_cpu *cpu, const struct pmu_event *event)
{
    const struct pmu_generation *generation = pmu_generation_of(cpu);
    enum pmu_role role = pmu_natural_role(cpu, &event->encoding);
    const struct pmu_portable *portable =
        role ? pmu_portable_find(pmu_role_name(role)) : pmu_portable_encoded(&event->encoding);

    if (role == PMU_ROLE_CACHE_REFERENCES || role == PMU_ROLE_CACHE_MISSES)
        return g_strdup_printf("%s cache %s", cache_level(cpu),
                               role == PMU_ROLE_CACHE_MISSES ? "misses" : "accesses");
    if (role == PMU_ROLE_BUS_CYCLES && generation && generation->bus_clock)
        return g_strdup_printf("unhalted time, at %s", generation->bus_clock);
    if (role == PMU_ROLE_BRANCH_MISSES && pmu_vendor_of(cpu) == PMU_VENDOR_ARM &&
        event->encoding.type == PERF_TYPE_HARDWARE)
        return g_strdup("mispredicted branches, on most cores speculative ones too");
    if (portable)
        return g_strdup(portable->meaning);
    return g_strdup_printf("event 0x%" PRIx64 " of %s", event->encoding.config,
                           generation ? generation->name : cpu->name);
}
