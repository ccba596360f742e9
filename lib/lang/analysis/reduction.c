#include "lang/analysis.h"

#include <math.h>

typedef struct Update {
    Arena *arena;
    const wf_func *func;
    const Definition *definition;
    Map readers, strangers; /* the nodes that are known to read the Func, and not to */
    int element;            /* these are of the fold that is being tried */
    Op op;
    Map signs;
    bool takes_nan;
} Update;

static bool reads_self(Update *update, const Node *node)
{
    if (!(node->flags & HAS_CALL) || map_get(&update->strangers, node))
        return false;
    if (map_get(&update->readers, node))
        return true;
    bool reads = node->op == OP_CALL && node->info == update->func;
    for (int i = 0; i < node->count && !reads; i++)
        reads = reads_self(update, node->kids[i]);
    map_add(update->arena, reads ? &update->readers : &update->strangers, node);
    return reads;
}

/* The element whose old value the node is, at the point being written; or -1. */
static int old_element(const Update *update, const Node *node)
{
    if (node->op != OP_CALL || node->info != update->func)
        return -1;
    for (int dim = 0; dim < node->count; dim++)
        if (node->kids[dim] != update->definition->coordinates.at[dim])
            return -1;
    return (int)node->value;
}

/* The operand, of the last two, that a select, a min or a max may take in place of the old value; or -1. */
static int challenger_in(Update *update, const Node *node)
{
    if (node->op != OP_SELECT && node->op != OP_MIN && node->op != OP_MAX)
        return -1;
    for (int last = node->count - 1, i = last - 1; i <= last; i++)
        if (old_element(update, node->kids[2 * last - 1 - i]) == update->element && !reads_self(update, node->kids[i]))
            return i;
    return -1;
}

/* A select that takes `fresh` in place of an element's old value when `fresh` is the lesser, or the greater. */
typedef struct Contest {
    int element;
    Op op; /* MIN or MAX */
    bool is_strict, takes_nan;
    const Node *fresh;
} Contest;

/* Whether the node chooses between the current element's old value and a new one by such a comparison. */
static bool match_contest(Update *update, const Node *node, Contest *contest, const Node **taken)
{
    int challenger = node->op == OP_SELECT ? challenger_in(update, node) : -1;
    if (challenger < 0)
        return false;
    bool takes_when = challenger == 1;
    *taken = node->kids[challenger];
    const Node *test = node->kids[0];
    for (; test->op == OP_NOT || test->op == OP_LIKELY; test = test->kids[0])
        takes_when ^= test->op == OP_NOT;
    if (test->op != OP_LT && test->op != OP_LE && test->op != OP_GT && test->op != OP_GE)
        return false;
    bool fresh_first = old_element(update, test->kids[1]) >= 0, is_less = test->op == OP_LT || test->op == OP_LE;
    *contest = (Contest){.element = old_element(update, test->kids[fresh_first]),
                         .op = (is_less == fresh_first) == takes_when ? OP_MIN : OP_MAX,
                         .is_strict = (test->op == OP_LT || test->op == OP_GT) == takes_when,
                         .takes_nan = !takes_when,
                         .fresh = test->kids[!fresh_first]};
    return contest->element >= 0 && !reads_self(update, contest->fresh);
}

static const Node *without_widening(const Node *node, Type type)
{
    bool widens = node->op == OP_CAST && same_type(node->kids[0]->type, type);
    return widens ? node->kids[0] : NULL;
}

/* The operands of an unsigned saturating add that is spelled as a wider sum. */
static bool match_wide_add(const Node *node, const Node **operands)
{
    const Node *sum = node->op == OP_SATURATE ? node->kids[0] : NULL;
    if (!sum || (sum->op != OP_ADD && sum->op != OP_WIDENING_ADD) || !is_integer(sum->type) ||
        sum->type.bits <= node->type.bits)
        return false;
    for (int i = 0; i < 2; i++)
        operands[i] = sum->op == OP_ADD ? without_widening(sum->kids[i], node->type) : sum->kids[i];
    return operands[0] && operands[1] && same_type(operands[0]->type, node->type) &&
           same_type(operands[1]->type, node->type);
}

static int sign_of_old(Update *update, const Node *node);

static int sign_in_pair(Update *update, const Node *const *operands, int sign_of_second)
{
    bool first = reads_self(update, operands[0]);
    if (first == reads_self(update, operands[1]))
        return 0;
    update->takes_nan |= first;
    return first ? sign_of_old(update, operands[0]) : sign_of_second * sign_of_old(update, operands[1]);
}

static int find_sign(Update *update, const Node *node)
{
    const Node *operands[2];
    Contest contest;
    if (old_element(update, node) == update->element)
        return 1;
    if (node->op == update->op)
        return sign_in_pair(update, node->kids, 1);
    if (update->op == OP_ADD && node->op == OP_SUB)
        return sign_in_pair(update, node->kids, -1);
    if (update->op == OP_ADD && node->op == OP_NEG)
        return -sign_of_old(update, node->kids[0]);
    if (update->op == OP_SATURATING_ADD && match_wide_add(node, operands))
        return sign_in_pair(update, operands, 1);
    if (node->op == OP_LIKELY)
        return sign_of_old(update, node->kids[0]);
    if (match_contest(update, node, &contest, operands)) {
        update->takes_nan |= contest.takes_nan;
        return contest.element == update->element && contest.op == update->op && contest.fresh == operands[0];
    }
    if (node->op != OP_SELECT || reads_self(update, node->kids[0]))
        return 0;
    int sign = sign_of_old(update, node->kids[1]);
    return sign == sign_of_old(update, node->kids[2]) ? sign : 0;
}

/* 1 if the node folds values that do not read the Func into the old value, -1 if into its negation, and else 0. */
static int sign_of_old(Update *update, const Node *node)
{
    static const int signs[] = {-1, 0, 1};
    const int *known = map_get(&update->signs, node);
    if (!known) {
        known = &signs[find_sign(update, node) + 1];
        map_put(update->arena, &update->signs, node, known);
    }
    return *known;
}

bool op_folds(Op op, Type type)
{
    if (op == OP_SATURATING_ADD)
        return type.kind == KIND_UINT;
    if (op == OP_AND || op == OP_OR || op == OP_XOR)
        return !is_float(type);
    return op_is(op, ASSOCIATIVE) && (type.kind != KIND_BOOL || op == OP_MIN || op == OP_MAX);
}

static bool folds_by(Update *update, Op op)
{
    const Node *value = update->definition->values.at[update->element];
    update->op = op;
    update->signs = (Map){0};
    update->takes_nan = false;
    return op_folds(op, value->type) && sign_of_old(update, value) == 1;
}

/* A value that is just the old one is a sum. */
static bool find_plain_fold(Update *update, Fold *fold)
{
    bool found = folds_by(update, OP_ADD);
    for (Op op = 0; !found && op < OP_COUNT; op++)
        found = op_is(op, ASSOCIATIVE) && folds_by(update, op);
    fold->op = update->op;
    return found;
}

/* Whether the element becomes the winner of just that contest. */
static bool keeps_winner(Update *update, Contest contest)
{
    const Node *value = update->definition->values.at[contest.element], *taken = NULL;
    update->element = contest.element;
    Contest own;
    if (match_contest(update, value, &own, &taken))
        return own.element == contest.element && own.op == contest.op && own.fresh == contest.fresh &&
               taken == contest.fresh;
    return value->op == contest.op && (value->kids[0] == contest.fresh || value->kids[1] == contest.fresh) &&
           old_element(update, value->kids[value->kids[0] == contest.fresh]) == contest.element;
}

/* Were the last of equals to win, a part that saw nothing could not be told from one that saw the identity. */
static bool find_selection(Update *update, Fold *fold)
{
    Contest contest;
    const Node *taken = NULL;
    if (!match_contest(update, update->definition->values.at[update->element], &contest, &taken))
        return false;
    *fold = (Fold){OP_SELECT, contest.element};
    return contest.is_strict && keeps_winner(update, contest);
}

Reduction stage_reduction(Arena *arena, const wf_stage *stage)
{
    const Definition *definition = &stage->definition;
    Update update = {.arena = arena, .func = stage->func, .definition = definition};
    EACH(predicate, definition->predicates)
        if (reads_self(&update, *predicate))
            return (Reduction){0};
    EACH(coordinate, definition->coordinates)
        if (reads_self(&update, *coordinate))
            return (Reduction){0};

    Fold *folds = NEW_ARRAY(arena, Fold, definition->values.count);
    bool commutes = true;
    for (int i = 0; i < definition->values.count; i++) {
        update.element = i;
        if (definition->values.at[i]->flags & HAS_UNDEF)
            return (Reduction){0};
        if (!find_plain_fold(&update, &folds[i]) && !find_selection(&update, &folds[i]))
            return (Reduction){0};
        commutes &= folds[i].op != OP_SELECT;
    }
    return (Reduction){folds, commutes};
}

bool element_is_sum(Arena *arena, const wf_func *func, const Definition *definition, int element)
{
    return folds_by(&(Update){.arena = arena, .func = func, .definition = definition, .element = element}, OP_ADD);
}

Challenge element_challenge(Ir *ir, const wf_func *func, const Definition *definition, int element)
{
    Update update = {.arena = &ir->arena, .func = func, .definition = definition, .element = element};
    const Node *value = definition->values.at[element];
    if (!reads_self(&update, value))
        return (Challenge){value, NULL};
    int challenger = challenger_in(&update, value);
    if (challenger < 0)
        return (Challenge){0};
    const Node *test = value->op == OP_SELECT
                           ? value->kids[0]
                           : node_make(ir, value->op == OP_MIN ? OP_LT : OP_GT, TYPE_BOOL, 0, NULL, value->kids, 2);
    return (Challenge){value->kids[challenger],
                       challenger == value->count - 2 ? test : node_make(ir, OP_NOT, TYPE_BOOL, 0, NULL, &test, 1)};
}

static const Node *extreme(Ir *ir, Type type, bool highest)
{
    if (is_float(type))
        return node_float(ir, type, highest ? INFINITY : -INFINITY);
    uint64_t lowest = is_signed(type) ? (uint64_t)1 << (type.bits - 1) : 0;
    return node_int(ir, type, (int64_t)(highest ? ~lowest : lowest));
}

const Node *fold_identity(Ir *ir, Fold fold, Type type)
{
    switch (fold.op) {
    case OP_MUL: return node_int(ir, type, 1);
    case OP_AND: return node_int(ir, type, -1);
    case OP_MIN: return extreme(ir, type, true);
    case OP_MAX: return extreme(ir, type, false);
    default: return node_int(ir, type, 0);
    }
}

const Node *fold_apply(Ir *ir, const Fold *folds, int element, const Node *const *earlier, const Node *const *later)
{
    Fold fold = folds[element];
    Type type = earlier[element]->type;
    /* In this order, the earlier of equals stays. */
    if (fold.op == OP_MIN || fold.op == OP_MAX)
        return node_make(ir, fold.op, type, 0, NULL, KIDS(later[element], earlier[element]));
    if (fold.op != OP_SELECT)
        return node_make(ir, fold.op, type, 0, NULL, KIDS(earlier[element], later[element]));
    const Node *wins = node_make(ir, folds[fold.key].op == OP_MIN ? OP_LT : OP_GT, TYPE_BOOL, 0, NULL,
                                 KIDS(later[fold.key], earlier[fold.key]));
    return node_make(ir, OP_SELECT, type, 0, NULL, KIDS(wins, later[element], earlier[element]));
}

typedef struct TermFinder {
    Rewriter rewriter;
    Update update;
} TermFinder;

/* What a value folds in is what it would make of the identity. */
static const Node *find_term(Rewriter *rewriter, const Node *node)
{
    Update *update = &((TermFinder *)rewriter)->update;
    if (old_element(update, node) == 0)
        return fold_identity(rewriter->ir, (Fold){.op = update->op}, node->type);
    /* In a chain of minima or maxima, the identity is what stops a NaN. */
    bool stops_nan = is_float(node->type) && (update->op == OP_MIN || update->op == OP_MAX) &&
                     node != update->definition->values.at[0];
    Contest contest;
    const Node *term = NULL;
    for (int i = 0; !stops_nan && node->op == update->op && i < 2; i++)
        if (old_element(update, node->kids[i]) == 0)
            return node->kids[1 - i];
    if (!stops_nan && match_contest(update, node, &contest, &term))
        return term;
    return reads_self(update, node) ? rewrite_kids(rewriter, node) : node;
}

const Node *fold_regrouped(Ir *ir, const wf_func *func, const Definition *definition)
{
    const Node *value = definition->values.at[0];
    const Node *old =
        node_make(ir, OP_CALL, value->type, 0, func, definition->coordinates.at, definition->coordinates.count);
    TermFinder finder = {{ir, find_term, .verbatim = true},
                         {.arena = &ir->arena, .func = func, .definition = definition}};
    Fold fold = {0};
    if (!find_plain_fold(&finder.update, &fold))
        return value;
    const Node *term = rewrite_node(&finder.rewriter, value);
    bool ignores_nan = is_float(value->type) && (fold.op == OP_MIN || fold.op == OP_MAX) && !finder.update.takes_nan;
    return node_make(ir, fold.op, value->type, 0, NULL, KIDS(ignores_nan ? term : old, ignores_nan ? old : term));
}
