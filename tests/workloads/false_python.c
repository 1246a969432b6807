/*
 * false_python VERSION: exports what CPython does, with that version in hex, and keeps busy in the
 * interpreter's loop. As 3.11 it has one frame, which is its own caller and has no code.
 */
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

#include "spin.h"

/* NOLINTBEGIN(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp,
 * readability-identifier-naming) */
uint64_t _PyRuntime[512], Py_Version, PyCode_Type;
void _PyEval_EvalFrameDefault(void);

OWN_FRAME void _PyEval_EvalFrameDefault(void)
{
    static uint64_t interpreter[512];
    static uint64_t thread[512];
    static uint64_t frame[512];
    uint64_t c_frame[3] = {0, (uintptr_t)frame};
    frame[6] = (uintptr_t)frame;
    thread[1] = (uintptr_t)thread;
    thread[7] = (uintptr_t)c_frame;
    thread[20] = (uint64_t)getpid();
    interpreter[0] = (uintptr_t)interpreter;
    interpreter[2] = (uintptr_t)thread;
    _PyRuntime[5] = (uintptr_t)interpreter;
    spin(0.3);
    thread[7] = 0;
}
/* NOLINTEND(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp,
 * readability-identifier-naming) */

int main(int argc, char **argv)
{
    Py_Version = strtoull(argv[1], NULL, 16);
    _PyEval_EvalFrameDefault();
    return 0;
}
