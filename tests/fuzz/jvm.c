#include "tests/fuzz/fuzz.h"

void fuzz_jvm(const uint8_t *data, size_t size)
{
}
