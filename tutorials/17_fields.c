/* Fields keep their values between kernels, and a sparse one takes memory only where it has been written. */
#include "check.h"

static float heat_at(const wf_field *heat, int32_t x, int32_t y)
{
    const float *cell = wf_field_const_element(heat, (int32_t[]){x, y});
    CHECK(cell);
    return *cell;
}

int main(void)
{
    /* A queue owns the fields and the kernels. */
    wf_queue *queue = wf_queue_new(NULL);

    /* 65,536 x 65,536 cells around the origin. Each pointer level allocates what is below it on the first write. */
    wf_layout *plane = wf_layout_new(
        queue, &(wf_layout_options){.levels = {{WF_POINTER, {128, 128}}, {WF_POINTER, {64, 64}}, {WF_DENSE, {8, 8}}},
                                    .min = {-32768, -32768}});
    wf_field *heat = wf_field_new(plane, "heat", WF_F32), *next = wf_field_new(plane, "next", WF_F32);

    /* In a context, a field is a Func whose every definition is an update. A kernel takes those so far. */
    wf_context *wf = wf_context_new();
    wf_var *x = wf_var_new(wf, "x"), *y = wf_var_new(wf, "y");
    wf_func *now = wf_field_func(wf, heat, x, y);
    wf_field_func(wf, next, x, y);
    wf_param *left = wf_param_new(wf, "left", WF_I32), *top = wf_param_new(wf, "top", WF_I32);
    wf_define_add(wf_at(now, left, top), 100);
    wf_kernel *light = wf_kernel_new(queue, wf, "light");

    /* An active domain runs over the blocks that have been written. Cells elsewhere read 0. */
    wf_active(now, "cell");
    wf_parse(wf, "around(x, y) = heat(x - 1, y) + heat(x + 1, y) + heat(x, y - 1) + heat(x, y + 1);"
                 "next(cell.x, cell.y) = around(cell.x, cell.y) / 4;"
                 "heat(cell.x, cell.y) = next(cell.x, cell.y);");

    /* An update needs no schedule, but takes one. This one copies each block and its rim before reading them. */
    wf_parse(wf, "next.update().parallel(cell.block).vectorize(cell.x); heat.in(around).compute_at(next, cell.block);");
    wf_kernel *spread = wf_kernel_new(queue, wf, "spread");
    wf_context_free(wf);

    /* A launch takes the Params that the kernel uses. Reading a cell waits for the launches. */
    CHECK(wf_launch(light, 3, 4) == WF_OK && wf_launch(light, -20004, 30004) == WF_OK && wf_launch(spread) == WF_OK);
    CHECK(heat_at(heat, 4, 4) == 25 && heat_at(heat, -20004, 30003) == 25 && heat_at(heat, 1000, 1000) == 0);

    wf_layout_usage usage;
    CHECK(wf_layout_get_usage(plane, &usage) == WF_OK && usage.blocks == 2 && usage.bytes < 200000);

    /* A write outside the layout is an error, and the update then changes nothing. */
    CHECK(wf_launch(light, 40000, 0) == WF_OK && wf_queue_sync(queue) == WF_ERROR_BOUNDS);
    puts(wf_last_error());

    /* Deactivated cells read 0 again, and their blocks are used anew. */
    CHECK(wf_layout_deactivate(plane, &(wf_region){.min = {0, 0}, .extent = {8, 8}}) == WF_OK);
    CHECK(heat_at(heat, 4, 4) == 0 && heat_at(heat, -20004, 30003) == 25);
    wf_queue_free(queue);
    return 0;
}
