/*
 * unwind_compare COMMAND...: samples a command, keeps the stack copies, and unwinds each both with
 * the rule cache and with plain libunwind. Prints, as JSON, how they agree and what each costs.
 */
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/time_units.h"
#include "pmu/sampling/sampler.h"
#include "profiler/record/convert/tasks.h"
#include "profiler/record/target/launch.h"
#include "profiler/trace/etl_writer.h"
#include "tests/bench/plain_walk.h"

enum {
    LEAST_ROUNDS = 5,
    LEAST_TIMING_NS = 200 * MS
};

/* A process's mappings, which outlive it here. */
struct snapshot {
    const Modules *modules;
    AddressSpace *mappings;
    struct unwind_space space;
    PlainWalker *plain;
};

struct kept_sample {
    struct snapshot *snapshot;
    struct registers registers;
    struct stack_copy stack;
    size_t depth;
};

struct capture {
    Modules *modules;
    Tasks *tasks;
    GHashTable *snapshots; /* by space id */
    GArray *samples;
    Unwinder *unwinder;
    uint64_t frames[ETL_MAX_FRAMES];
};

static bool locate(void *context, uint64_t address, struct unwind_place *place)
{
    const struct snapshot *snapshot = context;
    const struct mapping *mapping = address_space_find(snapshot->mappings, address);
    if (mapping)
        *place = (struct unwind_place){modules_get(snapshot->modules, mapping->module)->image,
                                       mapping_file_offset(mapping, address)};
    return mapping;
}

static struct snapshot *snapshot_of(struct capture *capture, const struct process *process)
{
    void *key = GSIZE_TO_POINTER(process->space_id);
    struct snapshot *snapshot = g_hash_table_lookup(capture->snapshots, key);
    if (!snapshot) {
        snapshot = g_new0(struct snapshot, 1);
        snapshot->modules = capture->modules;
        snapshot->space = (struct unwind_space){process->space_id, locate, snapshot};
        snapshot->plain = plain_walker_new(&snapshot->space);
        g_hash_table_insert(capture->snapshots, key, snapshot);
    }
    g_clear_pointer(&snapshot->mappings, address_space_free);
    snapshot->mappings = address_space_copy(process->space);
    return snapshot;
}

static void keep(void *context, const struct task_event *record)
{
    struct capture *capture = context;
    const struct event_sample *sample = &record->sample;
    tasks_apply(capture->tasks, record);
    if (record->kind != EVENT_SAMPLE || sample->user != EVENT_USER_64_BIT ||
        sample->stack_size == 0)
        return;

    struct kept_sample kept = {
        .snapshot = snapshot_of(capture, tasks_thread_of(capture->tasks, record)->process),
        .stack = {sample->registers[ARCH_SP], g_memdup2(sample->stack, sample->stack_size),
                  sample->stack_size},
    };
    memcpy(kept.registers.value, sample->registers, sizeof(kept.registers.value));
    g_array_append_val(capture->samples, kept);
}

static bool capture_command(struct capture *capture, char **argv, GError **error)
{
    g_autoptr(Launch) launch = launch_prepare(&(struct launch_options){argv}, NULL, error);
    struct pmu_backend backend;
    pmu_backend_init(&backend, NULL, NULL);
    struct pmu_plan_request request = {.timer_period_ns = 1003000, .timer_stacks = true};
    g_autoptr(PmuPlan) plan = launch ? pmu_plan_new(&backend, &request, error) : NULL;
    if (!plan)
        return false;
    g_autoptr(PmuSampler) sampler = pmu_sampler_open(
        &(struct pmu_sampler_options){plan, {PMU_TARGET_CHILD, launch_pid(launch)}}, error);
    if (!sampler || !launch_start(launch, error))
        return false;

    for (struct command_exit exit; !launch_reap(launch, &exit); g_usleep(2000))
        pmu_sampler_drain(sampler, keep, capture);
    pmu_sampler_finish(sampler, keep, capture);
    return true;
}

static size_t walk(struct capture *capture, guint index, bool cached)
{
    const struct kept_sample *sample = &g_array_index(capture->samples, struct kept_sample, index);
    if (!cached)
        return plain_walk(sample->snapshot->plain, &sample->registers, &sample->stack,
                          capture->frames, ETL_MAX_FRAMES);
    return unwinder_walk(capture->unwinder, &sample->snapshot->space, &sample->registers,
                         &sample->stack, capture->frames, ETL_MAX_FRAMES)
        .depth;
}

static void print_agreement(struct capture *capture)
{
    unsigned equal = 0;
    unsigned extended = 0;
    for (guint i = 0; i < capture->samples->len; i++) {
        size_t plain_depth = walk(capture, i, false);
        g_autofree uint64_t *plain = g_memdup2(capture->frames, plain_depth * sizeof(*plain));
        size_t depth = walk(capture, i, true);
        g_array_index(capture->samples, struct kept_sample, i).depth = depth;

        /* Around a signal, our frames are one higher so that they can be named like calls. */
        size_t same = 0;
        while (same < MIN(depth, plain_depth) && capture->frames[same] - plain[same] <= 1)
            same++;
        equal += same == plain_depth && depth == plain_depth;
        extended += same == plain_depth && depth > plain_depth;
    }
    printf("\"samples\": %u, \"equal\": %u, \"extended\": %u, \"different\": %u",
           capture->samples->len, equal, extended, capture->samples->len - equal - extended);
}

static size_t walk_cached(struct capture *capture, guint index)
{
    return walk(capture, index, true);
}

static size_t walk_plainly(struct capture *capture, guint index)
{
    return walk(capture, index, false);
}

/* What no unwinder can beat: one load for each frame, none of which depends on another. */
static size_t only_read(struct capture *capture, guint index)
{
    const struct kept_sample *sample = &g_array_index(capture->samples, struct kept_sample, index);
    size_t stride = sample->stack.size / MAX(sample->depth, 1);
    for (size_t i = 0; i < sample->depth && stride > 0; i++)
        (void)*(const volatile uint8_t *)(sample->stack.bytes + i * stride);
    return sample->depth;
}

/* The best of several rounds, all of them warm. */
static void print_cost(struct capture *capture, const char *key,
                       size_t (*visit)(struct capture *, guint))
{
    double best = G_MAXDOUBLE;
    size_t frames = 0;
    uint64_t end = pmu_now() + LEAST_TIMING_NS;
    for (int round = 0; round < LEAST_ROUNDS || pmu_now() < end; round++) {
        uint64_t start = pmu_now();
        frames = 0;
        for (guint i = 0; i < capture->samples->len; i++)
            frames += visit(capture, i);
        best = MIN(best, (double)(pmu_now() - start) / (double)MAX(frames, 1));
    }
    printf(", \"%s_frames\": %zu, \"%s_ns_per_frame\": %.2f", key, frames, key, best);
}

int main(int argc, char **argv)
{
    static struct capture capture; /* too large for the stack, and lives to the end */
    g_autoptr(GError) error = NULL;
    EtlWriter *nowhere = etl_writer_new(open("/dev/null", O_WRONLY | O_CLOEXEC),
                                        &(struct etl_writer_options){.cpu_count = 1}, &error);
    capture.modules = modules_new(nowhere, &world_live, NULL, NULL);
    capture.tasks = tasks_new(nowhere, &world_live, capture.modules, getuid());
    capture.snapshots = g_hash_table_new(NULL, NULL);
    capture.samples = g_array_new(false, false, sizeof(struct kept_sample));
    capture.unwinder = unwinder_new();

    if (argc < 2 || !capture_command(&capture, argv + 1, &error)) {
        fprintf(stderr, "%s\n", error ? error->message : "usage: unwind_compare COMMAND...");
        return 1;
    }
    printf("{");
    print_agreement(&capture);
    print_cost(&capture, "cached", walk_cached);
    print_cost(&capture, "read", only_read);
    print_cost(&capture, "libunwind", walk_plainly);
    printf("}\n");
    return 0;
}
