/*
 * The files whose code the recorded processes run. Each is opened when it is first mapped and
 * stays open, so that it can be unwound and named even if it is deleted a moment later. Those that
 * no process maps any more are retired in the end, so that a long recording does not collect them.
 */
#pragma once

#include "pmu/record.h"
#include "profiler/record/jit_file.h"
#include "profiler/trace/meta.h"
#include "unwind/image.h"

struct module {
    uint32_t id;
    int fd;          /* -1 if there is no file to read */
    int original_fd; /* differs from `fd` where that is a snapshot */
    int root_fd;     /* of the process that mapped it, or -1 if that root is ours */
    char *path;
    char *build_id;     /* empty if it has none */
    Elf *elf;           /* NULL unless it is an ELF file */
    UnwindImage *image; /* likewise */
    struct timespec modified;
    off_t size;
    struct jit_file *jit; /* for generated code, whose offsets are addresses */
    bool has_bias;        /* as in struct elf_source */
    uint64_t bias;
    int mounts_fd; /* beside `root_fd`: keeps a container's mounts alive */
    uint64_t code_bias, data_start, data_end; /* ELF address less file offset; ELF addresses */
    uint64_t last_use;
};

typedef struct modules Modules;

/* Starts with the kernel, as KERNEL_MODULE_ID. */
Modules *modules_new(EtlWriter *writer);
void modules_free(Modules *modules);

/*
 * The module behind a new mapping, or NULL if that is no ELF file and so holds generated code. The
 * first time, it is also written to the trace.
 */
struct module *modules_intern(Modules *modules, uint32_t pid, const struct pmu_mmap *mmap);

/* The module for all of one process's generated code. */
struct module *modules_add_jit(Modules *modules, uint32_t pid, struct jit_heritage heritage);

/* The process has mapped its jitdump, which is how a runtime announces one. */
void modules_set_jitdump(struct module *module, uint32_t pid, const struct pmu_mmap *mmap);

struct module *modules_get(const Modules *modules, uint32_t id);

/* Whether `fd` shows other contents than were mapped, as it does after `cp` over the file. */
bool module_is_stale(const struct module *module);

/* Retires the modules whose `last_use` is long past, if `release` agrees. */
void modules_retire(Modules *modules, uint64_t now,
                    bool (*release)(void *context, const struct module *module), void *context);
