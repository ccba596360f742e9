#include "gradient/adjoints.h"

#include "ir/node.h"

const void *leaf_source(const Node *leaf)
{
    return leaf->op == OP_CALL ? algorithm_func(func_of(leaf)) : leaf->info;
}

/* A Func whose producers are being visited. */
typedef struct Visitor {
    wf_func *func;
    Network *network;
    Funcs producers;
} Visitor;

static void add_use(Visitor *visitor, const void *source, bool is_func)
{
    Arena *arena = arena_of(visitor->func->context);
    Funcs *consumers = map_get(&visitor->network->consumers, source);
    if (!consumers) {
        consumers = NEW(arena, Funcs);
        map_put(arena, &visitor->network->consumers, source, consumers);
    }
    if (consumers->count && LAST(*consumers) == visitor->func)
        return;
    PUSH(arena, *consumers, visitor->func);
    if (is_func)
        PUSH(arena, visitor->producers, (wf_func *)source);
}

static bool note_leaf(void *state, const Node *node)
{
    Visitor *visitor = state;
    if ((node->op == OP_CALL && func_of(node) != visitor->func) || node->op == OP_PARAM)
        add_use(visitor, leaf_source(node), node->op == OP_CALL);
    return true;
}

static void note_leaves(Visitor *visitor, Nodes nodes)
{
    EACH(node, nodes)
        visit_nodes(arena_of(visitor->func->context), *node, note_leaf, visitor);
}

static Visitor visitor_new(Network *network, wf_func *func)
{
    Visitor visitor = {func, network, {0}};
    if (func->is_state)
        return visitor;
    EACH(definition, func->definitions) {
        note_leaves(&visitor, definition->coordinates);
        note_leaves(&visitor, definition->values);
        note_leaves(&visitor, definition->predicates);
    }
    note_leaves(&visitor, func->external.scalars);
    EACH(input, func->external.inputs)
        add_use(&visitor, algorithm_func(*input), true);
    func->is_differentiated = true;
    return visitor;
}

/* A chain of Funcs may be far longer than the C stack is deep. */
Network network_new(wf_func *output)
{
    Arena *arena = arena_of(output->context);
    Network network = {0};
    Map entered = {0}, finished = {0};
    VEC(Visitor) path = {0};
    map_add(arena, &entered, output);
    PUSH(arena, path, visitor_new(&network, output));
    while (path.count) {
        Visitor *visitor = &LAST(path);
        if (!visitor->producers.count) {
            map_add(arena, &finished, visitor->func);
            PUSH(arena, network.order, visitor->func);
            path.count--;
            continue;
        }
        wf_func *producer = visitor->producers.at[--visitor->producers.count];
        if (map_add(arena, &entered, producer))
            PUSH(arena, path, visitor_new(&network, producer));
        else if (!map_get(&finished, producer))
            arena_fail(arena, producer->site, WF_ERROR_DEFINITION,
                       "cannot differentiate %s: it reads itself through another Func", producer->name);
    }
    return network;
}

static bool is_influenced(const void *state, const Node *leaf)
{
    const Influence *influence = state;
    return leaf->type.kind != KIND_BOOL &&
           map_get(is_float(leaf->type) ? &influence->floats : &influence->bits, leaf_source(leaf));
}

/* Says whether that is news. */
static bool mark(Influence *influence, const wf_func *func, Type type)
{
    return map_add(arena_of(func->context), is_float(type) ? &influence->floats : &influence->bits, func);
}

static void mark_extern(Influence *influence, const Chain *chain, const wf_func *func)
{
    bool varies = false;
    EACH(scalar, func->external.scalars)
        varies |= chain_varies(chain, *scalar);
    EACH(input, func->external.inputs)
        varies |=
            map_get(&influence->floats, algorithm_func(*input)) || map_get(&influence->bits, algorithm_func(*input));
    for (int i = 0; varies && i < func->types.count; i++)
        mark(influence, func, func->types.at[i]);
}

Influence influence_of(const Network *network, const void *source)
{
    Influence influence = {0};
    wf_context *context = LAST(network->order)->context;
    Chain chain = {.context = context, .is_wanted = is_influenced, .state = &influence};
    map_add(arena_of(context), &influence.floats, source);
    EACH(func, network->order) {
        mark_extern(&influence, &chain, *func);
        /* An update may pass it from one element of a tuple to another. */
        for (bool is_news = !(*func)->is_state; is_news;) {
            is_news = false;
            EACH(definition, (*func)->definitions)
                EACH(value, definition->values)
                    is_news |= chain_varies(&chain, *value) && mark(&influence, *func, (*value)->type);
        }
    }
    return influence;
}
