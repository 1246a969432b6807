/* Interpreters and virtual machines: how each shows in a trace, and what its users can do. */
#pragma once

#include "profiler/analysis/model/profile.h"

struct runtime {
    const char *language;
    const char *modules[5]; /* globs for the files of the runtime itself */
    const char *loops[5];   /* globs for the functions under which it interprets code */
    const char *for_names;  /* how to get the program's own functions */
    const char *for_stacks; /* how to get through its generated code; may be NULL */

    /* For those whose functions the recorder reads. */
    const char *script_module;
    const char *plumbing[12]; /* globs for its own functions that are folded away */
    const char *notable[4];   /* and for those among them that stay */
    bool has_frames_on_heap;  /* so that they are found even where a stack breaks */
};

/* The one whose own code this module is, or NULL. */
const struct runtime *runtime_of_module(const struct profile_module *module);

/* The one whose code is generated into this module. There is always an answer. */
const struct runtime *runtime_of_generated(const Profile *profile, uint32_t module);

/*
 * For each stack, the runtime's number if the time there belongs to a function of the program's
 * that has no name: in generated code, or in the runtime's own work for it. Else 0. The caller
 * frees it. NULL if the trace has no runtime.
 */
uint8_t *runtimes_of_unnamed_script(const Profile *profile);

/* For each location, whether it is an interpreter's plumbing. The caller frees it. */
bool *runtimes_find_plumbing(const Profile *profile);

/* Why the recorder did not read this runtime's functions, as a clause. NULL if it had no trouble.
 */
const char *runtime_refusal(const Profile *profile, const struct runtime *runtime);

/* Whether the trace has any of them. */
bool runtime_was_read(const Profile *profile, const struct runtime *runtime);

/* NULL for 0. */
const struct runtime *runtime_numbered(uint8_t number);
