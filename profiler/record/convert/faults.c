#include "profiler/record/convert/faults.h"

#include <zlib.h>

#include "base/time_units.h"

enum {
    /* The kernel reports a fault when it is over, which is soon after the thread runs again. */
    LONGEST_COMPLETION_NS = MS
};

static uint64_t key_of(const char *path)
{
    return (uint64_t)g_str_hash(path) << 32 | crc32_z(0, (const Bytef *)path, strlen(path)) | 1;
}

void faults_write(struct faults *faults, EtlWriter *writer, Stacks *stacks, struct thread *thread,
                  const struct task_event *event)
{
    struct etl_fault fault = {
        .address = event->sample.fault_address, .tid = thread->tid, .bytes = faults->page_size};
    if (event->time - thread->running_since < LONGEST_COMPLETION_NS)
        fault.start_ticks = thread->blocked_at;
    thread->blocked_at = 0;

    const char *path = thread->process->files ? file_map_find(thread->process->files, fault.address,
                                                              &fault.file_offset)
                                              : NULL;
    fault.file_key = path ? key_of(path) : 0;
    if (path && fault.file_key != faults->named_key) {
        etl_write_file_name(writer, &(struct etl_file){fault.file_key, path});
        faults->named_key = fault.file_key;
    }
    struct etl_frames stack = stacks_of_sample(stacks, thread, event);
    etl_write_fault(writer, event->cpu, event->time, &fault, &stack);
}

void faults_write_totals(struct faults *faults, EtlWriter *writer, struct meta_faults totals)
{
    meta_write(writer, 0,
               &(struct meta){META_FAULTS, .faults = {totals.minor - faults->written.minor,
                                                      totals.major - faults->written.major}});
    *faults = (struct faults){faults->page_size, totals};
}
