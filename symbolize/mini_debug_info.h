/* MiniDebugInfo: the local symbols that some distributions keep, xz-compressed, in .gnu_debugdata.
 */
#pragma once

#include "symbolize/elf_file.h"

/* NULL if the file has none that can be read. */
ElfFile *mini_debug_info_open(const ElfFile *file);
