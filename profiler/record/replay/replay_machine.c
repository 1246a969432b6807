#include "profiler/record/replay/replay_machine.h"

#include <sys/utsname.h>

#include "pmu/events/generation.h"

/* x86 gives "GenuineIntel,6,85,4", and arm64 its MIDR register. */
struct pmu_cpu replay_machine_cpu(const struct perf_features *features)
{
    struct pmu_cpu cpu = {0};
    const char *id = features->cpu_id ? features->cpu_id : "";
    g_auto(GStrv) parts = g_strsplit(id, ",", -1);
    bool is_arm = g_str_has_prefix(id, "0x") && g_strcmp0(features->architecture, "aarch64") == 0;
    if (is_arm) {
        cpu = pmu_cpu_of_midr(g_ascii_strtoull(id, NULL, 16));
    } else if (g_strv_length(parts) == 4) {
        g_strlcpy(cpu.vendor, parts[0], sizeof(cpu.vendor));
        cpu.family = (uint32_t)g_ascii_strtoull(parts[1], NULL, 10);
        cpu.model = (uint32_t)g_ascii_strtoull(parts[2], NULL, 10);
        cpu.stepping = (uint32_t)g_ascii_strtoull(parts[3], NULL, 10);
    }
    if (features->cpu_name && !is_arm)
        g_strlcpy(cpu.name, features->cpu_name, sizeof(cpu.name));
    else if (!is_arm)
        g_snprintf(cpu.name, sizeof(cpu.name), "unknown %s%sCPU",
                   features->architecture ? features->architecture : "",
                   features->architecture ? " " : "");
    return cpu;
}

struct meta_machine replay_machine_describe(const struct perf_features *features,
                                            const struct pmu_cpu *cpu)
{
    const struct pmu_generation *generation = pmu_generation_of(cpu);
    return (struct meta_machine){.host = features->host,
                                 .kernel = features->kernel,
                                 .architecture = features->architecture,
                                 .vendor = cpu->vendor,
                                 .cpu = cpu->name,
                                 .generation = generation ? generation->name : "",
                                 .family = cpu->family,
                                 .model = cpu->model,
                                 .stepping = cpu->stepping,
                                 .cpu_count = features->online_cpus};
}

/* A killed perf names none. A file of another kind then gives no rules, and so no wrong frames. */
bool replay_machine_is_like_ours(const struct perf_features *features)
{
    struct utsname ours;
    uname(&ours);
    const char *theirs = features->architecture ? features->architecture : ours.machine;
    return g_str_equal(theirs, ours.machine) ||
           (g_str_equal(ours.machine, "x86_64") && g_pattern_match_simple("i?86", theirs));
}
