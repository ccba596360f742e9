#include "frame_sums.h"

static wf_expr any_cube(wf_context *wf, wf_expr seed)
{
    return wf_pow(wf_add(wf_mod(wf_random_int(wf, seed), 996), 5), 3);
}

/* No two cubes add up to a third, but no compiler knows that. */
static wf_expr costly_zero(wf_context *wf, int effort)
{
    wf_expr trial = wf_x(wf_rdom_new(wf, "trial", 0, effort));
    wf_expr a = any_cube(wf, trial), b = any_cube(wf, trial), c = any_cube(wf, trial);
    return wf_sum(wf_i32(wf_eq(wf_add(a, b), c)));
}

wf_pipeline *compile_frame_sums(FrameSums sums, const char *target)
{
    wf_context *wf = wf_context_new();
    wf_var *x = wf_var_new(wf, "x"), *y = wf_var_new(wf, "y"), *t = wf_var_new(wf, "t");
    wf_var *tx = wf_var_new(wf, "tx"), *ty = wf_var_new(wf, "ty");
    wf_rdom *r = wf_rdom_new(wf, "r", 0, FRAME_COUNT);
    wf_func *frame = wf_func_new(wf, "frame"), *total = wf_func_new(wf, "total");
    wf_define(wf_at(frame, x, y, t), wf_add(wf_add(wf_mod(wf_add(x, y), 8), t), costly_zero(wf, sums.effort)));
    wf_define_add(wf_at(total, x, y), wf_add(wf_at(frame, x, y, r), costly_zero(wf, sums.effort)));

    wf_func *copy = wf_in(frame);
    wf_reorder(wf_update(total), x, y, r);
    wf_compute_at(wf_store_root(copy), total, r);
    if (sums.to_device) {
        wf_gpu_tile(total, x, y, tx, ty, 16, 16);
        wf_gpu_tile(wf_update(total), x, y, tx, ty, 16, 16);
        wf_compute_at(wf_store_root(frame), total, r);
        wf_parallel(wf_vectorize(frame, x, 8), y);
        wf_copy_to_device(copy);
    } else {
        wf_parallel(wf_vectorize(wf_update(total), x, 8), y);
        wf_gpu_tile(wf_compute_at(wf_store_root(frame), copy, WF_OUTERMOST), x, y, tx, ty, 16, 16);
        wf_copy_to_host(copy);
    }
    if (sums.is_async)
        wf_async(wf_fold_storage(sums.to_device ? frame : copy, t, 2));

    wf_pipeline *pipeline = wf_compile(wf, target, total);
    wf_context_free(wf);
    return pipeline;
}

bool frame_sums_are_right(const wf_buffer *total)
{
    const int32_t *pixel = wf_buffer_const_data(total);
    bool right = pixel != NULL;
    for (int y = 0; right && y < wf_buffer_extent(total, 1); y++)
        for (int x = 0; right && x < wf_buffer_extent(total, 0); x++)
            right = *pixel++ == FRAME_COUNT * ((x + y) % 8) + FRAME_COUNT * (FRAME_COUNT - 1) / 2;
    return right;
}
