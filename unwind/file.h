/* An ELF file whose code is to be unwound. */
#pragma once

#include <glib.h>
#include <libelf.h>
#include <stdbool.h>

struct unwind_file {
    Elf *elf; /* which must outlive the image */
    int fd;
    bool is_loader;    /* whose entry code has no unwind information, and is a root nonetheless */
    bool is_c_library; /* which starts main() and threads */
    /* The .debug_frame of its separate debug file, or NULL. The function may be NULL too. */
    GBytes *(*read_debug_frame)(void *context, size_t most_bytes);
    void *context;
};
