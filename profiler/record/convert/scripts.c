#include "profiler/record/convert/scripts.h"

#include "base/time_units.h"
#include "binary/exports.h"
#include "profiler/naming/namer_helper.h"
#include "profiler/record/convert/preamble.h"

#define FIRST_PLACE UINT64_C(0x7000000000000000)
#define CLOSED_MEMORY                                                                              \
    "the recorder may not read the memory of its process, which takes the right to trace it"

static const struct reader_kind *const kinds[] = {&python_reader, &jvm_reader, &node_reader};

enum {
    KIND_COUNT = G_N_ELEMENTS(kinds),
    RETRY_INTERVAL_NS = MS,
    MOST_EAGER_TRIES = 100,
};

struct scripts {
    EtlWriter *writer;
    const struct world *world;
    Modules *modules;
    struct python_sites *python_sites;
    bool reads;
    NameRecords *records;
    uint32_t module_ids[KIND_COUNT];
    Places *places[KIND_COUNT];
    GHashTable *problems; /* those that the trace has already */
    GHashTable *pending;  /* the runtimes that should have opened at once */
    unsigned late_readers;
};

/* One runtime in one process. */
struct runtime {
    ScriptHosts *hosts;
    size_t kind;
    uint32_t module; /* its file; 0 if the process has no such runtime */
    struct exports exports;
    uint64_t bias;
    uint64_t file_offset; /* of the mapping that gave the bias */
    struct reader_host host;
    void *reader;
    bool is_refused;
    uint64_t last_try;
    unsigned tries;
};

struct script_hosts {
    Scripts *scripts;
    uint32_t pid;
    AddressSpace *space;
    struct runtime runtimes[KIND_COUNT];
    /* Of the stack at hand. */
    uint32_t tid;
    uint64_t time;
    bool is_blind; /* no reader leads through its generated code, and no frame pointer */
};

Scripts *scripts_new(EtlWriter *writer, const struct world *world, Modules *modules,
                     struct python_sites *python_sites, bool reads)
{
    Scripts *scripts = g_new(Scripts, 1);
    *scripts = (Scripts){writer,
                         world,
                         modules,
                         python_sites,
                         reads && world->is_live,
                         name_records_new(NAMER_FIRST_OTHER_STRING, name_records_to_writer, writer),
                         .problems = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                         .pending = g_hash_table_new(NULL, NULL)};
    return scripts;
}

void scripts_free(Scripts *scripts)
{
    for (size_t i = 0; i < KIND_COUNT; i++)
        g_clear_pointer(&scripts->places[i], places_free);
    name_records_free(scripts->records);
    g_hash_table_unref(scripts->problems);
    g_hash_table_unref(scripts->pending);
    g_free(scripts);
}

void scripts_flush(Scripts *scripts)
{
    name_records_flush(scripts->records);
}

bool scripts_are_read(const Scripts *scripts)
{
    return scripts->late_readers > 0;
}

/* The first thread may have ended, and so may the sampled one. */
static size_t read_memory(void *context, uint64_t address, void *bytes, size_t size)
{
    const ScriptHosts *hosts = context;
    const struct world *world = hosts->scripts->world;
    size_t count = world_read_memory(world, hosts->pid, address, bytes, size);
    return count || hosts->tid == hosts->pid
               ? count
               : world_read_memory(world, hosts->tid, address, bytes, size);
}

static struct reader_symbol find_symbol(void *context, const char *name)
{
    const struct runtime *runtime = context;
    Elf64_Sym symbol;
    if (!modules_get(runtime->hosts->scripts->modules, runtime->module) ||
        !exports_find(&runtime->exports, name, &symbol))
        return (struct reader_symbol){0};
    return (struct reader_symbol){symbol.st_value + runtime->bias, symbol.st_size};
}

static bool is_generated_in(const ScriptHosts *hosts, uint64_t address)
{
    const struct mapping *mapping = address_space_find(hosts->space, address);
    return mapping && modules_get(hosts->scripts->modules, mapping->module)->jit;
}

static bool is_generated(void *runtime, uint64_t address)
{
    return is_generated_in(((const struct runtime *)runtime)->hosts, address);
}

static uint64_t now(void *runtime)
{
    return world_now(((const struct runtime *)runtime)->hosts->scripts->world);
}

static uint64_t first_place_of(size_t kind)
{
    return FIRST_PLACE + kind * PLACES_LIMIT;
}

static Places *places_of(Scripts *scripts, size_t kind)
{
    if (!scripts->places[kind]) {
        preamble_write_format(scripts->writer, META_FORMAT_PERIODS_AND_INTERPRETERS);
        scripts->module_ids[kind] = modules_add_script(scripts->modules, kinds[kind]->module, NULL);
        scripts->places[kind] =
            places_new(first_place_of(kind), scripts->module_ids[kind], scripts->records);
    }
    return scripts->places[kind];
}

static void refuse(struct runtime *runtime, const char *problem)
{
    Scripts *scripts = runtime->hosts->scripts;
    const char *module = kinds[runtime->kind]->module;
    runtime->is_refused = true;
    if (g_hash_table_add(scripts->problems, g_strconcat(module, problem, NULL)))
        modules_add_script(scripts->modules, module, problem);
}

static void try_to_open(struct runtime *runtime)
{
    ScriptHosts *hosts = runtime->hosts;
    Scripts *scripts = hosts->scripts;
    if (!scripts->reads || runtime->reader || runtime->is_refused ||
        world_now(scripts->world) - runtime->last_try < RETRY_INTERVAL_NS)
        return;
    runtime->last_try = world_now(scripts->world);
    if (runtime->tries++ == 0 && world_is_memory_closed(scripts->world, hosts->pid)) {
        refuse(runtime, CLOSED_MEMORY);
        return;
    }

    runtime->host = (struct reader_host){{read_memory, hosts},
                                         places_of(scripts, runtime->kind),
                                         find_symbol,
                                         is_generated,
                                         runtime,
                                         hosts->pid,
                                         scripts->python_sites,
                                         now};
    g_autofree char *problem = NULL;
    runtime->reader = kinds[runtime->kind]->open(&runtime->host, &problem);
    if (problem)
        refuse(runtime, problem);
    if (!runtime->reader)
        return;
    scripts->late_readers += !kinds[runtime->kind]->takes_glances;
    uint64_t start = first_place_of(runtime->kind);
    address_space_add(hosts->space, &(struct mapping){start, start + PLACES_LIMIT, 0,
                                                      scripts->module_ids[runtime->kind]});
}

static gboolean is_settled(void *key, void *value, void *unused)
{
    struct runtime *runtime = key;
    try_to_open(runtime);
    return runtime->reader || runtime->is_refused || runtime->tries > MOST_EAGER_TRIES;
}

void scripts_caught_up(Scripts *scripts)
{
    g_hash_table_foreach_remove(scripts->pending, is_settled, NULL);
}

static void add_runtime(ScriptHosts *hosts, struct runtime runtime)
{
    runtime.hosts = hosts;
    hosts->runtimes[runtime.kind] = runtime;
    if (hosts->scripts->reads && kinds[runtime.kind]->takes_glances)
        g_hash_table_add(hosts->scripts->pending, &hosts->runtimes[runtime.kind]);
}

static ScriptHosts *hosts_new(Scripts *scripts, uint32_t pid, AddressSpace *space)
{
    ScriptHosts *hosts = g_new(ScriptHosts, 1);
    *hosts = (ScriptHosts){scripts, pid, space, .tid = pid};
    return hosts;
}

void scripts_notice(Scripts *scripts, ScriptHosts **hosts, uint32_t pid, AddressSpace *space,
                    struct module *module, const struct mapping *mapping)
{
    struct exports exports;
    if (module->has_no_runtime || !module->elf ||
        !exports_open(&exports, module->elf, module->fd)) {
        module->has_no_runtime = true;
        return;
    }
    module->has_no_runtime = true;
    for (size_t kind = 0; kind < KIND_COUNT; kind++) {
        if (!exports_find(&exports, kinds[kind]->telltale, &(Elf64_Sym){0}))
            continue;
        module->has_no_runtime = false;
        *hosts = *hosts ? *hosts : hosts_new(scripts, pid, space);
        /* V8 maps a part of its code once more, perhaps at a lower address. */
        const struct runtime *known = &(*hosts)->runtimes[kind];
        if (!known->module || (known->module == module->id && !known->reader &&
                               mapping->file_offset < known->file_offset))
            add_runtime(*hosts,
                        (struct runtime){NULL, kind, module->id, exports,
                                         mapping->start - mapping->file_offset - module->code_bias,
                                         mapping->file_offset});
    }
}

ScriptHosts *scripts_inherit(const ScriptHosts *parent, uint32_t pid, AddressSpace *space)
{
    ScriptHosts *hosts = parent ? hosts_new(parent->scripts, pid, space) : NULL;
    for (size_t kind = 0; parent && kind < KIND_COUNT; kind++) {
        const struct runtime *old = &parent->runtimes[kind];
        if (old->module)
            add_runtime(hosts, (struct runtime){NULL, kind, old->module, old->exports, old->bias,
                                                .is_refused = old->is_refused});
    }
    return hosts;
}

void scripts_free_hosts(ScriptHosts *hosts)
{
    for (size_t kind = 0; kind < KIND_COUNT; kind++) {
        struct runtime *runtime = &hosts->runtimes[kind];
        g_hash_table_remove(hosts->scripts->pending, runtime);
        hosts->scripts->late_readers -= runtime->reader && !kinds[kind]->takes_glances;
        if (runtime->reader)
            kinds[kind]->close(runtime->reader);
    }
    g_free(hosts);
}

bool scripts_begin_stack(ScriptHosts *hosts, uint32_t tid, uint64_t time, const char *command_line,
                         bool *omits_frame_pointers)
{
    bool steps = false;
    hosts->tid = tid;
    hosts->time = time;
    hosts->is_blind = *omits_frame_pointers = false;
    for (size_t kind = 0; kind < KIND_COUNT; kind++) {
        struct runtime *runtime = &hosts->runtimes[kind];
        if (!runtime->module)
            continue;
        try_to_open(runtime);
        const char *option = kinds[kind]->frame_pointer_option;
        bool omits = option && !(command_line && strstr(command_line, option));
        *omits_frame_pointers |= omits;
        hosts->is_blind |= omits && !runtime->reader;
        steps |= runtime->reader && kinds[kind]->step;
    }
    return steps || hosts->is_blind;
}

enum unwind_step scripts_step(ScriptHosts *hosts, const struct stack_copy *stack, bool is_return,
                              struct registers *registers)
{
    enum unwind_step step = UNWIND_STEP_NOT_MINE;
    for (size_t kind = 0; kind < KIND_COUNT && step == UNWIND_STEP_NOT_MINE; kind++)
        if (hosts->runtimes[kind].reader && kinds[kind]->step)
            step = kinds[kind]->step(hosts->runtimes[kind].reader, hosts->time, stack, is_return,
                                     registers);
    bool is_lost = step == UNWIND_STEP_NOT_MINE && hosts->is_blind &&
                   is_generated_in(hosts, registers->value[ARCH_PC]);
    return is_lost ? UNWIND_STEP_LOST : step;
}

void scripts_weave(ScriptHosts *hosts, struct weave *weave)
{
    for (size_t kind = 0; kind < KIND_COUNT; kind++)
        if (hosts->runtimes[kind].reader)
            kinds[kind]->weave(hosts->runtimes[kind].reader, weave);
}

void scripts_explain_wait(ScriptHosts *hosts, const struct weave *weave, struct reader_wait *wait)
{
    for (size_t kind = 0; kind < KIND_COUNT; kind++)
        if (hosts->runtimes[kind].reader && kinds[kind]->explain_wait)
            kinds[kind]->explain_wait(hosts->runtimes[kind].reader, weave, wait);
}

bool scripts_is_place(uint64_t word)
{
    return word - FIRST_PLACE < KIND_COUNT * (uint64_t)PLACES_LIMIT;
}

bool scripts_is_unread(uint64_t word)
{
    return scripts_is_place(word) && word % PLACES_LIMIT == 0;
}
