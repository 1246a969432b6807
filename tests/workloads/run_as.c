/* run_as UID COMMAND...: for guests, which have no setpriv. */
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    if (argc < 3)
        return 2;
    uid_t id = (uid_t)strtoul(argv[1], NULL, 10);
    if (setgid(id) == 0 && setuid(id) == 0)
        execvp(argv[2], argv + 2);
    return 126;
}
