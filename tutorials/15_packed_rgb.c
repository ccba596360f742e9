/* Packed RGB: pictures whose channels lie side by side, as most other libraries keep them.
 *
 * wf_compile makes code for each layout as it meets it. Ahead of time, any layout gives the right result, but only
 * dense rows are fast unless you ask for more. The build asks in two ways:
 *
 *     weft compile 15_packed_rgb.weft --variants packed_rgb --name swap_any -o .
 *     weft compile 15_packed_rgb.weft 15_packed_rgb_only.weft --name swap_packed -o . */
#include "check.h"
#include "swap_any.h"
#include "swap_packed.h"

#include <string.h>

enum { WIDTH = 100, HEIGHT = 20 };

int main(void)
{
    static uint8_t rgb[HEIGHT][WIDTH][3], bgr[HEIGHT][WIDTH][3];
    memcpy(rgb[4][70], (uint8_t[]){10, 20, 30}, 3);

    /* The dimensions are still (x, y, c). Only the strides differ: 3 from pixel to pixel, and 1 between channels. */
    const wf_dimension packed[] = {{0, WIDTH, 3}, {0, HEIGHT, 3 * WIDTH}, {0, 3, 1}};
    wf_buffer *in = wf_buffer_wrap(rgb, WF_U8, 3, packed), *out = wf_buffer_wrap(bgr, WF_U8, 3, packed);
    wf_buffer *planar = wf_buffer_new(WF_U8, WIDTH, HEIGHT, 3);

    /* The variant adds fast code for calls whose pictures are all packed. Other calls go on working. */
    CHECK(swap_any(in, out) == WF_OK);
    CHECK(memcmp(bgr[4][70], (uint8_t[]){30, 20, 10}, 3) == 0);
    CHECK(swap_any(in, planar) == WF_OK);
    CHECK(AT(uint8_t, planar, 70, 4, 0) == 30);

    /* Promises give code for one layout alone, which is smaller and may differ from buffer to buffer. */
    memset(bgr, 0, sizeof bgr);
    CHECK(swap_packed(in, out) == WF_OK);
    CHECK(memcmp(bgr[4][70], (uint8_t[]){30, 20, 10}, 3) == 0);
    CHECK(swap_packed(in, planar) == WF_ERROR_BOUNDS);
    CHECK(strstr(wf_last_error(), "output swapped has stride 1"));

    wf_buffer_free(planar);
    wf_buffer_free(out);
    wf_buffer_free(in);
    return 0;
}
