#include "lowering/passes.h"

const Node *with_operand(Ir *ir, const Node *node, int operand, const Node *replacement)
{
    const Node **kids = arena_copy(&ir->arena, node->kids, (size_t)node->count, sizeof(const Node *[1]));
    kids[operand] = replacement;
    return node_with_kids(ir, node, kids);
}

const Node *pick_evenly(Ir *ir, const Node *const *parts, int count, int first, int step, int lanes)
{
    int *picks = NEW_ARRAY(&ir->arena, int, lanes);
    for (int lane = 0; lane < lanes; lane++)
        picks[lane] = first + lane * step;
    return node_shuffle(ir, parts, count, picks, lanes);
}

const Node *counter_extent(Ir *ir, const Node *counter)
{
    return make_with(ir, OP_ADD, make_sub(ir, counter->kids[1], counter->kids[0]), 1);
}

const Node *tighter_limit(Ir *ir, Op op, const Node *a, const Node *b)
{
    return a && b ? make_binary(ir, op, a, b) : a ? a : b;
}

const Node *remake_loop(Ir *ir, const Node *loop, LoopKind kind, const Node *first, const Node *last)
{
    const Node *old = loop->kids[0];
    Loop changed = *loop_of(old);
    changed.kind = kind;
    const Node *counter = make_counter(ir, changed, first ? first : old->kids[0], last ? last : old->kids[1]);
    return make_for(ir, counter, substitute_node(ir, loop->kids[1], old, counter));
}

const Node *whole_or_serial(Ir *ir, const Node *loop)
{
    const Node *full = make_index(ir, loop_of(loop)->most - 1);
    const Node *is_whole = make_le(ir, full, loop->kids[0]->kids[1]);
    const Node *serial = remake_loop(ir, loop, LOOP_SERIAL, NULL, NULL);
    if (is_value(is_whole, false))
        return serial;
    return make_branch(ir, BRANCH_USUALLY, is_whole, remake_loop(ir, loop, loop_of(loop)->kind, NULL, full), serial);
}

typedef struct Runs {
    Rewriter rewriter;
    RunChange *change;
    const Processor *processor, *gpu;
} Runs;

static bool belongs_in_run(const Node *statement)
{
    return statement->op == OP_STORE || statement->op == OP_ATOMIC ||
           (statement->op == OP_LET && statement->kids[0]->flags & HAS_READ &&
            statement->kids[0]->type.kind != KIND_POINTER);
}

static const Node *find_runs(Rewriter *rewriter, const Node *node)
{
    Runs *runs = (Runs *)rewriter;
    Ir *ir = rewriter->ir;
    if (belongs_in_run(node))
        return runs->change(ir, node, runs->processor);
    if (node->op == OP_KERNEL)
        return rewrite_kids(&(&(Runs){{.ir = ir, .rule = find_runs}, runs->change, runs->gpu, NULL})->rewriter, node);
    if (node->op != OP_BLOCK)
        return is_statement(node) ? rewrite_kids(rewriter, node) : node;
    Nodes result = {0};
    for (int first = 0, end = 0; first < node->count; first = end) {
        for (end = first + 1;
             belongs_in_run(node->kids[first]) && end < node->count && belongs_in_run(node->kids[end]);)
            end++;
        PUSH(&ir->arena, result,
             end - first == 1 ? rewrite_node(rewriter, node->kids[first])
                              : runs->change(ir, make_block(ir, node->kids + first, end - first), runs->processor));
    }
    return make_block(ir, result.at, result.count);
}

const Node *rewrite_runs(Ir *ir, const Node *statement, const Target *target, RunChange *change)
{
    Runs runs = {{.ir = ir, .rule = find_runs}, change, target->cpu, target->gpu};
    return rewrite_node(&runs.rewriter, statement);
}
