#include "profiler/perf_data/perf_survey.h"

#include "profiler/perf_data/perf_stream.h"
#include "profiler/perf_data/perf_weights.h"

struct file {
    uint64_t inode;
    uint32_t generation;
};

struct perf_raw *perf_raw_copy(const struct perf_raw *raw)
{
    struct perf_raw *copy = g_malloc(sizeof(*raw) + raw->body.in.size);
    *copy = *raw;
    copy->body.in.data = memcpy(copy + 1, raw->body.in.data, raw->body.in.size);
    return copy;
}

void perf_survey_free(PerfSurvey *survey)
{
    g_array_unref(survey->tallies);
    perf_counts_clear(&survey->counts);
    g_array_unref(survey->earliest);
    g_ptr_array_unref(survey->initial);
    g_hash_table_unref(survey->deferred_chains);
    g_hash_table_unref(survey->last_files);
    g_free(survey);
}

static void count_sample(void *context, const struct perf_event *event, uint64_t weight)
{
    GArray *tallies = context;
    g_array_set_size(tallies, MAX(tallies->len, event->index + 1));
    g_array_index(tallies, struct perf_tally, event->index).samples++;
    g_array_index(tallies, struct perf_tally, event->index).weight += weight;
}

static void note_time(PerfSurvey *survey, uint64_t time)
{
    uint64_t *earliest = &g_array_index(survey->earliest, uint64_t, survey->earliest->len - 1);
    *earliest = MIN(*earliest, time);
    survey->first_time = survey->first_time ? MIN(survey->first_time, time) : time;
    survey->last_time = MAX(survey->last_time, time);
}

static bool names_no_thread(struct perf_bytes thread_map)
{
    perf_u64(&thread_map); /* how many */
    return (uint32_t)perf_u64(&thread_map) == PERF_NO_TASK;
}

static void note_record(PerfSurvey *survey, const struct perf_raw *raw,
                        const struct perf_record *record)
{
    if (perf_record_is_initial(record))
        g_ptr_array_add(survey->initial, perf_raw_copy(raw));
    if (record->has_time && record->time)
        note_time(survey, record->time);
    survey->highest_cpu = MAX(survey->highest_cpu, record->cpu);

    switch (record->type) {
    case PERF_RECORD_SAMPLE:
        if (record->has_time && record->time &&
            (!survey->first_sample_time || record->time < survey->first_sample_time))
            survey->first_sample_time = record->time;
        survey->strays += !record->event;
        survey->is_system_wide |= record->pid == 0;
        survey->has_guests |= perf_record_is_elsewhere(record);
        break;
    case PERF_RECORD_MMAP2:
        if (record->mmap.inode && !record->mmap.is_data)
            g_hash_table_insert(survey->last_files, g_strdup(record->mmap.path),
                                g_memdup2(&(struct file){record->mmap.inode, record->generation},
                                          sizeof(struct file)));
        break;
    case PERF_RECORD_FORK:
        survey->has_forks |=
            !perf_record_is_initial(record) && !(record->misc & PERF_RECORD_MISC_FORK_EXEC);
        break;
    case PERF_RECORD_LOST:
        survey->lost_from_rings += record->lost;
        break;
    case PERF_RECORD_LOST_SAMPLES:
        survey->lost_from_events += record->misc & PERF_MISC_LOST_TO_A_FILTER ? 0 : record->lost;
        break;
    case PERF_RECORD_SWITCH:
    case PERF_RECORD_SWITCH_CPU_WIDE:
        survey->has_switches |= record->has_time;
        break;
    case PERF_DEFERRED_CHAIN:
        g_hash_table_insert(
            survey->deferred_chains, GSIZE_TO_POINTER(record->deferred.cookie),
            g_bytes_new(record->deferred.chain.in.data, record->deferred.chain.in.size));
        break;
    case PERF_OWN_AUXTRACE:
        survey->has_hardware_trace = true;
        break;
    case PERF_OWN_THREAD_MAP:
        survey->is_system_wide |= names_no_thread(raw->body);
        break;
    default:
        break;
    }
}

static void read_records(PerfSurvey *survey, PerfFile *file, PerfStream *stream, GError **error)
{
    struct perf_weights weights = {0};
    struct perf_raw raw;
    for (uint64_t bytes = 0; perf_stream_next(stream, &raw, error);
         bytes += raw.body.in.size + PERF_HEADER_BYTES) {
        struct perf_record record;
        if (!perf_file_learn(file, &raw, error))
            break;
        if (!perf_record_decode(&file->events, &raw, &record)) {
            perf_stream_blame(stream, "is too short for its fields", error);
            break;
        }
        if (record.cpu >= PERF_MOST_CPUS) {
            perf_stream_blame(stream, "names a CPU past the limit of " G_STRINGIFY(PERF_MOST_CPUS),
                              error);
            break;
        }
        if (bytes / PERF_STRETCH_BYTES == survey->earliest->len)
            g_array_append_vals(survey->earliest, &(uint64_t){UINT64_MAX}, 1);
        note_record(survey, &raw, &record);
        perf_counts_take(&survey->counts, &file->events, &raw);
        if (record.type == PERF_RECORD_SAMPLE && record.event)
            perf_weights_of(&weights, &file->events, &record, count_sample, survey->tallies);
    }
    perf_weights_clear(&weights);
}

PerfSurvey *perf_survey_new(PerfFile *file, GError **error)
{
    g_autoptr(PerfSurvey) survey = g_new(PerfSurvey, 1);
    *survey = (PerfSurvey){
        g_array_new(false, true, sizeof(struct perf_tally)),
        .earliest = g_array_new(false, false, sizeof(uint64_t)),
        .initial = g_ptr_array_new_with_free_func(g_free),
        .deferred_chains = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_bytes_unref),
        .last_files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
    g_autoptr(PerfStream) stream = perf_stream_new(file);
    GError *damage = NULL;
    read_records(survey, file, stream, &damage);
    if (!damage && file->events.all->len == 0)
        g_set_error(&damage, PERF_DATA_ERROR, 0, "is cut short: it ends before its list of events");
    if (damage) {
        g_propagate_error(error, damage);
        return NULL;
    }
    survey->was_cut = file->is_unfinished || perf_stream_was_cut(stream);
    uint64_t *earliest = (uint64_t *)survey->earliest->data;
    for (guint i = survey->earliest->len; i > 1; i--)
        earliest[i - 2] = MIN(earliest[i - 2], earliest[i - 1]);
    return g_steal_pointer(&survey);
}

struct perf_tally perf_survey_tally(const PerfSurvey *survey, const struct perf_event *event)
{
    return event->index < survey->tallies->len
               ? g_array_index(survey->tallies, struct perf_tally, event->index)
               : (struct perf_tally){0};
}

bool perf_survey_was_replaced(const PerfSurvey *survey, const struct perf_record *mapping)
{
    const struct file *last = g_hash_table_lookup(survey->last_files, mapping->mmap.path);
    return last && mapping->mmap.inode &&
           (last->inode != mapping->mmap.inode ||
            (last->generation && mapping->generation && last->generation != mapping->generation));
}

struct cursor perf_survey_deferred_chain(const PerfSurvey *survey, uint64_t cookie)
{
    GBytes *chain = g_hash_table_lookup(survey->deferred_chains, GSIZE_TO_POINTER(cookie));
    return chain ? cursor_over(g_bytes_get_data(chain, NULL), g_bytes_get_size(chain))
                 : (struct cursor){0};
}
