#include "profiler/top/top_past.h"

#include <sys/mman.h>
#include <unistd.h>

#include "profiler/analysis/load/load.h"
#include "profiler/record/windows/draft.h"
#include "profiler/record/windows/window_files.h"
#include "profiler/trace/flight.h"

struct top_past {
    Flight *shown, *saved;
    NameStore *names;
    const char *path;
    struct part_note newest;
    bool is_save_wanted; /* with the next part */
    GQueue drafts;       /* that wait for names, the oldest first */
    char *news;
};

TopPast *top_past_new(uint64_t shown_ns, uint64_t saved_ns, const char *path)
{
    TopPast *past = g_new(TopPast, 1);
    *past =
        (TopPast){flight_new(shown_ns, FLIGHT_MOST_BYTES),
                  flight_new(MAX(shown_ns, saved_ns), FLIGHT_MOST_BYTES), name_store_new(), path};
    flight_leave_names_out(past->shown);
    flight_leave_names_out(past->saved);
    return past;
}

void top_past_free(TopPast *past)
{
    flight_free(past->shown);
    flight_free(past->saved);
    name_store_free(past->names);
    g_queue_clear_full(&past->drafts, (GDestroyNotify)draft_free);
    g_free(past->news);
    g_free(past);
}

static void tell(TopPast *past, const char *what, const char *detail)
{
    g_free(past->news);
    past->news = g_strconcat(what, detail, NULL);
}

static void publish(TopPast *past, struct draft *draft)
{
    if (draft_publish(draft, past->names, true))
        tell(past, "wrote ", trace_file_path(draft->file));
    else
        tell(past, "nothing was saved: ", draft->failure->message);
    draft_free(draft);
}

static void make_draft(TopPast *past)
{
    past->is_save_wanted = false;
    const struct draft *waiting = g_queue_peek_tail(&past->drafts);
    g_autoptr(WindowFiles) files = window_files_new(past->path, 0, waiting ? waiting->number : 0);
    struct draft *draft = g_new(struct draft, 1);
    *draft = (struct draft){window_files_next_number(files), past->newest.end_ticks};
    draft->file = window_files_create(files, &draft->failure);
    if (draft->file)
        draft->writer = flight_write(past->saved, trace_file_fd(draft->file), past->newest.options,
                                     &draft->failure);
    if (draft->writer)
        g_queue_push_tail(&past->drafts, draft);
    else
        publish(past, draft);
}

void top_past_add(TopPast *past, int fd, const struct part_note *note)
{
    past->newest = *note;
    flight_add_part(past->shown, fd, note->end_ticks, false);
    flight_add_part(past->saved, fd, note->end_ticks, false);
    g_autoptr(Recopy) from = recopy_open_fd(fd, NULL);
    while (from && recopy_next(from))
        drafts_take_names(&past->drafts, past->names, from, note);
    for (struct draft *ready; (ready = drafts_pop_ready(&past->drafts, note));)
        publish(past, ready);
    if (past->is_save_wanted)
        make_draft(past);
    if (!top_past_is_saving(past))
        name_store_pass(past->names, flight_cut_ticks(past->saved));
}

Profile *top_past_load(TopPast *past, GError **error)
{
    struct etl_writer_options options = past->newest.options;
    options.compress = false;
    int fd = memfd_create("top", MFD_CLOEXEC);
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
    g_autoptr(EtlWriter) writer = flight_write(past->shown, fd, options, error);
    bool is_written = writer && name_store_write(past->names, writer, fd, error) &&
                      meta_write_finished(writer, error);
    Profile *profile = is_written ? load_profile(path, NULL, error) : NULL;
    close(fd);
    return profile;
}

void top_past_save(TopPast *past)
{
    past->is_save_wanted = true;
    tell(past, "saving: ", "waiting for names");
}

bool top_past_is_saving(const TopPast *past)
{
    return past->is_save_wanted || past->drafts.length > 0;
}

void top_past_stop_waiting(TopPast *past)
{
    if (past->is_save_wanted)
        make_draft(past);
    while (top_past_is_saving(past))
        publish(past, g_queue_pop_head(&past->drafts));
}

char *top_past_take_news(TopPast *past)
{
    return g_steal_pointer(&past->news);
}
