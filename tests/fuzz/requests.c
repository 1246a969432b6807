/* What users type, and the profiles that they bring. */
#include "pmu/backend.h"
#include "pmu/events/resolve.h"
#include "profiler/analysis/load/load.h"
#include "profiler/analysis/tables/table_kind.h"
#include "profiler/analysis/views/selected_samples.h"
#include "profiler/wpt/exporter_config.h"
#include "profiler/wpt/wpa_profile.h"
#include "profiler/wpt/wpr_profile.h"
#include "tests/fuzz/fuzz.h"

static const struct pmu_machine *penryn(void)
{
    static struct pmu_backend backend;
    if (!backend.name && !pmu_backend_init(&backend, "sim:penryn", NULL))
        abort();
    return &backend.machine;
}

static const Profile *trace(void)
{
    static Profile *profile;
    if (!profile && !(profile = load_profile(g_getenv("FUZZ_TRACE"), NULL, NULL)))
        abort();
    return profile;
}

void fuzz_events(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup((const char *)data, size);
    g_autoptr(GArray) events = pmu_events_new();
    g_autoptr(GError) error = NULL;
    if (pmu_resolve(penryn(), text, events, &error) == (error != NULL))
        abort();
}

void fuzz_filter(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup((const char *)data, size);
    g_autoptr(GError) error = NULL;
    g_autoptr(Filter) filter = filter_parse(text, &error);
    struct query query = {.columns = {SUM("weight", NULL)}};
    g_autoptr(Table) total =
        filter ? selected_samples_query(
                     trace(), &(struct selection){NULL, -1, -1, .filter = filter}, &query, &error)
               : NULL;
    if (!total == !error)
        abort();
}

/* As each of the three kinds of file. */
void fuzz_profile(const uint8_t *data, size_t size)
{
    const char *path = fuzz_file(data, size).path;
    g_auto(WprProfile) settings = {0};
    g_autoptr(GArray) jobs = exporter_jobs_new();
    g_autoptr(GError) of_settings = NULL;
    wpr_profile_read(&settings, path, penryn(), &of_settings);
    exporter_config_read(path, jobs, NULL);
    g_autoptr(WpaProfile) profile = wpa_profile_read(path, size % 2, NULL);
    for (guint i = 0; profile && i < profile->presets->len; i++) {
        struct query query;
        g_autoptr(Table) table = wpa_preset_prepare(profile->presets->pdata[i], trace(),
                                                    (struct selection){NULL, -1, -1}, &query, NULL);
        g_autoptr(Table) rows = table ? query_run(&query, table, NULL) : NULL;
    }
}
