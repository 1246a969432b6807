/* Whether functions return. Behind a call of one that does not, another function may begin. */
#pragma once

#include "unwind/code.h"

enum ending {
    ENDING_UNKNOWN = 1,
    ENDING_RETURNS,
    ENDING_NEVER,
};

/* `entry` is 0 for an unknown function. */
enum ending ending_of(Code *code, uint64_t entry);
