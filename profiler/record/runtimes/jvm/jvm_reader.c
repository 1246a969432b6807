#include "profiler/record/runtimes/reader.h"

static void *open_reader(const struct reader_host *host, char **problem)
{
    *problem = g_strdup("its runtime is not read");
    return NULL;
}

const struct reader_kind jvm_reader = {"[java]", "gHotSpotVMStructs",
                                       .frame_pointer_option = "+PreserveFramePointer",
                                       .open = open_reader};
