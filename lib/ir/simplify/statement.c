#include "ir/simplify.h"

#include "ir/index.h"
#include "ir/node.h"
#include "ir/simplify/rules.h"

static const Node *flat_block(Ir *ir, const Proposal *proposal)
{
    bool nested = false;
    for (int i = 0; i < proposal->count; i++)
        nested |= proposal->kids[i]->op == OP_BLOCK;
    if (!nested)
        return proposal->count == 1 ? proposal->kids[0] : NULL;
    Nodes flat = {0};
    for (int i = 0; i < proposal->count; i++) {
        const Node *statement = proposal->kids[i];
        bool is_block = statement->op == OP_BLOCK;
        for (int k = 0; k < (is_block ? statement->count : 1); k++)
            PUSH(&ir->arena, flat, is_block ? statement->kids[k] : statement);
    }
    return make_block(ir, flat.at, flat.count);
}

static const Node *short_loop(Ir *ir, const Node *counter, const Node *body)
{
    const Node *first = counter->kids[0], *last = counter->kids[1];
    if (is_nothing(body))
        return body;
    if (counter->type.kind != KIND_INDEX || !is_at_most(last, first))
        return NULL;
    return make_if(ir, make_le(ir, first, last), substitute_node(ir, body, counter, first));
}

static const Node *known_branch(const Node *condition, const Node *then, const Node *otherwise)
{
    if (is_const(condition) || then == otherwise)
        return condition->value ? then : otherwise;
    return NULL;
}

const Node *simplify_statement(Ir *ir, const Proposal *proposal)
{
    const Node *const *kids = proposal->kids;
    switch (proposal->op) {
    case OP_BLOCK: return flat_block(ir, proposal);
    case OP_FOR: return short_loop(ir, kids[0], kids[1]);
    case OP_IF: return known_branch(kids[0], kids[1], kids[2]);
    case OP_ALLOCATE: return is_nothing(kids[2]) ? kids[2] : NULL;
    case OP_KERNEL:
    case OP_TASK: return is_nothing(kids[0]) ? kids[0] : NULL;
    default: return NULL;
    }
}

const Node *make_block(Ir *ir, const Node *const *statements, int count)
{
    return make_op(ir, OP_BLOCK, TYPE_VOID, 0, NULL, statements, count);
}

const Node *make_nothing(Ir *ir)
{
    return make_block(ir, NULL, 0);
}

const Node *make_branch(Ir *ir, Branch branch, const Node *condition, const Node *then, const Node *otherwise)
{
    return make_op(ir, OP_IF, TYPE_VOID, branch, NULL, KIDS(condition, then, otherwise));
}

const Node *make_if(Ir *ir, const Node *condition, const Node *then)
{
    return make_branch(ir, BRANCH_EITHER, condition, then, make_nothing(ir));
}

const Node *make_let(Ir *ir, const Node *symbol, const Node *value)
{
    return make_op(ir, OP_LET, TYPE_VOID, 0, NULL, KIDS(symbol, value));
}

const Node *make_counter(Ir *ir, Loop loop, const Node *first, const Node *last)
{
    if (loop.depth > MAX_LOOP_DEPTH)
        arena_fail(&ir->arena, loop.site, WF_ERROR_LIMIT,
                   "the schedule nests loop %s of %s deeper than the limit of %d", loop.name, loop.func,
                   MAX_LOOP_DEPTH);
    return node_make(ir, OP_COUNTER, first->type, 0, arena_copy(&ir->arena, &loop, 1, sizeof loop), KIDS(first, last));
}

const Node *make_for(Ir *ir, const Node *counter, const Node *body)
{
    return make_op(ir, OP_FOR, TYPE_VOID, 0, counter->info, KIDS(counter, body));
}

const Node *make_variable(Ir *ir, Type type, const char *name)
{
    return node_symbol(ir, type, (Symbol){.name = name, .kind = SYMBOL_VARIABLE});
}

const Node *make_pointer(Ir *ir, const Buffer *buffer)
{
    return node_symbol(ir, TYPE_POINTER, (Symbol){.name = buffer->name, .kind = SYMBOL_VARIABLE, .buffer = buffer});
}

const Node *make_allocate(Ir *ir, const Node *pointer, int64_t elements, const Node *body)
{
    return make_op(ir, OP_ALLOCATE, TYPE_VOID, 0, NULL, KIDS(pointer, make_index(ir, elements), body));
}

const Node *make_load(Ir *ir, const Node *pointer, const Node *index)
{
    return make_op(ir, OP_LOAD, with_lanes(buffer_of(pointer)->element, index->type.lanes), 0, NULL,
                   KIDS(pointer, index));
}

const Node *make_store(Ir *ir, const Node *pointer, const Node *index, const Node *value)
{
    return make_op(ir, OP_STORE, TYPE_VOID, STORE_PLAIN, NULL, KIDS(pointer, index, value));
}

const Node *make_address(Ir *ir, const Node *pointer, const Node *index)
{
    return make_op(ir, OP_ADDRESS, TYPE_POINTER, 0, NULL, KIDS(pointer, index));
}

const Node *make_slots(Ir *ir, const Node *const *values, int count)
{
    return make_op(ir, OP_SLOTS, TYPE_POINTER, 0, NULL, values, count);
}

const Node *make_runtime(Ir *ir, Type type, const char *name, const Node *const *arguments, int count)
{
    return make_op(ir, OP_RUNTIME, type, 0, node_string(ir, name)->info, arguments, count);
}

const Node *make_checked(Ir *ir, const char *name, const Node *const *arguments, int count)
{
    return make_op(ir, OP_CHECK, TYPE_VOID, 0, NULL, KIDS(make_runtime(ir, TYPE_INT(32), name, arguments, count)));
}

const Node *make_let_allocation(Ir *ir, const Node *pointer, const Node *call)
{
    const Node *failed = make_with(ir, OP_EQ, make_cast(ir, TYPE_UINT(64), pointer), 0);
    return make_block(
        ir, KIDS(make_let(ir, pointer, call),
                 make_branch(ir, BRANCH_RARELY, failed, make_checked(ir, "status", NULL, 0), make_nothing(ir))));
}

const Node *device_api(Ir *ir, const Target *target)
{
    return make_index(ir, target->gpu->api);
}
