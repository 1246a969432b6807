/* Command lines as one string, quoted so that a shell would split it into the same words. */
#pragma once

#include <stdint.h>

char *command_line_join(char *const *argv);

/* NULL if the process is gone, or is between two programs. */
char *command_line_read(uint32_t pid);

/* Gives a helper process of ours another name and no command line, so that pkill misses it. */
void command_line_disguise(const char *name);
