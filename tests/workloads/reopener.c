/*
 * While one thread is in a long write to a pipe, another points that descriptor at a file.
 * Prints how many bytes have reached the file.
 */
#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

enum {
    ELEMENTS = 256,
    ELEMENT_BYTES = 1 << 20,
};

static int ends[2], file;

static void *drain(void *unused)
{
    static char bytes[1 << 16];
    size_t turn = (size_t)ELEMENTS / 2 * ELEMENT_BYTES + ELEMENT_BYTES / 4;
    size_t total = 0;
    for (ssize_t size; (size = read(ends[0], bytes, sizeof(bytes))) > 0; total += (size_t)size)
        if (total <= turn && turn < total + (size_t)size)
            dup2(file, ends[1]);
    return unused;
}

int main(void)
{
    static char element[ELEMENT_BYTES];
    struct iovec vector[ELEMENTS];
    for (size_t i = 0; i < ELEMENTS; i++)
        vector[i] = (struct iovec){element, sizeof(element)};
    file = memfd_create("log", 0);
    pthread_t reader;
    if (pipe(ends) < 0 || pthread_create(&reader, NULL, drain, NULL) != 0 ||
        writev(ends[1], vector, ELEMENTS) <= 0)
        return 1;
    printf("%ld\n", (long)lseek(file, 0, SEEK_END));
    return 0;
}
