/*
 * Source lines and inlined frames from DWARF. Units are found through an index of their own
 * ranges, because clang writes no .debug_aranges.
 */
#pragma once

#include "symbolize/dwarf_package.h"
#include "symbolize/source_frame.h"

typedef struct debug_info DebugInfo;

/* NULL if the file has no DWARF. It must outlive the result. */
DebugInfo *debug_info_open(ElfFile *file);
void debug_info_free(DebugInfo *info);

Dwarf *debug_info_dwarf(const DebugInfo *info);

/* Supplies the file of common DWARF that dwz has split off. It must outlive `info`. */
bool debug_info_set_shared(DebugInfo *info, ElfFile *file);

/* Whether the first unit that was split off has been found, if there is any. */
bool debug_info_has_split_units(DebugInfo *info);

/* Supplies those units, and takes over the package. */
void debug_info_set_package(DebugInfo *info, DwarfPackage *package);

/*
 * Fills up to SYMBOLIZE_MAX_DEPTH frames, innermost first, and returns their number. The last
 * one's function is NULL where DWARF has a line but no function, as for assembly. `is_bare` says
 * that its name may lack its scopes.
 */
size_t debug_info_frames(DebugInfo *info, uint64_t address, struct source_frame *frames,
                         bool *is_bare);

/* The symbol that the source calls with the instruction whose last byte is there, or NULL. */
const char *debug_info_callee(DebugInfo *info, uint64_t address);
