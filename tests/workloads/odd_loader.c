/*
 * odd_loader move|delete FILE|embed FILE OFFSET OFFSET: runs code whose mapping no longer shows its
 * file. To embed, it maps a library from that offset in FILE, and calls the function at the other.
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "spin.h"

OWN_FRAME static void leaf(void)
{
    churn(300000000);
}

OWN_FRAME void work(void)
{
    leaf();
    KEEP_FRAME();
}

#ifndef LIBRARY
extern char etext[], program_start[] __asm__("_init");

/* As for huge pages. It goes on for as long as there is a file named `again`. */
static int run_moved(void)
{
    size_t page = (size_t)getpagesize();
    char *text = program_start - (uintptr_t)program_start % page;
    size_t size = ((size_t)(etext - text) + page - 1) / page * page;
    char *copy =
        mmap(NULL, size, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(copy, text, size);
    if (mremap(copy, size, size, MREMAP_FIXED | MREMAP_MAYMOVE, text) != text ||
        mprotect(text, size, PROT_READ | PROT_EXEC) != 0)
        return 1;
    close(creat("moved", 0600));
    do
        work();
    while (access("again", F_OK) == 0);
    return 0;
}

int main(int argc, char **argv)
{
    void (*function)(void);
    if (argc == 2)
        return run_moved();
    if (argc == 3) {
        usleep(200000); /* until the recorder looks only now and then */
        void *library = dlopen(argv[2], RTLD_NOW);
        unlink(argv[2]);
        function = dlsym(library, "work");
    } else {
        char *base = mmap(NULL, 16384, PROT_READ | PROT_EXEC, MAP_PRIVATE, open(argv[2], O_RDONLY),
                          strtol(argv[3], NULL, 0));
        function = (void *)(base + strtol(argv[4], NULL, 0));
    }
    function();
    return 0;
}
#endif
