/* What the queue needs to know of an update to reorder, fuse and remove it. */
#include "fields/affine.h"
#include "fields/kernel.h"
#include "lang/builtins.h"
#include "support/text.h"

/* Text that is the same for expressions of any context that differ only in their names and their leaves. */
typedef struct Describer {
    const Update *update;
    Text text;
    Map numbers;
    Leaves leaves;
} Describer;

static int span_number(const Update *update, const Node *var)
{
    const Definition *definition = &update->stage->definition;
    for (int i = 0; i < definition->domain.count; i++)
        if (definition->domain.at[i].var->node == var)
            return i;
    return -1;
}

static void describe_node(Describer *describer, const Node *node)
{
    Arena *arena = describer->text.arena;
    const uint32_t *number = map_get(&describer->numbers, node);
    if (number) {
        text_add(&describer->text, "#%u ", *number);
        return;
    }
    map_put(arena, &describer->numbers, node, arena_copy(arena, &describer->numbers.count, 1, sizeof *number));
    if (node->op == OP_PARAM || node->op == OP_DIM_MIN || node->op == OP_DIM_EXTENT || node->op == OP_DIM_STRIDE)
        PUSH(arena, describer->leaves,
             (Leaf){argument_of(describer->update->program, node), node->op, (int)node->value});
    text_add(&describer->text, "(%d %s %lld ", (int)node->op, type_name(node->type),
             (long long)(node->op == OP_VAR ? span_number(describer->update, node) : node->value));
    for (int i = 0; i < node->count; i++)
        describe_node(describer, node->kids[i]);
    text_add(&describer->text, ")");
}

static void describe_schedule(Describer *describer, const wf_stage *stage)
{
    text_add(&describer->text, "scheduled %d ", stage->gpu_single_thread.is_set);
    EACH(split, stage->splits) {
        text_add(&describer->text, "split %d %d %d %d %d ", split->is_fuse, split->whole, split->outer, split->inner,
                 (int)split->tail);
        if (!split->is_fuse)
            describe_node(describer, split->factor);
    }
    EACH(loop, stage->loops) {
        const Axis *axis = &stage->axes.at[*loop];
        text_add(&describer->text, "loop %d %d %d %d ", *loop, (int)axis->kind, axis->never_partition,
                 axis->var != NULL);
    }
}

static void describe_loops_of(Arena *arena, Update *update)
{
    const wf_stage *stage = update->stage;
    const Definition *definition = &stage->definition;
    Describer describer = {update, .text.arena = arena};
    text_add(&describer.text, "%p %d ", (void *)listed_layout(update), stage->reduce_per_block);
    EACH(span, definition->domain) {
        describe_node(&describer, span->min);
        describe_node(&describer, span->extent);
    }
    EACH(predicate, definition->predicates)
        if (limits_loops(update, *predicate))
            describe_node(&describer, *predicate);
    if (update->is_scheduled)
        describe_schedule(&describer, stage);
    else if (!update->is_parallel)
        text_add(&describer.text, "in order %d", update->pure_loops);
    update->loops = arena_format(arena, "%s", text_string(&describer.text));
    update->shape = describer.leaves;

    update->is_repeatable = !(steering_of(update)->flags & (HAS_CALL | HAS_EFFECT));
    if (update->is_repeatable)
        describe_node(&describer, steering_of(update));
    update->reach = describer.leaves;
    update->visit.values = NEW_ARRAY(arena, int64_t, update->reach.count);
}

/* Null unless each coordinate is a sum of the loops' Vars alone. */
static const char *place_pattern(const Update *update, const Node *const *coordinates, int rank)
{
    Ir *ir = &update->program->context->ir;
    Text text = {.arena = &ir->arena};
    text_add(&text, "at");
    for (int d = 0; d < rank; d++) {
        Linear sum;
        affine_read(ir, &sum, coordinates[d]);
        EACH_TERM(term, &sum)
            if (term->atom->op != OP_VAR)
                return NULL;
        text_add(&text, ", %lld", (long long)sum.constant);
        EACH(span, update->stage->definition.domain)
            text_add(&text, " %lld", (long long)linear_factor(&sum, span->var->node));
    }
    return text_string(&text);
}

static ResourceUse *use_of(Update *update, const Node *call, const char *pattern)
{
    Arena *arena = arena_of(update->program->context);
    const wf_func *func = func_of(call);
    ResourceUse wanted = {func->field, func->field ? -1 : argument_of(update->program, call), .pattern = pattern};
    EACH(use, update->uses)
        if (use->field == wanted.field && use->argument == wanted.argument) {
            use->pattern = same_text(use->pattern, pattern) ? pattern : NULL;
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
        ResourceUse *use =
            use_of(update, *call, is_early ? NULL : place_pattern(update, (*call)->kids, (*call)->count));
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
    use_of(update, place, place_pattern(update, place->kids, place->count))->writes = true;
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
    Text fold = {.arena = arena};
    text_add(&fold, "fold %d", (int)update->fold.op);
    target->pattern = update->is_atomic ? text_string(&fold) : update->order == ORDER_FREE ? target->pattern : NULL;
    update->is_solitary |= update->deactivates || stage->allow_race_conditions;
    update->has_promises = has_promises(update);
    update->can_fail |=
        update->is_solitary || update->stored.count || update->has_promises || has_varying_factors(stage);
    update->overwrites &= !update->can_fail && !target->reads && !update->forward;
    describe_loops_of(arena, update);
}

bool may_share(const Update *earlier, const ResourceUse *first, const Update *later, const ResourceUse *second)
{
    if (first->writes && (second->is_early || (second->steers && later->needs_marks)))
        return false;
    return (!first->writes && !second->writes) || is_serial(earlier) || same_text(first->pattern, second->pattern);
}
