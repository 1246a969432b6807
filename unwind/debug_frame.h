/* Unwind information from .debug_frame, for code that has none in .eh_frame. */
#pragma once

#include <elfutils/libdw.h>
#include <gelf.h>

typedef struct debug_frame DebugFrame;

/* NULL if the file has none. Reads that section alone, however large the rest of the DWARF is. */
DebugFrame *debug_frame_open(Elf *elf);
void debug_frame_free(DebugFrame *frames);

Dwarf_CFI *debug_frame_cfi(const DebugFrame *frames);

/* The first section of that name with contents, or NULL. */
Elf_Scn *debug_frame_find_section(Elf *elf, const char *name, GElf_Shdr *header);
