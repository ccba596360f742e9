/* A loop that folds into one element atomically gets a partial result for each lane, and one atomic after it. */
#include "lowering/passes.h"

#include "lang/analysis.h"

enum { MOST_PARTIALS = 256 };

FoldStep regroupable_step(Ir *ir, const Node *statement, const Target *target)
{
    const Node *pointer = statement->kids[0], *value = statement->kids[statement->count - 1];
    const Node *old = statement->op == OP_ATOMIC ? statement->kids[2] : make_load(ir, pointer, statement->kids[1]);
    Op op = value->op;
    bool regroups = op_folds(op, value->type) && (value->kids[0] == old || value->kids[1] == old) &&
                    !(is_float(value->type) && target_has(target, FEATURE_STRICT_FLOAT));
    const Node *part = regroups ? value->kids[value->kids[0] == old] : NULL;
    bool is_apart = part && !node_contains(&ir->arena, part, pointer) && !node_contains(&ir->arena, part, old);
    return (FoldStep){op, old, is_apart ? part : NULL};
}

/* One ATOMIC on its way out of a loop. */
typedef struct Partial {
    Ir *ir;
    const Target *target;
    const Node *atomic;
    FoldStep step;
    const Node *pointer;
    int lanes;
    bool is_blocked;
} Partial;

static bool find_blocker(void *state, const Node *node)
{
    Partial *partial = state;
    const Node *pointer = partial->atomic->kids[0];
    if (node->op == OP_ATOMIC && node->kids[0] == pointer) {
        FoldStep step = regroupable_step(partial->ir, node, partial->target);
        partial->is_blocked |= !step.part || step.op != partial->step.op;
        return false;
    }
    LoopKind kind = node->op == OP_FOR ? loop_of(node)->kind : LOOP_SERIAL;
    partial->is_blocked |= (node->op == OP_SYMBOL && buffer_of(node) == buffer_of(pointer)) || node->op == OP_KERNEL ||
                           node->op == OP_FORK || kind == LOOP_PARALLEL || kind >= LOOP_GPU_BLOCKS;
    return !partial->is_blocked;
}

static bool find_changing_read(void *state, const Node *node)
{
    const Buffer *buffer = node->op == OP_SYMBOL ? buffer_of(node) : NULL;
    bool is_variable = node->op == OP_SYMBOL && (node->flags & HAS_READ);
    *(bool *)state |= (node->flags & HAS_EFFECT) || (buffer ? !buffer->read_only : is_variable);
    return node->flags & HAS_READ;
}

static bool can_leave(Partial *partial, const Node *loop)
{
    const Node *index = partial->atomic->kids[1];
    if (!partial->step.part || index->loops >> loop_of(loop)->depth)
        return false;
    visit_nodes(&partial->ir->arena, index, find_changing_read, &partial->is_blocked);
    visit_nodes(&partial->ir->arena, loop, find_blocker, partial);
    return !partial->is_blocked;
}

static const Node *fold_into(const Partial *partial, const Node *pointer, const Node *index, const Node *part)
{
    Ir *ir = partial->ir;
    return make_store(ir, pointer, index, make_binary(ir, partial->step.op, make_load(ir, pointer, index), part));
}

static const Node *redirect(Partial *partial, const Node *statement, const Node *lane, int lanes)
{
    Ir *ir = partial->ir;
    if (statement == partial->atomic) {
        partial->lanes = lanes > partial->lanes ? lanes : partial->lanes;
        return fold_into(partial, partial->pointer, lane, partial->step.part);
    }
    if (statement->op == OP_FOR && loop_of(statement)->kind == LOOP_VECTORIZED && lanes <= MOST_PARTIALS) {
        lane = make_add(ir, make_with(ir, OP_MUL, lane, loop_of(statement)->most), statement->kids[0]);
        lanes *= loop_of(statement)->most;
    }
    const Node **kids = arena_copy(&ir->arena, statement->kids, (size_t)statement->count, sizeof(const Node *[1]));
    for (int i = 0; i < statement->count; i++)
        kids[i] = is_statement(kids[i]) ? redirect(partial, kids[i], lane, lanes) : kids[i];
    return node_with_kids(ir, statement, kids);
}

static const Node *new_accumulator(const Partial *partial, const Loop *loop, bool per_lane)
{
    Buffer *buffer = NEW(&partial->ir->arena, Buffer);
    *buffer = (Buffer){.name = "partial",
                       .func = loop->func,
                       .element = partial->step.old->type,
                       .memory = MEMORY_STACK,
                       .alignment = loop->on_device ? KERNEL_ALIGNMENT : BUFFER_ALIGNMENT,
                       .small = true,
                       .per_lane = per_lane,
                       .site = loop->site};
    return make_pointer(partial->ir, buffer);
}

/* A total that is still the identity is left out, as its element may not exist if the loop never got to it. */
static const Node *around(const Partial *partial, const Loop *loop, const Node *statement)
{
    Ir *ir = partial->ir;
    Loop each = {.func = loop->func,
                 .name = "lane",
                 .kind = partial->lanes > 1 ? LOOP_VECTORIZED : LOOP_SERIAL,
                 .depth = loop->depth,
                 .most = partial->lanes,
                 .on_device = loop->on_device,
                 .lanes_collide = true,
                 .site = loop->site};
    const Node *zero = make_index(ir, 0), *lane = make_counter(ir, each, zero, make_index(ir, partial->lanes - 1));
    const Node *identity = fold_identity(ir, (Fold){.op = partial->step.op}, partial->step.old->type);
    const Node *sum = new_accumulator(partial, loop, false), *total = make_load(ir, sum, zero);
    const Node *const *kids = partial->atomic->kids;
    const Node *atomic = make_op(ir, OP_ATOMIC, TYPE_VOID, 0, NULL,
                                 KIDS(kids[0], kids[1], kids[2], make_binary(ir, partial->step.op, kids[2], total)));
    const Node *merge =
        make_block(ir, KIDS(make_store(ir, sum, zero, identity),
                            make_for(ir, lane, fold_into(partial, sum, zero, make_load(ir, partial->pointer, lane))),
                            make_if(ir, make_binary(ir, OP_NE, total, identity), atomic)));
    const Node *start = make_for(ir, lane, make_store(ir, partial->pointer, lane, identity));
    return make_allocate(ir, partial->pointer, partial->lanes,
                         make_block(ir, KIDS(start, statement, make_allocate(ir, sum, 1, merge))));
}

static const Node *take_out(Rewriter *rewriter, const Node *loop, Nodes atomics, int first)
{
    Ir *ir = rewriter->ir;
    const Target *target = ((TargetRewriter *)rewriter)->target;
    for (int i = first; i < atomics.count; i++) {
        Partial partial = {ir, target, atomics.at[i], .step = regroupable_step(ir, atomics.at[i], target)};
        if (!can_leave(&partial, loop))
            continue;
        partial.pointer = new_accumulator(&partial, loop_of(loop), true);
        const Node *inner = redirect(&partial, loop, make_index(ir, 0), 1);
        if (partial.lanes <= MOST_PARTIALS)
            return around(&partial, loop_of(loop), take_out(rewriter, inner, atomics, i + 1));
    }
    return rewrite_kids(rewriter, loop);
}

static const Node *accumulate_within(Rewriter *rewriter, const Node *node)
{
    if (!is_statement(node))
        return node;
    /* The vectorizer combines colliding lanes by itself. */
    if (node->op != OP_FOR || (loop_of(node)->kind == LOOP_VECTORIZED && loop_of(node)->lanes_collide))
        return node->op == OP_FOR ? node : rewrite_kids(rewriter, node);
    return take_out(rewriter, node, collect_nodes(&rewriter->ir->arena, node, OP_ATOMIC), 0);
}

const Node *accumulate_atomics(Ir *ir, const Node *statement, const Target *target)
{
    TargetRewriter finder = {{.ir = ir, .rule = accumulate_within, .verbatim = true}, target};
    return collect_nodes(&ir->arena, statement, OP_ATOMIC).count ? rewrite_node(&finder.rewriter, statement)
                                                                 : statement;
}
