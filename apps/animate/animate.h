/* Turns the lines of a trace into an animated GIF of the order of evaluation. */
#ifndef WEFT_APPS_ANIMATE_H
#define WEFT_APPS_ANIMATE_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

enum { AXES = 2, MOST_FUNCS = 32, MOST_THREADS = 64, LONGEST_NAME = 127, LARGEST_GRID = 1024 };

/* Of a Func's first two dimensions. */
typedef struct Box {
    long min[AXES], max[AXES];
} Box;

typedef enum Kind { LOAD, STORE, REALIZE, PRODUCE, JOIN, RELEASE } Kind;

typedef struct Event {
    Kind kind;
    int func;
    Box box;
    long fold[AXES], lane, task;
    long step, line; /* when it is shown, and its place among the events of that step */
} Event;

typedef struct Func {
    char name[LONGEST_NAME + 1];
    Box box;         /* around all of its events */
    long last_store; /* its line, counted from 1; or 0 for none */
} Func;

typedef struct Trace {
    Func funcs[MOST_FUNCS];
    int func_count;
    Event *events;
    long count, steps;
} Trace;

static inline long extent_of(Box box, int axis)
{
    return box.max[axis] - box.min[axis] + 1;
}

/* Prints the message, and returns false. So do all of the following that fail. */
bool complain(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* trace.c */

/* Skips lines that are no events, such as what a pipeline prints. The caller frees the events, whatever happens. */
bool read_trace(Trace *trace, FILE *file);

/* Sorts the events into steps, as that many threads of equal speed would take the tasks. */
void order_events(Trace *trace, int threads);

/* picture.c */

typedef enum Colour { PAPER, INK, UNUSED, ALLOCATED, HELD, HELD_AGAIN, GONE, LOADING, STORING, UNCHANGED } Colour;

typedef struct Picture Picture;

/* A grid for each Func. The file gets the frames. */
Picture *picture_new(const Trace *trace, FILE *file);
void picture_paint(Picture *picture, int func, long column, long row, Colour colour);
bool picture_add_frame(Picture *picture, int centiseconds);

/* Frees it too. */
bool picture_finish(Picture *picture);

/* play.c */

bool play(const Trace *trace, long most_frames, FILE *gif);

#endif
