/* From a user's context to the directives that complete its schedule. */
#ifndef WEFT_AUTOSCHEDULE_SEARCH_H
#define WEFT_AUTOSCHEDULE_SEARCH_H

#include "autoschedule/model.h"

/* moves.c: the single changes that lead from one schedule to its neighbours. */

typedef enum MoveKind {
    MOVE_SPOT,
    MOVE_ORIENTATION,  /* another first dimension, and the usual shapes for it */
    MOVE_LAYOUT,       /* the same, but the shapes stay */
    MOVE_SHAPE,        /* one figure of one stage */
    MOVE_BLOCK,        /* so many vectors, and as many copies along the axis as registers allow */
    MOVE_PAIRING,      /* two copies along each axis that is read at half size, and what it reads starts afresh */
    MOVE_HOSTING,      /* it is stored, and what it reads starts afresh at that spot in it */
    MOVE_TRANSPOSITION /* it reads squares, which are loaded as rows along that axis and turned in registers */
} MoveKind;

typedef struct Move {
    MoveKind kind;
    const ModelFunc *func;
    int value;
    int stage, axis;
    const ModelFunc *staged;
    int staged_dim;
    size_t field; /* its offset in a Shape */
} Move;

typedef VEC(Move) Moves;

/* Adds to the moves. The forecast is that of the choices. */
typedef void Listing(const Forecast *forecast, Choices choices, const ModelFunc *func, Moves *moves);

Listing list_spot_moves, list_shape_moves, list_layout_moves, list_compound_moves;

static inline bool is_axis_move(Move move)
{
    return move.kind == MOVE_SHAPE && move.field < offsetof(Shape, lanes);
}

/* Whether it changes how large a tile is, and not which loops are in it. */
static inline bool is_size_move(Move move)
{
    return move.kind == MOVE_SHAPE && move.field >= offsetof(Shape, tile) && move.field < offsetof(Shape, copies) &&
           move.value > 1;
}

/* The first takes any move. A compound one needs the forecast that it was listed from. */
void move_apply(const Forecast *forecast, Choices choices, Move move);
void compound_move_apply(const Forecast *forecast, Choices choices, Move move);

/* search.c: local search over the choices, by the forecast alone. */

/* The pipeline with one Param far from its estimate. */
typedef struct Extreme {
    Forecast *forecast;
    double most_work; /* that a schedule may need there */
} Extreme;

typedef struct Search {
    Outline *outline;
    Forecast *forecast;
    Forecast *vast;    /* of the same pipeline at far greater sizes */
    double least_work; /* that any schedule so far needs there */
    VEC(Extreme) extremes;
    int64_t deadline; /* as the forecast's effort */
    Choices trial, saved, fitted;
    Moves moves;
    const Move *pinned; /* a field that the moves after a leap must not just set back */
} Search;

Search *search_new(Arena *arena, const Problem *problem);

/* The best that it finds with a fixed effort. The search's forecast is left at it. */
Choices search_best(Search *search);

/* The schedule from rules alone, with nothing stored that would be mostly wasted. */
Choices search_start(Search *search, bool fuses);

/* Improves the shapes of the Func and of those that it is computed inside. Returns the cycles. */
double search_reshape(Search *search, Choices choices, const ModelFunc *func);

/* Whether the choices keep their work in proportion, and within a device's limits, at any size and for any Params. */
bool search_scales(Search *search, Choices choices);

/* scheduler.c: one call of wf_autoschedule or wf_tune. It tries schedules on clones of the user's context. */

typedef struct Scheduler {
    wf_context *users; /* these three start as the user gave them */
    const char *target_name;
    Funcs outputs;
    wf_context own; /* holds its Schedules, with their new Vars and expressions */
    Arena *arena;   /* of that */
    Target target;
    Hardware hardware;
    Estimates estimates;
    VEC(wf_context *) clones; /* that last as long as it does */
    wf_context *trial;        /* the latest that was compiled */
} Scheduler;

/* A clone for the model to study. */
typedef struct Clone {
    Problem problem;
    Map originals; /* the user's Funcs and Vars, by their copies */
} Clone;

/* Checks what the user has passed. Like those below, it fails the scheduler's arena. */
void scheduler_open(Scheduler *scheduler, const wf_autoschedule_options *options);

void scheduler_close(Scheduler *scheduler);

/* It has the user's schedule, then those directives, and then the spare wrappers. */
Clone scheduler_clone(Scheduler *scheduler, Schedule added);

/* Whether the compiler takes the user's schedule with those directives, in blocks that any device can run. */
bool scheduler_accepts(Scheduler *scheduler, Schedule added);

/* Compiles the algorithm with that whole schedule. Gives null, or why it is refused. */
const Error *scheduler_compile(Scheduler *scheduler, Schedule schedule, wf_pipeline **pipeline);

/* writer.c: builds a Schedule for the user's Funcs from their copies in a clone. */

typedef struct Writer {
    Scheduler *scheduler;
    const Clone *clone;
    Schedule schedule;
    Value subject; /* of the next directive */
} Writer;

/* Adds a directive on the subject. The macro takes the operands that follow that. */
void writer_add(Writer *writer, const char *name, const Value *operands, int count);
#define WRITE(writer, name, ...) writer_add(writer, name, (Value[]){__VA_ARGS__}, COUNT_OF(((Value[]){__VA_ARGS__})))

/* Makes the last directive's result the stand-in for what it makes, and the subject. */
void writer_continue_with(Writer *writer, Value made);

/* What the user's context has for a Func, a stage or a Var of the clone. Anything else stays as it is. */
Value writer_original(const Writer *writer, Value value);

/* A name like the stem that neither the user's context nor the clone has. */
const char *unused_name(const Scheduler *scheduler, const Clone *clone, const char *stem);

/* A Var with such a name. One stem always gives the same. */
Value writer_new_loop(const Writer *writer, const char *stem);

/* As text names it, so a pure definition is its Func. */
Value stage_operand(const ModelStage *stage);

/* factoring.c: reductions that partial results would open to threads, vectors or registers. */

/* Adds the directives that rfactor them all. */
void write_factoring(Writer *writer, const Outline *outline);

/* directives.c: a forecast as directives. */

/* Adds what the clone has beyond the user's schedule, but for spares that are not stored, and then the choices. */
void write_choices(Writer *writer, const Forecast *forecast);

/* completion.c: a schedule that the model has completed. */

typedef struct Completion {
    Clone clone;
    bool is_factored;
    Search *search;
    Choices choices;
    double cycles;
} Completion;

enum { MOST_COMPLETIONS = 2 };

/* Completions of the user's schedule, the best first: one as it is, and one with rfactor if that applies. Returns how
 * many there are. */
int complete_schedule(Scheduler *scheduler, Completion completions[MOST_COMPLETIONS]);

/* What to add to the user's schedule for those choices. */
Schedule completion_directives(Scheduler *scheduler, const Completion *completion, Choices choices);

/* The same for the best of the completions that the compiler takes, or failing those for a plainer schedule, if any. */
Schedule accepted_directives(Scheduler *scheduler, const Completion *completions, int count);

#endif
