#include "app.h"

static wf_buffer *apply(wf_buffer *const *inputs)
{
    compile_text();
    return filter_planes(inputs[0], WF_U8, 1);
}

const App app = {"blur", {"PICTURE"}, "Blurs by the mean of 3x3 pixels.", apply};
