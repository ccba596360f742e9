/* The app undoes most of a blur. */
#include "apps/deblur/descent.h"
#include "apps/sample.h"

#include <criterion/criterion.h>
#include <weft/image.h>

enum { WIDTH = 163, HEIGHT = 101 };

static double squared_error(const wf_buffer *a, const wf_buffer *b)
{
    const float *first = wf_buffer_const_data(a), *second = wf_buffer_const_data(b);
    double sum = 0;
    for (int i = 0; i < WIDTH * HEIGHT * 3; i++)
        sum += (first[i] - second[i]) * (first[i] - second[i]);
    return sum;
}

Test(deblur, comes_closer_to_the_original)
{
    wf_buffer *painted = paint_sample(WIDTH, HEIGHT), *original = wf_image_convert(painted, WF_F32);
    wf_buffer *blurred = blur(original, 2), *rounded = wf_image_convert(blurred, WF_U8);
    wf_buffer *seen = wf_image_convert(rounded, WF_F32), *restored = deblur(seen, 2, 100);
    cr_assert(restored, "%s", wf_last_error());
    double before = squared_error(seen, original), after = squared_error(restored, original);
    cr_expect_lt(after, before / 2, "the squared error went from %g to %g", before, after);
    wf_buffer *buffers[] = {painted, original, blurred, rounded, seen, restored};
    for (size_t i = 0; i < sizeof buffers / sizeof *buffers; i++)
        wf_buffer_free(buffers[i]);
}
