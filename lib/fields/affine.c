#include "fields/affine.h"

#include "ir/node.h"
#include "lang/builtins.h"

/* A graph may have far more paths than nodes, so only this many are followed. */
enum { MOST_STEPS = 128 };

typedef struct Reader {
    Ir *ir;
    int steps;
} Reader;

static void add_node(Reader *reader, Linear *sum, const Node *node, int64_t factor);

/* Whole multiples of the divisor leave the division. */
static void add_division(Reader *reader, Linear *sum, const Node *division, int64_t factor)
{
    int64_t divisor = division->kids[1]->value;
    Linear *dividend = NEW(&reader->ir->arena, Linear), rest;
    add_node(reader, dividend, division->kids[0], 1);
    linear_start(&rest, euclid_mod(dividend->constant, divisor));
    int64_t scale = division->op == OP_DIV ? factor : 0;
    linear_add_constant(sum, euclid_div(dividend->constant, divisor), scale);
    EACH_TERM(term, dividend) {
        bool is_whole = term->factor % divisor == 0;
        sum->overflowed |= term->factor != (int32_t)term->factor;
        linear_add(is_whole ? sum : &rest, term->atom,
                   is_whole ? (int32_t)(term->factor / divisor) * scale : term->factor);
    }
    sum->overflowed |= dividend->overflowed;
    if (rest.count)
        linear_add(sum, operation(reader->ir, division->op, KIDS(affine_node(reader->ir, &rest), division->kids[1])),
                   factor);
    else if (division->op == OP_MOD)
        linear_add_constant(sum, rest.constant, factor);
}

static void add_node(Reader *reader, Linear *sum, const Node *node, int64_t factor)
{
    const Node *const *kids = node->kids;
    Op op = ++reader->steps > MOST_STEPS || factor != (int32_t)factor ? OP_CONST : node->op;
    if (op == OP_ADD || op == OP_SUB) {
        add_node(reader, sum, kids[0], factor);
        add_node(reader, sum, kids[1], op == OP_ADD ? factor : -factor);
    } else if (op == OP_NEG) {
        add_node(reader, sum, kids[0], -factor);
    } else if (op == OP_MUL && (is_const(kids[0]) || is_const(kids[1]))) {
        add_node(reader, sum, kids[is_const(kids[0])], factor * kids[!is_const(kids[0])]->value);
    } else if ((op == OP_DIV || op == OP_MOD) && is_const(kids[1]) && kids[1]->value > 0) {
        add_division(reader, sum, node, factor);
    } else {
        linear_add(sum, node, factor);
    }
}

void affine_read(Ir *ir, Linear *sum, const Node *node)
{
    linear_start(sum, 0);
    add_node(&(Reader){ir, 0}, sum, node, 1);
    bool fits = !sum->overflowed && sum->constant == (int32_t)sum->constant;
    EACH_TERM(term, sum)
        fits &= term->factor == (int32_t)term->factor;
    if (!fits)
        linear_read(sum, node);
}

const Node *affine_node(Ir *ir, const Linear *sum)
{
    const Node *node = NULL;
    EACH_TERM(term, sum) {
        const Node *part =
            term->factor == 1 ? term->atom : operation(ir, OP_MUL, KIDS(term->atom, i32(ir, term->factor)));
        node = node ? operation(ir, OP_ADD, KIDS(node, part)) : part;
    }
    if (!node)
        return i32(ir, sum->constant);
    return sum->constant ? operation(ir, OP_ADD, KIDS(node, i32(ir, sum->constant))) : node;
}

const Node *affine(Ir *ir, const Node *node)
{
    Linear sum;
    affine_read(ir, &sum, node);
    return affine_node(ir, &sum);
}

const Node *plus_times(Ir *ir, const Node *a, const Node *b, int64_t factor)
{
    return affine(ir, operation(ir, OP_ADD, KIDS(a, operation(ir, OP_MUL, KIDS(b, i32(ir, factor))))));
}

const Node *plus_constant(Ir *ir, const Node *a, int64_t constant)
{
    return affine(ir,
                  operation(ir, constant < 0 ? OP_ADD : OP_SUB, KIDS(a, i32(ir, constant < 0 ? constant : -constant))));
}

const Node *quotient(Ir *ir, const Node *a, int64_t divisor)
{
    return affine(ir, operation(ir, OP_DIV, KIDS(a, i32(ir, divisor))));
}

const Node *modulo(Ir *ir, const Node *a, int64_t divisor)
{
    return affine(ir, operation(ir, OP_MOD, KIDS(a, i32(ir, divisor))));
}
