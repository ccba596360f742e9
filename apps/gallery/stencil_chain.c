/* A long chain of 5x5 stencils, built and scheduled by loops. */
#include "app.h"

enum { MAX_STAGES = 64, RADIUS = 2, STAGES_A_GROUP = 8, TILE_WIDTH = 640, TILE_HEIGHT = 384 };

static wf_func *stencil(wf_func *source, int number, bool wraps)
{
    wf_var *x = wf_func_var(source, 0), *y = wf_func_var(source, 1);
    wf_type type = wraps ? WF_U16 : WF_U32;
    wf_expr sum = wf_cast(type, 0);
    int total = 0;
    for (int dy = -RADIUS; dy <= RADIUS; dy++)
        for (int dx = -RADIUS; dx <= RADIUS; dx++) {
            int weight = (dx + 3) * (dy + 4) + (dx == 0 && dy == 0);
            sum = wf_add(sum, wf_mul(weight, wf_cast(type, wf_at(source, wf_add(x, dx), wf_add(y, dy)))));
            total += weight;
        }
    wf_func *stage = wf_func_newf(wf_context_of(source), "s%d", number);
    wf_define(wf_at(stage, x, y), wraps ? sum : wf_u16(wf_div(wf_add(sum, total / 2), total)));
    return stage;
}

/* Every eighth stage is kept whole. Those before it slide down its tiles, which bounds the work that tiles repeat. */
static void schedule_for_cpu(wf_func *const *stages, int last, wf_var *x, wf_var *y)
{
    wf_context *wf = wf_context_of(x);
    wf_var *xo = wf_var_new(wf, "xo"), *yo = wf_var_new(wf, "yo"), *tile = wf_var_new(wf, "tile");
    wf_func *whole = NULL;
    for (int i = last; i >= 0; i--) {
        if (i > 0 && (last - i) % STAGES_A_GROUP == 0) {
            whole = stages[i];
            wf_compute_root(whole);
            wf_tile(whole, x, y, xo, yo, x, y, TILE_WIDTH + last - i, TILE_HEIGHT + last - i);
            wf_parallel(wf_fuse(whole, xo, yo, tile), tile);
        } else {
            wf_compute_at(wf_store_at(stages[i], whole, tile), whole, y);
        }
        wf_vectorize(stages[i], x, wf_lanes(WF_U16));
    }
}

static void four_points_a_thread(wf_func *func, wf_var *x, wf_var *y)
{
    wf_var *xi = wf_var_new(wf_context_of(func), "xi"), *yi = wf_var_new(wf_context_of(func), "yi");
    wf_unroll(wf_unroll(wf_tile(func, x, y, xi, yi, 2, 2), xi), yi);
}

/* A kernel for each stage, whose blocks first copy what they read into shared memory. */
static void schedule_for_gpu(wf_func *const *stages, int last, wf_var *x, wf_var *y)
{
    wf_var *tx = wf_var_new(wf_context_of(x), "tx"), *ty = wf_var_new(wf_context_of(x), "ty");
    for (int i = 1; i <= last; i++) {
        wf_gpu_tile(wf_compute_root(stages[i]), x, y, tx, ty, 60, 12);
        four_points_a_thread(stages[i], tx, ty);

        wf_func *staged = wf_in(stages[i - 1]);
        four_points_a_thread(staged, x, y);
        wf_gpu_threads(wf_compute_at(staged, stages[i], x), x, y);
    }
}

static wf_buffer *apply(wf_buffer *const *inputs)
{
    int last = (int)setting("stages", 16, 1, MAX_STAGES);
    bool wraps = setting("wrap", 0, 0, 1) != 0;

    wf_context *wf = wf_context_new();
    wf_var *x = wf_var_new(wf, "x"), *y = wf_var_new(wf, "y");
    wf_func *stages[MAX_STAGES + 1] = {wf_repeat_edge(wf_input_new(wf, "src", WF_U16, x, y))};
    for (int i = 1; i <= last; i++)
        stages[i] = stencil(stages[i - 1], i, wraps);
    wf_output(stages[last]);
    (on_gpu() ? schedule_for_gpu : schedule_for_cpu)(stages, last, x, y);
    compile(wf);
    return filter_planes(inputs[0], WF_U16, 0);
}

const App app = {"stencil_chain",
                 {"PICTURE"},
                 "Smears a picture up and to the left by one lopsided 5x5 stencil after another.\n"
                 "  stages=16  how many, up to 64\n"
                 "  wrap=0     1 lets sums wrap in 16 bits, as the benchmark does, which gives noise",
                 apply};
