/*
 * One file whose code the recorded processes run, or one process's generated code.
 *
 * The file is opened when it is first mapped, so that it can be unwound and named even if it is
 * deleted a moment later. An open file keeps its disk space and its mount in use, so a small one is
 * copied into memory instead, and modules.h lets go of the others as soon as it can.
 */
#pragma once

#include "profiler/naming/jit_file.h"
#include "profiler/trace/stack_words.h"
#include "unwind/image.h"

struct module {
    uint32_t id;
    enum frame_kind kind;
    int fd;          /* -1 if there is no file to read */
    int original_fd; /* differs from `fd` where that is a copy, and may then be -1 */
    int root_fd;     /* of a process that maps it, or -1 if that root is ours */
    char *path;
    char *build_id;     /* empty if it has none */
    Elf *elf;           /* NULL unless it is an ELF file */
    UnwindImage *image; /* likewise */
    GBytes *shelved;    /* the file's contents, once it has given up its descriptors */
    struct timespec modified;
    off_t size;
    uint64_t start_in_original; /* 0 unless it is embedded in another file */
    size_t copied_bytes;        /* that count against the budget for copies */
    struct jit_file *jit;       /* for generated code, whose offsets are addresses */
    bool has_bias;              /* as in struct elf_source */
    uint64_t bias;
    int mounts_fd;     /* beside `root_fd`: keeps a container's mounts alive */
    uint32_t root_pid; /* whose they are */
    uint64_t code_bias, data_start, data_end; /* ELF address less file offset; ELF addresses */
    const char *problem;                      /* why it gets no names, or NULL */
    bool is_on_root_mount;                    /* which nobody can unmount */
    bool has_no_runtime; /* it is known to hold no language's runtime that is read */
    bool was_deleted;    /* when the original was closed */
    unsigned users;      /* the processes that have it mapped */
    uint64_t last_use;   /* when it was last known to be mapped */
};

/* Without a file. */
struct module *module_new(enum frame_kind kind, const char *path, const char *build_id);
void module_free(struct module *module);

/* Takes `fd`, which must be an ELF file. */
void module_take_file(struct module *module, int fd);

/* For one that has only found its debug file: these are of the mapping of its code. It has no
 * rules. */
void module_place_debug_file(struct module *module, uint64_t code_offset, uint64_t code_size);

/* For a module whose file is a copy of a part of `fd`, which it takes. */
void module_take_container(struct module *module, int fd, uint64_t start);

/* Whether a mapping of its original at that offset can be of its code. */
bool module_has_offset(const struct module *module, uint64_t file_offset);

/* Holds this process's root directory and mounts, if they are not ours. */
void module_take_root(struct module *module, uint32_t pid);

/* Goes on from a copy in memory, and closes the original unless told to keep it. */
bool module_copy_file(struct module *module, bool keep_original);

/* For a copy that only waits for its names: keeps the contents, and closes the files. */
void module_shelve(struct module *module);

/* A new descriptor of its file, shelved or not. -1 if it has none. */
int module_reopen(const struct module *module);

/* Takes this process's root, if the one that it has belongs to a process that is gone. */
void module_follow_root(struct module *module, uint32_t pid);

/* As in struct meta_module. */
const char *module_language(const struct module *module);

/* Part of the installed system, and so unlikely to change. */
bool module_is_installed(const struct module *module);

bool module_is_deleted(const struct module *module);

/* Whether the original now has other contents than were mapped, as it does after `cp` over it. */
bool module_was_rewritten(const struct module *module);

/* Whether `fd` shows such contents. */
bool module_is_stale(const struct module *module);

static inline bool module_is_copy(const struct module *module)
{
    return module->fd != module->original_fd;
}
