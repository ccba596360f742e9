/* Unrolls the loops that the schedule names, and small ones that are better off so.
 *
 * Of vectorized loops that nest, the widest makes the vectors and the others are unrolled around and within it, after
 * which neighbouring loads and stores join up again as shuffles. */
#include "ir/index.h"
#include "lowering/passes.h"

enum {
    SHORT_LOOP = 16,
    LARGEST_UNROLLED = 320, /* operations, over all the copies */
    COSTLY_OPERATION = 24,  /* what an elementary function counts as */
    LARGEST_GROUP = 8,
    MOST_GROUPED_PRODUCTS = 16,
    SHUFFLED_STEP = 4
};

typedef struct Unroller {
    Rewriter rewriter;
    struct Unroller *cold; /* the like one for rare paths */
    const Node *lane;      /* the counter of the vectorized loop around */
} Unroller;

static const Node *unroll_within(Rewriter *rewriter, const Node *node);

static Unroller *new_unroller(Ir *ir, const Node *lane, bool is_cold)
{
    Unroller *unroller = NEW(&ir->arena, Unroller);
    *unroller = (Unroller){.rewriter = {.ir = ir, .rule = unroll_within}, .lane = lane};
    unroller->cold = is_cold ? unroller : new_unroller(ir, lane, true);
    return unroller;
}

typedef struct Survey {
    Ir *ir;
    const Node *counter, *lane;
    int widest; /* vectorized loop */
    int operations;
    int products;
    bool has_loops, transposes;
} Survey;

/* Whether each lane's load steps on to its neighbour in memory, while the lanes themselves lie far apart. */
static bool walks_across_lanes(const Survey *survey, const Node *load)
{
    const Node *index = load->kids[1];
    if (!survey->lane || !(index->loops & loop_bit(survey->lane)) ||
        affine_in(survey->ir, index, survey->counter).factor != 1)
        return false;
    int64_t step = affine_in(survey->ir, index, survey->lane).factor;
    return !step || step > SHUFFLED_STEP || step < -SHUFFLED_STEP;
}

/* Whether the loop adds products of 16-bit values into one place, which processors do two at a time. */
static bool sums_products(const Survey *survey, const Node *store)
{
    const Node *sum = store->kids[2];
    if (!survey->lane || (store->kids[1]->loops & loop_bit(survey->counter)) || sum->op != OP_ADD ||
        !is_integer(sum->type) || sum->type.bits != 32)
        return false;
    for (int i = 0; i < 2; i++) {
        const Node *term = sum->kids[i]->op == OP_CAST ? sum->kids[i]->kids[0] : sum->kids[i];
        if (term->op == OP_MUL && range_fits(term->kids[0]->range, TYPE_INT(16)) &&
            range_fits(term->kids[1]->range, TYPE_INT(16)))
            return true;
    }
    return false;
}

static bool find_unknown(void *found, const Node *node)
{
    *(bool *)found |= node->op == OP_SYMBOL ||
                      (node->op == OP_COUNTER && (!loop_of(node)->is_reduction || !has_constant_bounds(node)));
    return true;
}

/* A condition that gives a stencil its shape, which unrolling decides. */
static bool is_outline(Ir *ir, const Node *condition)
{
    bool has_unknown = false;
    visit_nodes(&ir->arena, condition, find_unknown, &has_unknown);
    return !has_unknown;
}

/* The rest is an address, is shared by the copies, or folds to a constant in each. */
static bool is_work(const Survey *survey, const Node *node)
{
    bool stays_in_copies =
        survey->lane && (node->loops & loop_bit(survey->lane)) && (node->loops & loop_bit(survey->counter));
    return node->count && node->type.kind != KIND_INDEX && ((node->flags & HAS_READ) || stays_in_copies);
}

static bool survey_node(void *state, const Node *node)
{
    Survey *survey = state;
    if (is_loop(node, LOOP_VECTORIZED)) {
        survey->widest = loop_of(node)->most > survey->widest ? loop_of(node)->most : survey->widest;
        survey->lane = node->kids[0];
    } else {
        survey->has_loops |= node->op == OP_FOR || node->op == OP_CHECK || node->op == OP_KERNEL ||
                             (node->op == OP_IF && !is_outline(survey->ir, node->kids[0]));
    }
    if (node->op == OP_LOAD)
        survey->transposes |= walks_across_lanes(survey, node);
    if (node->op == OP_STORE)
        survey->products += sums_products(survey, node);
    bool counts = is_work(survey, node);
    survey->operations += op_is(node->op, ELEMENTARY) ? COSTLY_OPERATION : counts;
    return is_statement(node) || counts;
}

static Survey survey_loop(Unroller *unroller, const Node *counter, const Node *body)
{
    Survey survey = {.ir = unroller->rewriter.ir, .counter = counter, .lane = unroller->lane};
    visit_nodes(&survey.ir->arena, body, survey_node, &survey);
    return survey;
}

static const Node *copies_of(Rewriter *rewriter, const Node *counter, const Node *body, const Node *first,
                             int64_t count)
{
    Ir *ir = rewriter->ir;
    Nodes copies = {0};
    for (int64_t i = 0; i < count; i++)
        PUSH(&ir->arena, copies,
             rewrite_node(rewriter, substitute_node(ir, body, counter, make_with(ir, OP_ADD, first, i))));
    return make_block(ir, copies.at, copies.count);
}

/* A serial tail would index a thread's arrays by a variable, which takes them out of its registers. */
static const Node *guarded_copies(Rewriter *rewriter, const Node *loop)
{
    Ir *ir = rewriter->ir;
    const Node *old = loop->kids[0], *zero = make_index(ir, 0);
    const Node *counter = make_counter(ir, *loop_of(loop), zero, make_index(ir, loop_of(loop)->most - 1));
    const Node *body =
        make_if(ir, make_le(ir, counter, old->kids[1]), substitute_node(ir, loop->kids[1], old, counter));
    return copies_of(rewriter, counter, body, zero, loop_of(loop)->most);
}

static const Node *in_groups(Rewriter *rewriter, const Node *counter, const Node *body, int size)
{
    Ir *ir = rewriter->ir;
    const Node *first = counter->kids[0], *zero = make_index(ir, 0);
    const Node *groups = make_max(ir, make_with(ir, OP_DIV, counter_extent(ir, counter), size), zero);
    const Node *group = make_counter(ir, *loop_of(counter), zero, make_with(ir, OP_SUB, groups, 1));
    const Node *whole =
        copies_of(rewriter, counter, body, make_add(ir, first, make_with(ir, OP_MUL, group, size)), size);
    const Node *rest = make_add(ir, first, make_with(ir, OP_MUL, groups, size));
    const Node *last = is_const(rest) && is_const(counter->kids[1])
                           ? copies_of(rewriter, counter, body, rest, counter->kids[1]->value - rest->value + 1)
                           : remake_loop(ir, make_for(ir, counter, body), LOOP_SERIAL, rest, NULL);
    return make_block(ir, KIDS(make_for(ir, group, whole), last));
}

/* A short loop costs a branch that is often mispredicted. Unrolling also lets loads from columns become a
 * transposition, and products pair up. */
static const Node *unroll_if_better(Unroller *unroller, const Node *loop)
{
    Rewriter *rewriter = &unroller->rewriter;
    const Node *counter = loop->kids[0], *body = rewrite_node(rewriter, loop->kids[1]);
    Survey survey = survey_loop(unroller, counter, body);
    int64_t count = has_constant_bounds(counter) ? counter->kids[1]->value - counter->kids[0]->value + 1 : INT64_MAX;
    if (survey.has_loops || (body->flags & HAS_EFFECT))
        return make_for(rewriter->ir, counter, body);
    if (count <= SHORT_LOOP && count * survey.operations <= LARGEST_UNROLLED)
        return copies_of(rewriter, counter, body, counter->kids[0], count);
    int group = LARGEST_GROUP;
    while (group > 2 && group * survey.products > MOST_GROUPED_PRODUCTS)
        group /= 2;
    if ((survey.transposes || survey.products) && count > group && group * survey.operations <= LARGEST_UNROLLED &&
        !loop_of(loop)->on_device)
        return in_groups(rewriter, counter, body, group);
    return make_for(rewriter->ir, counter, body);
}

static const Node *unroll_branch(Unroller *unroller, const Node *branch)
{
    Rewriter *hot = &unroller->rewriter, *cold = &unroller->cold->rewriter;
    return make_branch(hot->ir, (Branch)branch->value, branch->kids[0],
                       rewrite_node(branch->value == BRANCH_RARELY ? cold : hot, branch->kids[1]),
                       rewrite_node(branch->value == BRANCH_USUALLY ? cold : hot, branch->kids[2]));
}

static const Node *unroll_within(Rewriter *rewriter, const Node *node)
{
    Unroller *unroller = (Unroller *)rewriter;
    Ir *ir = rewriter->ir;
    if (node->op == OP_IF)
        return unroll_branch(unroller, node);
    if (is_loop(node, LOOP_SERIAL) && unroller != unroller->cold)
        return unroll_if_better(unroller, node);
    if (node->op != OP_FOR || !is_fixed_length(node))
        return is_statement(node) ? rewrite_kids(rewriter, node) : node;
    const Node *counter = node->kids[0], *body = node->kids[1];
    if (!has_constant_bounds(counter) && loop_of(node)->on_device && loop_of(node)->kind == LOOP_UNROLLED)
        return guarded_copies(rewriter, node);
    if (!has_constant_bounds(counter))
        return rewrite_node(rewriter, whole_or_serial(ir, node));
    if (loop_of(node)->kind == LOOP_VECTORIZED && !unroller->lane &&
        survey_loop(unroller, counter, body).widest < loop_of(node)->most)
        return make_for(ir, counter,
                        rewrite_node(&new_unroller(ir, counter, unroller == unroller->cold)->rewriter, body));
    return copies_of(rewriter, counter, body, counter->kids[0], counter->kids[1]->value - counter->kids[0]->value + 1);
}

const Node *unroll_loops(Ir *ir, const Node *statement, const Target *target)
{
    (void)target;
    return rewrite_node(&new_unroller(ir, NULL, false)->rewriter, statement);
}
