/* Names the files that people hand over in place of a trace. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Completes "FILE is ..." for a file that starts with these bytes and has no log header. */
const char *foreign_file_describe(const uint8_t *start, size_t size);
