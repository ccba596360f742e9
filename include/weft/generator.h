/* Generators: programs that build pipelines and write them to files. libweft-generator supplies their main.
 *
 *     WF_GENERATOR(brighten, wf, options)
 *     {
 *         int lift = (int)wf_option_int(options, "lift", 10, 0, 255);
 *         wf_parsef(wf, "input src(x, y): u8; out(x, y) = saturating_add(src(x, y), %d); output out;", lift);
 *     }
 *
 * A body that writes no schedule can end by calling wf_autoschedule, with wf_options_target and its estimates. */
#ifndef WEFT_GENERATOR_H
#define WEFT_GENERATOR_H

#include <weft/weft.h>

/* The NAME=VALUE words of a generator's command line. */
typedef struct wf_options wf_options;

/* Defines a generator and registers it. The body describes a pipeline in the context, and names its outputs with
 * wf_output or an `output` statement. */
#define WF_GENERATOR(name, context, options)                                \
    static void wf_generate_##name(wf_context *, wf_options *);             \
    __attribute__((constructor)) static void wf_register_##name(void)       \
    {                                                                       \
        static wf_generator_ generator = {#name, wf_generate_##name, NULL}; \
        wf_generator_register_(&generator);                                 \
    }                                                                       \
    static void wf_generate_##name(wf_context *context, __attribute__((unused)) wf_options *options)

/* Each declares an option and returns its value, or the fallback if none was given. A value of the wrong kind also
 * gives the fallback, and the program then ends with an error, as it does for an option that nothing declared. */
WF_API bool wf_option_bool(wf_options *options, const char *name, bool fallback);
WF_API int64_t wf_option_int(wf_options *options, const char *name, int64_t fallback, int64_t least, int64_t most);
WF_API double wf_option_float(wf_options *options, const char *name, double fallback);
WF_API wf_type wf_option_type(wf_options *options, const char *name, wf_type fallback);
WF_API const char *wf_option_string(wf_options *options, const char *name, const char *fallback);

/* The value is one of the words, and the result is its index. The first is the fallback. */
WF_API int wf_option_choice(wf_options *options, const char *name, const char *const *words, int count);

/* What --target said, or "host". */
WF_API const char *wf_options_target(const wf_options *options);

/* What the supplied main calls, for a program with a main of its own. It prints errors, and returns 0 for success, 1
 * for a refusal and 2 for bad usage. */
WF_API int wf_generator_main(int argc, char **argv);

/* The rest is private. */

typedef struct wf_generator_ {
    const char *name;
    void (*generate)(wf_context *context, wf_options *options);
    struct wf_generator_ *next;
} wf_generator_;

WF_API void wf_generator_register_(wf_generator_ *generator);

#endif
