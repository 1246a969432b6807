#include "profiler/trace/window_join.h"

#include "base/time_units.h"
#include "profiler/trace/baseline.h"
#include "profiler/trace/kernel_records.h"
#include "profiler/trace/recopy.h"

#define FILETIME_MINUTE (60 * SECOND / 100)

struct window {
    const char *path;
    struct meta_series series;
    struct log_header header;
    char *settings; /* which must be the same for all */
};

static void window_clear(void *window)
{
    g_free(((struct window *)window)->settings);
}

static Recopy *open_window(const char *path, struct meta_series *series, GError **error)
{
    g_autoptr(Recopy) from = recopy_open(path, error);
    if (from && recopy_next(from) && recopy_is(from, META_SERIES)) {
        *series = from->meta->series;
        return g_steal_pointer(&from);
    }
    if (from)
        g_set_error(error, TRACE_ERROR, TRACE_ERROR_FORMAT,
                    "%s is no window of `record --every`, and only those are read together", path);
    return NULL;
}

bool window_read_series(const char *path, struct meta_series *series)
{
    g_autoptr(Recopy) from = open_window(path, series, NULL);
    return from;
}

static char *read_settings(Recopy *from)
{
    GString *settings = g_string_new(NULL);
    struct etl_collection collection;
    while (recopy_next(from) && !recopy_is(from, META_RUN)) {
        const struct meta *meta = from->meta;
        if (recopy_is(from, META_MACHINE))
            g_string_append_printf(settings, "%s\n", meta->machine.host);
        else if (recopy_is(from, META_RECORDING))
            g_string_append_printf(settings, "%s %u %u %u %u\n", meta->recording.backend,
                                   meta->recording.kernel_sampled, meta->recording.system_wide,
                                   meta->recording.waits, meta->recording.faults);
        else if (recopy_is(from, META_COUNTER))
            g_string_append_printf(settings, "%s\n", meta->counter.name);
        else if (from->record->kind == ETL_RECORD_KERNEL &&
                 from->record->hook == ETL_HOOK_COLLECTION_START &&
                 etl_parse_collection(from->record, from->text, &collection) &&
                 collection.source == ETL_SOURCE_TIMER)
            g_string_append_printf(settings, "%u\n", collection.interval);
    }
    return g_string_free(settings, false);
}

static int earliest_first(const void *left, const void *right)
{
    const struct meta_series *a = &((const struct window *)left)->series;
    const struct meta_series *b = &((const struct window *)right)->series;
    if (a->recording != b->recording)
        return a->recording < b->recording ? -1 : 1;
    return (a->number > b->number) - (a->number < b->number);
}

/* NULL if the second can follow the first. */
static const char *objection_to(const struct window *first, const struct window *second)
{
    if (first->series.recording == second->series.recording)
        return first->series.number == second->series.number ? "are the same window" : NULL;
    if (!g_str_equal(first->settings, second->settings))
        return "are of different hosts, or were recorded with different options";
    uint64_t drift = MAX(first->header.boot_time, second->header.boot_time) -
                     MIN(first->header.boot_time, second->header.boot_time);
    if (drift > FILETIME_MINUTE)
        return "are of different boots";
    return second->header.start_time < first->header.end_time ? "were recorded at the same time"
                                                              : NULL;
}

static GArray *survey(char *const *paths, GError **error)
{
    g_autoptr(GArray) windows = g_array_new(false, false, sizeof(struct window));
    g_array_set_clear_func(windows, window_clear);
    for (; *paths; paths++) {
        struct window window = {*paths};
        g_autoptr(Recopy) from = open_window(*paths, &window.series, error);
        if (!from)
            return NULL;
        window.header = *etl_reader_header(from->reader);
        window.settings = read_settings(from);
        g_array_append_val(windows, window);
    }
    g_array_sort(windows, earliest_first);
    const struct window *all = (const struct window *)windows->data;
    for (guint i = 1; i < windows->len; i++) {
        const char *objection = objection_to(&all[i - 1], &all[i]);
        if (objection) {
            g_set_error(error, TRACE_ERROR, TRACE_ERROR_FORMAT,
                        "%s and %s %s, and so are not one recording", all[i - 1].path, all[i].path,
                        objection);
            return NULL;
        }
    }
    return g_steal_pointer(&windows);
}

struct joint {
    EtlWriter *writer;
    uint32_t cpu_count;
    Baseline *totals; /* as they were written */
    GPtrArray
        *names;    /* of GBytes. They wait, since a window's end has no ticks to spare for them */
    bool is_whole; /* the last window was finished */
};

static bool is_said_once(const Recopy *from)
{
    return recopy_is(from, META_MACHINE) || recopy_is(from, META_RECORDING) ||
           recopy_is(from, META_ABILITIES) || recopy_is(from, META_COUNTER) ||
           recopy_is(from, META_RUN) || recopy_is(from, META_WINDOW);
}

static void write_names(struct joint *joint)
{
    for (guint i = 0; i < joint->names->len; i++)
        meta_write_packed(joint->writer, g_bytes_get_data(joint->names->pdata[i], NULL),
                          g_bytes_get_size(joint->names->pdata[i]));
    g_ptr_array_set_size(joint->names, 0);
}

static void write_gap(struct joint *joint, const Recopy *from)
{
    write_names(joint);
    uint64_t end = etl_writer_ticks(joint->writer);
    uint64_t start = MAX(etl_reader_header(from->reader)->start_ticks, end);
    baseline_forget_threads(joint->totals);
    meta_write(joint->writer, start, &(struct meta){META_GAP, .gap = {start - end}});
}

enum place {
    FIRST,
    NEXT,
    BEHIND_GAP,
};

/* What else follows a window's end stands once more in the next one. */
static bool append(struct joint *joint, const struct window *window, enum place place,
                   bool is_continued, bool is_last, GError **error)
{
    g_autoptr(Recopy) from = open_window(window->path, &(struct meta_series){0}, error);
    if (!from)
        return false;
    if (place == FIRST)
        meta_write(joint->writer, 0, from->meta);
    else if (place == BEHIND_GAP)
        write_gap(joint, from);
    while (place == NEXT && recopy_next(from) && !recopy_is(from, META_WINDOW))
        continue;

    recopy_losses(from, joint->writer);
    g_autoptr(Baseline) base = baseline_copy(joint->totals);
    joint->is_whole = false;
    for (bool is_over = false; recopy_next(from);) {
        joint->is_whole |= recopy_is(from, META_FINISHED);
        is_over |= recopy_is(from, META_CUT_SHORT);
        if (meta_names_offsets(from->meta)) {
            g_ptr_array_add(joint->names,
                            g_bytes_new(from->record->whole.data, from->record->whole.size));
            continue;
        }
        if (recopy_is(from, META_FINISHED) || (is_over && is_continued) ||
            (!is_last && recopy_is(from, META_CUT_SHORT)) || meta_is_of_whole_run(from->meta) ||
            (place != FIRST && is_said_once(from)) || from->record->cpu >= joint->cpu_count)
            continue;
        baseline_pass_on(base, BASELINE_ADD, from->record, from->meta, joint->writer);
        baseline_take(joint->totals, from->record, from->meta);
    }
    const struct etl_damage *damage = etl_reader_damage(from->reader);
    if (!damage->damaged_buffers && !damage->unread_bytes &&
        damage->buffers >= window->header.buffers_written)
        return true;
    g_set_error(error, TRACE_ERROR, TRACE_ERROR_FORMAT,
                "%s is damaged or cut short; leave it out, or read it by itself", window->path);
    return false;
}

static bool follows(const struct window *first, const struct window *second)
{
    return first->series.recording == second->series.recording &&
           first->series.number + 1 == second->series.number;
}

bool window_join(char *const *paths, int fd, GError **error)
{
    g_autoptr(GArray) windows = survey(paths, error);
    if (!windows)
        return false;
    const struct window *all = (const struct window *)windows->data;
    struct etl_writer_options options = {
        .cpu_count = 1,
        .cpu_mhz = all->header.cpu_mhz,
        .start_ticks = all->header.start_ticks,
        .start_unix_ns = (all->header.start_time - ETL_FILETIME_OF_UNIX_EPOCH) * 100};
    for (guint i = 0; i < windows->len; i++)
        options.cpu_count = MAX(options.cpu_count, all[i].header.cpu_count);
    g_autoptr(EtlWriter) writer = etl_writer_new(fd, &options, error);
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    struct joint joint = {writer, options.cpu_count, baseline_new(), names};
    bool is_well = writer;
    for (guint i = 0; is_well && i < windows->len; i++) {
        bool is_last = i + 1 == windows->len;
        enum place place = i == 0                                            ? FIRST
                           : joint.is_whole && follows(&all[i - 1], &all[i]) ? NEXT
                                                                             : BEHIND_GAP;
        is_well = append(&joint, &all[i], place, !is_last && follows(&all[i], &all[i + 1]), is_last,
                         error);
    }
    if (is_well)
        write_names(&joint);
    baseline_free(joint.totals);
    return is_well && (joint.is_whole ? meta_write_finished : etl_writer_flush_all)(writer, error);
}
