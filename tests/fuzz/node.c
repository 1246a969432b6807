#include "tests/fuzz/fuzz.h"

void fuzz_node(const uint8_t *data, size_t size)
{
}
