#include "profiler/trace/recopy.h"

#include <unistd.h>

#include "profiler/trace/etl_writer.h"

Recopy *recopy_open(const char *path, GError **error)
{
    EtlReader *reader = etl_reader_open(path, error);
    if (!reader)
        return NULL;
    Recopy *from = g_new(Recopy, 1);
    *from =
        (Recopy){reader, .text = g_string_chunk_new(1024), g_ptr_array_new_with_free_func(g_free)};
    return from;
}

Recopy *recopy_open_fd(int fd, GError **error)
{
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
    Recopy *from = recopy_open(path, error);
    close(fd);
    return from;
}

void recopy_free(Recopy *from)
{
    etl_reader_free(from->reader);
    g_string_chunk_free(from->text);
    g_ptr_array_unref(from->arrays);
    g_free(from);
}

static bool is_of_the_file(const struct etl_record *record)
{
    return record->kind == ETL_RECORD_KERNEL &&
           (record->hook == ETL_HOOK_LOG_HEADER || record->hook == ETL_HOOK_GROUP_MASKS);
}

bool recopy_next(Recopy *from)
{
    while ((from->record = etl_reader_next(from->reader)) && is_of_the_file(from->record))
        continue;
    from->meta = NULL;
    if (from->record && from->record->kind == ETL_RECORD_EVENT) {
        g_string_chunk_clear(from->text);
        g_ptr_array_set_size(from->arrays, 0);
        if (meta_parse(from->record, from->text, from->arrays, &from->parsed))
            from->meta = &from->parsed;
    }
    return from->record;
}

void recopy_losses(const Recopy *from, EtlWriter *writer)
{
    if (etl_reader_header(from->reader)->events_lost)
        etl_writer_count_lost(writer, 0, etl_reader_header(from->reader)->events_lost);
}
