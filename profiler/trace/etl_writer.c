#include "profiler/trace/etl_writer.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/time_units.h"
#include "profiler/trace/etl_header.h"
#include "profiler/trace/log_header.h"
#include "profiler/trace/pack.h"
#include "profiler/trace/xpress.h"

enum {
    SHORT_FIRST_BUFFER = 1024,
    LOGGER_ID = 16,
    /* Readers choose record layouts by the Windows release. These are Windows 10's. */
    OS_BUILD = 19041,
    KERNEL_EVENT_VERSION = 70,
    GROUPS_PROCESS_THREAD_IMAGE = 0x7,
    GROUP_COUNTER_SAMPLES = 0x400,
    GROUP_HARD_FAULTS = 0x2000,
    GROUPS_SWITCH_AND_READY = 0x204,
};

struct stream {
    uint8_t *buffer; /* allocated at the CPU's first record */
    size_t used_end;
    uint64_t last_ticks;
    bool lost_events;
};

struct etl_writer {
    int fd;
    int write_errno;
    uint64_t size;
    uint64_t last_ticks;
    bool context_unwritten;
    uint16_t changes, changes_written; /* as in struct etl_buffer_header */
    uint32_t groups[2];                /* the kinds of record that were asked for */
    struct log_header header;
    struct etl_writer_options options;
    struct stream *streams;
    GByteArray *scratch;
    GByteArray *header_record;
    uint8_t compressed[ETL_HEADER_BYTES + XPRESS_BOUND(ETL_BUFFER_SIZE)];
};

static bool compresses(const EtlWriter *writer)
{
    return writer->header.mode & ETL_MODE_COMPRESSED;
}

static bool write_at(EtlWriter *writer, const uint8_t *data, size_t size, uint64_t position)
{
    for (size_t done = 0; done < size && !writer->write_errno;) {
        ssize_t count = pwrite(writer->fd, data + done, size - done, (off_t)(position + done));
        if (count > 0)
            done += (size_t)count;
        else if (count == 0 || errno != EINTR)
            writer->write_errno = count == 0 ? ENOSPC : errno;
    }
    return !writer->write_errno;
}

/* By someone else. Writing on would put a fresh header in front of the hole. */
static bool was_cut_short(const EtlWriter *writer)
{
    struct stat status;
    return fstat(writer->fd, &status) == 0 && S_ISREG(status.st_mode) &&
           (uint64_t)status.st_size < writer->size;
}

/* Other readers stop at the header's buffer count, so it follows every buffer. */
static void append_buffer(EtlWriter *writer, uint8_t *buffer, struct etl_buffer_header header)
{
    header.saved_offset = header.current_offset = header.used_end;
    header.sequence = writer->header.buffers_written;
    header.logger_id = LOGGER_ID;
    header.state = ETL_STATE_FLUSHED;
    header.flags |= ETL_BUFFER_WIDE_CPU;
    if (header.type != ETL_BUFFER_TYPE_HEADER) { /* that one is rewritten as the file grows */
        header.changes_before = writer->changes_written;
        header.changes_after = writer->changes;
        writer->changes_written = header.cpu == 0 ? writer->changes : writer->changes_written;
        header.checksum_mark = ETL_CHECKSUM_MARK;
        header.checksum = etl_checksum(&header, buffer + ETL_HEADER_BYTES);
    }
    memcpy(buffer, &header, sizeof(header));

    if (!writer->write_errno && was_cut_short(writer))
        writer->write_errno = ESTALE;
    if (!write_at(writer, buffer, header.stored_size, writer->size)) {
        /* Should this fail too, readers skip the torn buffer. */
        G_GNUC_UNUSED int ignored = ftruncate(writer->fd, (off_t)writer->size);
        return;
    }
    writer->size += header.stored_size;
    writer->header.buffers_written++;
    writer->header.end_time =
        writer->header.start_time + (writer->last_ticks - writer->header.start_ticks) / 100;
    log_header_pack(&writer->header, writer->header_record);
    write_at(writer, writer->header_record->data, writer->header_record->len, ETL_HEADER_BYTES);
}

static void write_stream(EtlWriter *writer, uint32_t cpu, uint16_t flags)
{
    struct stream *stream = &writer->streams[cpu];
    if (stream->used_end <= ETL_HEADER_BYTES)
        return;

    struct etl_buffer_header header = {
        .stored_size = ETL_BUFFER_SIZE,
        .flush_time = stream->last_ticks,
        .cpu = (uint16_t)cpu,
        .used_end = (uint32_t)stream->used_end,
        .flags = flags | (stream->lost_events ? ETL_BUFFER_EVENTS_LOST : 0),
    };
    size_t compressed_size = SIZE_MAX;
    if (compresses(writer))
        compressed_size = ETL_HEADER_BYTES + xpress_compress(stream->buffer + ETL_HEADER_BYTES,
                                                             stream->used_end - ETL_HEADER_BYTES,
                                                             writer->compressed + ETL_HEADER_BYTES);

    if (compressed_size < ETL_BUFFER_SIZE) {
        header.stored_size = (uint32_t)compressed_size;
        header.flags |= ETL_BUFFER_COMPRESSED;
        append_buffer(writer, writer->compressed, header);
    } else {
        memset(stream->buffer + stream->used_end, 0xFF, ETL_BUFFER_SIZE - stream->used_end);
        append_buffer(writer, stream->buffer, header);
    }
    stream->used_end = ETL_HEADER_BYTES;
    stream->lost_events = false;
    if (cpu == 0)
        writer->context_unwritten = false;
}

static void write_first_buffer(EtlWriter *writer)
{
    size_t size = compresses(writer) ? SHORT_FIRST_BUFFER : ETL_BUFFER_SIZE;
    g_autofree uint8_t *buffer = g_malloc(size);
    memset(buffer, 0xFF, size);

    log_header_pack(&writer->header, writer->header_record);
    GByteArray *masks = writer->scratch;
    etl_begin_system(masks, ETL_HOOK_GROUP_MASKS, 2, 0, 0);
    pack_bytes(masks, writer->groups, sizeof(writer->groups));
    pack_zeros(masks, 6 * sizeof(uint32_t));
    pack_u32(masks, KERNEL_EVENT_VERSION);
    etl_record_seal(masks, writer->header.start_ticks);

    size_t masks_at = ETL_HEADER_BYTES + etl_align(writer->header_record->len);
    size_t end = masks_at + etl_align(masks->len);
    memset(buffer, 0, end);
    memcpy(buffer + ETL_HEADER_BYTES, writer->header_record->data, writer->header_record->len);
    memcpy(buffer + masks_at, masks->data, masks->len);
    append_buffer(writer, buffer,
                  (struct etl_buffer_header){.stored_size = (uint32_t)size,
                                             .used_end = (uint32_t)end,
                                             .flags = ETL_BUFFER_FLUSHED_EARLY,
                                             .type = ETL_BUFFER_TYPE_HEADER});
}

static bool check_written(const EtlWriter *writer, GError **error)
{
    errno = writer->write_errno;
    if (writer->write_errno)
        g_set_error_literal(error, TRACE_ERROR, TRACE_ERROR_IO, g_strerror(writer->write_errno));
    return !writer->write_errno;
}

EtlWriter *etl_writer_new(int fd, const struct etl_writer_options *options, GError **error)
{
    g_autoptr(EtlWriter) writer = g_new0(EtlWriter, 1);
    uint64_t start_time = ETL_FILETIME_OF_UNIX_EPOCH + options->start_unix_ns / 100;

    writer->fd = fd;
    writer->changes = writer->changes_written = 1;
    writer->last_ticks = options->start_ticks;
    writer->options = *options;
    writer->streams = g_new0(struct stream, options->cpu_count);
    writer->scratch = g_byte_array_new();
    writer->header_record = g_byte_array_new();
    writer->header = (struct log_header){
        .buffer_size = ETL_BUFFER_SIZE,
        .os_build = OS_BUILD,
        .cpu_count = options->cpu_count,
        .cpu_mhz = options->cpu_mhz ? options->cpu_mhz : 1000, /* readers divide by it */
        .mode = ETL_MODE_SEQUENTIAL | (options->compress ? ETL_MODE_COMPRESSED : 0),
        .pointer_size = 8,
        .ticks_per_second = SECOND,
        .start_ticks = options->start_ticks,
        .start_time = start_time,
        .boot_time = start_time - options->start_ticks / 100,
    };
    writer->groups[0] = GROUPS_PROCESS_THREAD_IMAGE | (options->faults ? GROUP_HARD_FAULTS : 0);
    writer->groups[1] = ETL_GROUP_TIMER_SAMPLES |
                        (options->counter_samples ? GROUP_COUNTER_SAMPLES : 0) |
                        (options->switches ? GROUPS_SWITCH_AND_READY : 0);
    write_first_buffer(writer);
    return check_written(writer, error) ? g_steal_pointer(&writer) : NULL;
}

void etl_writer_free(EtlWriter *writer)
{
    for (uint32_t cpu = 0; cpu < writer->header.cpu_count; cpu++)
        g_free(writer->streams[cpu].buffer);
    g_free(writer->streams);
    g_byte_array_unref(writer->scratch);
    g_byte_array_unref(writer->header_record);
    g_free(writer);
}

uint8_t *etl_writer_reserve(EtlWriter *writer, uint32_t cpu, size_t size, uint64_t *ticks)
{
    g_assert(cpu < writer->header.cpu_count && size <= ETL_MAX_RECORD);
    struct stream *stream = &writer->streams[cpu];
    if (!stream->buffer) {
        stream->buffer = g_malloc(ETL_BUFFER_SIZE);
        stream->used_end = ETL_HEADER_BYTES;
    }
    if (stream->used_end + size > ETL_BUFFER_SIZE) {
        /* A plain buffer takes its full size, so it goes early only for the sake of a mapping. */
        if (compresses(writer) ? writer->context_unwritten
                               : writer->changes != writer->changes_written)
            write_stream(writer, 0, ETL_BUFFER_FLUSHED_EARLY);
        write_stream(writer, cpu, 0);
    }
    *ticks = stream->last_ticks = writer->last_ticks = MAX(*ticks, writer->last_ticks + 1);
    stream->used_end += size;
    return stream->buffer + stream->used_end - size;
}

GByteArray *etl_writer_scratch(EtlWriter *writer)
{
    return writer->scratch;
}

void etl_writer_commit(EtlWriter *writer, uint64_t ticks)
{
    GByteArray *record = writer->scratch;
    size_t size = etl_align(record->len);
    uint8_t *place = etl_writer_reserve(writer, 0, size, &ticks);

    etl_record_seal(record, ticks);
    memcpy(place, record->data, record->len);
    memset(place + record->len, 0, size - record->len);
    writer->context_unwritten = true;
}

void etl_writer_copy(EtlWriter *writer, const struct etl_record *record)
{
    size_t size = etl_align(record->whole.size);
    uint64_t ticks = record->ticks;
    writer->last_ticks = ticks - 1; /* a stack shares its owner's time */
    uint8_t *place = etl_writer_reserve(writer, record->cpu, size, &ticks);
    memcpy(place, record->whole.data, record->whole.size);
    memset(place + record->whole.size, 0, size - record->whole.size);
}

void etl_writer_move_to(EtlWriter *writer, int fd)
{
    etl_writer_flush_all(writer, NULL);
    writer->fd = fd;
    writer->size = 0;
    writer->header.buffers_written = writer->header.events_lost = 0;
    write_first_buffer(writer);
}

void etl_writer_count_change(EtlWriter *writer)
{
    writer->changes++;
}

void etl_writer_count_lost(EtlWriter *writer, uint32_t cpu, uint64_t count)
{
    writer->header.events_lost = (uint32_t)MIN(writer->header.events_lost + count, UINT32_MAX);
    writer->streams[cpu].lost_events = true;
}

bool etl_writer_flush(EtlWriter *writer, GError **error)
{
    return compresses(writer) ? etl_writer_flush_all(writer, error) : check_written(writer, error);
}

bool etl_writer_flush_all(EtlWriter *writer, GError **error)
{
    for (uint32_t cpu = 0; cpu < writer->header.cpu_count; cpu++)
        write_stream(writer, cpu, ETL_BUFFER_FLUSHED_EARLY);
    return check_written(writer, error);
}

uint64_t etl_writer_size(const EtlWriter *writer)
{
    return writer->size;
}

uint64_t etl_writer_pending(const EtlWriter *writer)
{
    uint64_t pending = 0;
    for (uint32_t cpu = 0; cpu < writer->header.cpu_count; cpu++)
        if (writer->streams[cpu].used_end > ETL_HEADER_BYTES)
            pending += compresses(writer) ? writer->streams[cpu].used_end : ETL_BUFFER_SIZE;
    return pending;
}

uint64_t etl_writer_ticks(const EtlWriter *writer)
{
    return writer->last_ticks;
}

const struct etl_writer_options *etl_writer_options(const EtlWriter *writer)
{
    return &writer->options;
}
