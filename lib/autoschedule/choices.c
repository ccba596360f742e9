#include "autoschedule/choices.h"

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

static void choose_tracks(const Outline *outline, const Step *step, int first_dim, Shape *shape)
{
    const Track *tracks = step->tracks.at;
    shape->vector_track = shape->row_track = -1;
    for (int t = 0; t < step->tracks.count; t++) {
        if (tracks[t].dim == first_dim)
            shape->vector_track = t;
        else if (tracks[t].dim >= 0 && (shape->row_track < 0 ||
                                        breadth(tracks[t].reach.ends) >= breadth(tracks[shape->row_track].reach.ends)))
            shape->row_track = t;
    }
    if (outline->hardware->is_gpu && shape->vector_track < 0) {
        shape->vector_track = shape->row_track;
        shape->row_track = -1;
    }
}

static void choose_tiles(const Step *step, Shape *shape)
{
    bool is_small = true;
    double points = 1;
    EACH(track, step->tracks) {
        is_small &= track->reach.certainty == CERTAIN;
        points *= breadth(track->reach.ends);
    }
    if (is_small && points <= SMALL_FUNC)
        return;
    bool has_rows = shape->row_track >= 0 && breadth(step->tracks.at[shape->row_track].reach.ends) > MOST_CHANNELS;
    for (int t = 0; t < step->tracks.count; t++) {
        if (t == shape->vector_track)
            shape->tile[t] = has_rows ? 0 : SMALL_FUNC;
        else if (t == shape->row_track)
            shape->tile[t] = has_rows ? USUAL_STRIP : 0;
        else
            shape->tile[t] = breadth(step->tracks.at[t].reach.ends) > SHORT_TRACK;
    }
}

int crossed_track(const Step *step, const Access *access, int vector_track)
{
    if (access->is_store || access->member->rank < 2 || vector_track < 0 || !(access->tracks >> vector_track & 1))
        return -1;
    const Quantity *first = &access->coordinates[access->member->usual_dim];
    if (__builtin_popcount(first->tracks) != 1 || first->irregular || first->tracks >> vector_track & 1)
        return -1;
    int track = __builtin_ctz(first->tracks);
    return step->tracks.at[track].dim >= 0 && breadth(step->tracks.at[track].reach.ends) >= 2 * SQUARE ? track : -1;
}

/* The compiler loads a square of wide elements by rows, and turns it. */
static void choose_squares(const Step *step, Shape *shape)
{
    EACH(access, step->trace->accesses) {
        int track = crossed_track(step, access, shape->vector_track);
        if (track >= 0 && access->bytes >= 4) {
            shape->lanes = SQUARE;
            for (int t = 0; t < step->tracks.count; t++)
                shape->copies[t] = t == track ? SQUARE : 1;
        }
    }
}

static Shape usual_shape(const Outline *outline, const Step *step, int first_dim)
{
    const Member *member = step->member;
    Shape shape = {.lanes = outline->hardware->vector_bytes / step->trace->narrowest, .vectors = 1};
    choose_tracks(outline, step, first_dim, &shape);
    int copies = 1;
    for (int t = 0; t < step->tracks.count; t++) {
        const Track *track = &step->tracks.at[t];
        double extent = breadth(track->reach.ends);
        bool is_channel = track->dim >= 0 && t != shape.vector_track && copies * extent <= MOST_CHANNELS &&
                          (track->reach.certainty != ESTIMATED || member->is_output);
        shape.copies[t] = is_channel ? (int)extent : 1;
        copies *= shape.copies[t];
    }
    /* Each step of a scan waits for the last, so several vectors take turns. */
    if (!is_pointwise(member) && step->stage->definition.domain.count && 4 * shape.lanes <= MOST_LANES)
        shape.lanes *= 4;
    if (!outline->hardware->is_gpu) {
        choose_squares(step, &shape);
        choose_tiles(step, &shape);
        return shape;
    }
    for (int t = 0; t < step->tracks.count; t++)
        shape.tile[t] = t == shape.row_track ? BLOCK_ROWS : 1;
    if (shape.vector_track >= 0)
        shape.tile[shape.vector_track] = shape.row_track < 0 ? WARP * BLOCK_ROWS : WARP;
    return shape;
}

void choices_orient(const Outline *outline, Choices choices, const Member *member, int first_dim)
{
    choices.berths[member->number].first_dim = first_dim;
    EACH(step, member->steps)
        choices.shapes[step->number] = usual_shape(outline, step, first_dim);
}

void choices_reset(const Outline *outline, Choices choices, const Member *member)
{
    choices_orient(outline, choices, member, member->usual_dim);
}

Choices choices_plain(const Outline *outline)
{
    Choices choices = {NEW_ARRAY(outline->arena, Berth, outline->members.count),
                       NEW_ARRAY(outline->arena, Shape, outline->steps.count)};
    EACH(member, outline->members) {
        Berth *berth = &choices.berths[(*member)->number];
        berth->spot = berth->usual_spot = may_take(*member, SPOT_INLINE) ? SPOT_INLINE : SPOT_ROOT;
        choices_reset(outline, choices, *member);
    }
    return choices;
}

/* Whether some loop leaves it in place, or two move it along one dimension. */
static bool repeats_points(const Step *step, const Access *access)
{
    bool repeats = __builtin_popcount(access->tracks) < step->tracks.count;
    for (int d = 0; d < access->member->rank; d++)
        repeats |= __builtin_popcount(access->coordinates[d].sloped) > 1;
    return repeats;
}

/* How often the definitions read each Member. A read that repeats points counts twice. */
static int *count_reads(const Outline *outline)
{
    int *reads = NEW_ARRAY(outline->arena, int, outline->members.count);
    EACH(step, outline->steps)
        EACH(access, (*step)->trace->accesses)
            if (access->member != (*step)->member)
                reads[access->member->number] += access->count * (repeats_points(*step, access) ? 2 : 1);
    for (int i = outline->members.count - 1; i >= 0; i--)
        if (outline->members.at[i]->is_spare)
            reads[outline->members.at[i]->steps.at[0].callees.at[0]->number] = reads[i];
    return reads;
}

static int inlined_size(const Member *member, const int *sizes)
{
    const Trace *trace = member->steps.at[0].trace;
    double size = trace->operations - 1;
    EACH(access, trace->accesses)
        size += access->is_store ? 0 : access->count * (double)sizes[access->member->number];
    return (int)lesser(size, LARGEST_INLINED + 1);
}

/* The longest chain of stored Funcs that would slide with it. */
static int chain_behind(const Member *member, const int *chains)
{
    int longest = 0;
    EACH(step, member->steps)
        EACH(callee, step->callees)
            longest = chains[(*callee)->number] > longest ? chains[(*callee)->number] : longest;
    return longest;
}

Choices choices_by_rule(const Outline *outline, bool fuses)
{
    Choices choices = choices_plain(outline);
    const int *reads = count_reads(outline);
    int *sizes = NEW_ARRAY(outline->arena, int, outline->members.count);
    int *chains = NEW_ARRAY(outline->arena, int, outline->members.count);
    EACH(item, outline->members) {
        const Member *member = *item;
        if (__builtin_popcount(member->spots) == 1)
            continue;
        bool is_pure = member->steps.count == 1, is_read_once = reads[member->number] <= 1;
        int size = inlined_size(member, sizes);
        bool is_trivial = size <= TRIVIAL && member->steps.at[0].trace->operations <= 2;
        int chain = chain_behind(member, chains);
        Spot spot = fuses && chain < LONGEST_CHAIN && may_take(member, SPOT_ROW) ? SPOT_ROW : SPOT_ROOT;
        if (member->is_spare || (is_pure && size <= LARGEST_INLINED && (is_read_once || is_trivial)))
            spot = SPOT_INLINE;
        else if (!is_pure && is_read_once && may_take(member, SPOT_VECTOR) && is_pointwise(member))
            spot = SPOT_VECTOR;
        chains[member->number] = spot == SPOT_ROOT ? 0 : chain + (spot == SPOT_ROW);
        sizes[member->number] = spot == SPOT_INLINE ? size : spot == SPOT_VECTOR ? 2 * TRIVIAL : 0;
        choices.berths[member->number].spot = choices.berths[member->number].usual_spot = (int)spot;
    }
    return choices;
}

Choices choices_clone(const Outline *outline, Choices choices)
{
    return (Choices){arena_copy(outline->arena, choices.berths, (size_t)outline->members.count, sizeof(Berth)),
                     arena_copy(outline->arena, choices.shapes, (size_t)outline->steps.count, sizeof(Shape))};
}

void choices_copy(const Outline *outline, Choices to, Choices from)
{
    memcpy(to.berths, from.berths, (size_t)outline->members.count * sizeof(Berth));
    memcpy(to.shapes, from.shapes, (size_t)outline->steps.count * sizeof(Shape));
}
