/* Finds the innermost frame of a Python thread, by way of the interpreters' lists of threads. */
#pragma once

#include "profiler/record/runtimes/python/python_layout.h"

struct python_top {
    uint64_t frame;
    uint64_t c_frame; /* its _PyCFrame, before 3.13 */
};

#define PYTHON_MOST_TOPS 4

typedef struct python_threads PythonThreads;

PythonThreads *python_threads_new(const struct python_layout *layout, uint64_t runtime);
void python_threads_free(PythonThreads *threads);

/*
 * One for each interpreter in which the thread runs code, the newest first. Returns how many, or -1
 * if the process cannot be read.
 */
int python_threads_find_tops(PythonThreads *threads, const struct memory *memory, uint32_t tid,
                             bool is_first, uint64_t now, struct python_top tops[PYTHON_MOST_TOPS]);
