/* From the command line's words to a pipeline's arguments. */
#include "tool.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const wf_parameter *parameter_at(const Call *call, int index)
{
    return wf_pipeline_parameter(call->pipeline, index);
}

/* The VALUE of NAME=VALUE, or null if the binding has another name. */
static const char *value_for(const char *binding, const char *name)
{
    size_t length = strlen(name);
    return strncmp(binding, name, length) == 0 && binding[length] == '=' ? binding + length + 1 : NULL;
}

static const char *find_value(Words bindings, const char *name)
{
    const char *value = NULL;
    for (int i = 0; !value && i < bindings.count; i++)
        value = value_for(bindings.items[i], name);
    return value;
}

static Outcome check_binding(const Call *call, const char *binding)
{
    for (int i = 0; i < call->first_output; i++)
        if (value_for(binding, parameter_at(call, i)->name))
            return SUCCESS;
    char names[512] = "none";
    for (int i = 0, length = 0; i < call->first_output && length < (int)sizeof names; i++)
        length +=
            snprintf(names + length, sizeof names - (size_t)length, "%s%s", i ? ", " : "", parameter_at(call, i)->name);
    return complain(REFUSAL, "the pipeline has no input or Param named %.*s; it has %s", (int)strcspn(binding, "="),
                    binding, names);
}

static bool parse_integer(wf_argument *argument, const char *text)
{
    char *end;
    int base = strpbrk(text, "xX") ? 16 : 10;
    errno = 0;
    *argument =
        strchr(text, '-') ? wf_argument_int(strtoll(text, &end, base)) : wf_argument_uint(strtoull(text, &end, base));
    return end != text && *end == '\0' && errno == 0;
}

static bool parse_float(wf_argument *argument, const char *text)
{
    char *end;
    errno = 0;
    double value = strtod(text, &end);
    *argument = wf_argument_float(value);
    return end != text && (*end == '\0' || strcmp(end, "f") == 0) && !(errno == ERANGE && isinf(value));
}

static Outcome bind_scalar(wf_argument *argument, const wf_parameter *param, const char *text)
{
    if (!text) {
        *argument = wf_argument_default();
        return param->has_default
                   ? SUCCESS
                   : complain(REFUSAL, "Param %s has no default; give it as %s=VALUE", param->name, param->name);
    }
    if (param->type == WF_BOOL && (strcmp(text, "true") == 0 || strcmp(text, "false") == 0)) {
        *argument = wf_argument_int(*text == 't');
        return SUCCESS;
    }
    bool is_float = param->type == WF_F16 || param->type == WF_F32 || param->type == WF_F64;
    if (is_float ? parse_float(argument, text) : parse_integer(argument, text))
        return SUCCESS;
    return complain(REFUSAL, "Param %s is %s, and '%s' is no value of that type", param->name,
                    wf_type_name(param->type), text);
}

static bool replace(wf_buffer **buffer, wf_buffer *replacement)
{
    wf_buffer_free(*buffer);
    *buffer = replacement;
    return replacement != NULL;
}

static Outcome fit_picture(const Call *call, wf_buffer **picture, const wf_parameter *input, const char *path)
{
    int channels = wf_buffer_extent(*picture, 2);
    if (input->rank != 3 && (input->rank != 2 || channels != 1))
        return complain(REFUSAL,
                        "input %s has %d dimensions, but %s is (x, y, c) with %d channel%s; declare %s(x, y, c)",
                        input->name, input->rank, path, channels, channels == 1 ? "" : "s", input->name);
    if (input->rank == 2 && !replace(picture, wf_buffer_slice(*picture, 2, 0)))
        return report_last_error(call->options);
    if (wf_buffer_type(*picture) != input->type && !replace(picture, wf_image_convert(*picture, input->type)))
        return report_last_error(call->options);
    return SUCCESS;
}

static wf_npy_info shape_of(const wf_buffer *buffer)
{
    wf_npy_info shape = {.type = wf_buffer_type(buffer), .rank = wf_buffer_rank(buffer)};
    for (int d = 0; d < shape.rank; d++)
        shape.region.extent[d] = wf_buffer_extent(buffer, d);
    return shape;
}

/* It is loaded unless it stays in its file. */
static Outcome bind_array(Call *call, int index, const char *path)
{
    const wf_parameter *input = parameter_at(call, index);
    wf_buffer **buffer = &call->buffers[index];
    *buffer = call->files ? NULL : wf_image_load(path);
    wf_npy_info array = shape_of(*buffer);
    if (call->files ? wf_npy_describe(path, &array) != WF_OK : !*buffer)
        return complain(REFUSAL, "input %s: %s", input->name, wf_last_error());
    if (array.type != input->type || array.rank != input->rank)
        return complain(REFUSAL, "input %s is %s with %d dimensions, but %s holds %s with %d", input->name,
                        wf_type_name(input->type), input->rank, path, wf_type_name(array.type), array.rank);
    if (array.rank == 3 && lay_out_array(call->options, call->pipeline, index, path, array.region.extent) != SUCCESS)
        return REFUSAL;
    call->regions[index] = array.region;
    bool packed = is_packed(call->options, call->pipeline, index);
    if (call->files)
        call->files[index] = (wf_file_argument){.path = path, .is_packed = packed};
    else if (packed && !replace(buffer, view_channels_last(*buffer)))
        return report_last_error(call->options);
    return SUCCESS;
}

static Outcome bind_picture(Call *call, int index, const char *path)
{
    const wf_parameter *input = parameter_at(call, index);
    wf_buffer **buffer = &call->buffers[index];
    if (has_channels_at(call->pipeline, index, 0))
        return complain(
            REFUSAL,
            "input %s has its channels first, but the picture %s is (x, y, c); declare %s(x, y, c), or give "
            "an array of the shape (height, width, channels)",
            input->name, path, input->name);
    *buffer = wf_image_load(path);
    if (!*buffer)
        return complain(REFUSAL, "input %s: %s", input->name, wf_last_error());
    call->regions[index] = shape_of(*buffer).region;
    return fit_picture(call, buffer, input, path);
}

/* Outputs of lower rank take the first of the figures, so the highest rank says how many there must be. */
static Outcome check_figures(const Call *call, const char *option, Numbers figures)
{
    const wf_parameter *highest = parameter_at(call, call->first_output);
    for (int i = call->first_output; i < call->count; i++)
        if (parameter_at(call, i)->rank > highest->rank)
            highest = parameter_at(call, i);
    if (figures.count == 0 || figures.count == highest->rank || highest->rank == 0)
        return SUCCESS;
    return complain(REFUSAL, "output %s has %d dimensions, but %s gives %d", highest->name, highest->rank, option,
                    figures.count);
}

static Outcome bind_input(Call *call, int index)
{
    const wf_parameter *parameter = parameter_at(call, index);
    const char *value = find_value(call->options->bindings, parameter->name);
    if (parameter->kind == WF_PARAMETER_SCALAR)
        return bind_scalar(&call->arguments[index], parameter, value);
    if (!value || !*value)
        return complain(REFUSAL, "input %s has no file; give it as %s=FILE", parameter->name, parameter->name);
    Outcome outcome = (wf_image_format_of(value) == WF_IMAGE_NPY ? bind_array : bind_picture)(call, index, value);
    call->arguments[index] = wf_argument_buffer(call->buffers[index]);
    return outcome;
}

static wf_buffer *new_packed(wf_type type, const wf_region *region)
{
    const int32_t *min = region->min, *extent = region->extent;
    wf_buffer *pixels =
        wf_buffer_new_region(type, 3, &(wf_region){{min[2], min[0], min[1]}, {extent[2], extent[0], extent[1]}});
    wf_buffer *picture = pixels ? view_channels_last(pixels) : NULL;
    wf_buffer_free(pixels);
    return picture;
}

static Outcome bind_output(Call *call, int index)
{
    const Options *options = call->options;
    const wf_parameter *output = parameter_at(call, index);
    wf_region *region = &call->regions[index];
    memcpy(region->extent, options->size.items, sizeof region->extent);
    if (options->size.count == 0 && wf_pipeline_default_region(call->pipeline, index, call->regions, region) != WF_OK)
        return complain(REFUSAL, "%s; give the extents with --size", wf_last_error());
    memcpy(region->min, options->min.items, sizeof region->min);
    bool packed = is_packed(options, call->pipeline, index);
    if (call->files) {
        const char *path = options->outputs.items[index - call->first_output];
        call->files[index] = (wf_file_argument){path, region, .is_packed = packed};
        return SUCCESS;
    }
    call->buffers[index] =
        packed ? new_packed(output->type, region) : wf_buffer_new_region(output->type, output->rank, region);
    call->arguments[index] = wf_argument_buffer(call->buffers[index]);
    return call->buffers[index] ? SUCCESS : complain(REFUSAL, "output %s: %s", output->name, wf_last_error());
}

static Outcome check_words(const Call *call)
{
    const Options *options = call->options;
    int output_count = call->count - call->first_output;
    if (options->outputs.count > 0 && options->outputs.count != output_count)
        return complain(REFUSAL, "the pipeline needs %d -o, one for each output and each element of a tuple, not %d",
                        output_count, options->outputs.count);
    Outcome outcome = check_figures(call, "--size", options->size);
    if (outcome == SUCCESS)
        outcome = check_figures(call, "--min", options->min);
    for (int i = 0; i < options->bindings.count && outcome == SUCCESS; i++)
        outcome = check_binding(call, options->bindings.items[i]);
    return outcome;
}

Outcome bind_arguments(Call *call)
{
    call->count = wf_pipeline_parameter_count(call->pipeline);
    while (parameter_at(call, call->first_output)->kind != WF_PARAMETER_OUTPUT)
        call->first_output++;
    call->arguments = calloc((size_t)call->count, sizeof *call->arguments);
    call->buffers = calloc((size_t)call->count, sizeof *call->buffers);
    call->regions = calloc((size_t)call->count, sizeof *call->regions);
    if (!call->arguments || !call->buffers || !call->regions)
        return complain(REFUSAL, "out of memory");
    Outcome outcome = check_words(call);
    for (int i = 0; i < call->first_output && outcome == SUCCESS; i++)
        outcome = bind_input(call, i);
    for (int i = call->first_output; i < call->count && outcome == SUCCESS; i++)
        outcome = bind_output(call, i);
    return outcome;
}

Outcome bind_files(Call *call)
{
    call->files = calloc((size_t)wf_pipeline_parameter_count(call->pipeline), sizeof *call->files);
    if (!call->files)
        return complain(REFUSAL, "out of memory");
    Outcome outcome = bind_arguments(call);
    for (int i = 0; call->arguments && i < call->first_output; i++)
        call->files[i].value = call->arguments[i];
    return outcome;
}

static bool ready_for_file(const Call *call, int index, const char *path)
{
    wf_buffer **output = &call->buffers[index];
    if (wf_image_format_of(path) != WF_IMAGE_NPY)
        return !call->options->no_metadata || wf_image_set_metadata(*output, NULL) == WF_OK;
    return !is_packed(call->options, call->pipeline, index) || replace(output, view_channels_first(*output));
}

Outcome save_outputs(const Call *call)
{
    Words paths = call->options->outputs;
    for (int i = 0; i < paths.count; i++)
        if (!ready_for_file(call, call->first_output + i, paths.items[i]))
            return report_last_error(call->options);
    const wf_buffer *const *outputs = (const wf_buffer *const *)call->buffers + call->first_output;
    if (wf_image_save_all(outputs, paths.items, paths.count) != WF_OK)
        return report_last_error(call->options);
    for (int i = 0; i < paths.count; i++)
        note_lost_picture(outputs[i], paths.items[i]);
    return SUCCESS;
}

void free_call(Call *call)
{
    for (int i = 0; call->buffers && i < call->count; i++)
        wf_buffer_free(call->buffers[i]);
    free(call->buffers);
    free(call->regions);
    free(call->arguments);
    free(call->files);
    wf_pipeline_free(call->pipeline);
}
