/* The reader's state for one process, which its two halves share: the walk and the naming. */
#pragma once

#include "profiler/record/runtimes/node/v8_builtins.h"

/* By their DWARF numbers on x86-64. */
enum {
    V8_CLOSURE_REGISTER = 5, /* on entry to a function */
    V8_CURSOR_REGISTER = 9,  /* in the interpreter, as the next one */
    V8_BYTECODE_REGISTER = 12,
    V8_ISOLATE_REGISTER = 13,
};

struct v8_process {
    const struct reader_host *host;
    struct v8_heap heap;
    struct v8_builtins builtins;
    bool is_caller_frameless; /* of the walk's last step */
};

static inline bool v8_is_generated(const struct v8_process *process, uint64_t address)
{
    return process->host->is_generated(process->host->context, address) &&
           !v8_builtins_hold(&process->builtins, address);
}
