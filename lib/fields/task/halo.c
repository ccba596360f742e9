/* reduce_per_block: the loops run over the block and a rim around it, and each of those cells gathers what the block's
 * cells would scatter to it. */
#include "fields/task.h"

/* How far from the cell the update writes along that axis. */
static int32_t distance(Builder *builder, const Member *member, int axis)
{
    const Definition *definition = &member->definition;
    const Node *away =
        plus_times(builder->ir, definition->coordinates.at[axis], definition->domain.at[axis].var->node, -1);
    if (!is_const(away))
        arena_fail(builder->arena, definition->site, WF_ERROR_SCHEDULE,
                   "the schedule gives %s reduce_per_block, but its coordinate %d is no fixed distance from the cell's",
                   stage_name(builder->arena, member->update->stage), axis);
    return (int32_t)away->value;
}

static void check_member(Builder *builder, const Update *update)
{
    if (!builder->listed || update->order != ORDER_FOLD || !target_layout(update) ||
        target_layout(update)->rank != builder->listed->rank)
        arena_fail(
            builder->arena, update->stage->definition.site, WF_ERROR_SCHEDULE,
            "the schedule gives %s reduce_per_block, which is for a sum, a min or the like over the active cells of a "
            "layout with blocks, into a field of the same rank",
            stage_name(builder->arena, update->stage));
}

void place_halo_cursors(Builder *builder, Member *members)
{
    Ir *ir = builder->ir;
    for (int i = 0; i < builder->count; i++)
        check_member(builder, members[i].update);
    for (int a = 0; a < builder->listed->rank; a++) {
        Span *span = &builder->stage->definition.domain.at[a];
        int64_t size = span->extent->value, low = INT32_MAX, high = INT32_MIN;
        for (int i = 0; i < builder->count; i++) {
            int32_t away = distance(builder, &members[i], a);
            low = away < low ? away : low;
            high = away > high ? away : high;
            members[i].cursor.offset[a] =
                clamped_node(ir, plus_constant(ir, span->var->node, -(int64_t)away), i32(ir, 0), i32(ir, size - 1));
        }
        *span = (Span){span->var, i32(ir, low), i32(ir, size + high - low)};
    }
}

static const Node *comes_from_block(Builder *builder, const Member *member)
{
    Ir *ir = builder->ir;
    const Node *within = NULL;
    for (int a = 0; a < builder->listed->rank; a++) {
        const Node *kept = member->cursor.offset[a];
        within = both(ir, within, op2(ir, OP_EQ, kept, kept->kids[0]));
    }
    return within;
}

void add_halo_store(Builder *builder, const Member *members)
{
    Ir *ir = builder->ir;
    Fold fold = members->update->fold;
    const Node *partial = fold_identity(ir, fold, members->target->types.at[0]), *any = node_bool(ir, false);
    for (const Member *member = members; member < members + builder->count; member++) {
        Rewriter *reader = field_reader(builder, &member->cursor, NULL);
        const Node *gives = both(ir, comes_from_block(builder, member), member_condition(builder, member, reader));
        rewrite_as(reader, func_call(member->target, 0, member->definition.coordinates.at), partial);
        partial = choice(ir, gives, rewrite_node(reader, member->definition.values.at[0]), partial);
        any = op2(ir, OP_OR, any, gives);
    }
    const wf_layout *layout = builder->listed;
    const Node *coordinates[WF_MAX_AXES];
    for (int a = 0; a < layout->rank; a++)
        coordinates[a] =
            plus_times(ir, plus_constant(ir, builder->stage->definition.domain.at[a].var->node, layout->min[a]),
                       builder->corner[a], leaf_of(layout)->extent[a]);
    Member anywhere = {&(Update){.needs_marks = true}, .target = members->target};
    const Node *place = cell_place(builder, &anywhere, coordinates);
    add_write(builder, (Write){place, fold_apply(ir, &fold, 0, &place, &partial), any, WRITE_ATOMIC,
                               .is_rare = builder->is_vectorized});
}
