#include "profiler/perf_data/perf_file.h"

#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/time_units.h"

#define MAGIC "PERFILE2"
#define SWAPPED_MAGIC "2ELIFREP"
#define FIRST_MAGIC "PERFFILE"

enum {
    MAGIC_BYTES = 8,
    PIPE_HEADER_BYTES = 16,
    FILE_HEADER_BYTES = 104,
    SECTION_BYTES = 16,
    LARGEST_SECTION = 64 << 20, /* of those that are read whole; also of all ids together */
};

struct section {
    uint64_t offset, size;
};

bool perf_file_has_magic(int fd)
{
    char magic[MAGIC_BYTES + 1] = "";
    return pread(fd, magic, MAGIC_BYTES, 0) == MAGIC_BYTES &&
           g_strv_contains((const char *[]){MAGIC, SWAPPED_MAGIC, FIRST_MAGIC, NULL}, magic);
}

static struct section section_of(struct perf_bytes *bytes)
{
    uint64_t offset = perf_u64(bytes);
    return (struct section){offset, perf_u64(bytes)};
}

static bool holds(const PerfFile *file, struct section section)
{
    return section.offset <= file->size && section.size <= file->size - section.offset;
}

/* The bytes last until `buffer` is used again. */
static bool read_section(const PerfFile *file, struct section section, const char *what,
                         GByteArray *buffer, struct perf_bytes *bytes, GError **error)
{
    if (holds(file, section) && section.size > LARGEST_SECTION) {
        g_set_error(error, PERF_DATA_ERROR, 0, "has %" PRIu64 " bytes of %s; the limit is 64 MB",
                    section.size, what);
        return false;
    }
    if (!holds(file, section) ||
        pread(file->fd, g_byte_array_set_size(buffer, (guint)section.size)->data, section.size,
              (off_t)section.offset) != (ssize_t)section.size) {
        g_set_error(error, PERF_DATA_ERROR, 0, "is cut short or damaged: it ends before its %s",
                    what);
        return false;
    }
    *bytes = (struct perf_bytes){cursor_over(buffer->data, buffer->len), file->is_swapped};
    return true;
}

static bool read_events(PerfFile *file, struct section section, uint64_t entry_bytes,
                        GError **error)
{
    g_autoptr(GByteArray) buffer = g_byte_array_new();
    g_autoptr(GByteArray) id_buffer = g_byte_array_new();
    struct perf_bytes entries;
    if (!read_section(file, section, "list of events", buffer, &entries, error))
        return false;
    uint64_t id_bytes = 0;
    while (perf_has_more(&entries)) {
        struct perf_bytes attr = perf_slice(&entries, 1, entry_bytes - SECTION_BYTES);
        struct section place = section_of(&entries);
        struct perf_bytes ids;
        if (!read_section(file, place, "ids of events", id_buffer, &ids, error) ||
            !perf_events_add(&file->events, attr, ids, error))
            return false;
        id_bytes += place.size;
        if (id_bytes > MIN(file->size, LARGEST_SECTION)) {
            g_set_error(error, PERF_DATA_ERROR, 0, "is damaged: its events have too many ids");
            return false;
        }
    }
    return true;
}

static void take_feature(PerfFile *file, uint64_t feature, struct perf_bytes bytes)
{
    if (feature == PERF_FEATURE_EVENT_NAMES)
        perf_events_read_names(&file->events, bytes);
    else
        perf_features_read(&file->features, feature, bytes);
}

static bool is_used(unsigned feature)
{
    return (feature >= PERF_FEATURE_BUILD_IDS && feature <= PERF_FEATURE_EVENT_NAMES) ||
           feature == PERF_FEATURE_CLOCK;
}

/* Behind the records stands a section for each bit that is set. A cut copy lacks some of them. */
static bool read_features(PerfFile *file, const uint64_t *bits, GError **error)
{
    g_autoptr(GByteArray) buffer = g_byte_array_new();
    struct section entry = {file->records_end, SECTION_BYTES};
    for (unsigned feature = 0; feature < PERF_FEATURE_LIMIT; feature++) {
        if (!(bits[feature / 64] >> feature % 64 & 1))
            continue;
        struct perf_bytes bytes = {0};
        bool is_listed = read_section(file, entry, "features", buffer, &bytes, NULL);
        struct section place = section_of(&bytes);
        entry.offset += SECTION_BYTES;
        if (!is_used(feature))
            continue;
        if (!is_listed || !holds(file, place))
            file->is_unfinished = true;
        else if (read_section(file, place, "features", buffer, &bytes, error))
            take_feature(file, feature, bytes);
        else
            return false;
    }
    return true;
}

static bool read_file_form(PerfFile *file, struct perf_bytes header, GError **error)
{
    uint64_t entry_bytes = perf_u64(&header);
    struct section events = section_of(&header);
    struct section records = section_of(&header);
    section_of(&header); /* names of tracepoints, in old files */
    uint64_t bits[PERF_FEATURE_LIMIT / 64];
    for (size_t i = 0; i < G_N_ELEMENTS(bits); i++)
        bits[i] = perf_u64(&header);

    const char *problem = NULL;
    if (header.in.overrun)
        problem = "is cut short: it ends within its header";
    else if (bits[0] >> PERF_FEATURE_DIRECTORY & 1)
        problem = "is from `perf record --threads`, whose directories are not read; record without "
                  "that option";
    else if (entry_bytes < PERF_ATTR_SIZE_VER0 + SECTION_BYTES || events.size == 0 ||
             events.size % entry_bytes != 0)
        problem = "is damaged: its header gives an impossible list of events";
    else if (records.offset < FILE_HEADER_BYTES || records.offset > file->size)
        problem = "is cut short or damaged: it ends before its first record";
    if (problem) {
        g_set_error_literal(error, PERF_DATA_ERROR, 0, problem);
        return false;
    }
    file->is_unfinished = records.size == 0 || !holds(file, records);
    file->records_start = records.offset;
    file->records_end = file->is_unfinished ? file->size : records.offset + records.size;
    return read_events(file, events, entry_bytes, error) &&
           (file->is_unfinished || read_features(file, bits, error));
}

PerfFile *perf_file_open(int fd, GError **error)
{
    struct stat status = {0};
    fstat(fd, &status);
    uint8_t start[FILE_HEADER_BYTES] = {0};
    ssize_t size = pread(fd, start, sizeof(start), 0);
    g_autoptr(PerfFile) file = g_new(PerfFile, 1);
    *file = (PerfFile){fd, memcmp(start, SWAPPED_MAGIC, MAGIC_BYTES) == 0,
                       .size = (uint64_t)status.st_size,
                       .modified_unix_ns = (uint64_t)status.st_mtim.tv_sec * SECOND +
                                           (uint64_t)status.st_mtim.tv_nsec};
    perf_events_init(&file->events);
    perf_features_init(&file->features);

    struct perf_bytes header = {cursor_over(start, (size_t)MAX(size, 0)), file->is_swapped};
    perf_u64(&header);
    uint64_t header_bytes = perf_u64(&header);
    if (memcmp(start, FIRST_MAGIC, MAGIC_BYTES) == 0) {
        g_set_error(error, PERF_DATA_ERROR, 0, "is from a perf before 3.4, whose form is not read");
        return NULL;
    }
    if (header_bytes != PIPE_HEADER_BYTES)
        return read_file_form(file, header, error) ? g_steal_pointer(&file) : NULL;
    file->is_pipe = true;
    file->records_start = PIPE_HEADER_BYTES;
    file->records_end = file->size;
    return g_steal_pointer(&file);
}

void perf_file_free(PerfFile *file)
{
    perf_events_clear(&file->events);
    perf_features_clear(&file->features);
    g_free(file);
}

bool perf_file_learn(PerfFile *file, const struct perf_raw *raw, GError **error)
{
    struct perf_bytes body = raw->body;
    if (raw->type == PERF_OWN_ATTR) {
        struct perf_bytes start = body;
        perf_u32(&start);
        struct perf_bytes attr = perf_slice(&body, 1, perf_u32(&start));
        return perf_events_add(&file->events, attr, body, error);
    }
    if (raw->type == PERF_OWN_FEATURE) {
        uint64_t feature = perf_u64(&body);
        take_feature(file, feature, body);
    } else if (raw->type == PERF_OWN_BUILD_ID) {
        perf_features_read_build_id(&file->features, raw->misc, body);
    } else if (raw->type == PERF_OWN_EVENT_UPDATE) {
        perf_events_read_update(&file->events, body);
    }
    return true;
}
