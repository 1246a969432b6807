#include "profiler/trace/etl_reader.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "profiler/trace/etl_chain.h"
#include "profiler/trace/etl_header.h"
#include "profiler/trace/foreign_file.h"
#include "profiler/trace/xpress.h"

enum {
    START_BYTES = 4096, /* hold the log header */
    MAX_CPUS = 8192,
    MAX_EXPANSION = 1000, /* more than a buffer of 64 KB can reach */
    MAX_HELD_BYTES = 1 << 30,
};

struct buffer_place {
    uint64_t position;
    struct etl_buffer_header header;
};

/* One CPU's buffers, and the record that it would yield next. */
struct stream {
    GArray *places;
    guint next_place;
    uint32_t largest;
    uint8_t *bytes;
    struct cursor records;
    struct etl_record head;
};

struct etl_reader {
    int fd;
    struct log_header header;
    struct etl_access access;
    struct etl_damage damage;
    GPtrArray *streams;   /* by CPU, with gaps */
    GPtrArray *waiting;   /* streams with a head, the latest first */
    struct stream *taken; /* whose head the caller holds */
    bool counts_changes;  /* in its buffers' headers, as our files do */
    uint16_t changes_read, changes_in_all;
    bool missed_changes;
};

static bool read_at(const EtlReader *reader, void *data, size_t size, uint64_t position)
{
    return pread(reader->fd, data, size, (off_t)position) == (ssize_t)size;
}

static void stream_free(void *data)
{
    struct stream *stream = data;
    if (!stream)
        return;
    g_array_unref(stream->places);
    g_free(stream->bytes);
    g_free(stream);
}

static struct stream *stream_of(EtlReader *reader, uint32_t cpu)
{
    if (cpu >= reader->streams->len)
        g_ptr_array_set_size(reader->streams, (gint)cpu + 1);
    if (!reader->streams->pdata[cpu]) {
        struct stream *stream = g_new0(struct stream, 1);
        stream->places = g_array_new(false, false, sizeof(struct buffer_place));
        stream->head.cpu = cpu;
        reader->streams->pdata[cpu] = stream;
    }
    return reader->streams->pdata[cpu];
}

/* Follows the chain to the end of the file, whatever count the log header gives. */
static bool index_buffers(EtlReader *reader, uint64_t file_size, const char *path, GError **error)
{
    struct etl_chain chain = etl_chain_start(reader->fd, file_size, &reader->header);
    uint64_t expanded = 0;
    uint64_t held = 0;
    for (struct buffer_place place; etl_chain_next(&chain, &place.position, &place.header);) {
        const struct etl_buffer_header *header = &place.header;
        uint32_t cpu = header->flags & ETL_BUFFER_WIDE_CPU ? header->cpu : header->cpu & 0xFF;
        bool compressed = header->flags & ETL_BUFFER_COMPRESSED;
        reader->damage.buffers++;
        if (cpu >= MAX_CPUS || header->used_end < ETL_HEADER_BYTES ||
            header->used_end > (compressed ? reader->header.buffer_size : header->stored_size)) {
            reader->damage.damaged_buffers++;
            continue;
        }
        reader->changes_in_all = header->changes_after;
        struct stream *stream = stream_of(reader, cpu);
        g_array_append_val(stream->places, place);
        expanded += header->used_end;
        held += MAX(stream->largest, header->used_end) - stream->largest;
        stream->largest = MAX(stream->largest, header->used_end);
    }
    reader->counts_changes = chain.has_checksums;
    reader->damage.buffers += chain.breaks;
    reader->damage.damaged_buffers += chain.breaks;
    reader->damage.unread_bytes = file_size - chain.position;
    if (expanded / MAX_EXPANSION > file_size)
        g_set_error(error, TRACE_ERROR, TRACE_ERROR_FORMAT,
                    "%s would expand to %" G_GUINT64_FORMAT " times its size; the limit is %d",
                    path, expanded / file_size, MAX_EXPANSION);
    else if (held > MAX_HELD_BYTES)
        g_set_error(error, TRACE_ERROR, TRACE_ERROR_FORMAT,
                    "%s needs %" G_GUINT64_FORMAT
                    " MB for one buffer of each CPU; the limit is 1 GB",
                    path, held >> 20);
    else
        return true;
    return false;
}

static bool stream_load(EtlReader *reader, struct stream *stream, const struct buffer_place *place)
{
    const struct etl_buffer_header *header = &place->header;
    size_t stored_size = header->stored_size - ETL_HEADER_BYTES;
    g_autofree uint8_t *stored = g_malloc(stored_size + 1);
    if (!read_at(reader, stored, stored_size, place->position + ETL_HEADER_BYTES) ||
        (header->checksum_mark == ETL_CHECKSUM_MARK &&
         header->checksum != etl_checksum(header, stored)))
        return false;

    size_t size = header->used_end - ETL_HEADER_BYTES;
    g_free(stream->bytes);
    stream->bytes =
        header->flags & ETL_BUFFER_COMPRESSED ? g_malloc(size + 1) : g_steal_pointer(&stored);
    stream->records = cursor_over(stream->bytes, size);
    return !stored || xpress_expand(stored, stored_size, stream->bytes, size);
}

static bool at_buffer_end(struct cursor records)
{
    return cursor_left(&records) < 4 || cursor_u32(&records) == UINT32_MAX;
}

/* The counts have no checksum, so they matter only where something is known to be missing. */
static void follow_changes(EtlReader *reader, const struct etl_buffer_header *header,
                           bool follows_damage)
{
    bool is_uncounted = header->changes_before == 0 && header->changes_after == 0;
    bool differs =
        reader->damage.damaged_buffers > 0 && header->changes_before != reader->changes_read;
    reader->missed_changes |= reader->counts_changes && (is_uncounted ? follows_damage : differs);
    reader->changes_read = header->changes_after;
}

static bool stream_advance(EtlReader *reader, struct stream *stream)
{
    bool has_mappings = stream->head.cpu == 0;
    for (bool follows_damage = false;;) {
        bool intact = false;
        if (!at_buffer_end(stream->records)) {
            if (etl_record_parse(&stream->records, &stream->head))
                return true;
        } else if (stream->next_place < stream->places->len) {
            const struct buffer_place *place =
                &g_array_index(stream->places, struct buffer_place, stream->next_place++);
            intact = stream_load(reader, stream, place);
            if (intact && has_mappings)
                follow_changes(reader, &place->header, follows_damage);
        } else {
            reader->missed_changes |= has_mappings && reader->counts_changes &&
                                      reader->changes_read != reader->changes_in_all;
            return false;
        }
        if (!intact) {
            reader->damage.damaged_buffers++;
            follows_damage = true;
            stream->records = (struct cursor){0};
        }
    }
}

/* Records come in runs from one CPU, so the stream usually goes straight back to the end. */
static void stream_requeue(EtlReader *reader, struct stream *stream)
{
    if (!stream_advance(reader, stream))
        return;
    guint place = reader->waiting->len;
    while (place > 0) {
        const struct stream *other = reader->waiting->pdata[place - 1];
        if (other->head.ticks >= stream->head.ticks)
            break;
        place--;
    }
    g_ptr_array_insert(reader->waiting, (gint)place, stream);
}

static struct cursor read_start(int fd, uint8_t start[START_BYTES])
{
    ssize_t size = pread(fd, start, START_BYTES, 0);
    return cursor_over(start, (size_t)MAX(size, 0));
}

static bool parse_start(struct cursor in, struct log_header *header)
{
    struct etl_record record = {0};
    return cursor_take(&in, ETL_HEADER_BYTES) && etl_record_parse(&in, &record) &&
           log_header_parse(&record, header);
}

bool etl_file_is_trace(const char *path)
{
    int fd = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0)
        return false;
    uint8_t start[START_BYTES];
    bool is_trace = parse_start(read_start(fd, start), &(struct log_header){0});
    close(fd);
    return is_trace;
}

static bool read_log_header(EtlReader *reader, const char *path, GError **error)
{
    uint8_t start[START_BYTES];
    struct cursor in = read_start(reader->fd, start);
    if (!parse_start(in, &reader->header)) {
        g_set_error(error, TRACE_ERROR, TRACE_ERROR_FORMAT, "%s is %s", path,
                    foreign_file_describe(start, in.size));
        return false;
    }
    if (reader->header.buffer_size > ETL_MAX_BUFFER_BYTES) {
        g_set_error(error, TRACE_ERROR, TRACE_ERROR_FORMAT,
                    "%s has buffers of %u bytes; the limit is 16 MB", path,
                    reader->header.buffer_size);
        return false;
    }

    if (reader->header.cpu_count > MAX_CPUS) {
        g_set_error(error, TRACE_ERROR, TRACE_ERROR_FORMAT, "%s has %u CPUs; the limit is %d", path,
                    reader->header.cpu_count, MAX_CPUS);
        return false;
    }

    struct etl_buffer_header header;
    memcpy(&header, start, sizeof(header));
    if (reader->header.mode & ETL_MODE_COMPRESSED && header.state != ETL_ALGORITHM_XPRESS) {
        g_set_error(error, TRACE_ERROR, TRACE_ERROR_FORMAT,
                    "%s is compressed with algorithm %u; only XPRESS (3) can be read", path,
                    header.state);
        return false;
    }
    return true;
}

EtlReader *etl_reader_open(const char *path, GError **error)
{
    g_autoptr(EtlReader) reader = g_new0(EtlReader, 1);
    reader->streams = g_ptr_array_new_with_free_func(stream_free);
    reader->waiting = g_ptr_array_new();
    reader->fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

    struct stat status;
    if (reader->fd < 0 || fstat(reader->fd, &status) < 0) {
        g_set_error(error, TRACE_ERROR, TRACE_ERROR_IO, "cannot open %s: %s", path,
                    g_strerror(errno));
        return NULL;
    }
    if (!S_ISREG(status.st_mode)) {
        g_set_error(error, TRACE_ERROR, TRACE_ERROR_IO, "%s is %s, not a trace file", path,
                    S_ISDIR(status.st_mode) ? "a directory" : "a pipe or a device");
        return NULL;
    }
    reader->access = (struct etl_access){status.st_mode & ACCESSPERMS, status.st_gid};
    if (!read_log_header(reader, path, error) ||
        !index_buffers(reader, (uint64_t)status.st_size, path, error))
        return NULL;

    /* Backwards, so that CPU 0 and its log header win ties. */
    for (guint cpu = reader->streams->len; cpu-- > 0;)
        if (reader->streams->pdata[cpu])
            stream_requeue(reader, reader->streams->pdata[cpu]);
    return g_steal_pointer(&reader);
}

void etl_reader_free(EtlReader *reader)
{
    if (reader->fd >= 0)
        close(reader->fd);
    g_ptr_array_unref(reader->streams);
    g_ptr_array_unref(reader->waiting);
    g_free(reader);
}

const struct log_header *etl_reader_header(const EtlReader *reader)
{
    return &reader->header;
}

struct etl_access etl_reader_access(const EtlReader *reader)
{
    return reader->access;
}

const struct etl_record *etl_reader_next(EtlReader *reader)
{
    if (reader->taken)
        stream_requeue(reader, g_steal_pointer(&reader->taken));
    if (reader->waiting->len == 0)
        return NULL;
    reader->taken = g_ptr_array_steal_index(reader->waiting, reader->waiting->len - 1);
    return &reader->taken->head;
}

bool etl_reader_missed_changes(EtlReader *reader)
{
    bool missed = reader->missed_changes;
    reader->missed_changes = false;
    return missed;
}

const struct etl_damage *etl_reader_damage(const EtlReader *reader)
{
    return &reader->damage;
}
