#include "pmu/events/topdown.h"

#include "pmu/backend.h"
#include "pmu/events/generation.h"
#include "pmu/events/sysfs_event.h"

#define INTEL_ANY_THREAD (UINT64_C(1) << 21)

struct term {
    const char *name;
    enum pmu_slot_part part;
    uint64_t config; /* AMD's only */
};

/* The ways in which Linux publishes them. The first that a core has in full is used. */
static const struct term published[][6] = {
    /* Ice Lake and later. The four are read from one register, which `slots` must lead. */
    {{"slots"},
     {"topdown-retiring", PMU_SLOTS_RETIRED},
     {"topdown-bad-spec", PMU_SLOTS_BAD_SPECULATION},
     {"topdown-fe-bound", PMU_SLOTS_FRONTEND},
     {"topdown-be-bound", PMU_SLOTS_BACKEND}},
    /* E-cores. */
    {{"topdown-retiring", PMU_SLOTS_RETIRED},
     {"topdown-bad-spec", PMU_SLOTS_BAD_SPECULATION},
     {"topdown-fe-bound", PMU_SLOTS_FRONTEND},
     {"topdown-be-bound", PMU_SLOTS_BACKEND}},
    /* Sandy Bridge to Skylake. */
    {{"topdown-total-slots", PMU_SLOTS_ALL},
     {"topdown-slots-retired", PMU_SLOTS_RETIRED},
     {"topdown-slots-issued", PMU_SLOTS_ISSUED},
     {"topdown-recovery-bubbles", PMU_SLOTS_RECOVERY},
     {"topdown-fetch-bubbles", PMU_SLOTS_FRONTEND}},
};

static const struct term amd_terms[] = {
    {"ls_not_halted_cyc", PMU_SLOTS_ALL, 0x76},
    {"ex_ret_ops", PMU_SLOTS_RETIRED, 0xc1},
    {"de_src_op_disp.all", PMU_SLOTS_ISSUED, 0x7aa},
    {"de_no_dispatch_per_slot.no_ops_from_frontend", PMU_SLOTS_FRONTEND, 0x1000001a0},
    {"de_no_dispatch_per_slot.backend_stalls", PMU_SLOTS_BACKEND, 0x100001ea0},
    {0},
};

static const struct term *terms_of_core(const struct pmu_machine *machine, unsigned core)
{
    for (size_t way = 0; way < G_N_ELEMENTS(published); way++) {
        const struct term *term = published[way];
        while (term->name && sysfs_event_exists(machine, machine->cores[core].name, term->name))
            term++;
        if (!term->name)
            return published[way];
    }
    return NULL;
}

static void add_term(const struct pmu_machine *machine, unsigned core, const struct term *term,
                     unsigned group, GArray *events)
{
    const char *pmu = machine->cores[core].name;
    struct pmu_event event = {.encoding = {PERF_TYPE_RAW, term->config},
                              .group = group,
                              .optional = true,
                              .slot_part = term->part};
    if (term->config) {
        event.slots_each = term->part == PMU_SLOTS_ALL ? pmu_amd_slots(&machine->cpu) : 1;
    } else {
        sysfs_event_encode(machine, pmu, term->name, &event, NULL);
        event.slots_each = (uint32_t)sysfs_event_scale(machine, pmu, term->name);
    }
    g_strlcpy(event.name, term->name, sizeof(event.name));
    g_array_append_val(events, event);
}

/* Returns why they cannot be had, or NULL. */
static const char *find_events(const struct pmu_machine *machine, bool system_wide, unsigned group,
                               GArray *found)
{
    bool is_amd = pmu_vendor_of(&machine->cpu) == PMU_VENDOR_AMD;
    for (unsigned core = 0; core < machine->core_count; core++) {
        const struct term *term =
            pmu_amd_slots(&machine->cpu) ? amd_terms : terms_of_core(machine, core);
        if (!term)
            return is_amd ? "AMD's CPUs have such events only from Zen 4 on"
                          : "the kernel publishes no such events for this CPU";
        for (; term->name; term++)
            add_term(machine, core, term, group + core, found);
    }
    for (guint i = 0; !is_amd && !system_wide && i < found->len; i++)
        if (g_array_index(found, struct pmu_event, i).encoding.config & INTEL_ANY_THREAD)
            return "with Hyper-Threading on, this CPU counts its slots only for both threads of a "
                   "core together; use -a, or turn Hyper-Threading off";
    return NULL;
}

/* The slots are mostly a multiple of the cycles, and then need no counter of their own. */
static bool lend_cycles(const struct pmu_machine *machine, const struct pmu_event *slots,
                        GArray *events)
{
    if (slots->slot_part != PMU_SLOTS_ALL || slots->one_core_type ||
        pmu_natural_role(&machine->cpu, &slots->encoding) != PMU_ROLE_CYCLES)
        return false;
    for (guint i = 0; i < events->len; i++) {
        struct pmu_event *event = &g_array_index(events, struct pmu_event, i);
        if (event->optional && event->role == PMU_ROLE_CYCLES) {
            event->slot_part = PMU_SLOTS_ALL;
            event->slots_each = slots->slots_each;
            return true;
        }
    }
    return false;
}

bool pmu_topdown_add(const struct pmu_machine *machine, bool system_wide, GArray *events,
                     GError **error)
{
    g_autoptr(GArray) found = g_array_new(false, false, sizeof(struct pmu_event));
    const char *lacking = find_events(machine, system_wide, events->len + 1, found);
    if (lacking || found->len == 0) {
        struct pmu_event none = {"top-down events", .encoding = {PERF_TYPE_RAW}, .optional = true,
                                 .lacking = lacking, .slot_part = PMU_SLOTS_ALL};
        g_array_append_val(g_array_set_size(found, 0), none);
    }
    for (guint i = 0; i < found->len; i++)
        if (!lend_cycles(machine, &g_array_index(found, struct pmu_event, i), events))
            g_array_append_val(events, g_array_index(found, struct pmu_event, i));

    if (events->len > PMU_MAX_EVENTS)
        g_set_error(error, PMU_ERROR, PMU_ERROR_SYNTAX,
                    "with those of --topdown, there are more than %d events", PMU_MAX_EVENTS);
    return events->len <= PMU_MAX_EVENTS;
}
