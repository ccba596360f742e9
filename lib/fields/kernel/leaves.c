/* The values that a launch gives an update's Params and shapes, and what follows for its coordinates. */
#include "fields/kernel.h"
#include "ir/node.h"

int argument_of(const Program *program, const Node *param_or_func)
{
    const void *wanted = param_or_func->info;
    for (int i = 0; i < program->parameters.count; i++)
        if (program->parameters.at[i].input == wanted || program->parameters.at[i].param == wanted)
            return i;
    return -1;
}

int64_t leaf_value(Leaf leaf, const Launch *launch)
{
    wf_rt_slot value = launch->values[leaf.argument];
    if (leaf.op == OP_PARAM)
        return value.i;
    wf_dimension dimension = ((const wf_buffer *)value.pointer)->dim[leaf.dimension];
    return leaf.op == OP_DIM_MIN ? dimension.min : leaf.op == OP_DIM_EXTENT ? dimension.extent : dimension.stride;
}

typedef struct Ranger {
    const Update *update;
    const Launch *launch;
    int steps_left;
} Ranger;

static Range range_in(Ranger *ranger, const Node *node);

static Range span_range(Ranger *ranger, const Node *var)
{
    EACH(span, ranger->update->stage->definition.domain)
        if (span->var->node == var) {
            Range min = range_in(ranger, span->min);
            return (Range){min.min, range_add(range_add(min, range_in(ranger, span->extent)), (Range){-1, -1}).max};
        }
    return var->range;
}

static Range exact_range(Ranger *ranger, const Node *node)
{
    if (node->op == OP_VAR)
        return span_range(ranger, node);
    if (ranger->launch && (node->op == OP_PARAM || node->op == OP_DIM_MIN || node->op == OP_DIM_EXTENT)) {
        Leaf leaf = {argument_of(ranger->update->program, node), node->op, (int)node->value};
        return (Range){leaf_value(leaf, ranger->launch), leaf_value(leaf, ranger->launch)};
    }
    if (node->count != 2 || node->op == OP_CALL || ranger->steps_left-- <= 0)
        return node->range;
    Range a = range_in(ranger, node->kids[0]), b = range_in(ranger, node->kids[1]);
    switch (node->op) {
    case OP_ADD: return range_add(a, b);
    case OP_SUB: return range_add(a, range_mul(b, (Range){-1, -1}));
    case OP_MUL: return range_mul(a, b);
    case OP_DIV:
        return b.min == b.max && b.min > 0 ? (Range){euclid_div(a.min, b.min), euclid_div(a.max, b.min)} : node->range;
    default: return node->range;
    }
}

static Range range_in(Ranger *ranger, const Node *node)
{
    Range range = same_type(node->type, TYPE_INT(32)) ? exact_range(ranger, node) : UNBOUNDED;
    return range_fits(range, TYPE_INT(32)) ? range : type_range(TYPE_INT(32));
}

Range coordinate_range(const Update *update, const Node *coordinate, const Launch *launch)
{
    return range_in(&(Ranger){update, launch, .steps_left = 128}, coordinate);
}
