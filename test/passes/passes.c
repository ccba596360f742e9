/* Each pass by itself, on the cases in NAME.ir beside this file.
 *
 * Such a file starts with declarations that all its cases share. A case is a line "== TITLE", perhaps a line
 * "target TARGET", the IR, and one of
 *
 *     -- becomes      and then the IR after the pass, less the declarations that it was given
 *     -- stays
 *     -- is refused   and then the message
 *
 * The cases of `emit` start from a pipeline's text, and show its tasks. Each file is written to the build folder as the
 * pass would have it, to compare with or to copy. */
#include "lowering/passes.h"
#include "passes/reader.h"
#include "support/stack.h"
#include "support/text.h"
#include "targets/backend.h"

#include <criterion/criterion.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <weft/weft.h>

static Ir scratch;
static Arena *const arena = &scratch.arena;

static void free_scratch(void)
{
    arena_free(arena);
}

TestSuite(passes, .fini = free_scratch);

static const char *contents(const char *path)
{
    FILE *file = fopen(path, "r");
    cr_assert_not_null(file, "there is no %s", path);
    Text text = {.arena = arena};
    for (char line[256]; fgets(line, sizeof line, file);)
        text_add(&text, "%s", line);
    fclose(file);
    return text_string(&text);
}

/* What comes before the next line that starts so. It moves the text on to that line, or to its end. */
static const char *cut_before(const char **text, const char *start)
{
    const char *first = *text, *end = strstr(first, arena_format(arena, "\n%s", start));
    *text = end ? end + 1 : first + strlen(first);
    return arena_format(arena, "%.*s", (int)(*text - first), first);
}

static const char *listing_after(const char *pass, const char *text, const char *target)
{
    wf_context *context = wf_context_new();
    wf_parse(context, text);
    char *listing = wf_show_ir_array(context, target, pass, NULL, 0);
    cr_assert_not_null(listing, "%s", wf_last_error());
    const char *copy = arena_format(arena, "%s", listing);
    free(listing);
    wf_context_free(context);
    return copy;
}

static const char *without_declarations(const char *listing, const char *given)
{
    Text rest = {.arena = arena};
    while (*listing) {
        const char *line = cut_before(&listing, "");
        bool declares = strstr(line, "fixed ") == line || strstr(line, "variable ") == line;
        text_add(&rest, "%s", declares && strstr(given, line) ? "" : line);
    }
    return text_string(&rest);
}

/* The Symbols that the statement does not bind. */
static Nodes parameters_of(const Node *statement)
{
    static const Op binders[] = {OP_LET, OP_ALLOCATE, OP_ATOMIC};
    Map bound = {0};
    for (int i = 0; i < COUNT_OF(binders); i++) {
        Nodes found = collect_nodes(arena, statement, binders[i]);
        EACH(binder, found)
            map_add(arena, &bound, (*binder)->kids[binders[i] == OP_ATOMIC ? 2 : 0]);
    }
    Nodes symbols = collect_nodes(arena, statement, OP_SYMBOL), parameters = {0};
    EACH(symbol, symbols) {
        if (!map_get(&bound, *symbol))
            PUSH(arena, parameters, *symbol);
        if (buffer_of(*symbol) && buffer_of(*symbol)->streams_when)
            PUSH(arena, parameters, buffer_of(*symbol)->streams_when);
    }
    return parameters;
}

/* Null if the pass leaves it alone. */
static const char *run_pass(Ir *ir, const NamedPass *pass, const char *text, const char *target_name)
{
    Target target = target_parse(&ir->arena, target_name);
    const Node *before = read_ir(ir, text, READ_SIMPLIFIED);
    verify_ir(ir, before, parameters_of(before), pass[-1].gives, "the case itself");
    if (!pass->run) {
        Module module = outline_functions(ir, before, NULL, &target);
        return LAST(module.functions)->body == before ? NULL : print_module(arena, &module);
    }
    const Node *after = pass->run(ir, before, &target);
    verify_ir(ir, after, parameters_of(before), pass->gives, pass->name);
    return after == before ? NULL : without_declarations(print_in_full(arena, after), text);
}

typedef struct Trial {
    Ir *ir;
    const NamedPass *pass;
    const char *text, *target, *after;
} Trial;

static void run_trial(void *state)
{
    Trial *trial = state;
    trial->after = run_pass(trial->ir, trial->pass, trial->text, trial->target);
}

static const char *outcome_in(Ir *ir, const NamedPass *pass, const char *text, const char *target)
{
    Trial trial = {ir, pass, text, target, NULL};
    const Error *error = arena_attempt(&ir->arena, WALK_NOTHING, run_trial, &trial);
    if (error)
        return arena_format(arena, "-- is refused\n%s\n", error->message);
    return trial.after ? arena_format(arena, "-- becomes\n%s", trial.after) : "-- stays\n";
}

static const char *outcome_of(const NamedPass *pass, const char *shared, const char *text)
{
    char target[64] = "x86_64-linux-avx2";
    if (sscanf(text, "target %63s", target) == 1)
        cut_before(&text, "");
    if (pass == lowering_passes) {
        const char *listing = listing_after(pass->name, text, target);
        cut_before(&listing, "task ");
        return arena_format(arena, "-- becomes\n%s", listing);
    }
    Ir ir = {0};
    const char *outcome = outcome_in(&ir, pass, arena_format(arena, "%s%s", shared, text), target);
    arena_free(&ir.arena);
    return outcome;
}

static void check_cases(const NamedPass *pass)
{
    const char *rest = contents(arena_format(arena, "%s/%s.ir", SOURCE_FOLDER, pass->name));
    const char *shared = strstr(rest, "== ") == rest ? "" : cut_before(&rest, "== ");
    Text actual = {.arena = arena};
    text_add(&actual, "%s", shared);
    int cases = 0, unchanged = 0;
    for (; *rest; cases++) {
        const char *title = cut_before(&rest, ""), *text = cut_before(&rest, "-- "), *wanted = cut_before(&rest, "== ");
        const char *outcome = arena_format(arena, "%s%s", outcome_of(pass, shared, text), *rest ? "\n" : "");
        cr_expect(strcmp(outcome, wanted) == 0, "%s.ir has\n%s%sbut it\n%s", pass->name, title, wanted, outcome);
        unchanged += strstr(outcome, "-- stays") == outcome;
        text_add(&actual, "%s%s%s", title, text, outcome);
    }
    cr_expect_lt(unchanged, cases, "%s has no case that it acts on", pass->name);
    cr_expect(unchanged || pass == lowering_passes, "%s has no case that it must leave alone", pass->name);
    FILE *file = fopen(arena_format(arena, "%s/%s.ir", BUILD_FOLDER, pass->name), "w");
    cr_assert_not_null(file);
    fputs(text_string(&actual), file);
    fclose(file);
}

Test(passes, each_has_cases_and_does_what_they_say)
{
    for (const NamedPass *pass = lowering_passes; pass->name; pass++)
        check_cases(pass);
}

typedef struct RoundTrip {
    const char *listing, *name;
    Form form;
    Ir ir;
} RoundTrip;

static void read_and_print(void *state)
{
    RoundTrip *trip = state;
    const Node *read = read_ir(&trip->ir, trip->listing, READ_VERBATIM);
    verify_ir(&trip->ir, read, parameters_of(read), trip->form, "reading");
    for (const char *again = print_in_full(arena, read), *rest = trip->listing; *again || *rest;)
        cr_assert_str_eq(cut_before(&again, ""), cut_before(&rest, ""), "in %s", trip->name);
}

static void expect_round_trip(const char *listing, const char *name, Form form)
{
    RoundTrip trip = {listing, name, .form = form};
    const Error *error = arena_attempt(&trip.ir.arena, WALK_NOTHING, read_and_print, &trip);
    cr_expect_null(error, "in %s: %s", name, trip.ir.arena.error.message);
    arena_free(&trip.ir.arena);
}

static void expect_round_trips(const char *text, const char *target)
{
    for (const NamedPass *pass = lowering_passes; pass->gives != FORM_FINAL; pass++)
        expect_round_trip(listing_after(pass->name, text, target),
                          arena_format(arena, "%.40s after %s", text, pass->name), pass->gives);
}

Test(passes, what_each_leaves_can_be_read_back)
{
    static const char *const apps[] = {"blur", "equalize", "iir_blur", "matmul", "resize"};
    for (int i = 0; i < 2 * COUNT_OF(apps); i++) {
        const char *path = arena_format(arena, "%s/../../apps/pipelines/%s", SOURCE_FOLDER, apps[i / 2]);
        expect_round_trips(arena_format(arena, "%s%s", contents(arena_format(arena, "%s.weft", path)),
                                        contents(arena_format(arena, "%s.%s.weft", path, i % 2 ? "gpu" : "cpu"))),
                           i % 2 ? "cuda" : "x86_64-linux-avx2");
    }
    expect_round_trips("rdom r(0, 64); f(x, y) = sin(f64(x) * -0.5) + print(y, \"a \\\"row\\\"\"); total() = u64(0);"
                       "total() += u64(f(r, 0)); g(x, y) = f(x, y) + f(x, y + 1) + total(); output g;"
                       "f.compute_root().async(); total.compute_root(); total.update().atomic().vectorize(r, 8);",
                       "x86_64-linux-avx2-profile");
}

Test(passes, the_last_gives_the_plain_listing_and_an_unknown_one_the_names)
{
    const char *text = "f(x) = x; output f;";
    cr_expect_str_eq(listing_after("outline", text, "host"), listing_after(NULL, text, "host"));
    wf_context *context = wf_context_new();
    wf_parse(context, text);
    cr_expect_null(wf_show_ir(context, "host", "vectorise", wf_func_find(context, "f")));
    cr_expect_eq(wf_last_status(), WF_ERROR_ARGUMENT);
    for (const NamedPass *pass = lowering_passes; pass->name; pass++)
        cr_expect_not_null(strstr(wf_last_error(), pass->name), "%s", wf_last_error());
    wf_context_free(context);
}
