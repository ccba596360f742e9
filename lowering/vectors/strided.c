/* Strided loads that lie side by side share dense loads, and strided stores that fill a span become one dense store. */
#include "lowering/vectors/widen.h"

enum { WIDEST_STRIDE = 64, NARROW_STRIDE = 4 };

/* The constant step of a load's or a store's ramp, or 0 if it is not worth shuffling. */
static int stride_of(const Node *access)
{
    const Node *index = access->op == OP_LOAD || access->op == OP_STORE ? access->kids[1] : NULL;
    if (!index || index->op != OP_RAMP || index->type.kind != KIND_INDEX || !is_const(index->kids[1]))
        return 0;
    /* What lies between the lanes may be in other threads. */
    if (buffer_of(access->kids[0])->memory == MEMORY_REGISTER)
        return 0;
    int64_t step = index->kids[1]->value;
    return step >= 2 && step <= WIDEST_STRIDE && step * index->type.lanes <= MAX_LANES ? (int)step : 0;
}

/* How far past `origin` the access starts, if they are alike and that is less than a stride either way. */
static bool offset_from(Ir *ir, const Node *origin, const Node *access, int *offset)
{
    int stride = stride_of(origin);
    if (access->op != origin->op || stride_of(access) != stride || access->kids[0] != origin->kids[0] ||
        access->kids[1]->type.lanes != origin->kids[1]->type.lanes)
        return false;
    const Node *distance = make_sub(ir, access->kids[1]->kids[0], origin->kids[1]->kids[0]);
    *offset = (int)distance->value;
    return is_const(distance) && distance->value > -stride && distance->value < stride;
}

/* Reads from the leader's first element to the last of the load `reach` past it, and not beyond. */
static void share_loads(Rewriter *replacer, const Node *leader, const Node *const *group, int reach)
{
    Ir *ir = replacer->ir;
    int stride = stride_of(leader), lanes = leader->type.lanes, span = reach + stride * (lanes - 1) + 1;
    int count = (span + lanes - 1) / lanes, overhang = count * lanes - span;
    const Node **pieces = NEW_ARRAY(&ir->arena, const Node *, count);
    if (buffer_of(leader->kids[0])->padded && overhang * type_bytes(leader->type) <= BUFFER_PADDING)
        overhang = 0;
    for (int i = 0; i < count; i++) {
        const Node *first =
            make_with(ir, OP_ADD, leader->kids[1]->kids[0], i * lanes - (i == count - 1 ? overhang : 0));
        pieces[i] =
            make_load(ir, leader->kids[0], index_ramp(ir, rewrite_node(replacer, first), make_index(ir, 1), lanes));
    }
    int *picks = NEW_ARRAY(&ir->arena, int, lanes);
    for (int offset = 0; offset <= reach; offset++) {
        for (int lane = 0; lane < lanes; lane++) {
            int element = offset + lane * stride;
            picks[lane] = element < (count - 1) * lanes ? element : element + overhang;
        }
        if (group[offset])
            rewrite_as(replacer, group[offset], node_shuffle(ir, pieces, count, picks, lanes));
    }
}

/* The ungrouped load of the same kind that starts furthest back, in steps of less than a stride. */
static const Node *leader_of(Ir *ir, const Node *load, const Nodes *strided)
{
    for (int i = 0, offset = 0; i < strided->count; i++) {
        if (strided->at[i] && offset_from(ir, load, strided->at[i], &offset) && offset < 0) {
            load = strided->at[i];
            i = -1;
        }
    }
    return load;
}

/* A load that strides backwards is the reverse of one that strides forwards. */
static const Node *turn_loads_forwards(Ir *ir, const Node *run)
{
    Nodes loads = collect_nodes(&ir->arena, run, OP_LOAD);
    Rewriter replacer = substitution(ir);
    EACH(load, loads) {
        const Node *index = (*load)->kids[1];
        int lanes = index->type.lanes;
        int64_t step = index->op == OP_RAMP && is_const(index->kids[1]) ? -index->kids[1]->value : 0;
        if (index->type.kind != KIND_INDEX || step <= NARROW_STRIDE || step > WIDEST_STRIDE)
            continue;
        const Node *lowest = make_with(ir, OP_SUB, rewrite_node(&replacer, index->kids[0]), step * (lanes - 1));
        const Node *forwards = make_load(ir, (*load)->kids[0], index_ramp(ir, lowest, make_index(ir, step), lanes));
        rewrite_as(&replacer, *load, pick_evenly(ir, &forwards, 1, lanes - 1, -1, lanes));
    }
    return replacer.done.count ? rewrite_node(&replacer, run) : run;
}

static const Node *combine_loads(Ir *ir, const Node *run)
{
    Nodes loads = collect_nodes(&ir->arena, run, OP_LOAD), strided = {0};
    EACH(load, loads)
        if (stride_of(*load))
            PUSH(&ir->arena, strided, *load);
    Rewriter replacer = substitution(ir);
    EACH(next, strided) {
        while (*next) {
            const Node *leader = leader_of(ir, *next, &strided), *group[WIDEST_STRIDE] = {0};
            int size = 0, reach = 0, offset = 0;
            EACH(load, strided) {
                if (!*load || !offset_from(ir, leader, *load, &offset))
                    continue;
                group[offset] = *load;
                *load = NULL;
                reach = offset > reach ? offset : reach;
                size++;
            }
            if (size > 1 && (stride_of(leader) <= NARROW_STRIDE || 2 * size >= stride_of(leader)))
                share_loads(&replacer, leader, group, reach);
        }
    }
    return replacer.done.count ? rewrite_node(&replacer, run) : run;
}

static bool reads_buffer(Ir *ir, const Node *node, const Buffer *buffer)
{
    Nodes loads = collect_nodes(&ir->arena, node, OP_LOAD);
    EACH(load, loads)
        if (buffer_of((*load)->kids[0]) == buffer)
            return true;
    return false;
}

/* One store for as many as the stride, if they fill its gaps and none reads what they write. */
static const Node *joined_store(Ir *ir, const Node *const *stores, int available)
{
    int stride = stride_of(stores[0]), offset = 0;
    if (!stride || stride > available)
        return NULL;
    const Node *leader = leader_of(ir, stores[0], &(Nodes){(const Node **)stores, stride, 0}),
               *values[WIDEST_STRIDE] = {0};
    for (int i = 0; i < stride; i++) {
        if (!offset_from(ir, leader, stores[i], &offset) || values[offset] ||
            reads_buffer(ir, stores[i], buffer_of(leader->kids[0])))
            return NULL;
        values[offset] = stores[i]->kids[2];
    }
    const Node *value = interleave_vectors(ir, values, stride);
    const Node *index = index_ramp(ir, leader->kids[1]->kids[0], make_index(ir, 1), value->type.lanes);
    return node_with_kids(ir, leader, (const Node *const[]){leader->kids[0], index, value});
}

static const Node *combine_run(Ir *ir, const Node *run, const Processor *processor)
{
    run = combine_loads(ir, turn_loads_forwards(ir, run));
    run = processor_has(processor, NATIVE_VECTORS) ? combine_gathers(ir, run) : run;
    Nodes statements = statements_of(&run), result = {0};
    for (int i = 0; i < statements.count;) {
        const Node *joined = joined_store(ir, statements.at + i, statements.count - i);
        PUSH(&ir->arena, result, joined ? joined : statements.at[i]);
        i += joined ? stride_of(statements.at[i]) : 1;
    }
    return make_block(ir, result.at, result.count);
}

const Node *combine_strided(Ir *ir, const Node *statement, const Target *target)
{
    return rewrite_runs(ir, statement, target, combine_run);
}
