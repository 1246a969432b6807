#include "profiler/trace/etl_header.h"

#include "profiler/trace/pack.h"

enum {
    WPP_MARKER = 0x90,
    EXTRAS_PEBS_INDEX = 0x80,
    EXTRAS_COUNTER_MASK = 0x07,
    TRACELOGGING_CHANNEL = 11,
    LEVEL_VERBOSE = 5,
    TIME_POSITION = 16,
};

static bool is_kernel_header(uint8_t type)
{
    return (type >= ETL_SYSTEM_32 && type <= ETL_COMPACT_64) || type == ETL_PERFINFO_32 ||
           type == ETL_PERFINFO_64;
}

static bool is_32_bit(uint8_t type)
{
    return type == ETL_SYSTEM_32 || type == ETL_COMPACT_32 || type == ETL_PERFINFO_32 ||
           type == ETL_FULL_32 || type == ETL_EVENT_32 || type == ETL_INSTANCE_32;
}

static void parse_origin(struct cursor *bytes, struct etl_record *record)
{
    record->tid = cursor_u32(bytes);
    record->pid = cursor_u32(bytes);
    record->ticks = cursor_u64(bytes);
}

static void parse_kernel(struct cursor *bytes, uint8_t type, struct etl_record *record)
{
    record->kind = ETL_RECORD_KERNEL;
    record->version = cursor_u8(bytes);
    uint8_t extras = cursor_u8(bytes);
    cursor_take(bytes, 4);
    record->hook = cursor_u16(bytes);

    if (type == ETL_PERFINFO_32 || type == ETL_PERFINFO_64)
        record->ticks = cursor_u64(bytes);
    else
        parse_origin(bytes, record);
    if (type == ETL_SYSTEM_32 || type == ETL_SYSTEM_64)
        cursor_take(bytes, 8); /* kernel and user time */

    size_t readings = (size_t)(extras & EXTRAS_COUNTER_MASK) + (extras & EXTRAS_PEBS_INDEX ? 1 : 0);
    cursor_take(bytes, readings * 8);
}

static void parse_classic(struct cursor *bytes, struct etl_record *record)
{
    record->kind = ETL_RECORD_CLASSIC;
    cursor_take(bytes, 4);
    record->opcode = cursor_u8(bytes);
    cursor_take(bytes, 1); /* level */
    record->version = cursor_u16(bytes);
    parse_origin(bytes, record);
    record->guid = cursor_take(bytes, 16);
    cursor_take(bytes, 8); /* CPU time */
}

static void parse_event(struct cursor *bytes, struct etl_record *record)
{
    record->kind = ETL_RECORD_EVENT;
    cursor_take(bytes, 4);
    record->event_flags = cursor_u16(bytes);
    cursor_take(bytes, 2); /* property */
    parse_origin(bytes, record);
    record->guid = cursor_take(bytes, 16);
    cursor_take(bytes, 2); /* id */
    record->version = cursor_u8(bytes);
    cursor_take(bytes, 2); /* channel, level */
    record->opcode = cursor_u8(bytes);
    cursor_take(bytes, 34); /* task, keywords, CPU time, activity */
}

bool etl_record_parse(struct cursor *records, struct etl_record *record)
{
    struct cursor lead = *records;
    size_t size = cursor_u16(&lead);
    uint8_t type = cursor_u8(&lead);
    uint8_t marker = cursor_u8(&lead);
    bool is_kernel = marker == ETL_RECORD_MARKER && is_kernel_header(type);
    if (is_kernel)
        size = cursor_u16(&lead);
    if ((marker != ETL_RECORD_MARKER && marker != WPP_MARKER) || size < 8)
        return false;

    struct cursor bytes = cursor_slice(records, size);
    cursor_take(records, MIN(etl_align(size) - size, cursor_left(records)));

    /* A record with no time of its own keeps the time of the one before. */
    *record = (struct etl_record){.kind = ETL_RECORD_OTHER,
                                  .ticks = record->ticks,
                                  .cpu = record->cpu,
                                  .pointer_size = is_32_bit(type) ? 4 : 8,
                                  .whole = bytes};
    if (is_kernel)
        parse_kernel(&bytes, type, record);
    else if (marker == ETL_RECORD_MARKER && (type == ETL_FULL_32 || type == ETL_FULL_64))
        parse_classic(&bytes, record);
    else if (marker == ETL_RECORD_MARKER && (type == ETL_EVENT_32 || type == ETL_EVENT_64))
        parse_event(&bytes, record);

    record->payload = cursor_slice(&bytes, cursor_left(&bytes));
    return !bytes.overrun;
}

void etl_begin_system(GByteArray *out, enum etl_hook hook, uint8_t version, uint32_t pid,
                      uint32_t tid)
{
    g_byte_array_set_size(out, 0);
    pack_u16(out, version);
    pack_u8(out, ETL_SYSTEM_64);
    pack_u8(out, ETL_RECORD_MARKER);
    pack_u16(out, 0); /* size */
    pack_u16(out, hook);
    pack_u32(out, tid);
    pack_u32(out, pid);
    pack_zeros(out, 16); /* time; kernel and user time */
}

void etl_begin_event(GByteArray *out, const uint8_t provider[16])
{
    g_byte_array_set_size(out, 0);
    pack_u16(out, 0); /* size */
    pack_u8(out, ETL_EVENT_64);
    pack_u8(out, ETL_RECORD_MARKER);
    pack_u16(out, ETL_EVENT_HAS_ITEMS);
    pack_zeros(out, 18); /* property, tid, pid, time */
    pack_bytes(out, provider, 16);
    pack_zeros(out, 3); /* id, version */
    pack_u8(out, TRACELOGGING_CHANNEL);
    pack_u8(out, LEVEL_VERBOSE);
    pack_zeros(out, 35); /* opcode, task, keywords, CPU time, activity */
}

void etl_record_seal(GByteArray *record, uint64_t ticks)
{
    g_assert(record->len <= ETL_MAX_RECORD);
    pack_patch_u16(record, is_kernel_header(record->data[2]) ? 4 : 0, record->len);
    memcpy(record->data + TIME_POSITION, &ticks, sizeof(ticks));
}
