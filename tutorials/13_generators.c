/* Generators: compiling when a program is built, so that the program needs no compiler.
 *
 * This file becomes a program that writes code, and 13_generators_use.c calls that code. By hand:
 *
 *     cc 13_generators.c $(pkg-config --cflags --libs weft-generator) -o generate
 *     ./generate --help
 *     ./generate box --name box3 radius=1 -o .
 *     ./generate box --name box5_u16 radius=2 type=u16 -o .
 *     cc 13_generators_use.c box3.o box5_u16.o $(pkg-config --cflags --libs weft-runtime) */
#include <weft/generator.h>

/* A file may have many generators. The library supplies main, which gives the chosen one a fresh context. */
WF_GENERATOR(box, wf, options)
{
    /* An option is fixed when the code is generated. Reading it declares it, with its default and its range. */
    int radius = (int)wf_option_int(options, "radius", 1, 0, 16), side = 2 * radius + 1;
    const char *type = wf_type_name(wf_option_type(options, "type", WF_U8));

    /* Inputs and Params become the function's arguments, in this order. */
    wf_parsef(wf, "input src(x, y): %s; param lift: %s;", type, type);
    wf_parsef(wf, "func edge = repeat_edge(src); rdom r(%d, %d, %d, %d);", -radius, side, -radius, side);
    wf_parsef(wf, "mean(x, y) = %s(sum(i32(edge(x + r.x, y + r.y))) / %d) + lift;", type, side * side);

    /* The outputs come last. A mistake anywhere here ends the program with its file and line. */
    wf_func *mean = wf_func_find(wf, "mean");
    wf_output(mean);
    wf_parsef(wf, "mean.vectorize(x, lanes(%s));", type);
    if (wf_option_bool(options, "parallel", true))
        wf_parallel(mean, wf_func_var(mean, 1));
}
