/* Command lines as one string, quoted so that a shell would split it into the same words. */
#pragma once

#include <stdint.h>

/* Our own command line and those of our parents can get into a trace. That text is left out of all.
 */
void command_line_hide(const char *secret);

/* The same for any other text. */
char *command_line_mask(const char *text);

char *command_line_join(char *const *argv);

/* NULL if the process is gone, or is between two programs. */
char *command_line_read(uint32_t pid);

/* Gives a helper process of ours another name and no command line, so that pkill misses it. */
void command_line_disguise(const char *name);
