#include "app.h"

/* Packed RGBA of that size, which is clear where the picture does not reach. */
static wf_buffer *packed(const wf_buffer *picture, int width, int height)
{
    return derive(keep(wf_buffer_new(WF_U8, 4, width, height)), channels_of(picture, WF_U8),
                  "func edge = repeat_edge(src);"
                  "let colour = edge(x, y, select(src.channels() < 3, 0, c));"
                  "let alpha = select(src.channels() %% 2 == 0, edge(x, y, 3), 255);"
                  "out(c, x, y) = select(x >= src.width() || y >= src.height(), 0, c == 3, alpha, colour);");
}

static wf_buffer *apply(wf_buffer *const *inputs)
{
    compile_text();
    int width = width_of(inputs[1]), height = height_of(inputs[1]);
    wf_buffer *front = packed(inputs[0], width, height), *back = packed(inputs[1], width, height);
    wf_buffer *over = run(keep(wf_buffer_new_like(back)), front, back);

    /* From (c, x, y) to (x, y, c), with alpha only if the back has it. */
    wf_buffer *picture = keep(wf_buffer_transpose(keep(wf_buffer_transpose(over, 0, 1)), 1, 2));
    return keep(wf_buffer_crop(picture, 2, 0, wf_buffer_extent(inputs[1], 2) % 2 == 0 ? 4 : 3));
}

const App app = {"composite",
                 {"FRONT", "BACK"},
                 "Blends FRONT into BACK by its alpha, with their top left corners together.",
                 apply};
