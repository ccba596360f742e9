/* The liberties that the language allows with floats. A plain subtraction stays where it was written, because that is
 * where digits cancel; f16 has too few of them to take any liberty with. */
#include "lowering/arithmetic.h"

#include <math.h>

/* How many additions or FMAs may wait on one another before a sum is split. */
enum { LONGEST_CHAIN = 6 };

typedef struct Relaxer {
    Rewriter rewriter;
    bool fused; /* FMA rounds once */
    Map seen, shared;
    Map frozen;         /* must keep its value exactly */
    Map truncated;      /* is rounded to a whole number, which would magnify a last digit's error */
    const Node *access; /* the STORE or ATOMIC being rewritten */
} Relaxer;

static void freeze(Relaxer *relaxer, const Node *node)
{
    if ((node->flags & HAS_FLOAT) && map_add(&relaxer->rewriter.ir->arena, &relaxer->frozen, node))
        for (int i = 0; i < node->count; i++)
            freeze(relaxer, node->kids[i]);
}

/* Whether it is is_nan or is_inf, as spell_out writes them. */
static bool tests_class(const Node *node)
{
    if ((node->op != OP_EQ && node->op != OP_NE) || !is_float(node->kids[0]->type))
        return false;
    return node->kids[0] == node->kids[1] || (is_const(node->kids[1]) && isinf(node->kids[1]->real));
}

static bool truncates(const Node *node)
{
    return node->op == OP_FLOOR || node->op == OP_CEIL || node->op == OP_TRUNC ||
           ((node->op == OP_CAST || node->op == OP_SATURATE) && !is_float(node->type));
}

static void survey(Relaxer *relaxer, const Node *node)
{
    Arena *arena = &relaxer->rewriter.ir->arena;
    if (!(node->flags & HAS_FLOAT))
        return;
    if (!map_add(arena, &relaxer->seen, node)) {
        map_add(arena, &relaxer->shared, node);
        return;
    }
    if (node->op == OP_LOAD || node->op == OP_STORE || node->op == OP_ATOMIC || node->op == OP_ADDRESS)
        freeze(relaxer, node->kids[1]);
    if (tests_class(node) || node->op == OP_COUNTER)
        freeze(relaxer, node);
    if (truncates(node))
        map_add(arena, &relaxer->truncated, node->kids[0]);
    for (int i = 0; i < node->count; i++)
        survey(relaxer, node->kids[i]);
}

/* Whether it may dissolve into its only user. */
static bool is_loose(const Relaxer *relaxer, const Node *node)
{
    return !map_get(&relaxer->shared, node) && !map_get(&relaxer->frozen, node);
}

/* Whether it will be computed outside the innermost loop. */
static bool is_steady(const Relaxer *relaxer, const Node *node)
{
    uint64_t loops = relaxer->access ? relaxer->access->loops : 0;
    return !(node->flags & HAS_READ) && (!node->loops || bit_length(node->loops) < bit_length(loops));
}

static bool is_accumulator(const Relaxer *relaxer, const Node *node)
{
    const Node *access = relaxer->access;
    return access && (node->op == OP_LOAD ? node->kids[0] == access->kids[0]
                                          : access->op == OP_ATOMIC && node == access->kids[2]);
}

/* The constant, if it has all the type's digits. */
static const Node *normal_constant(Ir *ir, Type type, double value)
{
    return (type.bits == 32 ? isnormal((float)value) : isnormal(value)) ? node_float(ir, type, value) : NULL;
}

/* value * weight, or the value alone. Of two factors, the weight is the steadier. */
typedef struct Term {
    const Node *value, *weight;
    bool negated;
} Term;

typedef VEC(Term) Terms;

static int steadiness(const Relaxer *relaxer, const Node *node)
{
    return 4 * is_const(node) + 2 * is_steady(relaxer, node) + is_uniform(node);
}

/* The factors as written, with no weight unless the node is a product, or may become one. */
static Term factors_of(const Relaxer *relaxer, const Node *node)
{
    if (node->op != OP_MUL && node->op != OP_DIV)
        return (Term){.value = node};
    const Node *a = node->kids[0], *b = node->kids[1];
    if (node->op == OP_MUL)
        return steadiness(relaxer, a) > steadiness(relaxer, b) ? (Term){b, a, false} : (Term){a, b, false};
    const Node *inverse = is_const(b) ? normal_constant(relaxer->rewriter.ir, b->type, 1 / b->real) : NULL;
    if (!inverse || (map_get(&relaxer->truncated, node) && fabs(frexp(b->real, &(int){0})) != 0.5))
        return (Term){.value = node};
    return (Term){a, inverse, false};
}

/* Whether a sum can take it as an FMA. One that is steady costs nothing as it is. */
static bool is_fusable(const Relaxer *relaxer, const Node *node)
{
    return is_loose(relaxer, node) && !is_steady(relaxer, node) && factors_of(relaxer, node).weight;
}

/* Whether the operands of a node are terms of the sum that it is in. */
static bool joins_terms(const Relaxer *relaxer, const Node *node)
{
    return node->op == OP_ADD ||
           (node->op == OP_SUB && (is_fusable(relaxer, node->kids[0]) || is_fusable(relaxer, node->kids[1])));
}

/* Lists the terms as they were written. */
static void gather(Relaxer *relaxer, Terms *terms, const Node *sum, bool negated)
{
    for (int i = 0; i < 2; i++) {
        const Node *kid = sum->kids[i];
        negated ^= i == 1 && sum->op == OP_SUB;
        /* Of a subtracted sum, the total is what cancels. */
        if (!negated && is_loose(relaxer, kid) && !is_steady(relaxer, kid) && joins_terms(relaxer, kid)) {
            gather(relaxer, terms, kid, negated);
            continue;
        }
        Term term = is_fusable(relaxer, kid) ? factors_of(relaxer, kid) : (Term){.value = kid};
        term.negated = negated;
        PUSH(&relaxer->rewriter.ir->arena, *terms, term);
    }
}

static const Node *signed_by(Ir *ir, bool negated, const Node *a)
{
    return negated ? make_unary(ir, OP_NEG, a) : a;
}

/* Null stands for nothing so far. */
static const Node *add_term(Ir *ir, const Node *total, Term term)
{
    if (term.weight) {
        const Node *weight = signed_by(ir, term.negated, term.weight);
        return total ? make_ternary(ir, OP_FMA, term.value, weight, total) : make_mul(ir, term.value, weight);
    }
    return total ? make_binary(ir, term.negated ? OP_SUB : OP_ADD, total, term.value)
                 : signed_by(ir, term.negated, term.value);
}

static const Node *add_terms(Ir *ir, const Node *total, const Term *terms, int count)
{
    if (count > LONGEST_CHAIN) {
        const Node *first = add_terms(ir, total, terms, count / 2);
        return make_add(ir, first, add_terms(ir, NULL, terms + count / 2, count - count / 2));
    }
    for (int i = 0; i < count; i++)
        total = add_term(ir, total, terms[i]);
    return total;
}

/* a * w + b * w becomes (a + b) * w, which is as few operations with FMA, and fewer without. */
static Terms factor_weights(Ir *ir, Terms products)
{
    Map by_weight = {0};
    VEC(Terms *) groups = {0};
    EACH(term, products) {
        Terms *group = is_const(term->weight) ? map_get(&by_weight, term->weight) : NULL;
        if (!group) {
            group = NEW(&ir->arena, Terms);
            map_put(&ir->arena, &by_weight, term->weight, group);
            PUSH(&ir->arena, groups, group);
        }
        PUSH(&ir->arena, *group, *term);
    }
    Terms factored = {0};
    EACH(group, groups) {
        Term first = (*group)->at[0];
        EACH(term, **group)
            *term = (Term){.value = term->value, .negated = term->negated != first.negated};
        first.value = add_terms(ir, NULL, (*group)->at, (*group)->count);
        PUSH(&ir->arena, factored, first);
    }
    return factored;
}

/* Steady terms come first, so that their total is hoisted. What the last iteration stored comes last, so that the next
 * waits for one operation only. */
static const Node *build_sum(Relaxer *relaxer, Terms terms)
{
    Ir *ir = relaxer->rewriter.ir;
    const Node *steady = NULL;
    Terms plain = {0}, products = {0};
    Term carried = {0};
    EACH(written, terms) {
        Term term = {rewrite_node(&relaxer->rewriter, written->value),
                     written->weight ? rewrite_node(&relaxer->rewriter, written->weight) : NULL, written->negated};
        if (!carried.value && is_accumulator(relaxer, term.value))
            carried = term;
        else if (term.weight)
            PUSH(&ir->arena, products, term);
        else if (is_steady(relaxer, term.value))
            steady = add_term(ir, steady, term);
        else
            PUSH(&ir->arena, plain, term);
    }
    products = factor_weights(ir, products);
    const Node *total = add_terms(ir, NULL, plain.at, plain.count);
    total = steady ? add_term(ir, total, (Term){.value = steady}) : total;
    if (carried.value && !carried.weight && !total && products.count == 1)
        return add_term(ir, add_term(ir, NULL, carried), products.at[0]);
    total = add_terms(ir, total, products.at, products.count);
    return carried.value ? add_term(ir, total, carried) : total;
}

/* a * (1 - w) + b * w, with a weight that changes, as (a - a * w) + b * w: two FMAs, and still exact at both ends. */
static const Node *relax_lerp(Relaxer *relaxer, const Node *sum)
{
    const Node *left = sum->kids[0], *right = sum->kids[1];
    if (sum->op != OP_ADD || left->op != OP_MUL || right->op != OP_MUL || !is_loose(relaxer, left) ||
        !is_loose(relaxer, right))
        return NULL;
    const Node *rest = left->kids[1];
    if (rest->op != OP_SUB || !is_const(rest->kids[0]) || rest->kids[0]->real != 1 || rest->kids[1] != right->kids[1] ||
        is_steady(relaxer, rest))
        return NULL;
    Rewriter *rewriter = &relaxer->rewriter;
    const Node *a = rewrite_node(rewriter, left->kids[0]), *weight = rewrite_node(rewriter, right->kids[1]);
    const Node *of_a = add_term(rewriter->ir, a, (Term){a, weight, true});
    return add_term(rewriter->ir, of_a, (Term){rewrite_node(rewriter, right->kids[0]), weight, false});
}

/* (x * c) * k as x * (c * k), and likewise for a sum of such products. */
static const Node *absorb_constant(Relaxer *relaxer, const Node *value, const Node *constant)
{
    Ir *ir = relaxer->rewriter.ir;
    Terms terms = {0};
    if (is_fusable(relaxer, value))
        PUSH(&ir->arena, terms, factors_of(relaxer, value));
    else if (is_loose(relaxer, value) && joins_terms(relaxer, value))
        gather(relaxer, &terms, value, false);
    EACH(term, terms) {
        if (!term->weight || !is_const(term->weight))
            return NULL;
        term->weight = normal_constant(ir, constant->type, term->weight->real * constant->real);
        if (!term->weight)
            return NULL;
    }
    return terms.count ? build_sum(relaxer, terms) : NULL;
}

/* x / d as (x * s) * (1 / (d * s)), where the power of two s keeps the reciprocal from overflowing or losing digits. */
static const Node *times_reciprocal(Ir *ir, const Node *x, const Node *d)
{
    const Node *size = make_unary(ir, OP_ABS, d), *one = node_float(ir, d->type, 1);
    const Node *large = node_float(ir, d->type, 0x1p64), *small = node_float(ir, d->type, 0x1p-64);
    const Node *scale =
        make_select(ir, make_lt(ir, size, small), large, make_select(ir, make_lt(ir, large, size), small, one));
    return make_mul(ir, make_mul(ir, x, scale), make_div(ir, one, make_mul(ir, d, scale)));
}

static const Node *relax_product(Relaxer *relaxer, const Node *node)
{
    Rewriter *rewriter = &relaxer->rewriter;
    Term term = factors_of(relaxer, node);
    bool truncated = map_get(&relaxer->truncated, node);
    if (term.weight && is_const(term.weight)) {
        const Node *absorbed = truncated ? NULL : absorb_constant(relaxer, term.value, term.weight);
        return absorbed ? absorbed : make_mul(rewriter->ir, rewrite_node(rewriter, term.value), term.weight);
    }
    const Node *x = node->kids[0], *d = node->kids[1];
    if (node->op == OP_DIV && !truncated && !is_const(d) && !d->loops && !(d->flags & HAS_READ) &&
        !is_steady(relaxer, x))
        return times_reciprocal(rewriter->ir, rewrite_node(rewriter, x), rewrite_node(rewriter, d));
    return rewrite_kids(rewriter, node);
}

static const Node *relax(Rewriter *rewriter, const Node *node)
{
    Relaxer *relaxer = (Relaxer *)rewriter;
    if (!(node->flags & HAS_FLOAT) || map_get(&relaxer->frozen, node))
        return node;
    if (node->type.kind == KIND_VOID)
        relaxer->access = node->op == OP_STORE || node->op == OP_ATOMIC ? node : NULL;
    if (!is_float(node->type) || is_f16(node->type))
        return rewrite_kids(rewriter, node);
    if (node->op == OP_MUL || node->op == OP_DIV)
        return relax_product(relaxer, node);
    if (!joins_terms(relaxer, node))
        return rewrite_kids(rewriter, node);
    const Node *lerp = relaxer->fused ? relax_lerp(relaxer, node) : NULL;
    if (lerp)
        return lerp;
    Terms terms = {0};
    gather(relaxer, &terms, node, false);
    return build_sum(relaxer, terms);
}

const Node *relax_floats(Ir *ir, const Node *statement, const Processor *processor)
{
    Relaxer relaxer = {.rewriter = {.ir = ir, .rule = relax}, .fused = processor_has(processor, NATIVE_FMA)};
    survey(&relaxer, statement);
    return rewrite_node(&relaxer.rewriter, statement);
}

/* Floats that bounds rest on are stored as written. */
static const Node *relax_run(Ir *ir, const Node *run, const Processor *processor)
{
    Nodes statements = statements_of(&run);
    EACH(statement, statements)
        if ((*statement)->op != OP_LET && buffer_of((*statement)->kids[0])->exact)
            return run;
    return run->flags & HAS_FLOAT ? relax_floats(ir, run, processor) : run;
}

const Node *relax_stores(Ir *ir, const Node *statement, const Target *target)
{
    return target_has(target, FEATURE_STRICT_FLOAT) ? statement : rewrite_runs(ir, statement, target, relax_run);
}
