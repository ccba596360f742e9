/* Bandwidth against size, as SVG: a line for each kernel, through the geometric means over containers and types. */
#include "bench.h"

#include <math.h>
#include <stdlib.h>

enum {
    WIDTH = 720,
    HEIGHT = 380,
    LEFT = 64,
    RIGHT = 680,
    TOP = 40,
    BOTTOM = 330,
    KERNEL_AXIS = 0,
    SIZE_AXIS_NUMBER = 3
};

static const char *const colours[] = {"#0072b2", "#d55e00", "#009e73"};

typedef struct Plot {
    FILE *file;
    const Case *cases;
    int count, sizes;
    const char *const *size_names;
    double ceiling;
} Plot;

/* 0 if no such case ran. */
static double mean_bandwidth(const Plot *plot, const char *kernel, int size)
{
    double logarithms = 0;
    int found = 0;
    for (const Case *chosen = plot->cases; chosen < plot->cases + plot->count; chosen++)
        if (has_tag(chosen, "kernel", kernel) && has_tag(chosen, "size", plot->size_names[size])) {
            logarithms += log(gigabytes_a_second(chosen));
            found++;
        }
    return found ? exp(logarithms / found) : 0;
}

static double across(const Plot *plot, int size)
{
    return LEFT + (double)(RIGHT - LEFT) * size / (plot->sizes - 1);
}

static double up(const Plot *plot, double bandwidth)
{
    return BOTTOM - (BOTTOM - TOP) * bandwidth / plot->ceiling;
}

static void draw_axes(Plot *plot, double highest)
{
    double step = pow(10, floor(log10(highest)));
    step /= highest < 2 * step ? 4 : highest < 5 * step ? 2 : 1;
    int lines = (int)ceil(highest / step);
    plot->ceiling = lines * step;
    for (int i = 0; i <= lines; i++)
        fprintf(plot->file, "<path d='M%d %.1fH%d' stroke='#ddd'/><text x='%d' y='%.1f' text-anchor='end'>%g</text>\n",
                LEFT, up(plot, i * step), RIGHT, LEFT - 8, up(plot, i * step) + 4, i * step);
    for (int size = 0; size < plot->sizes; size++)
        fprintf(plot->file, "<text x='%.1f' y='%d' text-anchor='middle'>%s</text>\n", across(plot, size), BOTTOM + 20,
                plot->size_names[size]);
    fprintf(plot->file,
            "<text x='%d' y='%d'>GB/s</text><text x='%d' y='%d' text-anchor='middle'>Bytes in all arrays</text>\n",
            LEFT - 36, TOP - 16, (LEFT + RIGHT) / 2, HEIGHT - 10);
}

static void draw_line(const Plot *plot, const char *kernel, int number)
{
    fprintf(plot->file,
            "<g fill='%s'><text x='%d' y='%d'>%s</text><polyline fill='none' stroke='%s' stroke-width='2' points='",
            colours[number], RIGHT - 170 + 60 * number, TOP - 16, kernel, colours[number]);
    for (int pass = 0; pass < 2; pass++) {
        for (int size = 0; size < plot->sizes; size++) {
            double bandwidth = mean_bandwidth(plot, kernel, size);
            if (bandwidth > 0)
                fprintf(plot->file, pass ? "<circle cx='%.1f' cy='%.1f' r='3'/>" : "%.1f,%.1f ", across(plot, size),
                        up(plot, bandwidth));
        }
        fputs(pass ? "</g>\n" : "'/>", plot->file);
    }
}

bool write_plot(const char *path, const Case *cases, int count)
{
    const char *const *kernels = cases->plan->axes[KERNEL_AXIS].values;
    char *text = NULL;
    size_t size = 0;
    Plot plot = {open_memstream(&text, &size), cases, count, .size_names = cases->plan->axes[SIZE_AXIS_NUMBER].values};
    if (!plot.file)
        return false;
    double highest = 0;
    for (; plot.size_names[plot.sizes]; plot.sizes++)
        for (int k = 0; kernels[k]; k++)
            highest = fmax(highest, mean_bandwidth(&plot, kernels[k], plot.sizes));
    fprintf(plot.file,
            "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' font-family='sans-serif' font-size='13'>\n"
            "<rect width='100%%' height='100%%' fill='white'/>\n",
            WIDTH, HEIGHT);
    draw_axes(&plot, highest);
    for (int k = 0; kernels[k]; k++)
        draw_line(&plot, kernels[k], k);
    fputs("</svg>\n", plot.file);
    bool is_written = !ferror(plot.file);
    is_written = fclose(plot.file) == 0 && is_written && wf_file_save(text, size, path) == WF_OK;
    free(text);
    return is_written;
}
