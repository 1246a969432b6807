/* The kept code of one function as a list of instructions, with their lines and their loops. */
#pragma once

#include "binary/disassembly.h"
#include "profiler/analysis/model/profile.h"

struct listed {
    struct disassembled code;
    uint64_t offset; /* in the module's file */
    struct code_note note;
    const char *callee;
    uint32_t loop_depth;
    bool starts_loop, ends_loop;
    bool is_target;   /* of a branch or a jump within the function */
    bool follows_gap; /* the code before it is not in the trace */
};

/* The piece that has this instruction, or NULL. */
const struct machine_code *listing_find(const Profile *profile, uint32_t module, uint64_t offset);

/* An array of struct listed, for all pieces of the function of which this is one. */
GArray *listing_of(const Profile *profile, const struct machine_code *piece);
