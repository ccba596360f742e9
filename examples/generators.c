#include <weft/generator.h>

WF_GENERATOR(brighten, wf, options)
{
    const char *type = wf_type_name(wf_option_type(options, "type", WF_U8));
    wf_parsef(wf, "input src(x, y): %s; param lift: %s;", type, type);
    wf_parse(wf, "bright(x, y) = saturating_add(src(x, y), lift); output bright;");
    wf_parsef(wf, "bright.vectorize(x, lanes(%s));", type);
}
