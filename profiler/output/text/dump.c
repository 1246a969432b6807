#include "profiler/output/text/dump.h"

#include <inttypes.h>

#include "base/safe_text.h"
#include "profiler/output/export/json.h"
#include "profiler/output/export/record_fields.h"
#include "profiler/output/text/terminal.h"
#include "profiler/trace/kernel_records.h"

static void print_as_text(FILE *stream, double time, const struct etl_record *record,
                          const char *type, json_t *fields)
{
    g_autofree char *safe_type = safe_text(type);
    fprintf(stream, "%14.9f %3u %s", time, record->cpu, safe_type);

    const char *name;
    json_t *value;
    json_object_foreach(fields, name, value)
    {
        g_autofree char *safe_name = safe_text(name);
        fprintf(stream, " %s=", safe_name);
        json_print(stream, json_incref(value), false);
    }
    fputc('\n', stream);
    json_decref(fields);
}

static void print_as_json(FILE *stream, double time, const struct etl_record *record,
                          const char *type, json_t *fields)
{
    json_t *hook = record->kind == ETL_RECORD_KERNEL ? json_sprintf("0x%04X", record->hook) : NULL;
    json_print(stream,
               json_pack("{s:f, s:I, s:I, s:s, s:o*, s:o}", "time", time, "ticks",
                         (json_int_t)record->ticks, "cpu", (json_int_t)record->cpu, "type", type,
                         "hook", hook, "fields", fields),
               false);
}

void dump_records(FILE *stream, EtlReader *reader, bool as_json)
{
    const char *separator = "\n";
    fputs(as_json ? "[" : "", stream);
    for (const struct etl_record *record; !ferror(stream) && (record = etl_reader_next(reader));) {
        double time = (double)log_header_elapsed_ns(etl_reader_header(reader), record->ticks) / 1e9;
        g_autofree char *type = record_fields_type_name(record);
        fputs(as_json ? separator : "", stream);
        (as_json ? print_as_json : print_as_text)(stream, time, record, type,
                                                  record_fields(record));
        separator = ",\n";
    }
    fputs(as_json ? "\n]\n" : "", stream);
}

static bool says_simulated(const struct etl_record *record)
{
    json_t *fields = record_fields(record);
    bool simulated = json_integer_value(json_object_get(fields, "Simulated"));
    json_decref(fields);
    return simulated;
}

static json_t *take_census(EtlReader *reader)
{
    g_autofree uint64_t *by_hook = g_new0(uint64_t, UINT16_MAX + 1);
    json_t *events = json_object();
    json_int_t total = 0;
    bool simulated = false;

    for (const struct etl_record *record; (record = etl_reader_next(reader)); total++) {
        if (record->kind == ETL_RECORD_KERNEL) {
            by_hook[record->hook]++;
        } else {
            g_autofree char *type = record_fields_type_name(record);
            json_int_t before = json_integer_value(json_object_get(events, type));
            json_object_set_new(events, type, json_integer(before + 1));
            simulated |= g_str_equal(type, "Truecycle/Recording") && says_simulated(record);
        }
    }

    json_t *hooks = json_object();
    for (unsigned hook = 0; hook <= UINT16_MAX; hook++) {
        char key[8];
        if (by_hook[hook] && g_snprintf(key, sizeof(key), "0x%04X", hook))
            json_object_set_new(hooks, key, json_integer((json_int_t)by_hook[hook]));
    }
    return json_pack("{s:I, s:b, s:o, s:o}", "records", total, "simulated", simulated, "hooks",
                     hooks, "events", events);
}

void dump_counts(FILE *stream, EtlReader *reader, bool as_json)
{
    json_t *census = take_census(reader);
    if (as_json) {
        json_print(stream, census, true);
        return;
    }

    const char *key;
    json_t *count;
    json_object_foreach(json_object_get(census, "hooks"), key, count)
    {
        const char *name = etl_hook_name((uint16_t)g_ascii_strtoull(key, NULL, 16));
        fprintf(stream, "%10lld  %s%s%s\n", json_integer_value(count), key, name ? " " : "",
                name ? name : "");
    }
    json_object_foreach(json_object_get(census, "events"), key, count)
    {
        g_autofree char *safe = safe_text(key);
        fprintf(stream, "%10lld  %s\n", json_integer_value(count), safe);
    }
    fprintf(stream, "%10lld  records in all%s\n",
            json_integer_value(json_object_get(census, "records")),
            json_is_true(json_object_get(census, "simulated")) ? ", with simulated counters" : "");
    json_decref(census);
}
