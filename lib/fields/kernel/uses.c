/* What the queue needs to know of an update to reorder, fuse and remove it. */
#include "fields/kernel.h"
#include "lang/builtins.h"

/* Null unless each coordinate is a sum of the loops' Vars alone. */
static const Pattern *place_pattern(const Update *update, const Node *call)
{
    Ir *ir = &update->program->context->ir;
    Pattern *pattern = NEW(&ir->arena, Pattern);
    for (int d = 0; d < call->count; d++) {
        Linear sum;
        read_coordinate(ir, &sum, call->kids[d]);
        EACH_TERM(term, &sum)
            if (term->atom->op != OP_VAR)
                return NULL;
        PUSH(&ir->arena, pattern->place, sum.constant);
        EACH(span, update->stage->definition.domain)
            PUSH(&ir->arena, pattern->place, linear_factor(&sum, span->var->node));
    }
    return pattern;
}

static bool same_pattern(const Pattern *a, const Pattern *b)
{
    if (!a || !b || a->fold || b->fold)
        return a && b && a->fold && b->fold && a->fold->op == b->fold->op;
    bool same = a->place.count == b->place.count;
    for (int i = 0; same && i < a->place.count; i++)
        same = a->place.at[i] == b->place.at[i];
    return same;
}

static ResourceUse *use_of(Update *update, const Node *call, const Pattern *pattern)
{
    Arena *arena = arena_of(update->program->context);
    const wf_func *func = func_of(call);
    ResourceUse wanted = {func->field, func->field ? -1 : argument_of(update->program, call), .pattern = pattern};
    EACH(use, update->uses)
        if (use->field == wanted.field && use->argument == wanted.argument) {
            use->pattern = same_pattern(use->pattern, pattern) ? pattern : NULL;
            return use;
        }
    PUSH(arena, update->uses, wanted);
    return &LAST(update->uses);
}

static void add_reads(Update *update, const Node *expressions, bool steers, bool is_early)
{
    Ir *ir = &update->program->context->ir;
    Nodes calls = collect_nodes(&ir->arena, expressions, OP_CALL);
    EACH(call, calls) {
        if (func_of(*call)->kind != FUNC_INPUT)
            continue;
        ResourceUse *use = use_of(update, *call, is_early ? NULL : place_pattern(update, *call));
        if (use->field)
            PUSH(&ir->arena, update->field_reads, *call);
        use->reads = true;
        use->steers |= steers;
        use->is_early |= is_early;
        update->can_fail |= !use->field && !(use->writes && use->pattern);
    }
    update->is_solitary |= (expressions->flags & HAS_EFFECT) != 0;
}

static void add_early_reads(Update *update, Funcs funcs)
{
    EACH(func, funcs) {
        for (int i = 0; (*func)->kind != FUNC_INPUT && i < (*func)->stages.count; i++)
            add_reads(update, definition_expressions(&(*func)->context->ir, &(*func)->stages.at[i]->definition), true,
                      true);
        EACH(input, (*func)->external.inputs) {
            if ((*input)->field)
                arena_fail(arena_of((*func)->context), (*func)->site, WF_ERROR_DEFINITION,
                           "the extern stage '%s' cannot read the field '%s' itself; give it a Func that does",
                           (*func)->name, (*input)->name);
            if ((*input)->kind == FUNC_INPUT)
                use_of(update, func_call(*input, 0, var_nodes(arena_of((*func)->context), (*input)->vars).at), NULL)
                    ->reads = true;
        }
    }
}

static void find_pipeline_uses(Update *update)
{
    const Program *program = update->program;
    int argument = program->parameters.count;
    EACH(output, program->outputs)
        for (int i = 0; i < (*output)->types.count; i++)
            PUSH(arena_of(program->context), update->uses,
                 (ResourceUse){.argument = argument++, .reads = true, .writes = true});
    add_early_reads(update, program->funcs);
    update->is_solitary = update->can_fail = true;
}

/* Each run checks these, as it does promises. */
static bool has_varying_factors(const wf_stage *stage)
{
    bool has = false;
    EACH(split, stage->splits)
        has |= !split->is_fuse && !is_const(split->factor);
    return has;
}

static bool has_promises(const Update *update)
{
    bool has = false;
    EACH(given, update->program->parameters)
        for (int d = 0; given->input && d < given->input->vars.count; d++) {
            const DimSchedule *dim = &given->input->schedule.dims[d];
            has |= dim->promised_min.value || dim->promised_extent.value || dim->promised_stride.value;
        }
    return has;
}

void find_uses(Update *update)
{
    if (!update->stage) {
        find_pipeline_uses(update);
        return;
    }
    Arena *arena = arena_of(update->program->context);
    const wf_stage *stage = update->stage;
    const Node *place = func_call(stage->func, 0, stage->definition.coordinates.at);
    use_of(update, place, place_pattern(update, place))->writes = true;
    add_reads(update, definition_expressions(&update->program->context->ir, &stage->definition), false, false);
    add_reads(update, steering_of(update), true, false);
    add_early_reads(update, update->stored);

    ResourceUse *target = &update->uses.at[0];
    if (target->is_early)
        arena_fail(
            arena, stage->definition.site, WF_ERROR_DEFINITION,
            "an update of '%s' may read it directly or through inlined Funcs, but not through a stored Func or an "
            "inline reduction",
            stage->func->name);
    if (update->is_atomic)
        target->pattern = arena_copy(arena, &(Pattern){.fold = &update->fold}, 1, sizeof(Pattern));
    else if (update->order != ORDER_FREE)
        target->pattern = NULL;
    update->is_solitary |= update->deactivates || stage->allow_race_conditions;
    update->has_promises = has_promises(update);
    update->can_fail |=
        update->is_solitary || update->stored.count || update->has_promises || has_varying_factors(stage);
    update->overwrites &= !update->can_fail && !target->reads && !update->forward;
}

bool may_share(const Update *earlier, const ResourceUse *first, const Update *later, const ResourceUse *second)
{
    if (first->writes && (second->is_early || (second->steers && later->needs_marks)))
        return false;
    return (!first->writes && !second->writes) || is_serial(earlier) || same_pattern(first->pattern, second->pattern);
}
