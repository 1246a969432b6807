/* Reads a trace into a profile, in one pass over its records. */
#include "profiler/analysis/account.h"
#include "profiler/analysis/late_names.h"
#include "profiler/analysis/load_counters.h"
#include "profiler/analysis/load_stack_parts.h"
#include "profiler/analysis/load_stacks.h"

enum {
    SAMPLE_IN_DPC_OR_ISR = 0x3,
    WINDOWS_DEFAULT_PERIOD_NS = 1000000,
};

typedef struct loader {
    Profile *profile;
    CodeLoader *code;
    TaskLoader *tasks;
    StackLoader *stacks;
    StackParts *parts;
    GPtrArray *arrays;      /* of the meta record at hand */
    uint64_t pending_ticks; /* of our newest sample, until its stack has come or not; else 0 */
} Loader;

static void loader_clear(Loader *loader)
{
    g_ptr_array_unref(loader->arrays);
    stack_parts_free(loader->parts);
    stack_loader_free(loader->stacks);
    task_loader_free(loader->tasks);
    code_loader_free(loader->code);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Loader, loader_clear)

static uint16_t source_with_id(Profile *profile, uint32_t id)
{
    guint index = 0;
    while (index < profile->sources->len && profile_source(profile, index)->id != id)
        index++;
    if (index == profile->sources->len) {
        g_autofree char *name = g_strdup_printf("source %u", id);
        (void)PROFILE_ADD(profile->sources,
                          (struct source){.id = id, .name = profile_keep(profile, name)});
    }
    return (uint16_t)index;
}

static void load_collection(Profile *profile, const struct etl_record *record)
{
    struct etl_collection found;
    if (!etl_parse_collection(record, profile->text, &found) || found.source > UINT16_MAX)
        return;
    uint16_t index = source_with_id(profile, found.source);
    struct source *source = profile_source(profile, index);
    if (!source->period)
        source->period = (uint64_t)found.interval * (index == TIMER_SOURCE ? 100 : 1);
    if (*found.name && index != TIMER_SOURCE)
        source->name = found.name;
}

static void resolve_pending(Loader *loader, const struct etl_stack *stack)
{
    if (loader->pending_ticks)
        stack_loader_resolve(loader->stacks,
                             profile_sample(loader->profile, loader->profile->samples->len - 1),
                             stack);
    loader->pending_ticks = 0;
}

static void load_sample(Loader *loader, const struct etl_record *record, uint64_t time)
{
    Profile *profile = loader->profile;
    struct etl_sample found;
    if (!etl_parse_sample(record, &found))
        return;

    struct sample sample = {
        .time = time,
        .address = found.address,
        .thread = task_loader_thread(loader->tasks, found.tid),
        .cpu = (uint16_t)record->cpu,
        .source = source_with_id(profile, found.source),
        .is_idle = !profile->is_ours && found.tid == 0 && !(found.flags & SAMPLE_IN_DPC_OR_ISR),
    };
    struct profile_thread *thread = profile_thread(profile, sample.thread);
    sample.process_name = profile_process(profile, thread->process)->name;
    g_array_append_val(profile->samples, sample);

    profile_source(profile, sample.source)->samples += !sample.is_idle;
    if (sample.source == TIMER_SOURCE && !sample.is_idle) {
        thread->samples++;
        thread->untimed_samples++;
        profile->charges.untimed_samples++;
    }
    if (profile->is_ours)
        loader->pending_ticks = record->ticks;
    else
        stack_parts_expect(loader->parts, record->ticks, found.tid);
}

static bool is_stack_hook(uint16_t hook)
{
    return hook == ETL_HOOK_STACK || (hook >= ETL_HOOK_KEY_DELETE && hook <= ETL_HOOK_KEY_USER);
}

static void load_stack(Loader *loader, const struct etl_record *record)
{
    struct etl_stack stack;
    if (!etl_parse_stack(record, &stack))
        return;
    if (!loader->profile->is_ours)
        stack_parts_add(loader->parts, record, &stack);
    else if (stack.owner_ticks == loader->pending_ticks)
        resolve_pending(loader, &stack);
}

static void load_kernel_record(Loader *loader, const struct etl_record *record, uint64_t time)
{
    uint16_t hook = record->hook;
    if (hook == ETL_HOOK_TIMER_SAMPLE || hook == ETL_HOOK_COUNTER_SAMPLE)
        load_sample(loader, record, time);
    else if (hook == ETL_HOOK_COLLECTION_START || hook == ETL_HOOK_COLLECTION_END)
        load_collection(loader->profile, record);
    else
        task_loader_apply_kernel(loader->tasks, record, time);
}

static void load_loss(struct losses *losses, const struct meta_loss *loss, uint64_t time)
{
    uint64_t since = time - MIN(loss->duration, time);
    losses->first_time = losses->samples + losses->records ? MIN(losses->first_time, since) : since;
    losses->last_time = time;
    *(loss->samples ? &losses->samples : &losses->records) += loss->count;
}

static void load_totals(Profile *profile, const struct meta *meta, uint64_t time)
{
    struct charges *charges = &profile->charges;
    switch (meta->kind) {
    case META_MACHINE:
        profile->machine = meta->machine;
        break;
    case META_RECORDING:
        profile->recording = meta->recording;
        break;
    case META_CPU_TIME:
        charges->task_clock = meta->cpu_time.total;
        charges->untimed_samples = 0;
        profile->frame_pointer_stacks = meta->cpu_time.frame_pointer_stacks;
        break;
    case META_USAGE:
        charges->user_time = meta->usage.user_time;
        charges->system_time = meta->usage.system_time;
        break;
    case META_SWITCHES_OFF:
        charges->switches_off_time = time;
        charges->switch_rate = meta->switches_off.rate;
        break;
    case META_LOSS:
        load_loss(&profile->losses, &meta->loss, time);
        break;
    case META_THROTTLE:
        profile->losses.throttles += meta->throttle.source ? 0 : meta->throttle.count;
        profile->losses.throttled_time += meta->throttle.source ? 0 : meta->throttle.duration;
        break;
    case META_FINISHED:
        profile->finished = true;
        break;
    default:
        break;
    }
}

static bool load_meta(Loader *loader, const struct etl_record *record, uint64_t time,
                      GError **error)
{
    Profile *profile = loader->profile;
    struct meta meta;
    g_ptr_array_set_size(loader->arrays, 0);
    if (!meta_parse(record, profile->text, loader->arrays, &meta))
        return true;

    if (meta.kind == META_FORMAT && meta.format.version > META_FORMAT_VERSION) {
        g_set_error(error, TRACE_ERROR, TRACE_ERROR_FORMAT,
                    "was written by %s in format %u; this version reads up to format %u",
                    meta.format.writer, meta.format.version, META_FORMAT_VERSION);
        return false;
    }
    profile->is_ours |= profile->samples->len == 0;
    code_loader_apply(loader->code, &meta);
    task_loader_apply_meta(loader->tasks, &meta);
    load_counters_apply(profile, &meta, time);
    load_totals(profile, &meta, time);
    return true;
}

static bool load_record(Loader *loader, const struct etl_record *record, GError **error)
{
    if (record->kind == ETL_RECORD_KERNEL && is_stack_hook(record->hook)) {
        load_stack(loader, record);
        return true;
    }
    resolve_pending(loader, NULL);

    uint64_t time = log_header_elapsed_ns(&loader->profile->header, record->ticks);
    loader->profile->duration = MAX(loader->profile->duration, time);
    if (record->kind != ETL_RECORD_KERNEL)
        return load_meta(loader, record, time, error);
    load_kernel_record(loader, record, time);
    return true;
}

static void finish_windows_trace(Loader *loader)
{
    Profile *profile = loader->profile;
    struct source *timer = profile_source(profile, TIMER_SOURCE);
    if (!timer->period && timer->samples)
        timer->period = WINDOWS_DEFAULT_PERIOD_NS;
    profile->losses.records = profile->header.events_lost;
    profile->finished = profile->header.end_time != 0 && profile->damage.buffers > 1 &&
                        profile->damage.buffers >= profile->header.buffers_written;
    /* The rundown is written after the trace's end. */
    if (profile->finished && profile->header.end_time > profile->header.start_time)
        profile->duration = (profile->header.end_time - profile->header.start_time) * 100;
    stack_parts_join(loader->parts);
}

static Profile *load_once(const char *path, char *const *symbol_paths, GeneratedNames *generated,
                          GError **error)
{
    g_autoptr(EtlReader) reader = etl_reader_open(path, error);
    if (!reader)
        return NULL;

    g_autoptr(Profile) profile = profile_new();
    profile->header = *etl_reader_header(reader);
    g_auto(Loader) loader = {.profile = profile, .arrays = g_ptr_array_new_with_free_func(g_free)};
    loader.code = code_loader_new(profile, generated);
    loader.tasks = task_loader_new(profile, loader.code);
    loader.stacks = stack_loader_new(profile, loader.code, loader.tasks);
    loader.parts = stack_parts_new(profile, loader.code, loader.tasks);

    for (const struct etl_record *record; (record = etl_reader_next(reader));) {
        if (!load_record(&loader, record, error)) {
            g_prefix_error(error, "%s ", path);
            return NULL;
        }
    }
    resolve_pending(&loader, NULL);
    profile->damage = *etl_reader_damage(reader);
    if (!profile->is_ours)
        finish_windows_trace(&loader);
    profile->symbol_paths = g_strdupv((char **)symbol_paths);
    if (symbol_paths)
        late_names_add(profile, loader.code, symbol_paths);
    code_loader_finish(loader.code);
    load_counters_finish(profile);
    account_settle(profile);
    return g_steal_pointer(&profile);
}

Profile *profile_load_named(const char *path, char *const *symbol_paths, GError **error)
{
    g_autoptr(GeneratedNames) generated = generated_names_new();
    Profile *profile = load_once(path, symbol_paths, generated, error);
    if (!profile || !generated_names_have_reuse(generated))
        return profile;
    profile_free(profile);
    return load_once(path, symbol_paths, generated, error);
}

Profile *profile_load(const char *path, GError **error)
{
    return profile_load_named(path, NULL, error);
}
