/* The code that can run from a function's entry on, before it returns: its own, and by tail calls.
 */
#pragma once

#include "unwind/code.h"

struct reach_call {
    uint64_t return_address, target;
};

struct reach {
    GArray *stretches; /* of code */
    GArray *calls;     /* struct reach_call, of the direct ones */
    bool is_open;      /* it also jumps to places that are not known */
};

typedef struct reaches Reaches;

/* `code` must outlive the result. */
Reaches *reaches_new(Code *code);
void reaches_free(Reaches *reaches);

/* It lasts as long as `reaches`. */
const struct reach *reaches_from(Reaches *reaches, uint64_t entry);

bool reach_covers(const struct reach *reach, uint64_t address);
