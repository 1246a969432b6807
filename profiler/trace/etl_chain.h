/*
 * The buffers of an ETL file, each of which gives its length and so the place of the next.
 *
 * Where that chain breaks, it is taken up again: in our files at the next buffer whose checksum is
 * right, and in Windows' plain ones at the next multiple of the buffer size.
 */
#pragma once

#include "profiler/trace/etl.h"
#include "profiler/trace/log_header.h"

#define ETL_MAX_BUFFER_BYTES (16 << 20) /* Windows' own limit */

struct etl_chain {
    uint64_t position; /* after the last buffer that was found */
    uint64_t previous; /* where that one starts */
    uint64_t file_size;
    uint64_t checking_left; /* in bytes, so that false marks cannot make the search quadratic */
    uint32_t stride;        /* 0 if buffers differ in length */
    uint32_t breaks;        /* that were bridged */
    int fd;
    bool has_checksums;
};

struct etl_chain etl_chain_start(int fd, uint64_t file_size, const struct log_header *header);

/* False at the end. The buffer lies wholly within the file; its contents are not checked. */
bool etl_chain_next(struct etl_chain *chain, uint64_t *position, struct etl_buffer_header *header);
