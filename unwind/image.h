/*
 * The unwind information of one ELF file, and the rules learned from it so far.
 *
 * Rules are kept by file offset, so all processes that map the file share them. Nothing is read
 * until the first rule is asked for.
 */
#pragma once

#include <glib.h>
#include <libelf.h>

#include "unwind/derive.h"
#include "unwind/file.h"
#include "unwind/reach.h"
#include "unwind/remote.h"
#include "unwind/rule.h"

typedef struct unwind_image UnwindImage;

UnwindImage *unwind_image_new(const struct unwind_file *file);
void unwind_image_free(UnwindImage *image);

/*
 * The rule for the instruction at `file_offset`, or with `is_return` for the call that ends there.
 * It lasts as long as the image.
 */
const struct rule *unwind_image_rule(UnwindImage *image, Remote *remote, uint64_t file_offset,
                                     bool is_return);

/* Likewise, from the instructions alone. */
const struct derived *unwind_image_derive(UnwindImage *image, uint64_t file_offset, bool is_return);

/* Whether the call that ends there is the one by which the C library starts main() or a thread. */
bool unwind_image_starts_thread(UnwindImage *image, uint64_t file_offset);

/* These two are NULL for a file of another architecture. */
Code *unwind_image_code(UnwindImage *image);
Reaches *unwind_image_reaches(UnwindImage *image);

/* The tables for libunwind, or NULL if the file has no .eh_frame_hdr that it can search. */
const struct eh_tables *unwind_image_tables(UnwindImage *image);

/* The link-time address of a file offset. False if no segment loads it. */
bool unwind_image_address(UnwindImage *image, uint64_t file_offset, uint64_t *address);

/* How far the instruction lies behind the start of its function, or -1 if that is unknown. */
int64_t unwind_image_distance_from_start(UnwindImage *image, uint64_t file_offset);

/* Go ends its chain of frame pointers with 0. `image` may be NULL, or has given a rule already. */
bool unwind_image_is_go(const UnwindImage *image);

/* Whether a limit on memory has kept some of its rules from being read. */
bool unwind_image_is_exhausted(const UnwindImage *image);
