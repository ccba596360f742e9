#include "lowering/lowering.h"

#include "ir/node.h"
#include "lowering/emit.h"
#include "lowering/passes.h"
#include "support/text.h"

#include <string.h>

static void (*const steps[])(Plan *plan) = {
    plan_reading, plan_arguments, plan_placement, plan_fusion,   plan_devices,      plan_bounds,
    plan_sliding, plan_storage,   plan_threads,   plan_skipping, plan_value_ranges, plan_checks,
};

const NamedPass lowering_passes[] = {
    {"emit", NULL, FORM_SCHEDULED},
    {"copies", limit_copies, FORM_SCHEDULED},
    {"counts", move_counts, FORM_SCHEDULED},
    {"accumulate", accumulate_atomics, FORM_SCHEDULED},
    {"partition", partition_loops, FORM_SCHEDULED},
    {"scans", carry_scans, FORM_SCHEDULED},
    {"unroll", unroll_loops, FORM_SCHEDULED},
    {"vectorize", vectorize_loops, FORM_VECTORIZED},
    {"merge", merge_sums, FORM_VECTORIZED},
    {"strided", combine_strided, FORM_VECTORIZED},
    {"relax", relax_stores, FORM_VECTORIZED},
    {"lookahead", prefetch_rows, FORM_VECTORIZED},
    {"kernels", build_kernels, FORM_VECTORIZED},
    {"concretize", concretize_indices, FORM_CONCRETE},
    {"arithmetic", lower_arithmetic, FORM_CONCRETE},
    {"hoist", hoist_invariants, FORM_CONCRETE},
    {"stream", choose_streaming, FORM_CONCRETE},
    {"outline", NULL, FORM_FINAL},
    {0},
};

static const NamedPass *const outlining = &lowering_passes[COUNT_OF(lowering_passes) - 2];

Plan *make_plan(Ir *ir, const Program *program, const Target *target, const Variant *variant)
{
    Plan *plan = NEW(&ir->arena, Plan);
    *plan = (Plan){.ir = ir, .arena = &ir->arena, .program = program, .target = target, .variant = variant};
    for (int i = 0; i < COUNT_OF(steps); i++)
        steps[i](plan);
    return plan;
}

static const Node *entry_index(Ir *ir)
{
    return node_symbol(ir, TYPE_INT(64), (Symbol){.name = "only_check"});
}

/* The entry's body as the last pass leaves it. */
static const Node *run_passes(Plan *plan, const Node *index, const NamedPass *last)
{
    const Node *entry = emit_entry(plan, index);
    for (const NamedPass *pass = lowering_passes; pass <= last; pass++) {
        entry = pass->run ? pass->run(plan->ir, entry, plan->target) : entry;
        if (target_has(plan->target, FEATURE_VERIFY))
            verify_ir(plan->ir, entry, (Nodes){&index, 1, 0}, pass->gives, pass->name);
    }
    return entry;
}

Module lower_program(Ir *ir, const Program *program, const Target *target, const Variant *variant)
{
    const Node *index = entry_index(ir);
    const Node *entry = run_passes(make_plan(ir, program, target, variant), index, outlining - 1);
    Module module = outline_functions(ir, entry, index, target);
    if (!target_has(target, FEATURE_VERIFY))
        return module;
    EACH(function, module.functions) {
        index = (*function)->index;
        verify_ir(ir, (*function)->body, (Nodes){&index, index != NULL, 0}, outlining->gives, outlining->name);
    }
    EACH(kernel, module.kernels)
        verify_ir(ir, (*kernel)->body, (*kernel)->parameters, outlining->gives, outlining->name);
    return module;
}

static const NamedPass *find_pass(Arena *arena, const char *name)
{
    Text names = {.arena = arena};
    for (const NamedPass *pass = lowering_passes; pass->name; pass++) {
        if (strcmp(pass->name, name) == 0)
            return pass;
        text_add(&names, "%s%s", pass == lowering_passes ? "" : pass == outlining ? " and " : ", ", pass->name);
    }
    arena_fail(arena, NOWHERE, WF_ERROR_ARGUMENT, "there is no pass '%.100s'; the passes are %s", name,
               text_string(&names));
}

const char *describe_ir(Ir *ir, const Program *program, const Target *target, const Variant *variant, const char *pass)
{
    const NamedPass *last = find_pass(&ir->arena, pass);
    if (last == outlining) {
        Module module = lower_program(ir, program, target, variant);
        return print_module(&ir->arena, &module);
    }
    const Node *index = entry_index(ir);
    return print_in_full(&ir->arena, run_passes(make_plan(ir, program, target, variant), index, last));
}

const char *describe_loops(Ir *ir, const Program *program, const Target *target, const Variant *variant)
{
    return emit_description(make_plan(ir, program, target, variant));
}
