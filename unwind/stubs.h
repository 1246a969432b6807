/*
 * Works out the frames of generated code that is about to return, as a small stub always is.
 *
 * Such code can be replaced at any time, so what is learned is kept by its bytes, not its address.
 */
#pragma once

#include "unwind/formula.h"

enum {
    STUB_BYTES = 48
};

struct stub {
    uint8_t bytes[STUB_BYTES]; /* from the next instruction on */
    bool is_behind_call;
};

typedef struct stubs Stubs;

Stubs *stubs_new(void);
void stubs_free(Stubs *stubs);

/* NULL if the bytes do not lead to a return. It lasts until the next call. */
const struct formula *stubs_formula(Stubs *stubs, const struct stub *stub);
