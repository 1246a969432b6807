/* libc_tour SECONDS: spends that much CPU time in many parts of the C library, on two threads. */
#include <math.h>
#include <pthread.h>
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static double seconds;

static int by_text(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

__attribute__((noinline)) static void tour(int round)
{
    char *words[8];
    char line[64];
    regex_t pattern;
    for (int i = 0; i < 8; i++) {
        snprintf(line, sizeof(line), "%g %s %#x", sin(round + i), "of", (unsigned)(i * round));
        words[i] = strdup(line);
    }
    qsort(words, 8, sizeof(*words), by_text);
    if (regcomp(&pattern, "[0-9]+ o.", REG_EXTENDED) != 0 ||
        regexec(&pattern, words[0], 0, NULL, 0) != 0 || strtod(words[1], NULL) > 1)
        abort();
    regfree(&pattern);
    strftime(line, sizeof(line), "%F %T", gmtime_r(&(time_t){round}, &(struct tm){0}));
    for (int i = 0; i < 8; i++)
        free(words[i]);
}

static void *keep_touring(void *result)
{
    int round = 0;
    do
        tour(round++);
    while (seconds > 0 && (round % 16 || (double)clock() < seconds * CLOCKS_PER_SEC));
    return result;
}

int main(int argc, char **argv)
{
    pthread_t thread;
    seconds = argc > 1 ? strtod(argv[1], NULL) : 0;
    if (pthread_create(&thread, NULL, keep_touring, NULL) != 0)
        return 1;
    keep_touring(NULL);
    return pthread_join(thread, NULL);
}
