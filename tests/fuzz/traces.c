/* Traces, from the buffers to all that is made of them. */
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "profiler/analysis/findings/findings.h"
#include "profiler/analysis/load/load.h"
#include "profiler/analysis/tables/table_kind.h"
#include "profiler/analysis/views/view.h"
#include "profiler/output/export/csv.h"
#include "profiler/output/export/firefox.h"
#include "profiler/output/export/speedscope.h"
#include "profiler/output/page/page.h"
#include "profiler/record/replay/replay.h"
#include "profiler/trace/etl_writer.h"
#include "profiler/trace/xpress.h"
#include "tests/fuzz/fuzz.h"

static void print_table(const Table *table)
{
    static FILE *nowhere;
    nowhere = nowhere ? nowhere : fopen("/dev/null", "we");
    struct query query = {0};
    for (guint i = 0; i < table->columns->len; i++)
        query.columns[i].source = table_column(table, i)->name;
    query_visit(&query, table, csv_print_row, &(struct csv){nowhere, ",", table}, NULL);
}

static void analyse(const char *path, size_t variant)
{
    g_autoptr(Profile) profile = load_profile(path, NULL, NULL);
    if (!profile)
        return;
    struct selection selection = {NULL, -1, -1,
                                  (uint32_t)(variant % profile->sampling.sources->len)};
    const char *function = profile_function(profile, variant % profile->code.functions->len)->name;
    for (const struct view *view = views; view->name; view++) {
        struct view_request request = {selection};
        if (view->function_use == FUNCTION_REQUIRED)
            request.function = function;
        g_autoptr(Table) rows = view_build(view, profile, &request, NULL);
    }
    for (const struct table_kind *kind = table_kinds; kind->name; kind++) {
        g_autoptr(Table) table = kind->build(profile, &selection);
        print_table(table);
    }
    g_autoptr(GBytes) page = page_of_trace(profile, &selection, false, NULL);
    g_autoptr(Assessment) assessment = findings_assess(profile, NULL);
    g_autoptr(GBytes) firefox = firefox_build(profile, assessment, &selection, NULL);
    g_autoptr(GBytes) speedscope = speedscope_build(profile, &selection, NULL);
}

void fuzz_etl(const uint8_t *data, size_t size)
{
    analyse(fuzz_file(data, size).path, size);
}

void fuzz_perf_data(const uint8_t *data, size_t size)
{
    struct fuzz_file file = fuzz_file(data, size);
    int trace = memfd_create("trace", MFD_CLOEXEC);
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", trace);
    if (replay_run(&(struct replay_options){file.fd, trace}, NULL))
        analyse(path, size);
    close(trace);
}

/* The records of one buffer that has no checksum, which would turn nearly every mutation away. */
void fuzz_records(const uint8_t *data, size_t size)
{
    static char *start;
    static size_t start_size;
    if (!start) {
        struct fuzz_file file = fuzz_file("", 0);
        etl_writer_free(etl_writer_new(
            file.fd, &(struct etl_writer_options){.compress = true, .cpu_count = 2}, NULL));
        g_file_get_contents(file.path, &start, &start_size, NULL);
        ((struct etl_buffer_header *)start)->checksum_mark = 0;
    }
    struct etl_buffer_header header = {0};
    header.stored_size = header.used_end = (uint32_t)(sizeof(header) + size);
    g_autoptr(GString) trace = g_string_new_len(start, (gssize)start_size);
    g_string_append_len(trace, (const char *)&header, sizeof(header));
    g_string_append_len(trace, (const char *)data, (gssize)size);
    analyse(fuzz_file(trace->str, trace->len).path, size);
}

/* As a stream to expand, and as bytes that must come back from compression. */
void fuzz_xpress(const uint8_t *data, size_t size)
{
    size = MIN(size, XPRESS_MAX_INPUT);
    g_autofree uint8_t *expanded = g_malloc(size * 4 + 1);
    xpress_expand(data, size, expanded, size * 4);

    g_autofree uint8_t *packed = g_malloc(XPRESS_BOUND(size));
    size_t packed_size = xpress_compress(data, size, packed);
    if (!xpress_expand(packed, packed_size, expanded, size) || memcmp(expanded, data, size) != 0)
        abort();
}
