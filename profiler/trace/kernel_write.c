#include "profiler/trace/etl_header.h"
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

struct sample_record {
    struct perfinfo_header header;
    uint64_t address;
    uint32_t tid;
    uint16_t count_or_source; /* the timer's count is always 1 */
    uint16_t flags;
};

struct stack_record {
    struct perfinfo_header header;
    uint64_t owner_ticks;
    uint32_t pid, tid;
};

static_assert(sizeof(struct sample_record) == 32, "on-disk size");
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

void etl_write_image(EtlWriter *writer, enum etl_hook hook, uint64_t ticks,
                     const struct etl_image *image)
{
    GByteArray *out = etl_writer_scratch(writer);
    etl_begin_system(out, hook, 3, image->pid, image->pid);
    pack_u64(out, image->base);
    pack_u64(out, image->size);
    pack_u32(out, image->pid);
    pack_zeros(out, 12); /* checksum, link time, signature */
    pack_u64(out, image->base);
    pack_zeros(out, 16);
    pack_wstr(out, image->path);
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
    return (struct perfinfo_header){.version = 2,
                                    .type = ETL_PERFINFO_64,
                                    .marker = ETL_RECORD_MARKER,
                                    .size = (uint16_t)size,
                                    .hook = hook,
                                    .ticks = ticks};
}

void etl_write_sample(EtlWriter *writer, uint32_t cpu, uint64_t ticks, uint32_t pid,
                      const struct etl_sample *sample, const uint64_t *frames, size_t depth)
{
    size_t stack_size = depth ? sizeof(struct stack_record) + depth * sizeof(*frames) : 0;
    uint8_t *place =
        etl_writer_reserve(writer, cpu, sizeof(struct sample_record) + stack_size, &ticks);

    bool is_timer = sample->source == ETL_SOURCE_TIMER;
    struct sample_record record = {
        .header = perfinfo(is_timer ? ETL_HOOK_TIMER_SAMPLE : ETL_HOOK_COUNTER_SAMPLE,
                           sizeof(record), ticks),
        .address = sample->address,
        .tid = sample->tid,
        .count_or_source = is_timer ? 1 : sample->source,
    };
    memcpy(place, &record, sizeof(record));
    if (!depth)
        return;

    struct stack_record stack = {perfinfo(ETL_HOOK_STACK, stack_size, ticks), ticks, pid,
                                 sample->tid};
    memcpy(place + sizeof(record), &stack, sizeof(stack));
    memcpy(place + sizeof(record) + sizeof(stack), frames, depth * sizeof(*frames));
}
