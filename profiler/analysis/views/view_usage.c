/* The usage view: each process's share of a source over time, the heaviest process first. */
#include "profiler/analysis/model/time_bins.h"
#include "profiler/analysis/tables/tables.h"
#include "profiler/analysis/views/choice.h"
#include "profiler/analysis/views/selected_samples.h"
#include "profiler/analysis/views/view.h"

enum {
    MOST_BINS = 50,
    SAMPLES_FOR_A_BIN = 10, /* on a busy CPU */
};

struct usage {
    uint32_t process;
    size_t first, last; /* the bins that it was alive in */
    double total;
    double weights[MOST_BINS];
};

struct summing {
    const Profile *profile;
    struct time_bins bins;
    GPtrArray *usages;
    struct usage **by_process;
};

static void add_row(void *context, const struct value *cells)
{
    struct summing *summing = context;
    uint32_t process = profile_thread(summing->profile, (size_t)cells[0].integer)->process;
    uint64_t from = (uint64_t)cells[1].integer;
    uint64_t until = (uint64_t)cells[2].integer;
    struct usage *usage = summing->by_process[process];
    if (!usage) {
        const struct profile_process *about = profile_process(summing->profile, process);
        struct span life = profile_life(summing->profile, about->start, about->end);
        usage = summing->by_process[process] = g_new(struct usage, 1);
        *usage = (struct usage){process, time_bins_index(&summing->bins, life.from),
                                time_bins_index(&summing->bins, life.until)};
        g_ptr_array_add(summing->usages, usage);
    }
    usage->total += cells[3].real;
    for (size_t bin = time_bins_index(&summing->bins, from);
         bin <= time_bins_index(&summing->bins, until); bin++)
        usage->weights[bin] += cells[3].real * time_bins_share(&summing->bins, bin, from, until);
}

static int heaviest_first(const void *left, const void *right)
{
    double difference =
        (*(struct usage *const *)right)->total - (*(struct usage *const *)left)->total;
    return (difference > 0) - (difference < 0);
}

static Table *intervals_of(const struct usage *usage, const struct time_bins *bins,
                           const char *amount, const char *rate, double *peak)
{
    Table *intervals = table_new_stored((struct column[]){{"start_s", UNIT_SECONDS},
                                                          {"end_s", UNIT_SECONDS},
                                                          {amount, UNIT_SECONDS},
                                                          {rate, UNIT_RATIO},
                                                          {"bin", UNIT_ID},
                                                          {0}});
    for (size_t bin = usage->first; bin <= usage->last; bin++) {
        struct span span = time_bins_span(bins, bin);
        double per_second = usage->weights[bin] * 1e9 / (double)(span.until - span.from);
        /* In a sliver at the end, one sample would be a peak. */
        *peak = MAX(*peak, usage->weights[bin] * 1e9 /
                               (double)(bins->count > 1 ? bins->width : span.until - span.from));
        table_add_row(intervals,
                      (struct value[]){seconds_value(span.from), seconds_value(span.until),
                                       real_value(usage->weights[bin]), real_value(per_second),
                                       integer_value((int64_t)bin)});
    }
    return intervals;
}

Table *view_usage(const Profile *profile, const struct view_request *request, GError **error)
{
    if (!choice_has_times(profile, error))
        return NULL;
    const struct source *source = profile_source(profile, request->selection.source);
    g_autoptr(GPtrArray) usages = g_ptr_array_new_with_free_func(g_free);
    g_autofree struct usage **by_process = g_new0(struct usage *, profile->tasks.processes->len);
    struct summing summing = {
        profile,
        time_bins_over(profile, selection_span(&request->selection), MOST_BINS,
                       profile_source(profile, TIMER_SOURCE)->period * (SAMPLES_FOR_A_BIN - 1)),
        usages, by_process};
    struct query query = {
        .columns = {PLAIN("thread_index"), PLAIN("from_ns"), PLAIN("until_ns"), PLAIN("weight")}};
    if (!selected_samples_visit(profile, &request->selection, &query, add_row, &summing, error))
        return NULL;
    g_ptr_array_sort(usages, heaviest_first);

    const char *amount = source->in_seconds ? "time_s" : "events";
    const char *rate = source->in_seconds ? "threads" : "events_per_s";
    if (request->selection.source == TIMER_SOURCE) {
        amount = "cpu_time_s";
        rate = "cpus";
    }
    Table *rows =
        table_new_stored((struct column[]){{"share", UNIT_SHARE},
                                           {amount, source->in_seconds ? UNIT_SECONDS : UNIT_COUNT},
                                           {"peak", UNIT_RATIO},
                                           {"pid", UNIT_ID},
                                           {"process", UNIT_TEXT},
                                           {"interval_s", UNIT_SECONDS},
                                           {"intervals", UNIT_TABLE},
                                           {0}});
    for (guint i = 0; i < usages->len && (!request->limit || i < request->limit); i++) {
        const struct usage *usage = usages->pdata[i];
        const struct profile_process *process = profile_process(profile, usage->process);
        double peak = 0;
        struct value intervals =
            table_take_table(rows, intervals_of(usage, &summing.bins, amount, rate, &peak));
        table_add_row(rows,
                      (struct value[]){share_value(usage->total, source->total),
                                       real_value(usage->total), real_value(peak),
                                       usage->process ? integer_value(process->pid) : NULL_VALUE,
                                       text_value(ranked_name(profile, usage->process)),
                                       seconds_value(summing.bins.width), intervals});
    }
    return rows;
}
