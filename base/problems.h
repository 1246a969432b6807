/* Causes of missing names that one part of the program states, and another looks for in a trace. */
#pragma once

#define NO_SPLIT_DWARF                                                                             \
    "its .dwo files or its .dwp package are missing or unreadable, so it has no inlined frames"
#define OUT_OF_DESCRIPTORS "the recorder ran out of file descriptors"

#define NO_BUILD_ID "perf recorded no build id for it"
#define NO_SUCH_BUILD "nothing here has its build id"
