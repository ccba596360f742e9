/* Moves the profiler's counts of values out of the loops that compute them, so that those stay as they are. A count
 * that is the same in each iteration is multiplied. Any other is summed by a loop of its own. */
#include "lowering/passes.h"

typedef struct Count {
    const Node *func;
    const Node *values;    /* null once it takes loops */
    const Node *sum, *add; /* then: a pointer, and the statement that adds to it */
    bool is_pinned;        /* it uses a variable, which may not be bound further out */
} Count;

typedef VEC(Count) Counts;

typedef struct Mover {
    Ir *ir;
    const void *callee;
    bool in_kernel;
} Mover;

static void start_summing(Ir *ir, Count *count)
{
    static const Buffer cell = {
        .name = "count", .element = {KIND_INT, 64, 1}, .memory = MEMORY_STACK, .alignment = sizeof(int64_t)};
    const Node *zero = make_index(ir, 0);
    count->sum = make_pointer(ir, arena_copy(&ir->arena, &cell, 1, sizeof cell));
    count->add = make_store(ir, count->sum, zero,
                            make_add(ir, make_load(ir, count->sum, zero), make_cast(ir, cell.element, count->values)));
    count->values = NULL;
}

static bool varies_in(const Count *count, const Node *counter)
{
    return !count->values || (count->values->loops & loop_bit(counter));
}

static void leave_loop(Ir *ir, Count *count, const Node *counter)
{
    if (!varies_in(count, counter)) {
        count->values = make_mul(ir, count->values, make_with(ir, OP_MAX, counter_extent(ir, counter), 0));
        return;
    }
    if (count->values)
        start_summing(ir, count);
    const Loop *old = loop_of(counter);
    Loop serial = {.func = old->func, .name = old->name, .depth = old->depth, .never_partition = true};
    const Node *own = make_counter(ir, serial, counter->kids[0], counter->kids[1]);
    count->add = make_for(ir, own, substitute_node(ir, count->add, counter, own));
}

static void leave_branch(Ir *ir, Count *count, const Node *condition)
{
    count->is_pinned |= (condition->flags & HAS_READ) != 0;
    if (count->values)
        count->values = make_select(ir, condition, count->values, make_index(ir, 0));
    else
        count->add = make_if(ir, condition, count->add);
}

static const Node *report(Ir *ir, const Count *count)
{
    const Node *zero = make_index(ir, 0), *values = count->values ? count->values : make_load(ir, count->sum, zero);
    const Node *call = make_checked(ir, "profile_count", KIDS(count->func, values));
    if (count->values)
        return call;
    const Node *clear = make_store(ir, count->sum, zero, node_int(ir, TYPE_INT(64), 0));
    return make_allocate(ir, count->sum, 1, make_block(ir, KIDS(clear, count->add, call)));
}

/* A parallel loop shares the summing between its threads. */
static bool must_stay_in(const Mover *mover, const Count *count, const Node *parent)
{
    if (mover->in_kernel)
        return false;
    if (is_loop(parent, LOOP_PARALLEL) && varies_in(count, parent->kids[0]))
        return true;
    return count->is_pinned || parent->op == OP_TASK;
}

static const Node *take_counts(Mover mover, const Node *node, Counts *taken);

static const Node *take_from_kid(Mover mover, const Node *parent, int kid, Counts *taken)
{
    Ir *ir = mover.ir;
    Counts inner = {0};
    const Node *body = take_counts(mover, parent->kids[kid], &inner);
    EACH(count, inner) {
        if (must_stay_in(&mover, count, parent)) {
            body = make_block(ir, KIDS(body, report(ir, count)));
            continue;
        }
        if (parent->op == OP_FOR)
            leave_loop(ir, count, parent->kids[0]);
        if (parent->op == OP_IF)
            leave_branch(ir, count, kid == 1 ? parent->kids[0] : make_not(ir, parent->kids[0]));
        PUSH(&ir->arena, *taken, *count);
    }
    return body;
}

static const Node *take_counts(Mover mover, const Node *node, Counts *taken)
{
    Ir *ir = mover.ir;
    if (node->op == OP_CHECK && node->kids[0]->op == OP_RUNTIME && node->kids[0]->info == mover.callee) {
        const Node *const *operands = node->kids[0]->kids;
        PUSH(&ir->arena, *taken, (Count){operands[0], operands[1], .is_pinned = operands[1]->flags & HAS_READ});
        return make_nothing(ir);
    }
    if (!is_statement(node) || !(node->flags & HAS_EFFECT))
        return node;
    mover.in_kernel |= node->op == OP_KERNEL;
    const Node **kids = NEW_ARRAY(&ir->arena, const Node *, node->count);
    for (int i = 0; i < node->count; i++)
        kids[i] = take_from_kid(mover, node, i, taken);
    return make_op(ir, node->op, node->type, node->value, node->info, kids, node->count);
}

/* Every Func is computed within some task, where its count stops. */
const Node *move_counts(Ir *ir, const Node *statement, const Target *target)
{
    if (!target_has(target, FEATURE_PROFILE))
        return statement;
    return take_counts((Mover){ir, node_string(ir, "profile_count")->info, false}, statement, &(Counts){0});
}
