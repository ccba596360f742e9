/* The language's `gradient`. It builds adjoints from the output towards what is asked for, and keeps them, so that
 * the gradients of one output share their work. */
#include "gradient/adjoints.h"
#include "gradient/formula.h"
#include "lang/builtins.h"
#include "lang/builtins/handlers.h"

/* What is known of the gradient with respect to one Func or Param. */
typedef struct Derived {
    Adjoint adjoint;
    Reversal *reversal; /* of a Func that the output varies with */
} Derived;

typedef struct Gradients {
    Algebra *algebra;
    wf_func *output;
    Network network;
    Map derived;
    Map asked; /* the sources whose paths have been derived */
} Gradients;

static bool has_floats(const wf_func *func)
{
    EACH(type, func->types)
        if (is_float(*type))
            return true;
    return false;
}

static wf_func *algorithm_operand(const Call *call, Value value)
{
    const wf_func *func = as_func(call, value);
    if (func->making == MADE_BY_RFACTOR)
        refuse_operand(call, value, "a Func of the algorithm");
    if (!has_floats(func))
        refuse_call(call, "'%s' holds no floats, so it has no gradient", func->name);
    return (wf_func *)algorithm_func(func);
}

/* The adjoint that the output starts with, at its own Vars. */
static Nodes seed_values(const Call *call, const wf_func *output)
{
    Nodes values = {0};
    if (call->count == 2) {
        if (output->vars.count || output->types.count > 1)
            refuse_call(call, "'%s' is not a single number, so it needs an adjoint, as in gradient(%s, ..., adjoint)",
                        output->name, output->name);
        PUSH(call->arena, values, node_float(call->ir, output->types.at[0], 1));
        return values;
    }
    wf_func *seed = as_func(call, call->operands[2]);
    bool fits = seed->vars.count == output->vars.count && seed->types.count == output->types.count &&
                seed->making != MADE_BY_RFACTOR;
    for (int i = 0; fits && i < output->types.count; i++)
        fits = !is_float(output->types.at[i]) || same_type(seed->types.at[i], output->types.at[i]);
    if (!fits)
        refuse_call(call, "the adjoint '%s' must have the dimensions and the types of '%s'", seed->name, output->name);
    return elements_at(seed, var_nodes(call->arena, output->vars));
}

/* A min and an extent for each of the output's dimensions. */
static Nodes seed_region(const Call *call, const wf_func *output)
{
    Nodes ends = {0};
    int rank = output->vars.count;
    wf_func *seed = call->count > 2 ? (wf_func *)algorithm_func(as_func(call, call->operands[2])) : NULL;
    for (int i = 3; i < call->count; i++)
        PUSH(call->arena, ends, as_fixed_i32(call, call->operands[i], i % 2 ? "a min" : "an extent"));
    for (int i = 0; call->count == 3 && seed->kind == FUNC_INPUT && i < 2 * rank; i++)
        PUSH(call->arena, ends, shape_node(seed, i % 2 ? OP_DIM_EXTENT : OP_DIM_MIN, i / 2));
    if (ends.count != 2 * rank)
        refuse_call(
            call, "expected a min and an extent for each of the %d dimensions of '%s', or an adjoint that is an input",
            rank, output->name);
    return ends;
}

static const char *derived_name(const Gradients *gradients, const char *name)
{
    return arena_format(gradients->algebra->arena, "d_%s_d_%s", gradients->output->name, name);
}

static Derived *derive(Gradients *gradients, const void *source, wf_func *func, Blueprint blueprint, Reads reads)
{
    Algebra *algebra = gradients->algebra;
    Derived *derived = NEW(algebra->arena, Derived);
    blueprint.name = derived_name(gradients, blueprint.name);
    derived->adjoint = gather_adjoint(algebra, blueprint, reads);
    derived->reversal = func && reads.count ? reversal_new(algebra, func, derived->adjoint) : NULL;
    map_put(algebra->arena, &gradients->derived, source, derived);
    return derived;
}

static Gradients *gradients_new(const Call *call, wf_func *output, Nodes values, Nodes ends)
{
    Gradients *gradients = NEW(call->arena, Gradients);
    Algebra *algebra = NEW(call->arena, Algebra);
    *algebra = algebra_in(call->ir);
    *gradients = (Gradients){algebra, output, network_new(output), {0}, {0}};
    Read read = {.coordinates = var_nodes(call->arena, output->vars)};
    for (int d = 0; d < output->vars.count; d++)
        domain_add_span(algebra, &read.domain, (Span){output->vars.at[d], ends.at[2 * d], ends.at[2 * d + 1]});
    Reads reads = {0};
    for (read.element = 0; read.element < values.count && !read.domain.is_empty; read.element++) {
        read.value = values.at[read.element];
        if (is_float(output->types.at[read.element]))
            PUSH(call->arena, reads, read);
    }
    derive(gradients, output, output, blueprint_like(output, output->name, call->site), reads);
    return gradients;
}

/* Those of this output with this adjoint and region. */
static Gradients *gradients_for(const Call *call)
{
    wf_func *output = algorithm_operand(call, call->operands[0]);
    Nodes values = seed_values(call, output), ends = seed_region(call, output), parts = {0};
    EACH(value, values)
        PUSH(call->arena, parts, *value);
    EACH(end, ends)
        PUSH(call->arena, parts, *end);
    const Node *key = node_make(call->ir, OP_CALL, TYPE_VOID, 0, output, parts.at, parts.count);
    Gradients *gradients = map_get(&call->context->gradients, key);
    if (!gradients) {
        gradients = gradients_new(call, output, values, ends);
        map_put(call->arena, &call->context->gradients, key, gradients);
    }
    return gradients;
}

static bool is_float_of(const void *source, const Node *leaf)
{
    return leaf_source(leaf) == source && is_float(leaf->type);
}

static bool holds_bits(const void *influence, const Node *leaf)
{
    return is_integer(leaf->type) && map_get(&((const Influence *)influence)->bits, leaf_source(leaf));
}

static Reversal *reversal_of(const Gradients *gradients, const wf_func *func)
{
    const Derived *derived = map_get(&gradients->derived, func);
    return derived ? derived->reversal : NULL;
}

/* Every consumer that varies with the source has been derived. */
static Reads reads_of(const Gradients *gradients, const void *source)
{
    Reads reads = {0};
    const Funcs *consumers = map_get(&gradients->network.consumers, source);
    EACH(consumer, *consumers)
        if (reversal_of(gradients, *consumer))
            reversal_add_reads(reversal_of(gradients, *consumer), (Chain){.is_wanted = is_float_of, .state = source},
                               &reads);
    return reads;
}

/* Refuses a Func on the path that the source reaches in a way that has no derivative. */
static void check_passable(const wf_func *func, const Influence *influence)
{
    if (func->kind == FUNC_EXTERN)
        chain_refuse(&(Chain){.context = func->context, .subject = func->name, .site = func->site},
                     "the extern stage '%s' has no known derivative", func->external.function);
    for (int i = 0; i < func->definitions.count; i++) {
        Chain chain = chain_within((Chain){.is_wanted = holds_bits, .state = influence}, func, i);
        Nodes values = func->definitions.at[i].values;
        chain_rule(&chain, values.at, values.at, values.count);
    }
}

/* Derives the Funcs between the output and the source. One whose gradient is 0 throughout gets no Func. */
static void derive_path(Gradients *gradients, const void *source, wf_site site)
{
    Influence influence = influence_of(&gradients->network, source);
    for (int i = gradients->network.order.count; i-- > 0;) {
        wf_func *func = gradients->network.order.at[i];
        if (func == source || !map_get(&influence.floats, func))
            continue;
        Reads reads = map_get(&gradients->derived, func) ? (Reads){0} : reads_of(gradients, func);
        if (reads.count)
            derive(gradients, func, func, blueprint_like(func, func->name, site), reads);
        if (reversal_of(gradients, func))
            check_passable(func, &influence);
    }
}

Value handle_gradient(Call *call)
{
    const Node *node = value_as(call->operands[1], VALUE_NODE);
    const wf_param *param = node && node->op == OP_PARAM ? node->info : NULL;
    if (!param && !wf_expr_as_func(call->operands[1]))
        refuse_operand(call, call->operands[1], "an input, a Param or a Func to differentiate by");
    if (param && !is_float(node->type))
        refuse_call(call, "'%s' is no float, so it has no gradient", param->name);
    wf_func *func = param ? NULL : algorithm_operand(call, call->operands[1]);
    const void *source = param ? (const void *)param : func;
    Blueprint blueprint = param ? (Blueprint){param->name, call->site, .types = &node->type, .tuple_size = 1}
                                : blueprint_like(func, func->name, call->site);

    Gradients *gradients = gradients_for(call);
    if (source != gradients->output && !map_get(&gradients->network.consumers, source))
        refuse_call(call, "'%s' does not use '%s'", gradients->output->name, blueprint.name);
    if (map_add(call->arena, &gradients->asked, source))
        derive_path(gradients, source, call->site);
    const Derived *derived = map_get(&gradients->derived, source);
    derived = derived ? derived : derive(gradients, source, func, blueprint, reads_of(gradients, source));
    return wf_expr_func(derived->adjoint.func);
}
