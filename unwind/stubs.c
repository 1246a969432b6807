#include "unwind/stubs.h"

#include "unwind/dry_run.h"

enum {
    CACHE_BITS = 13,
    START = 4096, /* any address but 0, which stands for an unknown target */
};

struct known_stub {
    struct stub stub;
    struct formula *formula;
};

/* Zeros are no stub on any architecture, so an empty slot is right as it is. */
struct stubs {
    struct known_stub known[1 << CACHE_BITS];
};

Stubs *stubs_new(void)
{
    return g_new0(Stubs, 1);
}

void stubs_free(Stubs *stubs)
{
    for (size_t i = 0; i < G_N_ELEMENTS(stubs->known); i++)
        g_free(stubs->known[i].formula);
    g_free(stubs);
}

/* A second call makes it too likely that one never returns, and that other code follows. */
static bool pass_call(struct dry_run *run)
{
    if (ARCH_HAS_LINK_REGISTER)
        run->registers[ARCH_RETURN_ADDRESS] = term_of(TERM_UNKNOWN);
    run->call_sps[run->call_count++] = run->registers[ARCH_SP];
    return run->call_count == 1;
}

static struct formula *formula_after_return(struct dry_run *run)
{
    struct term *terms = run->registers;
    terms[ARCH_PC] = terms[ARCH_RETURN_ADDRESS];
    bool has_overrun =
        !ARCH_HAS_LINK_REGISTER && dry_run_has_called_at(run, term_address(terms[ARCH_PC]));
    return has_overrun ? NULL : formula_new(terms);
}

/* Any path to a return tells the same, so it takes the one that only leads forward. */
static struct formula *run_to_return(const struct stub *stub)
{
    uint8_t bytes[STUB_BYTES + INSTRUCTION_MOST_BYTES] = {0};
    memcpy(bytes, stub->bytes, STUB_BYTES);
    struct dry_run run = {START};
    formula_start(run.registers);
    if (stub->is_behind_call)
        pass_call(&run);

    while (run.address < START + STUB_BYTES) {
        struct instruction instruction =
            instruction_decode(bytes + (run.address - START), run.address, false);
        enum flow flow = instruction.flow;
        run.address += instruction.size;
        dry_run_apply(&run, &instruction);
        if (flow == FLOW_RETURN && run.address <= START + STUB_BYTES)
            return formula_after_return(&run);
        if (flow == FLOW_JUMP && instruction.target >= run.address)
            run.address = instruction.target;
        else if (flow == FLOW_CALL ? !pass_call(&run) : flow != FLOW_ON && flow != FLOW_BRANCH)
            break;
    }
    return NULL;
}

static size_t slot_of(const struct stub *stub)
{
    uint64_t hash = stub->is_behind_call;
    for (size_t at = 0; at < STUB_BYTES; at += sizeof(hash)) {
        uint64_t word;
        memcpy(&word, stub->bytes + at, sizeof(word));
        hash = (hash ^ hash >> 32 ^ word) * UINT64_C(0x9E3779B97F4A7C15);
    }
    return hash >> (64 - CACHE_BITS);
}

const struct formula *stubs_formula(Stubs *stubs, const struct stub *stub)
{
    struct known_stub *known = &stubs->known[slot_of(stub)];
    if (memcmp(&known->stub, stub, sizeof(*stub)) != 0) {
        g_free(known->formula);
        *known = (struct known_stub){*stub, run_to_return(stub)};
    }
    return known->formula;
}
