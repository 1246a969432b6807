#include "profiler/top/top_past.h"

#include <sys/mman.h>
#include <unistd.h>

#include "profiler/analysis/load/load.h"
#include "profiler/record/windows/window_files.h"
#include "profiler/trace/flight.h"

struct top_past {
    Flight *shown, *saved;
    struct etl_writer_options options;
};

TopPast *top_past_new(uint64_t shown_ns, uint64_t saved_ns)
{
    TopPast *past = g_new(TopPast, 1);
    *past = (TopPast){flight_new(shown_ns, FLIGHT_MOST_BYTES),
                      flight_new(MAX(shown_ns, saved_ns), FLIGHT_MOST_BYTES)};
    return past;
}

void top_past_free(TopPast *past)
{
    flight_free(past->shown);
    flight_free(past->saved);
    g_free(past);
}

void top_past_add(TopPast *past, int fd, const struct part_note *note)
{
    past->options = note->options;
    flight_add_part(past->shown, fd, note->end_ticks, false);
    flight_add_part(past->saved, fd, note->end_ticks, false);
    close(fd);
}

static bool write_trace(Flight *flight, struct etl_writer_options options, int fd, GError **error)
{
    g_autoptr(EtlWriter) writer = flight_write(flight, fd, options, error);
    return writer && meta_write_finished(writer, error);
}

Profile *top_past_load(TopPast *past, GError **error)
{
    struct etl_writer_options options = past->options;
    options.compress = false;
    int fd = memfd_create("top", MFD_CLOEXEC);
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
    Profile *profile =
        write_trace(past->shown, options, fd, error) ? load_profile(path, NULL, error) : NULL;
    close(fd);
    return profile;
}

char *top_past_save(TopPast *past, const char *path)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(WindowFiles) files = window_files_new(path, 0, 0);
    g_autoptr(TraceFile) file = window_files_create(files, &error);
    if (file && write_trace(past->saved, past->options, trace_file_fd(file), &error) &&
        trace_file_publish(file, &error))
        return g_strconcat("wrote ", trace_file_path(file), NULL);
    return g_strconcat("nothing was saved: ", error->message, NULL);
}
