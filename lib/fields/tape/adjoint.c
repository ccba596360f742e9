/* A kernel's updates in reverse, each passing the gradient of the cell that it wrote to the cells that it read. */
#include "fields/tape.h"
#include "gradient/chain.h"
#include "gradient/formula.h"
#include "lang/program.h"
#include "runtime/types.h"

#include <weft/tape.h>

static const Error *ensure_gradient(wf_field *field)
{
    if (field->gradient)
        return NULL;
    const Error *error = layout_add_field(field->layout, field->name, "_gradient", field->type);
    if (!error) {
        field->gradient = LAST(field->layout->fields);
        field->gradient->is_gradient = true;
    }
    return error;
}

wf_field *wf_field_gradient(wf_field *field)
{
    if (!field)
        refuse_null(HANDLE_FIELD);
    else if (!is_float_type(field->type))
        wf_rt_set_error(WF_ERROR_ARGUMENT, "the field %s is %s, and only floats have gradients", field->name,
                        wf_type_name(field->type));
    else
        error_report(ensure_gradient(field));
    return hand_over(HANDLE_FIELD, field ? field->gradient : NULL);
}

typedef struct Reversal {
    Update *forward;
    Update copy;   /* in the adjoint's context, with all inlined that can be */
    Map gradients; /* a field -> the Func of its gradient */
    VEC(wf_stage *) stages;
} Reversal;

/* What varies with some fields: floats that change with them, and integers that hold the bits of such floats. */
typedef struct Variation {
    Chain chain;
    const wf_field *source; /* an integer field that is taken to hold such bits, or null for all of the float ones */
    Map elements;           /* a stored Func -> whether each element of its tuple varies */
} Variation;

static bool is_wanted(const void *state, const Node *leaf)
{
    const Variation *variation = state;
    const wf_func *func = leaf->op == OP_CALL ? func_of(leaf) : NULL;
    if (func && func->field)
        return variation->source ? func->field == variation->source : is_float(leaf->type);
    const bool *elements = func ? map_get(&variation->elements, func) : NULL;
    return elements && elements[leaf->value];
}

/* Says whether it found any more, as an update may pass one element on to another. */
static bool find_varying(const Chain *chain, const wf_func *func, bool *elements)
{
    bool found = false;
    EACH(stage, func->stages)
        for (int i = 0; i < func->types.count; i++)
            if (!elements[i] && chain_varies(chain, (*stage)->definition.values.at[i]))
                found = elements[i] = true;
    return found;
}

static const Chain *chain_from(const Update *update, const wf_field *source)
{
    wf_context *context = update->program->context;
    Arena *arena = arena_of(context);
    Variation *variation = NEW(arena, Variation);
    *variation =
        (Variation){{context, stage_name(arena, update->stage), update->stage->definition.site, is_wanted, variation},
                    .source = source};
    EACH(func, update->stored) {
        bool *elements = NEW_ARRAY(arena, bool, (*func)->types.count);
        map_put(arena, &variation->elements, *func, elements);
        while (find_varying(&variation->chain, *func, elements)) {
        }
    }
    return &variation->chain;
}

/* Whether an integer field holds bits depends on the launches before, so that is for the tape to say. */
static void follow_bits(const Reversal *reversal, const Chain *floats)
{
    const Node *value = reversal->copy.stage->definition.values.at[0];
    reversal->forward->packs = !is_float(value->type) && chain_varies(floats, value);
    EACH(use, reversal->forward->uses)
        use->passes_bits = use->reads && use->field && !is_float_type(use->field->type) &&
                           chain_varies(chain_from(&reversal->copy, use->field), value);
}

static const Node *gradient_at(Reversal *reversal, const Node *call)
{
    const wf_func *func = func_of(call);
    wf_func *gradient = map_get(&reversal->gradients, func->field);
    if (!gradient) {
        arena_raise(arena_of(func->context), ensure_gradient(func->field));
        gradient = field_stand_in(func->context, func->site, func->field->gradient, func->vars.at);
        map_put(arena_of(func->context), &reversal->gradients, func->field, gradient);
    }
    return func_call(gradient, 0, call->kids);
}

static void add_stage(Reversal *reversal, const Node *place, const Node *value)
{
    Arena *arena = arena_of(reversal->copy.program->context);
    Definition definition = definition_storing(arena, reversal->copy.stage->definition, place, value);
    PUSH(arena, reversal->stages, stage_new(func_of(place), 1, definition));
}

/* The adjoint has loops of its own, so Funcs lose their places in the forward ones. */
static void copy_forward(Reversal *reversal)
{
    const Update *forward = reversal->forward;
    Program *program = reversal->copy.program;
    Copier *copier = copier_new(program->context, NULL);
    EACH(given, forward->program->parameters)
        PUSH(copier->arena, program->parameters, copy_parameter(copier, *given));
    reversal->copy.stage = fill_stage(copier, forward->stage);
    copier_finish(copier);
    EACH(func, forward->stored) {
        FuncSchedule *schedule = &copy_func(copier, *func)->schedule;
        if (schedule->compute.func)
            schedule->compute = schedule->store = schedule->hoist = (Place){0};
    }
    inline_calls(&reversal->copy, true);
}

static void check_reversible(const Chain *chain, const Update *update, Shares shares)
{
    EACH(share, shares)
        if (!func_of(share->leaf)->field)
            chain_refuse(chain, "it reads a field through '%s', which has updates; write those as updates of a field",
                         func_of(share->leaf)->name);
    if (update->deactivates)
        chain_refuse(chain, "it deactivates cells");
    if (!target_of(update)->field && shares.count)
        chain_refuse(chain, "a buffer has no gradient; keep the values in a field");
    if (target_of(update)->field && update->order != ORDER_FREE && update->fold.op != OP_ADD)
        chain_refuse(chain, "several iterations use one cell, other than to add to it");
}

/* The condition that two calls are of one cell, or null if they never are. */
static const Node *coincide(Ir *ir, const Node *a, const Node *b)
{
    const Node *same = NULL;
    for (int axis = 0; func_of(a) == func_of(b) && axis < a->count; axis++) {
        const Node *distance = plus_times(ir, a->kids[axis], b->kids[axis], -1);
        if (is_const(distance) && distance->value)
            return NULL;
        same = both(ir, same, op_with(ir, OP_EQ, distance, 0));
    }
    return same;
}

static void reverse(void *state)
{
    Reversal *reversal = state;
    copy_forward(reversal);
    wf_context *context = reversal->copy.program->context;
    Ir *ir = &context->ir;
    const wf_stage *stage = reversal->copy.stage;
    const Node *value = stage->definition.values.at[0],
               *old = func_call(stage->func, 0, stage->definition.coordinates.at);
    const Chain *chain = chain_from(&reversal->copy, NULL);
    follow_bits(reversal, chain);
    if (!is_float(value->type) && !reversal->forward->deactivates)
        return;
    const Node *zero = node_int(ir, value->type, 0),
               *seed = stage->func->field && is_float(value->type) ? gradient_at(reversal, old) : zero;
    Shares shares = reversal->forward->deactivates ? (Shares){0} : chain_rule(chain, &value, &seed, 1);
    check_reversible(chain, reversal->forward, shares);
    /* The written cell's gradient is replaced last, as all the shares rest on it. */
    const Node *left = NULL;
    EACH(share, shares) {
        const Node *gradient = gradient_at(reversal, share->leaf), *same = coincide(ir, share->leaf, old);
        if (share->leaf == old || same)
            left = plus(ir, left, share->leaf == old ? share->adjoint : only_if(ir, same, share->adjoint));
        if (share->leaf != old)
            add_stage(reversal, gradient,
                      plus(ir, gradient, same ? choice(ir, same, zero, share->adjoint) : share->adjoint));
    }
    if (stage->func->field && reversal->forward->fold.op != OP_ADD)
        add_stage(reversal, seed, left ? left : zero);
}

static void add_adjoints(wf_kernel *adjoint, Update *forward)
{
    Arena *arena = &adjoint->arena;
    EACH(use, forward->uses)
        if (!forward->stage && use->field && is_float_type(use->field->type))
            arena_fail(arena, NOWHERE, WF_ERROR_DEFINITION,
                       "cannot differentiate the pipeline %s, which reads the field %s; launch it after the tape",
                       forward->kernel->name, use->field->name);
    if (!forward->stage)
        return;
    Reversal reversal = {forward, .copy.program = NEW(arena, Program)};
    PUSH(arena, adjoint->programs, reversal.copy.program);
    reversal.copy.program->context = context_for(arena, forward);
    arena_raise(arena, context_attempt(reversal.copy.program->context, WALK_EXPRESSIONS, reverse, &reversal));
    EACH(stage, reversal.stages)
        kernel_add_update(
            adjoint,
            (Update){.program = reversal.copy.program, .stage = *stage, .active = forward->active, .forward = forward});
}

static void fill_adjoint(wf_kernel *adjoint, const void *state)
{
    const wf_kernel *kernel = state;
    for (int i = kernel->updates.count - 1; i >= 0; i--)
        add_adjoints(adjoint, kernel->updates.at[i]);
    adjoint->argument_count = kernel->argument_count;
}

wf_kernel *adjoint_of(Arena *arena, wf_kernel *kernel)
{
    Error error;
    if (!kernel->adjoint)
        kernel->adjoint = kernel_new(kernel->queue, kernel->name, "_adjoint", fill_adjoint, kernel, &error);
    arena_raise(arena, kernel->adjoint ? NULL : &error);
    return kernel->adjoint;
}
