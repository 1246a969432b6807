/* Tells what a thread waited for, from the names on its stack and its system call. */
#pragma once

#include "profiler/analysis/model/profile.h"

/* Gives a kind to every blocked stint that has a stack, and takes off the kernel frames that say
 * nothing.
 */
void wait_kinds_settle(Profile *profile);
