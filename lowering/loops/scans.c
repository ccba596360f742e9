/* A scan reads what its last iteration stored. That value goes on in a register, which spares the wait for the store,
 * and a gather too where the lanes lie apart. */
#include "lowering/passes.h"

enum { MOST_CARRIED = 64 };

/* A serial loop around fixed-length loops over pure Vars, whose iterations touch no element in common. */
typedef struct Scan {
    Ir *ir;
    const Node *counter;
    Nodes inner;      /* loops, outermost first */
    const Node *run;  /* inside them all */
    const Node *slot; /* numbers their iterations */
    int64_t slots;
} Scan;

static bool is_lane_loop(const Scan *scan, const Node *node)
{
    return node->op == OP_FOR && is_fixed_length(node) && loop_of(node)->any_order &&
           is_value(node->kids[0]->kids[0], 0) && !(node->kids[0]->loops & loop_bit(scan->counter)) &&
           scan->slots * loop_of(node)->most <= MOST_CARRIED;
}

/* Vectorized loops take the lowest places, so that their slots are dense. */
static void number_slots(Scan *scan, LoopKind kind)
{
    EACH(loop, scan->inner)
        if (loop_of(*loop)->kind == kind)
            scan->slot =
                make_add(scan->ir, make_with(scan->ir, OP_MUL, scan->slot, loop_of(*loop)->most), (*loop)->kids[0]);
}

static bool read_scan(Scan *scan, const Node *loop)
{
    scan->counter = loop->kids[0];
    scan->slot = make_index(scan->ir, 0);
    for (scan->run = loop->kids[1]; is_lane_loop(scan, scan->run); scan->run = scan->run->kids[1]) {
        PUSH(&scan->ir->arena, scan->inner, scan->run);
        scan->slots *= loop_of(scan->run)->most;
    }
    number_slots(scan, LOOP_UNROLLED);
    number_slots(scan, LOOP_VECTORIZED);
    Nodes statements = statements_of(&scan->run);
    EACH(statement, statements)
        if ((*statement)->op != OP_STORE && (*statement)->op != OP_LET)
            return false;
    return !(scan->run->flags & HAS_EFFECT);
}

static const Node *in_lanes(const Scan *scan, const Node *body)
{
    for (int i = scan->inner.count - 1; i >= 0; i--)
        body = make_for(scan->ir, scan->inner.at[i]->kids[0], body);
    return body;
}

/* A tuple's index is held in a LET. */
static const Node *index_of(Ir *ir, Nodes statements, const Node *store)
{
    const Node *index = store->kids[1];
    EACH(statement, statements)
        if ((*statement)->op == OP_LET)
            index = substitute_node(ir, index, (*statement)->kids[0], (*statement)->kids[1]);
    return index;
}

/* The load of what the store wrote an iteration ago, if it is the only store to its buffer. */
static const Node *previous_value(const Scan *scan, Nodes statements, const Node *store)
{
    Ir *ir = scan->ir;
    if (store->op != OP_STORE)
        return NULL;
    EACH(other, statements)
        if (*other != store && (*other)->op == OP_STORE && buffer_of((*other)->kids[0]) == buffer_of(store->kids[0]))
            return NULL;
    const Node *index = index_of(ir, statements, store);
    if ((index->flags & HAS_READ) || !(index->loops & loop_bit(scan->counter)))
        return NULL;
    return make_load(ir, store->kids[0],
                     substitute_node(ir, index, scan->counter, make_with(ir, OP_SUB, scan->counter, 1)));
}

static const Node *new_carrier(const Scan *scan, const Buffer *source)
{
    Buffer *buffer = NEW(&scan->ir->arena, Buffer);
    *buffer = (Buffer){.name = "carried",
                       .func = source->func,
                       .element = source->element,
                       .memory = MEMORY_STACK,
                       .alignment = BUFFER_ALIGNMENT,
                       .small = true,
                       .exact = source->exact,
                       .values = source->values,
                       .site = source->site};
    return make_pointer(scan->ir, buffer);
}

static const Node *carry_within(Rewriter *rewriter, const Node *node)
{
    Ir *ir = rewriter->ir;
    if (!is_statement(node) || node->op == OP_KERNEL || is_rare_branch(node) || is_loop(node, LOOP_VECTORIZED))
        return node;
    Scan scan = {.ir = ir, .slots = 1};
    if (!is_loop(node, LOOP_SERIAL) || !loop_of(node)->is_reduction || !read_scan(&scan, node))
        return rewrite_kids(rewriter, node);

    Nodes statements = statements_of(&scan.run), body = {0}, starts = {0}, carriers = {0};
    EACH(statement, statements) {
        PUSH(&ir->arena, body, *statement);
        const Node *previous = previous_value(&scan, statements, *statement);
        if (!previous || !node_contains(&ir->arena, make_block(ir, body.at, body.count), previous))
            continue;
        const Node *carrier = new_carrier(&scan, buffer_of(previous->kids[0]));
        const Node *carried = make_load(ir, carrier, scan.slot);
        EACH(earlier, body)
            *earlier = substitute_node(ir, *earlier, previous, carried);
        const Node *store = LAST(body);
        LAST(body) = make_store(ir, carrier, scan.slot, store->kids[2]);
        PUSH(&ir->arena, body, with_operand(ir, store, 2, carried));
        PUSH(&ir->arena, starts,
             make_store(ir, carrier, scan.slot, substitute_node(ir, previous, scan.counter, scan.counter->kids[0])));
        PUSH(&ir->arena, carriers, carrier);
    }
    if (!carriers.count)
        return node;
    const Node *result =
        make_block(ir, KIDS(in_lanes(&scan, make_block(ir, starts.at, starts.count)),
                            make_for(ir, scan.counter, in_lanes(&scan, make_block(ir, body.at, body.count)))));
    EACH(carrier, carriers)
        result = make_allocate(ir, *carrier, scan.slots, result);
    return make_if(ir, make_le(ir, scan.counter->kids[0], scan.counter->kids[1]), result);
}

const Node *carry_scans(Ir *ir, const Node *statement, const Target *target)
{
    (void)target;
    return rewrite_node(&(Rewriter){.ir = ir, .rule = carry_within}, statement);
}
