/*
 * On arm64, the result of a system call replaces its first argument. Kernels from mid-2026 on give
 * a tracer no way to get that back. But the code before the call has often copied it from a place
 * that still holds it.
 */
#pragma once

#include "profiler/record/tracer/stopped.h"

/* False unless it is sure. */
bool first_argument_find(const struct stopped *stopped, uint64_t *value);
