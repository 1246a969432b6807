/* Whether the system lets us trace a process, and if not, why. Nobody is stopped to find out. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum permission_problem {
    PERMISSION_GRANTED,
    PERMISSION_NO_PROCESS,
    PERMISSION_NO_ACCOUNTS, /* /proc lacks the scheduler's */
    PERMISSION_NO_PTRACE,
    PERMISSION_CLOSED,
    PERMISSION_YAMA,
    PERMISSION_DEBUGGED,
};

struct permission {
    enum permission_problem problem;
    uint32_t pid;
    int detail; /* an errno, Yama's scope or the debugger's pid */
};

/* Call in the process that would trace it. Counting takes no stops. */
struct permission permission_check(uint32_t pid, bool for_stops);

char *permission_explain(struct permission permission);
