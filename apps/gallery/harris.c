#include "app.h"

static wf_buffer *apply(wf_buffer *const *inputs)
{
    double threshold = setting("threshold", 0.02, 0, 1);
    compile_text();
    wf_buffer *rgb = rgb_of(inputs[0], WF_F32);

    /* The last plane takes the response, so that the marking pipeline has one input. */
    wf_buffer *both = keep(wf_buffer_new(WF_F32, width_of(rgb), height_of(rgb), 4));
    derive(both, rgb, "out(x, y, c) = src(x, y, min(c, 2));");
    wf_buffer *response = run(keep(wf_buffer_slice(both, 2, 3)), with_margin(rgb, 2));
    if (saves_array())
        return response;
    return derive(keep(wf_buffer_new(WF_U8, width_of(rgb), height_of(rgb), 3)), both,
                  "func edge = repeat_edge(src);"
                  "rdom all(0, src.width(), 0, src.height());"
                  "rdom near(-1, 3, -1, 3);"
                  "strongest() = maximum(src(all.x, all.y, 3));"
                  "let corner = maximum(edge(x + near.x, y + near.y, 3)) > max(%e * strongest(), 1e-12);"
                  "out(x, y, c) = u8_sat(255 * select(corner, mux(c, 0, 1, 0), src(x, y, c)) + 0.5);"
                  "strongest.compute_root();",
                  threshold);
}

const App app = {"harris",
                 {"PICTURE"},
                 "Marks corners in green. An OUT that ends in .npy gets the corner response itself.\n"
                 "  threshold=0.02  the weakest response to mark, as a share of the strongest",
                 apply};
