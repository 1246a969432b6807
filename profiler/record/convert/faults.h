/* Writes major page faults with their files and stacks, and the totals of both kinds. */
#pragma once

#include "pmu/sampler.h"
#include "profiler/record/convert/stacks.h"

/* Starts zeroed. */
struct faults {
    struct pmu_faults written;
    uint64_t named_key; /* of the last file name since the totals */
};

void faults_write(struct faults *faults, EtlWriter *writer, Stacks *stacks, struct thread *thread,
                  const struct pmu_record *record);
void faults_write_totals(struct faults *faults, EtlWriter *writer, struct pmu_faults totals);
