/*
 * Writes an ETL file that is valid after every buffer.
 *
 * Ticks are CLOCK_MONOTONIC nanoseconds, and the writer makes them rise strictly over all CPUs, so
 * a reader meets the records in the order they were given. Records that samples depend on
 * (processes, mappings, names) go to CPU 0's stream, and in a compressed file reach the disk before
 * any later sample does.
 *
 * After a failed write the file is cut back to its last whole buffer and all else is dropped; the
 * next flush reports the error.
 */
#pragma once

#include "profiler/trace/etl.h"

struct etl_writer_options {
    bool compress;
    bool counter_samples;
    bool switches, faults;
    uint32_t cpu_count; /* highest CPU index + 1 */
    uint32_t cpu_mhz;
    uint64_t start_ticks;
    uint64_t start_unix_ns; /* the same instant on the wall clock */
};

/* Writes the first buffer. `fd` must be seekable and stays the caller's. */
EtlWriter *etl_writer_new(int fd, const struct etl_writer_options *options, GError **error);
void etl_writer_free(EtlWriter *writer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(EtlWriter, etl_writer_free)

/* The array in which to pack the next record for etl_writer_commit(). */
GByteArray *etl_writer_scratch(EtlWriter *writer);
void etl_writer_commit(EtlWriter *writer, uint64_t ticks);

/*
 * The per-sample path: room for `size` bytes of records, a multiple of 8, in one buffer of `cpu`.
 * `ticks` is adjusted to the time that they must carry.
 */
uint8_t *etl_writer_reserve(EtlWriter *writer, uint32_t cpu, size_t size, uint64_t *ticks);

/* Appends a record of another trace as it is, its time included. */
void etl_writer_copy(EtlWriter *writer, const struct etl_record *record);

/* Writes all that is pending, and goes on in a new file with the same clock. */
void etl_writer_move_to(EtlWriter *writer, int fd);

void etl_writer_count_lost(EtlWriter *writer, uint32_t cpu, uint64_t count);

/* Writes part-filled buffers if the file is compressed; plain ones would take 64 KB each. */
bool etl_writer_flush(EtlWriter *writer, GError **error);

/* Writes part-filled buffers in any case. */
bool etl_writer_flush_all(EtlWriter *writer, GError **error);

uint64_t etl_writer_size(const EtlWriter *writer);

/* The most that a flush would add to the size. */
uint64_t etl_writer_pending(const EtlWriter *writer);

const struct etl_writer_options *etl_writer_options(const EtlWriter *writer);

/* The time of the newest record. */
uint64_t etl_writer_ticks(const EtlWriter *writer);

/* The record that was just written gives addresses a new meaning. */
void etl_writer_count_change(EtlWriter *writer);
