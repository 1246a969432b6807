#include "profiler/record/tracer/wait_watch.h"

#include "profiler/system/proc.h"

static void tell_switch(Census *census, struct traced_thread *thread, enum activity activity)
{
    struct task_event event =
        traced_event(thread, activity == ACTIVITY_RUNNING ? EVENT_SWITCH_IN : EVENT_SWITCH_OUT);
    event.cpu = activity == ACTIVITY_RUNNING ? event.cpu : thread->shown_cpu;
    event.preempted = activity == ACTIVITY_QUEUED;
    mail_put(census->mail, &event);
    thread->shown = activity;
    thread->shown_cpu = event.cpu;
    thread->is_wait_unseen = activity == ACTIVITY_BLOCKED;
}

/* One that is blocked again may be so in another place. */
static bool has_changed(const Census *census, const struct traced_thread *thread)
{
    if (thread->has_ended || thread->process->is_held)
        return false;
    if (thread->activity != thread->shown)
        return true;
    if (thread->activity == ACTIVITY_RUNNING)
        return thread->state.cpu != thread->shown_cpu;
    return thread->activity == ACTIVITY_BLOCKED && thread->ran_at == census->time;
}

void wait_watch_tell_switches(Census *census)
{
    g_autoptr(GPtrArray) arriving = g_ptr_array_new();
    for (guint i = 0; i < census->threads->len; i++) {
        struct traced_thread *thread = census->threads->pdata[i];
        if (!has_changed(census, thread))
            continue;
        if (thread->activity == ACTIVITY_RUNNING) {
            if (thread->shown == ACTIVITY_RUNNING)
                tell_switch(census, thread, ACTIVITY_QUEUED);
            g_ptr_array_add(arriving, thread);
            continue;
        }
        if (thread->shown != ACTIVITY_RUNNING)
            tell_switch(census, thread, ACTIVITY_RUNNING);
        tell_switch(census, thread, thread->activity);
    }
    /* Their CPUs are free now. */
    for (guint i = 0; i < arriving->len; i++)
        tell_switch(census, arriving->pdata[i], ACTIVITY_RUNNING);
}

void wait_watch_look(Census *census, StackGrab *grab, struct traced_thread *thread)
{
    struct proc_call call;
    if (!thread->is_wait_unseen || thread->has_ended || thread->process->is_held)
        return;
    thread->is_wait_unseen = false;
    if (!proc_read_call(thread->files.tid, &call))
        return;
    struct task_event event = traced_event(thread, EVENT_SEEN_BLOCKED);
    event.sample.address = call.pc;
    event.sample.call = (struct event_call){call.number >= 0, call.number, call.sp};
    memcpy(event.sample.call.arguments, call.arguments, sizeof(event.sample.call.arguments));
    stack_grab_blocked(grab, thread->files.tid, call.sp, thread->process->image.stack,
                       &event.sample);
    stack_grab_glance(grab, &event);

    /* If it has run meanwhile, the copy is of another stack. */
    struct task_charge before = thread->charge;
    struct task_charge after;
    if (!task_files_read_charge(&thread->files, &after) || after.arrivals != before.arrivals)
        return;
    if (!code_map_knows(&thread->process->code, call.pc))
        census_read_code(census, thread);
    mail_put(census->mail, &event);
}
