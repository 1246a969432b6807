#include "profiler/record/runtimes/python/python_threads.h"

#include "base/time_units.h"
#include "profiler/record/runtimes/python/python_code.h"

enum {
    MOST_STATES = 16384,
    MOST_INTERPRETERS = 256,
    /* A thread that has no state gets its next one at the head of a list. */
    NEWEST_STATES = 8,
    SEARCH_INTERVAL_NS = 100 * MS,
    CURRENT_FRAME_IN_3_11 = 8,
};

struct known_thread {
    uint64_t state; /* 0 if it had none */
    uint64_t id;    /* in that state */
    uint64_t last_search;
};

struct python_threads {
    const struct python_layout *layout;
    uint64_t runtime;
    uint64_t main_interpreter; /* the last in the list */
    GHashTable *known;
};

struct state {
    uint64_t id, next, frame;
};

struct wanted {
    uint32_t tid;
    size_t most_states;
    /* Early releases of 3.11 leave a forked child's only thread with its parent's id. Just
     * after the fork, the states of the parent's other threads are still there. */
    bool may_be_only;
};

PythonThreads *python_threads_new(const struct python_layout *layout, uint64_t runtime)
{
    PythonThreads *threads = g_new(PythonThreads, 1);
    *threads = (PythonThreads){layout, runtime, 0, g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    return threads;
}

void python_threads_free(PythonThreads *threads)
{
    g_hash_table_unref(threads->known);
    g_free(threads);
}

static bool read_state(const struct python_layout *layout, const struct memory *memory,
                       uint64_t address, struct state *state)
{
    const uint32_t *at = layout->at;
    uint8_t head[PYTHON_LARGEST_HEAD];
    size_t size = MAX(at[THREAD_ID], MAX(at[THREAD_NEXT], at[THREAD_FRAME])) + sizeof(uint64_t);
    if (!memory_read(memory, address, head, size))
        return false;
    *state = (struct state){python_field(head, at[THREAD_ID]), python_field(head, at[THREAD_NEXT]),
                            python_field(head, at[THREAD_FRAME])};
    return true;
}

static struct python_top top_of(const struct python_layout *layout, const struct memory *memory,
                                const struct state *state)
{
    if (layout->minor > 12)
        return (struct python_top){state->frame};
    uint64_t current = state->frame + (layout->minor == 11 ? CURRENT_FRAME_IN_3_11 : 0);
    return (struct python_top){state->frame ? memory_word(memory, current) : 0, state->frame};
}

static void search(const struct python_layout *layout, const struct memory *memory,
                   uint64_t interpreter, struct wanted wanted, struct known_thread *known)
{
    struct known_thread last = {0};
    struct state state = {.next =
                              memory_word(memory, interpreter + layout->at[INTERPRETER_THREADS])};
    for (uint64_t address = state.next; read_state(layout, memory, address, &state);
         address = state.next) {
        last = (struct known_thread){address, state.id, known->last_search};
        if (state.id == wanted.tid && top_of(layout, memory, &state).frame) {
            *known = last;
            return;
        }
        wanted.may_be_only &= state.id != wanted.tid && !state.next;
        if (--wanted.most_states == 0)
            return;
    }
    if (wanted.may_be_only)
        *known = last;
}

static bool recall(const PythonThreads *threads, const struct memory *memory,
                   const struct known_thread *known, struct python_top *top)
{
    struct state state;
    bool is_there = read_state(threads->layout, memory, known->state, &state);
    *top = is_there && state.id == known->id ? top_of(threads->layout, memory, &state)
                                             : (struct python_top){0};
    return top->frame;
}

static bool find_in_main(PythonThreads *threads, const struct memory *memory, uint32_t tid,
                         bool is_first, uint64_t now, struct python_top *top)
{
    struct known_thread *known = g_hash_table_lookup(threads->known, GUINT_TO_POINTER(tid));
    if (!known) {
        if (g_hash_table_size(threads->known) == MOST_STATES)
            g_hash_table_remove_all(threads->known);
        known = g_new0(struct known_thread, 1);
        g_hash_table_insert(threads->known, GUINT_TO_POINTER(tid), known);
    }
    if (recall(threads, memory, known, top))
        return true;
    bool is_due = !known->last_search || now - known->last_search > SEARCH_INTERVAL_NS;
    known->last_search = is_due ? now : known->last_search;
    search(threads->layout, memory, threads->main_interpreter,
           (struct wanted){tid, is_due ? MOST_STATES : NEWEST_STATES,
                           is_first && threads->layout->minor == 11},
           known);
    return recall(threads, memory, known, top);
}

int python_threads_find_tops(PythonThreads *threads, const struct memory *memory, uint32_t tid,
                             bool is_first, uint64_t now, struct python_top tops[PYTHON_MOST_TOPS])
{
    const struct python_layout *layout = threads->layout;
    uint64_t interpreter;
    if (!memory_read(memory, threads->runtime + layout->at[RUNTIME_INTERPRETERS], &interpreter,
                     sizeof(interpreter)))
        return -1;
    int count = 0;
    for (size_t i = 0; interpreter && interpreter != threads->main_interpreter &&
                       i < MOST_INTERPRETERS && count < PYTHON_MOST_TOPS - 1;
         i++) {
        uint64_t next = memory_word(memory, interpreter + layout->at[INTERPRETER_NEXT]);
        if (!next) {
            threads->main_interpreter = interpreter;
            break;
        }
        struct known_thread known = {0};
        search(layout, memory, interpreter, (struct wanted){tid, NEWEST_STATES}, &known);
        count += recall(threads, memory, &known, &tops[count]);
        interpreter = next;
    }
    return count + (interpreter && find_in_main(threads, memory, tid, is_first, now, &tops[count]));
}
