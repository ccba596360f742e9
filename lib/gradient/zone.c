#include "gradient/coordinates.h"

#include "ir/simplify.h"

static bool is_fixed(Algebra *algebra, const Node *node)
{
    return !(node->flags & HAS_VARYING) && algebra_restore(algebra, algebra_lift(algebra, node));
}

static void tighten(Algebra *algebra, const Node **end, Op op, const Node *written)
{
    const Node *bound = algebra_lift(algebra, written);
    *end = *end ? make_binary(algebra->ir, op, *end, bound) : bound;
}

static bool compares(Algebra *algebra, const Node *comparison, Op op, const Node *value)
{
    return comparison->op == op && comparison->kids[0] == value && is_fixed(algebra, comparison->kids[1]);
}

/* What the coordinate is within the ends that this adds to the zone, or null if it has no such form. */
static const Node *peel(Algebra *algebra, const Node *coordinate, Zone *zone)
{
    const Node *const *kids = coordinate->kids;
    const Node *inner = NULL, *low = NULL, *high = NULL;
    if (coordinate->op == OP_CLAMP && is_fixed(algebra, kids[1]) && is_fixed(algebra, kids[2])) {
        inner = kids[0];
        low = kids[1];
        high = kids[2];
    } else if (coordinate->op == OP_MIN || coordinate->op == OP_MAX) {
        int bound = is_fixed(algebra, kids[1]);
        if (!is_fixed(algebra, kids[bound]))
            return NULL;
        inner = kids[!bound];
        *(coordinate->op == OP_MIN ? &high : &low) = kids[bound];
    } else if (coordinate->op == OP_SELECT && kids[0]->op == OP_AND) {
        inner = kids[1]->op == OP_LIKELY ? kids[1]->kids[0] : kids[1];
        if (!compares(algebra, kids[0]->kids[0], OP_GE, inner) || !compares(algebra, kids[0]->kids[1], OP_LE, inner))
            return NULL;
        low = kids[0]->kids[0]->kids[1];
        high = kids[0]->kids[1]->kids[1];
    }
    if (low)
        tighten(algebra, &zone->low, OP_MAX, low);
    if (high)
        tighten(algebra, &zone->high, OP_MIN, high);
    return inner;
}

Zone zone_of(Algebra *algebra, const Node *coordinate)
{
    Zone zone = {0};
    const Node *inner = coordinate;
    for (const Node *next; (next = peel(algebra, inner, &zone));)
        inner = next;
    zone.plain = algebra_lift(algebra, inner);
    bool is_arithmetic =
        (zone.plain->flags & (HAS_VARYING | HAS_FLOAT)) == HAS_VARYING && algebra_restore(algebra, zone.plain);
    return is_arithmetic ? zone : (Zone){.plain = algebra_lift(algebra, coordinate)};
}
