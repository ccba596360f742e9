/* The unrolled steps of an integer sum become one expression, which can then be narrowed by its range, and whose
 * products can pair up. A store moves into the next statement that reads it, if nothing needs it after that. */
#include "lowering/passes.h"

enum { FURTHEST_MOVE = 32, TALLEST_MERGED = 256 };

typedef struct Statement {
    const Node *node; /* null once it has moved */
    Nodes loads;
} Statement;

typedef struct Run {
    Ir *ir;
    Statement *statements;
    int count;
    const Nodes *locals; /* pointers whose memory ends with the run */
} Run;

/* Of an access whose elements lie side by side, or null. */
static const Node *first_element(const Node *access)
{
    const Node *index = access->kids[1];
    const Node *first = index->op == OP_RAMP && is_value(index->kids[1], 1) ? index->kids[0] : index;
    return first->type.lanes == 1 && first->type.kind == KIND_INDEX && !(first->flags & HAS_READ) ? first : NULL;
}

static bool may_overlap(Ir *ir, const Node *a, const Node *b)
{
    if (buffer_of(a->kids[0]) != buffer_of(b->kids[0]))
        return false;
    if (a->kids[0] != b->kids[0] || !first_element(a) || !first_element(b))
        return true;
    Range gap = make_sub(ir, first_element(b), first_element(a))->range;
    return gap.min < a->kids[1]->type.lanes && gap.max > -b->kids[1]->type.lanes;
}

/* Whether the statement may read what the store writes, by any load but the one given. */
static bool reads(Ir *ir, const Statement *statement, const Node *store, const Node *except)
{
    EACH(load, statement->loads)
        if (*load != except && may_overlap(ir, *load, store))
            return true;
    return false;
}

static bool can_pass(Ir *ir, const Statement *moving, const Statement *other)
{
    const Node *node = other->node;
    if (node->op == OP_LET)
        return !(node->flags & HAS_EFFECT) && !node_contains(&ir->arena, moving->node, node->kids[0]);
    return node->op == OP_STORE && !may_overlap(ir, moving->node, node) && !reads(ir, moving, node, NULL);
}

static bool is_dead_after(const Run *run, const Node *store, int last)
{
    const Node *reader = run->statements[last].node;
    if (reader->kids[0] == store->kids[0] && reader->kids[1] == store->kids[1])
        return true;
    bool is_local = false;
    EACH(pointer, *run->locals)
        is_local |= *pointer == store->kids[0];
    for (int i = last + 1; is_local && i < run->count; i++)
        is_local = !reads(run->ir, &run->statements[i], store, NULL);
    return is_local;
}

static bool is_sum(const Node *value)
{
    return value->op == OP_ADD || value->op == OP_SUB;
}

static bool can_move(const Node *store)
{
    return store->op == OP_STORE && first_element(store) && !(store->flags & HAS_EFFECT) &&
           is_integer(store->kids[2]->type) && store->kids[2]->type.lanes > 1 && store->height < TALLEST_MERGED;
}

static void move_on(Run *run, int from)
{
    Ir *ir = run->ir;
    Statement *moving = &run->statements[from];
    const Node *store = moving->node, *value = store->kids[2];
    for (int to = from + 1; to < run->count && to <= from + FURTHEST_MOVE; to++) {
        Statement *next = &run->statements[to];
        if (!reads(ir, next, store, NULL)) {
            if (can_pass(ir, moving, next))
                continue;
            return;
        }
        const Node *load = make_load(ir, store->kids[0], store->kids[1]);
        if (next->node->op != OP_STORE || (next->node->flags & HAS_EFFECT) || reads(ir, next, store, load) ||
            !(is_sum(value) || is_sum(next->node->kids[2])) || node_contains(&ir->arena, next->node->kids[1], load) ||
            !is_dead_after(run, store, to))
            return;
        next->node = substitute_node(ir, next->node, load, value);
        next->loads = collect_nodes(&ir->arena, next->node, OP_LOAD);
        moving->node = NULL;
        return;
    }
}

static const Node *merge_run(Ir *ir, const Node *block, const Nodes *locals)
{
    if (block->op != OP_BLOCK)
        return block;
    Run run = {ir, NULL, block->count, locals};
    Nodes kept = {0};
    for (int i = 0; i < run.count && !run.statements; i++)
        run.statements = can_move(block->kids[i]) ? NEW_ARRAY(&ir->arena, Statement, run.count) : NULL;
    if (!run.statements)
        return block;
    for (int i = 0; i < run.count; i++)
        run.statements[i] = (Statement){block->kids[i], collect_nodes(&ir->arena, block->kids[i], OP_LOAD)};
    for (int i = 0; i < run.count; i++) {
        if (can_move(run.statements[i].node))
            move_on(&run, i);
        if (run.statements[i].node)
            PUSH(&ir->arena, kept, run.statements[i].node);
    }
    return make_block(ir, kept.at, kept.count);
}

static bool is_all_stores(const Node *block)
{
    for (int i = 0; i < block->count; i++)
        if (block->kids[i]->op != OP_STORE)
            return false;
    return block->op == OP_BLOCK;
}

/* Allocations around nothing but stores. One that all of them have left goes too. */
static const Node *merge_in_allocations(Ir *ir, const Node *node, Nodes *locals)
{
    if (node->op != OP_ALLOCATE)
        return is_all_stores(node) ? merge_run(ir, node, locals) : NULL;
    PUSH(&ir->arena, *locals, node->kids[0]);
    const Node *body = merge_in_allocations(ir, node->kids[2], locals);
    return body && node_contains(&ir->arena, body, node->kids[0]) ? with_operand(ir, node, 2, body) : body;
}

static const Node *merge_locals(Rewriter *rewriter, const Node *node)
{
    const Target *target = ((TargetRewriter *)rewriter)->target;
    if (!is_statement(node) || (node->op == OP_KERNEL && !processor_has(target->gpu, NATIVE_VECTORS)))
        return node;
    node = rewrite_kids(rewriter, node);
    const Node *merged = node->op == OP_ALLOCATE ? merge_in_allocations(rewriter->ir, node, &(Nodes){0}) : NULL;
    return merged ? merged : node;
}

static const Node *merge_vectors(Ir *ir, const Node *run, const Processor *processor)
{
    return processor_has(processor, NATIVE_VECTORS) ? merge_run(ir, run, &(Nodes){0}) : run;
}

const Node *merge_sums(Ir *ir, const Node *statement, const Target *target)
{
    TargetRewriter merger = {{.ir = ir, .rule = merge_locals}, target};
    return rewrite_node(&merger.rewriter, rewrite_runs(ir, statement, target, merge_vectors));
}
