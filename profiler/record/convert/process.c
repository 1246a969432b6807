#include "profiler/record/convert/process.h"

#include "base/time_units.h"
#include "profiler/record/convert/moved_code.h"

enum {
    KERNEL_NAME_LIMIT = 15,
    FIRST_TITLE_NS = 10 * MS,
    LAST_TITLE_NS = 640 * MS,
};

static void write_process(const struct process *process, enum etl_hook hook, uint64_t time,
                          int32_t exit_status)
{
    etl_write_process(process->context->writer, hook, time,
                      &(struct etl_process){.key = process->key,
                                            .pid = process->pid,
                                            .parent_pid = process->parent_pid,
                                            .uid = process->uid,
                                            .exit_status = exit_status,
                                            .name = process->name,
                                            .command_line = process->command_line});
}

static void restate(const struct process *process)
{
    write_process(process, ETL_HOOK_PROCESS_DC_START, 0, ETL_NO_EXIT_STATUS);
}

/* Takes `path`, which may be NULL. */
static void note_cgroup(struct process *process, char *path)
{
    if (path && g_strcmp0(path, process->cgroup) != 0) {
        g_free(process->cgroup);
        process->cgroup = g_steal_pointer(&path);
        meta_write(process->context->writer, 0,
                   &(struct meta){META_CGROUP, .cgroup = {process->pid, process->cgroup}});
    }
    g_free(path);
}

/* A container or a service moves a new process to its own cgroup just before the exec. */
static void read_cgroup(struct process *process)
{
    if (process->context->notes_cgroups)
        note_cgroup(process, world_read_cgroup(process->context->world, process->pid));
}

static void use_module(struct process *process, struct module *module)
{
    g_ptr_array_remove(process->unloaded, module);
    if (g_ptr_array_find(process->modules, module, NULL))
        return;
    g_ptr_array_add(process->modules, module);
    module->users++;
}

static void drop_modules(struct process *process)
{
    g_clear_pointer(&process->script_hosts, scripts_free_hosts);
    for (guint i = 0; i < process->modules->len; i++)
        modules_drop_user(process->context->modules, process->modules->pdata[i]);
    g_ptr_array_set_size(process->modules, 0);
    g_ptr_array_set_size(process->unloaded, 0);
}

static struct process *process_new(struct process_context *context, uint32_t pid,
                                   uint32_t parent_pid, const struct process *parent)
{
    struct process *process = g_new(struct process, 1);
    *process = (struct process){
        .context = context,
        .key = ++context->last_serial,
        .pid = pid,
        .parent_pid = parent_pid,
        .uid = parent ? parent->uid : context->uid,
        .name = g_strdup(parent ? parent->name : ""),
        .command_line = g_strdup(parent ? parent->command_line : NULL),
        .space = parent ? address_space_copy(parent->space) : address_space_new(),
        .space_id = context->last_serial,
        .files = file_map_new(parent ? parent->files : NULL),
        .variables = g_hash_table_new(NULL, NULL),
        .modules = parent ? g_ptr_array_copy(parent->modules, NULL, NULL) : g_ptr_array_new(),
        .unloaded = g_ptr_array_new(),
    };
    for (guint i = 0; i < process->modules->len; i++)
        ((struct module *)process->modules->pdata[i])->users++;
    process->script_hosts =
        scripts_inherit(parent ? parent->script_hosts : NULL, pid, process->space);
    return process;
}

struct process *process_start(struct process_context *context, uint64_t time, uint32_t pid,
                              uint32_t parent_pid, const struct process *parent)
{
    struct process *process = process_new(context, pid, parent_pid, parent);
    process->start_time = time;
    process->title_age = FIRST_TITLE_NS;
    if (parent)
        process->heritage = jit_heritage_hold(
            parent->jit ? (struct jit_heritage){parent->jit->jit, time} : parent->heritage);
    write_process(process, ETL_HOOK_PROCESS_START, time, ETL_NO_EXIT_STATUS);
    note_cgroup(process, parent ? g_strdup(parent->cgroup) : NULL);
    return process;
}

void process_free(struct process *process)
{
    drop_modules(process);
    g_ptr_array_unref(process->modules);
    g_ptr_array_unref(process->unloaded);
    address_space_free(process->space);
    file_map_free(process->files);
    g_hash_table_unref(process->variables);
    jit_heritage_drop(&process->heritage);
    g_free(process->name);
    g_free(process->executable);
    g_free(process->cgroup);
    g_free(process->command_line);
    g_free(process->unconfirmed_line);
    g_free(process);
}

static void replace_text(char **place, const char *text)
{
    g_free(*place);
    *place = g_strdup(text);
}

void process_rename(struct process *process, const char *name)
{
    replace_text(&process->name, name);
    restate(process);
}

bool process_confirm_command_line(struct process *process, uint64_t time)
{
    if (process->unconfirmed_line && process->read_time <= time) {
        g_free(process->command_line);
        process->command_line = g_steal_pointer(&process->unconfirmed_line);
        restate(process);
    }
    return !process->unconfirmed_line;
}

bool process_look_for_title(struct process *process)
{
    const struct world *world = process->context->world;
    if (process->unconfirmed_line || world_now(world) - process->start_time < process->title_age)
        return false;
    g_autofree char *line = world_read_command_line(world, process->pid);
    if (line && g_strcmp0(line, process->command_line) != 0) {
        process->unconfirmed_line = g_steal_pointer(&line);
        process->read_time = world_now(world);
    }
    process->title_age *= 4;
    return process->title_age > LAST_TITLE_NS;
}

void process_exec(struct process *process, uint64_t time, const char *name,
                  const char *command_line)
{
    process_confirm_command_line(process, time);
    replace_text(&process->unconfirmed_line, NULL);
    replace_text(&process->command_line, command_line);
    replace_text(&process->name, name);

    drop_modules(process);
    address_space_free(process->space);
    process->space = address_space_new();
    process->space_id = ++process->context->last_serial;
    process->program_unknown = process->loading = true;
    process->jit = NULL;
    process->read_time = 0;
    jit_heritage_drop(&process->heritage);
    file_map_free(process->files);
    process->files = file_map_new(NULL);
    g_hash_table_remove_all(process->variables);
    meta_write(process->context->writer, time,
               &(struct meta){META_EXEC, .program = {.pid = process->pid}});
    restate(process);
    read_cgroup(process);
}

static void name_program(struct process *process, const char *executable)
{
    process->program_unknown = false;
    replace_text(&process->executable, executable);
    meta_write(process->context->writer, 0,
               &(struct meta){META_PROGRAM, .program = {process->pid, executable}});

    g_autofree char *whole_name = g_path_get_basename(executable);
    if (strlen(process->name) == KERNEL_NAME_LIMIT && g_str_has_prefix(whole_name, process->name))
        process_rename(process, whole_name);
}

/* Windows tools show an address as the image's base plus an offset, here the file offset. */
static void write_image(const struct process *process, enum etl_hook hook, uint64_t time,
                        const struct mapping *mapping)
{
    const struct module *module = modules_get(process->context->modules, mapping->module);
    if (module->jit || (module->path[0] != '/' && module->fd < 0))
        return;
    uint64_t base = mapping->start - MIN(mapping->file_offset, mapping->start);
    etl_write_image(process->context->writer, hook, time,
                    &(struct etl_image){base, mapping->end - base, process->pid, module->path});
}

static void write_mapping(const struct process *process, uint64_t time, struct mapping *mapping)
{
    write_image(process, ETL_HOOK_IMAGE_LOAD, time, mapping);
    meta_write(process->context->writer, time,
               &(struct meta){META_MAPPING, .mapping = {.pid = process->pid,
                                                        .module = mapping->module,
                                                        .start = mapping->start,
                                                        .size = mapping->end - mapping->start,
                                                        .file_offset = mapping->file_offset}});
    mapping->in_trace = true;
}

static struct module *own_jit(struct process *process)
{
    if (!process->jit) {
        process->jit = modules_add_jit(process->context->modules, process->pid, process->heritage);
        use_module(process, process->jit);
    }
    return process->jit;
}

static struct moving_process as_moving(const struct process *process)
{
    return (struct moving_process){process->context->world, process->context->modules,
                                   process->space, process->pid, process->executable};
}

/* If a part of it is code that was moved there, only the rest is mapped. */
static bool keep_moved_code(struct process *process, uint64_t time,
                            const struct event_mapping *mmap)
{
    struct mapping moved;
    struct moving_process moving = as_moving(process);
    if (!moved_code_find(&moving, mmap, &moved))
        return false;
    const struct event_mapping rest[] = {
        {mmap->start, moved.start - mmap->start, .path = "//anon"},
        {moved.end, mmap->start + mmap->size - moved.end, .path = "//anon"}};
    for (size_t i = 0; i < G_N_ELEMENTS(rest); i++)
        if (rest[i].size > 0)
            process_map(process, time, &rest[i]);
    return true;
}

void process_map(struct process *process, uint64_t time, const struct event_mapping *mmap)
{
    if (process->context->follows_files)
        file_map_add(process->files, mmap);
    if (mmap->is_data)
        return;
    if (jit_file_is_dump(mmap->path)) {
        modules_set_jitdump(process->context->modules, own_jit(process), process->pid, mmap);
        return;
    }
    struct module *module = modules_intern(process->context->modules, process->pid, mmap);
    if (!module && keep_moved_code(process, time, mmap))
        return;
    module = module ? module : own_jit(process);
    use_module(process, module);
    struct mapping mapping = {mmap->start, mmap->start + mmap->size,
                              module->jit ? mmap->start
                                          : mmap->file_offset - module->start_in_original,
                              module->id, false};

    /* A compiler that flips its pages between writable and executable maps them again each time. */
    const struct mapping *same =
        module->jit ? address_space_find(process->space, mapping.start) : NULL;
    if (same && same->module == mapping.module && same->end >= mapping.end)
        return;
    if (address_space_conflicts(process->space, &mapping)) {
        const struct mapping *old = address_space_find(process->space, mapping.start);
        if (old && old->in_trace && old->module != mapping.module)
            write_image(process, ETL_HOOK_IMAGE_UNLOAD, time, old);
        process->space_id = ++process->context->last_serial;
    }
    write_mapping(process, time, &mapping);
    address_space_add(process->space, &mapping);
    if (process->context->scripts)
        scripts_notice(process->context->scripts, &process->script_hosts, process->pid,
                       process->space, module, &mapping);

    /* The kernel maps the executable first, and sets up the arguments only afterwards. */
    if (process->program_unknown && module->path[0] == '/')
        name_program(process, module->path);
    /* A read that came after this mapping has found all that there is to find. */
    if (!process->command_line && !process->unconfirmed_line && time >= process->read_time) {
        process->unconfirmed_line = world_read_command_line(process->context->world, process->pid);
        process->read_time = world_now(process->context->world);
    }
}

static void map_if_new(struct process *process, const struct event_mapping *mmap)
{
    const struct mapping *known = address_space_find(process->space, mmap->start);
    const struct module *module =
        known ? modules_get(process->context->modules, known->module) : NULL;
    if (!known || known->end < mmap->start + mmap->size ||
        (!module->jit && !g_str_equal(module->path, mmap->path)))
        process_map(process, 0, mmap);
}

struct mapping_reader {
    struct process *process;
    struct event_mapping last;
};

static void read_mapping(void *context, const struct event_mapping *mmap)
{
    struct mapping_reader *reader = context;
    struct event_mapping origin;
    struct moving_process moving = as_moving(reader->process);
    map_if_new(reader->process,
               moved_code_find_origin(&moving, &reader->last, mmap, &origin) ? &origin : mmap);
    g_free((char *)reader->last.path);
    reader->last = *mmap;
    reader->last.path = g_strdup(mmap->path);
}

static void read_mappings(struct process *process)
{
    struct mapping_reader reader = {process};
    world_visit_mappings(process->context->world, process->pid, read_mapping, &reader);
    g_free((char *)reader.last.path);
}

struct program_search {
    struct process *process;
    uint64_t address;
};

static void find_program(void *context, const struct event_mapping *mmap)
{
    const struct program_search *search = context;
    if (search->process->program_unknown && search->address - mmap->start < mmap->size &&
        mmap->path[0] == '/')
        name_program(search->process, mmap->path);
}

void process_take_listing(struct process *process, const struct event_listing *listing)
{
    struct mapping_reader reader = {process};
    proc_parse_mappings(listing->text, find_program,
                        &(struct program_search){process, listing->program_code});
    proc_parse_mappings(listing->text, read_mapping, &reader);
    g_free((char *)reader.last.path);
    process->loading = false;
}

static void read_program(struct process *process)
{
    g_autofree char *executable = world_read_executable(process->context->world, process->pid);
    if (executable)
        name_program(process, executable);
    read_mappings(process);
}

void process_refresh(struct process *process)
{
    struct proc_status status;
    g_autofree char *executable = world_read_executable(process->context->world, process->pid);
    if (!executable || g_strcmp0(executable, process->executable) == 0 ||
        !world_read_status(process->context->world, process->pid, &status)) {
        read_mappings(process);
        return;
    }
    g_autofree char *command_line = world_read_command_line(
        process->context->world, world_living_thread(process->context->world, process->pid));
    process_exec(process, 0, status.name, command_line);
    read_program(process);
}

struct process *process_adopt(struct process_context *context, const struct proc_status *status)
{
    struct process *process = process_new(context, status->pid, status->parent_pid, NULL);
    process->uid = status->uid;
    process->command_line = world_read_command_line(
        process->context->world, world_living_thread(process->context->world, status->pid));
    process_rename(process, status->name);
    read_cgroup(process);
    read_program(process);
    return process;
}

struct process *process_presume(struct process_context *context, uint32_t pid, uint32_t parent_pid)
{
    struct process *process = process_new(context, pid, parent_pid, NULL);
    restate(process);
    return process;
}

void process_end(struct process *process, enum etl_hook hook, uint64_t time, int32_t exit_status)
{
    process_confirm_command_line(process, time);
    write_process(process, hook, time, exit_status);
}

const struct mapping *process_locate(struct process *process, uint64_t address)
{
    struct mapping *mapping = address_space_find(process->space, address);
    if (mapping && !mapping->in_trace) {
        /* A child may compile on in the pages that it inherited. */
        if (modules_get(process->context->modules, mapping->module)->jit)
            mapping->module = own_jit(process)->id;
        write_mapping(process, 0, mapping);
    }
    return mapping;
}

const struct module *process_find_variable(const struct process *process, uint64_t address,
                                           uint64_t *elf_address)
{
    /* Linkers put data behind code. Where code comes first, its mapping is made to span both. */
    const struct mapping *code = address_space_below(process->space, address);
    if (!code)
        return NULL;
    const struct module *module = modules_get(process->context->modules, code->module);
    *elf_address = mapping_file_offset(code, address) + module->code_bias;
    return *elf_address >= module->data_start && *elf_address < module->data_end ? module : NULL;
}

static bool has_unloaded(const struct process *process, const struct module *module)
{
    const struct mapping *mapping;
    for (size_t i = 0; (mapping = address_space_at(process->space, i)); i++)
        if (mapping->module == module->id &&
            !world_has_unmapped(process->context->world, process->pid, mapping->start,
                                mapping->end))
            return false;
    return true;
}

void process_find_unloaded(struct process *process, uint64_t now)
{
    for (guint i = 0; i < process->modules->len; i++) {
        struct module *module = process->modules->pdata[i];
        if (module->last_use == now) /* one user is enough to keep it */
            continue;
        bool is_in_the_way = module->original_fd >= 0 && module->path[0] == '/' &&
                             (!module->is_on_root_mount || module_is_deleted(module));
        if (i > 0 && is_in_the_way && has_unloaded(process, module)) {
            g_ptr_array_add(process->unloaded, module);
        } else {
            module->last_use = now;
            module_follow_root(module, process->pid);
        }
    }
}

void process_drop_unloaded(struct process *process)
{
    while (process->unloaded->len > 0) {
        struct module *module = g_ptr_array_steal_index_fast(process->unloaded, 0);
        address_space_remove_module(process->space, module->id);
        process->space_id = ++process->context->last_serial;
        g_ptr_array_remove(process->modules, module);
        modules_drop_user(process->context->modules, module);
    }
}
