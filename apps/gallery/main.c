/* The command line of each of the gallery's programs. */
#include "../stopwatch.h"
#include "app.h"

#include <float.h>
#include <getopt.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_KEPT = 64, MAX_SETTINGS = 16, MAX_ARGUMENTS = 8, BAD_USAGE = 2 };

typedef struct Setting {
    const char *name;
    double value;
    bool used;
} Setting;

static struct {
    const char *target, *files[MAX_INPUTS + 1];
    int file_count, setting_count, kept_count;
    Setting settings[MAX_SETTINGS];
    wf_buffer *kept[MAX_KEPT];
    wf_pipeline *pipeline;
    double compile_ms, run_ms;
} job = {.target = "host"};

void fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "%s: ", app.name);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    exit(1);
}

static void check(bool succeeded)
{
    if (!succeeded)
        fail("%s", wf_last_error());
}

wf_buffer *keep(wf_buffer *buffer)
{
    check(buffer);
    if (job.kept_count == MAX_KEPT)
        fail("more than %d buffers", MAX_KEPT);
    return job.kept[job.kept_count++] = buffer;
}

static Setting *find_setting(const char *name)
{
    for (int i = 0; i < job.setting_count; i++)
        if (strcmp(job.settings[i].name, name) == 0)
            return &job.settings[i];
    return NULL;
}

double setting(const char *name, double fallback, double low, double high)
{
    Setting *given = find_setting(name);
    if (!given)
        return fallback;
    if (!(given->value >= low && given->value <= high))
        fail("%s must be from %g to %g, not %g", name, low, high, given->value);
    given->used = true;
    return given->value;
}

void limit_param(const char *name, double low, double high)
{
    setting(name, low, low, high);
}

bool on_gpu(void)
{
    return strstr(job.target, "cuda") || strstr(job.target, "opencl");
}

bool saves_array(void)
{
    return wf_image_format_of(job.files[job.file_count - 1]) == WF_IMAGE_NPY;
}

static const char *path_of(const char *ending)
{
    static char path[sizeof PIPELINE_FOLDER + 64];
    snprintf(path, sizeof path, "%s/%s%s", PIPELINE_FOLDER, app.name, ending);
    return path;
}

void read_schedule(wf_context *wf)
{
    const char *for_cpu = access(path_of(".tuned.weft"), F_OK) == 0 ? ".tuned.weft" : ".cpu.weft";
    wf_parse_file(wf, path_of(on_gpu() ? ".gpu.weft" : for_cpu));
}

void compile(wf_context *wf)
{
    double start = now_ms();
    job.pipeline = wf_compile_array(wf, job.target, NULL, 0);
    job.compile_ms += now_ms() - start;
    wf_context_free(wf);
    check(job.pipeline);
}

void compile_text(void)
{
    wf_context *wf = wf_context_new();
    wf_parse_file(wf, path_of(".weft"));
    read_schedule(wf);
    compile(wf);
}

static void refuse_unused_settings(void)
{
    for (int i = 0; i < job.setting_count; i++)
        if (!job.settings[i].used)
            fail("there is no setting named %s; --help lists them", job.settings[i].name);
}

wf_buffer *run_array(wf_buffer *out, wf_buffer *const *inputs)
{
    wf_argument arguments[MAX_ARGUMENTS];
    int count = 0;
    for (const wf_parameter *it; count < MAX_ARGUMENTS && (it = wf_pipeline_parameter(job.pipeline, count)); count++) {
        if (it->kind != WF_PARAMETER_SCALAR)
            arguments[count] = wf_argument_buffer(it->kind == WF_PARAMETER_INPUT ? *inputs++ : out);
        else if (find_setting(it->name))
            arguments[count] = wf_argument_float(setting(it->name, 0, -FLT_MAX, FLT_MAX));
        else
            arguments[count] = wf_argument_default();
    }
    refuse_unused_settings();

    double start = now_ms();
    check(wf_prepare_array(job.pipeline, arguments, count) == WF_OK);
    double prepared = now_ms();
    check(wf_run_array(job.pipeline, arguments, count) == WF_OK);
    wf_buffer_const_data(out); /* waits for a GPU, and fetches the result */
    job.compile_ms += prepared - start;
    job.run_ms += now_ms() - prepared;
    return out;
}

static int input_count(void)
{
    int count = 0;
    while (count < MAX_INPUTS && app.files[count])
        count++;
    return count;
}

static _Noreturn void exit_with_usage(int status)
{
    FILE *stream = status == 0 ? stdout : stderr;
    fprintf(stream, "usage: %s", app.name);
    for (int i = 0; i < input_count(); i++)
        fprintf(stream, " %s", app.files[i]);
    fprintf(stream, " OUT [NAME=VALUE]... [--target host|cuda|opencl]\n\n%s\n", app.help);
    exit(status);
}

/* A word is a setting if it has the form NAME=VALUE and does not end as a picture's path does. */
static void read_word(char *word)
{
    char *equals = strchr(word, '='), *end;
    bool is_file = !equals || wf_image_format_of(word) != WF_IMAGE_UNKNOWN;
    if (is_file ? job.file_count > input_count() : job.setting_count == MAX_SETTINGS)
        exit_with_usage(BAD_USAGE);
    if (is_file) {
        job.files[job.file_count++] = word;
        return;
    }
    *equals = '\0';
    double value = strtod(equals + 1, &end);
    if (end == equals + 1 || *end != '\0')
        fail("%s must be a number, not '%s'", word, equals + 1);
    if (find_setting(word))
        fail("%s is given twice", word);
    job.settings[job.setting_count++] = (Setting){.name = word, .value = value};
}

static void read_command_line(int argc, char **argv)
{
    static const struct option options[] = {
        {"target", required_argument, NULL, 't'}, {"help", no_argument, NULL, 'h'}, {0}};
    for (int option; (option = getopt_long(argc, argv, "h", options, NULL)) != -1;) {
        if (option != 't')
            exit_with_usage(option == 'h' ? 0 : BAD_USAGE);
        job.target = optarg;
    }
    for (int i = optind; i < argc; i++)
        read_word(argv[i]);
    if (job.file_count != input_count() + 1)
        exit_with_usage(BAD_USAGE);
}

int main(int argc, char **argv)
{
    read_command_line(argc, argv);
    wf_buffer *inputs[MAX_INPUTS] = {0};
    for (int i = 0; i < input_count(); i++)
        inputs[i] = keep(wf_image_load(job.files[i]));

    const char *path = job.files[job.file_count - 1];
    check(wf_image_save(app.apply(inputs), path) == WF_OK);
    printf("compiled in %.0f ms, ran once in %.1f ms, wrote %s\n", job.compile_ms, job.run_ms, path);

    while (job.kept_count > 0)
        wf_buffer_free(job.kept[--job.kept_count]);
    wf_pipeline_free(job.pipeline);
    return 0;
}
