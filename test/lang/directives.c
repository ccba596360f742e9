/* What directives record, and what a Program makes of it. */
#include "lang/likeness.h"
#include "lang/schedule.h"
#include "program.h"
#include "reference/reference.h"
#include "support/text.h"

#include <criterion/criterion.h>

static Program *scheduled(const char *algorithm, const char *schedule)
{
    Program *program = program_in(context_of_text(algorithm), schedule);
    cr_assert(program, "%s: %s", schedule, wf_last_error());
    return program;
}

/* Innermost first, each with a letter for its kind unless it is serial. */
static const char *loops_of(const wf_stage *stage)
{
    static const char *const kinds[] = {"", ":p", ":v", ":u", ":b", ":t", ":l"};
    Text text = {.arena = arena_of(stage->func->context)};
    EACH(loop, stage->loops)
        text_add(&text, "%s%s%s", text.length ? " " : "", axis_name(text.arena, stage, *loop),
                 kinds[stage->axes.at[*loop].kind]);
    return text_string(&text);
}

Test(directives, shape_the_loops)
{
    static const char *const cases[][2] = {
        {"", "x y c"},
        {"f.split(y, strip, y, 32);", "x y strip c"},
        {"f.tile(x, y, xi, yi, 4, 4);", "xi yi x y c"},
        {"f.tile(x, y, xo, yo, x, y, 4, 4, round_up);", "x y xo yo c"},
        {"f.tile(c, x, ci, xi, 2, 2);", "ci xi y c x"},
        {"f.tile(x, y, c, a, b, d, 2, 2, 2);", "a b d x y c"},
        {"f.reorder(c, x);", "c y x"},
        {"f.reorder(y, c, x, outermost);", "y c x"},
        {"f.fuse(c, x, both);", "y both"},
        {"f.parallel(y).rename(y, row);", "x row:p c"},
        {"f.vectorize(x, 8).unroll(x, 2).parallel(y, 4);", "x.inner:v x.inner:u x y.inner y:p c"},
        {"f.unroll(c).split(c, a, b, 2).serial(a);", "x y b:u a"},
        {"f.gpu_tile(x, y, tx, ty, 8, 8).gpu_blocks(c);", "tx:t ty:t x:b y:b c:b"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        Program *program = scheduled("f(x, y, c) = 0; output f;", cases[i][0]);
        cr_expect_str_eq(loops_of(program->outputs.at[0]->stages.at[0]), cases[i][1]);
        program_free(program);
    }
}

Test(directives, a_specialization_starts_from_the_schedule_so_far)
{
    Program *program = scheduled("param p: bool; rdom r(0, 2, 0, 2); f(x, y) += r.x; output f;",
                                 "f.update().parallel(y).specialize(p).unroll(r.x); f.update().vectorize(x);"
                                 "f.update().specialize(p).unroll(r.y);");
    const wf_stage *update = program->outputs.at[0]->stages.at[1];
    cr_expect_str_eq(loops_of(update), "r.x r.y x:v y:p");
    cr_assert_eq(update->specializations.count, 1);
    cr_expect_str_eq(loops_of(update->specializations.at[0].stage), "r.x:u r.y:u x y:p");
    program_free(program);
}

Test(directives, places_point_into_the_program)
{
    Program *program =
        scheduled("g(x, y, c) = x; f(x) = 0; f(x) += g(x, 0, 0); output f;",
                  "g.compute_at(f.update(), xo).store_root().reorder_storage(c, x).reorder_storage(x, y);"
                  "f.update().split(x, xo, xi, 2); f.compute_root().compute_inline();");
    const FuncSchedule *schedule = &program->funcs.at[0]->schedule;
    const wf_func *f = program->outputs.at[0];
    cr_expect(schedule->compute.func == f && schedule->compute.stage == f->stages.at[1]);
    cr_expect_eq(loop_position(f->stages.at[1], schedule->compute.var), 1);
    cr_expect_str_eq(schedule->compute.site.file, "test.weft");
    cr_expect(schedule->store.is_set && !schedule->store.func && !f->schedule.compute.is_set);
    cr_expect_arr_eq(schedule->storage_order.at, ((int[]){2, 0, 1}), 3 * sizeof(int));
    program_free(program);
}

/* "f<g" for each Func whose last stage is f(x) = g(x) or starts so. */
static const char *calls_of(const Program *program)
{
    Text text = {.arena = arena_of(program->context)};
    EACH(func, program->funcs) {
        const Node *value = LAST((*func)->stages)->definition.values.at[0];
        while (value->op != OP_CALL && value->count)
            value = value->kids[0];
        text_add(&text, "%s%s%s%s", text.length ? " " : "", (*func)->name, value->op == OP_CALL ? "<" : "",
                 value->op == OP_CALL ? func_of(value)->name : "");
    }
    return text_string(&text);
}

Test(directives, wrappers_and_clones_change_stages_but_not_definitions)
{
    static const char *const cases[][2] = {
        {"", "a<a b<a f<a"},
        {"func w = a.in();", "a<a w<a b<w f<w"},
        {"func w = a.in(b);", "a<a w<a b<w f<a"},
        {"func w = a.in(b); func all = a.in();", "a<a w<a b<w all<a f<all"},
        {"func w = a.in(); func v = w.in();", "a<a w<a v<w b<v f<v"},
        {"func c = a.clone_in(b, f);", "c<c b<c f<c"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        Program *program =
            scheduled("a(x) = i64(x); a(x) += 1; b(x) = a(x); output b; f(x) = a(x) + b(x); output f;", cases[i][0]);
        cr_expect_str_eq(calls_of(program), cases[i][1]);
        cr_expect_str_eq(func_of(program->outputs.at[0]->definitions.at[0].values.at[0])->name, "a");
        program_free(program);
    }
}

Test(directives, a_long_chain_takes_no_deep_recursion)
{
    enum { LENGTH = 30000 };
    wf_context *context = wf_context_new();
    wf_var *x = wf_var_new(context, "x");
    wf_expr value = WF_LIFT(x);
    wf_func *func = NULL;
    for (int i = 0; i < LENGTH; i++) {
        func = wf_func_new(context, "link");
        wf_define(wf_at(func, x), value);
        value = wf_at(func, x);
    }
    Program *program = program_or_null(context, func);
    wf_context_free(context);
    cr_assert(program, "%s", wf_last_error());
    cr_expect_eq(program->funcs.count, LENGTH);
    cr_expect_str_eq(LAST(program->funcs)->name, "link_30000");
    program_free(program);
}
