/*
 * Finds a module's separate debug files where gdb would: by build id, by debug link, and from
 * debuginfod. A file is accepted only if its build id matches or, for a module without one, its
 * checksum. Every place that was tried is noted, with the reason for turning it down.
 */
#pragma once

#include "symbolize/debuginfod.h"
#include "symbolize/elf_file.h"

struct debug_search {
    const char *root;       /* of the process's own file system, or NULL if that is ours */
    Debuginfod *debuginfod; /* may be NULL */
    GString *tried;         /* gets a line for each place */
    bool must_not_map;      /* a mapped file that is truncated kills its reader */
};

/* NULL if there is none. */
ElfFile *debug_file_find(const ElfFile *module, const struct debug_search *search);

/* The file of common DWARF that dwz has split off from `file`, which names it `link`. */
ElfFile *debug_file_find_shared(const ElfFile *file, const char *link, const char *build_id,
                                const struct debug_search *search);

/* The .dwp package beside a module or its debug file. Its units have ids, so any is safe to try. */
ElfFile *debug_file_find_package(const ElfFile *module, const ElfFile *debug_file,
                                 const struct debug_search *search);

/* A copy of the module with this path and build id, or its debug file, under a directory. */
ElfFile *debug_file_find_under(const char *directory, const char *path, const char *build_id,
                               bool needs_dwarf, GString *tried);

/* A module of another machine, or failing that its debug file. `directories` may be NULL. */
ElfFile *debug_file_find_build(const char *path, const char *build_id, char *const *directories,
                               const struct debug_search *search);

/* The path at which perf keeps a file for that build id. */
char *debug_file_in_perfs_cache(const char *build_id, const char *name);
