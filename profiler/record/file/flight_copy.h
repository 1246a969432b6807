/*
 * Keeps a flight recording on disk as it runs, so that killing the recorder costs only its last
 * second.
 *
 * A child writes what the flight holds, and then appends each new part. Once the file has grown by
 * as much again, a new child writes a new one, which takes its place. The rings never wait for
 * either.
 */
#pragma once

#include "profiler/record/file/trace_file.h"
#include "profiler/trace/etl_writer.h"
#include "profiler/trace/flight.h"

typedef struct flight_copy FlightCopy;

/* `options` are as for flight_write(). The file must be published before the first update. */
FlightCopy *flight_copy_new(Flight *flight, struct etl_writer_options options, TraceFile *file,
                            uint64_t keep_ns, uint64_t most_bytes);

/* Leaves the file as it is. */
void flight_copy_free(FlightCopy *copy);

void flight_copy_update(FlightCopy *copy, uint64_t now);
