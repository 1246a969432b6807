/* What the kernel and the target write during a recording. */
#include "pmu/sampling/record.h"
#include "symbolize/jit_code.h"
#include "symbolize/jit_tables.h"
#include "tests/fuzz/fuzz.h"
#include "unwind/loose_rule.h"
#include "unwind/stubs.h"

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

static void learn_dumped_rules(const uint8_t *data, size_t size)
{
    static Remote *remote;
    remote = remote ? remote : remote_new();
    JitTables *tables = jit_tables_new();
    jit_tables_update(tables, fuzz_file(data, size / 2).fd);
    int fd = fuzz_file(data, size).fd;
    jit_tables_update(tables, fd);
    for (uint64_t address = 0x1000; address < 0x1100; address += 0x20) {
        const struct jit_function *function = jit_tables_find(tables, address, UINT64_MAX);
        struct jit_eh_frame frame =
            function ? jit_tables_read(fd, function) : (struct jit_eh_frame){0};
        if (!frame.bytes)
            continue;
        struct loose_tables loose = {frame.bytes, frame.size, frame.header_size, function->size};
        memcpy(loose.prologue, data + size - MIN(size, sizeof(loose.prologue)),
               MIN(size, sizeof(loose.prologue)));
        loose_rule_learn(remote, &loose, address - function->address);
        g_free(frame.bytes);
    }
    jit_tables_free(tables);
}

static void run_last_bytes_as_stub(const uint8_t *data, size_t size)
{
    static Stubs *stubs;
    stubs = stubs ? stubs : stubs_new();
    struct stub stub = {.is_behind_call = size % 2};
    if (size >= STUB_BYTES)
        memcpy(stub.bytes, data + size - STUB_BYTES, STUB_BYTES);
    stubs_formula(stubs, &stub);
}

/* A perf map or a jitdump, read once when half written and once when whole. */
void fuzz_jit(const uint8_t *data, size_t size)
{
    JitCode *code = jit_code_new();
    jit_code_update(code, fuzz_file(data, size / 2).fd, UINT64_MAX);
    jit_code_update(code, fuzz_file(data, size).fd, UINT64_MAX);
    for (uint64_t address = 0x1000; address < 0x1100; address += 0x20) {
        g_autoptr(GArray) history = jit_code_history(code, address);
        for (guint i = 0; i < history->len; i++) {
            const struct jit_entry *entry = &g_array_index(history, struct jit_entry, i);
            g_free(g_strconcat(entry->name, entry->file, NULL));
        }
    }
    jit_code_free(code);
    learn_dumped_rules(data, size);
    run_last_bytes_as_stub(data, size);
}
