/* The number of the last window that needs no more sending, in a hidden file beside the windows. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* `path` is the name from which those of the windows are made. False if there is no bookmark. */
bool push_bookmark_read(const char *path, uint64_t *number);
void push_bookmark_write(const char *path, uint64_t number);
