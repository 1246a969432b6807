/* Writes major page faults with their files and stacks, and the totals of both kinds. */
#pragma once

#include "profiler/record/convert/stacks.h"

/* Starts zeroed, but for the first. */
struct faults {
    uint32_t page_size;
    struct meta_faults written;
    uint64_t named_key; /* of the last file name since the totals */
};

void faults_write(struct faults *faults, EtlWriter *writer, Stacks *stacks, struct thread *thread,
                  const struct task_event *event);
void faults_write_totals(struct faults *faults, EtlWriter *writer, struct meta_faults totals);
