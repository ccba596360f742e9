/* Local Laplacian filtering by the sampled method of Aubry et al. (2014).
 *
 * The brightness is remapped about each of a few sample values, which gives a bank of pictures. Each level of the
 * result's Laplacian pyramid comes from the two pictures in the bank whose samples lie nearest to that pixel. */
#include "app.h"

enum { LEVELS = 8, LARGE_LEVELS = 5, STEPS = 256 };

typedef struct Pyramids {
    wf_var *x, *y, *c, *k;
    wf_func *boost, *luma[LEVELS], *bank[LEVELS], *built[LEVELS], *result;
} Pyramids;

/* A new Func with the model's Vars. */
static wf_func *func_like(wf_func *model, const char *name, wf_expr value)
{
    wf_func *func = wf_func_new(wf_context_of(model), name);
    wf_define(wf_at(func, wf_func_vars(model)), value);
    return func;
}

/* Halves one dimension with the filter 1 3 3 1. */
static wf_func *halve(wf_func *source, int dimension, const char *name)
{
    wf_expr taps[4];
    for (int i = 0; i < 4; i++)
        taps[i] = wf_at_along(source, dimension, wf_add(wf_mul(2, wf_func_var(source, dimension)), i - 1));
    return func_like(source, name, wf_mul(wf_add(taps[0], wf_mul(3, wf_add(taps[1], taps[2])), taps[3]), 0.125));
}

/* Doubles one dimension by linear interpolation. */
static wf_func *stretch(wf_func *source, int dimension)
{
    wf_var *v = wf_func_var(source, dimension);
    wf_expr before = wf_at_along(source, dimension, wf_div(wf_sub(v, 1), 2));
    wf_expr after = wf_at_along(source, dimension, wf_div(wf_add(v, 1), 2));
    return func_like(source, "stretched", wf_lerp(before, after, wf_sub(0.75, wf_mul(wf_mod(v, 2), 0.5))));
}

static wf_func *downsample(wf_func *source, const char *name)
{
    return halve(halve(source, 1, "halved"), 0, name);
}

static wf_func *upsample(wf_func *source)
{
    return stretch(stretch(source, 0), 1);
}

/* The finest level: the brightness, and the bank of its remappings. */
static void define_base(Pyramids *p, wf_func *src, wf_expr last_sample, wf_param *detail)
{
    wf_context *wf = wf_context_of(src);
    wf_var *x = p->x, *y = p->y, *i = wf_var_new(wf, "i");
    p->boost = wf_func_new(wf, "boost");
    wf_expr gap = wf_div(wf_f32(i), STEPS);
    wf_define(wf_at(p->boost, i), wf_mul(detail, gap, wf_exp(wf_mul(gap, gap, -0.5))));

    wf_func *edge = wf_repeat_edge(src);
    wf_expr weighted = wf_add(wf_mul(0.2126, wf_at(edge, x, y, 0)), wf_mul(0.7152, wf_at(edge, x, y, 1)),
                              wf_mul(0.0722, wf_at(edge, x, y, 2)));
    p->luma[0] = wf_func_new(wf, "luma");
    wf_define(wf_at(p->luma[0], x, y), wf_div(weighted, UINT16_MAX));

    wf_expr luma = wf_at(p->luma[0], x, y), top = wf_mul(STEPS, last_sample);
    wf_expr step = wf_clamp(wf_i32(wf_mul(luma, top)), 0, top);
    p->bank[0] = wf_func_new(wf, "bank");
    wf_define(wf_at(p->bank[0], x, y, p->k), wf_add(luma, wf_at(p->boost, wf_sub(step, wf_mul(STEPS, p->k)))));
}

/* The result at one level: its detail, on top of the coarser levels. */
static wf_func *build_level(const Pyramids *p, int level, wf_expr last_sample)
{
    wf_var *x = p->x, *y = p->y, *k = p->k;
    bool coarsest = level == LEVELS - 1;
    wf_func *band = p->bank[level];
    if (!coarsest)
        band = func_like(band, "band", wf_sub(wf_at(band, x, y, k), wf_at(upsample(p->bank[level + 1]), x, y, k)));

    wf_expr place = wf_mul(wf_at(p->luma[level], x, y), last_sample);
    wf_expr low = wf_clamp(wf_i32(place), 0, wf_sub(last_sample, 1));
    wf_expr value = wf_lerp(wf_at(band, x, y, low), wf_at(band, x, y, wf_add(low, 1)), wf_sub(place, low));
    if (!coarsest)
        value = wf_add(value, wf_at(upsample(p->built[level + 1]), x, y));
    return func_like(p->luma[level], "built", value);
}

static Pyramids define_filter(wf_context *wf)
{
    wf_var *x = wf_var_new(wf, "x"), *y = wf_var_new(wf, "y"), *c = wf_var_new(wf, "c");
    Pyramids p = {.x = x, .y = y, .c = c, .k = wf_var_new(wf, "k")};
    wf_func *src = wf_input_new(wf, "src", WF_U16, x, y, c);
    wf_param *samples = wf_param_new(wf, "samples", WF_I32), *detail = wf_param_new(wf, "detail", WF_F32);
    wf_param_set_default(samples, 8);
    wf_param_set_default(detail, 0.15);

    wf_expr last_sample = wf_sub(samples, 1);
    define_base(&p, src, last_sample, detail);
    for (int level = 1; level < LEVELS; level++) {
        p.luma[level] = downsample(p.luma[level - 1], "luma");
        p.bank[level] = downsample(p.bank[level - 1], "bank");
    }
    for (int level = LEVELS - 1; level >= 0; level--)
        p.built[level] = build_level(&p, level, last_sample);

    wf_expr gain = wf_div(wf_add(wf_at(p.built[0], x, y), 0.01), wf_add(wf_at(p.luma[0], x, y), 0.01));
    p.result = func_like(src, "result", wf_u16(wf_clamp(wf_mul(wf_at(src, x, y, c), gain), 0, UINT16_MAX)));
    wf_output(p.result);
    return p;
}

static void schedule_for_cpu(const Pyramids *p)
{
    wf_var *x = p->x, *y = p->y, *k = p->k, *strip = wf_var_new(wf_context_of(x), "strip");
    wf_reorder(p->result, p->c, x, y);
    wf_vectorize(wf_parallel(wf_split(p->result, y, strip, y, 64), strip), x, 8);
    wf_compute_root(p->boost);
    for (int level = 0; level < LEVELS; level++) {
        wf_func *luma = p->luma[level], *bank = p->bank[level], *built = p->built[level];
        wf_compute_root(luma);
        if (level >= LARGE_LEVELS) {
            wf_parallel(wf_compute_root(bank), k);
            wf_compute_root(built);
            continue;
        }
        wf_vectorize(wf_parallel(wf_never_partition(luma, y), y, 32), x, 8);
        wf_vectorize(wf_compute_at(built, p->result, y), x, 8, WF_ROUND_UP);
        if (level == 0) { /* the finest bank is too large to store */
            wf_hoist_storage(built, p->result, strip);
            continue;
        }
        wf_fold_storage(wf_store_at(built, p->result, strip), y, 4);
        wf_reorder(wf_reorder_storage(wf_compute_root(bank), x, k, y), k, y);
        wf_vectorize(wf_parallel(bank, y, 8), x, 8);
    }
}

static void as_kernel(const Pyramids *p, wf_func *func, int level)
{
    wf_var *tx = wf_var_new(wf_context_of(func), "tx"), *ty = wf_var_new(wf_context_of(func), "ty");
    bool large = level < LARGE_LEVELS - 1;
    wf_gpu_tile(wf_never_partition_all(wf_compute_root(func)), p->x, p->y, tx, ty, large ? 16 : 2, large ? 8 : 2);
}

static void schedule_for_gpu(const Pyramids *p)
{
    wf_compute_root(p->boost);
    as_kernel(p, p->result, 0);
    as_kernel(p, p->built[0], 0);
    for (int level = 1; level < LEVELS; level++) {
        wf_reorder(p->bank[level], p->k, p->x, p->y);
        as_kernel(p, p->bank[level], level);
        as_kernel(p, p->luma[level], level);
        as_kernel(p, p->built[level], level);
    }
}

static wf_buffer *apply(wf_buffer *const *inputs)
{
    limit_param("samples", 2, 64);
    wf_context *wf = wf_context_new();
    Pyramids pyramids = define_filter(wf);
    (on_gpu() ? schedule_for_gpu : schedule_for_cpu)(&pyramids);
    compile(wf);
    return filter_rgb(inputs[0], WF_U16);
}

const App app = {"local_laplacian",
                 {"PICTURE"},
                 "Brings out local contrast without halos.\n"
                 "  detail=0.15  how much; below 0 it smooths\n"
                 "  samples=8    from 2 to 64; with more, only fainter detail is changed",
                 apply};
