/* Sorts a queue's updates by their loops, so that a run tells by a number which ones may share theirs. Updates are of
 * different contexts, so two are alike if they differ only in their names and their leaves. */
#include "fields/queue.h"

typedef struct Survey {
    const Update *update;
    Leaves leaves;
    uint64_t hash;
} Survey;

static int span_number(const Update *update, const Node *var)
{
    const Definition *definition = &update->stage->definition;
    for (int i = 0; i < definition->domain.count; i++)
        if (definition->domain.at[i].var->node == var)
            return i;
    return -1;
}

static int64_t structural_value(const Update *update, const Node *node)
{
    return node->op == OP_VAR ? span_number(update, node) : node->value;
}

static bool survey_node(void *state, const Node *node)
{
    Survey *survey = state;
    const Program *program = survey->update->program;
    survey->hash = hash_mix(hash_mix(survey->hash, node->op), (uint64_t)structural_value(survey->update, node));
    if (op_is(node->op, ARGUMENT))
        PUSH(arena_of(program->context), survey->leaves,
             (Leaf){argument_of(program, node), node->op, (int)node->value});
    return true;
}

static Survey survey_of(const Update *update, const Node *node)
{
    Survey survey = {.update = update};
    visit_nodes(arena_of(update->program->context), node, survey_node, &survey);
    return survey;
}

static const Node *limits_of(const Update *update)
{
    Ir *ir = &update->program->context->ir;
    const wf_stage *stage = update->stage;
    Nodes all = {0};
    EACH(span, stage->definition.domain) {
        PUSH(&ir->arena, all, span->min);
        PUSH(&ir->arena, all, span->extent);
    }
    EACH(predicate, stage->definition.predicates)
        if (limits_loops(update, *predicate))
            PUSH(&ir->arena, all, *predicate);
    EACH(split, stage->splits)
        if (!split->is_fuse)
            PUSH(&ir->arena, all, split->factor);
    return node_make(ir, OP_SLOTS, TYPE_POINTER, 0, NULL, all.at, all.count);
}

typedef struct Comparison {
    Arena *arena;
    const Update *a, *b;
    Map partners; /* a node of `a` -> one of `b` */
    Map taken;    /* of those */
} Comparison;

static bool same_nodes(Comparison *comparison, const Node *a, const Node *b)
{
    const Node *partner = map_get(&comparison->partners, a);
    if (partner || !map_add(comparison->arena, &comparison->taken, b))
        return partner == b;
    map_put(comparison->arena, &comparison->partners, a, b);
    bool same = a->op == b->op && same_type(a->type, b->type) && a->count == b->count &&
                structural_value(comparison->a, a) == structural_value(comparison->b, b);
    for (int i = 0; same && i < a->count; i++)
        same = same_nodes(comparison, a->kids[i], b->kids[i]);
    return same;
}

static bool same_schedule(const wf_stage *a, const wf_stage *b)
{
    bool same = a->gpu_single_thread.is_set == b->gpu_single_thread.is_set && a->splits.count == b->splits.count &&
                a->loops.count == b->loops.count;
    for (int i = 0; same && i < a->splits.count; i++) {
        const Split *x = &a->splits.at[i], *y = &b->splits.at[i];
        same = x->is_fuse == y->is_fuse && x->whole == y->whole && x->outer == y->outer && x->inner == y->inner &&
               x->tail == y->tail;
    }
    for (int i = 0; same && i < a->loops.count; i++) {
        const Axis *x = &a->axes.at[a->loops.at[i]], *y = &b->axes.at[b->loops.at[i]];
        same = a->loops.at[i] == b->loops.at[i] && x->kind == y->kind && x->never_partition == y->never_partition &&
               !x->var == !y->var;
    }
    return same;
}

static bool same_default_schedule(const Update *a, const Update *b)
{
    return a->is_parallel == b->is_parallel && (a->is_parallel || a->pure_loops == b->pure_loops);
}

static bool are_alike(const Update *a, const Update *b)
{
    return b->stage && a->loops.hash == b->loops.hash && listed_layout(a) == listed_layout(b) &&
           a->stage->definition.domain.count == b->stage->definition.domain.count &&
           a->stage->reduce_per_block == b->stage->reduce_per_block && a->is_scheduled == b->is_scheduled &&
           (a->is_scheduled ? same_schedule(a->stage, b->stage) : same_default_schedule(a, b)) &&
           same_nodes(&(Comparison){arena_of(a->program->context), a, .b = b}, a->loops.limits, b->loops.limits);
}

/* That of one of the kernel's updates, or 0. */
static uint64_t kind_in(const wf_kernel *kernel, const Update *update)
{
    for (int i = 0; !kernel->has_lost_field && i < kernel->updates.count; i++)
        if (are_alike(update, kernel->updates.at[i]))
            return kernel->updates.at[i]->loops.kind;
    return 0;
}

void find_loops(Update *update)
{
    Ir *ir = &update->program->context->ir;
    const Node *limits = limits_of(update), *steering = steering_of(update);
    Survey survey = survey_of(update, limits);
    update->loops = (Loops){.leaves = survey.leaves, limits, survey.hash};

    wf_queue *queue = update->kernel->queue;
    uint64_t kind = kind_in(update->kernel, update);
    for (const wf_kernel *kernel = queue->kernels; kernel && !kind; kernel = kernel->next)
        kind = kind_in(kernel, update);
    update->loops.kind = kind ? kind : ++queue->kinds_of_loops;

    update->is_repeatable = !(steering->flags & (HAS_CALL | HAS_EFFECT));
    if (update->is_repeatable)
        update->reach =
            survey_of(update, node_make(ir, OP_SLOTS, TYPE_POINTER, 0, NULL, KIDS(limits, steering))).leaves;
    update->visit.values = NEW_ARRAY(&ir->arena, int64_t, update->reach.count);
}
