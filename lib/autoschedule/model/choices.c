#include "autoschedule/model.h"

#include <string.h>

enum {
    LARGEST_INLINED = 300, /* operations, with all that it inlines in turn */
    SMALL_FUNC = 1 << 14,  /* points that are not worth threads */
    TRIVIAL = 8,
    LONGEST_CHAIN = 16,
    USUAL_STRIP = 32,
    WARP = 32,
    BLOCK_ROWS = 8
};

static void choose_axes(const Outline *outline, const ModelStage *stage, int first_dim, Shape *shape)
{
    const ModelAxis *axes = stage->axes.at;
    shape->vector_axis = shape->row_axis = -1;
    for (int t = 0; t < stage->axes.count; t++) {
        if (axes[t].dim == first_dim)
            shape->vector_axis = t;
        else if (axes[t].dim >= 0 &&
                 (shape->row_axis < 0 || breadth(axes[t].reach.ends) >= breadth(axes[shape->row_axis].reach.ends)))
            shape->row_axis = t;
    }
    if (outline->hardware->is_gpu && shape->vector_axis < 0) {
        shape->vector_axis = shape->row_axis;
        shape->row_axis = -1;
    }
}

static void choose_tiles(const ModelStage *stage, Shape *shape)
{
    bool is_small = true;
    double points = 1;
    EACH(axis, stage->axes) {
        is_small &= axis->reach.certainty == CERTAIN;
        points *= breadth(axis->reach.ends);
    }
    if (is_small && points <= SMALL_FUNC)
        return;
    bool has_rows = shape->row_axis >= 0 && breadth(stage->axes.at[shape->row_axis].reach.ends) > MOST_CHANNELS;
    for (int t = 0; t < stage->axes.count; t++) {
        if (t == shape->vector_axis)
            shape->tile[t] = has_rows ? 0 : SMALL_FUNC;
        else if (t == shape->row_axis)
            shape->tile[t] = has_rows ? USUAL_STRIP : 0;
        else
            shape->tile[t] = breadth(stage->axes.at[t].reach.ends) > SHORT_AXIS;
    }
}

int crossed_axis(const ModelStage *stage, const Access *access, int vector_axis)
{
    if (access->is_store || access->func->rank < 2 || vector_axis < 0 || !(access->axes >> vector_axis & 1))
        return -1;
    const Quantity *first = &access->coordinates[access->func->usual_dim];
    if (__builtin_popcount(first->axes) != 1 || first->irregular || first->axes >> vector_axis & 1)
        return -1;
    int axis = __builtin_ctz(first->axes);
    return stage->axes.at[axis].dim >= 0 && breadth(stage->axes.at[axis].reach.ends) >= 2 * SQUARE ? axis : -1;
}

/* The compiler loads a square of wide elements by rows, and turns it. */
static void choose_squares(const ModelStage *stage, Shape *shape)
{
    EACH(access, stage->trace->accesses) {
        int axis = crossed_axis(stage, access, shape->vector_axis);
        if (axis >= 0 && access->bytes >= 4) {
            shape->lanes = SQUARE;
            for (int t = 0; t < stage->axes.count; t++)
                shape->copies[t] = t == axis ? SQUARE : 1;
        }
    }
}

static Shape usual_shape(const Outline *outline, const ModelStage *stage, int first_dim)
{
    const ModelFunc *func = stage->func;
    Shape shape = {.lanes = outline->hardware->vector_bytes / stage->trace->narrowest, .vectors = 1};
    choose_axes(outline, stage, first_dim, &shape);
    int copies = 1;
    for (int t = 0; t < stage->axes.count; t++) {
        const ModelAxis *axis = &stage->axes.at[t];
        double extent = breadth(axis->reach.ends);
        bool is_channel = axis->dim >= 0 && t != shape.vector_axis && copies * extent <= MOST_CHANNELS &&
                          (axis->reach.certainty != ESTIMATED || func->is_output);
        shape.copies[t] = is_channel ? (int)extent : 1;
        copies *= shape.copies[t];
    }
    /* Each step of a scan waits for the last, so several vectors take turns. */
    if (!is_pointwise(func) && stage->source->definition.domain.count && 4 * shape.lanes <= MOST_LANES)
        shape.lanes *= 4;
    if (!outline->hardware->is_gpu) {
        choose_squares(stage, &shape);
        choose_tiles(stage, &shape);
        return shape;
    }
    for (int t = 0; t < stage->axes.count; t++)
        shape.tile[t] = t == shape.row_axis ? BLOCK_ROWS : 1;
    if (shape.vector_axis >= 0)
        shape.tile[shape.vector_axis] = shape.row_axis < 0 ? WARP * BLOCK_ROWS : WARP;
    return shape;
}

void choices_orient(const Outline *outline, Choices choices, const ModelFunc *func, int first_dim)
{
    choices.placements[func->number].first_dim = first_dim;
    EACH(stage, func->stages)
        choices.shapes[stage->number] = usual_shape(outline, stage, first_dim);
}

void choices_reset(const Outline *outline, Choices choices, const ModelFunc *func)
{
    choices_orient(outline, choices, func, func->usual_dim);
}

Choices choices_plain(const Outline *outline)
{
    Choices choices = {NEW_ARRAY(outline->arena, Placement, outline->funcs.count),
                       NEW_ARRAY(outline->arena, Shape, outline->stages.count)};
    EACH(func, outline->funcs) {
        Placement *placement = &choices.placements[(*func)->number];
        placement->spot = placement->usual_spot = may_take(*func, SPOT_INLINE) ? SPOT_INLINE : SPOT_ROOT;
        choices_reset(outline, choices, *func);
    }
    return choices;
}

/* Whether some loop leaves it in place, or two move it along one dimension. */
static bool repeats_points(const ModelStage *stage, const Access *access)
{
    bool repeats = __builtin_popcount(access->axes) < stage->axes.count;
    for (int d = 0; d < access->func->rank; d++)
        repeats |= __builtin_popcount(access->coordinates[d].sloped) > 1;
    return repeats;
}

/* How often the definitions read each Func. A read that repeats points counts twice. */
static int *count_reads(const Outline *outline)
{
    int *reads = NEW_ARRAY(outline->arena, int, outline->funcs.count);
    EACH(stage, outline->stages)
        EACH(access, (*stage)->trace->accesses)
            if (access->func != (*stage)->func)
                reads[access->func->number] += access->count * (repeats_points(*stage, access) ? 2 : 1);
    for (int i = outline->funcs.count - 1; i >= 0; i--)
        if (outline->funcs.at[i]->is_spare)
            reads[outline->funcs.at[i]->stages.at[0].callees.at[0]->number] = reads[i];
    return reads;
}

static int inlined_size(const ModelFunc *func, const int *sizes)
{
    const Trace *trace = func->stages.at[0].trace;
    double size = trace->operations - 1;
    EACH(access, trace->accesses)
        size += access->is_store ? 0 : access->count * (double)sizes[access->func->number];
    return (int)lesser(size, LARGEST_INLINED + 1);
}

/* The longest chain of stored Funcs that would slide with it. */
static int chain_behind(const ModelFunc *func, const int *chains)
{
    int longest = 0;
    EACH(stage, func->stages)
        EACH(callee, stage->callees)
            longest = chains[(*callee)->number] > longest ? chains[(*callee)->number] : longest;
    return longest;
}

Choices choices_by_rule(const Outline *outline, bool fuses)
{
    Choices choices = choices_plain(outline);
    const int *reads = count_reads(outline);
    int *sizes = NEW_ARRAY(outline->arena, int, outline->funcs.count);
    int *chains = NEW_ARRAY(outline->arena, int, outline->funcs.count);
    EACH(item, outline->funcs) {
        const ModelFunc *func = *item;
        if (__builtin_popcount(func->spots) == 1)
            continue;
        bool is_pure = func->stages.count == 1, is_read_once = reads[func->number] <= 1;
        int size = inlined_size(func, sizes);
        bool is_trivial = size <= TRIVIAL && func->stages.at[0].trace->operations <= 2;
        int chain = chain_behind(func, chains);
        Spot spot = fuses && chain < LONGEST_CHAIN && may_take(func, SPOT_ROW) ? SPOT_ROW : SPOT_ROOT;
        if (func->is_spare || (is_pure && size <= LARGEST_INLINED && (is_read_once || is_trivial)))
            spot = SPOT_INLINE;
        else if (!is_pure && is_read_once && may_take(func, SPOT_VECTOR) && is_pointwise(func))
            spot = SPOT_VECTOR;
        chains[func->number] = spot == SPOT_ROOT ? 0 : chain + (spot == SPOT_ROW);
        sizes[func->number] = spot == SPOT_INLINE ? size : spot == SPOT_VECTOR ? 2 * TRIVIAL : 0;
        choices.placements[func->number].spot = choices.placements[func->number].usual_spot = (int)spot;
    }
    return choices;
}

Choices choices_clone(const Outline *outline, Choices choices)
{
    return (Choices){arena_copy(outline->arena, choices.placements, (size_t)outline->funcs.count, sizeof(Placement)),
                     arena_copy(outline->arena, choices.shapes, (size_t)outline->stages.count, sizeof(Shape))};
}

void choices_copy(const Outline *outline, Choices to, Choices from)
{
    memcpy(to.placements, from.placements, (size_t)outline->funcs.count * sizeof(Placement));
    memcpy(to.shapes, from.shapes, (size_t)outline->stages.count * sizeof(Shape));
}
