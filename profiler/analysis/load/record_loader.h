/* Reads a trace's records once, in order, and hands each to the part of loading that it is for. */
#pragma once

#include "profiler/analysis/load/from_windows/stack_parts.h"
#include "profiler/analysis/load/wait_loader.h"

enum {
    RECENT_OWNERS = 1024, /* a stack of ours is at most a few records of each CPU late */
};

typedef struct record_loader {
    Profile *profile;
    CodeLoader *code;
    TaskLoader *tasks;
    StackLoader *stacks;
    StackParts *parts;
    WaitLoader *waits;
    GHashTable *files;
    GArray *open_spans;
    struct stack_owner recent[RECENT_OWNERS];
    size_t owner_count;
    GPtrArray *arrays;      /* of the meta record at hand */
    uint64_t pending_ticks; /* of our newest sample, until its stack has come or not; else 0 */
} RecordLoader;

void record_loader_init(RecordLoader *loader, Profile *profile, GeneratedNames *generated);
void record_loader_clear(RecordLoader *loader);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RecordLoader, record_loader_clear)

/* Fails only for a format that is too new. */
bool record_loader_read(RecordLoader *loader, EtlReader *reader, GError **error);
