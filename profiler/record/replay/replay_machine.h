/* The machine that a perf.data file tells of. */
#pragma once

#include "pmu/cpu.h"
#include "profiler/perf_data/perf_features.h"
#include "profiler/trace/meta.h"

struct pmu_cpu replay_machine_cpu(const struct perf_features *features);

/* Its texts last as long as the two arguments. */
struct meta_machine replay_machine_describe(const struct perf_features *features,
                                            const struct pmu_cpu *cpu);

/* Whether its registers are those that our unwinder knows. */
bool replay_machine_is_like_ours(const struct perf_features *features);
