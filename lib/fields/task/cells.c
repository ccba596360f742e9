/* From a cell's coordinates to its place in a field's array. */
#include "fields/task.h"

/* A cell as a container of the last level, by its coordinates among those, and a place in it. */
typedef struct Address {
    const Node *block[WF_MAX_AXES], *offset[WF_MAX_AXES];
} Address;

typedef struct Reader {
    Rewriter rewriter;
    Builder *builder;
    const Cursor *cursor;
    const Span *lanes;
} Reader;

static const Node *is_between(Ir *ir, const Node *value, int64_t min, int64_t extent)
{
    return both(ir, op2(ir, OP_LE, i32(ir, min), value), op2(ir, OP_LE, value, i32(ir, min + extent - 1)));
}

static const Node *kept_between(Ir *ir, const Node *value, int64_t min, int64_t extent)
{
    return clamped_node(ir, value, i32(ir, min), i32(ir, min + extent - 1));
}

static const Node *slot_in(Ir *ir, const wf_layout *layout, const LayoutLevel *level, const Node *container,
                           const Node *const *offsets)
{
    for (int a = layout->rank - 1; a >= 0; a--)
        container = plus_times(ir, offsets[a], container, level->extent[a]);
    return container;
}

static Address address_of(Ir *ir, const wf_layout *layout, const Node *const *coordinates)
{
    Address address = {0};
    for (int a = 0; a < layout->rank; a++) {
        const Node *distance = plus_constant(ir, coordinates[a], -(int64_t)layout->min[a]);
        address.block[a] = divided_by(ir, distance, leaf_of(layout)->extent[a]);
        address.offset[a] = remainder_by(ir, distance, leaf_of(layout)->extent[a]);
    }
    return address;
}

/* Fills in the levels above the last, and gives the last one's container. */
static const Node *descend_to_block(Builder *builder, wf_layout *layout, const Node *const *block, Descent *descent)
{
    Ir *ir = builder->ir;
    const Node *kept[WF_MAX_AXES] = {0}, *container = i32(ir, 0);
    const int32_t *size = leaf_of(layout)->extent;
    for (int a = 0; a < layout->rank; a++) {
        descent->inside = both(ir, descent->inside, is_between(ir, block[a], 0, layout->extent[a] / size[a]));
        kept[a] = kept_between(ir, block[a], 0, layout->extent[a] / size[a]);
    }
    for (LayoutLevel *level = layout->levels; level < leaf_of(layout); level++) {
        const Node *digits[WF_MAX_AXES];
        for (int a = 0; a < layout->rank; a++)
            digits[a] = remainder_by(ir, divided_by(ir, kept[a], level->span[a] / size[a]), level->extent[a]);
        container = descent->slots[level - layout->levels] = slot_in(ir, layout, level, container, digits);
        if (level->kind == WF_POINTER)
            container = array_at(builder, &level->table, WF_I32, "table", container);
    }
    return container;
}

Descent descend_layout(Builder *builder, wf_layout *layout, const Node *const *coordinates)
{
    Ir *ir = builder->ir;
    Descent descent = {0};
    if (is_plain(layout)) {
        for (int a = 0; a < layout->rank; a++)
            descent.inside =
                both(ir, descent.inside, is_between(ir, coordinates[a], layout->min[a], layout->extent[a]));
        return descent;
    }
    Address address = address_of(ir, layout, coordinates);
    const Node *container = descend_to_block(builder, layout, address.block, &descent);
    descent.slots[layout->level_count - 1] = slot_in(ir, layout, leaf_of(layout), container, address.offset);
    return descent;
}

const Node *is_active(Builder *builder, wf_layout *layout, const Descent *descent, int level)
{
    return level < 0 ? NULL : bit_at(builder, &layout->levels[level].mask, descent->slots[level]);
}

const Node *own_slot(Builder *builder, const Cursor *cursor)
{
    return slot_in(builder->ir, builder->listed, leaf_of(builder->listed), builder->container, cursor->offset);
}

static const Node *value_at(Builder *builder, wf_field *field, const Node *slot)
{
    return array_at(builder, &field->values, field->type, field->name,
                    plus_constant(builder->ir, slot, margin_of(field->layout)));
}

static bool is_under(const Builder *builder, const Cursor *cursor, const wf_field *field,
                     const Node *const *coordinates)
{
    bool is_own = cursor && field->layout == builder->listed;
    for (int a = 0; is_own && a < field->layout->rank; a++)
        is_own = coordinates[a] == cursor->coordinate[a];
    return is_own;
}

static const Node *nearest_in_array(Builder *builder, wf_field *field, const Node *const *coordinates)
{
    const Node *kept[WF_MAX_AXES];
    for (int a = 0; a < field->layout->rank; a++)
        kept[a] = kept_between(builder->ir, coordinates[a], field->layout->min[a], field->layout->extent[a]);
    return plain_at(builder, field, kept);
}

const Node *cell_place(Builder *builder, const Member *member, const Node *const *coordinates)
{
    wf_field *field = member->target->field;
    if (!field)
        return func_call(member->target, 0, coordinates);
    wf_layout *layout = field->layout;
    if (is_plain(layout))
        return (member->update->needs_marks || member->update->forward ? nearest_in_array : plain_at)(builder, field,
                                                                                                      coordinates);
    if (is_under(builder, &member->cursor, field, coordinates))
        return value_at(builder, field, own_slot(builder, &member->cursor));
    return value_at(builder, field, descend_layout(builder, layout, coordinates).slots[layout->level_count - 1]);
}

static const Node *read_address(Builder *builder, wf_field *field, const Address *address)
{
    Ir *ir = builder->ir;
    wf_layout *layout = field->layout;
    Descent descent = {0};
    const Node *container = descend_to_block(builder, layout, address->block, &descent);
    bool is_listed = layout == builder->listed;
    for (int a = 0; a < layout->rank; a++)
        is_listed &= address->block[a] == builder->corner[a];
    container =
        is_listed ? builder->container : choice(ir, descent.inside, container, i32(ir, empty_container(layout)));
    return value_at(builder, field, slot_in(ir, layout, leaf_of(layout), container, address->offset));
}

/* The part of a coordinate that runs over the block from its start, or null. Beyond that is what stays the same. */
static const Node *running_part(const Reader *reader, const wf_layout *layout, int axis, const Node *coordinate)
{
    Builder *builder = reader->builder;
    const Node *var = reader->cursor && axis < builder->listed->rank ? reader->cursor->offset[axis] : NULL;
    var = !axis && reader->lanes ? reader->lanes->var->node : var;
    Linear sum;
    read_coordinate(builder->ir, &sum, coordinate);
    if (!builder->is_vectorized || !var || linear_factor(&sum, var) != 1 || leaf_of(layout)->extent[axis] == 1)
        return NULL;
    return !axis && reader->lanes ? plus_times(builder->ir, var, reader->lanes->min, -1) : var;
}

/* A row of cells lies in two blocks at most. Reading it from both, and choosing, takes two dense loads in place of a
 * gather, and leaves finding the blocks to the outer loops. */
static const Node *read_across(const Reader *reader, wf_field *field, const Node *const *coordinates, Address address,
                               int axis)
{
    Builder *builder = reader->builder;
    Ir *ir = builder->ir;
    const wf_layout *layout = field->layout;
    if (axis == layout->rank)
        return read_address(builder, field, &address);
    const Node *running = running_part(reader, layout, axis, coordinates[axis]);
    if (!running)
        return read_across(reader, field, coordinates, address, axis + 1);
    int32_t size = leaf_of(layout)->extent[axis];
    bool fits =
        reader->cursor && running == reader->cursor->offset[axis] && leaf_of(builder->listed)->extent[axis] <= size;
    const Node *rest = plus_constant(ir, plus_times(ir, coordinates[axis], running, -1), -(int64_t)layout->min[axis]);
    const Node *shift = remainder_by(ir, rest, size),
               *offset = plus_times(ir, fits ? running : remainder_by(ir, running, size), shift, 1);
    address.block[axis] = plus_times(ir, divided_by(ir, rest, size), divided_by(ir, running, size), !fits);
    address.offset[axis] = axis && !is_value(shift, 0) ? remainder_by(ir, offset, size) : offset;
    const Node *near = read_across(reader, field, coordinates, address, axis + 1);
    if (is_value(shift, 0))
        return near;
    address.block[axis] = plus_constant(ir, address.block[axis], 1);
    address.offset[axis] = axis ? address.offset[axis] : plus_constant(ir, offset, -size);
    const Node *far = read_across(reader, field, coordinates, address, axis + 1);
    return choice(ir, op2(ir, OP_LT, offset, i32(ir, size)), near, far);
}

static const Node *read_rule(Rewriter *rewriter, const Node *node)
{
    const Reader *reader = (Reader *)rewriter;
    Builder *builder = reader->builder;
    Ir *ir = builder->ir;
    node = node->flags & HAS_CALL ? rewrite_kids(rewriter, node) : node;
    wf_field *field = node->op == OP_CALL ? func_of(node)->field : NULL;
    if (!field)
        return node;
    if (is_under(builder, reader->cursor, field, node->kids))
        return value_at(builder, field, own_slot(builder, reader->cursor));
    if (!is_plain(field->layout))
        return read_across(reader, field, node->kids, address_of(ir, field->layout, node->kids), 0);
    const Node *inside = descend_layout(builder, field->layout, node->kids).inside,
               *value = nearest_in_array(builder, field, node->kids);
    return inside ? only_if(ir, inside, op1(ir, OP_LIKELY, value)) : value;
}

Rewriter *field_reader(Builder *builder, const Cursor *cursor, const Span *lanes)
{
    Reader *reader = NEW(builder->arena, Reader);
    *reader = (Reader){{builder->ir, read_rule, .verbatim = true}, builder, builder->listed ? cursor : NULL, lanes};
    return &reader->rewriter;
}
