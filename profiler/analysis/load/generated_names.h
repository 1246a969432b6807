/*
 * The names of generated code, by address and time.
 *
 * They reach the trace after the samples. Where one address had several owners in turn, a trace is
 * therefore read twice: once to learn them, and once to give each sample the owner of its time.
 */
#pragma once

#include "profiler/analysis/model/profile.h"

struct generated_name {
    const char *function;
    const char *file; /* empty, and the line 0, if it is unknown */
    uint32_t line;
};

typedef struct generated_names GeneratedNames;

GeneratedNames *generated_names_new(void);
void generated_names_free(GeneratedNames *names);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GeneratedNames, generated_names_free)

/* `since` is on the trace's clock, and 0 for a name that has no time. */
void generated_names_add(GeneratedNames *names, uint32_t module, uint64_t address, uint64_t since,
                         struct generated_name name);

bool generated_names_have_reuse(const GeneratedNames *names);

/* The owner at that time and its number from 1, or NULL and 0 unless the address had several. */
const struct generated_name *generated_names_find(const GeneratedNames *names, uint32_t module,
                                                  uint64_t address, uint64_t time,
                                                  uint32_t *number);
