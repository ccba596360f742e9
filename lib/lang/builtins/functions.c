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

/* Those with a symbol come first. */
/* clang-format off */
const Builtin function_table[] = {
    /* Topic: operators */
    OPERATOR("add", "a, b, [more...]", handle_binary, ADD, "+", 9, "The sum or the product."),
    OPERATOR("mul", "a, b, [more...]", handle_binary, MUL, "*", 10, LIKEWISE),
    OPERATOR("sub", "a, b", handle_binary, SUB, "-", 9, "The difference, or the negation."),
    OPERATOR("neg", "a", handle_negate, NEG, "-", UNARY_PRECEDENCE, LIKEWISE),
    OPERATOR("div", "a, b", handle_binary, DIV, "/", 10, "Euclidean on integers, and 0 for a zero divisor."),
    OPERATOR("mod", "a, b", handle_binary, MOD, "%", 10, LIKEWISE),
    OPERATOR("lt", "a, b", handle_binary, LT, "<", 7, "A comparison, as a `bool`."),
    OPERATOR("le", "a, b", handle_binary, LE, "<=", 7, LIKEWISE),
    OPERATOR("gt", "a, b", handle_binary, GT, ">", 7, LIKEWISE),
    OPERATOR("ge", "a, b", handle_binary, GE, ">=", 7, LIKEWISE),
    OPERATOR("eq", "a, b", handle_binary, EQ, "==", 6, LIKEWISE),
    OPERATOR("ne", "a, b", handle_binary, NE, "!=", 6, LIKEWISE),
    OPERATOR("and", "a, b, [more...]", handle_logic, AND, "&&", 2,
             "Logic on `bool`, which may evaluate every operand."),
    OPERATOR("or", "a, b, [more...]", handle_logic, OR, "||", 1, LIKEWISE),
    OPERATOR("not", "a", handle_logic, NOT, "!", UNARY_PRECEDENCE, "The opposite `bool`."),
    OPERATOR("bit_and", "a, b, [more...]", handle_binary, AND, "&", 5, "Logic on each bit."),
    OPERATOR("bit_xor", "a, b, [more...]", handle_binary, XOR, "^", 4, LIKEWISE),
    OPERATOR("bit_or", "a, b, [more...]", handle_binary, OR, "|", 3, LIKEWISE),
    OPERATOR("bit_not", "a", handle_complement, NOT, "~", UNARY_PRECEDENCE, "Each bit's opposite."),
    OPERATOR("shift_left", "a, count", handle_binary, SHIFT_LEFT, "<<", 8,
             "Keeps the type of `a`; a negative count shifts the other way."),
    OPERATOR("shift_right", "a, count", handle_binary, SHIFT_RIGHT, ">>", 8, LIKEWISE),

    /* Topic: definitions */
    DEFINITION("define", "place, value", handle_define, COUNT, "=",
               "Defines a Func at a place; its first definition is pure, and later ones are updates."),
    DEFINITION("define_add", "place, value", handle_compound, ADD, "+=",
               "An update, which first defines an undefined Func as 0."),
    DEFINITION("define_sub", "place, value", handle_compound, SUB, "-=", LIKEWISE),
    DEFINITION("define_mul", "place, value", handle_compound, MUL, "*=",
               "An update, which first defines an undefined Func as 1."),
    DEFINITION("define_div", "place, value", handle_compound, DIV, "/=", LIKEWISE),

    /* Topic: funcs */
    SYNTAX("at", "func, [coordinate...]", handle_at, "The Func's value there, or the place of a definition."),
    SYNTAX("at_along", "func, index dimension, coordinate", handle_at_along,
           "The Func at its own Vars, but for that one coordinate."),
    SYNTAX("func_vars", "func", handle_func_vars,
           "Stands for all of a defined Func's Vars in a list of operands, for helpers that take any rank."),
    SYNTAX("output", "func...", handle_output, "Adds Funcs to the outputs that are compiled when none are named."),
    SYNTAX("let", "context, string name, any value", handle_let, "Gives an expression a name that text can use."),
    SYNTAX("param_set_default", "param, value", handle_param_default,
           "Gives a Param a constant, for the runs that do not supply it."),
    SYNTAX("call", "function, [any argument...]", handle_call,
           "Calls a C function or an extern stage, which text calls by its name."),

    /* Topic: tuples */
    SYNTAX("tuple", "element...", handle_tuple, "Several values as one."),
    SYNTAX("element", "any tuple, index", handle_element, "One element of a tuple, or one dimension of an RDom."),

    /* Topic: private */
    SYNTAX("type_of", "context, a", handle_type_of, "Lies under wf_type_of_at."),

    /* Topic: conversions */
    FUNCTION("u8", "a", handle_cast, WF_U8,
             "Converts to that type, wrapping an integer and truncating a float. Of a literal, it makes a constant."),
    FUNCTION("u16", "a", handle_cast, WF_U16, LIKEWISE),
    FUNCTION("u32", "a", handle_cast, WF_U32, LIKEWISE),
    FUNCTION("u64", "a", handle_cast, WF_U64, LIKEWISE),
    FUNCTION("i8", "a", handle_cast, WF_I8, LIKEWISE),
    FUNCTION("i16", "a", handle_cast, WF_I16, LIKEWISE),
    FUNCTION("i32", "a", handle_cast, WF_I32, LIKEWISE),
    FUNCTION("i64", "a", handle_cast, WF_I64, LIKEWISE),
    FUNCTION("f16", "a", handle_cast, WF_F16, LIKEWISE),
    FUNCTION("f32", "a", handle_cast, WF_F32, LIKEWISE),
    FUNCTION("f64", "a", handle_cast, WF_F64, LIKEWISE),
    FUNCTION("cast", "type, a", handle_cast, 0, LIKEWISE),
    FUNCTION("bool", "a", handle_cast, WF_BOOL, "`a != 0`."),
    FUNCTION("u8_sat", "a", handle_saturate, WF_U8,
             "Saturates, to an integer type. It refuses arithmetic that can wrap in that type or a narrower one "
             "first: write `u8_sat(u16(a) + b)`, not `u8_sat(a + b)`."),
    FUNCTION("u16_sat", "a", handle_saturate, WF_U16, LIKEWISE),
    FUNCTION("u32_sat", "a", handle_saturate, WF_U32, LIKEWISE),
    FUNCTION("u64_sat", "a", handle_saturate, WF_U64, LIKEWISE),
    FUNCTION("i8_sat", "a", handle_saturate, WF_I8, LIKEWISE),
    FUNCTION("i16_sat", "a", handle_saturate, WF_I16, LIKEWISE),
    FUNCTION("i32_sat", "a", handle_saturate, WF_I32, LIKEWISE),
    FUNCTION("i64_sat", "a", handle_saturate, WF_I64, LIKEWISE),
    FUNCTION("saturating_cast", "type, a", handle_saturate, 0, LIKEWISE),
    FUNCTION("reinterpret", "type, a", handle_reinterpret, 0, "Keeps the bits, as another type of the same width."),

    /* Topic: functions */
    FUNCTION("min", "a, b, [more...]", handle_extreme, OP_MIN, "The least or the greatest operand."),
    FUNCTION("max", "a, b, [more...]", handle_extreme, OP_MAX, LIKEWISE),
    FUNCTION("clamp", "a, low, high", handle_clamp, OP_CLAMP, "`max(min(a, high), low)`."),
    FUNCTION("abs", "a", handle_abs, OP_ABS,
             "The size of `a` or of `a - b`; for integers, in the unsigned type of the same width."),
    FUNCTION("absd", "a, b", handle_abs, OP_ABSD, LIKEWISE),
    FUNCTION("lerp", "a, b, weight", handle_lerp, OP_LERP,
             "From `a` to `b`, as a float weight goes from 0 to 1 or an unsigned one over its range. Integers have at "
             "most 32 bits."),
    FUNCTION("select", "condition, value, [more...], otherwise", handle_select, OP_SELECT,
             "The value that follows the first true condition."),
    FUNCTION("mux", "i, value...", handle_mux, OP_MUX, "The value at that index, or the last."),

    FUNCTION("floor", "a", handle_rounding, OP_FLOOR, "A whole float; `round` takes ties to even."),
    FUNCTION("ceil", "a", handle_rounding, OP_CEIL, LIKEWISE),
    FUNCTION("round", "a", handle_rounding, OP_ROUND, LIKEWISE),
    FUNCTION("trunc", "a", handle_rounding, OP_TRUNC, LIKEWISE),
    FUNCTION("sqrt", "a", handle_float, OP_SQRT, "An elementary function, in `f64` for `f64` and otherwise in `f32`."),
    FUNCTION("exp", "a", handle_float, OP_EXP, LIKEWISE),
    FUNCTION("log", "a", handle_float, OP_LOG, LIKEWISE),
    FUNCTION("sin", "a", handle_float, OP_SIN, LIKEWISE),
    FUNCTION("cos", "a", handle_float, OP_COS, LIKEWISE),
    FUNCTION("tan", "a", handle_float, OP_TAN, LIKEWISE),
    FUNCTION("asin", "a", handle_float, OP_ASIN, LIKEWISE),
    FUNCTION("acos", "a", handle_float, OP_ACOS, LIKEWISE),
    FUNCTION("atan", "a", handle_float, OP_ATAN, LIKEWISE),
    FUNCTION("sinh", "a", handle_float, OP_SINH, LIKEWISE),
    FUNCTION("cosh", "a", handle_float, OP_COSH, LIKEWISE),
    FUNCTION("tanh", "a", handle_float, OP_TANH, LIKEWISE),
    FUNCTION("erf", "a", handle_float, OP_ERF, LIKEWISE),
    FUNCTION("atan2", "a, b", handle_float, OP_ATAN2, LIKEWISE),
    FUNCTION("hypot", "a, b", handle_float, OP_HYPOT, LIKEWISE),
    FUNCTION("pow", "a, b", handle_pow, OP_POW,
             "An elementary function, but to an integer literal of 0 or more it multiplies in the base's own type."),
    FUNCTION("fast_exp", "a", handle_float, OP_FAST_EXP, "Quicker and less exact than the plain function."),
    FUNCTION("fast_log", "a", handle_float, OP_FAST_LOG, LIKEWISE),
    FUNCTION("fast_inverse_sqrt", "a", handle_float, OP_FAST_INVERSE_SQRT, LIKEWISE),
    FUNCTION("fast_pow", "a, b", handle_float, OP_FAST_POW, LIKEWISE),
    FUNCTION("is_nan", "a", handle_float, OP_IS_NAN, "The truth about a float, whatever else is optimized."),
    FUNCTION("is_inf", "a", handle_float, OP_IS_INF, LIKEWISE),

    FUNCTION("popcount", "a", handle_integers, OP_POPCOUNT, "A count of bits, in the operand's type."),
    FUNCTION("count_leading_zeros", "a", handle_integers, OP_LEADING_ZEROS, LIKEWISE),
    FUNCTION("count_trailing_zeros", "a", handle_integers, OP_TRAILING_ZEROS, LIKEWISE),
    FUNCTION("widening_add", "a, b", handle_widening, OP_WIDENING_ADD,
             "The result in twice the width; a difference is signed."),
    FUNCTION("widening_sub", "a, b", handle_widening, OP_WIDENING_SUB, LIKEWISE),
    FUNCTION("widening_mul", "a, b", handle_widening, OP_WIDENING_MUL, LIKEWISE),
    FUNCTION("saturating_add", "a, b", handle_integers, OP_SATURATING_ADD, "The result, held to the type's range."),
    FUNCTION("saturating_sub", "a, b", handle_integers, OP_SATURATING_SUB, LIKEWISE),
    FUNCTION("halving_add", "a, b", handle_integers, OP_HALVING_ADD, "`(a + b) / 2`, without overflow."),
    FUNCTION("rounding_halving_add", "a, b", handle_integers, OP_ROUNDING_HALVING_ADD,
             "`(a + b + 1) / 2`, without overflow."),
    FUNCTION("rounding_shift_right", "a, count", handle_rounding_shift, OP_ROUNDING_SHIFT_RIGHT,
             "`a >> count` to the nearest, with ties upwards."),
    FUNCTION("mul_shift_right", "a, b, count", handle_mul_shift, OP_MUL_SHIFT_RIGHT,
             "The full product shifted by an unsigned count, saturated."),
    FUNCTION("rounding_mul_shift_right", "a, b, count", handle_mul_shift, OP_ROUNDING_MUL_SHIFT_RIGHT, LIKEWISE),
    FUNCTION("div_round_to_zero", "a, b", handle_integers, OP_DIV_ROUND_TO_ZERO, "C's `/` or `%` on integers."),
    FUNCTION("mod_round_to_zero", "a, b", handle_integers, OP_MOD_ROUND_TO_ZERO, LIKEWISE),

    FUNCTION("likely", "a", handle_likely, OP_LIKELY,
             "`a`, marked as the usual side of a `select`, `min` or `max`, which a loop's steady state takes."),
    FUNCTION("undef", "type", handle_undef, OP_UNDEF, "As a definition's value, leaves the Func unwritten."),
    FUNCTION("inactive", "type", handle_undef, OP_INACTIVE,
             "As the whole of a [field's](fields.md) new value, deactivates the cell of the last sparse level around "
             "the one that is written."),
    FUNCTION("lanes", "type", handle_lanes, OP_LANES,
             "How many of that type fill one of the target's vectors, as an `i32`. It is 1 on `interp`, and on a GPU "
             "target, even in the host's stages."),
    FUNCTION("print", "a, [any more...]", handle_report, OP_PRINT,
             "`a`, and prints all of its operands, which may be strings."),
    FUNCTION("require", "condition, a, [any more...]", handle_report, OP_REQUIRE,
             "`a`; unless the condition holds, the further operands, which may be strings, become the run's error."),
    FUNCTION("random_int", "[context], [seed]", handle_random, WF_I32, "A random `i32` of 0 or more."),
    FUNCTION("random_uint", "[context], [seed]", handle_random, WF_U32, "A random `u32`."),
    FUNCTION("random_float", "[context], [seed]", handle_random, WF_F32, "A random `f32` from 0 up to 1."),

    /* Topic: reductions */
    FUNCTION("sum", "[rdom], a", handle_reduction, OP_ADD,
             "Reduces `a` over the RDom that it uses, or over the one named."),
    FUNCTION("product", "[rdom], a", handle_reduction, OP_MUL, LIKEWISE),
    FUNCTION("minimum", "[rdom], a", handle_reduction, OP_MIN, LIKEWISE),
    FUNCTION("maximum", "[rdom], a", handle_reduction, OP_MAX, LIKEWISE),
    FUNCTION("argmin", "[rdom], a", handle_search, OP_MIN,
             "A tuple of the domain's coordinates at the extreme, and then the value; the first of equals wins."),
    FUNCTION("argmax", "[rdom], a", handle_search, OP_MAX, LIKEWISE),

    /* Topic: boundaries */
    FUNCTION("repeat_edge", "func, [bounds...] -> func", handle_boundary, REPEAT_EDGE,
             "Extends `1 2 3` to `1 1` `1 2 3` `3 3`."),
    FUNCTION("repeat_image", "func, [bounds...] -> func", handle_boundary, REPEAT_IMAGE,
             "Extends `1 2 3` to `2 3` `1 2 3` `1 2`."),
    FUNCTION("mirror_image", "func, [bounds...] -> func", handle_boundary, MIRROR_IMAGE,
             "Extends `1 2 3` to `2 1` `1 2 3` `3 2`."),
    FUNCTION("mirror_interior", "func, [bounds...] -> func", handle_boundary, MIRROR_INTERIOR,
             "Extends `1 2 3` to `3 2` `1 2 3` `2 1`."),
    FUNCTION("constant_exterior", "func, value, [bounds...] -> func", handle_boundary, CONSTANT_EXTERIOR,
             "Has that value outside."),

    /* Topic: rdoms */
    METHOD("x", "rdom", handle_rdom_var, 0, "One of an RDom's first four dimensions, as an operand or a loop."),
    METHOD("y", "rdom", handle_rdom_var, 1, LIKEWISE),
    METHOD("z", "rdom", handle_rdom_var, 2, LIKEWISE),
    METHOD("w", "rdom", handle_rdom_var, 3, LIKEWISE),
    METHOD("block", "rdom", handle_block, 0,
           "The loop over blocks, of an RDom over a [field's](fields.md) active cells."),
    METHOD("where", "rdom, condition", handle_where, 0, "Restricts the domain, for the definitions that follow."),

    /* Topic: shapes */
    METHOD("width", "func", handle_size, 0, "The extent of dimension 0, 1 or 2."),
    METHOD("height", "func", handle_size, 1, LIKEWISE),
    METHOD("channels", "func", handle_size, 2, LIKEWISE),
    METHOD("dim_min", "func, index dimension", handle_dim, OP_DIM_MIN,
           "A measure of one dimension; a stride is `i64`, and the rest are `i32`."),
    METHOD("dim_extent", "func, index dimension", handle_dim, OP_DIM_EXTENT, LIKEWISE),
    METHOD("dim_stride", "func, index dimension", handle_dim, OP_DIM_STRIDE, LIKEWISE),
    METHOD("dim_max", "func, index dimension", handle_dim_max, 0, LIKEWISE),
    METHOD("dim_set_min", "func, index dimension, min -> same", handle_promise, OP_DIM_MIN,
           "A promise about the buffer, which each run checks."),
    METHOD("dim_set_extent", "func, index dimension, extent -> same", handle_promise, OP_DIM_EXTENT, LIKEWISE),
    METHOD("dim_set_stride", "func, index dimension, stride -> same", handle_promise, OP_DIM_STRIDE, LIKEWISE),
    METHOD("dim_set_bounds", "func, index dimension, min, extent -> same", handle_promise_bounds, 0, LIKEWISE),
    {0},
};
/* clang-format on */
