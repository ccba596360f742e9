#include "lang/builtins.h"

#include "lang/builtins/handlers.h"
#include "lang/program.h"

const CFunction random_draw = {"random_uint", NULL};

static const Node *with_constant(Ir *ir, Op op, const Node *a, uint32_t constant)
{
    return operation(ir, op, KIDS(a, node_int(ir, op == OP_SHIFT_RIGHT ? TYPE_INT(32) : a->type, constant)));
}

static const Node *seed_bits(const Call *call, Value value)
{
    Ir *ir = call->ir;
    const Node *seed = as_node(call, value);
    if (!is_integer(seed->type))
        refuse_operand(call, value, "an integer as the seed");
    /* The high half counts only where it says more than the sign, so equal seeds of any types agree. */
    if (seed->type.bits == 64) {
        const Node *extended = node_convert(ir, node_convert(ir, seed, with_bits(seed->type, 32)), seed->type);
        const Node *high = with_constant(ir, OP_SHIFT_RIGHT, operation(ir, OP_SUB, KIDS(seed, extended)), 32);
        seed = operation(ir, OP_ADD, KIDS(seed, with_constant(ir, OP_MUL, high, 0x85EBCA6BU)));
    }
    return node_convert(ir, seed, TYPE_UINT(32));
}

Value handle_random(Call *call)
{
    enum { FLOAT_BITS = 24 };
    Ir *ir = call->ir;
    int first = call->count && call->operands[0].kind_ == VALUE_CONTEXT;
    if (call->count - first > 1)
        refuse_call(call, "expected at most one seed");
    const Node *seed = call->count > first ? seed_bits(call, call->operands[first]) : NULL;
    const Node *bits =
        node_make(ir, OP_C_CALL, TYPE_UINT(32), ++call->context->random_draws, &random_draw, &seed, seed != NULL);
    if (call->builtin->detail == WF_I32)
        bits = node_convert(ir, with_constant(ir, OP_SHIFT_RIGHT, bits, 1), TYPE_INT(32));
    if (call->builtin->detail == WF_F32) {
        const Node *whole = node_convert(ir, with_constant(ir, OP_SHIFT_RIGHT, bits, 32 - FLOAT_BITS), TYPE_INT(32));
        const Node *unit = node_float(ir, TYPE_FLOAT(32), 1.0 / (1 << FLOAT_BITS));
        bits = operation(ir, OP_MUL, KIDS(node_convert(ir, whole, unit->type), unit));
    }
    return node_value(call->context, bits);
}

/* A bijection in which each bit of the result depends on every bit of the operand. The shifts and multipliers are
 * those of Chris Wellons's lowbias32. */
static const Node *scramble(Ir *ir, const Node *bits)
{
    static const struct {
        uint32_t shift, multiplier;
    } rounds[] = {{16, 0x7FEB352DU}, {15, 0x846CA68BU}, {16, 0}};
    for (int i = 0; i < COUNT_OF(rounds); i++) {
        bits = operation(ir, OP_XOR, KIDS(bits, with_constant(ir, OP_SHIFT_RIGHT, bits, rounds[i].shift)));
        bits = rounds[i].multiplier ? with_constant(ir, OP_MUL, bits, rounds[i].multiplier) : bits;
    }
    return bits;
}

/* The odd multiplier keeps two rows whose states are close from being one sequence, shifted by a few steps. */
static const Node *absorb(Ir *ir, const Node *state, const Node *word)
{
    const Node *spread = with_constant(ir, OP_MUL, node_convert(ir, word, TYPE_UINT(32)), 0x9E3779B9U);
    return scramble(ir, operation(ir, OP_XOR, KIDS(state, spread)));
}

static const Node *launch_key(wf_context *context)
{
    if (!context->launch_key) {
        wf_param *key = NEW(arena_of(context), wf_param);
        *key = (wf_param){context, "launch_key",
                          .node = node_make(&context->ir, OP_PARAM, TYPE_UINT(32), 0, key, NULL, 0)};
        context->launch_key = key;
    }
    return context->launch_key->node;
}

typedef struct Expansion {
    Rewriter rewriter;
    wf_context *context;
    const Definition *definition;
} Expansion;

/* The innermost Var comes last, so that its loop has only one round to compute. */
static const Node *expand_draw(Rewriter *rewriter, const Node *node)
{
    Ir *ir = rewriter->ir;
    if (!(node->flags & HAS_EFFECT))
        return node;
    node = rewrite_kids(rewriter, node);
    if (node->info != &random_draw)
        return node;
    const Expansion *expansion = (Expansion *)rewriter;
    const Definition *definition = expansion->definition;
    uint64_t place = hash_mix(hash_mix(0, (uint64_t)++expansion->context->random_places), 0);
    const Node *state = node_int(ir, TYPE_UINT(32), (int64_t)place);
    state = absorb(ir, state, node->count ? node->kids[0] : launch_key(expansion->context));
    for (int i = definition->coordinates.count; i-- > 0;) {
        const Node *coordinate = definition->coordinates.at[i];
        if (coordinate->op == OP_VAR && !var_of(coordinate)->rdom)
            state = absorb(ir, state, coordinate);
    }
    for (int i = definition->domain.count; i-- > 0;)
        state = absorb(ir, state, definition->domain.at[i].var->node);
    return state;
}

Definition random_expand(wf_context *context, Definition definition)
{
    if (!context->random_draws)
        return definition;
    Expansion expansion = {{.ir = &context->ir, .rule = expand_draw, .verbatim = true}, context, &definition};
    return definition_rewrite(&expansion.rewriter, definition);
}
