/*
 * Names the code of one module: file offset -> function, source file, line and inlined frames.
 *
 * An address gets a name only from a symbol that covers it. Code between symbols stays unnamed
 * and is reported with the start of its function, so that its samples can still be grouped.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#include "symbolize/debuginfod.h"
#include "symbolize/source_frame.h"

/* With this bit, an offset is instead the ELF address of a variable, and its one frame names that.
 */
#define SYMBOLIZE_VARIABLE (UINT64_C(1) << 63)

struct symbolized {
    size_t depth;   /* 0: no name */
    bool spins;     /* it lies in a loop that only waits */
    uint64_t start; /* then the ELF address of its function, or its own where none is known */
    struct source_frame frames[SYMBOLIZE_MAX_DEPTH]; /* the innermost inlined frame first */
    /* If the instruction calls one of several folded functions: their list, and the one it means.
     */
    const char *callee_fold;
    struct source_frame callee;
};

/* Where the names come from. */
struct symbol_origin {
    const char *source;  /* "dwarf", "symtab", "minidebuginfo", "dynsym", "gopclntab", "kallsyms" or
                            "none" */
    const char *file;    /* the file that holds them */
    const char *problem; /* why there are no better ones, or "" */
    const char *tried;   /* a line for each place that was turned down */
    bool has_bias;
    uint64_t bias; /* of its code: ELF address less file offset */
};

struct elf_source {
    int fd;                 /* which is taken over */
    const char *path;       /* where the file was found, for the search for its debug file */
    const char *root;       /* of the process's own file system, or NULL if that is ours */
    Debuginfod *debuginfod; /* may be NULL */
    bool has_bias;          /* as a debug file needs, whose own offsets are not the module's */
    uint64_t bias;
};

typedef struct symbolizer Symbolizer;

Symbolizer *symbolizer_open_elf(const struct elf_source *source);

/* Offsets count from `base`. */
Symbolizer *symbolizer_open_kernel(const char *kallsyms_path, uint64_t base);

/* Of that one: an array of struct kernel_part, in order. */
const GArray *symbolizer_kernel_parts(const Symbolizer *symbolizer);

void symbolizer_free(Symbolizer *symbolizer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Symbolizer, symbolizer_free)

const struct symbol_origin *symbolizer_origin(const Symbolizer *symbolizer);

struct function_extent {
    uint64_t file_offset, address, size;
    uint32_t machine; /* as in an ELF header */
};

/* Of the function around that offset. False unless the file tells where it starts and ends. */
bool symbolizer_find_extent(Symbolizer *symbolizer, uint64_t file_offset,
                            struct function_extent *extent);

/* NULL if the file has no such bytes. */
uint8_t *symbolizer_read_code(const Symbolizer *symbolizer, uint64_t file_offset, size_t size);

/* The text in `result` lasts as long as the symbolizer. */
void symbolizer_lookup(Symbolizer *symbolizer, uint64_t file_offset, struct symbolized *result);
