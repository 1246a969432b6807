/*
 * Where CPython keeps what a walk needs. From 3.13 on it publishes the offsets, in a table whose
 * own order changes with each version. Those of 3.11 and 3.12 are built in.
 */
#pragma once

#include "profiler/record/runtimes/memory.h"
#include "profiler/record/runtimes/python/python_sites.h"

enum python_field {
    RUNTIME_INTERPRETERS,
    INTERPRETER_NEXT,
    INTERPRETER_THREADS,
    THREAD_NEXT,
    THREAD_FRAME, /* before 3.13, of a _PyCFrame that leads to it */
    THREAD_ID,
    FRAME_PREVIOUS,
    FRAME_CODE,
    FRAME_INSTRUCTION,
    FRAME_OWNER,
    CODE_FILE,
    CODE_NAME,
    CODE_LINES,
    CODE_FIRST_LINE,
    CODE_INSTRUCTIONS,
    OBJECT_TYPE,
    OBJECT_SIZE,
    BYTES_CONTENTS,
    TEXT_STATE,
    TEXT_LENGTH,
    TEXT_CONTENTS, /* if it is ASCII */
    /* Without the GIL, each thread may have a copy of the instructions. Else these two are 0. */
    FRAME_COPY,
    CODE_COPIES,
    PYTHON_FIELD_COUNT,
};

/* No field of a thread, a frame or an object lies further in. */
#define PYTHON_LARGEST_HEAD 320

struct python_layout {
    unsigned minor;
    uint32_t at[PYTHON_FIELD_COUNT];
    unsigned text_state_shift; /* up to the bits that give a character's width */
};

/* False without a `problem` if its memory cannot be read. `problem` may be NULL. */
bool python_layout_read(struct python_layout *layout, const struct memory *memory,
                        const struct python_site *site, char **problem);

#define PYTHON_VERSIONS_READ "only 3.11 to 3.15 are read"
