#include "fields/model.h"

#include <string.h>

int pick(uint64_t *state, int count)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (int)((*state >> 33) % (uint64_t)count);
}

static void random_grid(uint64_t *state, int rank, int levels, Grid *grid)
{
    static const int sizes[] = {1, 2, 2, 3, 4, 4, 8, 8};
    do {
        *grid = (Grid){.extent = {1, 1}};
        for (int i = 0; i < levels; i++) {
            wf_level *level = &grid->options.levels[i];
            level->kind =
                levels == 1 || (i == levels - 1 && pick(state, 3)) ? WF_DENSE : (wf_level_kind)(1 + pick(state, 3));
            for (int a = 0; a < 2; a++) {
                int size = a < rank ? sizes[pick(state, 8)] * (levels == 1 ? 3 : 1) : 1;
                level->extent[a] = a < rank ? size : 0;
                grid->extent[a] *= size;
                grid->unit[a] = level->kind == WF_DENSE ? grid->unit[a] * size : 1;
            }
        }
    } while (grid->extent[0] < 12 || grid->extent[0] > 64 || grid->extent[1] > 32 || grid->extent[1] < 4 * (rank - 1));
    for (int a = 0; a < rank; a++)
        grid->options.min[a] = grid->min[a] = pick(state, 2) ? -pick(state, 5) : 0;
    memset(grid->active, !grid->unit[0], sizeof grid->active);
}

void random_world(uint64_t *state, World *world)
{
    *world = (World){1 + pick(state, 2), .grid_of = {0, 0, 1, 1, 2, 3, 4}};
    for (int i = 0; i < LAYOUTS; i++)
        random_grid(state, world->rank, i < 2 ? 2 + pick(state, 2) : 1, &world->grids[i]);
    world->grids[LAYOUTS] = (Grid){.extent = {1, 1}, .active = {true}};
}

static Access random_access(uint64_t *state, int near)
{
    Access access = {pick(state, 2) ? near ^ pick(state, 2) : pick(state, FIELDS),
                     pick(state, 5) < 3 ? MOVES_NOT : (Motion)pick(state, MOTIONS),
                     {0}};
    access.field %= FIELDS;
    for (int a = 0; a < 2; a++)
        access.offset[a] = pick(state, 5) - 2;
    return access;
}

Statement random_statement(uint64_t *state, const World *world, const Statement *previous)
{
    Statement statement = {pick(state, 2) ? OVER_ACTIVE : (Domain)pick(state, 4), .over = pick(state, BUFFER)};
    for (int a = 0; a < 2; a++) {
        statement.min[a] = a < world->rank ? pick(state, 7 - 5 * a) - 1 : 0;
        statement.extent[a] = a < world->rank ? pick(state, 10 - 7 * a) + 1 : 1;
    }
    statement.schedule = pick(state, 2) ? 0 : pick(state, 8);
    if (previous && pick(state, 3))
        statement = *previous;
    statement.filter = pick(state, 2) ? FILTER_NONE : (Filter)pick(state, 4);
    statement.steering = pick(state, BUFFER);
    statement.target = random_access(state, statement.over);
    statement.action = pick(state, 8) ? (Action)pick(state, 3) : DEACTIVATES;
    for (int i = 0; i < 2; i++)
        statement.reads[i] = random_access(state, statement.over);
    if (!pick(state, 5)) { /* a reset, which makes earlier stores dead */
        statement.action = ASSIGNS;
        statement.filter = FILTER_NONE;
        statement.target.motion = MOVES_NOT;
        statement.domain = statement.target.field < BUFFER && pick(state, 4) ? OVER_ACTIVE : OVER_TARGET;
        statement.over = statement.target.field % BUFFER;
        statement.reads[0].field = statement.reads[1].field = (statement.target.field + 1) % BUFFER;
    }
    if (statement.domain == OVER_TARGET) {
        statement.target.motion = MOVES_NOT;
        statement.filter = FILTER_NONE;
        statement.domain = statement.target.field == SCALAR ? OVER_NOTHING : OVER_TARGET;
    }
    statement.filter = statement.domain == OVER_NOTHING ? FILTER_NONE : statement.filter;
    return statement;
}

int cell_index(const Grid *grid, const int *at)
{
    int x = at[0] - grid->min[0], y = at[1] - grid->min[1];
    return x >= 0 && x < grid->extent[0] && y >= 0 && y < grid->extent[1] ? y * grid->extent[0] + x : -1;
}

static int32_t read_cell(const World *world, int field, const int *at)
{
    int index = cell_index(&world->grids[world->grid_of[field]], at);
    return index < 0 ? 0 : world->values[field][index];
}

static void locate(const World *world, const Statement *statement, Access access, const int *at, int param, int *place)
{
    const Grid *grid = &world->grids[world->grid_of[access.field]];
    for (int a = 0; a < 2; a++) {
        int moved[] = {at[a], at[a] + access.offset[a], at[a] + param, at[a] >> 1,
                       read_cell(world, statement->steering, at) % 4};
        place[a] = a < world->rank && access.field != SCALAR ? moved[access.motion] : 0;
        if (access.field == BUFFER)
            place[a] = place[a] < grid->min[a]                      ? grid->min[a]
                       : place[a] >= grid->min[a] + grid->extent[a] ? grid->min[a] + grid->extent[a] - 1
                                                                    : place[a];
    }
}

static void set_unit(World *world, int number, const int *at, bool is_active)
{
    Grid *grid = &world->grids[number];
    int first[2];
    for (int a = 0; a < 2 && grid->unit[0]; a++)
        first[a] = at[a] - (at[a] - grid->min[a]) % grid->unit[a];
    for (int y = 0; y < grid->unit[1]; y++)
        for (int x = 0; x < grid->unit[0]; x++) {
            int index = cell_index(grid, (int[]){first[0] + x, first[1] + y});
            grid->active[index] = is_active;
            for (int field = 0; field < FIELDS && !is_active; field++)
                world->values[field][index] *= world->grid_of[field] != number;
        }
}

/* Deactivation decides on the old state, and any other update sees its own earlier writes. */
static bool run_at(World *world, const World *old, const Statement *statement, const int *at, int param)
{
    const World *seen = statement->action == DEACTIVATES ? old : world;
    bool passes[] = {true, (at[0] + at[1]) % 2 == 0, at[0] < 4 + param,
                     read_cell(seen, statement->steering, at) % 3 != 1};
    if (!passes[statement->filter])
        return true;
    int place[2], value = param + 3 * at[0] + at[1], number = world->grid_of[statement->target.field];
    for (int i = 0; i < 2; i++) {
        locate(seen, statement, statement->reads[i], at, param, place);
        value += (i + 1) * read_cell(seen, statement->reads[i].field, place);
    }
    locate(seen, statement, statement->target, at, param, place);
    int index = cell_index(&world->grids[number], place);
    if (index < 0)
        return statement->action == DEACTIVATES;
    set_unit(world, number, place, statement->action != DEACTIVATES);
    int32_t *cell = &world->values[statement->target.field][index];
    value &= MASK;
    if (statement->action != DEACTIVATES)
        *cell = statement->action == ADDS                       ? *cell + value
                : statement->action == ASSIGNS || value > *cell ? value
                                                                : *cell;
    return true;
}

bool model_run(World *world, const Statement *statement, int param)
{
    static World old;
    old = *world;
    const Grid *grid =
        &old.grids[old.grid_of[statement->domain == OVER_ACTIVE ? statement->over : statement->target.field]];
    bool is_whole = statement->domain == OVER_ACTIVE || statement->domain == OVER_TARGET, succeeds = true;
    const int *min = is_whole ? grid->min : statement->min;
    const int *extent = is_whole ? grid->extent : statement->domain == OVER_BOX ? statement->extent : (int[]){1, 1};
    for (int y = min[1]; y < min[1] + extent[1]; y++)
        for (int x = min[0]; x < min[0] + extent[0]; x++)
            if (statement->domain != OVER_ACTIVE || grid->active[cell_index(grid, (int[]){x, y})])
                succeeds &= run_at(world, &old, statement, (int[]){x, y}, param);
    if (!succeeds)
        *world = old;
    return succeeds;
}
