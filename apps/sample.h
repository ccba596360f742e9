#ifndef WEFT_APPS_SAMPLE_H
#define WEFT_APPS_SAMPLE_H

#include <weft/buffer.h>

/* Paints mountains over a lake at dusk, a little out of focus, as a u8 (x, y, c) picture; or returns null. */
wf_buffer *paint_sample(int width, int height);

#endif
