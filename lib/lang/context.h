/* A context's insides, and the making of Vars, Funcs and stages. These fail the context's arena, so they need a TRY. */
#ifndef WEFT_LANG_CONTEXT_H
#define WEFT_LANG_CONTEXT_H

#include "lang/model.h"

enum { MAX_NAME = 127, MAX_TUPLE = 256, MAX_UPDATES = 2048, MAX_EXPRESSION_HEIGHT = 5000 };

struct wf_context {
    Ir ir;                     /* its arena holds everything, and its status is the sticky error */
    Map names;                 /* see lang/names.h */
    VEC(struct Name *) named;  /* the same, in order */
    Map evaluated;             /* what each expression without a context has become in this one */
    const char *file;          /* a copy of the latest site's file */
    VEC(Parameter) parameters; /* in order of declaration */
    Funcs outputs;             /* of `output` statements */
    Map is_output;             /* the same, as a set */
    VEC(struct Event) history; /* see lang/history.h */
    Map gradients;             /* what gradient() has made for each output: see gradient/gradient.c */
    int kernel_history;        /* how much of the history kernels have taken their updates from */
    bool has_state;            /* a field or an inout */
    int random_draws, random_places;
    wf_param *launch_key; /* see lang/random.h */
};

static inline Arena *arena_of(wf_context *context)
{
    return &context->ir.arena;
}

/* The site, with a file name that lasts as long as the context. */
wf_site site_keep(wf_context *context, wf_site site);

/* Runs a public function's block unless the context has failed. A failure leaves it and sets wf_last_error():
 *
 *     GUARDED(context)
 *         return leave(context, work(context));
 *     return NULL;
 */
#define GUARDED(context)                                                  \
    Trap trap;                                                            \
    if (wf_context_status(context) != WF_OK) {                            \
    } else if (setjmp(trap_enter(arena_of(context), &trap)->jump) != 0) { \
        wf_context_status(context);                                       \
    } else

/* A public function's work, if it walks expressions, with room for that. It returns the context's status. */
wf_status context_walk(wf_context *context, void (*work)(void *state), void *state);

static inline void *leave(wf_context *context, void *result)
{
    trap_leave(arena_of(context));
    return result;
}

/* A Var, or a Func with no definition yet, for the caller to name. */
wf_var *var_unnamed(wf_context *context);
wf_func *func_unnamed(wf_context *context, wf_site site);

/* The same with a name that is made from the stem, such as "blur_in" or "sum_2". */
wf_var *var_fresh(wf_context *context, const char *stem);
wf_func *func_fresh(wf_context *context, wf_site site, const char *stem);

/* Gives a Func its Vars, and the default schedule. */
void func_set_vars(wf_func *func, wf_var *const *vars, int count);

/* Adds a definition, unchecked, and returns its stage. The first sets the Func's Vars and types. */
wf_stage *func_add_definition(wf_func *func, Definition definition);

/* The default loops of a definition: its domain, then its pure dimensions. */
wf_stage *stage_new(wf_func *func, int index, Definition definition);

/* Adds an axis, which is no loop yet, and returns its number. */
int stage_add_axis(wf_stage *stage, Axis axis);

/* "blur" or "blur.update(0)". */
const char *stage_name(Arena *arena, const wf_stage *stage);

/* The name of the axis's Var; one without is named for the loop that it came from, such as "x.inner". */
const char *axis_name(Arena *arena, const wf_stage *stage, int axis);

/* The Func's value, or that element of its tuple. */
const Node *func_call(wf_func *func, int element, const Node *const *coordinates);

static inline wf_var *var_of(const Node *var)
{
    return (wf_var *)var->info;
}

static inline wf_func *func_of(const Node *call_or_dim)
{
    return (wf_func *)call_or_dim->info;
}

#endif
