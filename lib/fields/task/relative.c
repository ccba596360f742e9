/* A block's corner is read from a list, and bounds cannot follow what is read. So a stored Func that is called near a
 * cell gets coordinates that count from the block's corner, and one more dimension for the block. */
#include "fields/task.h"
#include "lang/schedule.h"

typedef struct Mover {
    Rewriter rewriter;
    Builder *builder;
    Map *anchors; /* a stored Func -> for each dimension, what the corner adds to it */
} Mover;

static bool is_corner(const Builder *builder, const Node *node)
{
    bool found = false;
    for (int a = 0; builder->listed && a < builder->listed->rank; a++)
        found |= node == builder->corner[a];
    return found;
}

typedef struct CornerSearch {
    const Builder *builder;
    bool found;
} CornerSearch;

static bool find_corner(void *state, const Node *node)
{
    CornerSearch *search = state;
    search->found |= is_corner(search->builder, node);
    return node->op != OP_CALL;
}

static const Node *anchor_in(const Builder *builder, const Node *coordinate)
{
    Linear sum;
    read_coordinate(builder->ir, &sum, coordinate);
    const Node *anchor = i32(builder->ir, 0);
    EACH_TERM(term, &sum)
        if (is_corner(builder, term->atom))
            anchor = plus_times(builder->ir, anchor, term->atom, term->factor);
    return anchor;
}

static bool is_anchored(const Node *const *anchors, int rank)
{
    bool found = false;
    for (int d = 0; anchors && d < rank; d++)
        found |= !is_value(anchors[d], 0);
    return found;
}

static const Node *relative_call(const Mover *mover, const Node *call, const Node **coordinates)
{
    Builder *builder = mover->builder;
    const wf_func *func = func_of(call);
    const Node **anchors = map_get(mover->anchors, func);
    if (!anchors)
        map_put(builder->arena, mover->anchors, func, anchors = NEW_ARRAY(builder->arena, const Node *, call->count));
    for (int d = 0; d < call->count; d++) {
        anchors[d] = anchors[d] ? anchors[d] : anchor_in(builder, coordinates[d]);
        coordinates[d] = plus_times(builder->ir, coordinates[d], anchors[d], -1);
        CornerSearch search = {builder, false};
        visit_nodes(builder->arena, coordinates[d], find_corner, &search);
        if (search.found)
            arena_fail(
                builder->arena, func->site, WF_ERROR_SCHEDULE,
                "the schedule stores %s for a loop over active cells, but its %s does not stay near the block; inline "
                "it, or keep it in a field",
                func->name, func->vars.at[d]->name);
    }
    int count = call->count + is_anchored(anchors, call->count);
    if (count > WF_MAX_RANK)
        arena_fail(builder->arena, func->site, WF_ERROR_LIMIT, "with one for the block, %s has more than %d dimensions",
                   func->name, WF_MAX_RANK);
    coordinates[call->count] = builder->block ? builder->block->node : NULL;
    return node_make(builder->ir, OP_CALL, call->type, call->value, func, coordinates, count);
}

static const Node *move_rule(Rewriter *rewriter, const Node *node)
{
    if (node->op != OP_CALL)
        return rewrite_kids(rewriter, node);
    const Node *coordinates[WF_MAX_RANK + 1];
    for (int d = 0; d < node->count; d++)
        coordinates[d] = tidy_coordinate(rewriter->ir, rewrite_node(rewriter, node->kids[d]));
    return func_of(node)->kind == FUNC_INPUT ? node_with_kids(rewriter->ir, node, coordinates)
                                             : relative_call((Mover *)rewriter, node, coordinates);
}

static Mover mover_for(Builder *builder, Map *anchors)
{
    return (Mover){{builder->ir, move_rule, .verbatim = true}, builder, anchors};
}

static void move_stage(Mover *mover, wf_stage *stage, bool adds_block)
{
    Builder *builder = mover->builder;
    Definition definition = stage->definition;
    const Node *place = rewrite_node(&mover->rewriter, func_call(stage->func, 0, definition.coordinates.at));
    definition.values = nodes_rewrite(&mover->rewriter, definition.values);
    definition.predicates = nodes_rewrite(&mover->rewriter, definition.predicates);
    definition.coordinates = (Nodes){(const Node **)place->kids, place->count, 0};
    UNSHARE(builder->arena, definition.coordinates);
    stage->definition = definition;
    if (adds_block)
        PUSH(builder->arena, stage->loops,
             stage_add_axis(stage, (Axis){.var = builder->block, .root = builder->block}));
}

static void move_func(Builder *builder, Map *all_anchors, wf_func *func)
{
    const Node **anchors = map_get(all_anchors, func);
    int rank = func->vars.count;
    if (!is_anchored(anchors, rank))
        anchors = NULL;
    Mover mover = mover_for(builder, all_anchors);
    for (int d = 0; anchors && d < rank; d++)
        rewrite_as(&mover.rewriter, func->vars.at[d]->node,
                   plus_times(builder->ir, func->vars.at[d]->node, anchors[d], 1));
    Stages stages = stages_within(builder->arena, func->stages.at, func->stages.count);
    EACH(stage, stages)
        move_stage(&mover, *stage, anchors);
    if (!anchors)
        return;
    DimSchedule *dims = NEW_ARRAY(builder->arena, DimSchedule, rank + 1);
    for (int d = 0; d < rank; d++)
        dims[d] = func->schedule.dims[d];
    func->schedule.dims = dims;
    PUSH(builder->arena, func->vars, builder->block);
    PUSH(builder->arena, func->schedule.storage_order, rank);
}

void make_relative(Builder *builder, Member *member)
{
    Ir *ir = builder->ir;
    const wf_layout *layout = builder->listed;
    Map anchors = {0};
    Mover mover = mover_for(builder, &anchors);
    for (int a = 0; a < layout->rank; a++) {
        const Node *corner = plus_times(ir, i32(ir, layout->min[a]), builder->corner[a], leaf_of(layout)->extent[a]);
        member->cursor.coordinate[a] = plus_times(ir, corner, member->cursor.offset[a], 1);
        rewrite_as(&mover.rewriter, member->definition.domain.at[a].var->node, member->cursor.coordinate[a]);
    }
    Definition *definition = &member->definition;
    definition->coordinates = nodes_rewrite(&mover.rewriter, definition->coordinates);
    definition->values = nodes_rewrite(&mover.rewriter, definition->values);
    definition->predicates = nodes_rewrite(&mover.rewriter, definition->predicates);
    EACH(coordinate, definition->coordinates)
        *coordinate = tidy_coordinate(ir, *coordinate);
    for (int i = member->stored.count - 1; i >= 0; i--)
        move_func(builder, &anchors, member->stored.at[i]);
}
