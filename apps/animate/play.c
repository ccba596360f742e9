/* What the events do to each value, frame by frame. */
#include "animate.h"

#include <stdlib.h>

/* In centiseconds. */
enum { WHOLE_FILM = 800, SHORTEST_FRAME = 4, LONGEST_FRAME = 30, LAST_FRAME = 200 };

typedef struct Cell {
    int realizations; /* that cover it now; parallel tasks may each have one */
    int stores;
    long task; /* that stored it */
    bool is_held;
    Colour flash; /* PAPER for none */
} Cell;

typedef struct Grid {
    const Func *func;
    Cell *cells;
    long fold[AXES];
} Grid;

static Cell *cell_at(const Grid *grid, long x, long y)
{
    Box box = grid->func->box;
    bool inside = x >= box.min[0] && x <= box.max[0] && y >= box.min[1] && y <= box.max[1];
    return inside ? &grid->cells[(y - box.min[1]) * extent_of(box, 0) + x - box.min[0]] : NULL;
}

/* In a folded dimension, a value takes the place of the one a fold away. */
static void overwrite_neighbours(const Grid *grid, long x, long y, long task)
{
    for (int side = -1; side <= 1; side += 2) {
        Cell *across = cell_at(grid, x + side * grid->fold[0], y), *down = cell_at(grid, x, y + side * grid->fold[1]);
        if (across && across->task == task)
            across->is_held = false;
        if (down && down->task == task)
            down->is_held = false;
    }
}

static void apply_at(const Grid *grid, const Event *event, long x, long y)
{
    Cell *cell = cell_at(grid, x, y);
    switch (event->kind) {
    case LOAD: cell->flash = cell->flash == STORING ? STORING : LOADING; break;
    case STORE:
        overwrite_neighbours(grid, x, y, event->task);
        *cell = (Cell){cell->realizations, cell->stores + 1, event->task, true, STORING};
        break;
    case REALIZE: cell->realizations++; break;
    default: cell->is_held &= --cell->realizations > 0;
    }
}

static void apply(Grid *grid, const Event *event)
{
    for (int axis = 0; event->kind == REALIZE && axis < AXES; axis++)
        grid->fold[axis] = event->fold[axis];
    for (long y = event->box.min[1]; y <= event->box.max[1]; y++)
        for (long x = event->box.min[0]; x <= event->box.max[0]; x++)
            apply_at(grid, event, x, y);
}

static Colour colour_of(const Grid *grid, const Cell *cell)
{
    if (cell->flash != PAPER)
        return cell->flash;
    if (cell->is_held || !grid->func->last_store)
        return cell->stores > 1 ? HELD_AGAIN : HELD;
    if (cell->realizations > 0 && !grid->fold[0] && !grid->fold[1])
        return ALLOCATED;
    return cell->stores ? GONE : UNUSED;
}

static bool show(Picture *picture, const Grid *grids, int count, long centiseconds)
{
    for (int i = 0; i < count; i++) {
        Box box = grids[i].func->box;
        Cell *cell = grids[i].cells;
        for (long row = 0; row < extent_of(box, 1); row++) {
            for (long column = 0; column < extent_of(box, 0); column++, cell++) {
                picture_paint(picture, i, column, row, colour_of(&grids[i], cell));
                cell->flash = PAPER;
            }
        }
    }
    return picture_add_frame(picture, (int)centiseconds);
}

/* The last frame comes before the last releases, so that it shows the result. */
static bool show_all(const Trace *trace, Grid *grids, long most_frames, Picture *picture)
{
    long steps_per_frame = (trace->steps - 1) / most_frames + 1, time = WHOLE_FILM * steps_per_frame / trace->steps;
    time = time < SHORTEST_FRAME ? SHORTEST_FRAME : time > LONGEST_FRAME ? LONGEST_FRAME : time;
    const Event *event = trace->events, *end = event + trace->count;
    for (long step = 0; step < trace->steps; step += steps_per_frame) {
        for (; event < end && event->step < step + steps_per_frame && event->step < trace->steps; event++)
            if (event->kind != PRODUCE && event->kind != JOIN)
                apply(&grids[event->func], event);
        if (!show(picture, grids, trace->func_count, time))
            return false;
    }
    return show(picture, grids, trace->func_count, LAST_FRAME);
}

bool play(const Trace *trace, long most_frames, FILE *gif)
{
    Grid grids[MOST_FUNCS] = {{0}};
    bool fine = true;
    for (int i = 0; fine && i < trace->func_count; i++) {
        Box box = trace->funcs[i].box;
        grids[i].func = &trace->funcs[i];
        grids[i].cells = calloc((size_t)(extent_of(box, 0) * extent_of(box, 1)), sizeof(Cell));
        fine = grids[i].cells || complain("out of memory");
    }
    Picture *picture = fine ? picture_new(trace, gif) : NULL;
    fine = picture && show_all(trace, grids, most_frames, picture);
    fine = picture && picture_finish(picture) && fine;
    for (int i = 0; i < trace->func_count; i++)
        free(grids[i].cells);
    return fine;
}
