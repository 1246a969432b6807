/*
 * Reads any ETL file, plain or compressed, and yields its records in time order.
 *
 * The file's length is taken once, so a trace that is still being written reads like one that was
 * cut short. What could not be read is counted in `struct etl_damage`, never fatal.
 */
#pragma once

#include "profiler/trace/etl.h"
#include "profiler/trace/log_header.h"

struct etl_damage {
    uint32_t buffers;         /* found whole */
    uint32_t damaged_buffers; /* of those, with records that could not be read */
    uint64_t unread_bytes;    /* after the last whole buffer */
};

/* Who may read the file. */
struct etl_access {
    unsigned mode, group;
};

/* Whether it starts like one, even if it is past a limit and cannot be opened. */
bool etl_file_is_trace(const char *path);

typedef struct etl_reader EtlReader;

EtlReader *etl_reader_open(const char *path, GError **error);
void etl_reader_free(EtlReader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(EtlReader, etl_reader_free)

const struct log_header *etl_reader_header(const EtlReader *reader);

struct etl_access etl_reader_access(const EtlReader *reader);

/* The next record, valid until the next call, or NULL after the last. */
const struct etl_record *etl_reader_next(EtlReader *reader);

/* Whether, since the last call, records that gave addresses a new meaning may have been skipped. */
bool etl_reader_missed_changes(EtlReader *reader);

/* Complete once all records have been read. */
const struct etl_damage *etl_reader_damage(const EtlReader *reader);
