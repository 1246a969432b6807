#include "profiler/record/runtimes/jvm/jvm_scopes.h"

#include <elf.h>

#include "binary/disassembly.h"
#include "profiler/record/runtimes/jvm/jvm_numbers.h"

enum {
    MOST_POINT_BYTES = 1 << 20,
    LONGEST_SCOPE = 15,
    LONGEST_LOOP_END = 128,
};

/* The innermost method comes first. */
struct chain {
    size_t depth;
    struct link {
        uint64_t method, index;
    } links[SYMBOLIZE_MAX_DEPTH];
};

GArray *jvm_scopes_read_points(const struct jvm *jvm, const struct jvm_blob *blob)
{
    GArray *points = g_array_new(false, false, sizeof(struct jvm_point));
    uint64_t size = blob->points_end - blob->points;
    uint64_t stride = jvm_offset(jvm, JVM_POINT_BYTES);
    if (size > MOST_POINT_BYTES || stride < sizeof(struct jvm_point))
        return points;
    g_autofree uint8_t *table = g_malloc(size);
    if (!memory_read(jvm->memory, blob->points, table, size))
        return points;
    for (size_t i = 0; i < size / stride; i++) {
        struct jvm_point point = {
            (uint32_t)jvm_field(jvm, table + i * stride, stride, JVM_POINT_PC),
            (uint32_t)jvm_field(jvm, table + i * stride, stride, JVM_POINT_SCOPE)};
        if (point.scope)
            g_array_append_val(points, point);
    }
    return points;
}

static const struct jvm_point *point_at(const GArray *points, size_t position)
{
    return position < points->len ? &g_array_index(points, struct jvm_point, position) : NULL;
}

static size_t first_point_from(const GArray *points, uint64_t offset)
{
    size_t low = 0;
    for (size_t high = points->len; low < high;) {
        size_t middle = (low + high) / 2;
        if (g_array_index(points, struct jvm_point, middle).offset < offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool jvm_scopes_has_point(const struct jvm_blob *blob, const GArray *points, uint64_t pc)
{
    const struct jvm_point *point = point_at(points, first_point_from(points, pc - blob->code));
    return point && point->offset == pc - blob->code;
}

/* A scope has its caller's scope, the number of its method, and its bytecode's index plus 1. */
static bool read_chain(const struct jvm *jvm, const struct jvm_blob *blob, uint32_t scope,
                       struct chain *chain)
{
    for (chain->depth = 0; scope && chain->depth < G_N_ELEMENTS(chain->links);) {
        uint8_t bytes[LONGEST_SCOPE];
        size_t size =
            jvm->memory->read(jvm->memory->context, blob->scopes + scope, bytes, sizeof(bytes));
        struct jvm_numbers numbers = {jvm, bytes, bytes + size};
        scope = jvm_numbers_unsigned(&numbers);
        uint64_t slot = blob->metadata + ((uint64_t)jvm_numbers_unsigned(&numbers) - 1) * JVM_WORD;
        uint32_t index = jvm_numbers_unsigned(&numbers);
        if (numbers.has_failed)
            return false;
        chain->links[chain->depth++] =
            (struct link){memory_word(jvm->memory, slot), index - (index > 0)};
    }
    return !scope && chain->depth > 0 && chain->links[chain->depth - 1].method == blob->method;
}

/* Leaves the outer methods that both chains have, called from the same places. */
static void keep_shared(struct chain *chain, const struct chain *other)
{
    const struct link *ours = chain->links + chain->depth - 1;
    const struct link *theirs = other->links + other->depth - 1;
    size_t shared = 1;
    for (; shared < MIN(chain->depth, other->depth); shared++, ours--, theirs--)
        if (ours->index != theirs->index || ours[-1].method != theirs[-1].method)
            break;
    memmove(chain->links, ours, shared * sizeof(*ours));
    chain->depth = shared;
}

/* test %eax, (REGISTER), with which each round of a loop ends. */
static bool is_poll(const struct jvm *jvm, uint64_t pc)
{
    uint8_t code[3];
    if (!memory_read(jvm->memory, pc, code, sizeof(code)))
        return false;
    const uint8_t *opcode = code + (code[0] == 0x41);
    return opcode[0] == 0x85 && (opcode[1] & 0xb8) == 0;
}

/* A poll's loop is closed by the shortest way back over it. Longer ones are of outer loops. */
static bool is_in_loop_of(const struct jvm *jvm, const struct jvm_blob *blob,
                          const struct jvm_point *point, uint64_t pc)
{
    uint8_t code[LONGEST_LOOP_END];
    uint64_t poll = point ? blob->code + point->offset : 0;
    if (!point || !is_poll(jvm, poll))
        return false;
    size_t size = jvm->memory->read(jvm->memory->context, poll, code, sizeof(code));
    g_autoptr(GArray) all = disassembly_of(EM_X86_64, poll, code, size);
    struct disassembled back = {0};
    for (guint i = 0; i < all->len; i++) {
        const struct disassembled *each = &g_array_index(all, struct disassembled, i);
        if (each->course != COURSE_CALL && each->target > MAX(blob->code, back.target) &&
            each->target <= poll)
            back = *each;
        if (each->course == COURSE_JUMP || each->course == COURSE_END)
            break;
    }
    return back.target <= pc && pc <= back.address;
}

static bool find_chain(const struct jvm *jvm, const struct jvm_blob *blob, const GArray *points,
                       uint64_t pc, bool is_return, struct chain *chain)
{
    bool is_at_point = (is_return || is_poll(jvm, pc)) && jvm_scopes_has_point(blob, points, pc);
    size_t position = first_point_from(points, pc - blob->code + !is_at_point);
    const struct jvm_point *next = point_at(points, position);
    if (!next || pc < blob->frame_complete) {
        chain->links[0] = (struct link){blob->method, pc < blob->frame_complete ? 0 : JVM_NO_INDEX};
        chain->depth = 1;
        return true;
    }
    if (!read_chain(jvm, blob, next->scope, chain))
        return false;
    if (is_at_point || jvm->describes_all_code)
        return true;
    const struct jvm_point *previous = point_at(points, position - 1);
    if (is_in_loop_of(jvm, blob, previous, pc) && !is_in_loop_of(jvm, blob, next, pc))
        return read_chain(jvm, blob, previous->scope, chain);
    if (chain->depth == 1 || is_in_loop_of(jvm, blob, next, pc))
        return true;

    if (is_poll(jvm, blob->code + next->offset)) /* of a loop that this code is not in */
        memmove(chain->links, chain->links + 1, --chain->depth * sizeof(*chain->links));

    /* The next point may be far off, in a method that has nothing to do with this code. */
    struct chain before;
    if (!previous || !read_chain(jvm, blob, previous->scope, &before))
        before.depth = 1;
    keep_shared(chain, &before);
    return true;
}

struct jvm_scope jvm_scopes_at(const struct jvm *jvm, JvmMethods *methods,
                               const struct jvm_blob *blob, const GArray *points, uint64_t pc,
                               bool is_return)
{
    const struct jvm_scope unread = {places_unread(jvm->places)};
    struct chain chain;
    if (!find_chain(jvm, blob, points, pc, is_return, &chain))
        return unread;
    struct source_frame frames[SYMBOLIZE_MAX_DEPTH];
    enum wait_kind waits_as = WAIT_UNKNOWN;
    for (size_t i = 0; i < chain.depth; i++) {
        const struct jvm_method *method = jvm_methods_find(methods, chain.links[i].method);
        if (!method)
            return unread;
        frames[i] = jvm_method_frame(method, chain.links[i].index);
        waits_as = waits_as ? waits_as : method->waits_as;
    }
    return (struct jvm_scope){places_word(jvm->places, frames, chain.depth), waits_as};
}
