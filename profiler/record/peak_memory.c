#include "profiler/record/peak_memory.h"

#include "profiler/system/proc.h"

void peak_memory_write(EtlWriter *writer, const GArray *living, const struct command_exit *exit)
{
    uint64_t bytes = exit ? exit->peak_memory : 0;
    for (guint i = 0; i < living->len; i++) {
        struct proc_status status;
        if (proc_read_status(proc_living_thread((uint32_t)g_array_index(living, pid_t, i)),
                             &status))
            bytes = MAX(bytes, status.peak_memory);
    }
    if (bytes > 0)
        meta_write(writer, 0,
                   &(struct meta){META_PEAK_MEMORY,
                                  .peak_memory = {bytes, exit && bytes <= exit->own_memory}});
}
