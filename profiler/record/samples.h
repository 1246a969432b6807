/* The per-sample path: from a sample in a ring to its records in the trace. */
#pragma once

#include "profiler/record/namer.h"
#include "profiler/record/tasks.h"

typedef struct samples Samples;

Samples *samples_new(EtlWriter *writer, Modules *modules, Namer *namer, bool kernel_sampled);
void samples_free(Samples *samples);

/* Unwinds and writes one sample, and asks for the names of new addresses. */
enum stack_break samples_write(Samples *samples, struct thread *thread,
                               const struct pmu_record *record);

/* How many stacks so far needed a frame pointer somewhere. */
uint64_t samples_by_frame_pointer(const Samples *samples);
