/* Gathers from neighbouring elements become one short dense load for each lane, and a transposition. Others that lie a
 * fixed distance apart share their offsets. */
#include "lowering/vectors/widen.h"

/* Below this, a lane's load and its share of the shuffles cost as much as its separate elements. */
enum { NARROWEST_PIECE = 8, WIDEST_PIECE = 32 /* bytes */, MOST_LANES = 32 };

/* Lane i is at base + offsets[i], or at base + i * step. */
typedef struct Gather {
    const Node *load, *base, *offsets, *step;
} Gather;

typedef VEC(Gather) Gathers;

static bool is_clamped_ramp(const Node *node)
{
    while (node->op == OP_CAST || node->op == OP_MIN || node->op == OP_MAX)
        node = node->kids[0];
    return node->op == OP_RAMP;
}

/* It reads the shapes that widen_address makes. */
static bool as_gather(Ir *ir, const Node *load, Gather *gather)
{
    const Node *index = load->kids[1];
    *gather = (Gather){load, make_index(ir, 0), index, NULL};
    if (index->op == OP_RAMP) {
        *gather = (Gather){load, index->kids[0], NULL, index->kids[1]};
        return index->type.kind == KIND_INDEX && (!is_const(gather->step) || gather->step->value > index->type.lanes);
    }
    for (int i = 0; index->op == OP_ADD && index->type.bits == 64 && i < 2; i++) {
        const Node *part = index->kids[i];
        if (is_const(part) || part->op == OP_BROADCAST)
            *gather =
                (Gather){load, is_const(part) ? make_index(ir, part->value) : make_cast(ir, TYPE_INDEX, part->kids[0]),
                         index->kids[!i], NULL};
    }
    return index->type.lanes > 1 && !is_clamped_ramp(gather->offsets);
}

static Gather *neighbour(Ir *ir, const Gathers *gathers, const Gather *of, int distance)
{
    const Node *base = make_with(ir, OP_ADD, of->base, distance);
    EACH(other, *gathers)
        if (other->load && other->base == base && other->offsets == of->offsets && other->step == of->step &&
            other->load->kids[0] == of->load->kids[0] && same_type(other->load->type, of->load->type))
            return other;
    return NULL;
}

static const Node *lane_start(Rewriter *replacer, const Gather *gather, int lane)
{
    Ir *ir = replacer->ir;
    if (gather->step)
        return rewrite_node(replacer, make_add(ir, gather->base, make_with(ir, OP_MUL, gather->step, lane)));
    const Node *offsets = gather->offsets->op == OP_CAST ? gather->offsets->kids[0] : gather->offsets;
    const Node *offset = node_shuffle(ir, KIDS(rewrite_node(replacer, offsets)), &lane, 1);
    return make_add(ir, rewrite_node(replacer, gather->base), make_cast(ir, TYPE_INDEX, offset));
}

static void transpose(Rewriter *replacer, Gathers *gathers, Gather first, int width)
{
    Ir *ir = replacer->ir;
    int lanes = first.load->type.lanes, each = lanes / width;
    const Node *pieces[MOST_LANES] = {0}, *rows[MOST_LANES];
    for (int lane = 0; lane < lanes; lane++)
        pieces[lane] = make_load(ir, first.load->kids[0],
                                 index_ramp(ir, lane_start(replacer, &first, lane), make_index(ir, 1), width));
    for (int row = 0; row < width; row++)
        rows[row] = each == 1 ? pieces[row] : pick_evenly(ir, pieces + (ptrdiff_t)row * each, each, 0, 1, lanes);
    for (int offset = 0; offset < width; offset++) {
        Gather *member = neighbour(ir, gathers, &first, offset);
        rewrite_as(replacer, member->load, pick_evenly(ir, rows, width, offset, width, lanes));
        member->load = NULL;
    }
}

static const Node *transpose_neighbours(Ir *ir, const Node *run)
{
    Nodes loads = collect_nodes(&ir->arena, run, OP_LOAD);
    Gathers gathers = {0};
    EACH(load, loads) {
        Gather gather;
        if ((*load)->type.lanes <= MOST_LANES && as_gather(ir, *load, &gather))
            PUSH(&ir->arena, gathers, gather);
    }
    Rewriter replacer = substitution(ir);
    EACH(next, gathers) {
        while (next->load) {
            Gather *first = next;
            for (Gather *before; (before = neighbour(ir, &gathers, first, -1));)
                first = before;
            int bytes = type_bytes(first->load->type), count = 1, width = 1;
            while (count * bytes < WIDEST_PIECE && neighbour(ir, &gathers, first, count))
                count++;
            while (2 * width <= count && first->load->type.lanes % (2 * width) == 0)
                width *= 2;
            if (width > 1 && width * bytes >= NARROWEST_PIECE)
                transpose(&replacer, &gathers, *first, width);
            else
                first->load = NULL;
        }
    }
    return replacer.done.count ? rewrite_node(&replacer, run) : run;
}

/* A sum of 32-bit lanes, as what is the same in all of them and the rest. */
typedef struct Offsets {
    const Node *uniform, *varying;
} Offsets;

enum { DEEPEST_SUM = 6 };

static Offsets part_offsets(Ir *ir, const Node *lanes, int depth)
{
    if (lanes->op == OP_BROADCAST)
        return (Offsets){lanes->kids[0], node_int(ir, lanes->type, 0)};
    if (lanes->op != OP_ADD || depth == DEEPEST_SUM)
        return (Offsets){node_int(ir, TYPE_INT(32), 0), lanes};
    Offsets a = part_offsets(ir, lanes->kids[0], depth + 1), b = part_offsets(ir, lanes->kids[1], depth + 1);
    return (Offsets){make_add(ir, a.uniform, b.uniform), make_add(ir, a.varying, b.varying)};
}

static bool has_narrow_offsets(const Gather *gather)
{
    return gather->offsets && gather->offsets->op == OP_CAST &&
           same_type(with_lanes(gather->offsets->kids[0]->type, 1), TYPE_INT(32)) &&
           range_fits(gather->base->range, TYPE_INT(16));
}

/* Taking offsets out of a vector costs as much as the loads. All of a run's loads happen, so in a small buffer the
 * distance between two of them fits 32 bits. */
static const Node *share_offsets(Ir *ir, const Node *run)
{
    Nodes loads = collect_nodes(&ir->arena, run, OP_LOAD);
    Rewriter replacer = substitution(ir);
    Map leaders = {0};
    EACH(load, loads) {
        const Node *pointer = (*load)->kids[0];
        Gather gather;
        if (!buffer_of(pointer)->small || !as_gather(ir, *load, &gather) || !has_narrow_offsets(&gather))
            continue;
        Offsets own = part_offsets(ir, gather.offsets->kids[0], 0);
        const Node *key = node_make(ir, OP_SLOTS, TYPE_POINTER, 0, NULL, KIDS(pointer, own.varying));
        const Gather *leader = map_get(&leaders, key);
        if (!leader)
            map_put(&ir->arena, &leaders, key, arena_copy(&ir->arena, &gather, 1, sizeof gather));
        if (!leader || leader->offsets == gather.offsets)
            continue;
        const Node *distance = make_sub(ir, own.uniform, part_offsets(ir, leader->offsets->kids[0], 0).uniform);
        const Node *base = make_cast(ir, TYPE_INT(64), make_add(ir, make_cast(ir, TYPE_INDEX, distance), gather.base));
        const Node *index = make_add(ir, make_broadcast(ir, base, (*load)->type.lanes), leader->offsets);
        rewrite_as(&replacer, *load, make_load(ir, pointer, rewrite_node(&replacer, index)));
    }
    return replacer.done.count ? rewrite_node(&replacer, run) : run;
}

const Node *combine_gathers(Ir *ir, const Node *run)
{
    return share_offsets(ir, transpose_neighbours(ir, run));
}
