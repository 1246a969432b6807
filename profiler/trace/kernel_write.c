#include "profiler/trace/etl_header.h"
#include "profiler/trace/etl_writer.h"
#include "profiler/trace/kernel_records.h"
#include "profiler/trace/pack.h"

enum {
    NORMAL_PRIORITY = 8,
    CPU_CONFIG_BYTES = 828,
    HOST_NAME_UNITS = 256,
};

struct perfinfo_header {
    uint16_t version;
    uint8_t type, marker;
    uint16_t size, hook;
    uint64_t ticks;
};

struct sample_payload {
    uint64_t address;
    uint32_t tid;
    uint16_t count_or_source; /* the timer's count is always 1 */
    uint16_t flags;
};

struct switch_payload {
    uint32_t new_tid, old_tid;
    int8_t new_priority, old_priority;
    uint8_t c_state, spare, old_wait_reason, old_wait_mode, old_state, old_ideal_cpu;
    uint32_t wait_ticks, reserved;
};

struct ready_payload {
    uint32_t tid;
    uint8_t adjust_reason, increment, flags, spare;
};

struct stack_record {
    struct perfinfo_header header;
    uint64_t owner_ticks;
    uint32_t pid, tid;
};

static_assert(sizeof(struct sample_payload) == 16, "on-disk size");
static_assert(sizeof(struct switch_payload) == 24, "on-disk size");
static_assert(sizeof(struct ready_payload) == 8, "on-disk size");
static_assert(sizeof(struct etl_fault) == 40, "on-disk size");
static_assert(sizeof(struct stack_record) == 32, "on-disk size");
static_assert(64 + ETL_MAX_FRAMES * 8 == ETL_MAX_RECORD, "the deepest stack fills a buffer");

/* S-1-22-1-uid, the customary SID of a Unix user, behind a token whose first word is not 0. */
static void pack_user(GByteArray *out, uint32_t uid)
{
    static const uint8_t sid_start[] = {1, 2, 0, 0, 0, 0, 0, 22};
    pack_u64(out, 1);
    pack_u64(out, 0);
    pack_bytes(out, sid_start, sizeof(sid_start));
    pack_u32(out, 1);
    pack_u32(out, uid);
}

void etl_write_process(EtlWriter *writer, enum etl_hook hook, uint64_t ticks,
                       const struct etl_process *process)
{
    GByteArray *out = etl_writer_scratch(writer);
    g_autofree char *name = g_utf8_make_valid(process->name, -1);

    etl_begin_system(out, hook, 4, process->pid, process->pid);
    pack_u64(out, process->key);
    pack_u32(out, process->pid);
    pack_u32(out, process->parent_pid);
    pack_u32(out, 0); /* session */
    pack_u32(out, (uint32_t)process->exit_status);
    pack_zeros(out, 12); /* page directory, flags */
    pack_user(out, process->uid);
    pack_str(out, name);
    pack_wstr(out, process->command_line);
    pack_wstr(out, ""); /* package */
    pack_wstr(out, ""); /* application */
    etl_writer_commit(writer, ticks);
}

void etl_write_thread(EtlWriter *writer, enum etl_hook hook, uint64_t ticks,
                      const struct etl_thread *thread)
{
    GByteArray *out = etl_writer_scratch(writer);
    bool name_only = hook == ETL_HOOK_THREAD_NAME;

    etl_begin_system(out, hook, name_only ? 2 : 3, thread->pid, thread->tid);
    pack_u32(out, thread->pid);
    pack_u32(out, thread->tid);
    if (!name_only) {
        pack_zeros(out, 60); /* stacks, affinity, start address, TEB, service tag */
        pack_u8(out, NORMAL_PRIORITY);
        pack_zeros(out, 3);
    }
    pack_wstr(out, thread->name);
    etl_writer_commit(writer, ticks);
}

void etl_pack_image(GByteArray *out, enum etl_hook hook, const struct etl_image *image)
{
    etl_begin_system(out, hook, 3, image->pid, image->pid);
    pack_u64(out, image->base);
    pack_u64(out, image->size);
    pack_u32(out, image->pid);
    pack_zeros(out, 12); /* checksum, link time, signature */
    pack_u64(out, image->base);
    pack_zeros(out, 16);
    pack_wstr(out, image->path);
}

void etl_write_image(EtlWriter *writer, enum etl_hook hook, uint64_t ticks,
                     const struct etl_image *image)
{
    etl_pack_image(etl_writer_scratch(writer), hook, image);
    etl_writer_commit(writer, ticks);
}

void etl_write_collection(EtlWriter *writer, enum etl_hook hook, uint64_t ticks,
                          const struct etl_collection *collection)
{
    GByteArray *out = etl_writer_scratch(writer);
    etl_begin_system(out, hook, 3, 0, 0);
    pack_u32(out, collection->source);
    pack_u32(out, collection->interval);
    pack_u32(out, collection->interval);
    pack_wstr(out, collection->name);
    etl_writer_commit(writer, ticks);
}

void etl_write_cpu_config(EtlWriter *writer, const struct etl_cpu_config *config)
{
    GByteArray *out = etl_writer_scratch(writer);
    g_autofree char *host = g_strndup(config->host, HOST_NAME_UNITS - 1);

    etl_begin_system(out, ETL_HOOK_CPU_CONFIG, 3, 0, 0);
    size_t end = out->len + CPU_CONFIG_BYTES;
    pack_u32(out, config->mhz);
    pack_u32(out, config->cpu_count);
    pack_u32(out, config->memory_mb);
    pack_u32(out, config->page_size);
    pack_u32(out, config->page_size); /* allocation granularity */
    pack_wstr(out, host);
    pack_zeros(out, end - out->len);
    etl_writer_commit(writer, 0);
}

void etl_write_rundown_complete(EtlWriter *writer)
{
    etl_begin_system(etl_writer_scratch(writer), ETL_HOOK_RUNDOWN_COMPLETE, 2, 0, 0);
    etl_writer_commit(writer, 0);
}

static struct perfinfo_header perfinfo(enum etl_hook hook, size_t size, uint64_t ticks)
{
    return (struct perfinfo_header){.version = hook == ETL_HOOK_SWITCH ? 4 : 2,
                                    .type = ETL_PERFINFO_64,
                                    .marker = ETL_RECORD_MARKER,
                                    .size = (uint16_t)size,
                                    .hook = hook,
                                    .ticks = ticks};
}

static size_t stack_bytes(const struct etl_frames *stack)
{
    return stack && stack->depth ? sizeof(struct stack_record) + stack->depth * sizeof(uint64_t)
                                 : 0;
}

static void put_stack(uint8_t *place, uint64_t ticks, uint64_t owner_ticks,
                      const struct etl_frames *stack)
{
    struct stack_record record = {perfinfo(ETL_HOOK_STACK, stack_bytes(stack), ticks), owner_ticks,
                                  stack->pid, stack->tid};
    memcpy(place, &record, sizeof(record));
    memcpy(place + sizeof(record), stack->frames, stack->depth * sizeof(uint64_t));
}

static inline uint64_t write_with_stack(EtlWriter *writer, uint32_t cpu, uint64_t ticks,
                                        enum etl_hook hook, const void *payload,
                                        size_t payload_size, const struct etl_frames *stack)
{
    size_t size = sizeof(struct perfinfo_header) + payload_size;
    uint8_t *place = etl_writer_reserve(writer, cpu, size + stack_bytes(stack), &ticks);
    struct perfinfo_header header = perfinfo(hook, size, ticks);
    memcpy(place, &header, sizeof(header));
    memcpy(place + sizeof(header), payload, payload_size);
    if (stack_bytes(stack))
        put_stack(place + size, ticks, ticks, stack);
    return ticks;
}

void etl_write_sample(EtlWriter *writer, uint32_t cpu, uint64_t ticks, uint32_t pid,
                      const struct etl_sample *sample, const uint64_t *frames, size_t depth)
{
    bool is_timer = sample->source == ETL_SOURCE_TIMER;
    struct {
        struct sample_payload usual;
        uint64_t period;
    } payload = {{sample->address, sample->tid, is_timer ? 1 : sample->source}, sample->period};
    write_with_stack(writer, cpu, ticks, is_timer ? ETL_HOOK_TIMER_SAMPLE : ETL_HOOK_COUNTER_SAMPLE,
                     &payload, sample->period ? sizeof(payload) : sizeof(payload.usual),
                     &(struct etl_frames){pid, sample->tid, frames, depth});
}

uint64_t etl_write_switch(EtlWriter *writer, uint32_t cpu, uint64_t ticks,
                          const struct etl_switch *change, const struct etl_frames *stack)
{
    struct switch_payload payload = {change->new_tid, change->old_tid, change->new_priority,
                                     .old_wait_reason = change->old_wait_reason,
                                     .old_state = change->old_state};
    return write_with_stack(writer, cpu, ticks, ETL_HOOK_SWITCH, &payload, sizeof(payload), stack);
}

uint64_t etl_write_ready(EtlWriter *writer, uint32_t cpu, uint64_t ticks,
                         const struct etl_ready *ready, const struct etl_frames *stack)
{
    struct ready_payload payload = {ready->tid, .flags = ready->in_interrupt};
    return write_with_stack(writer, cpu, ticks, ETL_HOOK_READY, &payload, sizeof(payload), stack);
}

uint64_t etl_write_fault(EtlWriter *writer, uint32_t cpu, uint64_t ticks,
                         const struct etl_fault *fault, const struct etl_frames *stack)
{
    struct etl_fault payload = *fault;
    if (!payload.start_ticks)
        payload.start_ticks = MAX(ticks, etl_writer_ticks(writer) + 1);
    return write_with_stack(writer, cpu, ticks, ETL_HOOK_HARD_FAULT, &payload, sizeof(payload),
                            stack);
}

void etl_write_late_stack(EtlWriter *writer, uint32_t cpu, uint64_t owner_ticks,
                          const struct etl_frames *stack)
{
    uint64_t ticks = 0;
    uint8_t *place = etl_writer_reserve(writer, cpu, stack_bytes(stack), &ticks);
    put_stack(place, ticks, owner_ticks, stack);
}

void etl_write_file_name(EtlWriter *writer, const struct etl_file *file)
{
    GByteArray *out = etl_writer_scratch(writer);
    etl_begin_system(out, ETL_HOOK_FILE_NAME, 2, 0, 0);
    pack_u64(out, file->key);
    pack_wstr(out, file->path);
    etl_writer_commit(writer, 0);
}
