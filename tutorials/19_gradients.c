/* Gradients: finding a filter's weights from a signal and what the filter made of it. */
#include "check.h"

#include <math.h>
#include <weft/gradient.h>

enum { LENGTH = 1000, TAPS = 3, STEPS = 200 };

static const float secret[TAPS] = {0.25F, 0.5F, -1};

static wf_pipeline *compile_step(void)
{
    wf_context *wf = wf_context_new();
    wf_var *x = wf_var_new(wf, "x"), *k = wf_var_new(wf, "k");
    wf_func *signal = wf_input_new(wf, "signal", WF_F32, x), *wanted = wf_input_new(wf, "wanted", WF_F32, x);
    wf_func *weights = wf_input_new(wf, "weights", WF_F32, k);

    /* A loss is a Func with no dimensions: here, the mean squared error of the filter. */
    wf_rdom *tap = wf_rdom_new(wf, "tap", 0, TAPS), *all = wf_rdom_new(wf, "all", 0, wf_width(wanted));
    wf_func *filtered = wf_func_new(wf, "filtered"), *loss = wf_func_new(wf, "loss");
    wf_define_add(wf_at(filtered, x), wf_mul(wf_at(weights, tap), wf_at(signal, wf_add(x, tap))));
    wf_expr error = wf_sub(wf_at(filtered, all), wf_at(wanted, all));
    wf_define_add(wf_at(loss), wf_div(wf_pow(error, 2), wf_width(wanted)));

    /* Its gradient by an input, a Param or a stage is an ordinary Func, with the same Vars as that has. */
    wf_func *slope = wf_gradient(loss, weights);
    wf_func *better = wf_func_new(wf, "better");
    wf_define(wf_at(better, k), wf_sub(wf_at(weights, k), wf_at(slope, k)));

    /* The Funcs on the way back have names too, and take schedules. Asking for one gives the same Func each time. */
    wf_func *d_filtered = wf_func_find(wf, "d_loss_d_filtered");
    CHECK(d_filtered == wf_gradient(loss, filtered));
    wf_vectorize(wf_compute_root(d_filtered), x, 8);
    wf_vectorize(wf_update(wf_compute_root(filtered)), x, 8);

    /* Each weight's gradient is a sum over the signal. Its RDom is named for the Func and the update. */
    wf_var *lane = wf_var_new(wf, "lane"), *chunk = wf_var_new(wf, "chunk"), *within = wf_var_new(wf, "within");
    wf_stage *sum = wf_split(wf_update(slope), wf_rdom_find(wf, "d_loss_d_weights_r0"), chunk, within, 8);
    wf_func *partial = wf_compute_root(wf_rfactor(sum, within, lane));
    wf_vectorize(wf_reorder(wf_update(partial), lane, chunk), lane);

    wf_pipeline *pipeline = wf_compile(wf, "host", better, loss);
    wf_context_free(wf);
    return pipeline;
}

/* What has no derivative is an error, never a gradient of 0. In text, `gradient` gives a Func as `repeat_edge` does. */
static void show_refusal(void)
{
    wf_context *wf = wf_context_new();
    wf_function_new(wf, "cube_root", cbrtf, WF_F32, WF_F32);
    wf_parse(wf, "param volume: f32; side() = cube_root(volume);");
    CHECK(wf_parse(wf, "output gradient(side, volume);") == WF_ERROR_DEFINITION);
    puts(wf_last_error());
    wf_context_free(wf);
}

int main(void)
{
    wf_buffer *signal = wf_buffer_new(WF_F32, LENGTH + TAPS - 1), *wanted = wf_buffer_new(WF_F32, LENGTH);
    for (int x = 0; x < LENGTH + TAPS - 1; x++)
        AT(float, signal, x) = sinf((float)(x * x));
    for (int x = 0; x < LENGTH; x++)
        for (int k = 0; k < TAPS; k++)
            AT(float, wanted, x) += secret[k] * AT(float, signal, x + k);

    wf_pipeline *step = compile_step();
    wf_buffer *weights[2] = {wf_buffer_new(WF_F32, TAPS), wf_buffer_new(WF_F32, TAPS)};
    wf_buffer *loss = wf_buffer_new_array(WF_F32, 0, NULL);
    for (int i = 0; i < STEPS; i++)
        CHECK(wf_run(step, signal, wanted, weights[i % 2], weights[(i + 1) % 2], loss) == WF_OK);
    CHECK(AT(float, loss, 0) < 1e-8F);
    for (int k = 0; k < TAPS; k++)
        CHECK(fabsf(AT(float, weights[STEPS % 2], k) - secret[k]) < 1e-4F);

    show_refusal();
    wf_buffer_free(loss);
    wf_buffer_free(weights[1]);
    wf_buffer_free(weights[0]);
    wf_buffer_free(wanted);
    wf_buffer_free(signal);
    wf_pipeline_free(step);
    return 0;
}
