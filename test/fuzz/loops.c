#include "loops.h"

#include <limits.h>
#include <string.h>

enum { MAX_COPIES = 8, MAX_LANES = 64 };

static int own_loops(const Director *director)
{
    return director->stage->loop_count - director->shared_loops;
}

static Loop *any_loop(Director *director)
{
    return &director->stage->loops[between(director->sketch, 0, own_loops(director) - 1)];
}

static void insert_loop(Stage *stage, Loop *at, Loop loop)
{
    memmove(at + 1, at, (size_t)(stage->loops + stage->loop_count++ - at) * sizeof *at);
    *at = loop;
}

static void remove_loop(Stage *stage, Loop *at)
{
    memmove(at, at + 1, (size_t)(stage->loops + --stage->loop_count - at) * sizeof *at);
}

/* A factor of 0 is known only to the run. Returns the inner loop. */
static Loop *divide_loop(Stage *stage, Loop *loop, Name inner, int factor)
{
    loop->extent = factor ? (loop->extent + factor - 1) / factor : 0;
    insert_loop(stage, loop, (Loop){inner, SERIAL, factor, loop->is_reduction, loop->is_in_kernel});
    return loop;
}

static const char *any_tail(Director *director, const Loop *loop)
{
    Sketch *sketch = director->sketch;
    bool is_update = director->stage != director->func->stages;
    if (director->asks_for_sizes && chance(sketch, loop->is_reduction || director->func->is_output ? 8 : 50))
        return chance(sketch, is_update ? 97 : 50) ? ", round_up" : ", shift_inwards";
    return chance(sketch, 20) ? ", guard_with_if" : "";
}

static int any_factor(Sketch *sketch)
{
    static const int factors[] = {1, 2, 2, 3, 3, 4, 4, 4, 5, 6, 7, 8, 8, 16};
    return ANY_OF(sketch, factors);
}

Loop *split_loop(Director *director, Loop *loop, int limit)
{
    Sketch *sketch = director->sketch;
    Name inner = fresh_name(sketch, "j"), number;
    Name outer = !loop->is_reduction && chance(sketch, 50) ? loop->name : fresh_name(sketch, "o");
    int factor = chance(sketch, 6) ? 0 : any_factor(sketch);
    factor = factor < limit ? factor : limit;
    snprintf(number.text, sizeof number.text, "%d", factor);
    const char *tail = any_tail(director, loop);
    direct(director, "split(%s, %s, %s, %s%s)", loop->name.text, outer.text, inner.text,
           factor ? number.text : "factor", tail);
    loop->name = outer;
    return divide_loop(director->stage, loop, inner, factor);
}

static void split(Director *director)
{
    split_loop(director, any_loop(director), INT_MAX);
}

/* Whether a directive may change the order in which the domain is visited. */
static bool may_regroup(Director *director)
{
    return director->stage->commutes || chance(director->sketch, 6);
}

static void tile(Director *director)
{
    Sketch *sketch = director->sketch;
    Loop *x = any_loop(director), *y = x + 1;
    if (y - director->stage->loops >= own_loops(director) ||
        (x->is_reduction && y->is_reduction && !may_regroup(director)))
        return;
    Name names[4];
    for (int i = 0; i < 4; i++)
        names[i] = fresh_name(sketch, i < 2 ? "o" : "j");
    int width = any_factor(sketch), height = any_factor(sketch);
    direct(director, "tile(%s, %s, %s, %s, %s, %s, %d, %d)", x->name.text, y->name.text, names[0].text, names[1].text,
           names[2].text, names[3].text, width, height);
    x->name = names[0];
    y->name = names[1];
    divide_loop(director->stage, y, names[3], height);
    divide_loop(director->stage, x, names[2], width);
    Loop outer_x = x[1];
    x[1] = x[2];
    x[2] = outer_x;
}

static void fuse(Director *director)
{
    Loop *inner = any_loop(director), *outer = inner + 1;
    if (outer - director->stage->loops >= own_loops(director) ||
        (inner->is_reduction != outer->is_reduction && !chance(director->sketch, 15)))
        return;
    Name fused = fresh_name(director->sketch, "t");
    direct(director, "fuse(%s, %s, %s)", inner->name.text, outer->name.text, fused.text);
    *outer = (Loop){fused, SERIAL, inner->extent * outer->extent, inner->is_reduction || outer->is_reduction, false};
    remove_loop(director->stage, inner);
}

void write_order(Director *director)
{
    say(director->sketch, "%s.reorder(", director->subject);
    for (int i = 0; i < own_loops(director); i++)
        say(director->sketch, "%s%s", i ? ", " : "", director->stage->loops[i].name.text);
    say(director->sketch, ");\n");
}

static void reorder(Director *director)
{
    Sketch *sketch = director->sketch;
    Loop *loops = director->stage->loops;
    int count = own_loops(director);
    if (count < 2)
        return;
    bool regroups = may_regroup(director);
    for (int swaps = between(sketch, 1, 2 * count); swaps > 0; swaps--) {
        Loop *inner = &loops[between(sketch, 0, count - 2)], outer = inner[1];
        if (regroups || !inner->is_reduction || !outer.is_reduction) {
            inner[1] = *inner;
            *inner = outer;
        }
    }
    write_order(director);
}

static void rename_loop(Director *director)
{
    Loop *loop = any_loop(director);
    Name name = fresh_name(director->sketch, "v");
    direct(director, "rename(%s, %s)", loop->name.text, name.text);
    loop->name = name;
}

void reshape_loops(Director *director)
{
    static void (*const directives[])(Director *) = {split, split, split,   split,   split,   tile,
                                                     fuse,  fuse,  reorder, reorder, reorder, rename_loop};
    for (int count = 0; count < 4 && own_loops(director) > 0 && chance(director->sketch, 52); count++)
        if (director->stage->loop_count < MAX_LOOPS / 2)
            ANY_OF(director->sketch, directives)(director);
}

/* The reduction loops that an rfactor keeps, as bits. */
static unsigned choose_kept_loops(Director *director)
{
    const Stage *stage = director->stage;
    unsigned kept = 0;
    int room = director->func->rank + 2 <= MAX_DIMS ? 2 : MAX_DIMS - director->func->rank;
    for (int i = stage->loop_count - 1; i >= 0 && room > 0; i--) {
        if (!stage->loops[i].is_reduction)
            continue;
        if (chance(director->sketch, kept ? 30 : stage->commutes ? 55 : 90)) {
            kept |= 1U << i;
            room--;
        } else if (kept && !stage->commutes) {
            break;
        }
    }
    return kept;
}

Func *factor_loops(Director *director)
{
    Sketch *sketch = director->sketch;
    Func *func = director->func;
    Stage *stage = director->stage;
    bool wanted = sketch->func_count < MAX_FUNCS / 2 && chance(sketch, stage->is_associative ? 35 : 1);
    unsigned kept = wanted ? choose_kept_loops(director) : 0;
    if (!kept)
        return NULL;

    Func *partial = add_func(sketch, "part", func->rank);
    memcpy(partial->vars, func->vars, sizeof func->vars);
    Stage update = *stage;
    say(sketch, "func %s = %s.rfactor(", partial->name.text, director->subject);
    for (int i = stage->loop_count - 1; i >= 0; i--) {
        if (kept >> i & 1) {
            Name var = partial->vars[partial->rank++] = fresh_name(sketch, "w");
            say(sketch, "%s%s, %s", partial->rank > func->rank + 1 ? ", " : "", stage->loops[i].name.text, var.text);
            update.loops[i] = (Loop){.name = var};
        } else if (stage->loops[i].is_reduction) {
            remove_loop(stage, &stage->loops[i]);
        }
    }
    say(sketch, ");\n");
    add_pure_stage(partial);
    update.calls_indirectly = stage->calls_indirectly = true;
    partial->stages[partial->stage_count++] = update;
    stage->calls = only(sketch, partial);
    return partial;
}

bool allow_overlap(Director *director, const Loop *loop)
{
    if (!loop->is_reduction || director->is_atomic)
        return true;
    if (!director->stage->commutes || !chance(director->sketch, 60))
        return chance(director->sketch, 7);
    direct(director, "atomic()");
    return director->is_atomic = true;
}

/* Gives the kind to the loop if it is short enough, and otherwise to a new inner part. Returns the loop that has it. */
static Loop *give_kind(Director *director, Loop *loop, LoopKind kind, int factor, int limit)
{
    const char *directive = kind == VECTORIZED ? "vectorize" : "unroll";
    if (loop->extent && loop->extent <= limit && chance(director->sketch, 75)) {
        direct(director, "%s(%s)", directive, loop->name.text);
    } else {
        factor = factor < limit ? factor : limit;
        const char *tail = any_tail(director, loop);
        direct(director, "%s(%s, %d%s)", directive, loop->name.text, factor, tail);
        loop = divide_loop(director->stage, loop, name_of(""), factor);
    }
    loop->kind = kind;
    return loop;
}

static bool is_free(const Loop *loop)
{
    return loop->kind == SERIAL && loop->name.text[0];
}

static void vectorize(Director *director)
{
    static const int widths[] = {2, 3, 4, 4, 4, 5, 7, 8, 8, 8, 12, 16, 16, 32};
    Sketch *sketch = director->sketch;
    Loop *loop = chance(sketch, 70) ? director->stage->loops : any_loop(director);
    Loop *end = director->stage->loops + own_loops(director);
    while (loop < end && !(is_free(loop) && allow_overlap(director, loop)))
        loop++;
    if (loop < end && director->lanes * 2 <= MAX_LANES)
        director->lanes *=
            give_kind(director, loop, VECTORIZED, ANY_OF(sketch, widths), MAX_LANES / director->lanes)->extent;
}

static void unroll(Director *director)
{
    Loop *loop = any_loop(director);
    if (is_free(loop) && director->copies * 2 <= MAX_COPIES)
        director->copies *=
            give_kind(director, loop, UNROLLED, between(director->sketch, 2, 4), MAX_COPIES / director->copies)->extent;
}

static void parallelize(Director *director, bool is_in_vector)
{
    Sketch *sketch = director->sketch;
    Loop *outermost = &director->stage->loops[own_loops(director) - 1];
    Loop *loop = chance(sketch, 70) ? outermost : any_loop(director);
    for (const Loop *outer = loop; outer <= outermost; outer++)
        is_in_vector |= outer->kind == VECTORIZED;
    if (is_in_vector || !is_free(loop) || !allow_overlap(director, loop))
        return;
    loop->kind = PARALLEL;
    if (chance(sketch, 75)) {
        direct(director, "parallel(%s)", loop->name.text);
        return;
    }
    int factor = any_factor(sketch);
    direct(director, "parallel(%s, %d)", loop->name.text, factor);
    divide_loop(director->stage, loop, name_of(""), factor);
}

void choose_loop_kinds(Director *director)
{
    Sketch *sketch = director->sketch;
    bool is_in_vector = director->lanes > 1;
    if (own_loops(director) < 1)
        return;
    for (int count = 0; count < 2 && chance(sketch, count || is_in_vector ? 14 : 50); count++)
        vectorize(director);
    if (chance(sketch, 20))
        unroll(director);
    for (int count = 0; count < 2 && !director->is_in_kernel && chance(sketch, 18); count++)
        parallelize(director, is_in_vector);
}

static void specialize(const Director *general, int depth)
{
    static const char *const conditions[] = {"flag", "!flag", "offset > 0", "offset == 1", "count >= 4", "factor == 2"};
    Sketch *sketch = general->sketch;
    Stage stage = *general->stage;
    Director director = *general;
    director.stage = &stage;
    size_t length = strlen(director.subject);
    snprintf(director.subject + length, sizeof director.subject - length, ".specialize(%s)",
             ANY_OF(sketch, conditions));
    say(sketch, "%s;\n", director.subject);
    if (own_loops(&director) > 0 && chance(sketch, 70))
        (chance(sketch, 70) ? vectorize : unroll)(&director);
    if (depth == 0 && chance(sketch, 20))
        specialize(&director, 1);
}

void add_refinements(Director *director)
{
    Sketch *sketch = director->sketch;
    const Loop *loop = own_loops(director) > 0 ? any_loop(director) : NULL;
    const Func *producer = &sketch->funcs[between(sketch, 0, sketch->func_count - 1)];
    bool has_name = loop && loop->name.text[0];
    if (has_name && loop->kind != SERIAL && chance(sketch, 2))
        direct(director, "serial(%s)", loop->name.text);
    if (has_name && chance(sketch, 4))
        direct(director, "never_partition(%s)", loop->name.text);
    else if (chance(sketch, 2))
        direct(director, "never_partition_all()");
    if (has_name && loop->kind != VECTORIZED && (director->stage->calls & only(sketch, producer)) &&
        producer->stage_count == 0 && chance(sketch, 30))
        direct(director, "prefetch(%s, %s, %s, 2)", producer->name.text, loop->name.text, loop->name.text);
    if (director->shared_loops == 0 && chance(sketch, 7))
        specialize(director, 0);
}
