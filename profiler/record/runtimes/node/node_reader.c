#include "profiler/record/runtimes/reader.h"

static void *open_reader(const struct reader_host *host, char **problem)
{
    *problem = g_strdup("its runtime is not read");
    return NULL;
}

const struct reader_kind node_reader = {"[javascript]", "v8dbg_SmiTag", .open = open_reader};
