/*
 * Works out a frame from the instructions alone. The surest way is to run on to a return. Where
 * there is none, it runs from the function's entry to the instruction, and undoes that.
 */
#pragma once

#include "unwind/code.h"
#include "unwind/formula.h"

struct derived {
    struct formula *formula; /* NULL if nothing was found */
    bool is_guess;           /* it rests on where a computed jump may lead */
    bool never_returns;
};

/*
 * `address` is that of the next instruction to run. `entry` is where its function may start, or 0.
 * The result is the caller's to free.
 */
struct derived derive_frame(Code *code, uint64_t address, bool is_return, uint64_t entry);
