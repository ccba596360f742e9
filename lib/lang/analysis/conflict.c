/* A conflict makes two coordinates equal in each dimension. Each such equation is read as a sum of multiples of terms,
 * and solved as far as ranges and common factors allow. */
#include "lang/analysis.h"

#include "ir/node.h"

#include <stdlib.h>
#include <string.h>

/* Past these, a node is one term. They keep every total far inside i64. */
enum { MAX_VISITS = 128, MAX_FACTOR = 1 << 20 };

typedef struct Finder {
    Arena *arena;
    const wf_stage *stage;
    Accesses accesses;
} Finder;

static bool note_access(void *state, const Node *node)
{
    Finder *finder = state;
    if (node->op == OP_CALL && node->info == finder->stage->func &&
        (node->count && memcmp(node->kids, finder->accesses.at[0], (size_t)node->count * sizeof(Node *)) != 0))
        PUSH(finder->arena, finder->accesses, node->kids);
    return node->flags & HAS_CALL;
}

Accesses stage_accesses(Arena *arena, const wf_stage *stage)
{
    const Definition *definition = &stage->definition;
    Finder finder = {.arena = arena, .stage = stage};
    PUSH(arena, finder.accesses, definition->coordinates.at);
    const Nodes parts[] = {definition->predicates, definition->coordinates, definition->values};
    for (int i = 0; i < COUNT_OF(parts); i++)
        EACH(node, parts[i])
            visit_nodes(arena, *node, note_access, &finder);
    return finder.accesses;
}

int stage_root_axis(const wf_stage *stage, const wf_var *var)
{
    int axis = 0;
    while (stage->axes.at[axis].root != var)
        axis++;
    return axis;
}

enum { WRITER, OTHER };

typedef struct Term {
    const Node *node;
    int64_t factors[2]; /* in the writer's coordinate, and in the other's */
} Term;

typedef struct Equation {
    Arena *arena;
    const wf_stage *stage;
    bool *agree;
    VEC(Term) terms;
    int64_t constant; /* the writer's less the other's */
    int visits;
    bool varies;
} Equation;

static bool is_modest(const Node *node, int64_t factor)
{
    return is_const(node) && llabs(node->value * factor) <= MAX_FACTOR;
}

static void add_terms(Equation *equation, int side, const Node *node, int64_t factor)
{
    Op op = equation->visits++ < MAX_VISITS ? node->op : OP_COUNT;
    if (op == OP_CONST) {
        equation->constant += (side == WRITER ? factor : -factor) * node->value;
    } else if (op == OP_ADD || op == OP_SUB) {
        add_terms(equation, side, node->kids[0], factor);
        add_terms(equation, side, node->kids[1], op == OP_ADD ? factor : -factor);
    } else if (op == OP_NEG || op == OP_LIKELY) {
        add_terms(equation, side, node->kids[0], op == OP_NEG ? -factor : factor);
    } else if (op == OP_MUL && (is_modest(node->kids[0], factor) || is_modest(node->kids[1], factor))) {
        int constant = is_modest(node->kids[1], factor);
        add_terms(equation, side, node->kids[!constant], factor * node->kids[constant]->value);
    } else {
        int i = 0;
        while (i < equation->terms.count && equation->terms.at[i].node != node)
            i++;
        if (i == equation->terms.count)
            PUSH(equation->arena, equation->terms, (Term){.node = node});
        equation->terms.at[i].factors[side] += factor;
    }
}

static const Span *span_of(const wf_stage *stage, const Node *node)
{
    EACH(span, stage->definition.domain)
        if (span->var->node == node)
            return span;
    return NULL;
}

static bool note_variation(void *state, const Node *node)
{
    Equation *equation = state;
    const Span *span = span_of(equation->stage, node);
    equation->varies |= (node->flags & (HAS_EFFECT | HAS_UNDEF)) ||
                        (node->op == OP_CALL && node->info == equation->stage->func) ||
                        (span && !equation->agree[stage_root_axis(equation->stage, span->var)]);
    return !equation->varies;
}

/* Whether the two iterations may see different values of it. */
static bool varies(Equation *equation, const Node *node)
{
    equation->varies = false;
    visit_nodes(equation->arena, node, note_variation, equation);
    return equation->varies;
}

static Range values_of(const wf_stage *stage, const Node *node)
{
    const Span *span = span_of(stage, node);
    if (!span)
        return node->range;
    return (Range){span->min->range.min,
                   min64(span->min->range.max + max64(span->extent->range.max, 1) - 1, INT32_MAX)};
}

static Range scaled(Range range, int64_t factor)
{
    return range_mul(range, (Range){factor, factor});
}

static int64_t common_factor(int64_t a, int64_t b)
{
    return b ? common_factor(b, a % b) : llabs(a);
}

/* A term's part in the writer's coordinate less the other's. */
typedef struct Share {
    Range range;
    int64_t step; /* which divides it */
    int axis;     /* if it is `step` times the difference in one of the domain's Vars; or else -1 */
} Share;

static Share share_of(Equation *equation, const Term *term)
{
    int64_t writer = term->factors[WRITER], other = term->factors[OTHER];
    Range values = values_of(equation->stage, term->node);
    if (!varies(equation, term->node))
        return (Share){scaled(values, writer - other), llabs(writer - other), -1};
    const Span *span = span_of(equation->stage, term->node);
    if (!span || writer != other || !writer)
        return (Share){range_add(scaled(values, writer), scaled(values, -other)), common_factor(writer, other), -1};
    int64_t reach = max64(span->extent->range.max, 1) - 1;
    return (Share){scaled((Range){-reach, reach}, writer), llabs(writer), stage_root_axis(equation->stage, span->var)};
}

/* False if the equation has no solution. Otherwise it marks the Vars whose difference must be 0. */
static bool solve(Equation *equation)
{
    Share *shares = NEW_ARRAY(equation->arena, Share, equation->terms.count);
    Range total = {equation->constant, equation->constant};
    int64_t step = 0;
    for (int i = 0; i < equation->terms.count; i++) {
        shares[i] = share_of(equation, &equation->terms.at[i]);
        total = range_add(total, shares[i].range);
        step = common_factor(step, shares[i].step);
    }
    if (total.min > 0 || total.max < 0 || (step && equation->constant % step))
        return false;
    for (int i = 0; i < equation->terms.count; i++) {
        Share share = shares[i];
        if (share.axis >= 0 && total.min - share.range.min > -share.step && total.max - share.range.max < share.step)
            equation->agree[share.axis] = true;
    }
    return true;
}

static int count_agreements(const wf_stage *stage, const bool *agree)
{
    int count = 0;
    for (int axis = 0; axis < stage->axes.count; axis++)
        count += agree[axis];
    return count;
}

static void agree_through_splits(const wf_stage *stage, bool *agree)
{
    EACH(split, stage->splits) {
        agree[split->inner] |= agree[split->whole] || (!split->is_fuse && is_value(split->factor, 1));
        agree[split->outer] |= agree[split->whole];
        agree[split->whole] |= agree[split->inner] && agree[split->outer];
    }
}

bool conflict_implies(Arena *arena, const wf_stage *stage, const Node *const *access, bool *agree)
{
    const Definition *definition = &stage->definition;
    /* Every access has each pure Var in its own place. */
    for (int axis = 0; axis < stage->axes.count; axis++)
        agree[axis] |= !stage->axes.at[axis].is_reduction;
    EACH(span, definition->domain)
        agree[stage_root_axis(stage, span->var)] |= span->extent->range.max <= 1;

    for (int before = -1; before < count_agreements(stage, agree);) {
        before = count_agreements(stage, agree);
        agree_through_splits(stage, agree);
        for (int dim = 0; dim < definition->coordinates.count; dim++) {
            Equation equation = {.arena = arena, .stage = stage, .agree = agree};
            add_terms(&equation, WRITER, definition->coordinates.at[dim], 1);
            add_terms(&equation, OTHER, access[dim], 1);
            if (!solve(&equation))
                return false;
        }
    }
    return true;
}
