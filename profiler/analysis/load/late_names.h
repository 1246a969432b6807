/*
 * --symbol-path: names a loaded trace's frames afterwards, from files with the same build id.
 * The recorder's symbol helper does the reading, so a damaged file costs only its own names here
 * too.
 */
#pragma once

#include "profiler/analysis/load/code_loader.h"

/* Only for modules that had no DWARF when they were recorded. */
void late_names_add(Profile *profile, CodeLoader *code, char *const *directories);
