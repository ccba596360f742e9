#include "ir/node.h"

#include "ir/simplify.h"

enum { FEW_KIDS = 8 };

const Node *rewrite_node(Rewriter *rewriter, const Node *node)
{
    const Node *result = map_get(&rewriter->done, node);
    if (!result) {
        result = rewriter->rule(rewriter, node);
        rewrite_as(rewriter, node, result);
    }
    return result;
}

const Node *rewrite_kids(Rewriter *rewriter, const Node *node)
{
    Ir *ir = rewriter->ir;
    const Node *few[FEW_KIDS];
    const Node **kids = node->count <= FEW_KIDS ? few : NEW_ARRAY(&ir->arena, const Node *, node->count);
    bool same = true;
    for (int i = 0; i < node->count; i++) {
        kids[i] = rewrite_node(rewriter, node->kids[i]);
        same &= kids[i] == node->kids[i];
    }
    if (same)
        return node;
    if (rewriter->verbatim)
        return node_with_kids(ir, node, kids);
    return make_op(ir, node->op, node->type, node->value, node->info, kids, node->count);
}

void rewrite_as(Rewriter *rewriter, const Node *from, const Node *to)
{
    map_put(&rewriter->ir->arena, &rewriter->done, from, to);
}

Rewriter substitution(Ir *ir)
{
    return (Rewriter){.ir = ir, .rule = rewrite_kids};
}

/* Whether `node` can have `part` in it, as far as their summaries tell. */
static bool may_contain(const Node *node, const Node *part)
{
    return node->id >= part->id && !(part->loops & ~node->loops) && !(part->flags & ~node->flags);
}

typedef struct Substitution {
    Rewriter rewriter;
    const Node *from;
} Substitution;

static const Node *substitute_within(Rewriter *rewriter, const Node *node)
{
    return may_contain(node, ((Substitution *)rewriter)->from) ? rewrite_kids(rewriter, node) : node;
}

const Node *substitute_node(Ir *ir, const Node *node, const Node *from, const Node *to)
{
    if (!may_contain(node, from))
        return node;
    Substitution state = {{.ir = ir, .rule = substitute_within}, from};
    rewrite_as(&state.rewriter, from, to);
    return rewrite_node(&state.rewriter, node);
}

typedef struct Visit {
    Arena *arena;
    Map seen;
    bool (*see)(void *state, const Node *node);
    void *state;
} Visit;

static void visit_node(Visit *walk, const Node *node)
{
    if (map_add(walk->arena, &walk->seen, node) && walk->see(walk->state, node))
        for (int i = 0; i < node->count; i++)
            visit_node(walk, node->kids[i]);
}

void visit_nodes(Arena *arena, const Node *node, bool (*see)(void *state, const Node *node), void *state)
{
    visit_node(&(Visit){.arena = arena, .see = see, .state = state}, node);
}

static void collect_into(Arena *arena, Map *seen, Nodes *found, const Node *node, Op op)
{
    if (!map_add(arena, seen, node))
        return;
    for (int i = 0; i < node->count; i++)
        collect_into(arena, seen, found, node->kids[i], op);
    if (node->op == op)
        PUSH(arena, *found, node);
}

Nodes collect_nodes(Arena *arena, const Node *node, Op op)
{
    Nodes found = {0};
    collect_into(arena, &(Map){0}, &found, node, op);
    return found;
}

typedef struct Conjunction {
    Arena *arena;
    Nodes terms;
} Conjunction;

static bool add_conjunct(void *state, const Node *node)
{
    Conjunction *conjunction = state;
    bool has_parts = node->op == OP_AND || node->op == OP_LIKELY;
    if (!has_parts && !is_value(node, true))
        PUSH(conjunction->arena, conjunction->terms, node);
    return has_parts;
}

Nodes conjuncts_of(Arena *arena, const Node *const *conditions, int count)
{
    Conjunction conjunction = {.arena = arena};
    Visit walk = {.arena = arena, .see = add_conjunct, .state = &conjunction};
    for (int i = 0; i < count; i++)
        visit_node(&walk, conditions[i]);
    return conjunction.terms;
}

typedef struct Search {
    const Node *part;
    bool found;
} Search;

static bool search_node(void *state, const Node *node)
{
    Search *search = state;
    search->found |= node == search->part;
    return !search->found && may_contain(node, search->part);
}

bool node_contains(Arena *arena, const Node *node, const Node *part)
{
    Search search = {.part = part};
    if (may_contain(node, part))
        visit_nodes(arena, node, search_node, &search);
    return search.found;
}
