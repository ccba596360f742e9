/* Indices are 64-bit, but their lanes need not be. What is the same in every lane stays in a scalar, and the rest is
 * computed in 32 bits wherever that is exact, or only the low bits matter. */
#include "lowering/vectors/widen.h"

#include "ir/index.h"

Widener widener_for(Ir *ir, const Node *counter)
{
    return (Widener){.ir = ir, .counter = counter, .lanes = (int)counter->kids[1]->value + 1};
}

bool differs_by_lane(Widener *widener, const Node *node)
{
    if ((node->loops & loop_bit(widener->counter)) || !widener->has_symbols || !(node->flags & HAS_READ))
        return node->loops & loop_bit(widener->counter);
    if (node->op == OP_SYMBOL)
        return map_get(&widener->values, node);
    const Node *known = map_get(&widener->differs, node);
    bool differs = known && known->value;
    for (int i = 0; !known && i < node->count && !differs; i++)
        differs = differs_by_lane(widener, node->kids[i]);
    map_put(&widener->ir->arena, &widener->differs, node, node_bool(widener->ir, differs));
    return differs;
}

const Node *index_ramp(Ir *ir, const Node *first, const Node *step, int lanes)
{
    return lanes == 1 ? first : node_make(ir, OP_RAMP, with_lanes(TYPE_INDEX, lanes), 0, NULL, KIDS(first, step));
}

const Node *interleave_vectors(Ir *ir, const Node *const *parts, int count)
{
    int each = parts[0]->type.lanes, *picks = NEW_ARRAY(&ir->arena, int, each *count);
    for (int lane = 0; lane < each * count; lane++)
        picks[lane] = lane % count * each + lane / count;
    return node_shuffle(ir, parts, count, picks, each * count);
}

/* An index as first + step * lane + irregular terms. */
typedef struct Shape {
    const Node *first, *step;
    const Node *irregular;
} Shape;

static Shape shape_of(Widener *widener, const Node *index);

/* With `expands`, products are multiplied out. A null `first` says that the sums could not hold them. */
static Shape split_index(Widener *widener, const Node *index, bool expands)
{
    Ir *ir = widener->ir;
    Linear terms, first, step, irregular;
    linear_read(&terms, index);
    linear_start(&first, terms.constant);
    linear_start(&step, 0);
    linear_start(&irregular, 0);
    EACH_TERM(term, &terms) {
        const Node *atom = term->atom;
        int side = atom->op == OP_MUL && differs_by_lane(widener, atom->kids[1]);
        if (atom == widener->counter) {
            linear_add_constant(&step, term->factor, 1);
        } else if (!differs_by_lane(widener, atom)) {
            linear_add(&first, atom, term->factor);
        } else if (expands && atom->op == OP_MUL && !differs_by_lane(widener, atom->kids[!side])) {
            Shape factor = shape_of(widener, atom->kids[side]);
            linear_add(&first, make_mul(ir, factor.first, atom->kids[!side]), term->factor);
            linear_add(&step, make_mul(ir, factor.step, atom->kids[!side]), term->factor);
            linear_add(&irregular, make_mul(ir, factor.irregular, atom->kids[!side]), term->factor);
        } else {
            linear_add(&irregular, atom, term->factor);
        }
    }
    if (expands && (first.overflowed || step.overflowed || irregular.overflowed))
        return (Shape){0};
    return (Shape){linear_node(ir, &first), linear_node(ir, &step), linear_node(ir, &irregular)};
}

static Shape shape_of(Widener *widener, const Node *index)
{
    Shape shape = split_index(widener, index, true);
    return shape.first ? shape : split_index(widener, index, false);
}

static bool is_regular(Shape shape)
{
    return is_value(shape.irregular, 0);
}

/* With room to spare, so that a saturated bound compares as the true one would. */
static bool fits_32(const Node *index)
{
    return index->range.min > INT32_MIN && index->range.max < INT32_MAX;
}

static bool is_exact_in_32(const Node *index)
{
    return range_fits(index->range, TYPE_INT(32));
}

static const Node *index_lanes(Widener *widener, const Node *index, int bits);

static const Node *uniform(Widener *widener, const Node *scalar, int bits)
{
    return make_broadcast(widener->ir, make_cast(widener->ir, TYPE_INT(bits), scalar), widener->lanes);
}

static const Node *ramp(Widener *widener, const Node *first, const Node *step, int bits)
{
    Ir *ir = widener->ir;
    Type type = TYPE_INT(bits);
    return make_op(ir, OP_RAMP, with_lanes(type, widener->lanes), 0, NULL,
                   KIDS(make_cast(ir, type, first), make_cast(ir, type, step)));
}

/* Saturation commutes with min and max, so a wide bound on narrow lanes leaves them narrow. */
static const Node *saturated_lanes(Widener *widener, const Node *index)
{
    Ir *ir = widener->ir;
    if (!differs_by_lane(widener, index))
        return uniform(widener, make_clamp(ir, index, make_index(ir, INT32_MIN), make_index(ir, INT32_MAX)), 32);
    if (index->op == OP_MIN || index->op == OP_MAX)
        return make_binary(ir, index->op, saturated_lanes(widener, index->kids[0]),
                           saturated_lanes(widener, index->kids[1]));
    return is_exact_in_32(index) ? index_lanes(widener, index, 32)
                                 : make_saturate(ir, TYPE_INT(32), index_lanes(widener, index, 64));
}

static const Node *sum_lanes(Widener *widener, Shape shape, int bits)
{
    Ir *ir = widener->ir;
    Linear terms;
    linear_read(&terms, shape.irregular);
    const Node *total = ramp(widener, shape.first, shape.step, bits);
    EACH_TERM(term, &terms) {
        const Node *lanes = index_lanes(widener, term->atom, bits);
        total = term->factor == -1 ? make_sub(ir, total, lanes)
                                   : make_add(ir, total, make_with(ir, OP_MUL, lanes, term->factor));
    }
    return total;
}

/* The lanes of (first + step * lane) / k depend on `first` only through its remainder, which often never changes. */
static const Node *divided_ramp(Widener *widener, const Node *index, int bits)
{
    Ir *ir = widener->ir;
    const Node *divisor = index->kids[1];
    Shape shape = shape_of(widener, index->kids[0]);
    if (!is_const(divisor) || !is_regular(shape) || !is_const(shape.step))
        return NULL;
    const Node *near = make_add(ir, make_mod(ir, shape.first, divisor), make_mul(ir, widener->counter, shape.step));
    if (!is_exact_in_32(near) || !is_exact_in_32(divisor))
        return NULL;
    const Node *lanes = make_binary(ir, index->op, index_lanes(widener, near, 32), uniform(widener, divisor, 32));
    lanes = make_cast(ir, TYPE_INT(bits), lanes);
    return index->op == OP_MOD ? lanes
                               : make_add(ir, lanes, uniform(widener, make_div(ir, shape.first, divisor), bits));
}

/* An index as a scalar plus lanes that are exact in 32 bits. */
typedef struct Offset {
    const Node *first, *lanes;
} Offset;

/* A wide limit moves the scalar as far as the lanes could not make up for, and then limits the lanes. */
static bool as_offset(Widener *widener, const Node *index, Offset *offset)
{
    Ir *ir = widener->ir;
    const Node *first = shape_of(widener, index).first, *varying = make_sub(ir, index, first);
    if (is_exact_in_32(varying)) {
        *offset = (Offset){first, index_lanes(widener, varying, 32)};
        return true;
    }
    if (index->op != OP_MIN && index->op != OP_MAX)
        return false;
    int side = differs_by_lane(widener, index->kids[1]);
    const Node *limit = index->kids[!side];
    if (differs_by_lane(widener, limit) || !range_is_finite(limit->range) ||
        !as_offset(widener, index->kids[side], offset))
        return false;
    const Node *furthest = make_with(ir, OP_SUB, limit, index->op == OP_MIN ? INT32_MIN : INT32_MAX);
    offset->first = make_binary(ir, index->op, offset->first, furthest);
    offset->lanes =
        make_binary(ir, index->op, offset->lanes, saturated_lanes(widener, make_sub(ir, limit, offset->first)));
    return true;
}

static const Node *atom_lanes(Widener *widener, const Node *atom, int bits)
{
    Ir *ir = widener->ir;
    const Node *const *kids = atom->kids, *lanes = NULL;
    if (atom->op == OP_CAST)
        return make_cast(ir, TYPE_INT(bits), widen_value(widener, kids[0]));
    if (atom->op == OP_SELECT)
        return make_select(ir, widen_value(widener, kids[0]), index_lanes(widener, kids[1], bits),
                           index_lanes(widener, kids[2], bits));
    if (atom->op == OP_ADD || atom->op == OP_SUB || atom->op == OP_MUL)
        return make_binary(ir, atom->op, index_lanes(widener, kids[0], bits), index_lanes(widener, kids[1], bits));
    if ((atom->op == OP_MIN || atom->op == OP_MAX) && is_exact_in_32(atom))
        return saturated_lanes(widener, atom);
    Offset offset;
    if ((atom->op == OP_MIN || atom->op == OP_MAX) && as_offset(widener, atom, &offset))
        return make_add(ir, make_cast(ir, TYPE_INT(bits), offset.lanes), uniform(widener, offset.first, bits));
    if ((atom->op == OP_DIV || atom->op == OP_MOD) && (lanes = divided_ramp(widener, atom, bits)))
        return lanes;
    int exact = is_exact_in_32(atom) && is_exact_in_32(kids[0]) && is_exact_in_32(kids[1]) ? 32 : 64;
    lanes = make_binary(ir, atom->op, index_lanes(widener, kids[0], exact), index_lanes(widener, kids[1], exact));
    return make_cast(ir, TYPE_INT(bits), lanes);
}

static const Node *index_lanes(Widener *widener, const Node *index, int bits)
{
    Map *done = bits == 32 ? &widener->low : &widener->exact;
    const Node *lanes = map_get(done, index);
    if (lanes)
        return lanes;
    Shape shape = shape_of(widener, index);
    if (bits == 64 && is_exact_in_32(index) && !is_regular(shape))
        lanes = make_cast(widener->ir, TYPE_INT(64), index_lanes(widener, index, 32));
    else if (shape.irregular == index && index->op != OP_SUM && !is_const(index))
        lanes = atom_lanes(widener, index, bits);
    else
        lanes = sum_lanes(widener, shape, bits);
    map_put(&widener->ir->arena, done, index, lanes);
    return lanes;
}

static const Node *compare_indices(Widener *widener, const Node *comparison)
{
    Ir *ir = widener->ir;
    const Node *excess = make_sub(ir, comparison->kids[0], comparison->kids[1]);
    const Node *first = shape_of(widener, excess).first, *varying = make_sub(ir, excess, first);
    const Node *bound = make_with(ir, OP_MUL, first, -1);
    if (fits_32(varying))
        return make_binary(ir, comparison->op, index_lanes(widener, varying, 32), saturated_lanes(widener, bound));
    int bits = is_exact_in_32(comparison->kids[0]) && is_exact_in_32(comparison->kids[1]) ? 32 : 64;
    return make_binary(ir, comparison->op, index_lanes(widener, comparison->kids[0], bits),
                       index_lanes(widener, comparison->kids[1], bits));
}

/* max(min(first + step * lane, high), low), where either limit may be null. */
typedef struct Clamped {
    const Node *first, *step, *low, *high;
} Clamped;

static const Node *scaled_and_moved(Ir *ir, const Node *value, int64_t factor, const Node *offset)
{
    return value ? make_add(ir, make_with(ir, OP_MUL, value, factor), offset) : NULL;
}

static bool as_clamped(Widener *widener, const Node *index, Clamped *clamped)
{
    Ir *ir = widener->ir;
    Shape shape = shape_of(widener, index);
    *clamped = (Clamped){shape.first, shape.step, NULL, NULL};
    if (is_regular(shape))
        return is_const(shape.step);
    Linear terms;
    linear_read(&terms, shape.irregular);
    const Node *atom = terms.terms[0].atom;
    int64_t factor = terms.terms[0].factor;
    if (terms.count != 1 || factor < 0 || !is_value(shape.step, 0) || (atom->op != OP_MIN && atom->op != OP_MAX))
        return false;
    int side = differs_by_lane(widener, atom->kids[1]);
    const Node *limit = atom->kids[!side];
    if (differs_by_lane(widener, limit) || !as_clamped(widener, atom->kids[side], clamped))
        return false;
    if (atom->op == OP_MIN)
        clamped->high = tighter_limit(ir, OP_MIN, clamped->high, limit);
    if (atom->op == OP_MAX || clamped->low)
        clamped->low = tighter_limit(ir, atom->op, clamped->low, limit);
    *clamped =
        (Clamped){scaled_and_moved(ir, clamped->first, factor, shape.first),
                  make_with(ir, OP_MUL, clamped->step, factor), scaled_and_moved(ir, clamped->low, factor, shape.first),
                  scaled_and_moved(ir, clamped->high, factor, shape.first)};
    return true;
}

static const Node *clamped_lanes(Widener *widener, const Clamped *clamped)
{
    Ir *ir = widener->ir;
    const Node *unclamped = make_add(ir, clamped->first, make_mul(ir, widener->counter, clamped->step));
    bool narrow = is_exact_in_32(unclamped) && (!clamped->low || is_exact_in_32(clamped->low)) &&
                  (!clamped->high || is_exact_in_32(clamped->high));
    int bits = narrow ? 32 : 64;
    const Node *lanes = ramp(widener, clamped->first, clamped->step, bits);
    lanes = clamped->high ? make_min(ir, lanes, uniform(widener, clamped->high, bits)) : lanes;
    return clamped->low ? make_max(ir, lanes, uniform(widener, clamped->low, bits)) : lanes;
}

const Node *widen_address(Widener *widener, const Node *pointer, const Node *index)
{
    Ir *ir = widener->ir;
    Shape shape = shape_of(widener, index);
    if (is_regular(shape))
        return index_ramp(ir, shape.first, shape.step, widener->lanes);
    const Node *varying = make_sub(ir, index, shape.first), *lanes = NULL;
    Clamped clamped;
    if (as_clamped(widener, varying, &clamped))
        lanes = clamped_lanes(widener, &clamped);
    else if (is_exact_in_32(varying) || !buffer_of(pointer)->small)
        lanes = index_lanes(widener, varying, 64);
    else {
        /* Without its constant, it is the same for a stencil's neighbouring loads. */
        bool is_near = index->op == OP_SUM && index->value > INT32_MIN / 2 && index->value < INT32_MAX / 2;
        shape.first = make_index(ir, is_near ? index->value : 0);
        lanes = index_lanes(widener, make_sub(ir, index, shape.first), 32);
    }
    return make_add(ir, uniform(widener, shape.first, 64), make_cast(ir, TYPE_INT(64), lanes));
}

/* A load at (first + lane) / k repeats each element. Every k-th lane reads densely, whatever `first` is. */
static const Node *repeating_load(Widener *widener, const Node *pointer, const Node *index)
{
    Ir *ir = widener->ir;
    Shape shape = shape_of(widener, index);
    Linear terms;
    linear_read(&terms, shape.irregular);
    const Node *atom = terms.count == 1 ? terms.terms[0].atom : NULL;
    if (!atom || !is_value(shape.step, 0) || atom->op != OP_DIV || !is_const(atom->kids[1]))
        return NULL;
    Shape dividend = shape_of(widener, atom->kids[0]);
    int64_t k = atom->kids[1]->value, lanes = widener->lanes;
    if (!is_regular(dividend) || !is_value(dividend.step, 1) || k < 2 || (k < lanes && lanes % k))
        return NULL;
    if (k >= lanes) {
        const Node *first = substitute_node(ir, index, widener->counter, make_index(ir, 0));
        const Node *last = substitute_node(ir, index, widener->counter, make_index(ir, lanes - 1));
        const Node *is_early =
            make_lt(ir, make_add(ir, make_with(ir, OP_MOD, dividend.first, k), widener->counter), atom->kids[1]);
        return make_select(ir, widen_value(widener, is_early), widen_value(widener, make_load(ir, pointer, first)),
                           widen_value(widener, make_load(ir, pointer, last)));
    }
    Nodes parts = {0};
    for (int phase = 0; phase < k; phase++) {
        const Node *first = substitute_node(ir, index, widener->counter, make_index(ir, phase));
        PUSH(&ir->arena, parts,
             make_load(ir, pointer, index_ramp(ir, first, make_index(ir, terms.terms[0].factor), (int)(lanes / k))));
    }
    return interleave_vectors(ir, parts.at, parts.count);
}

static const Node *widen_operation(Widener *widener, const Node *node)
{
    Ir *ir = widener->ir;
    const Node *const *kids = node->kids;
    if (node->op == OP_LOAD) {
        const Node *repeated = repeating_load(widener, kids[0], kids[1]);
        return repeated ? repeated : make_load(ir, kids[0], widen_address(widener, kids[0], kids[1]));
    }
    if (node->op == OP_CAST && kids[0]->type.kind == KIND_INDEX) {
        bool narrow = is_exact_in_32(kids[0]) || (is_integer(node->type) && node->type.bits <= 32);
        return make_cast(ir, node->type, index_lanes(widener, kids[0], narrow ? 32 : 64));
    }
    if (node->count == 2 && kids[0]->type.kind == KIND_INDEX)
        return compare_indices(widener, node);
    if (node->op == OP_LIKELY)
        return widen_value(widener, kids[0]);
    const Node **wide = NEW_ARRAY(&ir->arena, const Node *, node->count);
    for (int i = 0; i < node->count; i++)
        wide[i] = widen_value(widener, kids[i]);
    return make_op(ir, node->op, with_lanes(node->type, widener->lanes), node->value, node->info, wide, node->count);
}

const Node *widen_value(Widener *widener, const Node *value)
{
    if (!differs_by_lane(widener, value))
        return make_broadcast(widener->ir, value, widener->lanes);
    const Node *wide = map_get(&widener->values, value);
    if (!wide) {
        wide = widen_operation(widener, value);
        map_put(&widener->ir->arena, &widener->values, value, wide);
    }
    return wide;
}
