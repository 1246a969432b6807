#include "pmu/events/libpfm.h"

/* The kernel's header must come first: libpfm4 has an older copy of it. */
#include <linux/perf_event.h>

#include <perfmon/pfmlib_perf_event.h>

#define ENCODE_INACTIVE "LIBPFM_ENCODE_INACTIVE"

/* Does its work once. The variable unlocks other CPUs' tables, and must not reach the command. */
static void initialise(void)
{
    bool was_set = g_getenv(ENCODE_INACTIVE);
    g_setenv(ENCODE_INACTIVE, "1", false);
    pfm_initialize();
    if (!was_set)
        g_unsetenv(ENCODE_INACTIVE);
}

static bool is_present(int event_index)
{
    pfm_event_info_t event = {.size = sizeof(event)};
    pfm_pmu_info_t pmu = {.size = sizeof(pmu)};
    return pfm_get_event_info(event_index, PFM_OS_NONE, &event) == PFM_SUCCESS &&
           pfm_get_pmu_info(event.pmu, &pmu) == PFM_SUCCESS && pmu.is_present;
}

bool libpfm_encode(const char *pmu, const char *name, struct pmu_encoding *encoding,
                   const char **problem)
{
    initialise();
    bool add_prefix = pmu && !strstr(name, "::");
    g_autofree char *full = g_strconcat(add_prefix ? pmu : "", add_prefix ? "::" : "", name, NULL);
    struct perf_event_attr attr = {.size = PERF_ATTR_SIZE_VER1};
    pfm_perf_encode_arg_t argument = {.attr = &attr, .size = sizeof(argument)};

    int status = pfm_get_os_event_encoding(full, PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT, &argument);
    bool is_foreign = status == PFM_SUCCESS && !pmu && !is_present(argument.idx);
    if (problem && is_foreign)
        *problem = "it belongs to another CPU";
    else if (problem && status != PFM_SUCCESS && status != PFM_ERR_NOTFOUND)
        *problem = pfm_strerror(status);

    *encoding = (struct pmu_encoding){attr.type, attr.config, attr.config1, attr.config2};
    return status == PFM_SUCCESS && !is_foreign;
}

static bool find_pmu(const char *name, pfm_pmu_info_t *info)
{
    initialise();
    for (pfm_pmu_t pmu = PFM_PMU_NONE; pmu < PFM_PMU_MAX; pmu++) {
        *info = (pfm_pmu_info_t){.size = sizeof(*info)};
        if (pfm_get_pmu_info(pmu, info) != PFM_SUCCESS)
            continue;
        /* The architectural subset stands in for any Intel CPU, and so identifies none. */
        if (name ? g_str_equal(info->name, name)
                 : info->is_present && info->type == PFM_PMU_TYPE_CORE &&
                       pmu != PFM_PMU_INTEL_X86_ARCH)
            return true;
    }
    return false;
}

const char *libpfm_host_pmu(void)
{
    pfm_pmu_info_t info;
    return find_pmu(NULL, &info) ? info.name : NULL;
}

static void visit_event(const pfm_event_info_t *event, libpfm_visitor *visit, void *context)
{
    bool has_masks = false;
    for (int i = 0; i < event->nattrs; i++) {
        pfm_event_attr_info_t mask = {.size = sizeof(mask)};
        if (pfm_get_event_attr_info(event->idx, i, PFM_OS_NONE, &mask) != PFM_SUCCESS ||
            mask.type != PFM_ATTR_UMASK)
            continue;
        g_autofree char *name = g_strconcat(event->name, ":", mask.name, NULL);
        visit(context, name, mask.desc);
        has_masks = true;
    }
    if (!has_masks)
        visit(context, event->name, event->desc);
}

void libpfm_visit(const char *pmu, libpfm_visitor *visit, void *context)
{
    pfm_pmu_info_t info;
    if (!find_pmu(pmu, &info))
        return;
    for (int index = info.first_event; index != -1; index = pfm_get_event_next(index)) {
        pfm_event_info_t event = {.size = sizeof(event)};
        if (pfm_get_event_info(index, PFM_OS_NONE, &event) == PFM_SUCCESS)
            visit_event(&event, visit, context);
    }
}
