/*
 * Among hundreds of busy threads, a fair share of the CPU is too little to drain the rings.
 * Children that are forked after these calls start at the normal priority again.
 */
#pragma once

#include <stdbool.h>

/* To the highest ordinary priority. False without the privilege, or if the user has chosen one. */
bool priority_raise(void);

/* To the lowest real-time one, if permitted. That preempts the command even beside an idle CPU. */
void priority_hurry(void);
