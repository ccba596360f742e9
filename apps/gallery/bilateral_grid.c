#include "app.h"

static wf_buffer *apply(wf_buffer *const *inputs)
{
    limit_param("bins", 1, 256);
    compile_text();
    return filter_planes(inputs[0], WF_F32, 0);
}

const App app = {"bilateral_grid",
                 {"PICTURE"},
                 "Smooths each colour but keeps its edges.\n"
                 "  bins=10  steps of brightness; fewer smooth more",
                 apply};
