/*
 * Gets each distinct (module, offset) named once, while the recording runs.
 *
 * Debug information is slow to load and may be damaged, so a helper process reads it. It works on
 * one batch from one module at a time, and its answers are finished trace records. If it crashes
 * or stalls, that module gets no more names and a new helper takes the rest. No call here blocks.
 */
#pragma once

#include "base/time_units.h"
#include "profiler/naming/module.h"
#include "profiler/trace/meta.h"

#define NAMER_STALL_LIMIT_NS (60 * SECOND)

typedef struct namer Namer;

/* The epoll instance is woken when answers arrive. */
Namer *namer_new(EtlWriter *writer, int epoll_fd, uint64_t stall_limit_ns);
void namer_free(Namer *namer);

void namer_want(Namer *namer, const struct module *module, uint64_t file_offset);

/* A sample was taken at that instruction. The code of hot functions goes into the trace. */
void namer_count_sample(Namer *namer, const struct module *module, uint64_t file_offset);

/*
 * Counts samples anew, as for struct hot_code_stretch. False if it must be asked again later: the
 * helper has yet to hear of some, or they are too few to tell what is hot.
 */
bool namer_begin_stretch(Namer *namer, bool renews_bytes);

/* Has a module's symbols loaded ahead of need, so that the end of the recording need not wait. */
void namer_prepare(Namer *namer, const struct module *module);

/* Asks again about generated code whose file has grown. The last time, says why it has none. */
void namer_review_generated(Namer *namer, bool for_the_last_time);

/* What debuginfod has fetched of the module at hand, or -1 if it is not being asked. */
int64_t namer_downloaded(const Namer *namer);

/* Goes on with the names that this machine has. False if no download is holding them up. */
bool namer_skip_downloads(Namer *namer);

/* Writes the answers that have arrived, and sends the next batch. */
void namer_pump(Namer *namer, uint64_t now);

/* In a hurry, nothing waits for a fuller batch. */
void namer_hurry(Namer *namer, bool in_a_hurry);

/* While the target needs every CPU, names that are safe to read later wait for some seconds. */
void namer_hold_back(Namer *namer, bool holds_back);

/* The module being worked on. In a hurry, NULL means that everything has been named. */
const struct module *namer_busy_with(const Namer *namer);

/* Notes in the trace, for each module that still waits, why it gets no more names. */
void namer_give_up(Namer *namer, const char *reason);

/* False while names are outstanding, for any module. */
bool namer_is_idle(const Namer *namer);

/* Forgets a module, so that it can be freed. False while it still waits for names, which are then
 * hurried. */
bool namer_release(Namer *namer, const struct module *module);
