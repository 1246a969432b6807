/* What the kernel and the target write during a recording. */
#include "pmu/record.h"
#include "symbolize/jit_code.h"
#include "tests/fuzz/fuzz.h"

static void read_all(const void *bytes, size_t size)
{
    g_free(g_memdup2(bytes, size));
}

/* The header's length is that of the input, and its own two bytes choose the layout. */
void fuzz_perf(const uint8_t *data, size_t size)
{
    static const enum task_event_kind kinds[] = {EVENT_SAMPLE, EVENT_BLOCK, EVENT_WAKE,
                                                 EVENT_FAULT};
    size = MIN(size, UINT16_MAX) / 8 * 8;
    if (size == 0)
        return;
    g_autofree struct perf_event_header *raw = g_memdup2(data, size);
    struct pmu_layout layout = {data[6] & 4, kinds[data[6] >> 3 & 3], data[7], data[6] & 1,
                                data[6] & 2};
    raw->size = (uint16_t)size;
    struct task_event record = {.time = pmu_record_time(raw) + pmu_record_event_id(raw)};
    if (!pmu_record_decode(raw, layout, &record))
        return;
    if (raw->type == PERF_RECORD_SAMPLE) {
        read_all(record.sample.stack, record.sample.stack_size);
        read_all(record.sample.kernel_frames, record.sample.kernel_depth * sizeof(uint64_t));
        read_all(record.sample.user_chain, record.sample.user_chain_depth * sizeof(uint64_t));
    } else if (record.kind == EVENT_MMAP) {
        read_all(record.mmap.path, strlen(record.mmap.path));
        read_all(record.mmap.build_id, record.mmap.build_id_size);
    } else if (record.kind == EVENT_NAME || record.kind == EVENT_EXEC) {
        read_all(record.name, strlen(record.name));
    }
}

/* A perf map or a jitdump, read once when half written and once when whole. */
void fuzz_jit(const uint8_t *data, size_t size)
{
    JitCode *code = jit_code_new();
    jit_code_update(code, fuzz_file(data, size / 2).fd, UINT64_MAX);
    jit_code_update(code, fuzz_file(data, size).fd, UINT64_MAX);
    for (uint64_t address = 0x1000; address < 0x1100; address += 0x20) {
        g_autoptr(GArray) history = jit_code_history(code, address);
        for (guint i = 0; i < history->len; i++)
            g_free(g_strdup(g_array_index(history, struct jit_entry, i).name));
    }
    jit_code_free(code);
}
