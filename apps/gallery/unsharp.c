#include "app.h"

static wf_buffer *apply(wf_buffer *const *inputs)
{
    compile_text();
    return filter_rgb(inputs[0], WF_F32);
}

const App app = {"unsharp",
                 {"PICTURE"},
                 "Sharpens the brightness by an unsharp mask.\n"
                 "  amount=1  0 changes nothing",
                 apply};
