/*
 * XPRESS, the "plain LZ77" of [MS-XCA], in which Windows compresses ETL buffers.
 *
 * A stream is a series of 32-bit flag words, each followed by the 32 items that it describes: a
 * literal byte, or a match of 3 bytes or more that starts at most 8192 bytes back.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/time_units.h"

#define XPRESS_MAX_INPUT 65536
#define XPRESS_BOUND(size) ((size) + (size) / 8 + 8)

/* Compresses up to XPRESS_MAX_INPUT bytes into `out`, which holds XPRESS_BOUND(size). */
size_t xpress_compress(const uint8_t *in, size_t size, uint8_t *out);

/* True if the stream is well formed and yields `out_size` bytes. */
bool xpress_expand(const uint8_t *in, size_t in_size, uint8_t *out, size_t out_size);
