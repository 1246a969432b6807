#include "profiler/record/replay/replay_source.h"

#include "profiler/perf_data/perf_order.h"
#include "profiler/record/replay/replay_files.h"
#include "profiler/record/replay/replay_records.h"

enum {
    RECORDS_IN_A_DRAIN = 1024 /* in between, names are asked for and taken in */
};

typedef struct replay_source {
    EventSource source;
    const ReplayPlan *replay;
    struct world world;
    PerfOrder *order;
    ReplayFiles *files;
    ReplayKernel *kernel;
    ReplayRecords *records;
    uint64_t now;
    bool is_over;
    GError *error;
} ReplaySource;

static uint64_t read_clock(void *context)
{
    return ((ReplaySource *)context)->now;
}

/* Unless perf was told to note the wall clock, the file is taken to have been closed at the end. */
static uint64_t read_unix_clock(void *context)
{
    const ReplaySource *source = context;
    const PerfFile *file = source->replay->file;
    if (file->features.unix_ns)
        return file->features.unix_ns + source->now - file->features.clock_ns;
    uint64_t left = MAX(source->replay->survey->last_time, source->now) - source->now;
    return file->modified_unix_ns - MIN(left, file->modified_unix_ns);
}

static int open_file(void *context, uint32_t pid, const struct event_mapping *mapping,
                     const char **problem)
{
    const ReplaySource *source = context;
    return pid == KERNEL_PID
               ? replay_kernel_open(source->kernel, mapping, problem)
               : replay_files_open(source->files, mapping, read_unix_clock(context), problem);
}

static uint64_t drain(EventSource *base, task_event_handler *handler, void *context)
{
    ReplaySource *source = (ReplaySource *)base;
    struct perf_record record;
    for (unsigned i = 0; i < RECORDS_IN_A_DRAIN && !source->is_over; i++) {
        source->is_over = !perf_order_next(source->order, &record, &source->error);
        if (source->is_over)
            break;
        if (!perf_record_is_initial(&record))
            record.time = source->now = MAX(source->now, record.time);
        replay_records_take(source->records, &record, handler, context);
    }
    return source->now;
}

static uint64_t finish(EventSource *base, task_event_handler *handler, void *context)
{
    ReplaySource *source = (ReplaySource *)base;
    source->now += source->replay->survey->counts.elapsed;
    replay_records_finish(source->records, source->now, handler, context);
    return source->now;
}

static uint64_t cpu_time(EventSource *source, bool since_launch)
{
    return ((ReplaySource *)source)->replay->totals.cpu_time;
}

static void read_counters(EventSource *source, struct pmu_totals *totals)
{
    *totals = ((ReplaySource *)source)->replay->totals;
}

static void watch(EventSource *source, int epoll_fd)
{
}

static void start(EventSource *source, GArray *newcomers)
{
}

static void request(EventSource *source, enum event_source_request request)
{
}

static void free_source(EventSource *base)
{
    ReplaySource *source = (ReplaySource *)base;
    replay_records_free(source->records);
    replay_kernel_free(source->kernel);
    replay_files_free(source->files);
    perf_order_free(source->order);
    g_array_unref((GArray *)base->facts.attached);
    g_clear_error(&source->error);
    g_free(source);
}

EventSource *replay_source_open(const ReplayPlan *replay, char *const *symbol_paths)
{
    ReplaySource *source = g_new(ReplaySource, 1);
    *source = (ReplaySource){
        {replay->facts, watch, start, drain, finish, request, free_source, cpu_time, read_counters},
        replay,
        {false, read_clock, read_unix_clock, open_file, source},
        perf_order_new(replay->file, replay->survey),
        .kernel = replay_kernel_new(),
        .now = MAX(replay->survey->first_time + replay->delay_ns, 1)};
    source->files =
        replay_files_new(symbol_paths, replay->file->features.host,
                         read_unix_clock(source) + (replay->survey->last_time -
                                                    replay->survey->first_time - replay->delay_ns));
    source->records = replay_records_new(replay, source->kernel);
    source->source.facts.world = &source->world;
    source->source.facts.attached = g_array_new(false, false, sizeof(pid_t));
    return &source->source;
}

bool replay_source_is_over(const EventSource *source)
{
    return ((const ReplaySource *)source)->is_over;
}

bool replay_source_check(const EventSource *source, GError **error)
{
    const GError *own = ((const ReplaySource *)source)->error;
    if (own)
        g_propagate_error(error, g_error_copy(own));
    return !own;
}
