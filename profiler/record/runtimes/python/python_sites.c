#include "profiler/record/runtimes/python/python_sites.h"

#include <glib.h>
#include <sys/mman.h>

struct python_sites {
    uint32_t count, end, last_serial; /* no slot from `end` on was ever used */
    struct python_site slots[PYTHON_MOST_SITES];
};

PythonSites *python_sites_new(void)
{
    PythonSites *sites =
        mmap(NULL, sizeof(*sites), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    g_assert(sites != MAP_FAILED);
    return sites;
}

void python_sites_free(PythonSites *sites)
{
    munmap(sites, sizeof(*sites));
}

static uint32_t slot_of(const PythonSites *sites, uint32_t pid)
{
    uint32_t end = __atomic_load_n(&sites->end, __ATOMIC_ACQUIRE);
    for (uint32_t slot = 0; slot < end; slot++)
        if (__atomic_load_n(&sites->slots[slot].pid, __ATOMIC_ACQUIRE) == pid)
            return slot;
    return PYTHON_MOST_SITES;
}

bool python_sites_add(PythonSites *sites, struct python_site site)
{
    uint32_t slot = MIN(slot_of(sites, 0), sites->end);
    if (slot == PYTHON_MOST_SITES)
        return false;
    sites->slots[slot] =
        (struct python_site){site.runtime, site.version, site.code_type, 0, ++sites->last_serial};
    __atomic_store_n(&sites->slots[slot].pid, site.pid, __ATOMIC_RELEASE);
    __atomic_store_n(&sites->end, MAX(sites->end, slot + 1), __ATOMIC_RELEASE);
    sites->count++;
    return true;
}

void python_sites_remove(PythonSites *sites, uint32_t pid)
{
    uint32_t slot = slot_of(sites, pid);
    if (slot == PYTHON_MOST_SITES)
        return;
    __atomic_store_n(&sites->slots[slot].pid, 0, __ATOMIC_RELEASE);
    sites->count--;
}

bool python_sites_find(const PythonSites *sites, uint32_t pid, struct python_site *site)
{
    uint32_t slot = pid ? slot_of(sites, pid) : PYTHON_MOST_SITES;
    if (slot < PYTHON_MOST_SITES)
        *site = sites->slots[slot];
    return slot < PYTHON_MOST_SITES;
}

bool python_sites_has_any(const PythonSites *sites)
{
    return __atomic_load_n(&sites->count, __ATOMIC_RELAXED) > 0;
}
