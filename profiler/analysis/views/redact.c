#include "profiler/analysis/views/redact.h"

#include "profiler/analysis/views/selected_samples.h"

#define OTHER "[not selected]"

struct kept {
    const Profile *profile;
    bool *processes, *stacks, *functions, *modules;
};

static void keep_process_of_row(void *context, const struct value *cells)
{
    struct kept *kept = context;
    kept->processes[profile_thread(kept->profile, (size_t)cells[0].integer)->process] = true;
}

/* Those with a selected row of any source, and without a filter also those that only lived. */
static bool choose_processes(struct kept *kept, struct selection selection, GError **error)
{
    const Profile *profile = kept->profile;
    for (selection.source = 0; selection.source < profile->sampling.sources->len;
         selection.source++)
        if (!selected_samples_visit(profile, &selection,
                                    &(struct query){.columns = {PLAIN("thread_index")}},
                                    keep_process_of_row, kept, error))
            return false;

    g_autofree bool *has_thread = g_new0(bool, profile->tasks.processes->len);
    for (guint i = 0; i < profile->tasks.threads->len; i++)
        has_thread[profile_thread(profile, i)->process] |=
            (int)profile_thread(profile, i)->tid == selection.tid;
    struct span range = selection_span(&selection);
    for (guint i = 1; !selection.filter && i < profile->tasks.processes->len; i++) {
        const struct profile_process *process = profile_process(profile, i);
        struct span life = profile_life(profile, process->start, process->end);
        kept->processes[i] |=
            life.until >= range.from && life.from < range.until &&
            (!selection.process || g_str_equal(selection.process, process->name)) &&
            (selection.pid < 0 || (int)process->pid == selection.pid) &&
            (selection.tid < 0 || has_thread[i]);
    }
    return true;
}

static bool keeps_thread(const struct kept *kept, uint32_t thread)
{
    return kept->processes[profile_thread(kept->profile, thread)->process];
}

static void keep_location(struct kept *kept, uint32_t index)
{
    const struct location *location = profile_location(kept->profile, index);
    kept->modules[location->module] = true;
    for (uint32_t level = 0; level < location->depth; level++)
        kept->functions[profile_frame(kept->profile, location->first_frame + level)->function] =
            true;
}

static void keep_stack(struct kept *kept, uint32_t stack)
{
    for (; !kept->stacks[stack]; stack = profile_stack(kept->profile, stack)->caller) {
        kept->stacks[stack] = true;
        keep_location(kept, profile_stack(kept->profile, stack)->location);
    }
}

static void sift_events(Profile *profile, struct kept *kept)
{
    keep_stack(kept, 0);
    for (guint i = 0; i < profile->sampling.samples->len; i++) {
        struct sample *sample = profile_sample(profile, i);
        if (keeps_thread(kept, sample->thread))
            keep_stack(kept, sample->stack);
    }
    for (guint i = 0; i < profile->account.gap_list->len; i++)
        keep_stack(kept, profile_gap(profile, i)->stack);
    for (guint i = 0; i < profile->account.thefts->len; i++)
        keep_stack(kept, profile_theft(profile, i)->stack);
    for (guint i = 0; i < profile->waiting.wakes->len; i++) {
        struct wake *wake = profile_wake(profile, i);
        if (!keeps_thread(kept, wake->thread))
            wake->thread = wake->stack = 0;
        keep_stack(kept, wake->stack);
    }
    for (guint i = 0; i < profile->waiting.stints->len; i++) {
        struct stint *stint = profile_stint(profile, i);
        stint->old_thread = keeps_thread(kept, stint->old_thread) ? stint->old_thread : 0;
        if (!keeps_thread(kept, stint->thread)) {
            stint->address = stint->variable = stint->stack = stint->runnable_stack = 0;
            stint->kind = WAIT_OTHER;
        }
        keep_stack(kept, stint->stack);
        keep_stack(kept, stint->runnable_stack);
        keep_location(kept, stint->variable);
    }
    for (guint i = 0; i < profile->paging.faults->len; i++) {
        struct fault *fault = profile_fault(profile, i);
        if (keeps_thread(kept, fault->thread))
            keep_stack(kept, fault->stack);
    }
}

static void sift_marks_and_images(Profile *profile, struct kept *kept)
{
    guint count = 0;
    for (guint i = 0; i < profile->marking.marks->len; i++) {
        if (!keeps_thread(kept, profile_mark(profile, i)->thread))
            continue;
        keep_stack(kept, profile_mark(profile, i)->stack);
        *profile_mark(profile, count++) = *profile_mark(profile, i);
    }
    g_array_set_size(profile->marking.marks, count);

    count = 0;
    for (guint i = 0; i < profile->tasks.images->len; i++) {
        const struct image *image = profile_image(profile, i);
        if (image->process && !kept->processes[image->process])
            continue;
        kept->modules[image->module] = true;
        *profile_image(profile, count++) = *image;
    }
    g_array_set_size(profile->tasks.images, count);
}

static void blank_code(Profile *profile, const struct kept *kept)
{
    for (guint i = 0; i < profile->code.functions->len; i++)
        if (!kept->functions[i])
            profile_function(profile, i)->name = OTHER;
    for (guint i = 0; i < profile->code.modules->len; i++)
        if (!kept->modules[i])
            *profile_module(profile, i) =
                (struct profile_module){OTHER, OTHER, "", "none", "", OTHER};
}

static void blank_tasks(Profile *profile, const struct kept *kept)
{
    bool has_others = false;
    for (guint i = 1; i < profile->tasks.processes->len; i++) {
        struct profile_process *process = profile_process(profile, i);
        if (kept->processes[i])
            continue;
        has_others = true;
        process->name = OTHER;
        process->executable = process->command_line = process->cgroup = NULL;
        process->pid = process->parent_pid = 0;
        process->is_redacted = true;
    }
    for (guint i = 1; i < profile->tasks.threads->len; i++) {
        if (keeps_thread(kept, i))
            continue;
        profile_thread(profile, i)->name = OTHER;
        profile_thread(profile, i)->tid = 0;
    }
    if (!has_others)
        return;
    /* The first process is the command. What describes attached ones has them all. */
    if (profile->recording.command && (profile->recording.attached || !kept->processes[1]))
        profile->recording.command = "a selection from a recording";
    profile->charges.hidden.name = profile->extent.outlived.name = OTHER;
}

bool redact_others(Profile *profile, const struct selection *selection, GError **error)
{
    if (selection_has_all_tasks(selection) && !selection->range.until)
        return true;
    g_autofree bool *processes = g_new0(bool, profile->tasks.processes->len);
    g_autofree bool *stacks = g_new0(bool, profile->code.stacks->len);
    g_autofree bool *functions = g_new0(bool, profile->code.functions->len);
    g_autofree bool *modules = g_new0(bool, profile->code.modules->len);
    struct kept kept = {profile, processes, stacks, functions, modules};
    if (!choose_processes(&kept, *selection, error))
        return false;
    sift_events(profile, &kept);
    sift_marks_and_images(profile, &kept);
    blank_code(profile, &kept);
    blank_tasks(profile, &kept);
    return true;
}

void redact_other_tasks(Profile *profile, struct selection selection)
{
    selection.filter = NULL;
    selection.range = (struct span){0};
    redact_others(profile, &selection, NULL);
}
