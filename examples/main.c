/* Blurs a dot and brightens the result, with no compiler in the program. */
#include "blur.h"
#include "brighten.h"

#include <stdio.h>

int main(void)
{
    wf_buffer *dot = wf_buffer_new(WF_U8, 64, 48), *picture = wf_buffer_new(WF_U8, 64, 48);
    if (dot)
        *(uint8_t *)wf_buffer_element(dot, (const int32_t[]){20, 10}) = 180;

    bool succeeded = blur(dot, picture) == WF_OK && brighten(picture, 100, picture) == WF_OK;
    for (int x = 18; succeeded && x <= 22; x++)
        printf("%d%c", *(uint8_t *)wf_buffer_element(picture, (const int32_t[]){x, 10}), x < 22 ? ' ' : '\n');
    if (!succeeded)
        fprintf(stderr, "%s\n", wf_last_error());

    wf_buffer_free(dot);
    wf_buffer_free(picture);
    return !succeeded;
}
