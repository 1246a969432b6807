/*
 * jit_changes fork|rewrite|replace: runs generated code, changes who names it, and runs it again.
 * Prints the paths of its perf maps. For x86-64.
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "generated_loop.h"

static char path[64];

static void compile_at(uint8_t *place, const char *name, const char *mode)
{
    snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
    dprintf(STDOUT_FILENO, "%s\n", path);
    FILE *map = fopen(path, mode);
    if (!map)
        exit(1);
    memcpy(place, loop, sizeof(loop));
    fprintf(map, "%lx %zx %s\n", (unsigned long)place, sizeof(loop), name);
    (void)fclose(map);
}

int main(int argc, char **argv)
{
    uint8_t *page =
        mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (argc < 2 || page == MAP_FAILED)
        return 1;
    compile_at(page, "old", "w");
    if (strcmp(argv[1], "fork") == 0) {
        if (fork() > 0)
            return wait(NULL) < 0;
        run((void (*)(long))page, 0.2);
        compile_at(page + 64, "new", "w");
    } else {
        run((void (*)(long))page, 0.2);
        sleep(2); /* for the map to be read */
        if (strcmp(argv[1], "replace") == 0)
            unlink(path);
        compile_at(page + 64, "new", "w");
    }
    run((void (*)(long))(page + 64), 0.4);
    return 0;
}
