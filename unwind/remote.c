#include "unwind/remote.h"

#include <glib.h>
#include <time.h>

#include "base/time_units.h"
#include "unwind/fault_guard.h"

/*
 * A rule is learned by applying the row to made-up registers. Each holds a tag of its own, and each
 * stack word holds its own address with a mark, so every result shows where it came from.
 */
#define TAG_SPACING (UINT64_C(1) << 40)
#define FROM_MEMORY (UINT64_C(1) << 62)

enum {
    /* An expression can loop, and libunwind reads each of its operations through us. */
    MOST_READS_TO_APPLY = 1000,
    /* Each can make it save a row of 200 bytes. Real functions take up to 34,000. */
    MOST_READS_TO_LIST = 250000,
    /* To save a row, libunwind makes four system calls, and meanwhile the rings fill up. */
    MOST_CPU_NS_TO_LIST = 15000000,
    READS_BETWEEN_LOOKS = 2048, /* at the clock; few functions take that many */
};

struct remote {
    unw_addr_space_t space;
    /* What the accessors see during one call. */
    const struct eh_tables *tables;
    const struct stack_copy *stack; /* NULL while learning */
    struct registers registers;
    uint32_t reads_left;
    uint64_t deadline; /* in CPU time; 0 until the first look at the clock */
    bool read_tables;
    uint64_t missed;
    /* The rest of the call's arguments and results, since it runs under the fault guard. */
    void *row;
    unw_reg_states_callback visit;
    void *visit_context;
    struct rule rule;
    struct registers caller;
};

static uint64_t tag_of(unsigned number)
{
    return (number + 1) * TAG_SPACING;
}

static int find_proc_info(unw_addr_space_t space, unw_word_t ip, unw_proc_info_t *info,
                          int need_unwind_info, void *argument)
{
    const Remote *remote = argument;
    return eh_tables_search(remote->tables, 0, space, ip, info, need_unwind_info, argument);
}

static bool is_out_of_time(Remote *remote)
{
    struct timespec clock;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &clock);
    uint64_t now = (uint64_t)clock.tv_sec * SECOND + (uint64_t)clock.tv_nsec;
    if (!remote->deadline)
        remote->deadline = now + MOST_CPU_NS_TO_LIST;
    return now > remote->deadline;
}

static int access_mem(unw_addr_space_t space, unw_word_t address, unw_word_t *value, int write,
                      void *argument)
{
    Remote *remote = argument;
    if (remote->reads_left == 0 ||
        (remote->reads_left % READS_BETWEEN_LOOKS == 0 && is_out_of_time(remote)))
        return -UNW_EINVAL;
    remote->reads_left--;
    if (remote->stack && stack_copy_read(remote->stack, address, value))
        return 0;
    if (eh_tables_read(remote->tables, address, value)) {
        remote->read_tables = true;
        return 0;
    }
    if (remote->stack) {
        remote->missed = address;
        return -UNW_EINVAL;
    }
    /* Below the tags lies only the pointer to a C++ personality routine, which we do not need. */
    *value = address >= TAG_SPACING / 2 ? address | FROM_MEMORY : 0;
    return 0;
}

static int access_reg(unw_addr_space_t space, unw_regnum_t number, unw_word_t *value, int write,
                      void *argument)
{
    const Remote *remote = argument;
    if (write || number < 0 || number >= ARCH_REGISTER_COUNT)
        return -UNW_EBADREG;
    *value = remote->registers.value[number];
    return 0;
}

static void put_unwind_info(unw_addr_space_t space, unw_proc_info_t *info, void *argument)
{
    /* libunwind frees what its own search allocated. */
}

static int no_dynamic_info(unw_addr_space_t space, unw_word_t *list, void *argument)
{
    *list = 0;
    return -UNW_ENOINFO;
}

Remote *remote_new(void)
{
    unw_accessors_t accessors = {.find_proc_info = find_proc_info,
                                 .put_unwind_info = put_unwind_info,
                                 .get_dyn_info_list_addr = no_dynamic_info,
                                 .access_mem = access_mem,
                                 .access_reg = access_reg};
    Remote *remote = g_new0(Remote, 1);
    remote->space = unw_create_addr_space(&accessors, 0);
    g_assert(remote->space);
    return remote;
}

void remote_free(Remote *remote)
{
    unw_destroy_addr_space(remote->space);
    g_free(remote);
}

static bool list_rows(void *context)
{
    Remote *remote = context;
    unw_cursor_t cursor;
    return unw_init_remote(&cursor, remote->space, remote) == 0 &&
           unw_reg_states_iterate(&cursor, remote->visit, remote->visit_context) >= 0;
}

void remote_list_rows(Remote *remote, const struct eh_tables *tables, uint64_t address,
                      unw_reg_states_callback visit, void *context)
{
    *remote = (Remote){remote->space, tables, .reads_left = MOST_READS_TO_LIST, .visit = visit,
                       .visit_context = context};
    remote->registers.value[ARCH_PC] = address;
    fault_guard_run(list_rows, remote);
}

static bool read_cfa(unw_cursor_t *cursor, struct rule *rule, uint64_t *cfa)
{
    if (unw_get_reg(cursor, ARCH_SP, cfa) < 0)
        return false;
    uint64_t number = (*cfa + TAG_SPACING / 2) / TAG_SPACING - 1;
    if (number >= ARCH_REGISTER_COUNT)
        return false;
    int64_t offset = (int64_t)(*cfa - tag_of((unsigned)number));
    rule->cfa_register = (uint8_t)number;
    rule->cfa_offset = (int32_t)offset;
    return offset == rule->cfa_offset;
}

/* Reads a simple rule off a cursor to which the row has been applied. */
static bool read_simple_rule(unw_cursor_t *cursor, struct rule *rule)
{
    uint64_t cfa;
    if (!read_cfa(cursor, rule, &cfa))
        return false;

    for (size_t i = 0; i < ARCH_SAVED_COUNT; i++) {
        unsigned number = arch_saved_registers[i];
        uint64_t value;
        bool undefined = unw_get_reg(cursor, (int)number, &value) < 0;
        if (undefined || value == tag_of(number))
            rule->slot[i] = RULE_UNCHANGED;
        else if (!(value & FROM_MEMORY) ||
                 !rule_set_slot(rule, i, (int64_t)((value & ~FROM_MEMORY) - cfa)))
            return false;
    }
    return true;
}

/* False if the rule is not simple. */
static bool learn_rule(void *context)
{
    Remote *remote = context;
    unw_cursor_t cursor;
    if (unw_init_remote(&cursor, remote->space, remote) < 0)
        return false;
    int status = unw_apply_reg_state(&cursor, remote->row);
    remote->rule.kind = status == 0 ? RULE_ROOT : RULE_SIMPLE;
    /* Applying a row reads the tables only to run an expression. */
    return status == 0 ||
           (status > 0 && !remote->read_tables && read_simple_rule(&cursor, &remote->rule));
}

struct rule remote_learn_rule(Remote *remote, const struct eh_tables *tables, void *row)
{
    *remote = (Remote){remote->space, tables, .reads_left = MOST_READS_TO_APPLY, .row = row};
    for (unsigned number = 0; number < ARCH_REGISTER_COUNT; number++)
        remote->registers.value[number] = tag_of(number);
    return fault_guard_run(learn_rule, remote) ? remote->rule
                                               : (struct rule){.kind = RULE_COMPLEX, .row = row};
}

static bool apply_row(void *context)
{
    Remote *remote = context;
    unw_cursor_t cursor;
    if (unw_init_remote(&cursor, remote->space, remote) < 0 ||
        unw_apply_reg_state(&cursor, remote->row) < 0 ||
        unw_get_reg(&cursor, ARCH_SP, &remote->caller.value[ARCH_SP]) < 0)
        return false;
    /* An epilogue may have restored a register already; its slot is then below SP. */
    for (size_t i = 0; i < ARCH_SAVED_COUNT; i++) {
        uint64_t value;
        if (unw_get_reg(&cursor, arch_saved_registers[i], &value) == 0)
            remote->caller.value[arch_saved_registers[i]] = value;
    }
    return true;
}

bool remote_apply_row(Remote *remote, const struct eh_tables *tables, void *row,
                      const struct stack_copy *stack, struct registers *registers, uint64_t *missed)
{
    *remote =
        (Remote){remote->space,       tables, stack, *registers, MOST_READS_TO_APPLY, .row = row,
                 .caller = *registers};
    if (!fault_guard_run(apply_row, remote)) {
        *missed = remote->missed;
        return false;
    }
    *registers = remote->caller;
    return true;
}
