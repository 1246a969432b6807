/*
 * A flight recorder: holds the last stretch of a trace in memory.
 *
 * The writer fills one small trace after another. The oldest are read once more, for the ledger,
 * and dropped. Each must end with all totals, which the next one's are then counted from.
 */
#pragma once

#include "profiler/trace/etl_writer.h"

#define FLIGHT_MOST_BYTES (UINT64_C(256) << 20)

typedef struct flight Flight;

/* Less than `keep_ns` is kept where it would take more than `most_bytes`. */
Flight *flight_new(uint64_t keep_ns, uint64_t most_bytes);
void flight_free(Flight *flight);

/* For a caller that keeps the names itself, and adds to each trace those that it needs. */
void flight_leave_names_out(Flight *flight);

/* The file in which the writer starts. */
int flight_fd(const Flight *flight);

/* Whether it is time for flight_turn(). */
bool flight_is_due(const Flight *flight, const EtlWriter *writer, uint64_t now);

/* Moves the writer to a new file. While `holding`, nothing is dropped for its age. */
void flight_turn(Flight *flight, EtlWriter *writer, bool holding);

/* The same for a part that was written elsewhere. `fd` stays the caller's. */
void flight_add_part(Flight *flight, int fd, uint64_t end_ticks, bool holding);

/* Of the finished files. */
uint64_t flight_bytes(const Flight *flight);

/* The end of what has been dropped, or 0. */
uint64_t flight_cut_ticks(const Flight *flight);

/* The time that they cover; 0 if nothing has been dropped. */
uint64_t flight_window_ns(const Flight *flight);

/* Each turn finishes a part. They are numbered from 0. */
uint64_t flight_part_count(const Flight *flight);

/* A new descriptor that holds the part, or -1 if that has been dropped. */
int flight_open_part(const Flight *flight, uint64_t number);

/* Writes the parts as one unfinished trace. `options` are the first writer's. */
EtlWriter *flight_write(Flight *flight, int fd, struct etl_writer_options options, GError **error);

/* Adds a later part to that trace, and closes `part_fd`. */
bool flight_append(Flight *flight, int part_fd, EtlWriter *writer, GError **error);
