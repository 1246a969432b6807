#include "profiler/wpt/exporter_config.h"

#include <jansson.h>

#include "profiler/wpt/xml.h"

#define fail(error, ...) (g_set_error(error, WPT_ERROR, 0, __VA_ARGS__), false)

static void job_clear(void *data)
{
    struct export_job *job = data;
    g_free(job->trace);
    g_free(job->profile);
    g_free(job->from);
    g_free(job->until);
}

GArray *exporter_jobs_new(void)
{
    GArray *jobs = g_array_new(false, true, sizeof(struct export_job));
    g_array_set_clear_func(jobs, job_clear);
    return jobs;
}

static const char *text_in(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static char *locate(const char *config, const char *written)
{
    g_autofree char *path = g_strdelimit(g_strdup(written), "\\", '/');
    g_autofree char *directory = g_path_get_dirname(config);
    g_autofree char *beside = g_build_filename(directory, path, NULL);
    return g_strdup(
        g_file_test(path, G_FILE_TEST_EXISTS) || !g_file_test(beside, G_FILE_TEST_EXISTS) ? path
                                                                                          : beside);
}

/* There, a bare number is nanoseconds. */
static char *time_in(const json_t *range, const char *key, const char *otherwise)
{
    const json_t *value = json_object_get(range, key);
    const char *text = json_string_value(value);
    if (json_is_number(value))
        return g_strdup_printf("%.0fns", json_number_value(value));
    if (!text || !*text)
        return g_strdup(otherwise);
    return g_strconcat(text, text[strspn(text, "0123456789")] ? "" : "ns", NULL);
}

static const char *trace_named(const json_t *config, const char *key)
{
    const json_t *names = json_object_get(config, "TraceNames");
    for (size_t i = 0; key && i < json_array_size(names); i++)
        if (g_strcmp0(text_in(json_array_get(names, i), "Key"), key) == 0)
            return text_in(json_array_get(names, i), "Value");
    return NULL;
}

static bool read_jobs(const char *path, const json_t *config, GArray *jobs, GError **error)
{
    const json_t *profiles = json_object_get(config, "Profiles");
    if (json_array_size(profiles) == 0)
        return fail(error, "%s has no list of \"Profiles\"", path);
    for (size_t i = 0; i < json_array_size(profiles); i++) {
        const char *profile = text_in(json_array_get(profiles, i), "Name");
        const json_t *traces = json_object_get(json_array_get(profiles, i), "Traces");
        if (!profile || json_array_size(traces) == 0)
            return fail(error, "%s: profile %zu needs a \"Name\" and a list of \"Traces\"", path,
                        i + 1);
        for (size_t k = 0; k < json_array_size(traces); k++) {
            const char *key = text_in(json_array_get(traces, k), "Name");
            const char *trace = trace_named(config, key);
            const json_t *range = json_object_get(json_array_get(traces, k), "TimeRange");
            if (!trace)
                return fail(error,
                            "%s: %s asks for the trace '%s', which is no \"Key\" with a \"Value\" "
                            "in \"TraceNames\"",
                            path, profile, key ? key : "");
            if (range && !json_is_object(range) && !json_is_null(range))
                return fail(error,
                            "%s: a \"TimeRange\" must be an object with \"Start\" and \"End\"",
                            path);
            struct export_job job = {locate(path, trace), locate(path, profile),
                                     time_in(range, "Start", "start"),
                                     time_in(range, "End", "end")};
            g_array_append_val(jobs, job);
        }
    }
    return true;
}

/* NULL unless the text is UTF-16 with a byte order mark. A static program has no iconv for it. */
static char *from_utf16(const char *text, size_t size)
{
    g_autofree gunichar2 *units = g_memdup2(text, size);
    if (size < 2 || size % 2 || (units[0] != 0xFEFF && units[0] != 0xFFFE))
        return NULL;
    for (size_t i = 1; units[0] == 0xFFFE && i < size / 2; i++)
        units[i] = GUINT16_SWAP_LE_BE(units[i]);
    return g_utf16_to_utf8(units + 1, (glong)(size / 2 - 1), NULL, NULL, NULL);
}

bool exporter_config_read(const char *path, GArray *jobs, GError **error)
{
    g_autoptr(GBytes) contents = xml_read_file(path, error);
    if (!contents)
        return false;
    size_t size;
    const char *text = g_bytes_get_data(contents, &size);
    /* PowerShell writes UTF-16 and Notepad UTF-8, each with a byte order mark. */
    g_autofree char *converted = from_utf16(text, size);
    if (converted) {
        text = converted;
        size = strlen(converted);
    }
    size_t mark = size >= 3 && memcmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
    json_error_t wrong;
    json_t *config = json_loadb(text + mark, size - mark, 0, &wrong);
    bool is_read =
        config ? read_jobs(path, config, jobs, error)
               : fail(error, "%s is not valid JSON: line %d: %s", path, wrong.line, wrong.text);
    json_decref(config);
    return is_read;
}
