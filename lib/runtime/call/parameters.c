/* What a pipeline says of its parameters. */
#include "runtime/call.h"
#include "runtime/error.h"

static const wf_rt_parameter *parameter_at(const wf_pipeline *pipeline, int index)
{
    bool exists = index >= 0 && index < wf_pipeline_parameter_count(pipeline);
    return exists ? &((const wf_rt_pipeline *)pipeline)->parameters[index] : NULL;
}

/* The parameters of an object for another version of the runtime have another size. */
int wf_pipeline_parameter_count(const wf_pipeline *pipeline)
{
    const wf_rt_pipeline *start = (const wf_rt_pipeline *)pipeline;
    return start && start->abi_version == WF_RT_ABI_VERSION ? start->count : 0;
}

const wf_parameter *wf_pipeline_parameter(const wf_pipeline *pipeline, int index)
{
    const wf_rt_parameter *parameter = parameter_at(pipeline, index);
    return parameter ? &parameter->about : NULL;
}

const char *wf_pipeline_var_name(const wf_pipeline *pipeline, int index, int dimension)
{
    const wf_rt_parameter *parameter = parameter_at(pipeline, index);
    return parameter && dimension >= 0 && dimension < parameter->about.rank ? parameter->vars[dimension] : NULL;
}

static wf_status check_axis(const wf_pipeline *pipeline, const wf_rt_parameter *output, int d, const wf_region *inputs,
                            int first)
{
    const char *name = output->about.name, *var = output->vars[d];
    wf_rt_axis axis = output->axes[d];
    if (axis.input < 0)
        return wf_rt_set_error(WF_ERROR_ARGUMENT, "%s of output %s runs along no dimension of an input", var, name);
    const wf_rt_parameter *input = parameter_at(pipeline, axis.input);
    int32_t extent = inputs[axis.input].extent[axis.dimension];
    if (extent == inputs[first].extent[d])
        return WF_OK;
    return wf_rt_set_error(WF_ERROR_ARGUMENT,
                           "%s of output %s runs along %s of input %s, whose extent is %d and not %d", var, name,
                           input->vars[axis.dimension], input->about.name, extent, inputs[first].extent[d]);
}

wf_status wf_pipeline_default_region(const wf_pipeline *pipeline, int index, const wf_region *inputs, wf_region *region)
{
    const wf_rt_parameter *output = parameter_at(pipeline, index);
    if (!output || output->about.kind != WF_PARAMETER_OUTPUT || !inputs || !region)
        return wf_rt_set_error(WF_ERROR_ARGUMENT, "wf_pipeline_default_region takes an output's index, and no null");
    int first = 0;
    while (wf_pipeline_parameter(pipeline, first)->kind == WF_PARAMETER_SCALAR)
        first++;
    const wf_parameter *model = wf_pipeline_parameter(pipeline, first);
    bool has_input = model->kind == WF_PARAMETER_INPUT;
    if (output->about.rank > (has_input ? model->rank : 0))
        return wf_rt_set_error(WF_ERROR_ARGUMENT, "output %s has %d dimensions, %s", output->about.name,
                               output->about.rank, has_input ? "more than the first input" : "and there is no input");
    wf_region found = {0};
    for (int d = 0; d < output->about.rank; d++) {
        if (check_axis(pipeline, output, d, inputs, first) != WF_OK)
            return wf_last_status();
        found.min[d] = inputs[first].min[d];
        found.extent[d] = inputs[first].extent[d];
    }
    *region = found;
    return WF_OK;
}
