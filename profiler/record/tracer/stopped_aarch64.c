/*
 * Before a thread stops, the kernel forgets that it was in a system call, and has put the result in
 * the place of the first argument. So the call is told by its instruction.
 */
#include "profiler/record/tracer/stopped.h"

#include <elf.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include "profiler/record/tracer/first_argument_aarch64.h"
#include "profiler/system/proc.h"

enum {
    CALL_NUMBER = 8,
    FRAME_POINTER = 29,
    GENERAL_REGISTERS = 31,
    /* How far below the SP a signal frame can begin, if it has no vector registers of SVE's. */
    SIGNAL_FRAME_REACH = 8192,
};

const uint8_t stopped_call_instruction[] = {0x01, 0x00, 0x00, 0xd4};
const size_t stopped_call_instruction_size = sizeof(stopped_call_instruction);

static bool transfer(enum __ptrace_request request, uint32_t tid, long set, void *bytes,
                     size_t size)
{
    struct iovec place = {bytes, size};
    return ptrace(request, tid, set, &place) == 0 && place.iov_len == size;
}

static bool is_call_at(uint32_t tid, uint64_t address)
{
    uint8_t code[sizeof(stopped_call_instruction)];
    return proc_read_memory(tid, address, code, sizeof(code)) == sizeof(code) &&
           memcmp(code, stopped_call_instruction, sizeof(code)) == 0;
}

bool stopped_read(struct stopped *stopped, uint32_t tid)
{
    struct user_regs_struct *raw = &stopped->raw;
    if (!transfer(PTRACE_GETREGSET, tid, NT_PRSTATUS, raw, sizeof(*raw)))
        return false;
    stopped->tid = tid;
    stopped->pc = raw->pc;
    stopped->sp = raw->sp;
    stopped->frame_pointer = raw->regs[FRAME_POINTER];
    stopped->result = (int64_t)raw->regs[0];
    stopped->is_fresh = true;
    for (size_t i = 0; i < GENERAL_REGISTERS; i++)
        stopped->is_fresh &= raw->regs[i] == 0;

    stopped->call = stopped->is_fresh ? SYS_execve : STOPPED_NO_CALL;
    if (is_call_at(tid, stopped_own_call_instruction(stopped))) {
        stopped->call = (int32_t)raw->regs[CALL_NUMBER];
    } else if (is_call_at(tid, raw->pc)) {
        /* The kernel has gone back, to restart it. */
        stopped->call = (int32_t)raw->regs[CALL_NUMBER];
        stopped->result = 0;
    }
    return true;
}

void stopped_registers(const struct stopped *stopped, uint64_t registers[EVENT_MAX_REGISTERS])
{
    memcpy(registers, stopped->raw.regs, sizeof(stopped->raw.regs));
    registers[GENERAL_REGISTERS] = stopped->sp;
    registers[GENERAL_REGISTERS + 1] = stopped->pc;
}

uint64_t stopped_thread_pointer(const struct stopped *stopped)
{
    uint64_t pointer;
    return transfer(PTRACE_GETREGSET, stopped->tid, NT_ARM_TLS, &pointer, sizeof(pointer)) ? pointer
                                                                                           : 0;
}

static bool set_call(uint32_t tid, int32_t number)
{
    return transfer(PTRACE_SETREGSET, tid, NT_ARM_SYSTEM_CALL, &number, sizeof(number));
}

/* The return from a handler looks like the call that the signal had cut. Its frame is still there.
 */
static bool may_come_from_handler(const struct stopped *stopped)
{
    uint8_t below[SIGNAL_FRAME_REACH];
    size_t size = proc_read_memory(stopped->tid, stopped->sp - sizeof(below), below, sizeof(below));
    return memmem(below, size, &stopped->raw, offsetof(struct user_regs_struct, pstate));
}

/*
 * /proc shows the first argument, but only of a thread that is known to be in a call. Newer kernels
 * replace it with the result when they are told so.
 */
static bool ask_for_first_argument(const struct stopped *stopped, uint64_t *value)
{
    struct proc_call seen = {0};
    bool is_seen =
        set_call(stopped->tid, (int32_t)stopped->call) && proc_read_call(stopped->tid, &seen);
    set_call(stopped->tid, STOPPED_NO_CALL);
    *value = seen.arguments[0];
    return is_seen && *value != stopped->raw.regs[0];
}

bool stopped_call(const struct stopped *stopped, struct system_call *call)
{
    if (stopped->call == STOPPED_NO_CALL || may_come_from_handler(stopped))
        return false;
    call->number = stopped->call;
    memcpy(call->arguments, stopped->raw.regs, sizeof(call->arguments));
    call->lacks_first = !ask_for_first_argument(stopped, call->arguments) &&
                        !first_argument_find(stopped, call->arguments);
    return true;
}

/* At the end of a call that we have made, the kernel would restart it by the registers that we set.
 */
static void set_registers(uint32_t tid, struct user_regs_struct *raw)
{
    set_call(tid, STOPPED_NO_CALL);
    transfer(PTRACE_SETREGSET, tid, NT_PRSTATUS, raw, sizeof(*raw));
}

void stopped_make_call(const struct stopped *stopped, uint64_t instruction,
                       const struct system_call *call)
{
    struct user_regs_struct raw = stopped->raw;
    raw.pc = instruction;
    raw.regs[CALL_NUMBER] = (uint64_t)call->number;
    memcpy(raw.regs, call->arguments, sizeof(call->arguments));
    set_registers(stopped->tid, &raw);
}

void stopped_return(const struct stopped *stopped, int64_t result)
{
    struct user_regs_struct raw = stopped->raw;
    raw.regs[0] = (uint64_t)result;
    set_registers(stopped->tid, &raw);
}

bool stopped_restart(const struct stopped *stopped)
{
    struct system_call call;
    struct proc_status status;
    if (!proc_read_status(stopped->tid, &status) || status.due_signals & status.caught_signals ||
        !stopped_call(stopped, &call))
        return true;
    if (!call.lacks_first)
        stopped_make_call(stopped, stopped_own_call_instruction(stopped), &call);
    return !call.lacks_first;
}
