/* Symbols for what the caller passes, with the promises about it. */
#include "ir/node.h"
#include "lang/program.h"
#include "lowering/plan.h"

/* Within these, the fast variant can prove that most arithmetic on coordinates fits 32-bit lanes. */
enum { ORDINARY_COORDINATE = 1 << 22, ORDINARY_LENGTH = 1 << 28 };

static const Node *read_slot(Plan *plan, Type type, Symbol symbol, Type in_slot)
{
    Ir *ir = plan->ir;
    int slot = plan->slot_count++;
    EACH(known, plan->variant->known)
        if (known->slot == slot)
            return node_int(ir, type, known->value);
    const Node *node = node_symbol(ir, type, symbol);
    const Node *value = node_make(ir, OP_SLOT, in_slot, slot, NULL, NULL, 0);
    PUSH(plan->arena, plan->prologue, make_let(ir, node, make_cast(ir, type, value)));
    return node;
}

/* The fast variant's symbol has the ordinary range, and a second one for the same slot tests that it does. */
static const Node *read_field(Plan *plan, const char *name, Range possible, Range ordinary)
{
    Ir *ir = plan->ir;
    const Node *any = read_slot(plan, TYPE_INDEX, (Symbol){.name = name, .range = possible}, TYPE_INT(64));
    if (!is_fast(plan))
        return any;
    const Node *is_ordinary =
        make_and(ir, make_le(ir, make_index(ir, ordinary.min), any), make_le(ir, any, make_index(ir, ordinary.max)));
    add_check(plan, &plan->ranges, node_bool(ir, true), (Check){.holds = is_ordinary});
    if (is_const(any))
        return any;
    const Node *narrow = node_symbol(ir, TYPE_INDEX, (Symbol){.name = name, .range = ordinary});
    PUSH(plan->arena, plan->prologue, make_let(ir, narrow, any));
    return narrow;
}

static void read_param(Plan *plan, const wf_param *param)
{
    Type type = param->node->type;
    Symbol symbol = {.name = param->name, .range = type_range(type)};
    const Node *node = read_slot(plan, same_type(type, TYPE_INT(32)) ? TYPE_INDEX : type, symbol, type);
    map_put(plan->arena, &plan->params, param, make_cast(plan->ir, type, node));
}

/* Buffers that overlap must not claim to be apart. */
static const Buffer *describe_buffer(Plan *plan, int number, const wf_func *func, int element)
{
    Buffer *buffer = NEW(plan->arena, Buffer);
    Type type = func->types.at[element];
    *buffer = (Buffer){
        .name = func->name, .func = func->name, .element = type, .alignment = type_bytes(type), .site = func->site};
    if (func->types.count > 1)
        buffer->name = arena_format(plan->arena, "%s.%d", func->name, element);
    buffer->read_only = func->kind == FUNC_INPUT && !outputs_write(plan->program->outputs, func);
    buffer->small = is_fast(plan);
    if (!buffer->read_only && is_fast(plan) && !plan->target->gpu && !func->schedule.stream_stores.is_set)
        buffer->streams_when = node_symbol(plan->ir, TYPE_BOOL, (Symbol){.name = "streams"});
    EACH(overlap, plan->variant->overlaps) {
        buffer->read_only &= overlap->input != number;
        const Buffer *input =
            overlap->output == number ? buffer_of(plan->arguments[overlap->input].array.pointers[0]) : NULL;
        if (input && same_type(input->element, type))
            return input;
    }
    return buffer;
}

static void read_buffer(Plan *plan, int number, const wf_func *func, int element)
{
    Ir *ir = plan->ir;
    int rank = func->vars.count;
    const Buffer *buffer = describe_buffer(plan, number, func, element);
    BufferArgument *argument = &plan->arguments[number];
    *argument = (BufferArgument){.func = func,
                                 .first_slot = plan->slot_count,
                                 .array.strides = NEW_ARRAY(plan->arena, const Node *, rank),
                                 .mins = NEW_ARRAY(plan->arena, const Node *, rank),
                                 .extents = NEW_ARRAY(plan->arena, const Node *, rank)};
    argument->handle = read_slot(plan, TYPE_POINTER, (Symbol){.name = func->name, .buffer = buffer}, TYPE_POINTER);
    for (int side = 0; side < 2; side++)
        argument->array.pointers[side] = plan->target->gpu ? make_pointer(ir, buffer) : argument->handle;
    /* The driver returns early when the only output is empty. */
    int64_t fewest = func->kind != FUNC_INPUT && plan->program->outputs.count == 1;
    int64_t most = rank == 1 ? ORDINARY_LENGTH : ORDINARY_COORDINATE;
    const Node *reach = make_index(ir, 0);
    for (int d = 0; d < rank; d++) {
        const char *name = arena_format(plan->arena, "%s.%s", buffer->name, dim_name(func, d));
        int64_t narrowest = func->kind == FUNC_INPUT ? 1 : min64(narrowest_output(plan, func, d), most);
        argument->mins[d] =
            read_field(plan, arena_format(plan->arena, "%s.min", name), type_range(TYPE_INT(32)), (Range){-most, most});
        argument->extents[d] = read_field(plan, arena_format(plan->arena, "%s.extent", name),
                                          (Range){fewest, INT32_MAX}, (Range){narrowest, most});
        const Node *stride =
            read_field(plan, arena_format(plan->arena, "%s.stride", name), UNBOUNDED, (Range){-INT32_MAX, INT32_MAX});
        argument->array.strides[d] = stride;
        const Node *size = make_max(ir, stride, make_with(ir, OP_MUL, stride, -1));
        reach = make_add(ir, reach, make_mul(ir, size, make_with(ir, OP_SUB, argument->extents[d], 1)));
    }
    if (is_fast(plan))
        plan_assume(plan, node_bool(ir, true), make_le(ir, reach, make_index(ir, INT32_MAX / 2)));
}

/* One for each element of its tuple, so a task has an empty run of them. */
static void read_buffers(Plan *plan, int first, const wf_func *func)
{
    for (int element = 0; element < func->types.count; element++)
        read_buffer(plan, first + element, func, element);
    map_put(plan->arena, &plan->first_argument, func, plan->arguments + first);
}

/* Checks that the field has the promised value, and gives that value to use in its place. */
static const Node *promised(Plan *plan, const wf_func *func, int dim, const char *field, const Node *actual,
                            const Node *value, wf_site site)
{
    if (!value)
        return actual;
    const char *message =
        arena_format(plan->arena, "%s %s has %s {} in dimension %d (%s), but the schedule needs {}",
                     func->kind == FUNC_INPUT ? "input" : "output", func->name, field, dim, dim_name(func, dim));
    Check check =
        new_check(plan, make_eq(plan->ir, actual, value), WF_ERROR_BOUNDS, site, message, KIDS(actual, value));
    if (plan->variant->mode != MODE_QUERY)
        add_check(plan, &plan->promises, node_bool(plan->ir, true), check);
    return value;
}

static void keep_promises(Plan *plan, BufferArgument *argument, int d)
{
    const wf_func *func = argument->func;
    const DimSchedule *dim = &func->schedule.dims[d];
    const struct {
        const char *name;
        const Node **field;
        Setting setting;
    } promises[] = {
        {"min", &argument->mins[d], dim->promised_min},
        {"extent", &argument->extents[d], dim->promised_extent},
        {"stride", &argument->array.strides[d], dim->promised_stride},
        {"min", &argument->mins[d], dim->bound_min},
        {"extent", &argument->extents[d], dim->bound_extent},
    };
    for (int i = 0; i < COUNT_OF(promises); i++)
        *promises[i].field = promised(plan, func, d, promises[i].name, *promises[i].field,
                                      setting_value(plan, promises[i].setting), promises[i].setting.site);
    const Node *modulus = setting_value(plan, dim->align_modulus);
    if (!modulus)
        return;
    Ir *ir = plan->ir;
    const Node *remainder = setting_value(plan, dim->align_remainder), *old_min = argument->mins[d],
               *old_extent = argument->extents[d];
    argument->mins[d] = aligned_down(ir, old_min, modulus, remainder);
    argument->extents[d] = aligned_down(ir, old_extent, modulus, make_index(ir, 0));
    const Node *aligned =
        make_and(ir, make_eq(ir, old_min, argument->mins[d]), make_eq(ir, old_extent, argument->extents[d]));
    const char *message =
        arena_format(plan->arena,
                     "output %s has min {} and extent {} in dimension %d (%s), but the schedule aligns "
                     "its bounds, so the extent must be a multiple of {}, and the min {} more than one",
                     func->name, d, dim_name(func, d));
    if (plan->variant->mode != MODE_QUERY)
        add_check(plan, &plan->promises, node_bool(ir, true),
                  new_check(plan, aligned, WF_ERROR_BOUNDS, dim->align_modulus.site, message,
                            KIDS(old_min, old_extent, modulus, remainder)));
}

void plan_arguments(Plan *plan)
{
    const Program *program = plan->program;
    int count = program->parameters.count, number = 0;
    EACH(output, program->outputs)
        count += (*output)->types.count;
    plan->arguments = NEW_ARRAY(plan->arena, BufferArgument, count);

    EACH(parameter, program->parameters) {
        if (parameter->input)
            read_buffers(plan, number, parameter->input);
        else
            read_param(plan, parameter->param);
        number++;
    }
    EACH(output, program->outputs) {
        read_buffers(plan, number, *output);
        number += (*output)->types.count;
    }
    for (BufferArgument *argument = plan->arguments; argument < plan->arguments + count; argument++)
        for (int d = 0; argument->func && d < argument->func->vars.count; d++)
            keep_promises(plan, argument, d);
    decide_streaming(plan, count);
}
