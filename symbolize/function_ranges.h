/* Where functions start and end according to .eh_frame, which stripping leaves in place. */
#pragma once

#include "symbolize/elf_file.h"
#include "symbolize/ranges.h"

/* Sorted, and empty if the file has no .eh_frame. */
GArray *function_ranges_read(const ElfFile *file);
