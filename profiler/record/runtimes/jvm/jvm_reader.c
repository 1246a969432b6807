/* Names the frames of HotSpot's generated code, and tells what their threads wait for. */
#include "profiler/record/runtimes/jvm/jvm_frames.h"
#include "profiler/record/runtimes/jvm/jvm_monitors.h"

enum {
    PARKING_FRAMES = 8, /* from the method that parks a thread to the one that takes the lock */
};

typedef struct hotspot {
    struct jvm jvm;
    JvmMethods *methods;
    JvmSites *sites;
    JvmMonitors *monitors;
} Hotspot;

static void *open_hotspot(const struct reader_host *host, char **problem)
{
    struct jvm jvm;
    if (!jvm_layout_read(&jvm, host, problem))
        return NULL;
    Hotspot *hotspot = g_new(Hotspot, 1);
    hotspot->jvm = jvm;
    hotspot->methods = jvm_methods_new(&hotspot->jvm);
    hotspot->sites = jvm_sites_new(&hotspot->jvm, hotspot->methods);
    hotspot->monitors = jvm_monitors_new(&hotspot->jvm);
    return hotspot;
}

static void close_hotspot(void *reader)
{
    Hotspot *hotspot = reader;
    jvm_monitors_free(hotspot->monitors);
    jvm_sites_free(hotspot->sites);
    jvm_methods_free(hotspot->methods);
    g_free(hotspot);
}

static void begin_frame(Hotspot *hotspot, uint64_t time)
{
    hotspot->jvm.time = time;
    jvm_methods_trim(hotspot->methods);
    jvm_sites_trim(hotspot->sites);
}

static enum unwind_step step(void *reader, uint64_t time, const struct stack_copy *stack,
                             bool is_return, struct registers *registers)
{
    Hotspot *hotspot = reader;
    begin_frame(hotspot, time);
    return jvm_frames_step(&hotspot->jvm, hotspot->sites, stack, is_return, registers);
}

static struct jvm_scope scope_in(const Hotspot *hotspot, struct jvm_method *method, uint64_t index)
{
    Places *places = hotspot->jvm.places;
    return method ? (struct jvm_scope){jvm_method_place(method, places, index), method->waits_as}
                  : (struct jvm_scope){places_unread(places)};
}

static struct jvm_scope interpreted_scope(const Hotspot *hotspot, const struct weave *weave,
                                          size_t position, struct jvm_site *site)
{
    const struct unwind_frame *frame = &weave->frames[position];
    const uint64_t *registers = position == 0 && weave->registers ? weave->registers->value : NULL;
    if (!weave->stack || !frame->sp)
        return jvm_sites_scope(hotspot->sites, site);
    bool has_frame = !jvm_sites_rule(hotspot->sites, site)->pc.terms &&
                     jvm_frames_owns_fp(site, weave->stack, frame->sp, frame->fp);
    uint64_t address;
    uint64_t bytecode = 0;
    if (!has_frame || frame->fp - JVM_METHOD_SLOT < frame->sp ||
        !stack_copy_read(weave->stack, frame->fp - JVM_METHOD_SLOT, &address)) {
        struct jvm_method *entered =
            registers && site->codelet.kind == JVM_CODELET_ENTRY
                ? jvm_methods_find(hotspot->methods, registers[JVM_METHOD_REGISTER])
                : NULL;
        return entered ? scope_in(hotspot, entered, 0) : jvm_sites_scope(hotspot->sites, site);
    }

    struct jvm_method *method = jvm_methods_find(hotspot->methods, address);
    if (!method || site->codelet.kind == JVM_CODELET_ENTRY)
        return scope_in(hotspot, method, 0);
    /* The slot is brought up to date only for calls. */
    if (registers && registers[JVM_SENDER_REGISTER] - method->code < method->code_size)
        bytecode = registers[JVM_SENDER_REGISTER];
    else
        stack_copy_read(weave->stack, frame->fp - JVM_BYTECODE_SLOT, &bytecode);
    return scope_in(hotspot, method, bytecode - method->code);
}

static struct jvm_scope scope_of(Hotspot *hotspot, const struct weave *weave, size_t position)
{
    const struct unwind_frame *frame = &weave->frames[position];
    begin_frame(hotspot, weave->time);
    struct jvm_site *site = jvm_sites_find(hotspot->sites, frame->pc, frame->is_return);
    uint64_t original_pc;
    if (site && site->is_deopt_handler && weave->stack &&
        stack_copy_read(weave->stack, frame->sp + site->blob->original_pc_slot, &original_pc) &&
        original_pc >= site->blob->code && original_pc < site->blob->end)
        site = jvm_sites_find(hotspot->sites, original_pc, true);
    if (!site)
        return (struct jvm_scope){places_unread(hotspot->jvm.places)};
    return site->blob->kind == JVM_BLOB_INTERPRETER
               ? interpreted_scope(hotspot, weave, position, site)
               : jvm_sites_scope(hotspot->sites, site);
}

static void weave_hotspot(void *reader, struct weave *weave)
{
    Hotspot *hotspot = reader;
    for (size_t i = 0; i < weave->depth; i++) {
        if (i > 0 && weave->frames[i].pc == hotspot->jvm.call_stub_return)
            weave_hide(weave, i);
        else if (jvm_sites_cover(hotspot->sites, weave->frames[i].pc))
            weave_replace(weave, i, scope_of(hotspot, weave, i).place);
    }
}

/* The entry of a synchronized method may also call the compiler, before it has a monitor's slot. */
static bool enters_monitor(const struct weave *weave, size_t position, const struct jvm_site *site)
{
    const uint64_t first_monitor = JVM_MONITORS_SLOT + 2 * JVM_WORD;
    uint64_t fp = weave->frames[position].fp;
    uint64_t end;
    if (site->codelet.enters_monitor && site->codelet.kind == JVM_CODELET_ENTRY)
        return stack_copy_read(weave->stack, fp - JVM_MONITORS_SLOT, &end) &&
               (end == fp - first_monitor || end == -(first_monitor / JVM_WORD));
    return site->codelet.enters_monitor || strstr(site->blob->name, "monitorenter") ||
           strstr(site->blob->name, "complete_monitor_locking");
}

/* A thread's own futex must not stand for a monitor: it would join all that the thread enters. */
static struct reader_wait monitor_wait(Hotspot *hotspot, const struct weave *weave, size_t position)
{
    uint64_t monitor = jvm_monitors_awaited(hotspot->monitors, weave, position);
    if (monitor)
        return (struct reader_wait){monitor, WAIT_LOCK};
    return (struct reader_wait){
        hotspot->jvm.call_stub_return, WAIT_LOCK,
        places_word_of_name(hotspot->jvm.places, "[unidentified Java monitors]")};
}

static void explain_wait(void *reader, const struct weave *weave, struct reader_wait *wait)
{
    Hotspot *hotspot = reader;
    size_t first = 0;
    while (first < weave->depth && !jvm_sites_cover(hotspot->sites, weave->frames[first].pc))
        first++;
    const struct jvm_site *site =
        first < weave->depth ? jvm_sites_find(hotspot->sites, weave->frames[first].pc, true) : NULL;
    if (!site)
        return;
    if (enters_monitor(weave, first, site)) {
        *wait = monitor_wait(hotspot, weave, first);
        return;
    }
    /* A stub that waits does so for the runtime, as for a collection. */
    if (site->blob->kind == JVM_BLOB_STUB)
        return;
    enum wait_kind kind = WAIT_UNKNOWN;
    for (size_t i = first; !kind && i < MIN(weave->depth, first + PARKING_FRAMES); i++)
        if (jvm_sites_cover(hotspot->sites, weave->frames[i].pc))
            kind = scope_of(hotspot, weave, i).waits_as;
    wait->kind = kind ? kind : wait->kind;
}

const struct reader_kind jvm_reader = {"[java]",
                                       "gHotSpotVMStructs",
                                       .frame_pointer_option = "+PreserveFramePointer",
                                       .open = open_hotspot,
                                       .close = close_hotspot,
                                       .step = step,
                                       .weave = weave_hotspot,
                                       .explain_wait = explain_wait};
