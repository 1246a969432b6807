#include "profiler/record/tracer/stopped.h"

#include <string.h>
#include <sys/ptrace.h>

/* The kernel's own code for "again, unless a handler runs". User space never sees it. */
#define ERESTARTNOHAND 514

const uint8_t stopped_call_instruction[] = {0x0f, 0x05};
const size_t stopped_call_instruction_size = sizeof(stopped_call_instruction);

bool stopped_read(struct stopped *stopped, uint32_t tid)
{
    const struct user_regs_struct *raw = &stopped->raw;
    if (ptrace(PTRACE_GETREGS, tid, NULL, raw) < 0)
        return false;
    stopped->tid = tid;
    stopped->pc = raw->rip;
    stopped->sp = raw->rsp;
    stopped->frame_pointer = raw->rbp;
    stopped->result = (int64_t)raw->rax;
    bool is_in_call = (int64_t)raw->orig_rax >= 0;
    stopped->is_fresh = is_in_call && !(raw->rax | raw->rcx | raw->rdi | raw->rsi | raw->rbp);
    /* The syscall instruction leaves its return address in rcx. `int 0x80` has other numbers. */
    stopped->call = is_in_call && (raw->rcx == raw->rip || stopped->is_fresh)
                        ? (int64_t)raw->orig_rax
                        : STOPPED_NO_CALL;
    return true;
}

void stopped_registers(const struct stopped *stopped, uint64_t registers[EVENT_MAX_REGISTERS])
{
    const struct user_regs_struct *raw = &stopped->raw;
    const uint64_t in_order[] = {raw->rax, raw->rdx, raw->rcx, raw->rbx, raw->rsi, raw->rdi,
                                 raw->rbp, raw->rsp, raw->r8,  raw->r9,  raw->r10, raw->r11,
                                 raw->r12, raw->r13, raw->r14, raw->r15, raw->rip};
    memcpy(registers, in_order, sizeof(in_order));
}

uint64_t stopped_thread_pointer(const struct stopped *stopped)
{
    return stopped->raw.fs_base;
}

bool stopped_call(const struct stopped *stopped, struct system_call *call)
{
    const struct user_regs_struct *raw = &stopped->raw;
    *call = (struct system_call){stopped->call,
                                 {raw->rdi, raw->rsi, raw->rdx, raw->r10, raw->r8, raw->r9}};
    return stopped->call != STOPPED_NO_CALL;
}

void stopped_make_call(const struct stopped *stopped, uint64_t instruction,
                       const struct system_call *call)
{
    struct user_regs_struct raw = stopped->raw;
    raw.rip = instruction;
    raw.orig_rax = UINT64_MAX;
    raw.rax = (uint64_t)call->number;
    raw.rdi = call->arguments[0];
    raw.rsi = call->arguments[1];
    raw.rdx = call->arguments[2];
    raw.r10 = call->arguments[3];
    raw.r8 = call->arguments[4];
    raw.r9 = call->arguments[5];
    ptrace(PTRACE_SETREGS, stopped->tid, NULL, &raw);
}

void stopped_return(const struct stopped *stopped, int64_t result)
{
    struct user_regs_struct raw = stopped->raw;
    raw.rax = (uint64_t)result;
    ptrace(PTRACE_SETREGS, stopped->tid, NULL, &raw);
}

bool stopped_restart(const struct stopped *stopped)
{
    stopped_return(stopped, -ERESTARTNOHAND);
    return true;
}
