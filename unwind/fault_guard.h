/*
 * Survives a crash in libunwind.
 *
 * It trusts the tables that it reads: a register number out of range, or a division that overflows,
 * ends the process. Ours come from the programs being recorded. Its rows are opaque and cannot be
 * checked beforehand, and it holds no lock while it evaluates them, so a jump out is safe.
 */
#pragma once

#include <stdbool.h>

/* False if `work` crashed. A crash anywhere else is handled as it was before. For one thread. */
bool fault_guard_run(bool (*work)(void *context), void *context);
