/* A raw camera pipeline for an RGGB sensor: hot pixels, a demosaic led by gradients, a colour matrix and a tone curve.
 */
#include "app.h"

/* The sites of a 2x2 cell of the sensor. TOP and SIDE are its two greens. */
enum { RED, TOP, SIDE, BLUE };

/* The schedules compute whole blocks of at most this size. */
enum { BLOCK_WIDTH = 64, BLOCK_HEIGHT = 32, WHITE = 1023 };

typedef struct Camera {
    wf_context *wf;
    wf_var *x, *y, *c, *k, *i;
    wf_func *calm, *site, *green_r, *green_b, *mixed, *curve, *photo;
} Camera;

static wf_func *plane(const Camera *m, const char *name, wf_expr value)
{
    wf_func *func = wf_func_new(m->wf, name);
    wf_define(wf_at(func, m->x, m->y), value);
    return func;
}

static wf_expr near(const Camera *m, wf_func *func, int dx, int dy)
{
    return wf_at(func, wf_add(m->x, dx), wf_add(m->y, dy));
}

static wf_expr site_near(const Camera *m, int site, int dx, int dy)
{
    return wf_at(m->site, wf_add(m->x, dx), wf_add(m->y, dy), site);
}

/* No sample may be brighter than all four of its neighbours of the same colour. Mirroring keeps the pattern. */
static void define_sites(Camera *m, wf_func *raw)
{
    wf_func *sensor = plane(m, "sensor", wf_shift_right(near(m, wf_mirror_interior(raw), 0, 0), 6));
    wf_expr brightest =
        wf_max(near(m, sensor, -2, 0), near(m, sensor, 2, 0), near(m, sensor, 0, -2), near(m, sensor, 0, 2));
    m->calm = plane(m, "calm", wf_min(near(m, sensor, 0, 0), brightest));

    wf_expr cell[4];
    for (int site = RED; site <= BLUE; site++)
        cell[site] = wf_at(m->calm, wf_add(wf_mul(2, m->x), site % 2), wf_add(wf_mul(2, m->y), site / 2));
    m->site = wf_func_new(m->wf, "site");
    wf_define(wf_at(m->site, m->x, m->y, m->k), wf_mux(m->k, wf_spread(cell, 4)));
}

/* Green follows the direction in which it changes least. */
static wf_expr smoother_mean(wf_expr left, wf_expr right, wf_expr above, wf_expr below)
{
    return wf_select(wf_lt(wf_absd(left, right), wf_absd(above, below)), wf_rounding_halving_add(left, right),
                     wf_rounding_halving_add(above, below));
}

/* At full size, the value for each pixel's own site of its cell. */
static wf_expr by_site(const Camera *m, const wf_expr *values)
{
    wf_expr left = wf_eq(wf_mod(m->x, 2), 0), upper = wf_eq(wf_mod(m->y, 2), 0);
    return wf_select(upper, wf_select(left, values[RED], values[TOP]), wf_select(left, values[SIDE], values[BLUE]));
}

/* Red or blue is interpolated as its difference from green, from the nearest sites that have it. */
static wf_expr gap_from_green(const Camera *m, int colour, wf_func *green)
{
    wf_func *gap = plane(m, "gap", wf_i16(wf_sub(site_near(m, colour, 0, 0), near(m, green, 0, 0))));
    wf_expr values[4];
    for (int site = RED; site <= BLUE; site++) {
        int dx = site % 2 - colour % 2, dy = site / 2 - colour / 2, count = 0;
        wf_expr terms[4];
        for (int down = 0; down <= (dy != 0); down++)
            for (int across = 0; across <= (dx != 0); across++)
                terms[count++] = wf_at(gap, wf_add(wf_div(m->x, 2), across * dx), wf_add(wf_div(m->y, 2), down * dy));
        values[site] = wf_div(wf_add(0, wf_spread(terms, count)), count);
    }
    return by_site(m, values);
}

static void demosaic(Camera *m, wf_expr *rgb)
{
    wf_expr top = site_near(m, TOP, 0, 0), side = site_near(m, SIDE, 0, 0);
    m->green_r = plane(m, "green_r", smoother_mean(site_near(m, TOP, -1, 0), top, site_near(m, SIDE, 0, -1), side));
    m->green_b = plane(m, "green_b", smoother_mean(side, site_near(m, SIDE, 1, 0), top, site_near(m, TOP, 0, 1)));

    wf_expr u = wf_div(m->x, 2), v = wf_div(m->y, 2);
    wf_expr greens[] = {wf_at(m->green_r, u, v), wf_at(m->site, u, v, TOP), wf_at(m->site, u, v, SIDE),
                        wf_at(m->green_b, u, v)};
    rgb[1] = wf_i16(by_site(m, greens));
    rgb[0] = wf_add(rgb[1], gap_from_green(m, RED, m->green_r));
    rgb[2] = wf_add(rgb[1], gap_from_green(m, BLUE, m->green_b));
}

static void develop(Camera *m, const wf_expr *rgb, wf_param *gamma)
{
    static const int matrix[3][3] = {{420, -120, -44}, {-60, 380, -64}, {8, -150, 398}}; /* in 256ths */
    wf_expr rows[3];
    for (int row = 0; row < 3; row++) {
        rows[row] = wf_i32(0);
        for (int column = 0; column < 3; column++)
            rows[row] = wf_add(rows[row], wf_mul(matrix[row][column], wf_i32(rgb[column])));
    }
    m->mixed = wf_func_new(m->wf, "mixed");
    wf_define(wf_at(m->mixed, m->x, m->y, m->c), wf_i16(wf_shift_right(wf_mux(m->c, wf_spread(rows, 3)), 8)));

    m->curve = wf_func_new(m->wf, "curve");
    wf_expr tone = wf_pow(wf_div(wf_f32(m->i), WHITE), wf_div(1, gamma));
    wf_define(wf_at(m->curve, m->i), wf_u8(wf_add(wf_mul(255, tone), 0.5)));

    m->photo = wf_func_new(m->wf, "photo");
    wf_expr level = wf_clamp(wf_at(m->mixed, m->x, m->y, m->c), 0, WHITE);
    wf_define(wf_at(m->photo, m->x, m->y, m->c), wf_at(m->curve, level));
    wf_output(m->photo);
}

/* The Funcs have the names that the schedules in apps/pipelines use. */
static void compile_camera(void)
{
    wf_context *wf = wf_context_new();
    Camera m = {.wf = wf,
                .x = wf_var_new(wf, "x"),
                .y = wf_var_new(wf, "y"),
                .c = wf_var_new(wf, "c"),
                .k = wf_var_new(wf, "k"),
                .i = wf_var_new(wf, "i")};
    wf_func *raw = wf_input_new(wf, "raw", WF_U16, m.x, m.y);
    wf_param *gamma = wf_param_new(wf, "gamma", WF_F32);
    wf_param_set_default(gamma, 2.2);

    wf_expr rgb[3];
    define_sites(&m, raw);
    demosaic(&m, rgb);
    develop(&m, rgb, gamma);
    read_schedule(wf);
    compile(wf);
}

/* A grey picture is a sensor's samples already. A colour one has the tone curve and the matrix undone, and each
 * site keeps one colour. */
static wf_buffer *samples_of(const wf_buffer *picture)
{
    if (wf_buffer_extent(picture, 2) < 3)
        return keep(wf_buffer_slice(channels_of(picture, WF_U16), 2, 0));
    return derive(keep(wf_buffer_new(WF_U16, width_of(picture), height_of(picture))), rgb_of(picture, WF_F32),
                  "light(x, y, c) = 65535 * pow(src(x, y, c), 2.2);"
                  "let r = light(x, y, 0); let g = light(x, y, 1); let b = light(x, y, 2);"
                  "out(x, y) = u16_sat(mux(x %% 2 + y %% 2, 0.643 * r + 0.247 * g + 0.111 * b,"
                  "    0.106 * r + 0.760 * g + 0.134 * b, 0.027 * r + 0.281 * g + 0.691 * b));");
}

static int round_up(int extent, int multiple)
{
    return (extent + multiple - 1) / multiple * multiple;
}

static wf_buffer *apply(wf_buffer *const *inputs)
{
    limit_param("gamma", 0.1, 10);
    compile_camera();
    wf_buffer *raw = samples_of(inputs[0]);
    int width = width_of(raw), height = height_of(raw);
    wf_buffer *blocks = keep(wf_buffer_new(WF_U8, round_up(width, BLOCK_WIDTH), round_up(height, BLOCK_HEIGHT), 3));
    return keep(wf_buffer_crop(keep(wf_buffer_crop(run(blocks, raw), 0, 0, width)), 1, 0, height));
}

const App app = {
    "camera",
    {"RAW"},
    "Develops a grey picture of an RGGB sensor's linear samples. A colour picture is first made into one.\n"
    "  gamma=2.2  of the tone curve",
    apply};
