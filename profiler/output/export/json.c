#include "profiler/output/export/json.h"

#include <inttypes.h>
#include <math.h>

#include "base/time_units.h"
#include "profiler/analysis/model/core_types.h"
#include "profiler/analysis/model/counter_totals.h"
#include "profiler/analysis/model/metrics.h"

void json_print(FILE *stream, json_t *document, bool indented)
{
    json_dumpf(document, stream,
               (indented ? JSON_INDENT(2) : 0) | JSON_ENSURE_ASCII | JSON_ENCODE_ANY |
                   JSON_REAL_PRECISION(15));
    if (indented)
        fputc('\n', stream);
    json_decref(document);
}

json_t *json_text(const char *text)
{
    g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;
    return valid ? json_string(valid) : json_null();
}

json_t *json_unless_negative(double number)
{
    return number < 0 ? json_null() : json_real(number);
}

static json_t *json_cell(struct value value, enum unit unit)
{
    switch (value.type) {
    case VALUE_INTEGER:
        if (unit == UNIT_ADDRESS)
            return json_sprintf("0x%" PRIx64, (uint64_t)value.integer);
        return unit == UNIT_FLAG ? json_boolean(value.integer) : json_integer(value.integer);
    case VALUE_REAL:
        return json_real(unit == UNIT_SECONDS || unit == UNIT_MOMENT ? round(value.real * 1e9) / 1e9
                                                                     : value.real);
    case VALUE_TEXT:
        return json_text(value.text);
    case VALUE_TABLE:
        return json_rows(value.table);
    default:
        return json_null();
    }
}

static json_t *json_row(const Table *shape, const struct value *cells)
{
    json_t *object = json_object();
    for (guint i = 0; i < shape->columns->len; i++)
        json_object_set_new(object, table_column(shape, i)->name,
                            json_cell(cells[i], table_column(shape, i)->unit));
    return object;
}

json_t *json_rows(const Table *table)
{
    json_t *rows = json_array();
    for (size_t row = 0; row < table->row_count; row++)
        json_array_append_new(rows, json_row(table, &g_array_index(table->cells, struct value,
                                                                   row * table->columns->len)));
    return rows;
}

void json_stream_row(void *context, const struct value *cells)
{
    struct json_stream *rows = context;
    fputs(rows->count++ ? ",\n" : "[\n", rows->stream);
    if (!ferror(rows->stream))
        json_print(rows->stream, json_row(rows->shape, cells), false);
}

void json_stream_end(const struct json_stream *rows)
{
    fputs(rows->count ? "\n]\n" : "[]\n", rows->stream);
}

static json_t *json_metrics(const Profile *profile)
{
    struct metrics metrics = metrics_compute(profile);
    json_t *object = json_object();
    for (enum metric_id id = 0; id < METRIC_COUNT; id++) {
        const struct metric *metric = &metrics.of[id];
        json_object_set_new(object, metric_name(id),
                            json_pack("{s:o, s:o}", "value",
                                      metric->known ? json_real(metric->value) : json_null(),
                                      metric->known ? "source" : "reason", json_text(metric->why)));
        if (metric->margin >= 0)
            json_object_set_new(json_object_get(object, metric_name(id)), "margin",
                                json_real(metric->margin));
    }
    return object;
}

json_t *json_findings(const Assessment *assessment)
{
    json_t *findings = json_array();
    for (guint i = 0; i < assessment->findings->len; i++) {
        const struct finding *finding = assessment->findings->pdata[i];
        const char *severity = assessment_severity_name(finding->severity);
        json_array_append_new(
            findings, json_pack("{s:s, s:s, s:o, s:o, s:o, s:b}", "code", finding->code, "severity",
                                severity, "share", json_unless_negative(finding->share), "message",
                                json_text(finding->message), "remedy", json_text(finding->remedy),
                                "allowed", finding->allowed));
        if (finding->from != NO_TIME)
            json_object_update_new(json_array_get(findings, i),
                                   json_pack("{s:f, s:f}", "from_s", time_in_seconds(finding->from),
                                             "until_s", time_in_seconds(finding->until)));
    }
    return findings;
}

static json_t *json_sources(const Profile *profile)
{
    json_t *sources = json_array();
    for (guint i = 0; i < profile->sampling.sources->len; i++) {
        const struct source *source = profile_source(profile, i);
        if (source->period)
            json_array_append_new(sources,
                                  json_pack("{s:o, s:I, s:I}", "name", json_text(source->name),
                                            "period", (json_int_t)source->period, "samples",
                                            (json_int_t)source->samples));
    }
    return sources;
}

static json_t *json_interval(const Profile *profile, const struct interval *before,
                             const struct interval *now)
{
    json_t *counts = json_array();
    for (guint i = 0; i < profile->counting.counters->len; i++) {
        const struct meta_counter *about = &profile_counter(profile, i)->about;
        struct count count = counter_total_between(&before->totals, &now->totals, i, about);
        if (!*about->problem)
            json_array_append_new(
                counts, json_pack("{s:o, s:o, s:b}", "event", json_text(about->name), "count",
                                  count.known ? json_integer((json_int_t)count.value) : json_null(),
                                  "scaled", count.scaled));
    }
    return json_pack("{s:I, s:f, s:f, s:o}", "run", (json_int_t)now->run, "end_s",
                     time_in_seconds(now->end), "cpu_time_s",
                     time_in_seconds(now->totals.cpu_time + now->totals.hidden_time -
                                     before->totals.cpu_time - before->totals.hidden_time),
                     "counts", counts);
}

static json_t *json_intervals(const Profile *profile)
{
    static const struct interval start;
    json_t *intervals = json_array();
    for (guint i = 0; i < profile->counting.intervals->len; i++) {
        const struct interval *now = profile_interval(profile, i);
        json_array_append_new(
            intervals,
            json_interval(profile, i > 0 && now[-1].run == now->run ? now - 1 : &start, now));
    }
    return intervals;
}

static json_t *json_core_type(const Profile *profile, unsigned core)
{
    struct core_type_totals totals = core_type_totals(profile, core);
    json_t *counts = json_array();
    for (guint i = 0; i < profile->counting.counters->len; i++) {
        struct count count = core_type_count(profile, core, i);
        if (count.known)
            json_array_append_new(
                counts, json_pack("{s:o, s:I, s:b}", "event",
                                  json_text(profile_counter(profile, i)->about.name), "count",
                                  (json_int_t)llround(count.value), "scaled", count.scaled));
    }
    return json_pack("{s:o, s:f, s:o, s:o}", "name", json_text(profile->counting.core_types[core]),
                     "cpu_time_s", totals.seconds, "cpi", json_unless_negative(totals.cpi),
                     "counts", counts);
}

static json_t *json_core_types(const Profile *profile)
{
    json_t *types = json_array();
    for (unsigned core = 0; core < core_types_in(profile); core++)
        json_array_append_new(types, json_core_type(profile, core));
    return types;
}

static json_t *json_busy_cpus(const Profile *profile)
{
    json_t *levels = json_array();
    for (guint i = 0; i < profile->waiting.busy_times->len; i++)
        json_array_append_new(
            levels,
            json_pack("{s:i, s:f}", "cpus", i, "time_s",
                      (double)g_array_index(profile->waiting.busy_times, uint64_t, i) / 1e9));
    return levels;
}

static json_t *main_samples(const Profile *profile)
{
    return json_integer(
        (json_int_t)profile_source(profile, profile->sampling.main_source)->samples);
}

json_t *json_summary(const Profile *profile, const Assessment *assessment)
{
    json_t *report = json_object();
    json_object_set_new(report, "command", json_text(profile->recording.command));
    json_object_set_new(report, "cpu", json_text(profile->machine.cpu));
    json_object_set_new(report, "samples", main_samples(profile));
    json_object_set_new(report, "backend", json_text(profile->recording.backend));
    json_object_set_new(report, "simulated", json_boolean(profile->recording.simulated));
    json_object_set_new(report, "user_space_only", json_boolean(!profile->tells.kernel));
    json_object_set_new(report, "sources", json_sources(profile));
    json_object_set_new(report, "runs", json_integer((json_int_t)metrics_run_count(profile)));
    json_object_set_new(report, "metrics", json_metrics(profile));
    if (core_types_in(profile))
        json_object_set_new(report, "core_types", json_core_types(profile));
    if (profile->tells.waits)
        json_object_set_new(report, "busy_cpus", json_busy_cpus(profile));
    json_object_set_new(report, "named_time", json_unless_negative(assessment->named_time));
    json_object_set_new(report, "verdict",
                        json_string(assessment_verdict_name(assessment->verdict)));
    json_object_set_new(report, "findings", json_findings(assessment));
    return report;
}

void json_print_report(FILE *stream, const Profile *profile, const Assessment *assessment,
                       const char *view, const Table *rows)
{
    json_t *report = json_summary(profile, assessment);
    json_object_set_new(report, "view", json_string(view));
    json_object_set_new(report, "rows", json_rows(rows));
    if (profile->counting.intervals->len)
        json_object_set_new(report, "intervals", json_intervals(profile));
    json_print(stream, report, true);
}

void json_print_check(FILE *stream, const Profile *profile, const Assessment *assessment)
{
    uint64_t lost = profile->sampling.losses.samples + profile->sampling.losses.records;
    json_t *check = json_object();
    json_object_set_new(check, "verdict",
                        json_string(assessment_verdict_name(assessment->verdict)));
    json_object_set_new(check, "samples", main_samples(profile));
    json_object_set_new(check, "lost", json_integer((json_int_t)lost));
    json_object_set_new(check, "complete_stacks",
                        json_unless_negative(assessment->complete_stacks));
    json_object_set_new(check, "named_frames", json_unless_negative(assessment->named_frames));
    json_object_set_new(check, "named_time", json_unless_negative(assessment->named_time));
    json_object_set_new(check, "simulated", json_boolean(profile->recording.simulated));
    json_object_set_new(check, "findings", json_findings(assessment));
    json_print(stream, check, true);
}
