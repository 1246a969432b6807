#include "profiler/record/runtimes/jvm/jvm_machine.h"

enum {
    CALL_SPOILS = 0x0f37 /* rax, rdx, rcx, rsi, rdi and r8 to r11 */
};

static const struct jvm_value unknown;

struct jvm_value jvm_value_plus(struct jvm_value value, int64_t offset)
{
    if (!value.terms)
        return unknown;
    int32_t *last = &value.offsets[value.terms - 1];
    return __builtin_add_overflow(*last, offset, last) ? unknown : value;
}

bool jvm_value_equal(struct jvm_value one, struct jvm_value other)
{
    return one.terms == other.terms && one.base == other.base &&
           memcmp(one.offsets, other.offsets, sizeof(one.offsets)) == 0;
}

void jvm_machine_init(struct jvm_machine *machine)
{
    machine->store_count = 0;
    for (unsigned number = 0; number < JVM_REGISTERS; number++)
        machine->registers[number] = jvm_value_of_register(number);
}

struct jvm_value jvm_machine_register(const struct jvm_machine *machine, unsigned number)
{
    return number < JVM_REGISTERS ? machine->registers[number] : unknown;
}

struct jvm_value jvm_machine_load(const struct jvm_machine *machine, struct jvm_value address)
{
    if (!address.terms || machine->store_count == JVM_MOST_STORES)
        return unknown;
    for (size_t i = machine->store_count; i-- > 0;)
        if (jvm_value_equal(machine->stores[i].address, address))
            return machine->stores[i].value;
    return address.terms++ < JVM_MOST_TERMS ? address : unknown;
}

static void store(struct jvm_machine *machine, struct jvm_value address, struct jvm_value value)
{
    size_t i = 0;
    while (i < machine->store_count && !jvm_value_equal(machine->stores[i].address, address))
        i++;
    if (i == JVM_MOST_STORES)
        return;
    machine->stores[i] = (struct jvm_store){address, value};
    machine->store_count += i == machine->store_count;
}

void jvm_machine_apply(struct jvm_machine *machine, const struct instruction *instruction)
{
    for (size_t i = 0; i < instruction->effect_count; i++) {
        const struct effect *effect = &instruction->effects[i];
        struct jvm_value sum =
            jvm_value_plus(jvm_machine_register(machine, effect->base), effect->offset);
        if (effect->kind == EFFECT_STORE && effect->base == ARCH_SP)
            store(machine, sum, jvm_machine_register(machine, effect->reg));
        else if (effect->kind != EFFECT_STORE && effect->reg < JVM_REGISTERS)
            machine->registers[effect->reg] =
                effect->kind == EFFECT_SET ? sum : jvm_machine_load(machine, sum);
    }
    uint64_t spoiled = instruction->flow == FLOW_CALL ? CALL_SPOILS : instruction->spoiled;
    for (unsigned number = 0; number < JVM_REGISTERS; number++)
        if (spoiled >> number & 1)
            machine->registers[number] =
                number == ARCH_SP ? jvm_value_of_register(JVM_REGISTERS) : unknown;
}
