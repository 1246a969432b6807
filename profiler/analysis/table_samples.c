#include "profiler/analysis/tables.h"

/* NULL for the rows behind the samples, which are gaps. */
static const struct sample *sample_in(const Profile *profile, size_t row)
{
    return row < profile->samples->len ? profile_sample(profile, row) : NULL;
}

static const struct gap *gap_in(const Profile *profile, size_t row)
{
    return profile_gap(profile, row - profile->samples->len);
}

static uint32_t stack_in(const Profile *profile, size_t row)
{
    return sample_in(profile, row) ? sample_in(profile, row)->stack : gap_in(profile, row)->stack;
}

static const struct profile_thread *thread_in(const Profile *profile, size_t row)
{
    const struct sample *sample = sample_in(profile, row);
    return profile_thread(profile, sample ? sample->thread : gap_in(profile, row)->thread);
}

static const struct frame *frame_in(const Profile *profile, size_t row)
{
    return profile_leaf(profile, stack_in(profile, row));
}

static const struct function *function_in(const Profile *profile, size_t row)
{
    return profile_function(profile, frame_in(profile, row)->function);
}

static const struct profile_module *module_in(const Profile *profile, size_t row)
{
    static const struct profile_module none = {0};
    const struct function *function = function_in(profile, row);
    return function->kind == FUNCTION_MARKER ? &none : profile_module(profile, function->module);
}

static const struct source *source_in(const Profile *profile, size_t row)
{
    const struct sample *sample = sample_in(profile, row);
    return profile_source(profile, sample ? sample->source : TIMER_SOURCE);
}

static struct value get_time(const void *profile, size_t row)
{
    return sample_in(profile, row) ? seconds_value(sample_in(profile, row)->time) : NULL_VALUE;
}

static struct value get_cpu(const void *profile, size_t row)
{
    return sample_in(profile, row) ? integer_value(sample_in(profile, row)->cpu) : NULL_VALUE;
}

static struct value get_process(const void *profile, size_t row)
{
    const struct sample *sample = sample_in(profile, row);
    return text_value(sample ? sample->process_name
                             : profile_process(profile, thread_in(profile, row)->process)->name);
}

static struct value get_pid(const void *profile, size_t row)
{
    uint32_t process = thread_in(profile, row)->process;
    return process ? integer_value(profile_process(profile, process)->pid) : NULL_VALUE;
}

static struct value get_tid(const void *profile, size_t row)
{
    return integer_value(thread_in(profile, row)->tid);
}

static struct value get_thread(const void *profile, size_t row)
{
    return text_value(thread_in(profile, row)->name);
}

static struct value get_source(const void *profile, size_t row)
{
    return text_value(source_in(profile, row)->name);
}

static struct value get_source_id(const void *profile, size_t row)
{
    return integer_value(sample_in(profile, row) ? sample_in(profile, row)->source : TIMER_SOURCE);
}

static struct value get_idle(const void *profile, size_t row)
{
    return integer_value(sample_in(profile, row) && sample_in(profile, row)->is_idle);
}

static struct value get_module(const void *profile, size_t row)
{
    return text_value(module_in(profile, row)->name);
}

static struct value get_module_or_gap(const void *profile, size_t row)
{
    const char *name = module_in(profile, row)->name;
    return text_value(name ? name : function_in(profile, row)->name);
}

static struct value get_path(const void *profile, size_t row)
{
    return text_value(module_in(profile, row)->path);
}

static struct value get_build_id(const void *profile, size_t row)
{
    return text_value(module_in(profile, row)->build_id);
}

static struct value get_names(const void *profile, size_t row)
{
    return text_value(module_in(profile, row)->names_source);
}

static struct value get_names_problem(const void *profile, size_t row)
{
    return text_value(module_in(profile, row)->names_problem);
}

static struct value get_names_file(const void *profile, size_t row)
{
    return text_value(module_in(profile, row)->names_file);
}

static struct value get_tried(const void *profile, size_t row)
{
    return text_value(module_in(profile, row)->names_tried);
}

static struct value get_function(const void *profile, size_t row)
{
    return text_value(function_in(profile, row)->name);
}

static struct value get_file(const void *profile, size_t row)
{
    return text_value(frame_in(profile, row)->file);
}

static struct value get_line(const void *profile, size_t row)
{
    uint32_t line = frame_in(profile, row)->line;
    return line ? integer_value(line) : NULL_VALUE;
}

static struct value get_stack_id(const void *profile, size_t row)
{
    return integer_value(stack_in(profile, row));
}

static struct value get_count(const void *profile, size_t row)
{
    return integer_value(sample_in(profile, row) != NULL);
}

static struct value get_weight(const void *profile, size_t row)
{
    const struct sample *sample = sample_in(profile, row);
    if (!sample)
        return seconds_value(gap_in(profile, row)->time);
    return real_value(source_in(profile, row)->weight);
}

Table *samples_table(const Profile *profile)
{
    static const struct column columns[] = {
        {"time", UNIT_SECONDS, get_time},
        {"cpu", UNIT_ID, get_cpu},
        {"process", UNIT_TEXT, get_process},
        {"pid", UNIT_ID, get_pid},
        {"tid", UNIT_ID, get_tid},
        {"thread", UNIT_TEXT, get_thread},
        {"source", UNIT_TEXT, get_source},
        {"source_id", UNIT_ID, get_source_id},
        {"idle", UNIT_FLAG, get_idle},
        {"module", UNIT_TEXT, get_module},
        {"module_or_gap", UNIT_TEXT, get_module_or_gap},
        {"path", UNIT_TEXT, get_path},
        {"build_id", UNIT_TEXT, get_build_id},
        {"names", UNIT_TEXT, get_names},
        {"names_problem", UNIT_TEXT, get_names_problem},
        {"names_file", UNIT_TEXT, get_names_file},
        {"tried", UNIT_TEXT, get_tried},
        {"function", UNIT_TEXT, get_function},
        {"file", UNIT_TEXT, get_file},
        {"line", UNIT_ID, get_line},
        {"stack_id", UNIT_ID, get_stack_id},
        {"count", UNIT_COUNT, get_count},
        {"weight", UNIT_SECONDS, get_weight},
        {0},
    };
    return table_new_computed(columns, (size_t)profile->samples->len + profile->gaps->len,
                              (void *)profile, NULL);
}
