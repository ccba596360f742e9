/* A generator that leaves its schedule to Weft. */
#include <weft/generator.h>

WF_GENERATOR(halve, wf, options)
{
    wf_parse(wf, "input src(x, y): f32; half(x, y) = src(x, y) / 2; output half;");
    wf_estimate size = {.extent = {(int32_t)wf_option_int(options, "width", 1920, 1, 100000), 1080}};
    wf_autoschedule_array(wf, wf_options_target(options),
                          &(wf_autoschedule_options){.estimates = &size, .estimate_count = 1}, NULL, 0);
}
