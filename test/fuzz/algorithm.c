/* Writes a random algorithm, one statement to a line. */
#include "expression.h"

#include <stdlib.h>

Func *add_func(Sketch *sketch, const char *stem, int rank)
{
    Func *func = &sketch->funcs[sketch->func_count++];
    *func = (Func){.name = fresh_name(sketch, stem), .vars = {{"x"}, {"y"}, {"c"}}, .rank = rank, .elements = 1};
    func->size = func->work = 1;
    return func;
}

Stage *add_pure_stage(Func *func)
{
    Stage *stage = &func->stages[func->stage_count++];
    *stage = (Stage){.loop_count = func->rank};
    for (int dim = 0; dim < func->rank; dim++)
        stage->loops[dim] = (Loop){.name = func->vars[dim]};
    return stage;
}

/* The Func at its own Vars, but for the last, which is `last` unless that is null. */
static void write_head(Sketch *sketch, const Func *func, const char *last)
{
    say(sketch, "%s(", func->name.text);
    for (int dim = 0; dim < func->rank; dim++)
        say(sketch, "%s%s", dim ? ", " : "", last && dim == func->rank - 1 ? last : func->vars[dim].text);
    say(sketch, ")");
}

static Scope scope_of(Sketch *sketch, Func *func, Stage *stage)
{
    Scope scope = {.sketch = sketch, .func = func, .stage = stage, .vars = {"offset"}, .repeats = 1};
    scope.var_count = func->rank ? func->rank : 1;
    for (int dim = 0; dim < func->rank; dim++)
        scope.vars[dim] = func->vars[dim].text;
    for (const Func *other = sketch->funcs; other < func; other++)
        if (!other->has_own_size && !other->is_output)
            scope.callable |= only(sketch, other);
    return scope;
}

/* Without bounds of its own, the boundary condition takes those of an input. */
static void add_boundary(Sketch *sketch, const Func *source)
{
    static const char *const conditions[] = {"repeat_edge",  "repeat_edge",  "repeat_edge",    "constant_exterior",
                                             "repeat_image", "mirror_image", "mirror_interior"};
    const char *condition = ANY_OF(sketch, conditions);
    Func *func = add_func(sketch, "edge", source->rank);
    func->types[0] = source->types[0];
    func->size += source->size;
    func->work += source->work;
    add_pure_stage(func)->calls = only(sketch, source);
    say(sketch, "func %s = %s(%s", func->name.text, condition, source->name.text);
    if (condition[0] == 'c')
        say(sketch, ", %s(%d)", wf_type_name(func->types[0]), between(sketch, 0, 9));
    for (int dim = 0; dim < source->rank && !source->has_own_size; dim++) {
        say(sketch, ", %d", between(sketch, -2, 3));
        say(sketch, ", %d", between(sketch, 2, 12));
    }
    say(sketch, ");\n");
}

static int any_rank(Sketch *sketch, int usual)
{
    return chance(sketch, 85) ? usual : between(sketch, 1, 3);
}

static void add_input(Sketch *sketch, int rank)
{
    Func *input = add_func(sketch, "in", rank);
    input->types[0] = any_type(sketch);
    input->has_own_size = chance(sketch, 45);
    say(sketch, "input ");
    write_head(sketch, input, NULL);
    say(sketch, ": %s;\n", wf_type_name(input->types[0]));
    if (input->has_own_size)
        add_boundary(sketch, input);
}

/* Stencils of the Funcs in the set, and something more. */
static void write_value(Scope *scope, wf_type type, FuncSet producers)
{
    Sketch *sketch = scope->sketch;
    const char *joint = type == WF_BOOL ? " != " : " + ";
    bool is_empty = true;
    say(sketch, "(");
    for (Func *callee = sketch->funcs; callee < scope->func; callee++) {
        if (producers & only(sketch, callee)) {
            say(sketch, "%s", is_empty ? "" : joint);
            write_stencil(scope, type, callee);
            is_empty = false;
        }
    }
    if (is_empty)
        write_pattern(scope,
                      type == WF_BOOL      ? "$e"
                      : scope->domain_rank ? "$T($r * 23 - $v)"
                                           : "$T($v * 19 + $v * 7)",
                      type, 0);
    /* An update loops only over a domain that it mentions. */
    if (scope->domain_rank && !scope->uses_domain) {
        say(sketch, "%s", joint);
        write_pattern(scope, "$T($r)", type, 0);
    }
    if (chance(sketch, is_empty ? 80 : 45)) {
        say(sketch, "%s", joint);
        write_expression(scope, type, between(sketch, 0, 3));
    }
    say(sketch, ")");
}

static void write_inline_reduction(Scope scope, wf_type type, FuncSet producers)
{
    static const char *const reductions[] = {"sum", "sum", "product", "minimum", "maximum", "argmin", "argmax"};
    Sketch *sketch = scope.sketch;
    const char *reduction = ANY_OF(sketch, reductions);
    scope.domain_rank = between(sketch, 1, 2);
    scope.domain[0] = scope.domain_rank == 1 ? "line" : "box.x";
    scope.domain[1] = "box.y";
    scope.repeats = 2 + scope.domain_rank;
    scope.stage->calls_indirectly = true;
    /* What an infinity or a NaN does to a minimum is not the fuzzer's to decide. */
    wf_type inner = type == WF_BOOL || (is_float(type) && reduction[0] != 's') ? WF_I16 : type;
    say(sketch, "%s(%s(", wf_type_name(type), reduction);
    write_value(&scope, inner, producers);
    say(sketch, ")");
    if (reduction[0] == 'a')
        say(sketch, "[%d]", between(sketch, 0, scope.domain_rank));
    say(sketch, ")");
}

static void write_pure_definition(Sketch *sketch, Func *func, FuncSet producers)
{
    Scope scope = scope_of(sketch, func, add_pure_stage(func));
    write_head(sketch, func, NULL);
    say(sketch, " = %s", func->elements > 1 ? "{" : "");
    for (int i = 0; i < func->elements; i++) {
        say(sketch, "%s", i ? ", " : "");
        if (chance(sketch, 8))
            write_inline_reduction(scope, func->types[i], i ? 0 : producers);
        else
            write_value(&scope, func->types[i], i ? 0 : producers);
    }
    if (func->twin) {
        scope.stage->calls |= only(sketch, func->twin);
        write_pattern(&scope, func->types[func->elements - 1] == WF_BOOL ? " != bool(" : " + $T(u8_sat(",
                      func->types[func->elements - 1], 0);
        write_head(sketch, func->twin, NULL);
        say(sketch, "%s", func->types[func->elements - 1] == WF_BOOL ? ")" : "))");
    }
    say(sketch, "%s;\n", func->elements > 1 ? "}" : "");
}

typedef struct Update {
    Scope scope;
    Name domain_vars[2], domain_name;
    char *coordinates[MAX_DIMS]; /* null for a pure dimension */
} Update;

static void declare_domain(Update *update, int rank)
{
    Scope *scope = &update->scope;
    Sketch *sketch = scope->sketch;
    update->domain_name = fresh_name(sketch, "r");
    say(sketch, "rdom %s(", update->domain_name.text);
    for (int i = 0; i < rank; i++) {
        int extent = chance(sketch, 15) ? 0 : chance(sketch, 25) ? between(sketch, 6, 13) : between(sketch, 1, 5);
        say(sketch, "%s%d, ", i ? ", " : "", between(sketch, -2, 2));
        if (extent)
            say(sketch, "%d", extent);
        else
            say(sketch, "count");
        snprintf(update->domain_vars[i].text, NAME_SIZE, "%.12s.%c", update->domain_name.text, "xy"[i]);
        scope->domain[scope->domain_rank++] = update->domain_vars[i].text;
        scope->repeats *= extent ? extent : 4;
        scope->stage->loops[scope->stage->loop_count++] =
            (Loop){.name = update->domain_vars[i], .extent = extent, .is_reduction = true};
    }
    say(sketch, ");\n");
}

static char *pattern_as_text(Scope *scope, const char *pattern)
{
    char *text = NULL;
    size_t length = 0;
    FILE *out = scope->sketch->out;
    scope->sketch->out = open_memstream(&text, &length);
    write_pattern(scope, pattern, WF_I32, 0);
    fclose(scope->sketch->out);
    scope->sketch->out = out;
    return text;
}

static void choose_coordinates(Update *update, int scatter_percent)
{
    static const char *const moving[] = {
        "$r",     "$r", "$r",           "$r + $k",    "$k - $r", "$r / 2", "($r + $r) / 2",
        "$r % 3", "$k", ANY_COORDINATE, "i32($u % 5)"};
    Scope *scope = &update->scope;
    Func *func = scope->func;
    bool scatters[MAX_DIMS] = {false};
    for (int dim = 0; dim < func->rank; dim++) {
        scatters[dim] = chance(scope->sketch, func->is_output && dim == 2 ? 0 : scatter_percent);
        func->scatters[dim] |= scatters[dim];
        if (scatters[dim])
            scope->vars[dim] = scope->domain_rank ? scope->domain[dim % scope->domain_rank] : "offset";
        else
            scope->stage->loops[scope->stage->loop_count++] = (Loop){.name = func->vars[dim]};
    }
    for (int dim = 0; dim < func->rank; dim++)
        if (scatters[dim])
            update->coordinates[dim] =
                pattern_as_text(scope, scope->domain_rank ? ANY_OF(scope->sketch, moving) : "$k");
}

/* The point that the update writes, or one near it. A negative element stands for the whole tuple. */
static void write_self(Update *update, int element, bool nearby)
{
    Sketch *sketch = update->scope.sketch;
    const Func *func = update->scope.func;
    say(sketch, "%s(", func->name.text);
    for (int dim = 0; dim < func->rank; dim++) {
        say(sketch, "%s%s", dim ? ", " : "",
            update->coordinates[dim] ? update->coordinates[dim] : func->vars[dim].text);
        if (update->coordinates[dim] && nearby)
            write_pattern(&update->scope, chance(sketch, 60) ? " - 1" : " + $k", WF_I32, 0);
    }
    say(sketch, ")");
    if (func->elements > 1 && element >= 0)
        say(sketch, "[%d]", element);
}

static void write_predicate(Update update, bool may_read_self)
{
    static const char *const predicates[] = {"$r <= $v",     "$r > $v - $n", "$r + $r < $n",
                                             "2 * $r >= $k", "$r % 2 == 0",  "$r != $k",
                                             "$r < offset",  "flag",         "$b"};
    Sketch *sketch = update.scope.sketch;
    say(sketch, "%s.where(", update.domain_name.text);
    if (may_read_self && chance(sketch, 25)) {
        say(sketch, "f32(");
        write_self(&update, 0, true);
        say(sketch, ") < 99");
    } else {
        write_pattern(&update.scope, ANY_OF(sketch, predicates), WF_I32, 0);
    }
    say(sketch, ");\n");
}

/* In a fold, @ is the old value and # is a new one. */
static void write_fold(Update *update, const char *fold, int element, FuncSet producers, bool nearby)
{
    Scope *scope = &update->scope;
    wf_type type = scope->func->types[element];
    for (; *fold; fold++) {
        if (*fold == '@')
            write_self(update, element, nearby);
        else if (*fold == '#')
            write_value(scope, type, producers);
        else if (*fold == '$')
            write_pattern(scope, (char[]){'$', *++fold, '\0'}, type, 0);
        else
            say(scope->sketch, "%c", *fold);
    }
}

static const char *commutative_fold(Sketch *sketch, wf_type type)
{
    static const char *const folds[] = {
        "@ + #",     "@ + #", "# + @", "@ - #", "(# + @) - $n",         "@ * (# | 1)",           "min(@, #)",
        "max(#, @)", "@ ^ #", "@ | #", "@ & #", "select($b, @ + #, @)", "@ + $T(i8(#)) * $T($u)"};
    if (type == WF_BOOL)
        return chance(sketch, 50) ? "@ && #" : "# || @";
    if (is_float(type))
        return "@ + #";
    return type <= WF_U64 && chance(sketch, 10) ? "saturating_add(@, #)" : ANY_OF(sketch, folds);
}

static const char *ordered_fold(Sketch *sketch, const Func *func, wf_type type)
{
    static const char *const folds[] = {"@ * 3 + #", "@ * 3 + #", "# - @", "@ + #", "@ / 2 + # - @", "#"};
    if (func->elements == 1 && chance(sketch, 6))
        return "select($b, undef($T), #)";
    return type == WF_BOOL ? "@ != #" : ANY_OF(sketch, folds);
}

static void write_argmin(Update *update, FuncSet producers)
{
    Scope *scope = &update->scope;
    Sketch *sketch = scope->sketch;
    Name key = fresh_name(sketch, "key");
    say(sketch, "let %s = ", key.text);
    write_value(scope, scope->func->types[0], producers);
    say(sketch, " %% 4;\n");
    write_self(update, -1, false);
    say(sketch, " = select(%s %c ", key.text, chance(sketch, 50) ? '<' : '>');
    write_self(update, 0, false);
    say(sketch, ", {%s, ", key.text);
    write_pattern(scope, "$T($r * 16 + $r)}, ", scope->func->types[1], 0);
    write_self(update, -1, false);
    say(sketch, ");\n");
    scope->stage->is_associative = true;
}

static void write_folds(Update *update, FuncSet producers, bool commutes)
{
    Sketch *sketch = update->scope.sketch;
    const Func *func = update->scope.func;
    bool rounds = false;
    write_self(update, -1, false);
    say(sketch, " = %s", func->elements > 1 ? "{" : "");
    for (int i = 0; i < func->elements; i++) {
        wf_type type = func->types[i];
        say(sketch, "%s", i ? ", " : "");
        write_fold(update, commutes ? commutative_fold(sketch, type) : ordered_fold(sketch, func, type), i,
                   i ? 0 : producers, !commutes);
        if (i && !commutes && type != WF_BOOL && chance(sketch, 50)) {
            say(sketch, " + %s%s(", wf_type_name(type), is_float(type) ? "" : "_sat");
            write_self(update, 0, false);
            say(sketch, ")");
        }
        rounds |= is_float(type);
    }
    say(sketch, "%s;\n", func->elements > 1 ? "}" : "");
    update->scope.stage->is_associative = update->scope.stage->commutes = commutes && !rounds;
}

static void write_update(Sketch *sketch, Func *func, FuncSet producers)
{
    Update update = {.scope = scope_of(sketch, func, &func->stages[func->stage_count++])};
    bool has_domain = chance(sketch, 82), commutes = chance(sketch, 55);
    if (has_domain)
        declare_domain(&update, chance(sketch, 35) ? 2 : 1);
    choose_coordinates(&update, chance(sketch, commutes ? 35 : 65) ? 55 : 0);
    while (has_domain && chance(sketch, 20))
        write_predicate(update, !commutes);
    bool has_key = func->types[0] != WF_BOOL && !is_float(func->types[0]);
    if (has_domain && func->elements == 2 && has_key && commutes && chance(sketch, 50))
        write_argmin(&update, producers);
    else
        write_folds(&update, producers, commutes);
    for (int dim = 0; dim < func->rank; dim++)
        free(update.coordinates[dim]);
}

/* A scan down the last dimension, from nothing. */
static void write_undefined_start(Sketch *sketch, Func *func, FuncSet producers)
{
    wf_type type = func->types[0];
    add_pure_stage(func);
    write_head(sketch, func, NULL);
    say(sketch, " = undef(%s);\n", wf_type_name(type));
    func->defined_rows = between(sketch, 1, 9);
    Name row = fresh_name(sketch, "r"), above;
    snprintf(above.text, sizeof above.text, "%.10s - 1", row.text);
    say(sketch, "rdom %s(1, %d);\n", row.text, func->defined_rows);
    for (int scans = 0; scans < 2; scans++) {
        Stage *stage = add_pure_stage(func);
        Scope scope = scope_of(sketch, func, stage);
        scope.vars[func->rank - 1] = scans ? row.text : "offset";
        scope.repeats = scans ? func->defined_rows : 1;
        stage->loop_count = 0;
        if (scans)
            stage->loops[stage->loop_count++] = (Loop){.name = row, .extent = func->defined_rows, .is_reduction = true};
        for (int dim = 0; dim < func->rank - 1; dim++)
            stage->loops[stage->loop_count++] = (Loop){.name = func->vars[dim]};
        write_head(sketch, func, scans ? row.text : "0");
        say(sketch, " = ");
        if (scans) {
            write_head(sketch, func, above.text);
            say(sketch, "%s", type == WF_BOOL ? " != " : " + ");
        }
        write_value(&scope, type, scans ? producers : 0);
        say(sketch, ";\n");
    }
}

static FuncSet unused_funcs(Sketch *sketch, const Func *reader)
{
    FuncSet unused = 0;
    for (const Func *func = sketch->funcs; func < reader; func++)
        unused = (unused | (func->is_output ? 0 : only(sketch, func))) & ~callees(func);
    return unused;
}

/* Mostly a chain, with some diamonds and some Funcs side by side. */
static FuncSet choose_producers(Scope scope)
{
    Sketch *sketch = scope.sketch;
    FuncSet producers = scope.func->is_output || chance(sketch, 72) ? unused_funcs(sketch, scope.func) : 0;
    if (!producers || chance(sketch, 20))
        producers |= scope.callable & only(sketch, &sketch->funcs[between(sketch, 0, sketch->func_count - 1)]);
    return producers;
}

static void add_stage_func(Sketch *sketch, int rank, bool is_output, int update_percent)
{
    Func *func = add_func(sketch, is_output ? "out" : "g", chance(sketch, 2) ? 0 : rank);
    func->is_output = is_output;
    func->elements = chance(sketch, 14) ? 2 : 1;
    for (int i = 0; i < func->elements; i++)
        func->types[i] = any_type(sketch);
    FuncSet producers = choose_producers(scope_of(sketch, func, NULL));
    if (!is_output && func->rank && func->elements == 1 && chance(sketch, update_percent / 10)) {
        write_undefined_start(sketch, func, producers);
        return;
    }
    const Func *previous = is_output && func > sketch->funcs ? func - 1 : func;
    if (previous != func && previous->is_output && previous->rank == func->rank && previous->elements == 1 &&
        previous->types[0] != WF_BOOL && chance(sketch, 40))
        func->twin = previous;
    int updates = 0;
    while (!func->twin && updates < MAX_STAGES - 1 && chance(sketch, updates ? 25 : update_percent))
        updates++;
    int reader = between(sketch, 0, updates);
    write_pure_definition(sketch, func, reader == 0 ? producers : 0);
    for (int i = 1; i <= updates; i++)
        write_update(sketch, func, reader == i || chance(sketch, 15) ? producers : 0);
    if (!is_output && func->rank && func->elements == 1 && chance(sketch, 6))
        add_boundary(sketch, func);
}

void write_algorithm(Sketch *sketch)
{
    static const int ranks[] = {1, 1, 2, 2, 2, 2, 2, 2, 3}, update_percents[] = {0, 15, 30, 60};
    sketch->has_floats = chance(sketch, 20);
    sketch->resamplings = sketch->wild_reads = 2;
    say(sketch, "param offset: i32 = %d;\n", between(sketch, -3, 3));
    say(sketch, "param count: i32 = %d;\n", between(sketch, 0, 7));
    say(sketch, "param factor: i32 = %d;\n", between(sketch, 1, 5));
    say(sketch, "param gain: u8 = %d;\n", between(sketch, 0, 255));
    say(sketch, "param flag: bool = %s;\n", chance(sketch, 50) ? "true" : "false");
    say(sketch, "rdom line(-1, 3);\nrdom box(0, 2, -1, 2);\n");

    int rank = ANY_OF(sketch, ranks), update_percent = ANY_OF(sketch, update_percents);
    for (int inputs = 0; inputs < 2 && chance(sketch, inputs ? 20 : 75); inputs++)
        add_input(sketch, any_rank(sketch, rank));
    for (int stages = between(sketch, 0, 4); stages > 0; stages--)
        add_stage_func(sketch, any_rank(sketch, rank), false, update_percent);
    int first_output = sketch->func_count;
    for (int outputs = chance(sketch, 12) ? 2 : 1; outputs > 0; outputs--)
        add_stage_func(sketch, any_rank(sketch, rank), true, update_percent);
    for (int i = first_output; i < sketch->func_count; i++)
        say(sketch, "output %s;\n", sketch->funcs[i].name.text);
}
