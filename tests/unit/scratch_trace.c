#include <unistd.h>

#include "base/time_units.h"
#include "profiler/analysis/load/load.h"
#include "profiler/trace/etl_writer.h"
#include "tests/unit/unit.h"

ScratchTrace scratch_trace_begin(bool compress, bool kernel_sampled)
{
    ScratchTrace trace;
    trace.fd = g_file_open_tmp("truecycle-XXXXXX.etl", &trace.path, NULL);
    trace.writer = etl_writer_new(
        trace.fd, &(struct etl_writer_options){.compress = compress, .cpu_count = 4}, NULL);
    REQUIRE(trace.writer);

    meta_write(trace.writer, 0, &(struct meta){META_FORMAT, .format = {META_FORMAT_NEWEST}});
    meta_write(trace.writer, 0,
               &(struct meta){META_RECORDING, .recording = {.kernel_sampled = kernel_sampled}});
    etl_write_collection(trace.writer, ETL_HOOK_COLLECTION_START, 0,
                         &(struct etl_collection){ETL_SOURCE_TIMER, MS / 100, "Timer"});
    return trace;
}

void scratch_trace_clear(ScratchTrace *trace)
{
    etl_writer_free(trace->writer);
    close(trace->fd);
    unlink(trace->path);
    g_free(trace->path);
}

Profile *scratch_trace_load(ScratchTrace *trace)
{
    REQUIRE(meta_write_finished(trace->writer, NULL));
    Profile *profile = load_profile(trace->path, NULL, NULL);
    REQUIRE(profile);
    return profile;
}

void scratch_trace_add_process(ScratchTrace *trace, uint32_t pid)
{
    etl_write_process(trace->writer, ETL_HOOK_PROCESS_START, 0,
                      &(struct etl_process){.pid = pid, .name = "work"});
    etl_write_thread(trace->writer, ETL_HOOK_THREAD_START, 0,
                     &(struct etl_thread){pid, pid, "work"});
}

const struct finding *finding_with_code(const Assessment *assessment, const char *code)
{
    for (guint i = 0; i < assessment->findings->len; i++)
        if (g_str_equal(((struct finding *)assessment->findings->pdata[i])->code, code))
            return assessment->findings->pdata[i];
    return NULL;
}
