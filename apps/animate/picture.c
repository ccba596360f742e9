/* The layout of the grids and their legend, and the GIF that holds them. */
#include "animate.h"

#include <gif_lib.h>
#include <stdlib.h>
#include <string.h>

enum { MARGIN = 10, LINE = 14, LARGEST_CELL = 12, USUAL_SIDE = 320, WIDEST_ROW = 1200, NARROWEST = 280, COLOURS = 16 };

static const GifColorType palette[COLOURS] = {
    [PAPER] = {255, 255, 255},     [INK] = {40, 44, 52},       [UNUSED] = {243, 244, 246},
    [ALLOCATED] = {190, 195, 204}, [HELD] = {96, 150, 215},    [HELD_AGAIN] = {58, 62, 150},
    [GONE] = {212, 226, 245},      [LOADING] = {60, 200, 130}, [STORING] = {245, 120, 20},
};

static const struct {
    Colour colour;
    const char *meaning;
} legend[] = {
    {STORING, "store"}, {LOADING, "load"},      {ALLOCATED, "empty"},
    {HELD, "held"},     {HELD_AGAIN, "redone"}, {GONE, "dropped"},
};

enum { LEGEND_COUNT = sizeof legend / sizeof *legend, LEGEND_WIDTH = 88 };

struct Picture {
    GifFileType *gif;
    SavedImage canvas;
    GifByteType *shown; /* the canvas as it was in the last frame */
    int cell, left[MOST_FUNCS], top[MOST_FUNCS];
};

static int larger(long a, long b)
{
    return (int)(a > b ? a : b);
}

static int legend_columns(const Picture *picture)
{
    return (picture->canvas.ImageDesc.Width - MARGIN) / LEGEND_WIDTH;
}

/* Inputs come first, and a producer finishes before its consumer. */
static int compare_funcs(const void *left, const void *right)
{
    const Func *a = *(const Func *const *)left, *b = *(const Func *const *)right;
    long difference = a->last_store != b->last_store ? a->last_store - b->last_store : a - b;
    return (difference > 0) - (difference < 0);
}

/* Returns where the legend starts. */
static int lay_out(Picture *picture, const Trace *trace)
{
    int side = 1, x = MARGIN, y = MARGIN, bottom = 0, width = NARROWEST;
    const Func *order[MOST_FUNCS];
    for (int i = 0; i < trace->func_count; i++) {
        order[i] = &trace->funcs[i];
        side = larger(side, larger(extent_of(order[i]->box, 0), extent_of(order[i]->box, 1)));
    }
    qsort(order, (size_t)trace->func_count, sizeof *order, compare_funcs);
    picture->cell = USUAL_SIDE / side > LARGEST_CELL ? LARGEST_CELL : larger(USUAL_SIDE / side, 1);
    for (int i = 0; i < trace->func_count; i++) {
        const Func *func = order[i];
        int own = larger(extent_of(func->box, 0) * picture->cell, (long)strlen(func->name) * GIF_FONT_WIDTH);
        if (x + own > WIDEST_ROW) {
            x = MARGIN;
            y = bottom;
        }
        picture->left[func - trace->funcs] = x;
        picture->top[func - trace->funcs] = y + LINE;
        x += own + 2 * MARGIN;
        width = larger(width, x - MARGIN);
        bottom = larger(bottom, y + LINE + extent_of(func->box, 1) * picture->cell + MARGIN);
    }
    picture->canvas.ImageDesc.Width = width;
    picture->canvas.ImageDesc.Height = bottom + ((LEGEND_COUNT - 1) / legend_columns(picture) + 1) * LINE + MARGIN / 2;
    return bottom;
}

static void draw_words(Picture *picture, const Trace *trace, int legend_top)
{
    for (int i = 0; i < trace->func_count; i++)
        GifDrawText8x8(&picture->canvas, picture->left[i], picture->top[i] - LINE, trace->funcs[i].name, INK);
    for (int i = 0; i < LEGEND_COUNT; i++) {
        int x = MARGIN + i % legend_columns(picture) * LEGEND_WIDTH,
            y = legend_top + i / legend_columns(picture) * LINE;
        GifDrawRectangle(&picture->canvas, x, y, GIF_FONT_WIDTH, GIF_FONT_HEIGHT, (int)legend[i].colour);
        GifDrawText8x8(&picture->canvas, x + LINE, y, legend[i].meaning, INK);
    }
}

static int write_bytes(GifFileType *gif, const GifByteType *bytes, int count)
{
    return (int)fwrite(bytes, 1, (size_t)count, gif->UserData);
}

static bool refuse(int error)
{
    return complain("cannot write the picture: %s", GifErrorString(error));
}

static bool start_gif(Picture *picture, FILE *file)
{
    static const GifByteType forever[] = {1, 0, 0};
    static const char looping[] = "NETSCAPE2.0";
    ColorMapObject colours = {
        .ColorCount = COLOURS, .BitsPerPixel = GifBitSize(COLOURS), .Colors = (GifColorType *)palette};
    int error = 0;
    GifFileType *gif = picture->gif = EGifOpen(file, write_bytes, &error);
    if (!gif)
        return refuse(error);
    EGifSetGifVersion(gif, true);
    GifImageDesc size = picture->canvas.ImageDesc;
    return (EGifPutScreenDesc(gif, size.Width, size.Height, 8, PAPER, &colours) &&
            EGifPutExtensionLeader(gif, APPLICATION_EXT_FUNC_CODE) &&
            EGifPutExtensionBlock(gif, sizeof looping - 1, looping) &&
            EGifPutExtensionBlock(gif, sizeof forever, forever) && EGifPutExtensionTrailer(gif)) ||
           refuse(gif->Error);
}

Picture *picture_new(const Trace *trace, FILE *file)
{
    Picture layout = {0};
    int legend_top = lay_out(&layout, trace);
    size_t pixels = (size_t)layout.canvas.ImageDesc.Width * (size_t)layout.canvas.ImageDesc.Height;
    Picture *picture = calloc(1, sizeof *picture + 2 * pixels);
    if (!picture) {
        complain("out of memory");
        return NULL;
    }
    *picture = layout;
    picture->canvas.RasterBits = (GifByteType *)(picture + 1);
    picture->shown = memset(picture->canvas.RasterBits + pixels, UNCHANGED, pixels);
    draw_words(picture, trace, legend_top);
    if (start_gif(picture, file))
        return picture;
    picture_finish(picture);
    return NULL;
}

void picture_paint(Picture *picture, int func, long column, long row, Colour colour)
{
    int cell = picture->cell, side = cell > 3 ? cell - 1 : cell;
    GifDrawRectangle(&picture->canvas, picture->left[func] + (int)column * cell, picture->top[func] + (int)row * cell,
                     side, side, (int)colour);
}

/* The box around the pixels that have changed, or one pixel. */
static GifImageDesc changed_part(const Picture *picture)
{
    GifImageDesc all = picture->canvas.ImageDesc;
    int left = all.Width - 1, top = all.Height - 1, right = 0, bottom = 0;
    for (int y = 0, at = 0; y < all.Height; y++) {
        for (int x = 0; x < all.Width; x++, at++) {
            if (picture->canvas.RasterBits[at] == picture->shown[at])
                continue;
            left = x < left ? x : left;
            top = y < top ? y : top;
            right = larger(right, x);
            bottom = y;
        }
    }
    return (GifImageDesc){
        .Left = left, .Top = top, .Width = larger(right - left + 1, 1), .Height = larger(bottom - top + 1, 1)};
}

bool picture_add_frame(Picture *picture, int centiseconds)
{
    GifFileType *gif = picture->gif;
    GifImageDesc part = changed_part(picture);
    GraphicsControlBlock control = {DISPOSE_DO_NOT, false, centiseconds, UNCHANGED};
    GifByteType block[4];
    bool fine = EGifPutExtension(gif, GRAPHICS_EXT_FUNC_CODE, (int)EGifGCBToExtension(&control, block), block) &&
                EGifPutImageDesc(gif, part.Left, part.Top, part.Width, part.Height, false, NULL);
    for (int y = part.Top; fine && y < part.Top + part.Height; y++) {
        int start = y * picture->canvas.ImageDesc.Width + part.Left;
        GifByteType *now = picture->canvas.RasterBits + start, *row = picture->shown + start;
        for (int x = 0; x < part.Width; x++)
            row[x] = row[x] == now[x] ? UNCHANGED : now[x];
        fine = EGifPutLine(gif, row, part.Width);
        memcpy(row, now, (size_t)part.Width);
    }
    return fine || refuse(gif->Error);
}

bool picture_finish(Picture *picture)
{
    int error = 0;
    bool fine = !picture->gif || EGifCloseFile(picture->gif, &error) || refuse(error);
    free(picture);
    return fine;
}
