#include "app.h"

static wf_buffer *apply(wf_buffer *const *inputs)
{
    limit_param("strength", 0.001, 100);
    compile_text();
    return filter_rgb(inputs[0], WF_F32);
}

const App app = {"nl_means",
                 {"PICTURE"},
                 "Removes noise by averaging patches that look alike.\n"
                 "  strength=0.12  above 0; more removes more",
                 apply};
