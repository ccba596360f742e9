/* A conflict makes two coordinates equal in each dimension. Each such equation is one of sums of indices, and is
 * solved as far as ranges and common factors allow. */
#include "lang/analysis.h"

#include "ir/node.h"

#include <stdlib.h>
#include <string.h>

/* With a larger factor or constant, a coordinate is one term, as i32 may wrap. That keeps each total far inside i64. */
enum { MAX_FACTOR = 1 << 20, MAX_CONSTANT = INT32_MAX };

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
    if (!definition->values.count)
        return finder.accesses;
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

static const Span *span_of(Conflicts *conflicts, const Node *atom)
{
    EACH(span, conflicts->stage->definition.domain)
        if (algebra_symbol(&conflicts->algebra, span->var) == atom)
            return span;
    return NULL;
}

static Range span_range(const Span *span)
{
    return (Range){span->min->range.min,
                   min64(span->min->range.max + max64(span->extent->range.max, 1) - 1, INT32_MAX)};
}

Conflicts *conflicts_of(Ir *ir, const wf_stage *stage)
{
    Conflicts *conflicts = NEW(&ir->arena, Conflicts);
    *conflicts = (Conflicts){algebra_in(ir), stage, stage_accesses(&ir->arena, stage)};
    EACH(span, stage->definition.domain)
        algebra_declare(&conflicts->algebra, span->var->node, span_range(span));
    int rank = stage->definition.coordinates.count;
    EACH(access, conflicts->accesses) {
        const Node **lifted = NEW_ARRAY(&ir->arena, const Node *, rank);
        for (int dim = 0; dim < rank; dim++)
            lifted[dim] = algebra_lift(&conflicts->algebra, (*access)[dim]);
        *access = lifted;
    }
    return conflicts;
}

/* The writer's coordinate is equal to the other's. */
typedef struct Equation {
    Conflicts *conflicts;
    bool *agree;
    Linear writer, other;
    bool varies;
} Equation;

static void read_side(Linear *side, const Node *index)
{
    linear_read(side, index);
    bool is_modest = llabs(side->constant) <= MAX_CONSTANT;
    EACH_TERM(term, side)
        is_modest &= llabs(term->factor) <= MAX_FACTOR;
    if (!is_modest)
        *side = (Linear){.count = 1, .terms = {{index, 1}}};
}

static bool note_variation(void *state, const Node *node)
{
    Equation *equation = state;
    const wf_stage *stage = equation->conflicts->stage;
    const Span *span = node->op == OP_SYMBOL ? span_of(equation->conflicts, node) : NULL;
    equation->varies |= (node->flags & (HAS_EFFECT | HAS_UNDEF)) ||
                        (node->op == OP_CALL && node->info == stage->func) ||
                        (span && !equation->agree[stage_root_axis(stage, span->var)]);
    return !equation->varies;
}

/* Whether the two iterations may see different values of it. */
static bool varies(Equation *equation, const Node *atom)
{
    equation->varies = false;
    visit_nodes(equation->conflicts->algebra.arena, atom, note_variation, equation);
    return equation->varies;
}

static Range scaled(Range range, int64_t factor)
{
    return range_mul(range, (Range){factor, factor});
}

/* A term's part in the writer's coordinate less the other's. */
typedef struct Share {
    Range range;
    int64_t step; /* which divides it */
    int axis;     /* if it is `step` times the difference in one of the domain's Vars; or else -1 */
} Share;

static Share share_of(Equation *equation, const Node *atom)
{
    int64_t writer = linear_factor(&equation->writer, atom), other = linear_factor(&equation->other, atom);
    const Span *span = span_of(equation->conflicts, atom);
    Range values = span ? span_range(span) : atom->range;
    if (!varies(equation, atom))
        return (Share){scaled(values, writer - other), llabs(writer - other), -1};
    if (!span || writer != other)
        return (Share){range_add(scaled(values, writer), scaled(values, -other)), gcd(writer, other), -1};
    int64_t reach = max64(span->extent->range.max, 1) - 1;
    return (Share){scaled((Range){-reach, reach}, writer), llabs(writer),
                   stage_root_axis(equation->conflicts->stage, span->var)};
}

/* False if the equation has no solution. Otherwise it marks the Vars whose difference must be 0. */
static bool solve(Equation *equation)
{
    Arena *arena = equation->conflicts->algebra.arena;
    VEC(Share) shares = {0};
    EACH_TERM(term, &equation->writer)
        PUSH(arena, shares, share_of(equation, term->atom));
    EACH_TERM(term, &equation->other)
        if (!linear_factor(&equation->writer, term->atom))
            PUSH(arena, shares, share_of(equation, term->atom));
    int64_t constant = equation->writer.constant - equation->other.constant, step = 0;
    Range total = {constant, constant};
    EACH(share, shares) {
        total = range_add(total, share->range);
        step = gcd(step, share->step);
    }
    if (total.min > 0 || total.max < 0 || (step && constant % step))
        return false;
    EACH(share, shares)
        if (share->axis >= 0 && total.min - share->range.min > -share->step &&
            total.max - share->range.max < share->step)
            equation->agree[share->axis] = true;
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

bool conflict_implies(Conflicts *conflicts, const Node *const *access, bool *agree)
{
    const wf_stage *stage = conflicts->stage;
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
            Equation equation = {.conflicts = conflicts, .agree = agree};
            read_side(&equation.writer, conflicts->accesses.at[0][dim]);
            read_side(&equation.other, access[dim]);
            if (!solve(&equation))
                return false;
        }
    }
    return true;
}
