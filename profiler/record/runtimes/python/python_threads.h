/* Finds the innermost frame of a Python thread, by way of the interpreters' lists of threads. */
#pragma once

#include "profiler/record/runtimes/python/python_layout.h"

struct python_top {
    uint64_t frame;   /* 0 if it runs no Python code */
    uint64_t c_frame; /* its _PyCFrame, before 3.13 */
};

#define PYTHON_3_11_PREVIOUS_C_FRAME 16

typedef struct python_threads PythonThreads;

PythonThreads *python_threads_new(const struct python_layout *layout, uint64_t runtime);
void python_threads_free(PythonThreads *threads);

/* False if the process cannot be read. */
bool python_threads_find_top(PythonThreads *threads, const struct memory *memory, uint32_t tid,
                             bool is_first, uint64_t now, struct python_top *top);
