#include "profiler/output/text/text_interval.h"

#include <math.h>

#include "base/readable.h"
#include "base/safe_text.h"
#include "base/time_units.h"
#include "profiler/analysis/model/counter_totals.h"
#include "profiler/output/text/terminal.h"

enum {
    COUNT_WIDTH = 14
};

static int width_of(const struct pmu_planned *planned)
{
    return (int)MAX(strlen(planned->event.name), COUNT_WIDTH);
}

static void print_heading(FILE *stream, const PmuPlan *plan)
{
    fprintf(stream, "%9s", "seconds");
    for (size_t i = 0; i < plan->count; i++) {
        g_autofree char *name = safe_text(plan->events[i].event.name);
        if (!plan->events[i].problem)
            fprintf(stream, "  %*s ", width_of(&plan->events[i]), name);
    }
    fprintf(stream, " (%s* scaled, - not counted)\n",
            plan->backend->simulated ? "simulated; " : "");
}

void text_interval_print(FILE *stream, const PmuPlan *plan, uint64_t elapsed_ns,
                         const struct pmu_totals *before, const struct pmu_totals *after,
                         bool is_first)
{
    if (is_first)
        print_heading(stream, plan);

    /* One write, since the command shares the stream. */
    g_autoptr(GString) line = g_string_new(NULL);
    g_string_printf(line, "%9.3f", time_in_seconds(elapsed_ns));
    for (size_t i = 0; i < plan->count; i++) {
        const struct pmu_planned *planned = &plan->events[i];
        bool one_core_type = planned->event.one_core_type;
        struct meta_counter about = {.type = planned->event.encoding.type,
                                     .one_core_type = one_core_type,
                                     .core_types = one_core_type ? planned->core_types : 0,
                                     .slot_part = planned->event.slot_part};
        struct count count = counter_total_between(before, after, i, &about);
        if (!planned->problem)
            g_string_append_printf(line, "  %*s%c", width_of(planned),
                                   count.known ? readable_count((uint64_t)llround(count.value)).text
                                               : "-",
                                   count.scaled ? '*' : ' ');
    }
    fprintf(stream, "%s\n", g_strchomp(line->str));
}
