/* Gives loops a steady state in which clamps, guards and likely conditions are decided.
 *
 * Only what stands in the way of good inner loops counts: a clamp that differs between lanes, or a guard that keeps a
 * vector from being whole. Each is decided in one loop, its pivot, so the code for the edges is there just once. */
#include "ir/index.h"
#include "lowering/passes.h"

enum {
    SHORT_LOOP = 8, /* it has no steady state to speak of */
    WIDEST_STENCIL = 64,
    FURTHEST_FENCE = 1 << 30
};

typedef enum Role { IN_ADDRESS = 1, IN_BOUND, IN_CONDITION } Role;

typedef struct Partition {
    Rewriter rewriter;
    const Node *counter;
    uint64_t open;          /* the loops inside, around the statement being searched */
    uint64_t lanes, rivals; /* those that are vectorized, and those that could be pivots themselves */
    Map roles;              /* of the nodes that are to be decided */
    Map seen;
    bool has_inner_loop, has_decided;
    Scope inner;
    Limits limits;
    const Node *condition; /* what the limits could not express */
} Partition;

static const Role roles[] = {0, IN_ADDRESS, IN_BOUND, IN_CONDITION};

static bool is_short(const Node *counter)
{
    return is_fixed_length(counter) || (counter->range.min >= 0 && counter->range.max < SHORT_LOOP);
}

/* A stencil's loop leaves its clamps to a loop around it, and so does any loop inside a vectorized one. */
static bool is_rival(const Partition *partition, const Node *counter)
{
    bool is_stencil = loop_of(counter)->is_reduction && counter->range.min >= 0 && counter->range.max < WIDEST_STENCIL;
    return !is_short(counter) && !is_stencil && !partition->lanes;
}

/* Whether this loop is the innermost long one that the node depends on. */
static bool is_pivot(const Partition *partition, const Node *node)
{
    return (node->loops & loop_bit(partition->counter)) && !(node->flags & HAS_READ) &&
           !(node->loops & partition->rivals);
}

static bool is_extreme(const Node *node)
{
    return (node->op == OP_MIN || node->op == OP_MAX) && node->type.kind == KIND_INDEX;
}

/* The unlikely arm of a select, which is its last operand, has no part in the steady state. */
static int usual_operands(const Node *node)
{
    return node->count -
           (node->op == OP_SELECT && node->kids[0]->op == OP_LIKELY && !(node->kids[0]->flags & HAS_READ));
}

static void mark(Partition *partition, const Node *node, Role role)
{
    Arena *arena = &partition->rewriter.ir->arena;
    if (!(node->loops & loop_bit(partition->counter)) || node->op == OP_COUNTER || map_get(&partition->roles, node))
        return;
    role = node->op == OP_LIKELY ? IN_CONDITION : role;
    map_put(arena, &partition->roles, node, &roles[role]);
    bool conjunction = node->op == OP_AND || node->op == OP_LIKELY;
    for (int i = 0; i < usual_operands(node); i++)
        mark(partition, node->kids[i], role == IN_CONDITION && !conjunction ? IN_ADDRESS : role);
}

/* In a vector loop, only what differs between lanes is in the way. In a scalar one, what differs between iterations. */
static bool is_in_the_way(const Partition *partition, const Node *node)
{
    return is_pivot(partition, node) &&
           (partition->lanes ? node->loops & partition->lanes : node->loops & partition->open || !partition->open);
}

static void search_expression(Partition *partition, const Node *node, bool in_address)
{
    Arena *arena = &partition->rewriter.ir->arena;
    if (!(node->loops & loop_bit(partition->counter)) || node->op == OP_COUNTER ||
        !map_add(arena, &partition->seen, (const char *)node + in_address))
        return;
    if (((in_address && is_extreme(node)) || node->op == OP_LIKELY) && is_in_the_way(partition, node))
        mark(partition, node, IN_ADDRESS);
    for (int i = 0; i < usual_operands(node); i++)
        search_expression(partition, node->kids[i],
                          in_address || ((node->op == OP_LOAD || node->op == OP_STORE) && i == 1));
}

static void search(Partition *partition, const Node *node)
{
    if (!(node->loops & loop_bit(partition->counter)) || node->op == OP_KERNEL || is_rare_branch(node))
        return;
    if (node->op == OP_STORE || node->op == OP_ATOMIC || node->op == OP_LET) {
        search_expression(partition, node, false);
        return;
    }
    if (node->op == OP_IF && partition->lanes && is_in_the_way(partition, node->kids[0]))
        mark(partition, node->kids[0], IN_CONDITION);
    uint64_t lanes = partition->lanes, open = partition->open, rivals = partition->rivals;
    if (node->op == OP_FOR) {
        const Node *counter = node->kids[0];
        if (is_fixed_length(counter) && is_pivot(partition, counter->kids[1]))
            mark(partition, counter->kids[1], IN_BOUND);
        partition->has_inner_loop = true;
        partition->rivals |= is_rival(partition, counter) ? loop_bit(counter) : 0;
        partition->open |= loop_bit(counter);
        partition->lanes |= loop_of(counter)->kind == LOOP_VECTORIZED ? loop_bit(counter) : 0;
    }
    for (int i = 0; i < node->count; i++)
        if (is_statement(node->kids[i]))
            search(partition, node->kids[i]);
    partition->lanes = lanes;
    partition->open = open;
    partition->rivals = rivals;
}

/* Makes the steady state one in which the condition holds throughout, if there can be such a state. */
static bool require(Partition *partition, const Node *condition)
{
    Ir *ir = partition->rewriter.ir;
    const Node *throughout = must_hold(&partition->inner, condition);
    Limits limits, *all = &partition->limits;
    if (throughout->op == OP_LE && solve_for(ir, throughout, partition->counter, &limits)) {
        all->low = tighter_limit(ir, OP_MAX, all->low, limits.low);
        all->high = tighter_limit(ir, OP_MIN, all->high, limits.high);
    } else if (throughout->op == OP_LE && partition->has_inner_loop) {
        partition->condition = make_and(ir, partition->condition, throughout);
    } else if (!is_value(throughout, true)) {
        return false;
    }
    partition->has_decided = true;
    return true;
}

/* A clamp usually leaves its operand alone. In a loop's bound, a min guards the end, and a max the start. */
static int usual_operand(Partition *partition, const Node *node, const Node *const *kids, Role role)
{
    Ir *ir = partition->rewriter.ir;
    if (role == IN_ADDRESS) {
        uint64_t from_here = ~(loop_bit(partition->counter) - 1);
        uint64_t first = kids[0]->loops & from_here, second = kids[1]->loops & from_here;
        return first == second ? -1 : second > first;
    }
    int64_t slope =
        affine_in(ir, interval_of(&partition->inner, make_sub(ir, kids[0], kids[1])).max, partition->counter).factor;
    if (slope)
        return slope < 0;
    return node->op == OP_MIN && is_const(kids[0]) != is_const(kids[1]) ? is_const(kids[1]) : -1;
}

static bool is_from_float(const Node *node)
{
    return (node->op == OP_CAST || node->op == OP_SATURATE) && is_integer(node->type) && is_float(node->kids[0]->type);
}

/* A NaN escapes the interval of its conversion, and the decisions rest on that interval. Holding the conversion to it
 * takes one clamp for all the loads of an interpolation. Modest limits let sums with it be exact. */
static const Node *fenced(Partition *partition, const Node *conversion)
{
    Ir *ir = partition->rewriter.ir;
    Interval interval = interval_of(&partition->inner, conversion);
    if (!interval.doubtful || is_point(interval))
        return conversion;
    const Node *low = make_index(ir, -FURTHEST_FENCE), *high = make_index(ir, FURTHEST_FENCE);
    const Node *first = make_clamp(ir, interval.min, low, high), *last = make_clamp(ir, interval.max, low, high);
    partition->condition = make_and(ir, partition->condition,
                                    make_and(ir, make_le(ir, low, interval.min), make_le(ir, interval.max, high)));
    const Node *inside = make_clamp(ir, make_cast(ir, TYPE_INDEX, conversion), first, last);
    scope_bind(&partition->inner, inside, interval_between(first, make_max(ir, first, last)));
    return make_cast(ir, conversion->type, inside);
}

static const Node *decide(Rewriter *rewriter, const Node *node)
{
    Partition *partition = (Partition *)rewriter;
    Ir *ir = rewriter->ir;
    if (!(node->loops & loop_bit(partition->counter)))
        return node;
    const Role *role = map_get(&partition->roles, node);
    if (role && is_extreme(node)) {
        const Node *kids[] = {rewrite_node(rewriter, node->kids[0]), rewrite_node(rewriter, node->kids[1])};
        int usual = usual_operand(partition, node, kids, *role);
        int least = node->op == OP_MIN ? usual : 1 - usual;
        if (usual >= 0 && require(partition, make_le(ir, kids[least], kids[1 - least])))
            return kids[usual];
    }
    const Node *result = rewrite_kids(rewriter, node);
    if (role && *role == IN_CONDITION && result->op == OP_LE && require(partition, result))
        return node_bool(ir, true);
    return role && is_from_float(result) ? fenced(partition, result) : result;
}

static const Node *cold(Ir *ir, const Node *first, const Node *last, const Node *loop)
{
    return make_branch(ir, BRANCH_RARELY, make_le(ir, first, last), loop, make_nothing(ir));
}

static const Node *edge(Ir *ir, const Node *loop, const Node *first, const Node *last)
{
    return cold(ir, first, last, remake_loop(ir, loop, LOOP_SERIAL, first, last));
}

/* One loop over the iterations up to `before` and those from `after` on. */
static const Node *both_edges(Ir *ir, const Node *loop, const Node *before, const Node *after)
{
    const Node *old = loop->kids[0], *first = old->kids[0];
    const Node *gap = make_with(ir, OP_SUB, make_sub(ir, after, before), 1);
    const Node *last = make_max(ir, make_sub(ir, old->kids[1], gap), before);
    const Node *counter = make_counter(ir, *loop_of(old), first, last);
    const Node *value = make_select(ir, make_le(ir, counter, before), counter, make_add(ir, counter, gap));
    return cold(ir, first, last, make_for(ir, counter, substitute_node(ir, loop->kids[1], old, value)));
}

static const Node *split_range(Ir *ir, const Node *loop, const Node *steady_body, Limits limits)
{
    const Node *counter = loop->kids[0], *first = counter->kids[0], *last = counter->kids[1];
    const Node *low = tighter_limit(ir, OP_MAX, first, limits.low);
    const Node *steady = remake_loop(ir, with_operand(ir, loop, 1, steady_body), LOOP_SERIAL, low,
                                     tighter_limit(ir, OP_MIN, last, limits.high));
    const Node *before = make_min(ir, last, make_with(ir, OP_SUB, low, 1));
    const Node *after = limits.high ? make_max(ir, low, make_with(ir, OP_ADD, limits.high, 1)) : NULL;
    if (low != first && after && loop_of(loop)->any_order)
        return make_block(ir, KIDS(steady, both_edges(ir, loop, before, after)));
    return make_block(ir, KIDS(low != first ? edge(ir, loop, first, before) : make_nothing(ir), steady,
                               after ? edge(ir, loop, after, last) : make_nothing(ir)));
}

static const Node *partition_loop(Rewriter *outer, const Node *loop)
{
    Ir *ir = outer->ir;
    const Node *counter = loop->kids[0], *body = loop->kids[1];
    Partition partition = {.rewriter = {.ir = ir, .rule = decide},
                           .counter = counter,
                           .inner = scope_inside(ir, loop_of(counter)->depth),
                           .condition = node_bool(ir, true)};
    search(&partition, body);
    rewrite_as(&partition.rewriter, counter, counter);
    const Node *steady = partition.roles.count ? rewrite_node(&partition.rewriter, body) : body;
    if (!partition.has_decided)
        return rewrite_kids(outer, loop);
    steady = rewrite_node(outer, steady);

    Limits limits = partition.limits;
    const Node *condition = partition.condition;
    if (loop_of(counter)->kind == LOOP_SERIAL && is_value(condition, true))
        return split_range(ir, loop, steady, limits);
    condition = limits.low ? make_and(ir, condition, make_le(ir, limits.low, counter)) : condition;
    condition = limits.high ? make_and(ir, condition, make_le(ir, counter, limits.high)) : condition;
    /* A warp may well leave much of its output outside the picture. */
    Branch odds = condition->flags & HAS_FLOAT ? BRANCH_EITHER : BRANCH_USUALLY;
    return make_for(ir, counter, make_branch(ir, odds, condition, steady, body));
}

static const Node *partition_within(Rewriter *rewriter, const Node *node)
{
    if (!is_statement(node) || is_loop(node, LOOP_VECTORIZED))
        return node;
    if (node->op == OP_FOR && !is_short(node->kids[0]) && !loop_of(node)->never_partition)
        return partition_loop(rewriter, node);
    return rewrite_kids(rewriter, node);
}

const Node *partition_loops(Ir *ir, const Node *statement, const Target *target)
{
    (void)target;
    return rewrite_node(&(Rewriter){.ir = ir, .rule = partition_within}, statement);
}
