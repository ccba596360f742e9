#include "app.h"

static wf_buffer *apply(wf_buffer *const *inputs)
{
    wf_buffer *a = inputs[0], *b = inputs[1];
    if (wf_buffer_rank(a) != 2 || wf_buffer_rank(b) != 2)
        fail("A and B must each have two dimensions, not %d and %d", wf_buffer_rank(a), wf_buffer_rank(b));
    if (width_of(a) != height_of(b))
        fail("A has %d columns, but B has %d rows", width_of(a), height_of(b));
    compile_text();
    return run(keep(wf_buffer_new(WF_F32, width_of(b), height_of(a))), a, b);
}

const App app = {"matmul", {"A.npy", "B.npy"}, "Multiplies two float32 matrices.", apply};
