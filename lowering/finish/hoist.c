/* Binds each invariant value in the outermost loop that has its operands, and values that neighbouring stores share
 * before the first of them. Arithmetic cannot fail, so computing it early is safe. */
#include "lowering/passes.h"

enum { DEEPEST_SHAPE = 8 };

/* The body of a loop or of a Function. */
typedef struct Home {
    Rewriter rewriter; /* for expressions that stand in it */
    struct Home *outer;
    uint64_t bit;
    bool is_function;
    Map bound;     /* node -> Symbol */
    Nodes pending; /* LETs to go before the statement being rewritten */
    const Node *new_counter;
} Home;

static Home *home_of(Home *home, const Node *node)
{
    while (home->outer && !(node->loops & home->bit) && !(home->is_function && node->type.lanes > 1))
        home = home->outer;
    return home;
}

static bool is_shape_within(const Node *node, int depth)
{
    if (node->op == OP_RAMP || node->op == OP_BROADCAST)
        return true;
    bool keeps_shape = node->op == OP_ADD || node->op == OP_MIN || node->op == OP_MAX || node->op == OP_CAST;
    for (int i = 0; keeps_shape && i < node->count; i++)
        keeps_shape = depth > 0 && node->type.lanes > 1 && !is_float(node->type) &&
                      (is_const(node->kids[i]) || is_shape_within(node->kids[i], depth - 1));
    return keeps_shape;
}

/* The back end reads these shapes to see how an address's lanes lie, or that all lanes are alike. */
static bool is_shape(const Node *node)
{
    return is_shape_within(node, DEEPEST_SHAPE);
}

static const Node *bind(Home *home, const Node *node)
{
    Ir *ir = home->rewriter.ir;
    const Node *symbol = map_get(&home->bound, node);
    if (!symbol) {
        const Node *value = rewrite_kids(&home->rewriter, node);
        symbol = node_symbol(ir, node->type, (Symbol){.name = "t", .range = node->range});
        PUSH(&ir->arena, home->pending, make_let(ir, symbol, value));
        map_put(&ir->arena, &home->bound, node, symbol);
    }
    return symbol;
}

static const Node *hoist_expression(Rewriter *rewriter, const Node *node)
{
    Home *here = (Home *)rewriter, *home = home_of(here, node);
    if (node->op == OP_COUNTER)
        return home->new_counter;
    if (!node->count)
        return node;
    bool stays = (node->flags & HAS_READ) || node->type.kind == KIND_POINTER || is_shape(node);
    return !stays && (home != here || node->op == OP_EXTERN_BOUND) ? bind(home, node) : rewrite_kids(rewriter, node);
}

static const Node *hoist_statement(Home *home, const Node *statement);

/* An allocation that comes last is as long-lived as the home, so LETs can go inside it, nearer their use. */
static const Node *hoist_sequence(Home *home, const Node *body)
{
    Ir *ir = home->rewriter.ir;
    Nodes statements = statements_of(&body), result = {0};
    EACH(item, statements) {
        const Node *old = *item;
        const Node *statement = old->op == OP_ALLOCATE && item == &LAST(statements)
                                    ? with_operand(ir, old, 2, hoist_sequence(home, old->kids[2]))
                                    : hoist_statement(home, old);
        EACH(let, home->pending)
            PUSH(&ir->arena, result, *let);
        home->pending.count = 0;
        PUSH(&ir->arena, result, statement);
    }
    return make_block(ir, result.at, result.count);
}

static Home new_home(Ir *ir, Home *outer, bool is_function)
{
    return (Home){
        .rewriter = {.ir = ir, .rule = hoist_expression, .verbatim = true}, .outer = outer, .is_function = is_function};
}

static const Node *hoist_statement(Home *home, const Node *statement)
{
    Ir *ir = home->rewriter.ir;
    const Node **kids = NEW_ARRAY(&ir->arena, const Node *, statement->count);
    bool starts_function = statement->op == OP_TASK || statement->op == OP_FORK || statement->op == OP_KERNEL;
    if (statement->op == OP_FOR) {
        Home inner = new_home(ir, home, loop_of(statement)->kind == LOOP_PARALLEL);
        inner.bit = loop_bit(statement->kids[0]);
        kids[0] = inner.new_counter = rewrite_kids(&home->rewriter, statement->kids[0]);
        kids[1] = hoist_sequence(&inner, statement->kids[1]);
        return node_with_kids(ir, statement, kids);
    }
    for (int i = 0; i < statement->count; i++) {
        const Node *kid = statement->kids[i];
        Home function = new_home(ir, home, true);
        kids[i] = !is_statement(kid) ? rewrite_node(&home->rewriter, kid)
                  : starts_function  ? hoist_sequence(&function, kid)
                                     : hoist_statement(home, kid);
    }
    return node_with_kids(ir, statement, kids);
}

typedef struct Sharer {
    Rewriter rewriter;
    Map written; /* Buffers and Symbols that the run changes */
    Map owner;   /* node -> the first statement that has it, or the node itself once a second has */
    Map stable;
    Nodes statements;
} Sharer;

static bool is_stable(Sharer *sharer, const Node *node)
{
    if (!(node->flags & HAS_READ))
        return true;
    if (node->op == OP_SYMBOL)
        return !map_get(&sharer->written, buffer_of(node) ? (const void *)buffer_of(node) : node);
    const Node *known = map_get(&sharer->stable, node);
    bool stable = known ? known->value : !(node->flags & HAS_EFFECT);
    for (int i = 0; !known && stable && i < node->count; i++)
        stable = (node->op != OP_LOAD || !map_get(&sharer->written, buffer_of(node->kids[0]))) &&
                 is_stable(sharer, node->kids[i]);
    map_put(&sharer->rewriter.ir->arena, &sharer->stable, node, node_bool(sharer->rewriter.ir, stable));
    return stable;
}

static void claim(Sharer *sharer, const Node *node, const Node *statement)
{
    const Node *owner = map_get(&sharer->owner, node);
    if (!(node->flags & HAS_READ) || !node->count || owner == statement || owner == node)
        return;
    bool shared = owner && !is_statement(node) && !is_shape(node) && node->op != OP_COUNTER && is_stable(sharer, node);
    map_put(&sharer->rewriter.ir->arena, &sharer->owner, node, shared ? node : statement);
    for (int i = 0; !shared && i < node->count; i++)
        claim(sharer, node->kids[i], statement);
}

static const Node *share(Rewriter *rewriter, const Node *node)
{
    Sharer *sharer = (Sharer *)rewriter;
    if (!(node->flags & HAS_READ) || node->op == OP_COUNTER)
        return node;
    const Node *value = rewrite_kids(rewriter, node);
    if (is_statement(node) || map_get(&sharer->owner, node) != node)
        return value;
    const Node *symbol =
        node_symbol(rewriter->ir, node->type, (Symbol){.name = "v", .kind = SYMBOL_VARIABLE, .range = node->range});
    PUSH(&rewriter->ir->arena, sharer->statements, make_let(rewriter->ir, symbol, value));
    return symbol;
}

static const Node *share_reads(Ir *ir, const Node *run, const Processor *processor)
{
    (void)processor;
    if (run->op != OP_BLOCK)
        return run;
    Sharer sharer = {.rewriter = {.ir = ir, .rule = share, .verbatim = true}};
    for (int i = 0; i < run->count; i++) {
        const Node *changed = run->kids[i]->kids[0];
        map_add(&ir->arena, &sharer.written, run->kids[i]->op == OP_LET ? (const void *)changed : buffer_of(changed));
        if (run->kids[i]->op == OP_ATOMIC)
            map_add(&ir->arena, &sharer.written, run->kids[i]->kids[2]);
    }
    for (int i = 0; i < run->count; i++)
        for (int k = 0; k < run->kids[i]->count; k++)
            claim(&sharer, run->kids[i]->kids[k], run->kids[i]);
    for (int i = 0; i < run->count; i++)
        PUSH(&ir->arena, sharer.statements, rewrite_node(&sharer.rewriter, run->kids[i]));
    return make_block(ir, sharer.statements.at, sharer.statements.count);
}

const Node *hoist_invariants(Ir *ir, const Node *statement, const Target *target)
{
    Home root = new_home(ir, NULL, true);
    return hoist_sequence(&root, rewrite_runs(ir, statement, target, share_reads));
}
