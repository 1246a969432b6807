/*
 * The files whose code the recorded processes run. Each is opened when it is first mapped and
 * stays open, so that it can be unwound and named even if it is deleted a moment later.
 */
#pragma once

#include "pmu/record.h"
#include "profiler/trace/meta.h"
#include "unwind/image.h"

struct module {
    uint32_t id;
    char *path;
    int fd;             /* -1 if there is no file to read */
    Elf *elf;           /* NULL unless it is an ELF file */
    UnwindImage *image; /* likewise */
    int original_fd;    /* differs from `fd` where that is a snapshot */
    struct timespec modified;
};

typedef struct modules Modules;

/* Starts with the kernel, as KERNEL_MODULE_ID. */
Modules *modules_new(EtlWriter *writer);
void modules_free(Modules *modules);

/* The module behind a new mapping. The first time, it is also written to the trace. */
struct module *modules_intern(Modules *modules, uint32_t pid, const struct pmu_mmap *mmap);

struct module *modules_get(const Modules *modules, uint32_t id);

/* Whether `fd` shows other contents than were mapped, as it does after `cp` over the file. */
bool module_is_stale(const struct module *module);
