/* A memoized Func is copied from the runtime's cache, under a key of all that its storage's contents depend on. */
#include "lowering/emit.h"

typedef struct Key {
    Plan *plan;
    const wf_func *memoized;
    Nodes words;
    Map seen;
} Key;

static void add_word(Key *key, const Node *value)
{
    Ir *ir = key->plan->ir;
    if (is_float(value->type))
        value = make_reinterpret(ir, with_kind(value->type, KIND_UINT), value);
    PUSH(key->plan->arena, key->words, make_cast(ir, TYPE_INT(64), value));
}

static void add_func(Key *key, const wf_func *func);

static bool add_leaf(void *state, const Node *node)
{
    Key *key = state;
    if (!map_add(key->plan->arena, &key->seen, node))
        return false;
    if (node->op == OP_CALL)
        add_func(key, node->info);
    else if (op_is(node->op, ARGUMENT))
        add_word(key, algebra_value(&key->plan->algebra, node));
    return true;
}

static void add_nodes(Key *key, const Nodes *nodes)
{
    EACH(node, *nodes)
        visit_nodes(key->plan->arena, *node, add_leaf, key);
}

static void add_func(Key *key, const wf_func *func)
{
    if (!map_add(key->plan->arena, &key->seen, func))
        return;
    if (func->kind == FUNC_INPUT)
        arena_fail(
            key->plan->arena, key->memoized->schedule.memoize.site, WF_ERROR_SCHEDULE,
            "the schedule memoizes %s, but it reads the input %s, which may change between runs; memoize only what "
            "depends on Params",
            key->memoized->name, func->name);
    add_nodes(key, &func->external.scalars);
    EACH(input, func->external.inputs)
        add_func(key, *input);
    EACH(stage, func->stages) {
        const Definition *definition = &(*stage)->definition;
        add_nodes(key, &definition->coordinates);
        add_nodes(key, &definition->values);
        add_nodes(key, &definition->predicates);
        EACH(span, definition->domain)
            add_nodes(key, &(Nodes){(const Node *[]){span->min, span->extent}, 2, 2});
    }
}

static const Node *cache_call(Plan *plan, const Producer *producer, int element, const char *name)
{
    Ir *ir = plan->ir;
    Key key = {.plan = plan, .memoized = producer->func};
    int position = 0;
    while (plan->program->funcs.at[position] != producer->func)
        position++;
    add_word(&key, make_index(ir, position));
    add_word(&key, make_index(ir, element));
    const Array *array = &producer->storage.arrays[element];
    for (int d = 0; d < producer->rank; d++) {
        add_word(&key, producer->wanted.dims[d].min);
        add_word(&key, producer->wanted.dims[d].max);
        add_word(&key, producer->storage.mins[d]);
        add_word(&key, array->strides[d]);
    }
    const Node *bytes =
        make_with(ir, OP_MUL, producer->storage.elements, type_bytes(buffer_of(array->pointers[0])->element));
    add_word(&key, bytes);
    add_func(&key, producer->func);
    return make_runtime(ir, TYPE_INT(32), name,
                        KIDS(make_slots(ir, key.words.at, key.words.count), make_index(ir, key.words.count),
                             array->pointers[0], bytes));
}

const Node *emit_recall(Plan *plan, const Producer *producer)
{
    Ir *ir = plan->ir;
    /* With nothing to compute there is no storage either, and a recall of no bytes is harmless. */
    Producer sized = *producer;
    sized.storage.elements = make_select(ir, producer->wanted.used, producer->storage.elements, make_index(ir, 0));
    const Node *miss = node_bool(ir, false);
    for (int i = 0; i < producer->func->types.count; i++)
        miss = make_or(ir, miss, make_with(ir, OP_EQ, cache_call(plan, &sized, i, "recall"), 0));
    return make_let(ir, producer->miss, miss);
}

const Node *emit_remember(Plan *plan, const Producer *producer)
{
    Ir *ir = plan->ir;
    Nodes statements = {0};
    for (int i = 0; i < producer->func->types.count; i++)
        PUSH(plan->arena, statements,
             make_op(ir, OP_CHECK, TYPE_VOID, 0, NULL, KIDS(cache_call(plan, producer, i, "remember"))));
    return make_if(ir, make_and(ir, producer->needed, producer->wanted.used),
                   make_block(ir, statements.at, statements.count));
}
