/* A vector of half the bits takes half the instructions. An operation can lose the high bits that its range does not
 * reach, or that its users do not look at. */
#include "lowering/arithmetic.h"

enum { ALL_BITS = 64 };

/* Whether the result's low bits depend only on the operands' low bits. */
static bool is_modular(const Node *node)
{
    switch (node->op) {
    case OP_ADD:
    case OP_SUB:
    case OP_MUL:
    case OP_AND:
    case OP_OR:
    case OP_XOR:
    case OP_NOT:
    case OP_SELECT:
    case OP_SHUFFLE: return true;
    case OP_SHL: return constant_count(node) >= 0;
    default: return false;
    }
}

/* Whether it gives the same in any type that holds its operands and its result. */
static bool ignores_type(const Node *node)
{
    switch (node->op) {
    case OP_DIV:
    case OP_MOD:
    case OP_MIN:
    case OP_MAX:
    case OP_ABS:
    case OP_ABSD:
    case OP_HALVING_ADD:
    case OP_ROUNDING_HALVING_ADD: return true;
    case OP_SHR: return constant_count(node) >= 0;
    default: return op_is(node->op, COMPARISON);
    }
}

static int bits_wanted_of_operands(const Node *node, int wanted)
{
    if (!is_integer(node->type))
        return ALL_BITS;
    wanted = (int)min64(wanted, node->type.bits);
    if (node->op == OP_AND && is_const(node->kids[1]) && node->kids[1]->value >= 0)
        return (int)min64(wanted, bit_length((uint64_t)node->kids[1]->value));
    if (node->op == OP_SHR && constant_count(node) >= 0)
        return (int)min64(wanted + constant_count(node), ALL_BITS);
    return is_modular(node) || node->op == OP_CAST ? wanted : ALL_BITS;
}

static void list_nodes(Arena *arena, Map *uses, Nodes *order, const Node *node)
{
    Demand *use = demand_on(uses, node);
    if (use) {
        use->shared = true;
        return;
    }
    map_put(arena, uses, node, NEW(arena, Demand));
    for (int i = 0; i < node->count; i++)
        list_nodes(arena, uses, order, node->kids[i]);
    PUSH(arena, *order, node);
}

static bool fits_bits(Range range, int bits)
{
    return range_fits(range, TYPE_UINT(bits)) || range_fits(range, TYPE_INT(bits));
}

static bool is_word_product(const Node *node)
{
    return node->op == OP_MUL && node->type.bits == 32 && range_fits(node->kids[0]->range, TYPE_INT(16)) &&
           range_fits(node->kids[1]->range, TYPE_INT(16));
}

/* Only a sum that has to be wide counts them. */
static void count_products(Arena *arena, Map *uses, const Node *sum)
{
    Demand *own = demand_on(uses, sum);
    if (!is_integer(sum->type) || sum->type.bits != 32 || own->bits <= 16 || fits_bits(sum->range, 16))
        return;
    int *products = own->products ? own->products : NEW(arena, int);
    for (int i = 0; i < 2; i++) {
        demand_on(uses, sum->kids[i])->products = products;
        *products += is_word_product(sum->kids[i]);
    }
}

const Map *survey_uses(Ir *ir, const Node *root)
{
    Map *uses = NEW(&ir->arena, Map);
    Nodes order = {0};
    list_nodes(&ir->arena, uses, &order, root);
    demand_on(uses, root)->bits = ALL_BITS;
    for (int at = order.count - 1; at >= 0; at--) {
        const Node *node = order.at[at];
        Demand own = *demand_on(uses, node);
        int wanted = bits_wanted_of_operands(node, own.bits);
        if (node->op == OP_ADD || node->op == OP_SUB)
            count_products(&ir->arena, uses, node);
        bool accesses = node->op == OP_LOAD || node->op == OP_STORE;
        for (int i = 0; i < node->count; i++) {
            Demand *use = demand_on(uses, node->kids[i]);
            use->bits = (int)max64(use->bits, wanted);
            use->in_index |= accesses ? i == 1 : own.in_index && same_type(node->kids[i]->type, node->type);
            use->reduced |= node->op == OP_REDUCE;
        }
    }
    return uses;
}

bool is_malleable(const Map *uses, const Node *node)
{
    Type type = op_is(node->op, COMPARISON) ? node->kids[0]->type : node->type;
    return type.lanes > 1 && is_integer(type) && !demand_on(uses, node)->in_index && !demand_on(uses, node)->reduced;
}

/* How narrow an operand can be had for nothing. Cutting down a wide vector costs more than it saves. */
static int free_bits(const Processor *processor, const Node *operand)
{
    operand = unwidened(operand);
    if (is_uniform(operand) || operand->type.lanes == 1 || operand->type.kind == KIND_BOOL ||
        (operand->op == OP_CAST && operand->kids[0]->type.kind == KIND_BOOL))
        return 0;
    /* Any width will do for a ramp, but nothing is gained by using less than one register. */
    if (operand->op == OP_RAMP)
        return (int)min64(32, processor->vector_bytes * 8 / operand->type.lanes);
    return operand->type.bits;
}

static int least_bits(const Processor *processor, const Node *node, const Node *const *kids)
{
    bool shifts = node->op == OP_SHL || node->op == OP_SHR;
    bool no_bytes = node->op == OP_DIV || node->op == OP_MOD ||
                    ((shifts || node->op == OP_MUL) && !processor_has(processor, NATIVE_BYTE_PRODUCTS));
    int64_t least = !processor_has(processor, NATIVE_VECTORS) ? 32 : no_bytes ? 16 : 8;
    least = max64(least, shifts ? constant_count(node) + 1 : 0);
    for (int i = 0; i < node->count; i++)
        least = max64(least, free_bits(processor, kids[i]));
    return (int)least;
}

/* Of all the values that the working type has to hold. */
static Range working_range(const Node *node)
{
    Range range = node->range;
    for (int i = 0; i < node->count && !is_modular(node); i++)
        range = (Range){min64(range.min, node->kids[i]->range.min), max64(range.max, node->kids[i]->range.max)};
    return range;
}

/* The back end multiplies and adds two of these in one instruction, if it can still see them. */
static bool pairs_up(const Processor *processor, const Map *uses, const Node *node)
{
    const int *products = demand_on(uses, node)->products;
    return processor_has(processor, NATIVE_PAIRED_PRODUCTS) && products && *products > 1 && is_word_product(node);
}

Type narrowest_type(const Processor *processor, const Map *uses, const Node *node, const Node *const *kids)
{
    if (!is_malleable(uses, node) || !(is_modular(node) || ignores_type(node)) || pairs_up(processor, uses, node))
        return TYPE_VOID;
    Type type = is_modular(node) ? node->type : node->kids[0]->type;
    Range range = working_range(node);
    int wanted = demand_on(uses, node)->bits, least = least_bits(processor, node, kids);
    wanted = is_modular(node) ? wanted : bits_wanted_of_operands(node, wanted);
    for (int bits = 8; bits < type.bits; bits *= 2) {
        if (bits < least || !(wanted <= bits || fits_bits(range, bits)))
            continue;
        /* Processors compare signed lanes more readily. */
        bool fits_signed = range_fits(range, TYPE_INT(bits));
        Kind kind = fits_signed && (range.min < 0 || op_is(node->op, COMPARISON)) ? KIND_INT : KIND_UINT;
        return with_kind(with_bits(type, bits), kind);
    }
    return TYPE_VOID;
}

const Node *make_resized(Ir *ir, Type type, const Node *a)
{
    const Node *cast = make_cast(ir, type, a), *inner = cast->op == OP_CAST ? cast->kids[0] : cast;
    if (inner == cast || inner->op != OP_RAMP || !is_integer(inner->type) || inner->type.bits < type.bits)
        return cast;
    return make_op(ir, OP_RAMP, cast->type, 0, NULL,
                   KIDS(make_cast(ir, type, inner->kids[0]), make_cast(ir, type, inner->kids[1])));
}
