/* Puts one run's sizes and Params into a plan's formulas. */
#include "inspect/page.h"

static const Node *slot_value(Ir *ir, Type type, wf_rt_slot slot)
{
    const Node *bits = node_int(ir, is_float(type) ? TYPE_UINT(type.bits) : type, slot.i);
    return is_float(type) ? make_reinterpret(ir, type, bits) : bits;
}

static void bind_slots(Page *page, const wf_rt_slot *slots)
{
    Ir *ir = page->plan->ir;
    EACH(item, page->plan->prologue) {
        const Node *let = *item;
        if (let->op != OP_LET || let->kids[0]->type.kind == KIND_POINTER)
            continue;
        Nodes reads = collect_nodes(&ir->arena, let->kids[1], OP_SLOT);
        EACH(read, reads)
            rewrite_as(&page->sizes, *read, slot_value(ir, (*read)->type, slots[(*read)->value]));
        rewrite_as(&page->sizes, let->kids[0], rewrite_node(&page->sizes, let->kids[1]));
    }
}

static bool passes(Page *page, const Checks *checks)
{
    EACH(check, *checks)
        if (is_value(rewrite_node(&page->sizes, check->holds), false))
            return false;
    return true;
}

static bool plan_suits(Page *page, Ir *ir, const wf_pipeline *pipeline, Variant variant, const wf_rt_slot *slots)
{
    page->plan =
        make_plan(ir, pipeline->program, &pipeline->target, arena_copy(&ir->arena, &variant, 1, sizeof variant));
    page->sizes = substitution(ir);
    if (!slots)
        return true;
    bind_slots(page, slots);
    return passes(page, &page->plan->ranges) && passes(page, &page->plan->promises) &&
           passes(page, &page->plan->checks);
}

void plan_for_sizes(Page *page, Ir *ir, const wf_pipeline *pipeline, const wf_rt_slot *slots)
{
    if (!plan_suits(page, ir, pipeline, pipeline->usual, slots))
        plan_suits(page, ir, pipeline, (Variant){.mode = MODE_GENERAL, .known = pipeline->usual.known}, slots);
}
