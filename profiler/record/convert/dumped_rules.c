#include "profiler/record/convert/dumped_rules.h"

#include <unistd.h>

#include "base/time_units.h"
#include "unwind/loose_rule.h"

enum {
    CACHE_BITS = 13,
    COMPARED_BYTES = 16,
    MOST_NS_AT_ONCE = 50 * MS,
    PARTS_OF_TIME = 10, /* of which it gets one */
    MOST_ANCESTORS = 16,
};

struct known_rule {
    uint32_t module; /* of the process that asked; 0 in an empty slot */
    uint64_t address, since;
    off_t tables_start;
    struct rule rule;
    size_t code_size;
    uint8_t code[COMPARED_BYTES]; /* from the address on */
};

struct dumped_rules {
    CodePages *pages;
    Remote *remote;
    uint64_t paid_time; /* by when the work so far is no more than its share */
    struct known_rule known[1 << CACHE_BITS];
};

DumpedRules *dumped_rules_new(CodePages *pages)
{
    DumpedRules *rules = g_new0(DumpedRules, 1);
    rules->pages = pages;
    rules->remote = remote_new();
    return rules;
}

void dumped_rules_free(DumpedRules *rules)
{
    remote_free(rules->remote);
    g_free(rules);
}

static bool may_work(const DumpedRules *rules, uint64_t now)
{
    return rules->paid_time < now + (uint64_t)MOST_NS_AT_ONCE * PARTS_OF_TIME;
}

static void pay(DumpedRules *rules, const struct world *world, uint64_t start)
{
    rules->paid_time = MAX(rules->paid_time, start) + (world_now(world) - start) * PARTS_OF_TIME;
}

static void update(DumpedRules *rules, const struct world *world, struct jit_file *file,
                   uint64_t time)
{
    if (file->tables_time >= time || jit_tables_have_reached(file->tables, time))
        return;
    uint64_t start = world_now(world);
    if (!may_work(rules, start))
        return;
    file->tables_time = start;
    jit_tables_update(file->tables, file->fds[0]);
    pay(rules, world, start);
}

/* Returns how many bytes the dump has of the code from that offset on, up to `size`. */
static size_t read_code(int fd, const struct jit_function *function, uint64_t offset,
                        uint8_t *bytes, size_t size)
{
    size_t left = offset < function->code.size ? function->code.size - offset : 0;
    ssize_t got = pread(fd, bytes, MIN(size, left), function->code.start + (off_t)offset);
    return (size_t)MAX(got, 0);
}

static void learn(DumpedRules *rules, int fd, const struct jit_function *function,
                  struct known_rule *known)
{
    uint64_t offset = known->address - function->address;
    struct jit_eh_frame frame = jit_tables_read(fd, function);
    if (!frame.bytes)
        return;
    struct loose_tables loose = {frame.bytes, frame.size, frame.header_size, function->size};
    read_code(fd, function, 0, loose.prologue, sizeof(loose.prologue));
    known->rule = loose_rule_learn(rules->remote, &loose, offset);
    known->code_size = read_code(fd, function, offset, known->code, sizeof(known->code));
    g_free(frame.bytes);
}

static const struct known_rule *rule_in(DumpedRules *rules, const struct process *process, int fd,
                                        const struct jit_function *function, uint64_t address)
{
    uint32_t module = process->jit->id;
    struct known_rule *known =
        &rules->known[(address + ((uint64_t)module << 48)) * UINT64_C(0x9E3779B97F4A7C15) >>
                      (64 - CACHE_BITS)];
    if (known->module == module && known->address == address && known->since == function->time &&
        known->tables_start == function->tables.start)
        return known;

    uint64_t start = world_now(process->context->world);
    if (!may_work(rules, start))
        return NULL;
    *known = (struct known_rule){module, address, function->time, function->tables.start};
    learn(rules, fd, function, known);
    pay(rules, process->context->world, start);
    return known;
}

/* The record of the code that has taken its place may still be in the runtime's buffer. */
static bool is_replaced(const DumpedRules *rules, const struct code_moment *moment,
                        const struct known_rule *known)
{
    uint8_t present[COMPARED_BYTES];
    return code_pages_read(rules->pages, moment, known->address, present, known->code_size) &&
           memcmp(present, known->code, known->code_size) != 0;
}

const struct rule *dumped_rules_find(DumpedRules *rules, const struct code_moment *moment,
                                     uint64_t address)
{
    const struct process *process = moment->process;
    struct jit_file *file = process->jit ? process->jit->jit : NULL;
    uint64_t time = moment->time;
    for (int generation = 0; file && generation <= MOST_ANCESTORS; generation++) {
        if (file->tables)
            update(rules, process->context->world, file, time);
        const struct jit_function *function =
            file->tables ? jit_tables_find(file->tables, address, time) : NULL;
        if (function) {
            const struct known_rule *known =
                rule_in(rules, process, file->fds[0], function, address);
            bool is_sure = generation == 0 && jit_tables_have_reached(file->tables, time);
            return known && known->rule.kind == RULE_SIMPLE &&
                           (is_sure || !is_replaced(rules, moment, known))
                       ? &known->rule
                       : NULL;
        }
        time = file->heritage.fork_time;
        file = file->heritage.parent;
    }
    return NULL;
}
