/* The page of one trace: which series it has, and how finely. */
#include "base/time_units.h"
#include "profiler/analysis/findings/findings.h"
#include "profiler/analysis/model/counter_totals.h"
#include "profiler/analysis/model/time_bins.h"
#include "profiler/analysis/tables/table_kind.h"
#include "profiler/analysis/views/function_cpi.h"
#include "profiler/output/export/json.h"
#include "profiler/output/page/page_code.h"
#include "profiler/output/page/page_locks.h"
#include "profiler/output/page/page_waits.h"

enum {
    MOST_CELLS = 1500000,
    MOST_STEPS = 5000, /* when there are more events than that */
    FEWEST_STEPS = 50,
    MOST_MARKS = 5000,
};

struct planned {
    struct page_series series;
    struct cell_request request;
};

static void planned_clear(void *planned)
{
    g_clear_pointer(&((struct planned *)planned)->series.cells, g_array_unref);
}

static uint32_t leaf_of(void *tree, uint32_t stack, uint32_t index, double weight)
{
    return frame_tree_leaf(tree, stack);
}

static json_t *plan_series(GArray *plan, const char *name, double unit, struct cell_request request)
{
    request.unit = unit;
    return json_integer(PROFILE_ADD(
        plan, (struct planned){{name, unit, NULL, request.subject == leaf_of}, request}));
}

/* Samples of one period are simply counted, which takes a byte each. */
static double sample_unit(const struct source *source)
{
    return source->sampled.own ? source->weight / (double)MAX(source->period, 1) : source->weight;
}

/* A source is the sum of some series. The timer's two come first, and wall follows wait. */
static json_t *plan_source(const Profile *profile, GArray *plan, struct cell_request request)
{
    const struct source *source = profile_source(profile, request.selection.source);
    static const enum row_part own_parts[] = {[SOURCE_SAMPLED] = ROWS_SAMPLES,
                                              [SOURCE_WAIT] = ROWS_BLOCKED,
                                              [SOURCE_WALL] = ROWS_RUNNABLE,
                                              [SOURCE_FAULTS] = ROWS_FAULTS};
    static const char *const names[] = {[ROWS_SAMPLES] = "samples",
                                        [ROWS_BLOCKED] = "blocked",
                                        [ROWS_RUNNABLE] = "runnable",
                                        [ROWS_FAULTS] = "faults"};
    request.part = own_parts[source->kind];
    double unit = source->kind == SOURCE_FAULTS ? 1 : 1e-9;
    json_t *parts =
        source->kind == SOURCE_WALL ? json_pack("[i, i, i]", 0, 1, plan->len - 1) : json_array();
    json_array_append_new(
        parts, plan_series(plan, names[request.part],
                           source->kind == SOURCE_SAMPLED ? sample_unit(source) : unit, request));
    request.part = ROWS_GAPS;
    if (request.selection.source == TIMER_SOURCE)
        json_array_append_new(parts, plan_series(plan, "unsampled", 1e-9, request));
    return json_pack("{s:o, s:b, s:b, s:o}", "name", json_text(source->name), "inSeconds",
                     source->in_seconds, "isCounter",
                     source->kind == SOURCE_SAMPLED && !source->in_seconds, "parts", parts);
}

static bool gather_at(const Profile *profile, GArray *plan, uint64_t resolution, size_t room,
                      GError **error)
{
    for (guint i = 0; i < plan->len; i++) {
        struct planned *planned = &g_array_index(plan, struct planned, i);
        planned_clear(planned);
        planned->series.cells =
            page_cells_gather(profile, &planned->request, resolution, room, error);
        if (!planned->series.cells)
            return false;
        room -= planned->series.cells->len;
    }
    return true;
}

/* The finest resolution at which all fits, or 0 on an error. */
static uint64_t gather(const Profile *profile, GArray *plan, struct span span, GError **error)
{
    g_autoptr(GError) wrong = NULL;
    uint64_t resolution = CELLS_FINEST_NS;
    for (size_t steps = MOST_STEPS, room = MOST_CELLS;
         !gather_at(profile, plan, resolution, room, &wrong); steps /= 4) {
        if (wrong) {
            g_propagate_error(error, g_steal_pointer(&wrong));
            return 0;
        }
        resolution =
            time_bins_over(profile, span, MAX(steps, FEWEST_STEPS), 2 * CELLS_FINEST_NS).width;
        room = steps > FEWEST_STEPS ? room : SIZE_MAX;
    }
    return resolution;
}

static json_t *seconds(uint64_t nanoseconds)
{
    return json_real(time_in_seconds(nanoseconds));
}

static void describe_tasks(const Profile *profile, json_t *description)
{
    json_t *processes = json_array();
    json_t *threads = json_array();
    for (guint i = 0; i < profile->tasks.processes->len; i++)
        json_array_append_new(
            processes, json_pack("{s:o, s:I, s:o}", "name", json_text(ranked_name(profile, i)),
                                 "pid", (json_int_t)profile_process(profile, i)->pid, "command",
                                 json_text(profile_process(profile, i)->command_line)));
    for (guint i = 0; i < profile->tasks.threads->len; i++) {
        const struct profile_thread *thread = profile_thread(profile, i);
        json_array_append_new(threads,
                              json_pack("{s:o, s:I, s:i}", "name",
                                        json_text(thread->tid ? thread->name : ""), "tid",
                                        (json_int_t)thread->tid, "process", thread->process));
    }
    json_object_update_new(description,
                           json_pack("{s:o, s:o}", "processes", processes, "threads", threads));
}

static void describe_moments(const Profile *profile, json_t *description)
{
    json_t *marks = json_array();
    json_t *lost = json_array();
    for (guint i = 0; i < MIN(profile->marking.marks->len, MOST_MARKS); i++) {
        const struct mark *mark = profile_mark(profile, i);
        json_array_append_new(marks, json_pack("{s:o, s:o, s:o}", "text", json_text(mark->text),
                                               "from", seconds(mark->time), "until",
                                               seconds(MIN(mark->end, profile->extent.end))));
    }
    for (guint i = 0; i < profile->sampling.lost_spans->len; i++) {
        struct span span = g_array_index(profile->sampling.lost_spans, struct span, i);
        json_array_append_new(lost, json_pack("[o, o]", seconds(span.from), seconds(span.until)));
    }
    json_object_update_new(description, json_pack("{s:o, s:i, s:o}", "marks", marks, "markCount",
                                                  profile->marking.marks->len, "lost", lost));
}

static bool has_stacks(const Profile *profile, uint32_t source)
{
    for (guint i = 0; i < profile->sampling.samples->len; i++)
        if (profile_sample(profile, i)->source == source && profile_sample(profile, i)->has_stack)
            return true;
    return false;
}

static json_t *describe_cpi(const Profile *profile)
{
    int cycles = counter_with_role(profile, PMU_ROLE_CYCLES);
    int instructions = counter_with_role(profile, PMU_ROLE_INSTRUCTIONS);
    if (!function_cpi_is_possible(profile) || !profile_counter(profile, (size_t)cycles)->source ||
        !profile_counter(profile, (size_t)instructions)->source)
        return json_null();
    uint32_t over = profile_counter(profile, (size_t)cycles)->source;
    uint32_t under = profile_counter(profile, (size_t)instructions)->source;
    return json_pack("{s:i, s:i, s:i, s:b}", "cycles", over, "instructions", under, "leastSamples",
                     CPI_LEAST_SAMPLES, "hasStacks",
                     has_stacks(profile, over) && has_stacks(profile, under));
}

/* In the words of the command line; empty for the whole trace. */
static json_t *describe_part(const struct selection *selection)
{
    g_autoptr(GString) text = g_string_new(NULL);
    if (selection->range.until)
        g_string_append_printf(text, " --range %gs %gs", time_in_seconds(selection->range.from),
                               time_in_seconds(selection->range.until));
    if (selection->process)
        g_string_append_printf(text, " --process %s", selection->process);
    if (selection->pid >= 0)
        g_string_append_printf(text, " --pid %d", selection->pid);
    if (selection->tid >= 0)
        g_string_append_printf(text, " --tid %d", selection->tid);
    if (selection->filter)
        g_string_append_printf(text, " --filter %s", selection->filter->text);
    return json_text(text->str);
}

/* Null unless the trace is from `stat`, and has nothing else. */
static json_t *describe_totals(const Profile *profile, const struct selection *selection)
{
    if (!profile->recording.counting_only)
        return json_null();
    g_autoptr(Table) rows = table_kind_find("counters", NULL)->build(profile, selection);
    json_t *totals = json_array();
    for (size_t row = 0; row < rows->row_count; row++) {
        struct value count = table_cell_named(rows, row, "count");
        json_array_append_new(
            totals,
            json_pack("{s:o, s:o, s:o}", "event",
                      json_text(table_cell_named(rows, row, "event").text), "count",
                      count.type == VALUE_NULL ? json_null() : json_real(table_value_number(count)),
                      "note", json_text(table_cell_named(rows, row, "note").text)));
    }
    return totals;
}

/* Null if the command did not fail. */
static json_t *describe_failure(const Profile *profile)
{
    int32_t status = profile_failure_status(profile);
    return status == 0 ? json_null()
                       : json_pack("{s:i, s:o}", "status", status, "signal",
                                   json_text(status > 128 ? g_strsignal(status - 128) : NULL));
}

static json_t *describe(const Profile *profile, const struct selection *selection,
                        uint64_t resolution)
{
    g_autoptr(Assessment) assessment = findings_assess(profile, NULL);
    struct span span = time_bins_over(profile, selection_span(selection), 1, 1).span;
    json_t *description = json_pack(
        "{s:o, s:o, s:o, s:o, s:b, s:o, s:o, s:i, s:o}", "summary",
        json_summary(profile, assessment), "from", seconds(span.from), "until", seconds(span.until),
        "resolution", seconds(resolution), "isBinned", resolution != CELLS_FINEST_NS, "part",
        describe_part(selection), "totals", describe_totals(profile, selection), "firstSource",
        selection->source, "cpi", describe_cpi(profile));
    json_object_update_new(description,
                           json_pack("{s:f, s:o, s:b, s:b}", "period",
                                     profile_source(profile, TIMER_SOURCE)->weight, "failure",
                                     describe_failure(profile), "hasWakers", profile->tells.wakers,
                                     "hasAllWaits", profile->tells.waits && !selection->filter));
    describe_tasks(profile, description);
    describe_moments(profile, description);
    return description;
}

GBytes *page_of_trace(const Profile *profile, const struct selection *selection, bool with_source,
                      GError **error)
{
    g_auto(FrameTree) tree = frame_tree_new();
    g_auto(PageLocks) locks = page_locks_new(profile);
    g_autoptr(GArray) plan = g_array_new(false, false, sizeof(struct planned));
    g_array_set_clear_func(plan, planned_clear);
    frame_tree_use(&tree, profile);
    g_auto(PageWaits) waits = page_waits_new(&tree, &locks.locks);

    json_t *sources = json_array();
    struct cell_request request = {*selection, .subject = leaf_of, &tree};
    for (request.selection.source = 0; request.selection.source < profile->sampling.sources->len;
         request.selection.source++)
        json_array_append_new(sources, plan_source(profile, plan, request));
    request.selection.source = profile_source_of_kind(profile, SOURCE_WAIT);
    if (request.selection.source)
        json_decref(
            plan_series(plan, "waits", 1e-9,
                        (struct cell_request){request.selection, ROWS_BLOCKED, page_waits_story,
                                              &waits, .start = page_waits_start}));
    request.selection.whole_waits = true;
    if (locks.locks.locks->len > 0) {
        json_decref(plan_series(
            plan, "waiters", 1e-9,
            (struct cell_request){request.selection, ROWS_BLOCKED, page_locks_waiter, &locks}));
        json_decref(plan_series(
            plan, "wakers", 1e-9,
            (struct cell_request){request.selection, ROWS_BLOCKED, page_locks_waker, &locks}));
    }
    uint64_t resolution = gather(profile, plan, selection_span(selection), error);
    if (!resolution) {
        json_decref(sources);
        return NULL;
    }

    json_t *description = describe(profile, selection, resolution);
    json_object_set_new(description, "sources", sources);
    page_locks_describe(&locks, &tree, description);
    page_waits_describe(&waits, description);
    page_code_describe(profile, *selection, with_source, description);
    g_autofree struct page_series *series = g_new(struct page_series, plan->len);
    for (guint i = 0; i < plan->len; i++)
        series[i] = g_array_index(plan, struct planned, i).series;
    return page_assemble(description, &tree, series, plan->len);
}
