#include "profiler/host/event_list.h"

#include <inttypes.h>

#include "pmu/events/libpfm.h"
#include "pmu/events/portable.h"
#include "pmu/events/resolve.h"
#include "pmu/events/sysfs_event.h"
#include "pmu/planning/periods.h"
#include "pmu/probe.h"

enum {
    MOST_TRIED = 100, /* each takes about 10 ms */
};

struct candidates {
    char *pattern;
    GPtrArray *names;
    GHashTable *descriptions; /* by name; NULL where libpfm4 has none */
};

static struct candidates candidates_new(const char *pattern)
{
    g_autofree char *lower = g_ascii_strdown(pattern ? pattern : "", -1);
    char *glob = strpbrk(lower, "*?") ? g_strdup(lower) : g_strconcat("*", lower, "*", NULL);
    return (struct candidates){g_strdelimit(glob, ".", ':'), g_ptr_array_new_with_free_func(g_free),
                               g_hash_table_new(g_str_hash, g_str_equal)};
}

static void candidates_clear(struct candidates *found)
{
    g_hash_table_unref(found->descriptions);
    g_ptr_array_unref(found->names);
    g_free(found->pattern);
}

static bool matches(const struct candidates *found, const char *name)
{
    g_autofree char *lower = g_strdelimit(g_ascii_strdown(name, -1), ".", ':');
    return g_pattern_match_simple(found->pattern, lower);
}

static void add_candidate(struct candidates *found, const char *name, const char *description)
{
    if (g_hash_table_contains(found->descriptions, name))
        return;
    g_ptr_array_add(found->names, g_strdup(name));
    g_hash_table_insert(found->descriptions, found->names->pdata[found->names->len - 1],
                        (void *)description);
}

static void consider(void *found, const char *name, const char *description)
{
    if (matches(found, name))
        add_candidate(found, name, description);
}

static void consider_portable(struct candidates *found, const struct pmu_portable *event)
{
    g_auto(GStrv) aliases = g_strsplit(event->aliases, " ", -1);
    bool wanted = matches(found, event->name);
    for (char **alias = aliases; *alias; alias++)
        wanted |= matches(found, *alias);
    if (wanted)
        add_candidate(found, event->name, NULL);
}

static struct value hex_cell(Table *table, uint64_t config)
{
    return table_take_text(table, g_strdup_printf("0x%" PRIx64, config));
}

static struct value fixed_cell(int counter)
{
    return counter < 0 ? NULL_VALUE : integer_value(counter);
}

/* Sets `counts` to whether it does, or to null if that is not known. NULL after an error. */
static char *try_event(const PmuPlan *plan, bool may_run, struct value *counts, GError **error)
{
    struct probe_result result;
    *counts = integer_value(false);
    if (plan->events[0].problem)
        return g_strdup_printf("no: %s", plan->events[0].problem);
    unsigned core_types = plan->events[0].core_types;
    if (!may_run || !pmu_probe_may_run_on(&plan->backend->machine, core_types)) {
        *counts = NULL_VALUE;
        return g_strdup("opens; not tried");
    }
    if (!pmu_probe(plan, (struct probe_options){PROBE_MIXED, false, core_types}, &result, error))
        return NULL;
    *counts = integer_value(result.totals.values[0] > 0);
    if (result.totals.running[0] == 0)
        return g_strdup("no: something else has the PMU");
    if (counts->integer && plan->events[0].event.one_core_type)
        return g_strdup_printf("counts, only on %s",
                               plan->backend->machine.cores[g_bit_nth_lsf(core_types, -1)].name);
    return g_strdup(counts->integer ? "counts" : "opens, but counted nothing");
}

static bool add_host_row(Table *table, const struct pmu_backend *backend, const char *name,
                         const char *description, GError **error)
{
    const struct pmu_machine *machine = &backend->machine;
    g_autoptr(GArray) events = pmu_events_new();
    if (!pmu_resolve(machine, name, events, NULL))
        return true; /* libpfm4 lists some that need further parameters */
    struct pmu_event *event = &g_array_index(events, struct pmu_event, 0);
    event->optional = true;

    g_autoptr(PmuPlan) plan = pmu_plan_new(backend, &(struct pmu_plan_request){events}, error);
    struct value counts;
    char *status = plan ? try_event(plan, table->row_count < MOST_TRIED, &counts, error) : NULL;
    if (!status)
        return false;

    uint64_t config = event->encoding.config;
    const struct pmu_generation *generation = pmu_generation_of(&machine->cpu);
    bool has_code = event->encoding.type == PERF_TYPE_RAW ||
                    (event->encoding.type == PERF_TYPE_HARDWARE &&
                     (sysfs_event_of_role(machine, 0, event->role, &config) ||
                      (generation && pmu_generation_code(generation, event->role, &config))));
    const struct value cells[] = {
        table_take_text(table, g_strdup(event->role == PMU_ROLE_CLOCK ? "timer" : name)),
        integer_value((int64_t)pmu_default_period(machine, event, PMU_USUAL_TIMER_PERIOD_NS)),
        has_code ? hex_cell(table, config) : NULL_VALUE,
        fixed_cell(plan->events[0].fixed_counter),
        counts,
        table_take_text(table, status),
        table_take_text(table, g_strdup(description ? description : plan->events[0].meaning)),
    };
    table_add_row(table, cells);
    return true;
}

Table *event_list_of_host(const struct pmu_backend *backend, const char *pattern, GError **error)
{
    static const struct column columns[] = {
        {"event", UNIT_TEXT},    {"interval", UNIT_COUNT},
        {"encoding", UNIT_TEXT}, {"fixed_counter", UNIT_ID},
        {"counts", UNIT_FLAG},   {"status", UNIT_TEXT},
        {"meaning", UNIT_TEXT},  {0},
    };
    struct candidates found = candidates_new(pattern);
    consider_portable(&found, pmu_portable_find("timer"));
    for (const struct pmu_portable *event = pmu_portables; event->name; event++)
        consider_portable(&found, event);

    g_autoptr(GPtrArray) from_sysfs = g_ptr_array_new_with_free_func(g_free);
    if (pattern) {
        libpfm_visit(backend->machine.libpfm_pmu, consider, &found);
        sysfs_event_list_names(&backend->machine, from_sysfs);
    }
    for (guint i = 0; i < from_sysfs->len; i++)
        consider(&found, from_sysfs->pdata[i], NULL);

    Table *table = table_new_stored(columns);
    for (guint i = 0; table && i < found.names->len; i++)
        if (!add_host_row(table, backend, found.names->pdata[i],
                          g_hash_table_lookup(found.descriptions, found.names->pdata[i]), error))
            g_clear_pointer(&table, table_free);
    candidates_clear(&found);
    return table;
}

static void add_generation_row(Table *table, const struct pmu_generation *generation,
                               const char *name, const char *description)
{
    const struct pmu_cpu cpu = pmu_generation_example(generation);
    const struct pmu_portable *portable = pmu_portable_find(name);
    struct pmu_event event = {0};
    uint64_t config = 0;
    bool offered;

    if (portable) {
        event.encoding = (struct pmu_encoding){portable->type, portable->config};
        offered = pmu_generation_code(generation, portable->role, &config);
    } else {
        offered = libpfm_encode(generation->libpfm_pmu, name, &event.encoding, NULL);
        event.encoding.type = PERF_TYPE_RAW;
        config = event.encoding.config;
    }
    const char *known_meaning = offered ? description : "not offered";
    const struct value cells[] = {
        table_take_text(table, g_strdup(name)),
        text_value(generation->name),
        offered ? hex_cell(table, config) : NULL_VALUE,
        fixed_cell(offered ? pmu_fixed_counter(&cpu, &event.encoding) : -1),
        table_take_text(table, known_meaning ? g_strdup(known_meaning) : pmu_meaning(&cpu, &event)),
    };
    table_add_row(table, cells);
}

Table *event_list_of_generations(const GPtrArray *generations, const char *pattern)
{
    static const struct column columns[] = {
        {"event", UNIT_TEXT},       {"cpu", UNIT_TEXT},     {"encoding", UNIT_TEXT},
        {"fixed_counter", UNIT_ID}, {"meaning", UNIT_TEXT}, {0},
    };
    struct candidates found = candidates_new(pattern);
    for (const struct pmu_portable *event = pmu_portables; event->name; event++)
        if (event->role && event->type == PERF_TYPE_HARDWARE)
            consider_portable(&found, event);
    for (guint i = 0; pattern && i < generations->len; i++)
        libpfm_visit(((struct pmu_generation *)generations->pdata[i])->libpfm_pmu, consider,
                     &found);

    Table *table = table_new_stored(columns);
    for (guint row = 0; row < found.names->len; row++)
        for (guint i = 0; i < generations->len; i++)
            add_generation_row(table, generations->pdata[i], found.names->pdata[row],
                               g_hash_table_lookup(found.descriptions, found.names->pdata[row]));
    candidates_clear(&found);
    return table;
}
