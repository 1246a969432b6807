#include "profiler/perf_data/perf_stream.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>
#include <zstd.h>

enum {
    WINDOW_BYTES = 256 << 10, /* a few of the largest records */
    /* Even the most alike of real records take a few bytes each, since their times differ. */
    MOST_GROWTH = 8192,
    FREE_GROWTH_BYTES = 256 << 20,
};

/* Bytes that have come in, and have not been given out as records. */
struct window {
    size_t start, end;
    uint8_t bytes[WINDOW_BYTES];
};

struct perf_stream {
    const PerfFile *file;
    uint64_t read_until;  /* in the file */
    uint64_t last_offset; /* of the last stored record */
    ZSTD_DCtx *decoder;
    ZSTD_inBuffer packed; /* in `stored` */
    bool may_unpack_more, was_cut;
    uint64_t growth;
    struct window stored, unpacked;
};

PerfStream *perf_stream_new(const PerfFile *file)
{
    PerfStream *stream = g_new0(PerfStream, 1);
    stream->file = file;
    stream->read_until = file->records_start;
    stream->decoder = ZSTD_createDCtx();
    return stream;
}

void perf_stream_free(PerfStream *stream)
{
    ZSTD_freeDCtx(stream->decoder);
    g_free(stream);
}

void perf_stream_blame(const PerfStream *stream, const char *problem, GError **error)
{
    g_set_error(error, PERF_DATA_ERROR, 0, "is damaged: the record at byte %" PRIu64 " %s",
                stream->last_offset, problem);
}

enum taking {
    TAKEN,
    NEEDS_MORE,
    TOO_SHORT,
};

static enum taking take_record(struct window *window, bool is_swapped, struct perf_raw *raw)
{
    struct perf_bytes bytes = {
        cursor_over(window->bytes + window->start, window->end - window->start), is_swapped};
    raw->type = perf_u32(&bytes);
    raw->misc = perf_u16(&bytes);
    size_t size = perf_u16(&bytes);
    if (!bytes.in.overrun && size < PERF_HEADER_BYTES)
        return TOO_SHORT;
    raw->body = perf_slice(&bytes, 1, size - PERF_HEADER_BYTES);
    if (bytes.in.overrun)
        return NEEDS_MORE;
    window->start += size;
    return TAKEN;
}

static void make_room(struct window *window)
{
    memmove(window->bytes, window->bytes + window->start, window->end - window->start);
    window->end -= window->start;
    window->start = 0;
}

static ssize_t read_more(PerfStream *stream)
{
    struct window *window = &stream->stored;
    make_room(window);
    ssize_t size =
        pread(stream->file->fd, window->bytes + window->end,
              MIN(WINDOW_BYTES - window->end, stream->file->records_end - stream->read_until),
              (off_t)stream->read_until);
    window->end += (size_t)MAX(size, 0);
    stream->read_until += (size_t)MAX(size, 0);
    return size;
}

/* Only a file that was never finished may end within a record. */
static bool end_early(PerfStream *stream, const char *problem, GError **error)
{
    stream->was_cut = true;
    if (!stream->file->is_unfinished && !stream->file->is_pipe)
        perf_stream_blame(stream, problem, error);
    return false;
}

static bool next_stored(PerfStream *stream, struct perf_raw *raw, GError **error)
{
    struct window *window = &stream->stored;
    stream->last_offset = stream->read_until - (window->end - window->start);
    enum taking taking;
    while ((taking = take_record(window, stream->file->is_swapped, raw)) == NEEDS_MORE) {
        ssize_t size = read_more(stream);
        if (size < 0)
            g_set_error(error, PERF_DATA_ERROR, 0, "cannot be read: %s", g_strerror(errno));
        if (size <= 0)
            return size == 0 && window->end > 0 && end_early(stream, "runs past the end", error);
    }
    /* After a crash of the machine, a file can end in zeros. */
    if (taking == TOO_SHORT && raw->type == 0 && stream->file->is_unfinished)
        return end_early(stream, "", error);
    if (taking == TOO_SHORT)
        perf_stream_blame(stream, "is shorter than its own header", error);
    return taking == TAKEN;
}

/* Two kinds of record are followed by bytes that their size leaves out. */
static bool skip_payload(PerfStream *stream, const struct perf_raw *raw, GError **error)
{
    struct perf_bytes body = raw->body;
    uint64_t size = raw->type == PERF_OWN_AUXTRACE       ? perf_u64(&body)
                    : raw->type == PERF_OWN_TRACING_DATA ? perf_u32(&body)
                                                         : 0;
    size_t at_hand = MIN(size, stream->stored.end - stream->stored.start);
    if (size - at_hand > stream->file->records_end - stream->read_until)
        return end_early(stream, "runs past the end", error);
    stream->stored.start += at_hand;
    stream->read_until += size - at_hand;
    return true;
}

static bool unpack_more(PerfStream *stream, GError **error)
{
    struct window *window = &stream->unpacked;
    make_room(window);
    ZSTD_outBuffer out = {window->bytes, WINDOW_BYTES, window->end};
    size_t outcome = ZSTD_decompressStream(stream->decoder, &out, &stream->packed);
    window->end = out.pos;
    stream->may_unpack_more = stream->packed.pos < stream->packed.size || out.pos == out.size;
    if (ZSTD_isError(outcome))
        perf_stream_blame(stream, "cannot be decompressed", error);
    return !ZSTD_isError(outcome);
}

static bool may_grow(PerfStream *stream, const struct perf_raw *raw, GError **error)
{
    stream->growth += MAX(raw->body.in.size, MOST_GROWTH);
    if (stream->growth <= stream->read_until * MOST_GROWTH + FREE_GROWTH_BYTES)
        return true;
    g_set_error(error, PERF_DATA_ERROR, 0,
                "is damaged: it unpacks to over %d times its size, or to more records than it has "
                "bytes",
                MOST_GROWTH);
    return false;
}

static void start_unpacking(PerfStream *stream, const struct perf_raw *raw)
{
    struct perf_bytes body = raw->body;
    uint64_t size = raw->type == PERF_OWN_COMPRESSED_2 ? perf_u64(&body) : body.in.size;
    size = MIN(size, cursor_left(&body.in));
    stream->packed = (ZSTD_inBuffer){cursor_take(&body.in, size), size};
    stream->may_unpack_more = size > 0;
}

bool perf_stream_next(PerfStream *stream, struct perf_raw *raw, GError **error)
{
    for (;;) {
        enum taking taking = take_record(&stream->unpacked, stream->file->is_swapped, raw);
        if (taking == TAKEN)
            return may_grow(stream, raw, error);
        if (taking == TOO_SHORT) {
            perf_stream_blame(stream, "holds one that is shorter than its own header", error);
            return false;
        }
        if (stream->may_unpack_more) {
            if (!unpack_more(stream, error))
                return false;
        } else if (!next_stored(stream, raw, error)) {
            stream->was_cut |= stream->unpacked.start < stream->unpacked.end;
            return false;
        } else if (raw->type == PERF_OWN_COMPRESSED || raw->type == PERF_OWN_COMPRESSED_2) {
            start_unpacking(stream, raw);
        } else {
            return skip_payload(stream, raw, error);
        }
    }
}

bool perf_stream_was_cut(const PerfStream *stream)
{
    return stream->was_cut;
}
