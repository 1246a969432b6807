/* plugins LIBRARY...: loads, runs and unloads each in turn, and prints where it was. */
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        void *library = dlopen(argv[i], RTLD_NOW);
        if (!library)
            return 1;
        void (*work)(double) = (void (*)(double))dlsym(library, "work");
        printf("%p\n", (void *)work);
        work(0.3);
        dlclose(library);
    }
    return 0;
}
