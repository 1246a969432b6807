#include "profiler/trace/etl_chain.h"

#include <unistd.h>

enum {
    MARK_OFFSET = offsetof(struct etl_buffer_header, checksum_mark),
    WINDOW_BYTES = 4096,
};

struct etl_chain etl_chain_start(int fd, uint64_t file_size, const struct log_header *header)
{
    bool is_even = !(header->mode & ETL_MODE_COMPRESSED) && header->buffer_size >= 1024;
    return (struct etl_chain){.file_size = file_size,
                              .checking_left = 2 * file_size,
                              .stride = is_even ? header->buffer_size : 0,
                              .fd = fd};
}

static bool read_header(const struct etl_chain *chain, uint64_t position,
                        struct etl_buffer_header *header)
{
    return pread(chain->fd, header, ETL_HEADER_BYTES, (off_t)position) == ETL_HEADER_BYTES &&
           header->stored_size >= ETL_HEADER_BYTES && header->stored_size <= ETL_MAX_BUFFER_BYTES &&
           position + header->stored_size <= chain->file_size &&
           (!chain->has_checksums || header->checksum_mark == ETL_CHECKSUM_MARK);
}

static bool is_intact(struct etl_chain *chain, uint64_t position, struct etl_buffer_header *header)
{
    if (!read_header(chain, position, header) || header->stored_size > chain->checking_left)
        return false;
    chain->checking_left -= header->stored_size;
    g_autofree uint8_t *buffer = g_malloc(header->stored_size);
    return pread(chain->fd, buffer, header->stored_size, (off_t)position) == header->stored_size &&
           header->checksum_mark == ETL_CHECKSUM_MARK &&
           header->checksum == etl_checksum(header, buffer + ETL_HEADER_BYTES);
}

/* From within the last buffer, whose length may be what is wrong. */
static bool find_by_checksum(struct etl_chain *chain, uint64_t *position,
                             struct etl_buffer_header *header)
{
    const uint64_t mark = ETL_CHECKSUM_MARK;
    uint8_t window[WINDOW_BYTES];
    ssize_t size;
    for (uint64_t from = chain->previous + ETL_HEADER_BYTES + MARK_OFFSET;
         (size = pread(chain->fd, window, sizeof(window), (off_t)from)) >= (ssize_t)sizeof(mark);) {
        const uint8_t *found = memmem(window, (size_t)size, &mark, sizeof(mark));
        from += found ? (uint64_t)(found - window) + 1 : (uint64_t)size - sizeof(mark) + 1;
        *position = from - 1 - MARK_OFFSET;
        if (found && is_intact(chain, *position, header))
            return true;
    }
    return false;
}

static bool find_by_stride(const struct etl_chain *chain, uint64_t *position,
                           struct etl_buffer_header *header)
{
    for (*position = chain->previous - chain->previous % chain->stride + chain->stride;
         *position < chain->file_size; *position += chain->stride)
        if (read_header(chain, *position, header) && header->stored_size == chain->stride)
            return true;
    return false;
}

bool etl_chain_next(struct etl_chain *chain, uint64_t *position, struct etl_buffer_header *header)
{
    *position = chain->position;
    if (!read_header(chain, *position, header)) {
        if (*position == chain->file_size ||
            !(chain->has_checksums || !chain->stride ? find_by_checksum(chain, position, header)
                                                     : find_by_stride(chain, position, header)))
            return false;
        /* If that length was wrong, its buffer counts as damaged once it is read. */
        chain->breaks += *position > chain->position;
    }
    chain->has_checksums |= header->checksum_mark == ETL_CHECKSUM_MARK;
    chain->previous = *position;
    chain->position = *position + header->stored_size;
    return true;
}
