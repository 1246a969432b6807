/* Whether a return address can be that of a frame's caller. Old ones lie about in every stack. */
#include "unwind/walk.h"

enum {
    LONGEST_SKIPPING_CALLEE = 4096
};

static uint64_t link_address(const struct site *site)
{
    uint64_t address = 0;
    unwind_image_address(site->image, site->file_offset, &address);
    return address;
}

/* 0 unless it is a direct call. */
static uint64_t target_of(const struct site *call)
{
    uint64_t target = 0;
    if (call->image)
        code_call_before(unwind_image_code(call->image), link_address(call) + 1, &target);
    return target;
}

enum lead walk_call_leads(const struct site *caller, const struct site *callee)
{
    if (!caller->rule || caller->rule->follows_no_call)
        return LEAD_NO;
    uint64_t target = caller->rule->kind == RULE_SIGNAL ? 0 : target_of(caller);
    if (!target)
        return LEAD_MAYBE;
    const struct reach *reach = reaches_from(unwind_image_reaches(caller->image), target);
    if (caller->image == callee->image && reach_covers(reach, link_address(callee)))
        return LEAD_YES;
    return reach->is_open ? LEAD_MAYBE : LEAD_NO;
}

/*
 * Where the function that `caller` calls has called `callee`, as a return address at link time. If
 * it does so in several places, its entry stands for them. 0 if it never does.
 */
static uint64_t find_skipped_call(const struct site *caller, const struct site *callee)
{
    uint64_t middle = caller->image == callee->image ? target_of(caller) : 0;
    if (!middle)
        return 0;
    Reaches *reaches = unwind_image_reaches(caller->image);
    const GArray *calls = reaches_from(reaches, middle)->calls;
    uint64_t address = link_address(callee);
    uint64_t found = 0;
    for (guint i = 0; i < calls->len; i++) {
        const struct reach_call *call = &g_array_index(calls, struct reach_call, i);
        if (address - call->target < LONGEST_SKIPPING_CALLEE &&
            reach_covers(reaches_from(reaches, call->target), address))
            found = found ? middle + 1 : call->return_address;
    }
    return found;
}

bool walk_accept_record(struct walk *walk, const struct site *callee, const struct site *caller)
{
    enum lead lead = callee->image  ? walk_call_leads(caller, callee)
                     : caller->rule ? LEAD_MAYBE
                                    : LEAD_NO;
    /* Code that changes stacks may have changed the frame pointer too. */
    if (lead == LEAD_YES ||
        (lead == LEAD_MAYBE && callee->keeps_frame_pointer && callee->rule->kind != RULE_SWITCH))
        return true;

    uint64_t skipped =
        caller->rule && !caller->rule->follows_no_call ? find_skipped_call(caller, callee) : 0;
    if (skipped) {
        skipped += callee->address - link_address(callee);
        return walk_site(walk, skipped, true).rule && walk_push(walk, skipped);
    }
    bool may_be_right = lead == LEAD_MAYBE && callee->rule->kind == RULE_NONE;
    walk->result.by_frame_pointer |= may_be_right;
    return may_be_right;
}
