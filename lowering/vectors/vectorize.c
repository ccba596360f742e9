/* Replaces vectorized loops by statements on vectors. A statement that has no vector form runs lane by lane, and if
 * even that will not do, the whole loop stays serial. */
#include "ir/index.h"
#include "lang/analysis.h"
#include "lowering/passes.h"
#include "lowering/vectors/widen.h"

enum { MOST_PHASES = 4 };

typedef struct Vectorizer {
    Widener widener;
    Widener phases[MOST_PHASES + 1]; /* over every k-th lane */
    const Target *target;
    Map local; /* pointers allocated inside the loop */
    bool has_live_vectors;
    bool failed;
} Vectorizer;

static const Node *widen_statement(Vectorizer *vectorizer, const Node *statement, const Node *mask);

static const Node *lane_by_lane(Vectorizer *vectorizer, const Node *statement, const Node *mask)
{
    Ir *ir = vectorizer->widener.ir;
    const Node *counter = vectorizer->widener.counter;
    vectorizer->failed |= mask || vectorizer->has_live_vectors;
    return remake_loop(ir, node_make(ir, OP_FOR, TYPE_VOID, 0, counter->info, KIDS(counter, statement)), LOOP_SERIAL,
                       NULL, NULL);
}

typedef struct PhaseSearch {
    const Widener *widener;
    bool in_condition;
    int phases;
} PhaseSearch;

static bool find_phases(void *state, const Node *node)
{
    PhaseSearch *search = state;
    Ir *ir = search->widener->ir;
    const Node *counter = search->widener->counter;
    if (search->phases || !(node->loops & loop_bit(counter)) || node->op == OP_LOAD)
        return false;
    if (node->op == OP_SELECT && !search->in_condition) {
        PhaseSearch inner = {search->widener, true, 0};
        visit_nodes(&ir->arena, node->kids[0], find_phases, &inner);
        search->phases = inner.phases;
    } else if (search->in_condition && node->op == OP_MOD && node->type.kind == KIND_INDEX && is_const(node->kids[1])) {
        int64_t k = node->kids[1]->value;
        if (k <= MOST_PHASES && search->widener->lanes % k == 0 && search->widener->lanes > k &&
            is_const(substitute_node(ir, node, counter, make_index(ir, 0))))
            search->phases = (int)k;
    }
    return true;
}

/* A value that selects by x % k is computed apart for each remainder, so that no lane computes both arms. */
static const Node *widen_by_phase(Vectorizer *vectorizer, const Node *value)
{
    Widener *widener = &vectorizer->widener;
    Ir *ir = widener->ir;
    PhaseSearch search = {.widener = widener};
    if (!widener->has_symbols)
        visit_nodes(&ir->arena, value, find_phases, &search);
    int k = search.phases;
    if (!k)
        return widen_value(widener, value);
    Widener *narrow = &vectorizer->phases[k];
    if (!narrow->counter)
        *narrow = widener_for(ir, make_counter(ir, *loop_of(widener->counter), make_index(ir, 0),
                                               make_index(ir, widener->lanes / k - 1)));
    const Node *parts[MOST_PHASES];
    for (int phase = 0; phase < k; phase++) {
        const Node *lane = make_with(ir, OP_ADD, make_with(ir, OP_MUL, narrow->counter, k), phase);
        parts[phase] = widen_value(narrow, substitute_node(ir, value, widener->counter, lane));
    }
    return interleave_vectors(ir, parts, k);
}

/* All lanes update one element, so they are combined first. */
static const Node *widen_reduction(Vectorizer *vectorizer, const Node *statement, const Node *mask)
{
    Widener *widener = &vectorizer->widener;
    Ir *ir = widener->ir;
    const Node *pointer = statement->kids[0], *index = statement->kids[1];
    FoldStep step = regroupable_step(ir, statement, vectorizer->target);
    if (!step.part || differs_by_lane(widener, index)) {
        vectorizer->failed = true;
        return statement;
    }
    const Node *lanes = widen_value(widener, step.part);
    lanes = mask ? make_select(ir, mask, lanes, fold_identity(ir, (Fold){.op = step.op}, lanes->type)) : lanes;
    const Node *kids[] = {pointer, index, step.old, NULL};
    kids[statement->count - 1] =
        make_binary(ir, step.op, step.old, make_op(ir, OP_REDUCE, step.old->type, step.op, NULL, KIDS(lanes)));
    return node_with_kids(ir, statement, kids);
}

/* Each lane has its element to itself, so one that is masked off may write back what is there. */
static const Node *widen_store(Vectorizer *vectorizer, const Node *store, const Node *mask)
{
    Widener *widener = &vectorizer->widener;
    Ir *ir = widener->ir;
    const Node *pointer = store->kids[0];
    if (loop_of(widener->counter)->lanes_collide && !map_get(&vectorizer->local, pointer) &&
        !buffer_of(pointer)->per_lane)
        return widen_reduction(vectorizer, store, mask);
    if (store->op == OP_ATOMIC || !differs_by_lane(widener, store->kids[1]))
        return lane_by_lane(vectorizer, store, mask);
    const Node *index = widen_address(widener, pointer, store->kids[1]),
               *value = widen_by_phase(vectorizer, store->kids[2]);
    if (mask)
        value = make_select(ir, mask, value, make_load(ir, pointer, index));
    return make_op(ir, OP_STORE, TYPE_VOID, index->op == OP_RAMP ? store->value : STORE_PLAIN, NULL,
                   KIDS(pointer, index, value));
}

static const Node *across_lanes(Widener *widener, Op op, const Node *condition)
{
    return make_op(widener->ir, OP_REDUCE, TYPE_BOOL, op, NULL, KIDS(widen_value(widener, condition)));
}

/* A condition on coordinates may be what keeps loads in bounds. One on data is not, so it can be a mask. */
static const Node *widen_branch(Vectorizer *vectorizer, const Node *branch, const Node *mask)
{
    Widener *widener = &vectorizer->widener;
    Ir *ir = widener->ir;
    const Node *condition = branch->kids[0], *nothing = make_nothing(ir);
    if (!differs_by_lane(widener, condition))
        return make_branch(ir, (Branch)branch->value, condition, widen_statement(vectorizer, branch->kids[1], mask),
                           widen_statement(vectorizer, branch->kids[2], mask));
    if (branch->value == BRANCH_RARELY && !(condition->flags & HAS_EFFECT))
        return make_branch(ir, BRANCH_RARELY, across_lanes(widener, OP_OR, condition),
                           lane_by_lane(vectorizer, branch, mask), nothing);
    if ((branch->flags & HAS_EFFECT) || !is_nothing(branch->kids[2]))
        return lane_by_lane(vectorizer, branch, mask);
    if (mask || vectorizer->has_live_vectors || (condition->flags & HAS_READ)) {
        const Node *symbol = make_variable(ir, with_lanes(TYPE_BOOL, widener->lanes), "mask");
        const Node *lanes =
            mask ? make_and(ir, mask, widen_value(widener, condition)) : widen_value(widener, condition);
        return make_block(ir, KIDS(make_let(ir, symbol, lanes), widen_statement(vectorizer, branch->kids[1], symbol)));
    }
    Scope lanes = {.ir = ir, .loops = loop_bit(widener->counter)};
    const Node *all = must_hold(&lanes, condition);
    all = is_value(all, false) ? across_lanes(widener, OP_AND, condition) : all;
    return make_branch(ir, BRANCH_USUALLY, all, widen_statement(vectorizer, branch->kids[1], NULL),
                       lane_by_lane(vectorizer, branch, NULL));
}

static const Node *widen_let(Vectorizer *vectorizer, const Node *let)
{
    Widener *widener = &vectorizer->widener;
    Ir *ir = widener->ir;
    const Node *old = let->kids[0], *value = widen_value(widener, let->kids[1]),
               *symbol = map_get(&widener->values, old);
    if (!symbol)
        symbol = make_variable(ir, value->type, symbol_of(old)->name);
    map_put(&ir->arena, &widener->values, old, symbol);
    widener->has_symbols = vectorizer->has_live_vectors = true;
    return make_let(ir, symbol, value);
}

static const Node *widen_parts(Vectorizer *vectorizer, const Node *statement, const Node *mask)
{
    Ir *ir = vectorizer->widener.ir;
    const Node **kids = NEW_ARRAY(&ir->arena, const Node *, statement->count);
    bool had_live_vectors = vectorizer->has_live_vectors;
    for (int i = 0; i < statement->count; i++)
        kids[i] = is_statement(statement->kids[i]) ? widen_statement(vectorizer, statement->kids[i], mask)
                                                   : statement->kids[i];
    vectorizer->has_live_vectors = had_live_vectors;
    return make_op(ir, statement->op, TYPE_VOID, statement->value, statement->info, kids, statement->count);
}

static const Node *widen_statement(Vectorizer *vectorizer, const Node *statement, const Node *mask)
{
    Widener *widener = &vectorizer->widener;
    switch (statement->op) {
    case OP_STORE:
    case OP_ATOMIC: return widen_store(vectorizer, statement, mask);
    case OP_IF: return widen_branch(vectorizer, statement, mask);
    case OP_LET: return widen_let(vectorizer, statement);
    case OP_PREFETCH: return substitute_node(widener->ir, statement, widener->counter, make_index(widener->ir, 0));
    case OP_CHECK: return lane_by_lane(vectorizer, statement, mask);
    case OP_FOR:
        if (differs_by_lane(widener, statement->kids[0]))
            return lane_by_lane(vectorizer, statement, mask);
        return widen_parts(vectorizer, statement, mask);
    default: return widen_parts(vectorizer, statement, mask);
    }
}

/* Gives each lane its own elements of what is allocated inside the loop, with the lanes innermost. */
typedef struct Spreader {
    Rewriter rewriter;
    Vectorizer *vectorizer;
} Spreader;

static bool needs_serial_loop(const Node *node)
{
    return node->op == OP_FORK || node->op == OP_KERNEL || is_loop(node, LOOP_PARALLEL) ||
           (node->op == OP_LET && (node->kids[1]->flags & HAS_EFFECT));
}

static const Node *spread(Rewriter *rewriter, const Node *node)
{
    Vectorizer *vectorizer = ((Spreader *)rewriter)->vectorizer;
    Ir *ir = rewriter->ir;
    int lanes = vectorizer->widener.lanes;
    vectorizer->failed |= needs_serial_loop(node) ||
                          (node->op == OP_EXTERN_BOUND && (node->loops & loop_bit(vectorizer->widener.counter)));
    if (node->op == OP_PREFETCH || !(node->flags & (HAS_READ | HAS_EXTERN) || is_statement(node)))
        return node;
    vectorizer->failed |=
        node->op == OP_ADDRESS || (node->op == OP_ALLOCATE && differs_by_lane(&vectorizer->widener, node->kids[1]));
    if (node->op == OP_ALLOCATE)
        map_add(&ir->arena, &vectorizer->local, node->kids[0]);
    node = rewrite_kids(rewriter, node);
    bool addresses = node->op == OP_LOAD || node->op == OP_STORE || node->op == OP_ATOMIC || node->op == OP_ALLOCATE;
    if (!addresses || !map_get(&vectorizer->local, node->kids[0]))
        return node;
    const Node *first = make_with(ir, OP_MUL, node->kids[1], lanes);
    return with_operand(ir, node, 1,
                        node->op == OP_ALLOCATE ? first : make_add(ir, first, vectorizer->widener.counter));
}

static const Node *vectorize(Ir *ir, const Node *loop, const Node *body, const Target *target)
{
    Vectorizer vectorizer = {.widener = widener_for(ir, loop->kids[0]), .target = target};
    Spreader spreader = {{.ir = ir, .rule = spread, .verbatim = true}, &vectorizer};
    body = rewrite_node(&spreader.rewriter, body);
    body = vectorizer.failed ? NULL : widen_statement(&vectorizer, body, NULL);
    return vectorizer.failed ? remake_loop(ir, loop, LOOP_SERIAL, NULL, NULL) : body;
}

static const Node *vectorize_within(Rewriter *rewriter, const Node *node)
{
    Ir *ir = rewriter->ir;
    const Target *target = ((TargetRewriter *)rewriter)->target;
    if (!is_statement(node))
        return node;
    if (!is_loop(node, LOOP_VECTORIZED))
        return rewrite_kids(rewriter, node);
    const Node *general = vectorize(ir, node, node->kids[1], target);
    WithinBlock block = within_block(ir, node);
    return block.body
               ? make_branch(ir, BRANCH_EITHER, block.condition, vectorize(ir, node, block.body, target), general)
               : general;
}

const Node *vectorize_loops(Ir *ir, const Node *statement, const Target *target)
{
    TargetRewriter finder = {{.ir = ir, .rule = vectorize_within}, target};
    return rewrite_node(&finder.rewriter, statement);
}
