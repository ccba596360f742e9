#include "app.h"

static wf_buffer *apply(wf_buffer *const *inputs)
{
    compile_text();
    return filter_rgb(inputs[0], WF_U8);
}

const App app = {"equalize", {"PICTURE"}, "Spreads the brightness evenly from black to white.", apply};
