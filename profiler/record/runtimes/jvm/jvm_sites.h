/* What is known of each address of generated code at which a frame has stood. */
#pragma once

#include "profiler/record/runtimes/jvm/jvm_codelets.h"
#include "profiler/record/runtimes/jvm/jvm_preview.h"

struct jvm_site {
    uint64_t pc;
    bool is_return;
    struct jvm_blob *blob;
    const GArray *points;       /* in a method */
    struct jvm_codelet codelet; /* in the interpreter */
    bool is_point;              /* as in jvm_scopes.h */
    bool is_deopt_handler;      /* which has taken the place of a frame's return address */
    bool is_return_barrier; /* which stands for the frames of a virtual thread that are in the heap
                             */
    bool is_call_stub;      /* in a method, but runs as its callee */
    bool follows_call;
    uint64_t callee; /* of that call, or 0 if it is unknown */

    /* Found when first needed. */
    bool has_rule;
    struct jvm_rule rule;
    struct jvm_scope scope;
};

typedef struct jvm_sites JvmSites;

JvmSites *jvm_sites_new(const struct jvm *jvm, JvmMethods *methods);
void jvm_sites_free(JvmSites *sites);

/* Forgets all sites if they take too much memory. */
void jvm_sites_trim(JvmSites *sites);

bool jvm_sites_cover(const JvmSites *sites, uint64_t pc);

/* NULL if no blob has that address. It lasts until the next sample or trim. */
struct jvm_site *jvm_sites_find(JvmSites *sites, uint64_t pc, bool is_return);

/* As jvm_preview() has it. In the interpreter, only code that has no frame has a rule. */
const struct jvm_rule *jvm_sites_rule(const JvmSites *sites, struct jvm_site *site);

/* The methods that the address alone tells, or else a name for the runtime's code there. */
struct jvm_scope jvm_sites_scope(const JvmSites *sites, struct jvm_site *site);
