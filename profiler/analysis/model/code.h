/* The code that ran: modules, functions, and the tree of stacks that leads through them. */
#pragma once

#include "profiler/trace/meta.h"

struct profile_module {
    const char *name, *path, *build_id;
    const char *names_source, *names_file, *names_problem; /* as in struct meta_naming */
    enum frame_kind kind;                                  /* of all its frames */
    uint32_t id;                                           /* in the trace */
    const char *names_tried;
    const char *language; /* as in struct meta_module; may be NULL */
    bool has_bias;
    uint64_t bias;
};

enum function_kind {
    FUNCTION_NAMED,
    FUNCTION_UNNAMED, /* shown as module+offset */
    FUNCTION_MARKER,  /* no code: says why a stack ends, or why time has no samples */
};

struct function {
    const char *name;
    uint32_t module;
    enum function_kind kind;
    const char *home;    /* the source file of a local function, or NULL */
    const char *variant; /* what else tells it from namesakes, or NULL */
    uint32_t start_line; /* 0 if unknown */
};

struct frame {
    uint32_t function;
    uint32_t line;
    const char *file; /* NULL if unknown */
};

/* An instruction. All its frames but the last are inlined. */
struct location {
    uint64_t offset;
    uint32_t module;
    uint32_t first_frame, depth; /* the innermost first */
    bool spins;                  /* it lies in a loop that only waits */
};

struct stack_node {
    uint32_t caller;
    uint32_t location;
};

/* From this place in some machine code on. */
struct code_note {
    uint32_t place, line;
    const char *function, *file; /* either may be NULL */
};

/* As in struct meta_code. */
struct machine_code {
    uint32_t module, machine;
    uint64_t offset, address;
    uint64_t function_address, function_size;
    GBytes *bytes;
    GArray *lines, *callees; /* of struct code_note */
};

/* How the reader of a trace wants its frames. */
struct code_wishes {
    char *const *symbol_paths; /* directories for modules that lack names; may be NULL */
    bool keeps_interpreter;    /* its own frames are not folded away */
    bool drops_inlined;        /* their time counts for the functions that they were inlined into */
};

struct code {
    GArray *modules, *functions, *frames, *locations, *stacks;
    GArray *machine_code;
    GStrv symbol_paths; /* these three are as in struct code_wishes */
    bool keeps_interpreter, drops_inlined;
};
