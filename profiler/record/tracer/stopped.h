/* The registers of a thread that ptrace has stopped, and the system call that they show. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/user.h>

#include "base/task_event.h"

#define STOPPED_NO_CALL (-1)

struct stopped {
    uint32_t tid;
    struct user_regs_struct raw;
    uint64_t pc, sp, frame_pointer;
    int64_t call;   /* from which it is returning */
    int64_t result; /* of that */
    bool is_fresh;  /* it has had an exec, and has run nothing of the new program */
};

struct system_call {
    int64_t number;
    uint64_t arguments[6];
    bool lacks_first; /* argument, which arm64 does not always keep */
};

/* The bytes of the instruction that makes a system call. */
extern const uint8_t stopped_call_instruction[];
extern const size_t stopped_call_instruction_size;

bool stopped_read(struct stopped *stopped, uint32_t tid);

/* By DWARF number. */
void stopped_registers(const struct stopped *stopped, uint64_t registers[EVENT_MAX_REGISTERS]);

/* The C library keeps what this points to just above a thread's stack. */
uint64_t stopped_thread_pointer(const struct stopped *stopped);

/* The call from which it is returning, as it was made. False if that is not sure. */
bool stopped_call(const struct stopped *stopped, struct system_call *call);

/* The rest take effect when the thread goes on, and start from the registers as they were read. */

/* It makes this call by the instruction at that address. */
void stopped_make_call(const struct stopped *stopped, uint64_t instruction,
                       const struct system_call *call);

/* It returns from its call with this result. */
void stopped_return(const struct stopped *stopped, int64_t result);

/*
 * It makes its call again, unless a signal handler is due, which must see it fail with EINTR. False
 * if it should, but cannot.
 */
bool stopped_restart(const struct stopped *stopped);

static inline uint64_t stopped_own_call_instruction(const struct stopped *stopped)
{
    return stopped->pc - stopped_call_instruction_size;
}
