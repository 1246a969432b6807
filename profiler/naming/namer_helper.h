/*
 * The process that reads debug information, and its protocol.
 *
 * A request is one packet with the module's descriptors attached. The answer is a packet for each
 * trace record, and then a packet of one byte. Packets of 8 bytes report a download. A request for
 * module 0 lists modules to forget, and gets no answer.
 */
#pragma once

#include <signal.h>

#include "profiler/naming/hot_code.h"
#include "profiler/naming/module.h"
#include "profiler/trace/meta.h"

#define NAMER_SKIP_DOWNLOADS SIGURG

enum {
    NAMER_BATCH = 512,
    NAMER_SMALLEST_RECORD = 80,
    /* Each helper numbers its strings in a range of its own. */
    NAMER_MAX_HELPERS = 255,
    NAMER_STRING_BITS = 24,
};

/* The range behind theirs is for the names that the recorder finds by itself. */
#define NAMER_FIRST_OTHER_STRING (((uint32_t)NAMER_MAX_HELPERS << NAMER_STRING_BITS) + 1)

bool namer_helper_ask(int socket, const struct module *module, struct hot_code_stretch stretch,
                      const uint64_t *offsets, size_t count);

/* Has it close their files. Takes as many ids from `released` as it can send. */
void namer_helper_forget(int socket, GArray *released);

/* Runs in the child of a fork until the socket closes. */
G_GNUC_NORETURN void namer_helper_main(int socket, uint32_t generation);
