/* Random layouts and updates, and what they mean, worked out on plain arrays with none of Weft's code. */
#ifndef WEFT_TEST_FIELDS_MODEL_H
#define WEFT_TEST_FIELDS_MODEL_H

#include <weft/weft.h>

/* The last of the fields is a scalar, and the one before it a buffer. */
enum { LAYOUTS = 4, FIELDS = 7, BUFFER = FIELDS - 2, SCALAR = FIELDS - 1, MOST_CELLS = 1 << 12, MASK = 1023 };

typedef struct Grid {
    wf_layout_options options;
    int min[2], extent[2];
    int unit[2]; /* the cells that are activated together; 0 if all are always active */
    bool active[MOST_CELLS];
} Grid;

typedef struct World {
    int rank;
    Grid grids[LAYOUTS + 1];
    int grid_of[FIELDS];
    int32_t values[FIELDS][MOST_CELLS];
} World;

typedef enum Motion { MOVES_NOT, MOVES_BY_OFFSET, MOVES_BY_PARAM, MOVES_TO_HALF, MOVES_BY_DATA, MOTIONS } Motion;

typedef struct Access {
    int field;
    Motion motion;
    int offset[2];
} Access;

typedef enum Domain { OVER_NOTHING, OVER_ACTIVE, OVER_BOX, OVER_TARGET } Domain;
typedef enum Action { ASSIGNS, ADDS, KEEPS_MAX, DEACTIVATES } Action;
typedef enum Filter { FILTER_NONE, FILTER_PARITY, FILTER_PARAM, FILTER_DATA } Filter;

typedef struct Statement {
    Domain domain;
    int over; /* the field whose active cells it runs over */
    int min[2], extent[2];
    Filter filter;
    int steering; /* the field that data come from */
    Action action;
    Access target, reads[2];
    int schedule;
} Statement;

int pick(uint64_t *state, int count);
void random_world(uint64_t *state, World *world);
Statement random_statement(uint64_t *state, const World *world, const Statement *previous);

/* It changes nothing, and gives false, if it writes outside a field. */
bool model_run(World *world, const Statement *statement, int param);

/* The cell's index in the model's arrays, or -1 if it is outside. */
int cell_index(const Grid *grid, const int *at);

#endif
