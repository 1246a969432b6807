/*
 * Source lines and inlined frames from DWARF.
 *
 * Units are found through an index of their own ranges, because clang writes no .debug_aranges,
 * and scopes by descending from an indexed function, which is up to a thousand times faster than
 * dwarf_getscopes().
 */
#pragma once

#include <elfutils/libdw.h>
#include <glib.h>
#include <stdbool.h>

#include "symbolize/source_frame.h"

typedef struct debug_info DebugInfo;

/* NULL if the file has no DWARF. `elf` must outlive the result. */
DebugInfo *debug_info_open(Elf *elf, const char *path);
void debug_info_free(DebugInfo *info);

Dwarf *debug_info_dwarf(const DebugInfo *info);

/* Supplies the file of common DWARF that dwz has split off. It must outlive `info`. */
bool debug_info_set_shared(DebugInfo *info, Elf *elf);

/*
 * Fills up to SYMBOLIZE_MAX_DEPTH frames, innermost first, and returns their number. The last
 * one's function is NULL where DWARF has a line but no function, as for assembly.
 */
size_t debug_info_frames(DebugInfo *info, uint64_t address, struct source_frame *frames);
