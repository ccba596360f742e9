/* Pictures: inputs, types, boundary conditions and files. */
#include "check.h"

static wf_pipeline *compile_emboss(void)
{
    wf_context *wf = wf_context_new();
    wf_var *x = wf_var_new(wf, "x"), *y = wf_var_new(wf, "y"), *c = wf_var_new(wf, "c");

    /* An input is a Func whose values each run supplies. A picture is (x, y, channel). */
    wf_func *photo = wf_input_new(wf, "photo", WF_U8, x, y, c);

    /* An input ends somewhere. A boundary condition gives a Func that goes on for ever. */
    wf_func *edge = wf_repeat_edge(photo);

    /* Nothing widens by itself, so u8 - u8 would wrap. One i16 operand makes the difference i16, and the C number 128
     * takes the type beside it. */
    wf_expr slope = wf_sub(wf_i16(wf_at(edge, x, y, c)), wf_at(edge, wf_sub(x, 1), y, c));
    wf_func *relief = wf_func_new(wf, "relief");
    wf_define(wf_at(relief, x, y, c), wf_u8_sat(wf_add(slope, 128)));

    wf_pipeline *pipeline = wf_compile(wf, "host", relief);
    wf_context_free(wf);
    return pipeline;
}

int main(void)
{
    wf_pipeline *emboss = compile_emboss();
    CHECK(emboss);

    /* A red bar on black. wf_image_load("photo.jpg") would give a buffer of the same kind. */
    wf_buffer *photo = wf_buffer_new(WF_U8, 16, 8, 3);
    for (int y = 0; y < 8; y++)
        for (int x = 4; x < 12; x++)
            AT(uint8_t, photo, x, y, 0) = 200;

    wf_buffer *relief = wf_buffer_new_like(photo);
    CHECK(wf_run(emboss, photo, relief) == WF_OK);
    CHECK(AT(uint8_t, relief, 0, 0, 0) == 128);
    CHECK(AT(uint8_t, relief, 4, 0, 0) == 255);
    CHECK(AT(uint8_t, relief, 12, 0, 0) == 0);

    /* The path's ending chooses PNG, JPEG or NumPy's .npy. Had the photo come from a file, the run would have passed
     * its colour profile and resolution on to the relief, and they would be saved too. */
    CHECK(wf_image_save(relief, "relief.png") == WF_OK);
    wf_buffer *loaded = wf_image_load("relief.png");
    CHECK(loaded && AT(uint8_t, loaded, 4, 7, 0) == 255);

    /* Your own memory serves too, in any layout. These are packed RGB pixels: x steps by 3, and c by 1. */
    uint8_t pixels[8][16][3];
    wf_buffer *packed = wf_buffer_wrap(pixels, WF_U8, 3, (wf_dimension[]){{0, 16, 3}, {0, 8, 48}, {0, 3, 1}});
    CHECK(wf_run(emboss, photo, packed) == WF_OK);
    CHECK(pixels[5][4][0] == 255 && pixels[5][4][1] == 128);

    wf_buffer_free(packed);
    wf_buffer_free(loaded);
    wf_buffer_free(relief);
    wf_buffer_free(photo);
    wf_pipeline_free(emboss);
    return 0;
}
