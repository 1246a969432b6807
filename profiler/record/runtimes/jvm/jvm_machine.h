/*
 * The registers and the stack while code is followed without being run. Each value is told in terms
 * of the registers and the stack as they were at the start.
 */
#pragma once

#include "unwind/arch.h"
#include "unwind/instruction.h"

enum {
    JVM_MOST_TERMS = 3,
    JVM_MOST_STORES = 48,
    JVM_REGISTERS = ARCH_REGISTER_COUNT,
};

/* The register plus the first offset. Each further one is added to the word at the sum so far. */
struct jvm_value {
    uint8_t terms; /* 0 if it is unknown */
    uint8_t base;  /* a DWARF number. JVM_REGISTERS stands for SP after it was aligned */
    int32_t offsets[JVM_MOST_TERMS];
};

struct jvm_machine {
    struct jvm_value registers[JVM_REGISTERS];
    struct jvm_store {
        struct jvm_value address, value;
    } stores[JVM_MOST_STORES];
    size_t store_count;
};

void jvm_machine_init(struct jvm_machine *machine);
void jvm_machine_apply(struct jvm_machine *machine, const struct instruction *instruction);

struct jvm_value jvm_machine_register(const struct jvm_machine *machine, unsigned number);
struct jvm_value jvm_machine_load(const struct jvm_machine *machine, struct jvm_value address);

struct jvm_value jvm_value_plus(struct jvm_value value, int64_t offset);
bool jvm_value_equal(struct jvm_value one, struct jvm_value other);

static inline struct jvm_value jvm_value_of_register(unsigned number)
{
    return (struct jvm_value){1, (uint8_t)number};
}
