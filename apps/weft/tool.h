/* The `weft` tool. */
#ifndef WEFT_APPS_TOOL_H
#define WEFT_APPS_TOOL_H

#include <weft/weft.h>

/* The tool's exit statuses, which most of its functions return after printing the cause. */
typedef enum Outcome { SUCCESS, REFUSAL, BAD_USAGE } Outcome;

typedef enum Command {
    COMMAND_RUN,
    COMMAND_BENCH,
    COMMAND_SHOW,
    COMMAND_SCHEDULE,
    COMMAND_COMPILE,
    COMMAND_HELP,
    COMMAND_VERSION
} Command;

typedef enum Layout { LAYOUT_UNSAID, LAYOUT_PLANAR, LAYOUT_PACKED } Layout;

typedef struct Words {
    const char **items;
    int count;
} Words;

typedef struct Numbers {
    int32_t items[WF_MAX_RANK];
    int count;
} Numbers;

typedef struct Options {
    const char *command_name;
    Command command;
    Words files, bindings, outputs; /* a binding is NAME=VALUE */
    Numbers size, min;
    Layout layout;
    const char *target; /* null for the default */
    char *own_target;
    const char *name, *library, *emit, *variants;
    size_t memory; /* 0 for no limit */
    double seconds, tune_seconds;
    bool automatic, json, no_cache, no_metadata, profile, has_listing, html;
    wf_listing listing; /* unless it is the page */
    const char *pass;   /* of --ir=PASS */
} Options;

/* Free the options whatever the outcome. */
Outcome parse_options(Options *options, int argc, char **argv);
void free_options(Options *options);
void print_help(void);

/* A compiled pipeline, and the arguments that the options give it. */
typedef struct Call {
    const Options *options;
    wf_pipeline *pipeline;
    wf_argument *arguments;
    wf_buffer **buffers; /* null for a scalar */
    wf_region *regions;
    int count, first_output;

    /* Null unless arrays stay in their files, which then have no buffers. */
    wf_file_argument *files;
} Call;

/* Gives a context with the options' files, scheduled if --auto asks for that. Free it whatever the outcome. */
Outcome read_files(wf_context **context, const Options *options);

/* Compiles the context's pipeline, or takes it from the options' library. */
Outcome get_pipeline(Call *call, wf_context *context);
Outcome load_pipeline(Call *call);

/* Loads the inputs and makes the outputs. */
Outcome bind_arguments(Call *call);

/* The same, but .npy inputs and the outputs stay in their files. */
Outcome bind_files(Call *call);
Outcome run_in_tiles(const Call *call);

/* Whether --layout puts that parameter's channels innermost, if it is an array. */
bool is_packed(const Options *options, const wf_pipeline *pipeline, int index);

/* Whether the parameter has three Vars, and that one is c. */
bool has_channels_at(const wf_pipeline *pipeline, int index, int dimension);

/* Turns the extents of an input's array of three dimensions into the input's, or refuses an array that is in doubt. */
Outcome lay_out_array(const Options *options, const wf_pipeline *pipeline, int index, const char *path,
                      int32_t *extent);

/* A view of (c, x, y) as (x, y, c), and the other way round; or null. */
wf_buffer *view_channels_last(const wf_buffer *pixels);
wf_buffer *view_channels_first(const wf_buffer *picture);

/* The call cannot run after this. */
Outcome save_outputs(const Call *call);
void free_call(Call *call);

/* Each takes a context that holds the options' files. */
Outcome run(const Options *options, wf_context *context);
Outcome bench(const Options *options, wf_context *context);
Outcome show(const Options *options, wf_context *context);
Outcome compile(const Options *options, wf_context *context);
Outcome schedule(const Options *options, wf_context *context);

/* Completes the context's schedule, for the sizes that the options give. */
Outcome schedule_automatically(const Options *options, wf_context *context);

Outcome complain(Outcome outcome, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Prints the library's last error, with the source line if it has a place in one of the files. */
Outcome report_last_error(const Options *options);

/* After a refused run: says where the outputs' size came from, if that may be the cause. */
void note_default_size(const Call *call);

/* Says so if a saved picture is black or white because its values suit another type. */
void note_lost_picture(const wf_buffer *image, const char *path);

#endif
