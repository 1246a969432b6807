/* Joins a glance at a thread's Python frames to its native ones, and names what it waits for. */
#include "base/pair_map.h"
#include "profiler/record/runtimes/python/python_walker.h"
#include "profiler/record/runtimes/reader.h"

#define LOOP "_PyEval_EvalFrameDefault"

enum {
    PARKING_FRAMES = 8,
};

typedef struct python {
    const struct reader_host *host;
    struct reader_symbol runtime, loop, parking[2];
    struct pair_map places; /* by function and line: the word less that of "unread" */
} Python;

static bool is_inside(struct reader_symbol symbol, uint64_t address)
{
    return address - symbol.address < symbol.size;
}

static void *open_python(const struct reader_host *host, char **problem)
{
    Python python = {host,
                     host->find_symbol(host->context, "_PyRuntime"),
                     host->find_symbol(host->context, LOOP),
                     {host->find_symbol(host->context, "_PySemaphore_Wait"),
                      host->find_symbol(host->context, "_PyParkingLot_Park")}};
    struct python_site site = {python.runtime.address,
                               host->find_symbol(host->context, "Py_Version").address,
                               host->find_symbol(host->context, "PyCode_Type").address, host->pid};
    if (!site.version)
        *problem = g_strdup("it is Python 3.10 or older, and " PYTHON_VERSIONS_READ);
    if (*problem || !python_layout_read(&(struct python_layout){0}, &host->memory, &site, problem))
        return NULL;
    if (host->python_sites && !python_sites_add(host->python_sites, site)) {
        *problem = g_strdup("only " G_STRINGIFY(PYTHON_MOST_SITES) " processes are read at a time");
        return NULL;
    }
    return g_memdup2(&python, sizeof(python));
}

static void close_python(void *reader)
{
    Python *python = reader;
    if (python->host->python_sites)
        python_sites_remove(python->host->python_sites, python->host->pid);
    pair_map_clear(&python->places);
    g_free(python);
}

static uint64_t place_of(Python *python, const struct python_frame *frame, const char *texts)
{
    Places *places = python->host->places;
    if (frame->is_gap)
        return places_unread(places);
    uint32_t number = pair_map_get(&python->places, frame->identity, frame->line);
    if (number)
        return places_unread(places) + number;
    const char *name = texts + frame->text;
    const char *file = name + strlen(name) + 1;
    /* One scope can have several of these, such as <lambda> or <genexpr>. */
    g_autofree char *variant = g_strdup_printf(":%u", frame->first_line);
    bool is_anonymous = g_str_has_suffix(name, ">") && !g_str_equal(name, "<module>");
    uint64_t word = places_word(places,
                                &(struct source_frame){name, file, frame->line, frame->first_line,
                                                       file, is_anonymous ? variant : NULL},
                                1);
    if (word != places_unread(places))
        *pair_map_slot(&python->places, frame->identity, frame->line) =
            (uint32_t)(word - places_unread(places));
    return word;
}

/* The last frame has no known end, and takes what a cut stack has no frames for. */
static size_t frame_around(const struct weave *weave, size_t frame, uint64_t address)
{
    while (frame + 1 < weave->depth && weave->frames[frame + 1].sp &&
           weave->frames[frame + 1].sp <= address)
        frame++;
    return frame;
}

/* A glance that has come too late can have frames below the sample's stack. */
static bool fits(const struct python_glance *glance, const struct weave *weave)
{
    uint64_t lowest = weave->frames[0].sp;
    for (uint32_t i = 0; i < glance->depth; lowest = glance->frames[i++].anchor)
        if (glance->frames[i].anchor < lowest && (glance->frames[i].anchor || !glance->is_cut))
            return false;
    return true;
}

static bool is_in_loop(const Python *python, const struct weave *weave, size_t frame)
{
    return frame < weave->depth && is_inside(python->loop, weave_instruction(weave, frame));
}

/* The depth if there is none. */
static size_t next_in_loop(const Python *python, const struct weave *weave, size_t frame)
{
    while (frame < weave->depth && !is_in_loop(python, weave, frame))
        frame++;
    return frame;
}

static bool is_generated(const Python *python, const struct weave *weave, size_t frame)
{
    return frame < weave->depth &&
           python->host->is_generated(python->host->context, weave->frames[frame].pc);
}

/*
 * Generated code that calls the loop is a trampoline of -X perf, and code that the loop calls is
 * from Python's own JIT. Both stand for functions that the glance has. Returns whether that goes
 * for the leaf.
 */
static bool hide_own_code(const Python *python, struct weave *weave, size_t loop)
{
    if (is_generated(python, weave, loop + 1))
        weave_hide(weave, loop + 1);
    size_t callee = loop;
    for (; callee > 0 && is_generated(python, weave, callee - 1); callee--)
        weave_hide(weave, callee - 1);
    return callee == 0 && loop > 0;
}

static void add_frames(Python *python, struct weave *weave, const struct python_glance *glance)
{
    const char *texts = (const char *)(glance->frames + glance->depth);
    size_t frame = 0;
    for (uint32_t i = 0; i < glance->depth; i++) {
        uint64_t anchor = glance->frames[i].anchor;
        bool is_leaf_own = false;
        if (i == 0 || anchor != glance->frames[i - 1].anchor) {
            /* The row in which a glance was cut has no anchor. */
            frame = anchor ? frame_around(weave, frame, anchor)
                           : MIN(next_in_loop(python, weave, frame + (i > 0)), weave->depth - 1);
            is_leaf_own = frame + 1 < weave->depth && hide_own_code(python, weave, frame) && i == 0;
        }
        uint64_t place = place_of(python, &glance->frames[i], texts);
        if (is_leaf_own)
            weave_replace(weave, 0, place);
        else
            weave_add(weave, frame, place);
    }
    if (glance->is_cut)
        weave_add(weave, frame, places_unread(python->host->places));
}

static void weave_python(void *reader, struct weave *weave)
{
    Python *python = reader;
    if (!weave->stack)
        return;
    if (weave->glance_size && fits(weave->glance, weave)) {
        add_frames(python, weave, weave->glance);
        return;
    }
    size_t loop = next_in_loop(python, weave, 0);
    if (loop < weave->depth)
        weave_add(weave, loop, places_unread(python->host->places));
}

static bool is_parked(const Python *python, const struct weave *weave)
{
    for (size_t frame = 0; frame < MIN(weave->depth, PARKING_FRAMES); frame++)
        for (size_t i = 0; i < G_N_ELEMENTS(python->parking); i++)
            if (is_inside(python->parking[i], weave_instruction(weave, frame)))
                return true;
    return false;
}

static void explain_wait(void *reader, const struct weave *weave, struct reader_wait *wait)
{
    const Python *python = reader;
    /* The GIL's mutexes and conditions are the only futexes that lie in the runtime's state. */
    if (is_inside(python->runtime, wait->address))
        *wait = (struct reader_wait){python->runtime.address, WAIT_LOCK,
                                     places_word_of_name(python->host->places, "GIL"), true};
    /* From 3.13 on, a thread waits on its own stack, right behind the address of the lock. */
    else if (is_parked(python, weave))
        stack_copy_read(weave->stack, wait->address - sizeof(uint64_t), &wait->address);
}

const struct reader_kind python_reader = {"[python]",
                                          LOOP,
                                          .takes_glances = true,
                                          .open = open_python,
                                          .close = close_python,
                                          .weave = weave_python,
                                          .explain_wait = explain_wait};
