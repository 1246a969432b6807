/*
 * All modules of a recording, and how long each is kept.
 *
 * One that no process maps any more is retired once it has its names: at once if its file was
 * deleted, and else within a second. Only the system's own files wait for the next process, which
 * then need not wait for names; holding those is in nobody's way.
 */
#pragma once

#include "profiler/naming/module.h"
#include "profiler/system/world.h"
#include "profiler/trace/meta.h"

typedef struct modules Modules;

/* Asked before a module is retired. False while it still waits for names. */
typedef bool module_release(void *context, const struct module *module);

/* Starts with the kernel, as KERNEL_MODULE_ID. `release` may be NULL. */
Modules *modules_new(EtlWriter *writer, const struct world *world, module_release *release,
                     void *context);
void modules_free(Modules *modules);

/*
 * The module behind a new mapping, or NULL if that is no ELF file and so holds generated code. The
 * first time, it is also written to the trace.
 */
struct module *modules_intern(Modules *modules, uint32_t pid, const struct event_mapping *mmap);

/* The module for all of one process's generated code. */
struct module *modules_add_jit(Modules *modules, uint32_t pid, struct jit_heritage heritage);

/* For another recording's kernel: one of its parts, and all that lies outside those. */
struct module *modules_add_kernel_part(Modules *modules, const struct event_mapping *part);
struct module *modules_add_unknown_kernel(Modules *modules);

/* The id of a module for a language's places, or with a `problem` one that only tells it. */
uint32_t modules_add_script(Modules *modules, const char *path, const char *problem);

/* The process has mapped its jitdump, which is how a runtime announces one. */
void modules_set_jitdump(const Modules *modules, struct module *module, uint32_t pid,
                         const struct event_mapping *mmap);

struct module *modules_get(const Modules *modules, uint32_t id);

/* One of its users has let go of it. */
void modules_drop_user(Modules *modules, struct module *module);

/* Retires those that are due. Cheap enough for every turn. */
void modules_retire(Modules *modules, uint64_t now);
