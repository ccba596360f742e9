/* Moves what runs on other threads, or is worth compiling apart, into Functions. Each gets the values that it uses from
 * outside in slots. */
#include "lowering/passes/passes.h"

#include <ctype.h>

typedef struct Outliner {
    Rewriter rewriter;
    Module module;
} Outliner;

typedef struct Captures {
    Arena *arena;
    Map own; /* Symbols and counters that the body binds, and the captured ones */
    Nodes values;
} Captures;

/* What binds a name comes before its uses in the walk. A counter's operands matter only where its loop starts. */
static bool find_captures(void *state, const Node *node)
{
    Captures *captures = state;
    if (node->op == OP_LET || node->op == OP_ALLOCATE || node->op == OP_FOR)
        map_add(captures->arena, &captures->own, node->kids[0]);
    if (node->op == OP_ATOMIC)
        map_add(captures->arena, &captures->own, node->kids[2]);
    if ((node->op != OP_SYMBOL && node->op != OP_COUNTER) || map_get(&captures->own, node))
        return true;
    PUSH(captures->arena, captures->values, node);
    return false;
}

static const char *function_name(Outliner *outliner, const char *hint)
{
    char *name = arena_format(&outliner->rewriter.ir->arena, "part%d_%.40s", outliner->module.functions.count, hint);
    for (char *c = name; *c; c++)
        *c = (unsigned char)*c < 128 && isalnum((unsigned char)*c) ? *c : '_';
    return name;
}

typedef struct Closure {
    const Node *function, *slots;
} Closure;

/* With a counter, the Function's index counts that loop's iterations. */
static Closure outline(Outliner *outliner, const char *hint, const Node *body, const Node *counter)
{
    Ir *ir = outliner->rewriter.ir;
    Function *function = NEW(&ir->arena, Function);
    Captures captures = {.arena = &ir->arena};
    Rewriter renamer = {.ir = ir, .rule = rewrite_kids, .verbatim = true};
    if (counter) {
        function->index = node_symbol(ir, counter->type, (Symbol){.name = "index"});
        const Node *symbol =
            node_symbol(ir, counter->type, (Symbol){.name = loop_of(counter)->name, .range = counter->range});
        Rewriter own = renamer;
        rewrite_as(&own, counter, symbol);
        body = make_block(
            ir, KIDS(make_let(ir, symbol, make_add(ir, function->index, counter->kids[0])), rewrite(&own, body)));
        map_add(&ir->arena, &captures.own, function->index);
    }
    visit(&ir->arena, body, find_captures, &captures);
    Nodes statements = {0};
    EACH(value, captures.values) {
        const Node *symbol = *value;
        if (symbol->op == OP_COUNTER)
            symbol = node_symbol(ir, symbol->type, (Symbol){.name = loop_of(symbol)->name, .range = symbol->range});
        rewrite_as(&renamer, *value, symbol);
        PUSH(&ir->arena, statements,
             make_let(ir, symbol, node_make(ir, OP_SLOT, symbol->type, statements.count, NULL, NULL, 0)));
    }
    PUSH(&ir->arena, statements, rewrite(&renamer, body));
    function->name = function_name(outliner, hint);
    function->body = make_block(ir, statements.at, statements.count);
    PUSH(&ir->arena, outliner->module.functions, function);
    return (Closure){node_make(ir, OP_FUNCTION, TYPE_POINTER, 0, function, NULL, 0),
                     make_slots(ir, captures.values.at, captures.values.count)};
}

static bool find_work(void *state, const Node *node)
{
    *(bool *)state |= node->op == OP_FOR || node->op == OP_STORE;
    return is_statement(node);
}

/* The operands are as lowering/plan/regions.c lays them out. */
static const Node *extern_query(Ir *ir, const Node *node)
{
    const Node *stage = make_cast(ir, TYPE_POINTER, node_int(ir, TYPE_INT(64), (int64_t)(intptr_t)node->info));
    return make_runtime(
        ir, node->type, "extern_bound",
        KIDS(stage, make_slots(ir, node->kids + 3, node->count - 3), node->kids[1], node->kids[2], node->kids[0]));
}

static const Node *outline_within(Rewriter *rewriter, const Node *node)
{
    Outliner *outliner = (Outliner *)rewriter;
    Ir *ir = rewriter->ir;
    if (!is_statement(node) && !(node->flags & HAS_EXTERN))
        return node;
    node = rewrite_kids(rewriter, node);
    if (node->op == OP_EXTERN_BOUND)
        return extern_query(ir, node);
    if (node->op == OP_FOR && loop_of(node)->kind == LOOP_PARALLEL) {
        const Node *counter = node->kids[0];
        Closure body = outline(outliner, loop_of(node)->func, node->kids[1], counter);
        const Node *count = make_with(ir, OP_ADD, make_sub(ir, counter->kids[1], counter->kids[0]), 1);
        return make_checked(ir, "parallel_for", KIDS(body.function, body.slots, count));
    }
    if (node->op == OP_FORK) {
        Closure first = outline(outliner, node->info, node->kids[0], NULL),
                second = outline(outliner, "consumer", node->kids[1], NULL);
        return make_checked(ir, "fork", KIDS(first.function, first.slots, second.function, second.slots));
    }
    if (node->op != OP_TASK)
        return node;
    bool works = false;
    visit(&ir->arena, node->kids[0], find_work, &works);
    if (!works)
        return node->kids[0];
    Closure task = outline(outliner, node->info, node->kids[0], NULL);
    return make_checked(ir, "call", KIDS(task.function, task.slots));
}

Module outline_functions(Ir *ir, const Node *entry, const Node *index)
{
    Outliner outliner = {.rewriter = {.ir = ir, .rule = outline_within, .verbatim = true}};
    Function *function = NEW(&ir->arena, Function);
    *function = (Function){"entry", index, rewrite(&outliner.rewriter, entry)};
    PUSH(&ir->arena, outliner.module.functions, function);
    return outliner.module;
}
