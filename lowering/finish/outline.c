/* Moves what runs on other threads, or is worth compiling apart, into Functions. Each gets the values that it uses from
 * outside in slots. */
#include "lowering/passes.h"

#include <ctype.h>

typedef struct Outliner {
    Rewriter rewriter;
    Module module;
    const Target *target;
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
    char *name = arena_format(&outliner->rewriter.ir->arena, "part%d_%.40s",
                              outliner->module.functions.count + outliner->module.kernels.count, hint);
    for (char *c = name; *c; c++)
        *c = (unsigned char)*c < 128 && isalnum((unsigned char)*c) ? *c : '_';
    return name;
}

typedef struct Closure {
    const Node *function, *slots;
} Closure;

static const Node *symbol_for(Ir *ir, const Node *counter)
{
    return node_symbol(ir, counter->type, (Symbol){.name = loop_of(counter)->name, .range = counter->range});
}

static const Node *renamed(Ir *ir, const Node *body, const Node *from, const Node *to)
{
    Rewriter renamer = {.ir = ir, .rule = rewrite_kids, .verbatim = true};
    rewrite_as(&renamer, from, to);
    return rewrite_node(&renamer, body);
}

/* Lists the values that the body uses from outside, all but `own`, and returns it with a Symbol for each. */
static const Node *close_over(Ir *ir, const Node *body, const Node *own, Nodes *values, Nodes *symbols)
{
    Captures captures = {.arena = &ir->arena};
    if (own)
        map_add(&ir->arena, &captures.own, own);
    visit_nodes(&ir->arena, body, find_captures, &captures);
    Rewriter renamer = {.ir = ir, .rule = rewrite_kids, .verbatim = true};
    EACH(value, captures.values) {
        PUSH(&ir->arena, *symbols, (*value)->op == OP_COUNTER ? symbol_for(ir, *value) : *value);
        rewrite_as(&renamer, *value, LAST(*symbols));
    }
    *values = captures.values;
    return rewrite_node(&renamer, body);
}

/* With a counter, the Function's index counts that loop's iterations. */
static Closure outline(Outliner *outliner, const char *hint, const Node *body, const Node *counter)
{
    Ir *ir = outliner->rewriter.ir;
    Function *function = NEW(&ir->arena, Function);
    if (counter) {
        function->index = node_symbol(ir, counter->type, (Symbol){.name = "index"});
        const Node *symbol = symbol_for(ir, counter);
        body = make_block(ir, KIDS(make_let(ir, symbol, make_add(ir, function->index, counter->kids[0])),
                                   renamed(ir, body, counter, symbol)));
    }
    Nodes values = {0}, symbols = {0}, statements = {0};
    body = close_over(ir, body, function->index, &values, &symbols);
    EACH(symbol, symbols)
        PUSH(&ir->arena, statements,
             make_let(ir, *symbol, node_make(ir, OP_SLOT, (*symbol)->type, statements.count, NULL, NULL, 0)));
    PUSH(&ir->arena, statements, body);
    function->name = function_name(outliner, hint);
    function->body = make_block(ir, statements.at, statements.count);
    PUSH(&ir->arena, outliner->module.functions, function);
    return (Closure){node_make(ir, OP_FUNCTION, TYPE_POINTER, 0, function, NULL, 0),
                     make_slots(ir, values.at, values.count)};
}

static const Node *bind_gpu_id(Ir *ir, const Node *loop)
{
    const Node *counter = loop->kids[0], *symbol = symbol_for(ir, counter);
    Op op = loop_of(loop)->kind == LOOP_GPU_BLOCKS ? OP_BLOCK_ID : OP_THREAD_ID;
    const Node *id = make_cast(ir, counter->type, node_make(ir, op, TYPE_INT(32), loop_of(loop)->axis, NULL, NULL, 0));
    return make_block(ir, KIDS(make_let(ir, symbol, id), renamed(ir, loop->kids[1], counter, symbol)));
}

static const Node *launch(Outliner *outliner, const Node *node)
{
    Ir *ir = outliner->rewriter.ir;
    Kernel *kernel = NEW(&ir->arena, Kernel);
    Nodes slots = {0}, values = {0};
    kernel->name = function_name(outliner, loop_of(node)->func);
    kernel->body = close_over(ir, node->kids[KERNEL_BODY], NULL, &values, &kernel->parameters);
    for (int i = KERNEL_BLOCKS; i < KERNEL_OPERANDS; i++)
        PUSH(&ir->arena, slots, make_cast(ir, TYPE_INT(64), node->kids[i]));
    for (int axis = 0; axis < GPU_AXES; axis++)
        kernel->threads[axis] =
            is_const(node->kids[KERNEL_THREADS + axis]) ? (int)node->kids[KERNEL_THREADS + axis]->value : 0;
    char *signature = NEW_ARRAY(&ir->arena, char, values.count + 1);
    for (int i = 0; i < values.count; i++) {
        Type type = values.at[i]->type;
        signature[i] = (char)(type.kind == KIND_POINTER ? 'p' : '0' + type_bytes(type));
        PUSH(&ir->arena, slots, values.at[i]);
    }
    PUSH(&ir->arena, outliner->module.kernels, kernel);
    return make_checked(ir, "launch",
                        KIDS(node_int(ir, TYPE_INT(64), outliner->target->gpu->api),
                             node_make(ir, OP_DEVICE_CODE, TYPE_POINTER, 0, NULL, NULL, 0),
                             node_string(ir, kernel->name), node_string(ir, loop_of(node)->func),
                             node_string(ir, signature), make_slots(ir, slots.at, slots.count)));
}

static bool find_work(void *state, const Node *node)
{
    *(bool *)state |= node->op == OP_FOR || node->op == OP_STORE;
    return is_statement(node);
}

/* The operands are as lowering/plan/regions.c lays them out. */
static const Node *extern_query(Ir *ir, const Node *node)
{
    const Node *stage = node_make(ir, OP_EXTERN_STAGE, TYPE_POINTER, 0, node->info, NULL, 0);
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
    if (is_loop(node, LOOP_PARALLEL)) {
        Closure body = outline(outliner, loop_of(node)->func, node->kids[1], node->kids[0]);
        return make_checked(ir, "parallel_for", KIDS(body.function, body.slots, counter_extent(ir, node->kids[0])));
    }
    if (node->op == OP_FOR && loop_of(node)->kind >= LOOP_GPU_BLOCKS)
        return bind_gpu_id(ir, node);
    if (node->op == OP_KERNEL)
        return launch(outliner, node);
    if (node->op == OP_FORK) {
        Closure first = outline(outliner, node->info, node->kids[0], NULL),
                second = outline(outliner, "consumer", node->kids[1], NULL);
        return make_checked(ir, "fork", KIDS(first.function, first.slots, second.function, second.slots));
    }
    if (node->op != OP_TASK)
        return node;
    bool works = false;
    visit_nodes(&ir->arena, node->kids[0], find_work, &works);
    if (!works)
        return node->kids[0];
    Closure task = outline(outliner, node->info, node->kids[0], NULL);
    return make_checked(ir, "call", KIDS(task.function, task.slots));
}

Module outline_functions(Ir *ir, const Node *entry, const Node *index, const Target *target)
{
    Outliner outliner = {.rewriter = {.ir = ir, .rule = outline_within, .verbatim = true}, .target = target};
    Function *function = NEW(&ir->arena, Function);
    *function = (Function){"entry", index, rewrite_node(&outliner.rewriter, entry)};
    PUSH(&ir->arena, outliner.module.functions, function);
    return outliner.module;
}
