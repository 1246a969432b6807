#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tests/fuzz/fuzz.h"

int LLVMFuzzerInitialize(const int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static fuzz_target *chosen;
static struct fuzz_file scratch;

struct fuzz_file fuzz_file(const void *data, size_t size)
{
    if (ftruncate(scratch.fd, 0) < 0 || pwrite(scratch.fd, data, size, 0) != (ssize_t)size)
        abort();
    return scratch;
}

int LLVMFuzzerInitialize(const int *argc, char ***argv)
{
    static const struct {
        const char *name;
        fuzz_target *run;
    } targets[] = {{"etl", fuzz_etl},         {"records", fuzz_records},
                   {"xpress", fuzz_xpress},   {"perf", fuzz_perf},
                   {"jit", fuzz_jit},         {"events", fuzz_events},
                   {"filter", fuzz_filter},   {"profile", fuzz_profile},
                   {"program", fuzz_program}, {"code", fuzz_code},
                   {"python", fuzz_python},   {"jvm", fuzz_jvm},
                   {"node", fuzz_node},       {"perf-data", fuzz_perf_data}};
    for (size_t i = 0; i < G_N_ELEMENTS(targets); i++)
        if (g_strcmp0(g_getenv("FUZZ_TARGET"), targets[i].name) == 0)
            chosen = targets[i].run;
    if (!chosen)
        g_error("set FUZZ_TARGET to one of the targets in tests/fuzz/run.sh");
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
    scratch.fd = memfd_create("input", MFD_CLOEXEC);
    scratch.path = g_strdup_printf("/proc/self/fd/%d", scratch.fd);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    chosen(data, size);
    return 0;
}
