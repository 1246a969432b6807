/* Takes glances at the Python threads of this machine, for one thread of ours that holds them. */
#pragma once

#include <glib.h>

#include "profiler/record/runtimes/python/python_sites.h"

typedef struct python_glancer PythonGlancer;

PythonGlancer *python_glancer_new(const PythonSites *sites);
void python_glancer_free(PythonGlancer *glancer);

/* Empty unless it is a Python process that can be read. It lasts until the next call. */
const GByteArray *python_glancer_look(PythonGlancer *glancer, uint32_t pid, uint32_t tid);
