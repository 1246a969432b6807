#include "profiler/output/export/firefox.h"

#include "config.h"
#include "profiler/analysis/views/timeline.h"
#include "profiler/output/export/firefox_tables.h"
#include "profiler/output/export/json_pieces.h"

enum {
    PROCESSED_VERSION = 47,
    GECKO_VERSION = 27,
    PHASE_INSTANT = 0,
    PHASE_INTERVAL = 1,
};

struct writer {
    const Profile *profile;
    const struct selection *selection;
    GArray *samples, *waits;
    GPtrArray **marks; /* by thread; NULL for one that has none */
    GString *text;
};

static double in_ms(uint64_t nanoseconds)
{
    return (double)nanoseconds / 1e6;
}

static json_t *ms_or_null(uint64_t time)
{
    return time == NO_TIME ? json_null() : json_real(in_ms(time));
}

static json_t *categories(void)
{
    static const char *const looks[FIREFOX_CATEGORIES][2] = {
        [FRAME_NATIVE] = {"Native", "yellow"},      [FRAME_KERNEL] = {"Kernel", "orange"},
        [FRAME_GENERATED] = {"Generated", "green"}, [FRAME_INTERPRETED] = {"Script", "blue"},
        [FRAME_MARKER] = {"Other", "grey"},         [FIREFOX_WAIT] = {"Wait", "purple"}};
    json_t *list = json_array();
    for (size_t i = 0; i < G_N_ELEMENTS(looks); i++)
        json_array_append_new(list, json_pack("{s:s, s:s, s:[s]}", "name", looks[i][0], "color",
                                              looks[i][1], "subcategories", "Other"));
    return list;
}

static json_t *field(const char *key, const char *label)
{
    return json_pack("{s:s, s:s, s:s, s:b}", "key", key, "label", label, "format", "unique-string",
                     "searchable", true);
}

static json_t *marker_schemas(void)
{
    return json_pack("[{s:s, s:s, s:[s, s], s:[o, o]}, {s:s, s:[s, s, s], s:[]}]", "name", "Wait",
                     "tableLabel", "{marker.data.kind}", "display", "marker-chart", "marker-table",
                     "data", field("kind", "Kind"), field("waker", "Woken by"), "name", "Mark",
                     "display", "marker-chart", "marker-table", "timeline-overview", "data");
}

static json_t *entry(const char *label, const char *value)
{
    return json_pack("{s:s, s:s, s:o}", "label", label, "format", "string", "value",
                     json_text(value));
}

/* The viewer shows these in its "Profile Info". */
static json_t *doubts(const struct source *source, const Assessment *assessment)
{
    json_t *entries = json_pack("[o, o]", entry("Weights", source->name),
                                entry("Verdict", assessment_verdict_name(assessment->verdict)));
    for (guint i = 0; i < assessment->findings->len; i++) {
        const struct finding *finding = assessment->findings->pdata[i];
        json_array_append_new(entries, entry(finding->code, finding->message));
    }
    return json_pack("[{s:s, s:o}]", "label", PACKAGE_STRING, "entries", entries);
}

static json_t *describe(const Profile *profile, const Assessment *assessment,
                        const struct selection *selection)
{
    const struct source *source = profile_source(profile, selection->source);
    uint64_t period = profile_source(profile, TIMER_SOURCE)->period;
    g_autofree char *product =
        g_strconcat(profile->recording.command ? profile->recording.command : "trace",
                    profile->recording.simulated ? " (simulated)" : "", NULL);
    json_t *meta = json_pack(
        "{s:i, s:i, s:o, s:f, s:f, s:i, s:i, s:b, s:b, s:b, s:b, s:o, s:o, s:o}", "version",
        GECKO_VERSION, "preprocessedProfileVersion", PROCESSED_VERSION, "product",
        json_text(product), "interval", period ? in_ms(period) : 1.0, "startTime",
        (double)(profile->file.header.start_time - ETL_FILETIME_OF_UNIX_EPOCH) / 1e4, "processType",
        0, "stackwalk", 1, "symbolicated", true, "symbolicationNotSupported", true,
        "sourceCodeIsNotOnSearchfox", true, "keepProfileThreadOrder", true, "categories",
        categories(), "markerSchema", marker_schemas(), "extra", doubts(source, assessment));
    if (profile->machine.cpu)
        json_object_set_new(meta, "CPUName", json_text(profile->machine.cpu));
    if (source->in_seconds)
        json_object_set_new(
            meta, "sampleUnits",
            json_pack("{s:s, s:s, s:s}", "time", "ms", "eventDelay", "ms", "threadCPUDelta", "µs"));
    return meta;
}

/* A module that only others used may tell of them, so it keeps just its place in the list. */
static json_t *libraries(const Profile *profile, const bool *is_used)
{
    json_t *list = json_array();
    for (guint i = 0; i < profile->code.modules->len; i++) {
        const struct profile_module *module = profile_module(profile, is_used[i] ? i : 0);
        json_array_append_new(
            list, json_pack("{s:o, s:o, s:o, s:o, s:s, s:o, s:n}", "name", json_text(module->name),
                            "path", json_text(module->path), "debugName", json_text(module->name),
                            "debugPath", json_text(module->path), "breakpadId", "", "codeId",
                            json_text(module->build_id), "arch"));
    }
    return list;
}

static void put_samples(const struct writer *writer, struct timeline rows, FirefoxCode *code)
{
    bool in_seconds = profile_source(writer->profile, writer->selection->source)->in_seconds;
    FirefoxTable *table =
        firefox_table_new(in_seconds ? "stack time weight threadCPUDelta" : "stack time weight");
    for (const struct timeline_row *row = rows.begin; row < rows.end; row++)
        firefox_table_add(table, "%u|%.6f|%.15g|%.0f", firefox_code_stack(code, row->stack),
                          in_ms(row->from), row->weight * (in_seconds ? 1e3 : 1),
                          row->part == ROWS_SAMPLES ? row->weight * 1e6 : 0);
    firefox_table_finish(table, "samples",
                         in_seconds ? "\"weightType\":\"tracing-ms\","
                                    : "\"weightType\":\"samples\",",
                         writer->text);
}

static char *name_waker(const Profile *profile, const struct stint *stint)
{
    const struct wake *wake = profile_wake(profile, stint->wake);
    const struct profile_thread *thread = profile_thread(profile, wake->thread);
    if (!wake->thread || profile_process(profile, thread->process)->is_redacted)
        return g_strdup(wake->in_interrupt ? "an interrupt" : "unknown");
    return g_strdup_printf("%s %u", thread->name, thread->tid);
}

static void add_wait(const Profile *profile, const struct timeline_row *row, FirefoxCode *code,
                     FirefoxTable *markers)
{
    const struct stint *stint = profile_stint(profile, row->index);
    g_autofree char *waker = name_waker(profile, stint);
    const char *kind = waiting_kind_name(stint->kind);
    g_autofree char *name = g_strconcat("Blocked: ", kind, NULL);
    firefox_table_add(
        markers,
        "%u|%.6f|%.6f|%d|%d|{\"type\":\"Wait\",\"kind\":%u,\"waker\":%u,\"cause\":{\"stack\":%u}}",
        firefox_code_string(code, name), in_ms(row->from), in_ms(row->until), PHASE_INTERVAL,
        FIREFOX_WAIT, firefox_code_string(code, kind), firefox_code_string(code, waker),
        firefox_code_stack(code, row->stack));
}

static void put_markers(const struct writer *writer, uint32_t thread, FirefoxCode *code)
{
    FirefoxTable *markers = firefox_table_new("name startTime endTime phase category data");
    struct timeline waits = timeline_of_thread(writer->waits, thread);
    for (const struct timeline_row *row = waits.begin; row < waits.end; row++)
        add_wait(writer->profile, row, code, markers);
    for (guint i = 0; writer->marks[thread] && i < writer->marks[thread]->len; i++) {
        const struct mark *mark = writer->marks[thread]->pdata[i];
        firefox_table_add(markers, "%u|%.6f|%.6f|%d|%d|{\"type\":\"Mark\"}",
                          firefox_code_string(code, mark->text), in_ms(mark->time),
                          in_ms(MIN(mark->end, writer->profile->extent.end)),
                          mark->is_span ? PHASE_INTERVAL : PHASE_INSTANT, FRAME_MARKER);
    }
    firefox_table_finish(markers, "markers", "", writer->text);
}

/* The viewer joins threads by pid, so a process whose pid an earlier one had gets a suffix. */
static char *distinct_pid(const Profile *profile, uint32_t index, GHashTable *first_with_pid)
{
    void *pid = GUINT_TO_POINTER(profile_process(profile, index)->pid);
    if (!g_hash_table_contains(first_with_pid, pid))
        g_hash_table_insert(first_with_pid, pid, GUINT_TO_POINTER(index));
    return GPOINTER_TO_UINT(g_hash_table_lookup(first_with_pid, pid)) == index
               ? g_strdup_printf("%u", GPOINTER_TO_UINT(pid))
               : g_strdup_printf("%u.%u", GPOINTER_TO_UINT(pid), index);
}

static void put_thread(const struct writer *writer, uint32_t index, const char *pid,
                       bool *used_modules)
{
    const Profile *profile = writer->profile;
    const struct profile_thread *thread = profile_thread(profile, index);
    const struct profile_process *process = profile_process(profile, thread->process);
    json_append_open(
        writer->text,
        json_pack("{s:o, s:I, s:b, s:f, s:o, s:s, s:o, s:s, s:f, s:o, s:[]}", "name",
                  json_text(*thread->name ? thread->name : process->name), "tid",
                  (json_int_t)thread->tid, "isMainThread", thread->tid == process->pid,
                  "registerTime", in_ms(profile_life(profile, thread->start, thread->end).from),
                  "unregisterTime", ms_or_null(thread->end), "pid", pid, "processName",
                  json_text(process->name), "processType", "default", "processStartupTime",
                  in_ms(profile_life(profile, process->start, process->end).from),
                  "processShutdownTime", ms_or_null(process->end), "pausedRanges"));
    FirefoxCode *code = firefox_code_new(profile, used_modules);
    put_samples(writer, timeline_of_thread(writer->samples, index), code);
    put_markers(writer, index, code);
    firefox_code_finish(code, writer->text);
    g_string_append(writer->text, "},");
}

static void gather_marks(struct writer *writer)
{
    const Profile *profile = writer->profile;
    const struct selection *selection = writer->selection;
    struct span span = selection_span(selection);
    for (guint i = 0; i < profile->marking.marks->len; i++) {
        struct mark *mark = profile_mark(profile, i);
        if (mark->end < span.from || mark->time >= span.until ||
            profile_process_of(profile, mark->thread)->is_redacted ||
            (selection->tid >= 0 &&
             profile_thread(profile, mark->thread)->tid != (uint32_t)selection->tid))
            continue;
        if (!writer->marks[mark->thread])
            writer->marks[mark->thread] = g_ptr_array_new();
        g_ptr_array_add(writer->marks[mark->thread], mark);
    }
}

static bool has_rows(const GArray *rows, uint32_t thread)
{
    struct timeline own = timeline_of_thread(rows, thread);
    return own.begin < own.end;
}

GBytes *firefox_build(const Profile *profile, const Assessment *assessment,
                      const struct selection *selection, GError **error)
{
    struct selection blocked = *selection;
    blocked.source = profile_source_of_kind(profile, SOURCE_WAIT);
    g_autoptr(GArray) samples = timeline_gather(profile, selection, error);
    g_autoptr(GArray) waits = samples && blocked.source
                                  ? timeline_gather(profile, &blocked, error)
                                  : g_array_new(false, false, sizeof(struct timeline_row));
    if (!samples || !waits)
        return NULL;
    g_autofree GPtrArray **marks = g_new0(GPtrArray *, profile->tasks.threads->len);
    g_autofree bool *used_modules = g_new0(bool, profile->code.modules->len);
    g_autoptr(GHashTable) first_with_pid = g_hash_table_new(NULL, NULL);
    struct writer writer = {profile, selection, samples, waits, marks, g_string_new(NULL)};
    gather_marks(&writer);

    json_append_open(writer.text,
                     json_pack("{s:o}", "meta", describe(profile, assessment, selection)));
    g_string_append(writer.text, "\"threads\":[");
    for (guint i = 0; i < profile->tasks.threads->len; i++) {
        if (!has_rows(samples, i) && !has_rows(waits, i) && !marks[i])
            continue;
        g_autofree char *pid =
            distinct_pid(profile, profile_thread(profile, i)->process, first_with_pid);
        put_thread(&writer, i, pid, used_modules);
        g_clear_pointer(&marks[i], g_ptr_array_unref);
    }
    json_close(writer.text, ']');
    json_append(g_string_append(writer.text, ",\"libs\":"), libraries(profile, used_modules));
    return g_string_free_to_bytes(g_string_append(writer.text, "}\n"));
}
