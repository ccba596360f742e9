/* Positions are in heights of the picture, with y going down. */
#include "sample.h"

#include <math.h>

#define SHORE 0.66f
#define SUN_X 1.02f
#define SUN_Y 0.33f
#define BLUR 0.0016f

enum { RIDGE_COUNT = 5 };

typedef struct Colour {
    float r, g, b;
} Colour;

static Colour mix(Colour from, Colour to, float share)
{
    return (Colour){from.r + (to.r - from.r) * share, from.g + (to.g - from.g) * share,
                    from.b + (to.b - from.b) * share};
}

/* Rises smoothly from 0 to 1 as the value goes from `low` to `high`. */
static float ramp(float low, float high, float value)
{
    float t = (value - low) / (high - low);
    return t <= 0 ? 0 : t >= 1 ? 1 : t * t * (3 - 2 * t);
}

/* A fixed random number from 0 to 1 for each point of a grid. */
static float chance(int x, int y)
{
    uint32_t bits = (uint32_t)x * 0x9e3779b1u ^ (uint32_t)y * 0x85ebca77u;
    bits = (bits ^ bits >> 15) * 0x2c1b3c6du;
    bits = (bits ^ bits >> 13) * 0x297a2d39u;
    return (float)(bits >> 8) * 0x1p-24f;
}

static float noise(float x, float y)
{
    int column = (int)floorf(x), row = (int)floorf(y);
    float across = ramp(0, 1, x - (float)column), down = ramp(0, 1, y - (float)row);
    float above = chance(column, row) * (1 - across) + chance(column + 1, row) * across;
    float below = chance(column, row + 1) * (1 - across) + chance(column + 1, row + 1) * across;
    return above * (1 - down) + below * down;
}

/* Noise with detail at several scales, from about -0.5 to 0.5. */
static float rough(float x, float y, int octaves)
{
    return octaves ? (noise(x, y) - 0.5f + rough(2.07f * x + 17, 2.07f * y + 5, octaves - 1)) / 2 : 0;
}

static Colour sky(float x, float y)
{
    Colour colour = mix((Colour){0.13f, 0.17f, 0.40f}, (Colour){0.80f, 0.42f, 0.48f}, ramp(-0.08f, 0.30f, y));
    colour = mix(colour, (Colour){1.00f, 0.72f, 0.42f}, ramp(0.18f, 0.44f, y));
    float from_sun = hypotf(x - SUN_X, y - SUN_Y), glow = expf(-5 * from_sun);
    colour = mix(colour, (Colour){1.00f, 0.88f, 0.60f}, glow);
    colour = mix(colour, (Colour){1.00f, 0.99f, 0.90f}, ramp(0.04f + BLUR, 0.04f - BLUR, from_sun));
    float cloud = ramp(0.02f, 0.22f, rough(3 * x + 2 * y, 20 * y, 6)) * ramp(0.34f, 0.18f, y);
    return mix(colour, mix((Colour){0.93f, 0.56f, 0.55f}, (Colour){1.00f, 0.92f, 0.70f}, glow), 0.7f * cloud);
}

/* How far a row of pines rises above the ground. */
static float pines(float x, float size, int seed)
{
    float spacing = size / 5, height = 0;
    for (int tree = (int)(x / spacing) - 2; tree <= (int)(x / spacing) + 2; tree++) {
        float trunk = ((float)tree + chance(tree, seed)) * spacing;
        height = fmaxf(height, size * (0.45f + 0.55f * chance(tree, -seed)) - 3.6f * fabsf(x - trunk));
    }
    return height;
}

/* Where each ridge meets what is behind it, from the farthest to the nearest. */
static void trace_ridges(float *tops, float x)
{
    for (int ridge = 0; ridge < RIDGE_COUNT; ridge++) {
        float near = (float)ridge / (RIDGE_COUNT - 1), valley = expf(-5 * (x - SUN_X) * (x - SUN_X));
        tops[ridge] = 0.33f + 0.29f * near + (0.09f - 0.05f * near) * valley +
                      (0.26f - 0.19f * near) * rough(3.1f * x, 11.0f * (float)ridge + 3, 7);
        if (ridge >= 2)
            tops[ridge] -= pines(x, 0.055f * near * near, ridge);
    }
}

static Colour scenery(const float *tops, float x, float y)
{
    Colour colour = y < tops[0] + 3 * BLUR ? sky(x, y) : (Colour){0};
    for (int ridge = 0; ridge < RIDGE_COUNT; ridge++) {
        float near = (float)ridge / (RIDGE_COUNT - 1), depth = y - tops[ridge], blur = BLUR * (ridge < 2 ? 1 : 3);
        if (depth < -blur)
            continue;
        Colour rock = mix((Colour){0.56f, 0.38f, 0.54f}, (Colour){0.04f, 0.07f, 0.14f}, near);
        float crags = rough(55 * x + 40 * depth, 38 * y + 9 * near, 4), mist = ramp(0, 0.16f, depth);
        rock = mix(rock, (Colour){0.96f, 0.62f, 0.52f}, (0.09f + 0.22f * crags + 0.5f * mist) * (1.1f - near));
        colour = mix(colour, rock, ramp(-blur, blur, depth));
    }
    return colour;
}

static Colour lake(const float *tops, float x, float y)
{
    float near = y - SHORE, ripple = rough((x - SUN_X) * 5 / (near + 0.25f), 26 / (near + 0.12f), 3);
    Colour mirrored = scenery(tops, x, SHORE - 1.15f * near + 0.2f * ripple * near);
    Colour tinted = {mirrored.r * 0.95f, mirrored.g * 0.88f, mirrored.b * 0.9f};
    return mix(tinted, (Colour){0.12f, 0.12f, 0.28f}, 0.14f + 0.3f * ripple);
}

static uint8_t to_sample(float level)
{
    return (uint8_t)(fminf(fmaxf(level, 0), 1) * 255 + 0.5f);
}

wf_buffer *paint_sample(int width, int height)
{
    wf_buffer *picture = wf_buffer_new(WF_U8, width, height, 3);
    uint8_t *samples = wf_buffer_data(picture);
    int64_t plane = wf_buffer_stride(picture, 2);
    for (int column = 0; picture && column < width; column++) {
        float x = (float)column / (float)height, tops[RIDGE_COUNT];
        trace_ridges(tops, x);
        for (int row = 0; row < height; row++) {
            float y = (float)row / (float)height;
            Colour colour = y < SHORE ? scenery(tops, x, y) : lake(tops, x, y);
            uint8_t *pixel = samples + (int64_t)row * width + column;
            pixel[0] = to_sample(colour.r);
            pixel[plane] = to_sample(colour.g);
            pixel[2 * plane] = to_sample(colour.b);
        }
    }
    return picture;
}
