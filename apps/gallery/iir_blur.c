#include "app.h"

static wf_buffer *apply(wf_buffer *const *inputs)
{
    limit_param("alpha", 0, 1);
    compile_text();
    return filter_rgb(inputs[0], WF_F32);
}

const App app = {"iir_blur",
                 {"PICTURE"},
                 "Blurs by a recursive filter, which costs the same at any radius.\n"
                 "  alpha=0.1  from 1, which changes nothing, down towards 0",
                 apply};
