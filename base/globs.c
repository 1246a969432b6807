#include "base/globs.h"

#include <fnmatch.h>

bool globs_match(const char *name, const char *const *patterns)
{
    for (; *patterns; patterns++)
        if (fnmatch(*patterns, name, 0) == 0)
            return true;
    return false;
}
