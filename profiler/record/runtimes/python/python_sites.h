/*
 * Where each Python process has its interpreter. The converter finds that out, and those who take
 * glances look it up, from other threads or from a forked process.
 *
 * There are no locks. A site that is read while it changes only fails the checks that follow.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The addresses of _PyRuntime, Py_Version and PyCode_Type. */
struct python_site {
    uint64_t runtime, version, code_type;
    uint32_t pid;
    uint32_t serial; /* differs for each site that is added */
};

typedef struct python_sites PythonSites;

PythonSites *python_sites_new(void);
void python_sites_free(PythonSites *sites);

/* False if there are PYTHON_MOST_SITES already. */
bool python_sites_add(PythonSites *sites, struct python_site site);
void python_sites_remove(PythonSites *sites, uint32_t pid);

bool python_sites_find(const PythonSites *sites, uint32_t pid, struct python_site *site);
bool python_sites_has_any(const PythonSites *sites);

#define PYTHON_MOST_SITES 4096
