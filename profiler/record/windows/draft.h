/* The trace of a stretch of a recording. It is hidden until its names, which come late, are in. */
#pragma once

#include "profiler/record/file/trace_file.h"
#include "profiler/record/windows/name_store.h"
#include "profiler/record/windows/part_feed.h"
#include "profiler/trace/recopy.h"

struct draft {
    uint64_t number, end_ticks;
    TraceFile *file;
    EtlWriter *writer; /* NULL after a failure */
    GError *failure;
};

void draft_free(struct draft *draft);

/* Gives the record at hand, of the part with that note, to the store and the drafts that need it.
 */
void drafts_take_names(const GQueue *ended, NameStore *names, const Recopy *from,
                       const struct part_note *note);

/* Takes out the oldest, if with that part it has its names or has waited too long. Else NULL. */
struct draft *drafts_pop_ready(GQueue *ended, const struct part_note *note);

/* False with `failure` set, unless it had no file to begin with. */
bool draft_publish(struct draft *draft, const NameStore *names, bool is_whole);
