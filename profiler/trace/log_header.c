#include "profiler/trace/log_header.h"

#include "base/time_units.h"
#include "profiler/trace/etl_header.h"
#include "profiler/trace/pack.h"

enum {
    CLOCK_COUNTER = 1,
    CLOCK_FILETIME = 2,
    CLOCK_CPU_CYCLES = 3,
    TIME_ZONE_BYTES = 176, /* with its padding; all zeros is UTC */
    WINDOWS_TIMER_RESOLUTION = 156250,
};

void log_header_pack(const struct log_header *header, GByteArray *record)
{
    bool compressed = header->mode & ETL_MODE_COMPRESSED;
    const uint8_t versions[4] = {10, 0, compressed ? 2 : 1, compressed ? 0 : 5};

    etl_begin_system(record, ETL_HOOK_LOG_HEADER, 2, 0, 0);
    pack_u32(record, header->buffer_size);
    pack_bytes(record, versions, sizeof(versions));
    pack_u32(record, header->os_build);
    pack_u32(record, header->cpu_count);
    pack_u64(record, header->end_time);
    pack_u32(record, WINDOWS_TIMER_RESOLUTION);
    pack_u32(record, 0); /* maximum file size */
    pack_u32(record, header->mode);
    pack_u32(record, header->buffers_written);
    pack_u32(record, 1); /* start buffers */
    pack_u32(record, header->pointer_size);
    pack_u32(record, header->events_lost);
    pack_u32(record, header->cpu_mhz);
    pack_zeros(record, 2 * sizeof(uint64_t) + TIME_ZONE_BYTES);
    pack_u64(record, header->boot_time);
    pack_u64(record, header->ticks_per_second);
    pack_u64(record, header->start_time);
    pack_u32(record, CLOCK_COUNTER);
    pack_u32(record, header->buffers_lost);
    pack_wstr(record, "NT Kernel Logger");
    pack_wstr(record, "truecycle.etl");
    etl_record_seal(record, header->start_ticks);
}

bool log_header_parse(const struct etl_record *record, struct log_header *header)
{
    if (record->kind != ETL_RECORD_KERNEL || record->hook != ETL_HOOK_LOG_HEADER)
        return false;

    struct cursor in = record->payload;
    header->start_ticks = record->ticks;
    header->buffer_size = cursor_u32(&in);
    cursor_take(&in, 4); /* versions */
    header->os_build = cursor_u32(&in);
    header->cpu_count = cursor_u32(&in);
    header->end_time = cursor_u64(&in);
    cursor_take(&in, 8); /* timer resolution, maximum file size */
    header->mode = cursor_u32(&in);
    header->buffers_written = cursor_u32(&in);
    cursor_take(&in, 4); /* start buffers */
    header->pointer_size = cursor_u32(&in);
    header->events_lost = cursor_u32(&in);
    header->cpu_mhz = cursor_u32(&in);
    cursor_take(&in, (size_t)record->pointer_size * 2 + TIME_ZONE_BYTES);
    header->boot_time = cursor_u64(&in);
    header->ticks_per_second = cursor_u64(&in);
    header->start_time = cursor_u64(&in);
    uint32_t clock = cursor_u32(&in);
    header->buffers_lost = cursor_u32(&in);

    if (clock == CLOCK_FILETIME)
        header->ticks_per_second = SECOND / 100;
    else if (clock == CLOCK_CPU_CYCLES)
        header->ticks_per_second = header->cpu_mhz * UINT64_C(1000000);
    return !in.overrun && header->ticks_per_second > 0;
}

uint64_t log_header_elapsed_ns(const struct log_header *header, uint64_t ticks)
{
    uint64_t elapsed = ticks > header->start_ticks ? ticks - header->start_ticks : 0;
    unsigned __int128 ns = header->ticks_per_second == SECOND
                               ? elapsed
                               : (unsigned __int128)elapsed * SECOND / header->ticks_per_second;
    /* Nine years. A damaged time must leave room for sums. */
    return (uint64_t)MIN(ns, UINT64_C(1) << 58);
}
