/* A library that is mapped from inside another file, such as an archive that stores it as it is. */
#pragma once

#include <stdint.h>

/*
 * A copy of the ELF file whose code lies at `offset` in `fd`, or -1 if there is none. `start` is
 * where it begins there. No file is known to begin at or below `searched`.
 */
int embedded_file_copy(int fd, uint64_t offset, uint64_t searched, uint64_t *start);
