/* The first record of every ETL file: its clock, its totals and how it was written. */
#pragma once

#include "profiler/trace/etl.h"

struct log_header {
    uint32_t buffer_size;
    uint32_t os_build;
    uint32_t cpu_count;
    uint32_t cpu_mhz;
    uint32_t mode;
    uint32_t pointer_size;
    uint32_t buffers_written;
    uint32_t events_lost;
    uint32_t buffers_lost;
    uint64_t ticks_per_second;
    uint64_t start_ticks;                     /* the same instant as `start_time` */
    uint64_t start_time, end_time, boot_time; /* FILETIME */
};

/* Packs the whole record. Its size depends on no field, so it can be rewritten in place. */
void log_header_pack(const struct log_header *header, GByteArray *record);

bool log_header_parse(const struct etl_record *record, struct log_header *header);

/* Nanoseconds since the start of the trace. */
uint64_t log_header_elapsed_ns(const struct log_header *header, uint64_t ticks);
