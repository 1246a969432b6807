/*
 * jit_frames MODE: generated code that has no frame pointer, and calls work(). For x86-64.
 *
 * stub      CPython 3.12's trampoline, which nothing names or describes
 * tables    "first" and "second" by turns at one address, with frames that only a jitdump can tell
 * wrong     code with a frame pointer after all, whose tables are empty or lead to a decoy
 * lines     a loop that is on a.src:12 and then on b.src:22; "v8" writes that as V8 does
 */
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "generated_loop.h"

/* sub $8, %rsp; call *%rcx; add $8, %rsp; ret */
static const uint8_t stub[] = {0x48, 0x83, 0xec, 0x08, 0xff, 0xd1, 0x48, 0x83, 0xc4, 0x08, 0xc3};

/* push %rbp; mov %rsp, %rbp; lea 1f(%rip), %rax; push %rax; push %rax; call *%rcx; 1: leave; ret */
static const uint8_t with_decoy[] = {0x55, 0x48, 0x89, 0xe5, 0x48, 0x8d, 0x05, 0x04, 0x00,
                                     0x00, 0x00, 0x50, 0x50, 0xff, 0xd1, 0xc9, 0xc3};

/* push %rbp; mov %rsp, %rbp; push %rdi; push %rdi; call *%rcx; leave; ret */
static const uint8_t with_given_decoy[] = {0x55, 0x48, 0x89, 0xe5, 0x57,
                                           0x57, 0xff, 0xd1, 0xc9, 0xc3};

static void *decoy;
static FILE *dump;
static uint8_t *code;

static void put(const void *bytes, size_t size)
{
    fwrite(bytes, size, 1, dump);
}

static void put_header(uint32_t kind, size_t body_size)
{
    put((uint32_t[]){kind, (uint32_t)(16 + body_size)}, 8);
    put(&(uint64_t){(uint64_t)(seconds_on(CLOCK_MONOTONIC) * 1e9)}, 8);
}

static void load(const char *name, const uint8_t *bytes, size_t size)
{
    static uint64_t index;
    put_header(0, 40 + strlen(name) + 1 + size);
    put((uint64_t[]){0, (uintptr_t)code, (uintptr_t)code, size, index++}, 40);
    put(name, strlen(name) + 1);
    put(bytes, size);
    fflush(dump);
    memcpy(code, bytes, size);
}

/* From its fifth byte on, the code has a frame of that size. With 0, there is only a header. */
static void put_tables(size_t code_size, uint8_t frame_size)
{
    int32_t distance = -(int32_t)((code_size + 7) / 8 * 8);
    struct {
        uint8_t cie[24];
        int32_t fde[4];
        uint8_t rules[8];
        int32_t end, header[5];
    } tables = {
        {20, 0, 0, 0, 0, 0, 0, 0, 1, 'z', 'R', 0, 1, 0x78, 16, 1, 0x1b, 0x0c, 7, 8, 0x90, 1},
        {20, 28, distance - 32, (int32_t)code_size},
        {0, 0x44, 0x0e, frame_size},
        0,
        {0x3b031b01, -56, 1, distance - 52, -28}};
    size_t size = frame_size ? sizeof(tables) : sizeof(tables.header);
    put_header(4, 24 + size);
    put((uint64_t[]){size, sizeof(tables.header), frame_size ? size : 0}, 24);
    put(frame_size ? (void *)&tables : tables.header, size);
}

/* The loop's prologue is on `line`, the loop itself on the next, and its end on the third. */
static void put_lines(uint32_t line, uint64_t shift, const char *file, size_t file_size)
{
    static const uint64_t offsets[] = {0, 4, 10};
    size_t later_size = shift ? file_size : sizeof("\xff");
    put_header(2, 16 + 3 * 16 + file_size + 2 * later_size);
    put((uint64_t[]){(uintptr_t)code, 3}, 16);
    for (uint32_t i = 0; i < 3; i++) {
        put(&(uint64_t){(uintptr_t)code + offsets[i] + shift}, 8);
        put((uint32_t[]){line + i, 0}, 8);
        put(i && !shift ? "\xff" : file, i ? later_size : file_size);
    }
}

OWN_FRAME static void work(void)
{
    for (volatile int i = 0; i < 100000; i++)
        continue;
}

OWN_FRAME static void enter(double seconds)
{
    double end = seconds_on(CLOCK_THREAD_CPUTIME_ID) + seconds;
    while (seconds_on(CLOCK_THREAD_CPUTIME_ID) < end)
        ((void (*)(void *, long, long, void (*)(void)))code)(decoy, 0, 0, work);
}

/* Its return is too far from the call for it to count as a stub. */
static void load_long(const char *name, uint8_t room)
{
    uint8_t bytes[100] = {0x48, 0x83, 0xec, room, 0xff, 0xd1};
    memset(bytes + 6, 0x90, sizeof(bytes) - 6);
    memcpy(bytes + sizeof(bytes) - 5, (uint8_t[]){0x48, 0x83, 0xc4, room, 0xc3}, 5);
    put_tables(sizeof(bytes), room + 8);
    load(name, bytes, sizeof(bytes));
}

/* Faster than a recorder reads its samples, so that the newest tables are often the wrong ones. */
static void take_turns(void)
{
    for (int i = 0; i < 90; i++) {
        load_long(i % 2 ? "second" : "first", i % 2 ? 40 : 8);
        enter(0.0033);
    }
}

static void mislead(void *return_address)
{
    for (uint8_t i = 0; i < 2; i++) {
        put_tables(sizeof(with_decoy), i * 16);
        load(i ? "wrong" : "empty", with_decoy, sizeof(with_decoy));
        enter(0.1);
    }

    /* This one sets its frame pointer too late for that to be noticed. */
    uint8_t bytes[100];
    memset(bytes, 0x90, sizeof(bytes));
    memcpy(bytes + sizeof(bytes) - sizeof(with_given_decoy), with_given_decoy,
           sizeof(with_given_decoy));
    decoy = return_address;
    put_tables(sizeof(bytes), 16);
    load("astray", bytes, sizeof(bytes));
    enter(0.1);
}

static void change_lines(int as_v8)
{
    for (int i = 0; i < 2; i++) {
        if (as_v8)
            put_lines(i ? 21 : 11, 64, "\x90\x02\0\0\x7f", 6);
        else
            put_lines(i ? 21 : 11, 0, i ? "b.src" : "a.src", 6);
        load(i ? "second b.src:21:1" : "first a.src:11:1", loop, sizeof(loop));
        run((void (*)(long))code, 0.15);
    }
}

static void open_dump(uint32_t padding)
{
    char path[64];
    snprintf(path, sizeof(path), "jit-%d.dump", getpid());
    dump = fopen(path, "w+");
    put((uint32_t[10]){0x4A695444, 1, 40, 62, padding}, 40);
    (void)mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(dump), 0);
}

int main(int argc, char **argv)
{
    const char *mode = argv[argc - 1];
    code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (strcmp(mode, "stub") == 0) {
        for (int i = 0; i < 8; i++, code += 32) {
            memcpy(code, stub, sizeof(stub));
            enter(0.05);
        }
        return 0;
    }

    open_dump(strcmp(mode, "v8") == 0 ? 0xDEADBEEF : 0);
    if (strcmp(mode, "tables") == 0)
        take_turns();
    else if (strcmp(mode, "wrong") == 0)
        mislead(__builtin_return_address(0));
    else
        change_lines(strcmp(mode, "v8") == 0);
    return fclose(dump);
}
