/*
 * single_step BURSTS STEPS COMMAND...: checks the unwinder against the truth, on x86.
 *
 * It steps through a command's main thread, notes each call and return, and unwinds at every
 * instruction. Between bursts of steps, the command runs freely for some milliseconds.
 */
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include "profiler/naming/module.h"
#include "profiler/system/world.h"
#include "unwind/unwinder.h"

struct region {
    uint64_t start, end, file_offset;
    struct module *module;
};

struct call {
    uint64_t sp, return_address;
};

struct check {
    pid_t pid;
    Unwinder *unwinder;
    GHashTable *modules; /* by path */
    GArray *regions, *calls;
    uint64_t space_id;
    uint64_t steps, whole, compared, wrong;
};

static void add_region(void *context, const struct event_mapping *mmap)
{
    struct check *check = context;
    struct module *module = g_hash_table_lookup(check->modules, mmap->path);
    int fd = module || mmap->is_data ? -1
                                     : world_live.open_mapped_file(NULL, (uint32_t)check->pid, mmap,
                                                                   &(const char *){NULL});
    if (fd >= 0) {
        module = module_new(FRAME_NATIVE, mmap->path, "");
        module_take_file(module, fd);
        g_hash_table_insert(check->modules, module->path, module);
    }
    if (module && !mmap->is_data)
        g_array_append_vals(
            check->regions,
            &(struct region){mmap->start, mmap->start + mmap->size, mmap->file_offset, module}, 1);
}

static bool locate(void *context, uint64_t address, struct unwind_place *place)
{
    const struct check *check = context;
    for (guint i = 0; i < check->regions->len; i++) {
        const struct region *region = &g_array_index(check->regions, struct region, i);
        *place = (struct unwind_place){region->module->image,
                                       address - region->start + region->file_offset};
        if (address >= region->start && address < region->end)
            return true;
    }
    return false;
}

static bool read_registers(pid_t pid, struct registers *registers, bool *is_narrow)
{
#ifdef __x86_64__
    struct user_regs_struct r;
    if (ptrace(PTRACE_GETREGS, pid, 0, &r) != 0)
        return false;
    *registers = (struct registers){{r.rax, r.rdx, r.rcx, r.rbx, r.rsi, r.rdi, r.rbp, r.rsp, r.r8,
                                     r.r9, r.r10, r.r11, r.r12, r.r13, r.r14, r.r15, r.rip}};
    *is_narrow = r.cs == 0x23;
    return true;
#else
    return false;
#endif
}

static void tell(struct check *check, const char *what, uint64_t address)
{
    for (guint i = 0; i < check->regions->len; i++) {
        const struct region *region = &g_array_index(check->regions, struct region, i);
        if (address >= region->start && address < region->end)
            fprintf(stderr, "%s %s+%#jx\n", what, region->module->path,
                    (uintmax_t)(address - region->start + region->file_offset));
    }
}

static void compare(struct check *check, const struct registers *registers,
                    const struct stack_copy *stack)
{
    static uint64_t frames[UNWIND_MAX_FRAMES];
    struct unwind_result result =
        unwinder_walk(check->unwinder, &(struct unwind_space){check->space_id, locate, check},
                      registers, stack, frames, G_N_ELEMENTS(frames));
    check->steps++;
    check->whole += result.end == UNWIND_ROOT;
    check->compared += check->calls->len > 0;
    if (result.end != UNWIND_ROOT)
        tell(check, "stopped at", frames[result.depth - 1]);
    for (size_t level = 1; level <= check->calls->len; level++) {
        uint64_t truth =
            g_array_index(check->calls, struct call, check->calls->len - level).return_address;
        if (level < result.depth ? frames[level] == truth : result.end != UNWIND_ROOT)
            continue;
        check->wrong++;
        tell(check, "false caller of", frames[level - 1]);
        break;
    }
}

/* A call is a step that pushes the address right behind it, and goes elsewhere. */
static void follow_calls(struct check *check, const struct registers *before, uint64_t pc,
                         const struct stack_copy *stack)
{
    GArray *calls = check->calls;
    while (calls->len > 0 && g_array_index(calls, struct call, calls->len - 1).sp < stack->start)
        g_array_set_size(calls, calls->len - 1);
    struct call call = {stack->start};
    if (before->value[ARCH_SP] - stack->start == stack_copy_word_bytes(stack) &&
        stack_copy_read_word(stack, stack->start, &call.return_address) &&
        call.return_address - before->value[ARCH_PC] - 2 < 8 && call.return_address != pc)
        g_array_append_val(calls, call);
}

static bool has_stopped(pid_t pid)
{
    int status;
    return waitpid(pid, &status, 0) == pid && WIFSTOPPED(status);
}

static bool run_burst(struct check *check, uint64_t steps)
{
    static uint8_t bytes[EVENT_MOST_STACK_BYTES];
    struct registers before = {0};
    struct registers registers;
    struct stack_copy stack = {.bytes = bytes};
    g_array_set_size(check->calls, 0);
    for (; steps > 0 && read_registers(check->pid, &registers, &stack.is_narrow); steps--) {
        if (!locate(check, registers.value[ARCH_PC], &(struct unwind_place){0})) {
            g_array_set_size(check->regions, 0);
            proc_visit_mappings((uint32_t)check->pid, add_region, check);
            check->space_id++;
        }
        stack.start = registers.value[ARCH_SP];
        stack.size =
            world_read_memory(&world_live, (uint32_t)check->pid, stack.start, bytes, sizeof(bytes));
        follow_calls(check, &before, registers.value[ARCH_PC], &stack);
        compare(check, &registers, &stack);
        before = registers;
        if (ptrace(PTRACE_SINGLESTEP, check->pid, 0, 0) != 0 || !has_stopped(check->pid))
            break;
    }
    return steps == 0;
}

static bool run_freely(struct check *check)
{
    ptrace(PTRACE_CONT, check->pid, 0, 0);
    g_usleep(5000);
    tgkill(check->pid, check->pid, SIGSTOP);
    g_array_set_size(check->regions, 0);
    return has_stopped(check->pid);
}

int main(int argc, char **argv)
{
    if (argc < 4)
        return 2;
    static struct check check;
    if ((check.pid = fork()) == 0) {
        ptrace(PTRACE_TRACEME, 0, 0, 0);
        execvp(argv[3], argv + 3);
        _exit(127);
    }
    elf_version(EV_CURRENT);
    check.unwinder = unwinder_new();
    check.modules = g_hash_table_new(g_str_hash, g_str_equal);
    check.regions = g_array_new(false, false, sizeof(struct region));
    check.calls = g_array_new(false, false, sizeof(struct call));
    uint64_t bursts = has_stopped(check.pid) ? g_ascii_strtoull(argv[1], NULL, 10) : 0;
    while (bursts-- > 0 && run_burst(&check, g_ascii_strtoull(argv[2], NULL, 10)) &&
           run_freely(&check))
        continue;
    if (waitpid(check.pid, NULL, WNOHANG) == 0)
        kill(check.pid, SIGKILL);
    printf("{\"steps\": %ju, \"whole\": %ju, \"compared\": %ju, \"wrong\": %ju}\n",
           (uintmax_t)check.steps, (uintmax_t)check.whole, (uintmax_t)check.compared,
           (uintmax_t)check.wrong);
    return 0;
}
