/* Boundary conditions, each an ordinary Func that reads its source only inside the bounds. */
#include "lang/builtins.h"
#include "lang/builtins/handlers.h"

typedef VEC(Span) Spans;

static const Node *combine(Ir *ir, Op op, const Node *a, const Node *b)
{
    return operation(ir, op, KIDS(a, b));
}

static const Node *likely(Ir *ir, const Node *node)
{
    return operation(ir, OP_LIKELY, &node, 1);
}

static const Node *is_inside(Ir *ir, Span span)
{
    const Node *x = span.var->node;
    return combine(ir, OP_AND, combine(ir, OP_GE, x, span.min),
                   combine(ir, OP_LE, x, last_of_span(ir, span.min, span.extent)));
}

/* Every other period runs backwards. Counting periods, not doubling them, cannot overflow. */
static const Node *wrapped(Ir *ir, Boundary boundary, Span span)
{
    const Node *one = node_int(ir, TYPE_INT(32), 1), *last = combine(ir, OP_SUB, span.extent, one);
    const Node *offset = combine(ir, OP_SUB, span.var->node, span.min);
    const Node *period = boundary == MIRROR_INTERIOR ? last : span.extent;
    const Node *within = combine(ir, OP_MOD, offset, period);
    if (boundary != REPEAT_IMAGE) {
        const Node *parity = combine(ir, OP_MOD, combine(ir, OP_DIV, offset, period), node_int(ir, TYPE_INT(32), 2));
        within =
            operation(ir, OP_SELECT, KIDS(combine(ir, OP_EQ, parity, one), combine(ir, OP_SUB, last, within), within));
    }
    return combine(ir, OP_ADD, span.min, within);
}

/* A reflection lies no further inside an edge than its coordinate lies outside. The clamp changes no value, but lets
 * bounds inference see that, so that a tile needs only its own neighbourhood. */
static const Node *reflected(Ir *ir, Boundary boundary, Span span)
{
    const Node *x = span.var->node, *last = last_of_span(ir, span.min, span.extent);
    const Node *width = combine(ir, OP_SUB, last, span.min);
    const Node *past = combine(ir, OP_MIN, combine(ir, OP_SUB, combine(ir, OP_MAX, x, last), last), width);
    const Node *before = combine(ir, OP_MIN, combine(ir, OP_SUB, span.min, combine(ir, OP_MIN, x, span.min)), width);
    const Node *low = combine(ir, OP_MIN, x, combine(ir, OP_SUB, last, past));
    const Node *high = combine(ir, OP_MAX, x, combine(ir, OP_ADD, span.min, before));
    return operation(ir, OP_CLAMP, KIDS(wrapped(ir, boundary, span), low, high));
}

static const Node *bounded_coordinate(Ir *ir, Boundary boundary, Span span)
{
    const Node *x = span.var->node;
    if (boundary != REPEAT_EDGE && boundary != CONSTANT_EXTERIOR) {
        const Node *outside = boundary == REPEAT_IMAGE ? wrapped(ir, boundary, span) : reflected(ir, boundary, span);
        x = operation(ir, OP_SELECT, KIDS(is_inside(ir, span), likely(ir, x), outside));
    }
    return operation(ir, OP_CLAMP, KIDS(x, span.min, last_of_span(ir, span.min, span.extent)));
}

static Spans input_bounds(const Call *call, wf_func *source)
{
    wf_func *input = source;
    while (input->making == MADE_BY_IN)
        input = input->origin;
    if (input->kind != FUNC_INPUT)
        refuse_call(call, "'%s' is no input, so it has no size; give a min and an extent for each dimension",
                    source->name);
    Spans spans = {0};
    for (int i = 0; i < source->vars.count; i++)
        PUSH(call->arena, spans,
             (Span){source->vars.at[i], shape_node(input, OP_DIM_MIN, i), shape_node(input, OP_DIM_EXTENT, i)});
    return spans;
}

static Spans given_bounds(const Call *call, const wf_func *source, const Value *ends, int count)
{
    if (count % 2 || count / 2 > source->vars.count)
        refuse_call(call, "expected a min and an extent for up to %d dimensions of '%s', not %d numbers",
                    source->vars.count, source->name, count);
    Spans spans = {0};
    for (int i = 0; i < count; i += 2) {
        const Node *min = as_integer(call, ends[i], TYPE_INT(32), "a min");
        const Node *extent = as_integer(call, ends[i + 1], TYPE_INT(32), "an extent");
        if (is_const(extent) && extent->value < 1)
            refuse_call(call, "an extent must be positive, not %lld", (long long)extent->value);
        PUSH(call->arena, spans, (Span){source->vars.at[i / 2], min, extent});
    }
    return spans;
}

static void add_exterior(const Call *call, Nodes values, Spans spans)
{
    Ir *ir = call->ir;
    Values outside = as_elements(call, call->operands[1]);
    if (outside.count != values.count)
        refuse_call(call, "the Func has %d values at each point, and the exterior has %d", values.count, outside.count);
    const Node *inside = NULL;
    EACH(span, spans)
        inside = inside ? combine(ir, OP_AND, inside, is_inside(ir, *span)) : is_inside(ir, *span);
    for (int i = 0; i < values.count; i++) {
        const Node *value = as_node_of_type(call, outside.at[i], values.at[i]->type, "the exterior");
        if (inside)
            values.at[i] = operation(ir, OP_SELECT, KIDS(inside, likely(ir, values.at[i]), value));
    }
}

Value handle_boundary(Call *call)
{
    Boundary boundary = (Boundary)call->builtin->detail;
    wf_func *source = as_func(call, call->operands[0]);
    if (source->making == MADE_BY_RFACTOR)
        refuse_operand(call, call->operands[0], "a Func of the algorithm");
    int first = builtin_arity(call->builtin).least;
    Spans spans = call->count == first ? input_bounds(call, source)
                                       : given_bounds(call, source, call->operands + first, call->count - first);
    Nodes coordinates = var_nodes(call->arena, source->vars), values = {0};
    for (int i = 0; i < spans.count; i++)
        coordinates.at[i] = bounded_coordinate(call->ir, boundary, spans.at[i]);
    for (int i = 0; i < source->types.count; i++)
        PUSH(call->arena, values, func_call(source, i, coordinates.at));
    if (boundary == CONSTANT_EXTERIOR)
        add_exterior(call, values, spans);
    const char *stem = arena_format(call->arena, "%s_%s", source->name, call->builtin->name);
    wf_func *func = func_fresh(call->context, call->site, stem);
    func_define(call, func, var_nodes(call->arena, source->vars), values);
    return wf_expr_func(func);
}
