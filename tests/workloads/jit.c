/*
 * jit map|dump: runs generated code as "first" and then, at the same address, twice as long as
 * "second", and names both in a perf map or a jitdump. With a second argument, a child goes on
 * running "first" meanwhile. For x86-64.
 */
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "generated_loop.h"

static void announce_in_dump(FILE *file, const void *code, const char name[8])
{
    struct {
        uint32_t kind, size;
        uint64_t time;
        uint32_t pid, tid;
        uint64_t address, code_address, code_size, index;
        char name[8];
    } record = {0,
                sizeof(record) + sizeof(loop),
                (uint64_t)(seconds_on(CLOCK_MONOTONIC) * 1e9),
                0,
                0,
                (uintptr_t)code,
                (uintptr_t)code,
                sizeof(loop),
                (uint64_t)name[0],
                ""};
    memcpy(record.name, name, sizeof(record.name));
    fwrite(&record, sizeof(record), 1, file);
    fwrite(loop, sizeof(loop), 1, file);
}

int main(int argc, char **argv)
{
    static const char names[2][8] = {"first", "second"};
    int dumps = argc > 1 && strcmp(argv[1], "dump") == 0;
    char path[64];
    snprintf(path, sizeof(path), dumps ? "jit-%d.dump" : "/tmp/perf-%d.map", getpid());
    puts(path);
    FILE *file = fopen(path, "w+");
    void *code =
        mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (!file || code == MAP_FAILED)
        return 1;
    if (dumps) {
        fwrite((uint32_t[10]){0x4A695444, 1, 40}, 40, 1, file);
        (void)mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(file), 0);
    }

    memcpy(code, loop, sizeof(loop));
    for (int i = 0; i < 2; i++) {
        if (dumps)
            announce_in_dump(file, code, names[i]);
        else
            fprintf(file, "%lx %zx %s\n", (unsigned long)code, sizeof(loop), names[i]);
        run((void (*)(long))code, 0.2 * (i + 1));
        if (argc > 2 && i == 0 && fork() == 0) {
            run((void (*)(long))code, 0.2);
            _exit(0);
        }
    }
    wait(NULL);
    return fclose(file); /* only now does it reach the file, as with real runtimes */
}
