/* Random programs on a queue, in eager mode and on the model: programs [FIRST_SEED [WORLDS [TARGET]]].
 * Each world has its own layouts and kernels, and runs ten programs. */
#include "fields/model.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { PROGRAMS = 10, KERNELS = 7, MOST_STATEMENTS = 3, MOST_LAUNCHES = 12, TEXT_SIZE = 4096 };

typedef struct Recipe {
    Statement statements[MOST_STATEMENTS];
    int count;
    char text[TEXT_SIZE];
    bool uses_buffer;
} Recipe;

/* A world on a queue. */
typedef struct Stage {
    wf_queue *queue;
    wf_field *fields[FIELDS];
    wf_buffer *buffer;
    wf_kernel *kernels[KERNELS];
} Stage;

static World world;
static Recipe recipes[KERNELS];
static const char *target = "host-verify-unoptimized";

#define ADD(text, ...) snprintf((text) + strlen(text), TEXT_SIZE - strlen(text), __VA_ARGS__)

static void write_access(Recipe *recipe, const Statement *statement, Access access, bool is_whole)
{
    const char *axes[] = {"X", "Y"};
    char *text = recipe->text;
    recipe->uses_buffer |= access.field == BUFFER;
    ADD(text, "f%d(", access.field);
    for (int a = 0; a < world.rank && access.field != SCALAR; a++) {
        const Grid *grid = &world.grids[world.grid_of[BUFFER]];
        bool clamps = access.field == BUFFER && !is_whole;
        ADD(text, "%s%s", a ? ", " : "", clamps ? "clamp(" : "");
        if (access.motion == MOVES_BY_DATA)
            ADD(text, "f%d(X%s) %% 4", statement->steering, world.rank > 1 ? ", Y" : "");
        else if (access.motion == MOVES_BY_OFFSET)
            ADD(text, "%s + %d", axes[a], access.offset[a]);
        else
            ADD(text, "%s%s", axes[a],
                access.motion == MOVES_BY_PARAM  ? " + p"
                : access.motion == MOVES_TO_HALF ? " / 2"
                                                 : "");
        if (clamps)
            ADD(text, ", %d, %d)", grid->min[a], grid->min[a] + grid->extent[a] - 1);
    }
    ADD(text, ")");
}

static void write_domain(char *text, const Statement *statement, int number)
{
    const int *min = statement->min, *extent = statement->extent;
    bool is_flat = world.rank == 1;
    if (statement->domain == OVER_BOX && is_flat)
        ADD(text, "rdom r%d(%d, %d);\n", number, min[0], extent[0]);
    else if (statement->domain == OVER_BOX)
        ADD(text, "rdom r%d(%d, %d, %d, %d);\n", number, min[0], extent[0], min[1], extent[1]);
    if (statement->domain == OVER_NOTHING)
        ADD(text, "let X = i32(%d); let Y = i32(%d);\n", min[0], min[1]);
    else if (statement->domain == OVER_TARGET)
        ADD(text, "let X = i; let Y = %s;\n", is_flat ? "0" : "j");
    else if (is_flat)
        ADD(text, "let X = r%d.x; let Y = 0;\n", number);
    else
        ADD(text, "let X = r%d.x; let Y = r%d.y;\n", number, number);
    if (statement->filter == FILTER_DATA)
        ADD(text, "r%d.where(f%d(X%s) %% 3 != 1);\n", number, statement->steering, is_flat ? "" : ", Y");
    else if (statement->filter)
        ADD(text, "r%d.where(%s);\n", number, statement->filter == FILTER_PARITY ? "(X + Y) % 2 == 0" : "X < 4 + p");
}

static void write_schedule(char *text, const Statement *statement, int number, int update)
{
    char outer[16];
    snprintf(outer, sizeof outer, statement->domain == OVER_ACTIVE ? "r%d.block" : world.rank > 1 ? "Y" : "X", number);
    bool is_gpu = strncmp(target, "host", 4) != 0;
    if (!statement->schedule || statement->domain == OVER_NOTHING)
        return;
    ADD(text, "f%d.update(%d)", statement->target.field, update);
    switch (statement->schedule) {
    case 1: ADD(text, ".serial(X)"); break;
    case 2: ADD(text, ".atomic()"); break;
    case 3: ADD(text, ".reduce_per_block()"); break;
    case 4: ADD(text, ".vectorize(X, 4)"); break;
    case 5: ADD(text, ".atomic().vectorize(X, 3).%s(%s)", is_gpu ? "gpu_blocks" : "parallel", outer); break;
    case 6: ADD(text, ".unroll(X, 2).%s(%s)", is_gpu ? "gpu_blocks" : "parallel", outer); break;
    default:
        ADD(text, ".serial(X); f%d.in(f%d).compute_at(f%d, %s)", statement->reads[0].field, statement->target.field,
            statement->target.field, outer);
    }
    ADD(text, ";\n");
}

static void write_recipe(Recipe *recipe)
{
    static const char *const actions[] = {" = ", " += ", " = max(", " = inactive(i32);\n"};
    int updates[FIELDS] = {0};
    for (int i = 0; i < recipe->count; i++) {
        const Statement *statement = &recipe->statements[i];
        write_domain(recipe->text, statement, i);
        write_access(recipe, statement, statement->target, statement->domain == OVER_TARGET);
        ADD(recipe->text, "%s", actions[statement->action]);
        if (statement->action == KEEPS_MAX)
            write_access(recipe, statement, statement->target, statement->domain == OVER_TARGET);
        if (statement->action != DEACTIVATES) {
            ADD(recipe->text, "%s(p + 3 * X + Y + ", statement->action == KEEPS_MAX ? ", " : "");
            write_access(recipe, statement, statement->reads[0], false);
            ADD(recipe->text, " + 2 * ");
            write_access(recipe, statement, statement->reads[1], false);
            ADD(recipe->text, ") & %d%s;\n", MASK, statement->action == KEEPS_MAX ? ")" : "");
        }
        write_schedule(recipe->text, statement, i, updates[statement->target.field]++);
    }
}

static wf_kernel *make_kernel(const Stage *stage, const Recipe *recipe)
{
    wf_context *wf = wf_context_new();
    wf_var *vars[] = {wf_var_new(wf, "i"), wf_var_new(wf, "j")};
    wf_param_new(wf, "p", WF_I32);
    wf_func *funcs[FIELDS];
    for (int i = 0; i < FIELDS; i++)
        funcs[i] = i == BUFFER ? wf_inout_new_array(WF_HERE, wf, "f5", WF_I32, vars, world.rank)
                               : wf_field_func_array(WF_HERE, wf, stage->fields[i], vars, i == SCALAR ? 0 : world.rank);
    for (int i = 0; i < recipe->count; i++)
        if (recipe->statements[i].domain == OVER_ACTIVE)
            wf_active(funcs[recipe->statements[i].over], ((char[]){'r', (char)('0' + i), '\0'}));
    wf_parse(wf, recipe->text);
    wf_kernel *kernel = wf_kernel_new(stage->queue, wf, "random");
    wf_context_free(wf);
    return kernel;
}

static Stage new_stage(unsigned without)
{
    Stage stage = {.queue = wf_queue_new(&(wf_queue_options){target, .without = without})};
    wf_layout *layouts[LAYOUTS + 1];
    for (int i = 0; i <= LAYOUTS; i++)
        layouts[i] = wf_layout_new(stage.queue, &world.grids[i].options);
    for (int i = 0; i < FIELDS; i++)
        stage.fields[i] = wf_field_new(layouts[world.grid_of[i]], (char[]){'f', (char)('0' + i), '\0'}, WF_I32);
    wf_region region = wf_layout_region(layouts[world.grid_of[BUFFER]]);
    stage.buffer = wf_buffer_new_region(WF_I32, world.rank, &region);
    return stage;
}

/* An update must mention its domain, and a kernel its Param. */
static bool is_meaningful(const Recipe *recipe)
{
    bool uses_param = false;
    for (int i = 0; i < recipe->count; i++) {
        const Statement *statement = &recipe->statements[i];
        uses_param |= statement->action != DEACTIVATES;
        if (statement->action == DEACTIVATES && statement->target.field == SCALAR)
            return false;
    }
    return uses_param;
}

static bool make_kernels(uint64_t *state, Stage *stages)
{
    const Statement *previous = NULL;
    for (int k = 0; k < KERNELS; k++) {
        Recipe *recipe = &recipes[k];
        do {
            *recipe = (Recipe){.count = pick(state, 2) ? 1 : 1 + pick(state, MOST_STATEMENTS)};
            for (int i = 0; i < recipe->count; i++)
                recipe->statements[i] = random_statement(state, &world, i ? &recipe->statements[i - 1] : previous);
            write_recipe(recipe);
            stages[0].kernels[k] = is_meaningful(recipe) ? make_kernel(&stages[0], recipe) : NULL;
            if (is_meaningful(recipe) && !stages[0].kernels[k] && wf_last_status() != WF_ERROR_DEFINITION &&
                wf_last_status() != WF_ERROR_SCHEDULE)
                return printf("%s%s\n", recipe->text, wf_last_error()) < 0;
        } while (!stages[0].kernels[k]);
        stages[1].kernels[k] = make_kernel(&stages[1], recipe);
        previous = recipe->statements;
    }
    return true;
}

static bool agrees(Stage *stage, const char *mode, bool has_failed)
{
    wf_status status = wf_queue_sync(stage->queue);
    if (status != (has_failed ? WF_ERROR_BOUNDS : WF_OK))
        return printf("%s: %s\n", mode, status ? wf_last_error() : "no error for a write outside") < 0;
    for (int field = 0; field < FIELDS; field++) {
        const Grid *grid = &world.grids[world.grid_of[field]];
        for (int index = 0; index < grid->extent[0] * grid->extent[1]; index++) {
            const int32_t at[] = {grid->min[0] + index % grid->extent[0], grid->min[1] + index / grid->extent[0]};
            const int32_t *cell = field == BUFFER ? wf_buffer_const_element(stage->buffer, at)
                                                  : wf_field_const_element(stage->fields[field], at);
            bool is_active = wf_layout_is_active(wf_field_layout(stage->fields[field]), at);
            if (*cell != world.values[field][index] || is_active != grid->active[index])
                return printf("%s: f%d(%d, %d) is %d (active: %d), not %d (active: %d)\n", mode, field, at[0], at[1],
                              *cell, is_active, world.values[field][index], grid->active[index]) < 0;
        }
    }
    return true;
}

static void seed_cells(uint64_t *state, Stage *stages)
{
    for (int i = 0; i < 4; i++) {
        Statement poke = {.min = {pick(state, 8), world.rank > 1 ? pick(state, 2) : 0},
                          .target.field = i,
                          .reads = {{.field = SCALAR}, {.field = SCALAR}}};
        int index = cell_index(&world.grids[world.grid_of[i]], poke.min);
        for (int s = 0; s < 2 && index >= 0 && model_run(&world, &poke, 0); s++)
            *(int32_t *)wf_field_element(stages[s].fields[i], poke.min) = world.values[i][index];
    }
}

static bool run_program(uint64_t *state, Stage *stages)
{
    char history[TEXT_SIZE] = "";
    bool has_failed = false;
    seed_cells(state, stages);
    for (int launches = 2 + pick(state, MOST_LAUNCHES - 1), k = 0, param = 0; launches > 0; launches--) {
        k = pick(state, 4) ? pick(state, KERNELS) : k;
        param = pick(state, 3) ? param : pick(state, 3) - 1;
        ADD(history, " %d(%d)", k, param);
        for (int i = 0; i < recipes[k].count; i++)
            has_failed |= !model_run(&world, &recipes[k].statements[i], param);
        for (Stage *stage = stages; stage < stages + 2; stage++)
            if (wf_launch_array(stage->kernels[k],
                                (wf_argument[]){wf_argument_int(param), wf_argument_buffer(stage->buffer)},
                                1 + recipes[k].uses_buffer))
                return printf("%s\n", wf_last_error()) < 0;
    }
    return (agrees(&stages[1], "eager", has_failed) && agrees(&stages[0], "queued", has_failed)) ||
           printf("after%s\n", history) < 0;
}

static void describe_world(void)
{
    for (int i = 0; i < LAYOUTS; i++) {
        printf("layout %d from %d, %d:", i, world.grids[i].min[0], world.grids[i].min[1]);
        for (const wf_level *level = world.grids[i].options.levels; level->kind; level++)
            printf(" %c(%d, %d)", " dpb"[level->kind], level -> extent[0], level -> extent[1]);
        putchar('\n');
    }
    for (int k = 0; k < KERNELS; k++)
        printf("-- kernel %d, with r0 over f%d\n%s", k, recipes[k].statements[0].over, recipes[k].text);
}

int main(int argc, char **argv)
{
    long first = argc > 1 ? strtol(argv[1], NULL, 10) : 1, count = argc > 2 ? strtol(argv[2], NULL, 10) : 10;
    target = argc > 3 ? argv[3] : target;
    wf_cache_set_limit(0);
    int failures = 0;
    int64_t fused = 0, removed = 0;
    for (long seed = first; seed < first + count && failures < 3; seed++) {
        uint64_t state = (uint64_t)seed * 0x9E3779B97F4A7C15U;
        random_world(&state, &world);
        Stage stages[] = {new_stage(pick(&state, 4) ? 0 : (unsigned)pick(&state, 16)), new_stage(WF_ALL_OPTIMIZATIONS)};
        bool passes = make_kernels(&state, stages);
        for (int i = 0; passes && i < PROGRAMS; i++)
            passes = run_program(&state, stages);
        if (!passes) {
            describe_world();
            printf("seed %ld failed\n\n", seed);
        }
        failures += !passes;
        fused += wf_queue_get_counters(stages[0].queue).num_fused_tasks;
        removed += wf_queue_get_counters(stages[0].queue).sfg_dse_tasks;
        for (int s = 0; s < 2; s++) {
            wf_queue_free(stages[s].queue);
            wf_buffer_free(stages[s].buffer);
        }
    }
    printf("%ld programs, %d worlds failed; %lld tasks fused, %lld dead stores\n", count * PROGRAMS, failures,
           (long long)fused, (long long)removed);
    wf_device_close(WF_CUDA);
    wf_device_close(WF_OPENCL);
    return failures || !fused || (!removed && count >= 10);
}
