/*
 * Walks the frames of one Python process's threads.
 *
 * Those frames are on the heap, and not in a sample's copy of the stack. So a walk is right only
 * while its thread stands still. The result is a glance, which needs nothing else to be understood.
 */
#pragma once

#include "profiler/record/runtimes/python/python_layout.h"

struct python_frame {
    uint64_t anchor;   /* an address in the C frame of the interpreter's loop that runs it */
    uint64_t identity; /* of its function */
    uint32_t line, first_line;
    uint32_t text; /* from the end of the frames: its name and its file, each ending in 0 */
    bool is_gap;   /* it only stands for frames that may be missing here */
};

/* A thread that runs no Python code has no frames. */
struct python_glance {
    uint32_t depth;
    uint32_t is_cut;
    struct python_frame frames[]; /* innermost first */
};

#define PYTHON_MOST_FRAMES 4096

typedef struct python_walker PythonWalker;

/* NULL as for python_layout_read(). */
PythonWalker *python_walker_new(const struct memory *memory, const struct python_site *site,
                                char **problem);
void python_walker_free(PythonWalker *walker);

/* As the thread knows itself, in its pid namespace. */
struct python_thread {
    uint32_t tid;
    bool is_first; /* of its process */
};

/* Fills `glance`, or empties it if the frames make no sense. `now` is in nanoseconds. */
void python_walker_glance(PythonWalker *walker, const struct memory *memory,
                          struct python_thread thread, uint64_t now, GByteArray *glance);
