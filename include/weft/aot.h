/* Compiling ahead of time, into files for a program that links only libweft-runtime. */
#ifndef WEFT_AOT_H
#define WEFT_AOT_H

#include <weft/func.h>

/* Each is a list with commas between its words, and null gives the default. */
typedef struct wf_aot_options {
    /* By default "host". Of several for one architecture, each run takes the best that its processor has. */
    const char *targets;

    /* The files to write, by default "object,header":
     *
     *     object NAME.o    library libNAME.a    header NAME.h    c NAME.c
     *     asm NAME.s       llvm NAME.ll         ir NAME.ir */
    const char *emit;

    /* Calls that get code of their own, beside those with dense rows. By default there are none.
     *
     *     packed_rgb, packed_rgba    every buffer of three dimensions is (x, y, c) with packed pixels
     *     in_place                   an output is the same buffer as an input, which is otherwise refused */
    const char *variants;
} wf_aot_options;

/* wf_compile_aot(context, name, folder, options, outputs...) writes the files into the folder, which it makes if need
 * be. The options may be null. The same call always writes the same bytes, and a refusal writes none.
 *
 * The object exports the functions NAME, NAME_bounds and NAME_pipeline. It calls each C function by its declared name.
 * An extern stage that was declared as F calls F to fill, and F_bounds if it has a bounds function. */
#define wf_compile_aot(context, name, folder, ...) \
    WF_WITH_OPTIONS_(wf_compile_aot_array, (context, name, folder), wf_aot_options, __VA_ARGS__)

/* With no outputs, compiles those that the context's `output` statements named. */
WF_API wf_status wf_compile_aot_sized(wf_context *context, const char *name, const char *folder,
                                      const wf_aot_options *options, size_t size, wf_func *const *outputs, int count);
static inline wf_status wf_compile_aot_array(wf_context *context, const char *name, const char *folder,
                                             const wf_aot_options *options, wf_func *const *outputs, int count)
{
    return wf_compile_aot_sized(context, name, folder, options, sizeof *options, outputs, count);
}

#endif
