/* Which variants an object holds. */
#include "driver/aot.h"
#include "runtime/buffer.h"

/* The width of a picture that stands for all that are packed alike. */
enum { MODEL_WIDTH = 1024 };

static Variant empty_variant(Aot *aot, Mode mode)
{
    return (Variant){.mode = mode, .known.at = NEW_ARRAY(&aot->arena, KnownSlot, aot->pipeline->runtime.slot_count)};
}

/* For dense rows, or with `channels`, for packed pixels wherever a buffer has three dimensions. */
static Variant with_layout(Aot *aot, Mode mode, int channels)
{
    const wf_rt_pipeline *runtime = &aot->pipeline->runtime;
    const wf_buffer packed = {
        .rank = 3, .dim = {{0, MODEL_WIDTH, channels}, {0, MODEL_WIDTH, MODEL_WIDTH * channels}, {0, channels, 1}}};
    Variant variant = empty_variant(aot, mode);
    for (int i = 0; i < runtime->count; i++)
        note_layout(&variant, aot->pipeline, i, channels && runtime->parameters[i].about.rank == 3 ? &packed : NULL);
    return variant;
}

typedef struct Request {
    Lowered *lowered;
    const Program *program;
    const Target *target;
} Request;

static void lower(void *state)
{
    const Request *request = state;
    Lowered *lowered = request->lowered;
    lowered->module = lower_for(&lowered->ir, request->program, request->target, &lowered->variant);
}

static const Error *add_unless_refused(Aot *aot, Build *build, const char *label, Variant variant)
{
    EACH(earlier, build->variants)
        if (same_variant(&(*earlier)->variant, &variant))
            return NULL;
    Lowered *lowered = NEW(&aot->arena, Lowered);
    lowered->label = label;
    lowered->variant = variant;
    PUSH(&aot->arena, aot->irs, &lowered->ir);
    const Error *refusal = arena_attempt(&lowered->ir.arena, WALK_NOTHING, lower,
                                         &(Request){lowered, aot->pipeline->program, &build->target});
    if (!refusal)
        PUSH(&aot->arena, build->variants, lowered);
    return refusal;
}

static void add(Aot *aot, Build *build, const char *label, Variant variant)
{
    arena_raise(&aot->arena, add_unless_refused(aot, build, label, variant));
}

static void add_layout(Aot *aot, Build *build, const char *name, int channels)
{
    add(aot, build, arena_format(&aot->arena, "%s_fast", name), with_layout(aot, MODE_FAST, channels));
    add(aot, build, name, with_layout(aot, MODE_GENERAL, channels));
}

/* Returns whether the output may take the input's place. */
static bool add_pair(Aot *aot, Build *build, Overlap overlap, const Error **refusal)
{
    Variant variants[] = {with_layout(aot, MODE_GENERAL, 0), empty_variant(aot, MODE_GENERAL)};
    for (int i = 0; i < COUNT_OF(variants); i++) {
        PUSH(&aot->arena, variants[i].overlaps, overlap);
        const char *label =
            arena_format(&aot->arena, "%s_%d_over_%d", i ? "strided" : "dense", overlap.output, overlap.input);
        const Error *failed = add_unless_refused(aot, build, label, variants[i]);
        if (failed) {
            arena_raise(&aot->arena, failed->status == WF_ERROR_ARGUMENT ? NULL : failed);
            *refusal = failed;
            return false;
        }
    }
    return true;
}

static void add_in_place(Aot *aot, Build *build)
{
    const wf_rt_pipeline *runtime = &aot->pipeline->runtime;
    const Error *refusal = NULL;
    bool found = false;
    for (int output = runtime->first_output; output < runtime->count; output++) {
        for (int input = 0; input < runtime->first_output; input++) {
            const wf_parameter *read = &runtime->parameters[input].about, *written = &runtime->parameters[output].about;
            if (read->kind == WF_PARAMETER_INPUT && read->type == written->type && read->rank == written->rank)
                found |= add_pair(aot, build, (Overlap){input, output, true}, &refusal);
        }
    }
    if (!found)
        arena_fail(&aot->arena, NOWHERE, WF_ERROR_ARGUMENT, "%s cannot run in place: %s", aot->name,
                   refusal ? refusal->message : "no output has the type and rank of an input");
}

void lower_variants(Aot *aot, Build *build)
{
    add_layout(aot, build, "dense", 0);
    if (aot->extras[EXTRA_PACKED_RGB])
        add_layout(aot, build, "rgb", 3);
    if (aot->extras[EXTRA_PACKED_RGBA])
        add_layout(aot, build, "rgba", 4);
    if (aot->extras[EXTRA_IN_PLACE])
        add_in_place(aot, build);
    add(aot, build, "strided", empty_variant(aot, MODE_GENERAL));
    add(aot, build, "query", empty_variant(aot, MODE_QUERY));
}
