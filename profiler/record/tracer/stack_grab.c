#include "profiler/record/tracer/stack_grab.h"

#include "profiler/record/runtimes/python/python_glancer.h"
#include "profiler/system/proc.h"

enum {
    MOST_BYTES = 8 << 20, /* the usual limit of a stack */
    ABOVE_FIRST_SP = 64,
    LONGEST_CHAIN = 8192,
    WINDOW_BYTES = 4096,
};

/* A piece of the thread's memory. */
struct window {
    uint64_t start;
    size_t size;
    const uint8_t *bytes;
};

struct stack_grab {
    PythonGlancer *glancer;
    uint64_t chain[LONGEST_CHAIN];
    uint8_t beyond[WINDOW_BYTES];
    uint8_t copy[MOST_BYTES]; /* takes memory only as far as it is used */
};

StackGrab *stack_grab_new(const PythonSites *python_sites)
{
    StackGrab *grab = g_new(StackGrab, 1);
    grab->glancer = python_glancer_new(python_sites);
    return grab;
}

void stack_grab_glance(StackGrab *grab, struct task_event *event)
{
    const GByteArray *glance = python_glancer_look(grab->glancer, event->pid, event->tid);
    event->sample.glance = glance->data;
    event->sample.glance_size = glance->len;
}

static bool is_within_reach(uint64_t sp, uint64_t top)
{
    return sp < top && top - sp <= MOST_BYTES;
}

static void copy_up_to(StackGrab *grab, uint32_t tid, uint64_t sp, uint64_t top,
                       struct event_sample *sample)
{
    size_t wanted = top ? MIN(top - sp, MOST_BYTES) : EVENT_MOST_STACK_BYTES;
    sample->stack = grab->copy;
    sample->stack_size = proc_read_memory(tid, sp, grab->copy, wanted);
    sample->stack_filled = sample->stack_size == wanted && sp + wanted != top;
}

/* 0 unless the SP is on that stack. The kernel leaves far more room below it than we copy. */
static uint64_t top_of_first_stack(uint64_t sp, uint64_t first_sp)
{
    return sp <= first_sp && first_sp - sp < 8 * (uint64_t)MOST_BYTES ? first_sp + ABOVE_FIRST_SP
                                                                      : 0;
}

/* 0 unless it is known. Go sets a thread pointer too, which lies anywhere in its heap. */
static uint64_t top_of_thread_stack(const struct stopped *stopped)
{
    uint64_t top = stopped_thread_pointer(stopped);
    if (!is_within_reach(stopped->sp, top))
        return 0;
#ifdef __x86_64__
    uint64_t first_word = 0; /* in a C library's, this points to itself */
    if (top - stopped->sp > EVENT_MOST_STACK_BYTES &&
        (!proc_read_memory(stopped->tid, top, &first_word, sizeof(top)) || first_word != top))
        return 0;
#endif
    return top;
}

static bool read_from(struct window window, uint64_t address, uint64_t record[2])
{
    uint64_t offset = address - window.start;
    if (offset >= window.size || window.size - offset < 2 * sizeof(uint64_t))
        return false;
    memcpy(record, window.bytes + offset, 2 * sizeof(uint64_t));
    return true;
}

/* As the kernel does for perf_event, to reach callers on other stacks. */
static void follow_frame_pointers(StackGrab *grab, const struct stopped *stopped,
                                  struct event_sample *sample)
{
    struct window copy = {stopped->sp, sample->stack_size, sample->stack};
    struct window beyond = {.bytes = grab->beyond};
    uint64_t record[2] = {stopped->frame_pointer};
    size_t depth = 0;
    grab->chain[depth++] = stopped->pc;
    for (uint64_t frame = 0; depth < LONGEST_CHAIN && record[0] && record[0] != frame;) {
        frame = record[0];
        if (frame % sizeof(frame))
            break;
        if (!read_from(copy, frame, record) && !read_from(beyond, frame, record)) {
            beyond.start = frame;
            beyond.size = proc_read_memory(stopped->tid, frame, grab->beyond, WINDOW_BYTES);
            if (!read_from(beyond, frame, record))
                break;
        }
        grab->chain[depth++] = record[1];
    }
    sample->user_chain = grab->chain;
    sample->user_chain_depth = depth;
}

void stack_grab_stopped(StackGrab *grab, const struct stopped *stopped, uint64_t first_sp,
                        struct event_sample *sample)
{
    uint64_t top = top_of_first_stack(stopped->sp, first_sp);
    copy_up_to(grab, stopped->tid, stopped->sp, top ? top : top_of_thread_stack(stopped), sample);
    follow_frame_pointers(grab, stopped, sample);
}

void stack_grab_blocked(StackGrab *grab, uint32_t tid, uint64_t sp, uint64_t first_sp,
                        struct event_sample *sample)
{
    copy_up_to(grab, tid, sp, top_of_first_stack(sp, first_sp), sample);
}
