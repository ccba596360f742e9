/* The table of everything in an algorithm, and the typing of its functions. */
#include "lang/builtins.h"
#include "lang/builtins/handlers.h"

static Op op_of(const Call *call)
{
    return (Op)call->builtin->detail;
}

static Value result_of(const Call *call, Op op, Type type, const Node *const *kids, int count)
{
    return node_value(call->context, node_make(call->ir, op, type, 0, NULL, kids, count));
}

static Type need_integer(const Call *call, const Node *node)
{
    if (!is_integer(node->type))
        refuse_call(call, "expected an integer, not %s", type_name(node->type));
    return node->type;
}

static Type need_number(const Call *call, const Node *node)
{
    if (node->type.kind == KIND_BOOL)
        refuse_call(call, "expected a number, not bool; convert it first, as in i32(...)");
    return node->type;
}

static Value handle_extreme(Call *call)
{
    Nodes kids = unify_types(call, call->operands, call->count);
    const Node *result = kids.at[0];
    Op op = result->type.kind != KIND_BOOL ? op_of(call) : op_of(call) == OP_MIN ? OP_AND : OP_OR;
    for (int i = 1; i < kids.count; i++)
        result = operation(call->ir, op, KIDS(result, kids.at[i]));
    return node_value(call->context, result);
}

static Value handle_clamp(Call *call)
{
    Nodes kids = unify_types(call, call->operands, call->count);
    return result_of(call, OP_CLAMP, need_number(call, kids.at[0]), kids.at, kids.count);
}

static Value handle_abs(Call *call)
{
    Nodes kids = unify_types(call, call->operands, call->count);
    Type type = need_number(call, kids.at[0]);
    if (op_of(call) == OP_ABS && type.kind == KIND_UINT)
        return node_value(call->context, kids.at[0]);
    return result_of(call, op_of(call), is_float(type) ? type : with_kind(type, KIND_UINT), kids.at, kids.count);
}

static Value handle_lerp(Call *call)
{
    Nodes ends = unify_types(call, call->operands, 2);
    Type type = need_number(call, ends.at[0]);
    if (is_integer(type) && type.bits == 64)
        refuse_call(call, "expected floats or integers of at most 32 bits, not %s", type_name(type));
    const Node *weight =
        as_node_beside(call, call->operands[2], type.kind == KIND_FLOAT && type.bits == 16 ? TYPE_FLOAT(32) : type);
    if (!is_float(weight->type) && weight->type.kind != KIND_UINT)
        refuse_call(call, "the weight must be a float or unsigned, not %s", type_name(weight->type));
    return result_of(call, OP_LERP, type, KIDS(ends.at[0], ends.at[1], weight));
}

/* For each element of the choices, which are tuples of one size, that element of each in a common type. */
static Nodes *unify_choices(const Call *call, Values choices, int *size)
{
    *size = as_elements(call, choices.at[0]).count;
    Nodes *unified = NEW_ARRAY(call->arena, Nodes, *size);
    for (int element = 0; element < *size; element++) {
        Values column = {0};
        EACH(choice, choices) {
            Values elements = as_elements(call, *choice);
            if (elements.count != *size)
                refuse_call(call, "one value has %d elements, and another has %d", *size, elements.count);
            PUSH(call->arena, column, elements.at[element]);
        }
        unified[element] = unify_types(call, column.at, column.count);
    }
    return unified;
}

static Value handle_select(Call *call)
{
    if (call->count % 2 == 0)
        refuse_call(call, "expected pairs of a condition and a value, and then the value for when none holds");
    Nodes conditions = {0}, results = {0};
    Values choices = {0};
    for (int i = 0; i + 1 < call->count; i += 2) {
        PUSH(call->arena, conditions, as_condition(call, call->operands[i]));
        PUSH(call->arena, choices, call->operands[i + 1]);
    }
    PUSH(call->arena, choices, call->operands[call->count - 1]);
    int size = 0;
    const Nodes *unified = unify_choices(call, choices, &size);
    for (int element = 0; element < size; element++) {
        const Node *result = LAST(unified[element]);
        for (int i = conditions.count; i-- > 0;)
            result = operation(call->ir, OP_SELECT, KIDS(conditions.at[i], unified[element].at[i], result));
        PUSH(call->arena, results, result);
    }
    return nodes_value(call, results);
}

static Value handle_mux(Call *call)
{
    const Node *index = as_node(call, call->operands[0]);
    index = index->type.kind == KIND_BOOL ? node_convert(call->ir, index, TYPE_INT(32)) : index;
    need_integer(call, index);
    int size = 0;
    const Nodes *unified = unify_choices(call, (Values){call->operands + 1, call->count - 1, 0}, &size);
    Nodes results = {0};
    for (int element = 0; element < size; element++) {
        Nodes kids = {0};
        PUSH(call->arena, kids, index);
        EACH(choice, unified[element])
            PUSH(call->arena, kids, *choice);
        PUSH(call->arena, results, operation(call->ir, OP_MUX, kids.at, kids.count));
    }
    return nodes_value(call, results);
}

/* In f64 if any operand is, and else in f32. */
static Value handle_float(Call *call)
{
    Type type = TYPE_FLOAT(32);
    for (int i = 0; i < call->count; i++)
        if (!is_literal(call->operands[i]) && same_type(as_node(call, call->operands[i])->type, TYPE_FLOAT(64)))
            type = TYPE_FLOAT(64);
    Nodes kids = {0};
    for (int i = 0; i < call->count; i++)
        PUSH(call->arena, kids, node_convert(call->ir, as_node_beside(call, call->operands[i], type), type));
    bool is_test = op_of(call) == OP_IS_NAN || op_of(call) == OP_IS_INF;
    return result_of(call, op_of(call), is_test ? TYPE_BOOL : type, kids.at, kids.count);
}

static Value handle_rounding(Call *call)
{
    Value rounded = handle_float(call);
    const Node *operand = value_as(call->operands[0], VALUE_NODE);
    if (operand && is_float(operand->type))
        return node_value(call->context, node_convert(call->ir, as_node(call, rounded), operand->type));
    return rounded;
}

static Value handle_pow(Call *call)
{
    Value power = call->operands[1];
    if (power.kind_ != VALUE_INT || power.as_.integer_ < 0)
        return handle_float(call);
    const Node *base = as_node(call, call->operands[0]);
    return node_value(call->context,
                      node_make(call->ir, OP_POWI, need_number(call, base), power.as_.integer_, NULL, &base, 1));
}

static Value handle_integers(Call *call)
{
    Nodes kids = unify_types(call, call->operands, call->count);
    return result_of(call, op_of(call), need_integer(call, kids.at[0]), kids.at, kids.count);
}

static Value handle_widening(Call *call)
{
    Op op = op_of(call);
    Nodes kids = unify_types(call, call->operands, 2);
    Type narrow = need_number(call, kids.at[0]), wide = with_bits(narrow, 2 * narrow.bits);
    if (narrow.bits == 64)
        refuse_call(call, "there is no type twice as wide as %s", type_name(narrow));
    if (is_float(narrow))
        return result_of(call,
                         op == OP_WIDENING_ADD   ? OP_ADD
                         : op == OP_WIDENING_SUB ? OP_SUB
                                                 : OP_MUL,
                         wide,
                         KIDS(node_convert(call->ir, kids.at[0], wide), node_convert(call->ir, kids.at[1], wide)));
    /* A product of mixed signs keeps each factor's value. */
    for (int i = 0; i < 2 && op == OP_WIDENING_MUL; i++) {
        const Node *given = as_node_beside(call, call->operands[i], narrow);
        if (given->type.kind == KIND_UINT)
            kids.at[i] = node_convert(call->ir, given, with_kind(narrow, KIND_UINT));
    }
    return result_of(call, op, op == OP_WIDENING_SUB ? with_kind(wide, KIND_INT) : wide, kids.at, 2);
}

static Value handle_rounding_shift(Call *call)
{
    const Node *shifted = as_node(call, call->operands[0]), *count = as_node(call, call->operands[1]);
    need_integer(call, count);
    return result_of(call, op_of(call), need_integer(call, shifted), KIDS(shifted, count));
}

static Value handle_mul_shift(Call *call)
{
    Nodes factors = unify_types(call, call->operands, 2);
    Type type = need_integer(call, factors.at[0]);
    const Node *count = as_node_beside(call, call->operands[2], with_kind(type, KIND_UINT));
    if (count->type.kind != KIND_UINT)
        refuse_call(call, "the count must be unsigned, not %s", type_name(count->type));
    return result_of(call, op_of(call), type, KIDS(factors.at[0], factors.at[1], count));
}

static Value handle_likely(Call *call)
{
    const Node *node = as_node(call, call->operands[0]);
    return result_of(call, OP_LIKELY, node->type, &node, 1);
}

static Value handle_undef(Call *call)
{
    return result_of(call, op_of(call), as_type(call, call->operands[0]), NULL, 0);
}

static Value handle_lanes(Call *call)
{
    wf_type type = type_to_public(as_type(call, call->operands[0]));
    return node_value(call->context, node_make(call->ir, OP_LANES, TYPE_INT(32), type, NULL, NULL, 0));
}

static Value handle_report(Call *call)
{
    bool is_require = op_of(call) == OP_REQUIRE;
    Nodes kids = {0};
    if (is_require)
        PUSH(call->arena, kids, as_condition(call, call->operands[0]));
    const Node *result = as_node(call, call->operands[kids.count]);
    PUSH(call->arena, kids, result);
    for (int i = kids.count; i < call->count; i++) {
        Values elements = as_elements(call, call->operands[i]);
        EACH(element, elements) {
            const char *string = value_as(*element, VALUE_STRING);
            PUSH(call->arena, kids, string ? node_string(call->ir, string) : as_node(call, *element));
        }
    }
    const wf_site *site = is_require ? arena_copy(call->arena, &call->site, 1, sizeof call->site) : NULL;
    return node_value(call->context, node_make(call->ir, op_of(call), result->type, 0, site, kids.at, kids.count));
}

static Value handle_tuple(Call *call)
{
    if (call->count > MAX_TUPLE)
        arena_fail(call->arena, call->site, WF_ERROR_LIMIT, "a tuple has %d elements, and the limit is %d", call->count,
                   MAX_TUPLE);
    Values elements = {call->operands, call->count, call->count};
    EACH(element, elements)
        if (!is_literal(*element))
            *element = node_value(call->context, as_node(call, *element));
    return elements.count == 1 ? elements.at[0] : tuple_value(call->context, elements);
}

static Value handle_element(Call *call)
{
    const wf_rdom *rdom = value_as(call->operands[0], VALUE_RDOM);
    if (rdom)
        return wf_expr_var(rdom->spans.at[as_index(call, call->operands[1], rdom->spans.count, "the dimension")].var);
    Values elements = as_elements(call, call->operands[0]);
    if (call->operands[0].kind_ != VALUE_TUPLE && call->operands[0].kind_ != VALUE_NODE)
        refuse_operand(call, call->operands[0], "a tuple or an RDom");
    const Node *index = as_node(call, call->operands[1]);
    if (index->flags & (HAS_VARYING | HAS_CALL))
        refuse_call(call, "a tuple's element must be known now; mux(i, a, b, ...) chooses by a value");
    return elements.at[as_index(call, call->operands[1], elements.count, "the element")];
}

static Value handle_type_of(Call *call)
{
    Value value = call->operands[1];
    return value.kind_ == VALUE_TUPLE ? value : wf_expr_type(type_to_public(as_node(call, value)->type));
}

/* clang-format off */
#define OPERATOR(name, least, most, handler, op, symbol, precedence) \
    {name, least, most, handler, OP_##op, USAGE_OPERATOR, symbol, precedence}
#define DEFINITION(name, handler, op, symbol) {name, 2, 2, handler, OP_##op, USAGE_DEFINITION, symbol, 0}
#define FUNCTION(name, least, most, handler, detail) {name, least, most, handler, detail, USAGE_FUNCTION, NULL, 0}
#define METHOD(name, count, handler, detail) {name, count, count, handler, detail, USAGE_METHOD, NULL, 0}
#define SYNTAX(name, least, most, handler) {name, least, most, handler, 0, USAGE_SYNTAX, NULL, 0}
#define INTEGER_TYPE(name, type) FUNCTION(name, 1, 1, handle_cast, type), FUNCTION(name "_sat", 1, 1, handle_saturate, type)

/* Those with a symbol come first. */
const Builtin functions[] = {
    OPERATOR("add", 2, MANY, handle_binary, ADD, "+", 9),
    OPERATOR("sub", 2, 2, handle_binary, SUB, "-", 9),
    OPERATOR("mul", 2, MANY, handle_binary, MUL, "*", 10),
    OPERATOR("div", 2, 2, handle_binary, DIV, "/", 10),
    OPERATOR("mod", 2, 2, handle_binary, MOD, "%", 10),
    OPERATOR("shift_left", 2, 2, handle_binary, SHIFT_LEFT, "<<", 8),
    OPERATOR("shift_right", 2, 2, handle_binary, SHIFT_RIGHT, ">>", 8),
    OPERATOR("lt", 2, 2, handle_binary, LT, "<", 7),
    OPERATOR("le", 2, 2, handle_binary, LE, "<=", 7),
    OPERATOR("gt", 2, 2, handle_binary, GT, ">", 7),
    OPERATOR("ge", 2, 2, handle_binary, GE, ">=", 7),
    OPERATOR("eq", 2, 2, handle_binary, EQ, "==", 6),
    OPERATOR("ne", 2, 2, handle_binary, NE, "!=", 6),
    OPERATOR("bit_and", 2, MANY, handle_binary, AND, "&", 5),
    OPERATOR("bit_xor", 2, MANY, handle_binary, XOR, "^", 4),
    OPERATOR("bit_or", 2, MANY, handle_binary, OR, "|", 3),
    OPERATOR("and", 2, MANY, handle_logic, AND, "&&", 2),
    OPERATOR("or", 2, MANY, handle_logic, OR, "||", 1),
    OPERATOR("neg", 1, 1, handle_negate, NEG, "-", UNARY_PRECEDENCE),
    OPERATOR("bit_not", 1, 1, handle_complement, NOT, "~", UNARY_PRECEDENCE),
    OPERATOR("not", 1, 1, handle_logic, NOT, "!", UNARY_PRECEDENCE),

    DEFINITION("define", handle_define, COUNT, "="),
    DEFINITION("define_add", handle_compound, ADD, "+="),
    DEFINITION("define_sub", handle_compound, SUB, "-="),
    DEFINITION("define_mul", handle_compound, MUL, "*="),
    DEFINITION("define_div", handle_compound, DIV, "/="),

    SYNTAX("at", 1, MANY, handle_at),
    SYNTAX("at_along", 3, 3, handle_at_along),
    SYNTAX("func_vars", 1, 1, handle_func_vars),
    SYNTAX("call", 1, MANY, handle_call),
    SYNTAX("tuple", 1, MANY, handle_tuple),
    SYNTAX("element", 2, 2, handle_element),
    SYNTAX("let", 3, 3, handle_let),
    SYNTAX("output", 1, MANY, handle_output),
    SYNTAX("param_set_default", 2, 2, handle_param_default),
    SYNTAX("type_of", 2, 2, handle_type_of),

    INTEGER_TYPE("u8", WF_U8), INTEGER_TYPE("u16", WF_U16), INTEGER_TYPE("u32", WF_U32), INTEGER_TYPE("u64", WF_U64),
    INTEGER_TYPE("i8", WF_I8), INTEGER_TYPE("i16", WF_I16), INTEGER_TYPE("i32", WF_I32), INTEGER_TYPE("i64", WF_I64),
    FUNCTION("bool", 1, 1, handle_cast, WF_BOOL),
    FUNCTION("f16", 1, 1, handle_cast, WF_F16),
    FUNCTION("f32", 1, 1, handle_cast, WF_F32),
    FUNCTION("f64", 1, 1, handle_cast, WF_F64),
    FUNCTION("cast", 2, 2, handle_cast, 0),
    FUNCTION("saturating_cast", 2, 2, handle_saturate, 0),
    FUNCTION("reinterpret", 2, 2, handle_reinterpret, 0),

    FUNCTION("min", 2, MANY, handle_extreme, OP_MIN),
    FUNCTION("max", 2, MANY, handle_extreme, OP_MAX),
    FUNCTION("clamp", 3, 3, handle_clamp, OP_CLAMP),
    FUNCTION("abs", 1, 1, handle_abs, OP_ABS),
    FUNCTION("absd", 2, 2, handle_abs, OP_ABSD),
    FUNCTION("lerp", 3, 3, handle_lerp, OP_LERP),
    FUNCTION("select", 3, MANY, handle_select, OP_SELECT),
    FUNCTION("mux", 2, MANY, handle_mux, OP_MUX),

    FUNCTION("floor", 1, 1, handle_rounding, OP_FLOOR),
    FUNCTION("ceil", 1, 1, handle_rounding, OP_CEIL),
    FUNCTION("round", 1, 1, handle_rounding, OP_ROUND),
    FUNCTION("trunc", 1, 1, handle_rounding, OP_TRUNC),
    FUNCTION("sqrt", 1, 1, handle_float, OP_SQRT),
    FUNCTION("exp", 1, 1, handle_float, OP_EXP),
    FUNCTION("log", 1, 1, handle_float, OP_LOG),
    FUNCTION("pow", 2, 2, handle_pow, OP_POW),
    FUNCTION("sin", 1, 1, handle_float, OP_SIN),
    FUNCTION("cos", 1, 1, handle_float, OP_COS),
    FUNCTION("tan", 1, 1, handle_float, OP_TAN),
    FUNCTION("asin", 1, 1, handle_float, OP_ASIN),
    FUNCTION("acos", 1, 1, handle_float, OP_ACOS),
    FUNCTION("atan", 1, 1, handle_float, OP_ATAN),
    FUNCTION("atan2", 2, 2, handle_float, OP_ATAN2),
    FUNCTION("sinh", 1, 1, handle_float, OP_SINH),
    FUNCTION("cosh", 1, 1, handle_float, OP_COSH),
    FUNCTION("tanh", 1, 1, handle_float, OP_TANH),
    FUNCTION("erf", 1, 1, handle_float, OP_ERF),
    FUNCTION("hypot", 2, 2, handle_float, OP_HYPOT),
    FUNCTION("fast_exp", 1, 1, handle_float, OP_FAST_EXP),
    FUNCTION("fast_log", 1, 1, handle_float, OP_FAST_LOG),
    FUNCTION("fast_pow", 2, 2, handle_float, OP_FAST_POW),
    FUNCTION("fast_inverse_sqrt", 1, 1, handle_float, OP_FAST_INVERSE_SQRT),
    FUNCTION("is_nan", 1, 1, handle_float, OP_IS_NAN),
    FUNCTION("is_inf", 1, 1, handle_float, OP_IS_INF),

    FUNCTION("popcount", 1, 1, handle_integers, OP_POPCOUNT),
    FUNCTION("count_leading_zeros", 1, 1, handle_integers, OP_LEADING_ZEROS),
    FUNCTION("count_trailing_zeros", 1, 1, handle_integers, OP_TRAILING_ZEROS),
    FUNCTION("widening_add", 2, 2, handle_widening, OP_WIDENING_ADD),
    FUNCTION("widening_sub", 2, 2, handle_widening, OP_WIDENING_SUB),
    FUNCTION("widening_mul", 2, 2, handle_widening, OP_WIDENING_MUL),
    FUNCTION("saturating_add", 2, 2, handle_integers, OP_SATURATING_ADD),
    FUNCTION("saturating_sub", 2, 2, handle_integers, OP_SATURATING_SUB),
    FUNCTION("halving_add", 2, 2, handle_integers, OP_HALVING_ADD),
    FUNCTION("rounding_halving_add", 2, 2, handle_integers, OP_ROUNDING_HALVING_ADD),
    FUNCTION("rounding_shift_right", 2, 2, handle_rounding_shift, OP_ROUNDING_SHIFT_RIGHT),
    FUNCTION("mul_shift_right", 3, 3, handle_mul_shift, OP_MUL_SHIFT_RIGHT),
    FUNCTION("rounding_mul_shift_right", 3, 3, handle_mul_shift, OP_ROUNDING_MUL_SHIFT_RIGHT),
    FUNCTION("div_round_to_zero", 2, 2, handle_integers, OP_DIV_ROUND_TO_ZERO),
    FUNCTION("mod_round_to_zero", 2, 2, handle_integers, OP_MOD_ROUND_TO_ZERO),

    FUNCTION("likely", 1, 1, handle_likely, OP_LIKELY),
    FUNCTION("undef", 1, 1, handle_undef, OP_UNDEF),
    FUNCTION("inactive", 1, 1, handle_undef, OP_INACTIVE),
    FUNCTION("lanes", 1, 1, handle_lanes, OP_LANES),
    FUNCTION("print", 1, MANY, handle_report, OP_PRINT),
    FUNCTION("require", 2, MANY, handle_report, OP_REQUIRE),
    FUNCTION("random_int", 0, 2, handle_random, WF_I32),
    FUNCTION("random_uint", 0, 2, handle_random, WF_U32),
    FUNCTION("random_float", 0, 2, handle_random, WF_F32),

    FUNCTION("sum", 1, 2, handle_reduction, OP_ADD),
    FUNCTION("product", 1, 2, handle_reduction, OP_MUL),
    FUNCTION("minimum", 1, 2, handle_reduction, OP_MIN),
    FUNCTION("maximum", 1, 2, handle_reduction, OP_MAX),
    FUNCTION("argmin", 1, 2, handle_search, OP_MIN),
    FUNCTION("argmax", 1, 2, handle_search, OP_MAX),

    FUNCTION("repeat_edge", 1, MANY, handle_boundary, REPEAT_EDGE),
    FUNCTION("repeat_image", 1, MANY, handle_boundary, REPEAT_IMAGE),
    FUNCTION("mirror_image", 1, MANY, handle_boundary, MIRROR_IMAGE),
    FUNCTION("mirror_interior", 1, MANY, handle_boundary, MIRROR_INTERIOR),
    FUNCTION("constant_exterior", 2, MANY, handle_boundary, CONSTANT_EXTERIOR),

    METHOD("x", 1, handle_rdom_var, 0),
    METHOD("y", 1, handle_rdom_var, 1),
    METHOD("z", 1, handle_rdom_var, 2),
    METHOD("w", 1, handle_rdom_var, 3),
    METHOD("block", 1, handle_block, 0),
    METHOD("where", 2, handle_where, 0),
    METHOD("width", 1, handle_size, 0),
    METHOD("height", 1, handle_size, 1),
    METHOD("channels", 1, handle_size, 2),
    METHOD("dim_min", 2, handle_dim, OP_DIM_MIN),
    METHOD("dim_extent", 2, handle_dim, OP_DIM_EXTENT),
    METHOD("dim_stride", 2, handle_dim, OP_DIM_STRIDE),
    METHOD("dim_max", 2, handle_dim_max, 0),
    METHOD("dim_set_min", 3, handle_promise, OP_DIM_MIN),
    METHOD("dim_set_extent", 3, handle_promise, OP_DIM_EXTENT),
    METHOD("dim_set_stride", 3, handle_promise, OP_DIM_STRIDE),
    METHOD("dim_set_bounds", 4, handle_promise_bounds, 0),
    {0},
};
/* clang-format on */
