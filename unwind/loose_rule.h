/* Learns rules from the tables of one function that is in no file, as a JIT compiler gives them. */
#pragma once

#include "unwind/remote.h"

enum {
    LOOSE_PROLOGUE_BYTES = 48
};

/* An .eh_frame and then its .eh_frame_hdr, which belong at the next multiple of 8 behind the code.
 */
struct loose_tables {
    const uint8_t *bytes;
    size_t size, header_size;
    uint64_t code_size;
    uint8_t prologue[LOOSE_PROLOGUE_BYTES]; /* the start of the code, or zeros */
};

/*
 * For the instruction at that offset in the code: RULE_SIMPLE, or else RULE_NONE. Once the code has
 * set its frame pointer it is the latter, since that pointer is surer than a runtime's tables.
 */
struct rule loose_rule_learn(Remote *remote, const struct loose_tables *loose, uint64_t offset);
