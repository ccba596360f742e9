#include "lowering/lowering.h"

#include "ir/node.h"
#include "lowering/arithmetic/arithmetic.h"
#include "lowering/emit/emit.h"
#include "lowering/passes.h"

static void (*const steps[])(Plan *plan) = {
    plan_reading, plan_arguments, plan_placement, plan_fusion,   plan_devices,      plan_bounds,
    plan_sliding, plan_storage,   plan_threads,   plan_skipping, plan_value_ranges, plan_checks,
};

static const struct {
    const char *name;
    Pass *run;
    Form gives;
} passes[] = {
    {"limit copies", limit_copies, FORM_SCHEDULED},
    {"move counts", move_counts, FORM_SCHEDULED},
    {"accumulate", accumulate_atomics, FORM_SCHEDULED},
    {"partition", partition_loops, FORM_SCHEDULED},
    {"carry scans", carry_scans, FORM_SCHEDULED},
    {"unroll", unroll_loops, FORM_SCHEDULED},
    {"vectorize", vectorize_loops, FORM_VECTORIZED},
    {"merge sums", merge_sums, FORM_VECTORIZED},
    {"combine strided accesses", combine_strided, FORM_VECTORIZED},
    {"relax floats", relax_stores, FORM_VECTORIZED},
    {"prefetch rows", prefetch_rows, FORM_VECTORIZED},
    {"build kernels", build_kernels, FORM_VECTORIZED},
    {"concretize indices", concretize_indices, FORM_CONCRETE},
    {"lower arithmetic", lower_arithmetic, FORM_CONCRETE},
    {"hoist", hoist_invariants, FORM_CONCRETE},
    {"choose streaming", choose_streaming, FORM_CONCRETE},
};

Plan *make_plan(Ir *ir, const Program *program, const Target *target, const Variant *variant)
{
    Plan *plan = NEW(&ir->arena, Plan);
    *plan = (Plan){.ir = ir, .arena = &ir->arena, .program = program, .target = target, .variant = variant};
    for (int i = 0; i < COUNT_OF(steps); i++)
        steps[i](plan);
    return plan;
}

Module lower_program(Ir *ir, const Program *program, const Target *target, const Variant *variant)
{
    bool verifies = target_has(target, FEATURE_VERIFY);
    const Node *only_check = node_symbol(ir, TYPE_INT(64), (Symbol){.name = "only_check"});
    Nodes given = {&only_check, 1, 1};
    const Node *entry = emit_entry(make_plan(ir, program, target, variant), only_check);
    if (verifies)
        verify_ir(ir, entry, given, FORM_SCHEDULED, "emit");
    for (int i = 0; i < COUNT_OF(passes); i++) {
        entry = passes[i].run(ir, entry, target);
        if (verifies)
            verify_ir(ir, entry, given, passes[i].gives, passes[i].name);
    }
    Module module = outline_functions(ir, entry, only_check, target);
    for (int i = 0; verifies && i < module.functions.count; i++)
        verify_ir(ir, module.functions.at[i]->body,
                  (Nodes){(const Node **)&module.functions.at[i]->index, module.functions.at[i]->index != NULL, 0},
                  FORM_FINAL, "outline");
    for (int i = 0; verifies && i < module.kernels.count; i++)
        verify_ir(ir, module.kernels.at[i]->body, module.kernels.at[i]->parameters, FORM_FINAL, "outline");
    return module;
}

const char *describe_loops(Ir *ir, const Program *program, const Target *target, const Variant *variant)
{
    return emit_description(make_plan(ir, program, target, variant));
}
