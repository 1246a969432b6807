#include "tests/bench/plain_walk.h"

struct loaded_tables {
    const struct eh_tables *tables;
    uint64_t bias;
};

struct plain_walker {
    struct unwind_space space;
    unw_addr_space_t libunwind;
    GArray *loaded;
    bool searching;
    const struct registers *registers;
    const struct stack_copy *stack;
};

static void remember(PlainWalker *walker, struct loaded_tables found)
{
    for (guint i = 0; i < walker->loaded->len; i++)
        if (g_array_index(walker->loaded, struct loaded_tables, i).tables == found.tables)
            return;
    g_array_append_val(walker->loaded, found);
}

static int find_proc_info(unw_addr_space_t space, unw_word_t ip, unw_proc_info_t *info,
                          int need_unwind_info, void *argument)
{
    PlainWalker *walker = argument;
    struct unwind_place place;
    uint64_t address;
    if (!walker->space.locate(walker->space.context, ip, &place) || !place.image ||
        !unwind_image_tables(place.image) ||
        !unwind_image_address(place.image, place.file_offset, &address))
        return -UNW_ESTOPUNWIND;

    struct loaded_tables found = {unwind_image_tables(place.image), ip - address};
    remember(walker, found);
    walker->searching = true;
    int status =
        eh_tables_search(found.tables, found.bias, space, ip, info, need_unwind_info, argument);
    walker->searching = false;
    return status;
}

static int access_mem(unw_addr_space_t space, unw_word_t address, unw_word_t *value, int write,
                      void *argument)
{
    const PlainWalker *walker = argument;
    if (stack_copy_read(walker->stack, address, value))
        return 0;
    for (guint i = 0; i < walker->loaded->len; i++) {
        const struct loaded_tables *loaded =
            &g_array_index(walker->loaded, struct loaded_tables, i);
        if (eh_tables_read(loaded->tables, address - loaded->bias, value))
            return 0;
    }
    /* Zeros do for a personality routine, and for the code that arm64 looks at. */
    struct unwind_place place;
    *value = 0;
    return walker->searching || walker->space.locate(walker->space.context, address, &place)
               ? 0
               : -UNW_EINVAL;
}

static int access_reg(unw_addr_space_t space, unw_regnum_t number, unw_word_t *value, int write,
                      void *argument)
{
    if (number < 0 || number >= ARCH_REGISTER_COUNT)
        return -UNW_EBADREG;
    *value = ((const PlainWalker *)argument)->registers->value[number];
    return 0;
}

static void put_nothing(unw_addr_space_t space, unw_proc_info_t *info, void *argument)
{
}

static int list_nothing(unw_addr_space_t space, unw_word_t *list, void *argument)
{
    *list = 0;
    return -UNW_ENOINFO;
}

PlainWalker *plain_walker_new(const struct unwind_space *space)
{
    PlainWalker *walker = g_new0(PlainWalker, 1);
    walker->space = *space;
    walker->loaded = g_array_new(false, false, sizeof(struct loaded_tables));
    walker->libunwind = unw_create_addr_space(
        &(unw_accessors_t){find_proc_info, put_nothing, list_nothing, access_mem, access_reg}, 0);
    unw_set_caching_policy(walker->libunwind, UNW_CACHE_GLOBAL);
    return walker;
}

size_t plain_walk(PlainWalker *walker, const struct registers *registers,
                  const struct stack_copy *stack, uint64_t *frames, size_t capacity)
{
    unw_cursor_t cursor;
    walker->registers = registers;
    walker->stack = stack;
    frames[0] = registers->value[ARCH_PC];
    if (unw_init_remote(&cursor, walker->libunwind, walker) < 0)
        return 1;

    size_t depth = 1;
    while (depth < capacity && unw_step(&cursor) > 0 &&
           unw_get_reg(&cursor, UNW_REG_IP, &frames[depth]) == 0)
        depth++;
    return depth;
}
