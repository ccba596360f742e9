#include "gradient/adjoints.h"

#include "gradient/coordinates.h"
#include "gradient/formula.h"
#include "ir/index.h"
#include "ir/simplify.h"
#include "lang/builtins.h"
#include "lang/program.h"

/* A term of the adjoint's sum, as an update whose one value is the term alone. */
typedef struct Addend {
    int element;
    Definition update;
} Addend;

typedef struct Gathering {
    Algebra *algebra;
    Ir *ir;
    Vars vars;
    VEC(Addend) addends;
} Gathering;

typedef struct Uses {
    Arena *arena;
    const wf_func *linear_in;
    VarSearch search;
} Uses;

static bool note_uses(void *state, const Node *node)
{
    Uses *uses = state;
    bool is_exempt = node->op == OP_CALL && func_of(node) == uses->linear_in;
    for (int i = 0; is_exempt && i < node->count; i++)
        if (node->kids[i]->op != OP_VAR)
            find_vars(uses->arena, &uses->search, (Nodes){(const Node **)&node->kids[i], 1, 1});
    if (node->op == OP_VAR)
        map_add(uses->arena, &uses->search.seen, node);
    return !is_exempt && (node->flags & HAS_VARYING);
}

/* The Vars that something is computed from, other than the Func that is safe to read anywhere. */
static Map vars_in_use(Arena *arena, const Read *read, const Inverse *inverse)
{
    Uses uses = {arena, read->linear_in, {.found = {0}}};
    visit_nodes(arena, read->value, note_uses, &uses);
    find_vars(arena, &uses.search, read->domain.predicates);
    for (int d = 0; d < read->coordinates.count; d++)
        if (inverse->is_open[d])
            find_vars(arena, &uses.search, (Nodes){&read->coordinates.at[d], 1, 1});
    return uses.search.seen;
}

/* `plain` has a lifted stand-in for each coordinate, equal to it throughout the domain. */
static void add_addend(Gathering *gathering, const Read *read, Nodes plain)
{
    Algebra *algebra = gathering->algebra;
    Ir *ir = gathering->ir;
    if (read->domain.is_empty)
        return;
    Inverse inverse = invert_coordinates(algebra, &read->domain, plain);
    Definition update = {0};
    /* The reader's Vars may be the very ones that the adjoint has, so all are replaced at once. */
    Rewriter at_point = renaming(ir), at_reader = renaming(ir);
    for (int d = 0; d < plain.count; d++)
        rewrite_as(&at_point, inverse.point.at[d]->node, gathering->vars.at[d]->node);
    EACH(variable, inverse.free) {
        Span span = variable_span(algebra, variable);
        span.var = var_unnamed(context_of(ir));
        PUSH(algebra->arena, update.domain, span);
        rewrite_as(&at_point, variable->var->node, span.var->node);
        rewrite_as(&at_reader, variable->var->node, span.var->node);
    }
    Map in_use = vars_in_use(algebra->arena, read, &inverse);
    const Node *condition = inverse.condition;
    EACH(solved, inverse.solved) {
        const Node *var = solved->variable.var->node;
        bool may_stray = read->linear_in && solved->variable.role == ROLE_PURE && !map_get(&in_use, var);
        condition = both(ir, condition, may_stray ? NULL : solved_is_live(algebra, solved));
        rewrite_as(&at_reader, var,
                   rewrite_node(&at_point, may_stray ? solved->value : solved_clamped(algebra, solved)));
    }
    const Node *value = rewrite_node(&at_reader, read->value);
    update.coordinates = var_nodes(algebra->arena, gathering->vars);
    for (int d = 0; d < plain.count; d++) {
        if (inverse.is_open[d] && inverse.free.count)
            update.coordinates.at[d] = rewrite_node(&at_reader, read->coordinates.at[d]);
        else if (inverse.is_open[d])
            value = only_if(
                ir, op2(ir, OP_EQ, update.coordinates.at[d], rewrite_node(&at_reader, read->coordinates.at[d])), value);
    }
    if (condition)
        value = only_if(ir, rewrite_node(&at_point, condition), op1(ir, OP_LIKELY, value));
    PUSH(algebra->arena, update.values, value);
    update.predicates = nodes_rewrite(&at_reader, read->domain.predicates);
    PUSH(algebra->arena, gathering->addends, (Addend){read->element, update});
}

/* Splits off the part of the read where first > second, and leaves it the rest. */
static void split_margin(Gathering *gathering, Read *read, Nodes plain, const Node *first, const Node *second)
{
    Algebra *algebra = gathering->algebra;
    bool is_low_end = second->flags & HAS_VARYING;
    Interval reach = domain_bounds(algebra, &read->domain, is_low_end ? second : first);
    const Node *most = is_low_end ? first : reach.max, *least = is_low_end ? reach.min : second;
    if (most && least && is_at_most(most, least))
        return;
    Read margin = *read;
    domain_add_limit(algebra, &margin.domain, make_lt(gathering->ir, second, first));
    add_addend(gathering, &margin, plain);
    domain_add_limit(algebra, &read->domain, make_le(gathering->ir, first, second));
}

/* Only the margins of a boundary condition scatter. Inside them its coordinates are plain ones, which gather. */
static void add_read(Gathering *gathering, Read read)
{
    Algebra *algebra = gathering->algebra;
    Nodes plain = {0};
    EACH(coordinate, read.coordinates)
        PUSH(algebra->arena, plain, algebra_lift(algebra, *coordinate));
    for (int d = 0; d < plain.count; d++) {
        Zone zone = zone_of(algebra, read.coordinates.at[d]);
        if (zone.low)
            split_margin(gathering, &read, plain, zone.low, zone.plain);
        if (zone.high)
            split_margin(gathering, &read, plain, zone.plain, zone.high);
        plain.at[d] = zone.plain;
    }
    add_addend(gathering, &read, plain);
}

/* Whether the read touches every point between its bounds. */
static bool fills_box(Algebra *algebra, const Read *read)
{
    Map seen = {0};
    EACH(coordinate, read->coordinates) {
        Linear terms;
        linear_read(&terms, zone_of(algebra, *coordinate).plain);
        EACH_TERM(term, &terms) {
            bool is_step = term->atom->op == OP_SYMBOL && (term->factor == 1 || term->factor == -1);
            if ((term->atom->flags & (HAS_VARYING | HAS_READ)) &&
                !(is_step && map_add(algebra->arena, &seen, term->atom)))
                return false;
        }
    }
    return !read->has_gaps && !read->domain.predicates.count;
}

static Adjoint cover(Algebra *algebra, Reads reads)
{
    Adjoint adjoint = {0};
    EACH(read, reads) {
        adjoint.has_gaps |= !fills_box(algebra, read);
        for (int d = 0; d < read->coordinates.count; d++) {
            Interval own = domain_bounds(algebra, &read->domain, algebra_lift(algebra, read->coordinates.at[d]));
            Interval others = read == reads.at ? own : adjoint.region[d];
            adjoint.has_gaps |= own.min != others.min || own.max != others.max;
            adjoint.region[d] = interval_hull(algebra->ir, own, others);
        }
    }
    return adjoint;
}

static bool is_pure(const Addend *addend)
{
    return !addend->update.domain.count && !addend->update.predicates.count;
}

static void add_update(wf_func *func, Addend addend)
{
    Ir *ir = &func->context->ir;
    const Node *term = addend.update.values.at[0];
    addend.update.values = (Nodes){0};
    for (int i = 0; i < func->types.count; i++) {
        const Node *old = func_call(func, i, addend.update.coordinates.at);
        PUSH(&ir->arena, addend.update.values, i == addend.element ? plus(ir, old, term) : old);
    }
    emit_update(func, addend.update);
}

Adjoint gather_adjoint(Algebra *algebra, Blueprint blueprint, Reads reads)
{
    Ir *ir = algebra->ir;
    Gathering gathering = {algebra, ir, blueprint.vars, {0}};
    EACH(read, reads)
        add_read(&gathering, *read);
    Nodes start = {0};
    for (int i = 0; i < blueprint.tuple_size; i++) {
        const Node *sum = NULL;
        EACH(addend, gathering.addends)
            if (addend->element == i && is_pure(addend))
                sum = plus(ir, sum, addend->update.values.at[0]);
        PUSH(algebra->arena, start, sum ? sum : node_int(ir, blueprint.types[i], 0));
    }
    Adjoint adjoint = cover(algebra, reads);
    adjoint.func = emit_func(context_of(ir), blueprint.site, blueprint.name, blueprint.vars, start);
    EACH(addend, gathering.addends)
        if (!is_pure(addend))
            add_update(adjoint.func, *addend);
    return adjoint;
}
