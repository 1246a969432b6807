/* Judges a stack that the kernel has walked by frame pointers, and that comes without a copy. */
#pragma once

#include "unwind/walk.h"

enum chain_state chain_check(const struct walk *walk, const uint64_t *chain, size_t depth);
