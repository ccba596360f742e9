/* What the gallery's programs share. Each defines `app`, and main.c does the rest.
 *
 * The functions here end the program with a message when they fail, and main.c frees the buffers that they give. */
#ifndef WEFT_APPS_GALLERY_APP_H
#define WEFT_APPS_GALLERY_APP_H

#include <weft/weft.h>

enum { MAX_INPUTS = 3 };

typedef struct App {
    const char *name;
    const char *files[MAX_INPUTS]; /* what the usage line calls each input */
    const char *help;
    wf_buffer *(*apply)(wf_buffer *const *inputs); /* gives what is saved */
} App;

extern const App app;

/* main.c: the command line, and the pipeline that it is for. */

_Noreturn void fail(const char *format, ...) WF_PRINTF(1, 2);

/* The value of NAME=VALUE on the command line, which must lie from low to high, or else the default. */
double setting(const char *name, double fallback, double low, double high);

/* Refuses a value outside that range for one of the pipeline's Params. */
void limit_param(const char *name, double low, double high);

bool on_gpu(void);
bool saves_array(void);

/* Reads the app's schedule for the target from apps/pipelines: .gpu.weft, or .tuned.weft if it has one, or .cpu.weft.
 */
void read_schedule(wf_context *wf);

/* Compiles the context's output as the app's pipeline, and frees the context. */
void compile(wf_context *wf);

/* The same for the app's algorithm and schedule in apps/pipelines. */
void compile_text(void);

/* Runs it on those inputs, with Params from the command line. Gives the output back. */
#define run(out, ...) run_array(out, (wf_buffer *const[MAX_INPUTS]){__VA_ARGS__})
wf_buffer *run_array(wf_buffer *out, wf_buffer *const *inputs);

/* Takes over what a wf_buffer_ or wf_image_ function returned. */
wf_buffer *keep(wf_buffer *buffer);

/* pictures.c: between a user's picture and the form that a pipeline wants. */

int width_of(const wf_buffer *buffer);
int height_of(const wf_buffer *buffer);

/* A picture as (x, y, c), with its 1 to 4 channels in that type; and as exactly red, green and blue. */
wf_buffer *channels_of(const wf_buffer *picture, wf_type type);
wf_buffer *rgb_of(const wf_buffer *picture, wf_type type);

/* Runs the pipeline from (x, y, c) to the same, on a picture's red, green and blue. Grey stays grey and alpha stays as
 * it is. The result has the picture's type, unless the pipeline works in u8. */
wf_buffer *filter_rgb(const wf_buffer *picture, wf_type type);

/* The same for a pipeline from (x, y) to (x, y), on each colour by itself. With a margin, the pipeline reads
 * the box from (x, y) to (x + 2 * margin, y + 2 * margin), and its result belongs at the middle of that box. */
wf_buffer *filter_planes(const wf_buffer *picture, wf_type type, int margin);

/* An (x, y, c) picture with its edges repeated, so that it starts at (-margin, -margin). */
wf_buffer *with_margin(const wf_buffer *picture, int margin);

/* Fills `out` by a small pipeline for the CPU. Its text, formatted as printf does, reads src(x, y, c) and defines
 * `out`. */
wf_buffer *derive(wf_buffer *out, const wf_buffer *src, const char *format, ...) WF_PRINTF(3, 4);

#endif
