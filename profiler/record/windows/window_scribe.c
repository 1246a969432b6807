#include "profiler/record/windows/window_scribe.h"

#include <inttypes.h>
#include <malloc.h>

#include "base/readable.h"
#include "profiler/record/windows/draft.h"
#include "profiler/trace/ledger.h"

struct scribe {
    const struct window_scribe_options *options;
    Ledger *ledger;
    NameStore *names;
    Baseline *base;               /* at the start of the present window */
    struct draft *present;        /* NULL before the first part */
    GQueue ended;                 /* that wait for names, the oldest first */
    char *first_path, *last_path; /* of those that were written */
    uint64_t written, lost;
    bool is_cut, is_failing;
};

/* `cut_ticks` is 0 for the first, which needs no rundown. */
static void begin(struct scribe *scribe, struct etl_writer_options options, uint64_t cut_ticks)
{
    const struct window_scribe_options *given = scribe->options;
    struct draft *draft = scribe->present = g_new0(struct draft, 1);
    draft->file = cut_ticks ? window_files_create(given->files, &draft->failure) : given->first;
    draft->number = window_files_next_number(given->files) - 1;
    g_clear_pointer(&scribe->base, baseline_free);
    scribe->base = baseline_copy(ledger_totals(scribe->ledger));

    /* The Series record, the ledger and the Window record take a tick each, just before the cut. */
    struct meta_series series = {options.start_unix_ns, draft->number, given->window_ns};
    uint64_t start =
        (cut_ticks ? cut_ticks : options.start_ticks) - ledger_count(scribe->ledger) - 2;
    uint64_t skipped = cut_ticks ? start - options.start_ticks : 0;
    options.start_unix_ns += start - options.start_ticks;
    options.start_ticks = start;
    options.compress = given->compress;
    if (draft->file)
        draft->writer = etl_writer_new(trace_file_fd(draft->file), &options, &draft->failure);
    if (!draft->writer)
        return;
    meta_write(draft->writer, 0, &(struct meta){META_SERIES, .series = series});
    ledger_write(scribe->ledger, draft->writer);
    meta_write(draft->writer, 0, &(struct meta){META_WINDOW, .window.skipped = skipped});
}

static void publish(struct scribe *scribe, struct draft *draft, bool is_whole)
{
    const struct window_scribe_options *given = scribe->options;
    bool is_written = draft_publish(draft, scribe->names, is_whole);
    if (is_written) {
        window_files_add(given->files, draft->number);
        char **path = scribe->written++ ? &scribe->last_path : &scribe->first_path;
        g_free(*path);
        *path = g_strdup(trace_file_path(draft->file));
    } else if (!scribe->is_failing) {
        given->say("window %" PRIu64 " is lost: %s. Recording goes on.", draft->number,
                   draft->failure ? draft->failure->message : "its file could not be made");
    }
    name_store_pass(scribe->names, draft->end_ticks);
    scribe->lost += !is_written;
    scribe->is_failing = !is_written;
    uint64_t number = draft->number;
    draft_free(draft);
    if (given->finished)
        given->finished(given->context, number);
}

static void take_part(struct scribe *scribe, int fd, const struct part_note *note)
{
    g_autoptr(Recopy) from = recopy_open_fd(fd, NULL);
    EtlWriter *writer = scribe->present->writer;
    if (from && writer)
        recopy_losses(from, writer);
    while (from && recopy_next(from)) {
        drafts_take_names(&scribe->ended, scribe->names, from, note);
        if (meta_names_offsets(from->meta))
            continue;
        ledger_take(scribe->ledger, from);
        if (writer && !(scribe->is_cut && meta_is_of_whole_run(from->meta)))
            baseline_pass_on(scribe->base, BASELINE_TAKE_OFF, from->record, from->meta, writer);
    }
}

static void end_window(struct scribe *scribe, const struct part_note *note)
{
    if (scribe->present->writer)
        meta_write(scribe->present->writer, 0, &(struct meta){.kind = META_CUT_SHORT});
    scribe->present->end_ticks = note->end_ticks;
    scribe->is_cut = true;
    g_queue_push_tail(&scribe->ended, scribe->present);
    begin(scribe, note->options, note->end_ticks);
}

static void conclude(const struct scribe *scribe)
{
    const struct window_scribe_options *given = scribe->options;
    if (scribe->written && !given->is_quiet)
        given->say("wrote %s%s%s", scribe->first_path, scribe->last_path ? " to " : "",
                   scribe->last_path ? scribe->last_path : "");
    if (scribe->lost)
        given->say("%s window%s could not be written.", readable_count(scribe->lost).text,
                   plural(scribe->lost));
}

int window_scribe_run(void *context, int socket)
{
    struct scribe scribe = {context, ledger_new(), name_store_new()};
    struct part_note note = {0};
    for (int fd; !note.is_last && (fd = part_feed_receive(socket, &note)) >= 0;) {
        if (!scribe.present)
            begin(&scribe, note.options, 0);
        take_part(&scribe, fd, &note);
        if (note.ends_window)
            end_window(&scribe, &note);
        for (struct draft *ready; (ready = drafts_pop_ready(&scribe.ended, &note));) {
            publish(&scribe, ready, true);
            malloc_trim(0);
        }
    }
    while (scribe.ended.head)
        publish(&scribe, g_queue_pop_head(&scribe.ended), true);
    if (scribe.present)
        publish(&scribe, scribe.present, note.is_last);
    else
        trace_file_free(scribe.options->first);
    conclude(&scribe);
    return scribe.lost > 0;
}
