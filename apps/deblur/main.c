/* Undoes a Gaussian blur of known size, or makes one to undo. */
#include "../stopwatch.h"
#include "descent.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <weft/image.h>

enum { USUAL_STEPS = 200, MOST_STEPS = 100000, LARGEST_SIGMA = 20 };

/* The number that the whole word spells, or 0 unless that is above 0 and at most the limit. */
static double positive(const char *word, double limit)
{
    char *end = NULL;
    double value = strtod(word, &end);
    return !*end && value > 0 && value <= limit ? value : 0;
}

/* With no steps, it blurs. */
static wf_status process(const char *from, const char *to, double sigma, int steps)
{
    wf_buffer *loaded = wf_image_load(from), *picture = loaded ? wf_image_convert(loaded, WF_F32) : NULL;
    double start = now_ms();
    wf_buffer *result = !picture ? NULL : steps ? deblur(picture, sigma, steps) : blur(picture, sigma);
    double time = now_ms() - start;
    wf_buffer *stored = result ? wf_image_convert(result, wf_buffer_type(loaded)) : NULL;
    wf_status status = stored ? wf_image_save(stored, to) : wf_last_status();
    if (status == WF_OK && steps)
        printf("%d steps on %d x %d pixels took %.0f ms, with compiling\n", steps, wf_buffer_extent(picture, 0),
               wf_buffer_extent(picture, 1), time);
    wf_buffer_free(stored);
    wf_buffer_free(result);
    wf_buffer_free(picture);
    wf_buffer_free(loaded);
    return status;
}

int main(int argc, char **argv)
{
    bool blurs = argc > 1 && strcmp(argv[1], "--blur") == 0;
    char **words = argv + 1 + blurs;
    int count = argc - 1 - blurs;
    double sigma = count == 3 || (count == 4 && !blurs) ? positive(words[2], LARGEST_SIGMA) : 0;
    int steps = count == 4 ? (int)positive(words[3], MOST_STEPS) : USUAL_STEPS;
    if (sigma == 0 || !steps) {
        fprintf(stderr,
                "usage: %s PICTURE OUT SIGMA [STEPS]   undoes a Gaussian blur; SIGMA is up to %d pixels\n"
                "       %s --blur PICTURE OUT SIGMA    makes one\n",
                argv[0], LARGEST_SIGMA, argv[0]);
        return 2;
    }
    if (process(words[0], words[1], sigma, blurs ? 0 : steps) == WF_OK)
        return 0;
    fprintf(stderr, "deblur: %s\n", wf_last_error());
    return 1;
}
