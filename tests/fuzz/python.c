#include "tests/fuzz/fuzz.h"

void fuzz_python(const uint8_t *data, size_t size)
{
}
