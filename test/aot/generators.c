/* The pipelines that calls.c and files.py compile. */
#include <math.h>
#include <weft/generator.h>

WF_GENERATOR(scalars, wf, options)
{
    wf_parse(wf, "param a: bool = true; param b: u8 = 200; param c: i8 = -3; param d: u16 = 4; param e: i16 = -5;"
                 "param f: u32 = 6; param g: i32 = -7; param h: u64 = 8; param i: i64 = -9; param j: f16 = 0.5;"
                 "param k: f32 = 1.25; param l: f64 = -2.5;"
                 "out(x) = mux(x, f64(a), f64(b), f64(c), f64(d), f64(e), f64(f), f64(g), f64(h), f64(i), f64(j),"
                 "             f64(k), l); output out;");
}

WF_GENERATOR(stencil, wf, options)
{
    wf_parse(wf, "input src(x, y): u8; param lift: i32;"
                 "rows(x, y) = i32(src(x - 1, y)) + src(x + 2, y);"
                 "pair(x, y) = {rows(x, y) + rows(x, y + 1) + lift, src(x, y)}; output pair;"
                 "pair.split(y, strip, y, 4).parallel(strip).vectorize(x, 16); rows.compute_at(pair, strip);");
}

WF_GENERATOR(invert, wf, options)
{
    wf_parse(wf, "input src(x, y, c): u8; out(x, y, c) = u8(c) - src(x, y, c); output out;"
                 "out.reorder(c, x, y).vectorize(x, 16);");
}

/* Only the program that calls the pipeline has the real ones. */
static wf_status never_fills(void *user, const wf_scalar *scalars, const wf_buffer *const *in, wf_buffer *const *out)
{
    (void)user, (void)scalars, (void)in, (void)out;
    return WF_ERROR_INTERNAL;
}

static wf_status never_bounds(void *user, const wf_scalar *scalars, const wf_region *wanted, wf_region *needed)
{
    (void)user, (void)scalars, (void)wanted, (void)needed;
    return WF_ERROR_INTERNAL;
}

WF_GENERATOR(foreign, wf, options)
{
    wf_extern callbacks = {never_fills, never_bounds, wf_option_bool(options, "user", false) ? wf : NULL};
    wf_function_new(wf, "cbrtf", cbrtf, WF_F32, WF_F32);
    wf_extern_new(wf, "shift", &callbacks, WF_F32);
    wf_parse(wf, "input src(x): f32; param by: i32; roots(x) = cbrtf(src(x)); moved(x) = shift(roots, by);"
                 "out(x) = moved(x) + 100; output out; roots.compute_root(); moved.compute_root();");
}

WF_GENERATOR(optional, wf, options)
{
    int64_t count = wf_option_int(options, "count", 3, -5, 100);
    double scale = wf_option_float(options, "scale", 0.5);
    bool negate = wf_option_bool(options, "negate", false);
    int side = wf_option_choice(options, "side", (const char *const[]){"left", "right"}, 2);
    const char *type = wf_type_name(wf_option_type(options, "type", WF_F32));
    const char *name = wf_option_string(options, "func", "out");
    wf_parsef(wf, "%s() = %s(%s(%d * %f + %d)); output %s;", name, type, negate ? "-" : "", (int)count, scale,
              1000 * side, name);
}
