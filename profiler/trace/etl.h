/*
 * The ETL container: a chain of buffers, each holding records of one CPU in time order. The first
 * record of the first buffer is the log header. docs/trace-format.md lists what we put in it.
 */
#pragma once

#include <assert.h>
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <zlib.h>

#include "profiler/trace/cursor.h"

#define TRACE_ERROR g_quark_from_static_string("trace")

/* With this alone, records can only be appended. Flushing and the rest need etl_writer.h. */
typedef struct etl_writer EtlWriter;

enum trace_error {
    TRACE_ERROR_IO,
    TRACE_ERROR_FORMAT,
};

struct etl_buffer_header {
    uint32_t stored_size; /* in the file, this header included */
    uint32_t saved_offset;
    uint32_t current_offset;
    int32_t reference_count;
    uint64_t flush_time;
    int64_t sequence;
    uint64_t clock;
    uint16_t cpu;
    uint16_t logger_id;
    uint32_t state;    /* in the first buffer of a compressed file, the algorithm */
    uint32_t used_end; /* where the records end once expanded: the one length to trust */
    uint16_t flags;
    uint16_t type;
    /* Windows leaves stale pointers here, so every reader ignores these bytes. */
    uint64_t checksum_mark;
    uint32_t checksum; /* CRC-32 of the header before the mark, and of the stored bytes behind it */
    /*
     * A count of the records that give addresses a new meaning, from 1, before and after this
     * buffer. It shows whether a lost buffer held any. 0 and 0 in the oldest traces.
     */
    uint16_t changes_before, changes_after;
};
static_assert(sizeof(struct etl_buffer_header) == 72, "on-disk size");

enum {
    ETL_HEADER_BYTES = sizeof(struct etl_buffer_header),
};

enum {
    ETL_BUFFER_FLUSHED_EARLY = 0x01,
    ETL_BUFFER_EVENTS_LOST = 0x02,
    ETL_BUFFER_WIDE_CPU = 0x20,
    ETL_BUFFER_COMPRESSED = 0x40,
    ETL_BUFFER_TYPE_HEADER = 4,
    ETL_STATE_FLUSHED = 3,
    ETL_ALGORITHM_XPRESS = 3,
    ETL_MODE_SEQUENTIAL = 0x1,
    ETL_MODE_COMPRESSED = 0x04000000,
};

/* Byte 2 of a record. It also gives the pointer size, which can differ between records. */
enum etl_header_type {
    ETL_SYSTEM_32 = 0x01,
    ETL_SYSTEM_64 = 0x02,
    ETL_COMPACT_32 = 0x03,
    ETL_COMPACT_64 = 0x04,
    ETL_FULL_32 = 0x0A,
    ETL_INSTANCE_32 = 0x0B,
    ETL_PERFINFO_32 = 0x10,
    ETL_PERFINFO_64 = 0x11,
    ETL_EVENT_32 = 0x12,
    ETL_EVENT_64 = 0x13,
    ETL_FULL_64 = 0x14,
    ETL_INSTANCE_64 = 0x15,
};

enum {
    ETL_RECORD_MARKER = 0xC0,
    ETL_BUFFER_SIZE = 65536,
    ETL_MAX_RECORD = ETL_BUFFER_SIZE - sizeof(struct etl_buffer_header),
    ETL_EVENT_HAS_ITEMS = 0x0001,
    ETL_GROUP_TIMER_SAMPLES = 0x2, /* in the second of the group masks */
};

/* A kernel record's type: group << 8 | opcode. */
enum etl_hook {
    ETL_HOOK_LOG_HEADER = 0x0000,
    ETL_HOOK_GROUP_MASKS = 0x0005,
    ETL_HOOK_RUNDOWN_COMPLETE = 0x0008,
    ETL_HOOK_HARD_FAULT = 0x0220,
    ETL_HOOK_PROCESS_START = 0x0301,
    ETL_HOOK_PROCESS_END = 0x0302,
    ETL_HOOK_PROCESS_DC_START = 0x0303,
    ETL_HOOK_PROCESS_DC_END = 0x0304,
    ETL_HOOK_IMAGE_LOAD = 0x030A,
    ETL_HOOK_FILE_NAME = 0x0400,
    ETL_HOOK_FILE_CREATE = 0x0420,
    ETL_HOOK_FILE_DELETE = 0x0423,
    ETL_HOOK_FILE_RUNDOWN = 0x0424,
    ETL_HOOK_THREAD_START = 0x0501,
    ETL_HOOK_THREAD_END = 0x0502,
    ETL_HOOK_THREAD_DC_START = 0x0503,
    ETL_HOOK_THREAD_DC_END = 0x0504,
    ETL_HOOK_SWITCH = 0x0524,
    ETL_HOOK_COMPACT_SWITCHES = 0x0525,
    ETL_HOOK_READY = 0x0532,
    ETL_HOOK_THREAD_NAME = 0x0548,
    ETL_HOOK_CPU_CONFIG = 0x0B0A,
    ETL_HOOK_TIMER_SAMPLE = 0x0F2E,
    ETL_HOOK_COUNTER_SAMPLE = 0x0F2F,
    ETL_HOOK_COLLECTION_START = 0x0F49,
    ETL_HOOK_COLLECTION_END = 0x0F4A,
    ETL_HOOK_IMAGE_UNLOAD = 0x1402,
    ETL_HOOK_IMAGE_DC_START = 0x1403,
    ETL_HOOK_IMAGE_DC_END = 0x1404,
    ETL_HOOK_STACK = 0x1820,
    ETL_HOOK_KEY_DELETE = 0x1823,
    ETL_HOOK_KEY_RUNDOWN = 0x1824,
    ETL_HOOK_KEY_KERNEL = 0x1825,
    ETL_HOOK_KEY_USER = 0x1826,
};

enum etl_record_kind {
    ETL_RECORD_KERNEL,  /* known by `hook` */
    ETL_RECORD_CLASSIC, /* known by `guid` and `opcode` */
    ETL_RECORD_EVENT,   /* known by `guid`, and perhaps self-describing: see tracelogging.h */
    ETL_RECORD_OTHER,   /* only its size is understood */
};

struct etl_record {
    enum etl_record_kind kind;
    uint64_t ticks;
    uint32_t cpu;
    uint32_t pid, tid; /* of whoever logged it, where the header has them */
    uint16_t hook;
    uint16_t version;
    uint16_t event_flags;
    uint8_t opcode;
    uint8_t pointer_size;
    const uint8_t *guid;
    struct cursor payload;
    struct cursor whole; /* with its header */
};

#define ETL_CHECKSUM_MARK UINT64_C(0x3233637263657274) /* "trecrc32" */

static inline uint32_t etl_checksum(const struct etl_buffer_header *header, const uint8_t *body)
{
    uLong sum =
        crc32_z(0, (const Bytef *)header, offsetof(struct etl_buffer_header, checksum_mark));
    return (uint32_t)crc32_z(sum, body, header->stored_size - sizeof(*header));
}

/* Unix time zero as a FILETIME, which counts 100 ns since 1601. */
#define ETL_FILETIME_OF_UNIX_EPOCH UINT64_C(116444736000000000)

static inline size_t etl_align(size_t size)
{
    return (size + 7) & ~(size_t)7;
}
