/* Lays the structs of runtime/call.h out as an Object's data. */
#include "driver/aot.h"
#include "runtime/call.h"

#include <string.h>

/* Each struct is filled field by field, from zeros, so that its padding is the same on every run. */
typedef struct Writer {
    Aot *aot;
    Arena *arena;
    bool checks_processor;
    Object object;
} Writer;

/* No user's function starts with wf_, so these names clash with none. */
static const char *local_symbol(Writer *writer, const char *kind)
{
    int number = writer->object.data.count + writer->object.entries.count;
    return arena_format(writer->arena, "wf_%s_%s_%d", writer->aot->name, kind, number);
}

static void *start_datum(Writer *writer, Datum *datum, int count, size_t size)
{
    void *bytes = arena_alloc(writer->arena, (size_t)count, size);
    *datum = (Datum){.bytes = bytes, .size = (size_t)count * size};
    return bytes;
}

static const char *finish_datum(Writer *writer, Datum *datum, const char *kind)
{
    datum->symbol = local_symbol(writer, kind);
    PUSH(writer->arena, writer->object.data, *datum);
    return datum->symbol;
}

static void point(Writer *writer, Datum *datum, const void *field, const char *symbol, const char *text)
{
    PUSH(writer->arena, datum->links, (Link){(size_t)((const char *)field - (const char *)datum->bytes), symbol, text});
}

static const char *add_known(Writer *writer, const Variant *variant)
{
    Datum datum;
    KnownSlot *known = start_datum(writer, &datum, variant->known.count, sizeof *known);
    EACH(item, variant->known) {
        known->slot = item->slot;
        known++->value = item->value;
    }
    return finish_datum(writer, &datum, "known");
}

static const char *add_variants(Writer *writer, const Build *build)
{
    Datum datum;
    wf_rt_variant *row = start_datum(writer, &datum, build->variants.count, sizeof *row);
    for (int i = 0; i < build->variants.count; i++, row++) {
        const Lowered *lowered = build->variants.at[i];
        const Variant *variant = &lowered->variant;
        const char *symbol = local_symbol(writer, lowered->label);
        PUSH(writer->arena, writer->object.entries,
             (Entry){.symbol = symbol, .module = lowered->module, .target = build->target});
        point(writer, &datum, &row->entry, symbol, NULL);
        row->mode = variant->mode;
        row->known_count = variant->known.count;
        if (row->known_count)
            point(writer, &datum, &row->known, add_known(writer, variant), NULL);
        row->overlap_count = variant->overlaps.count;
        EACH(overlap, variant->overlaps) {
            row->overlap.input = overlap->input;
            row->overlap.output = overlap->output;
        }
    }
    return finish_datum(writer, &datum, "variants");
}

static const char *add_builds(Writer *writer)
{
    Datum datum;
    wf_rt_build *row = start_datum(writer, &datum, writer->aot->builds.count, sizeof *row);
    EACH(build, writer->aot->builds) {
        point(writer, &datum, &row->target, NULL, build->name);
        point(writer, &datum, &row->variants, add_variants(writer, build), NULL);
        row->cpu_features = writer->checks_processor ? build->target.cpu->cpu_features : 0;
        row++->count = build->variants.count;
    }
    return finish_datum(writer, &datum, "builds");
}

static const char *add_parameters(Writer *writer, const wf_rt_pipeline *model)
{
    Datum datum;
    wf_rt_parameter *row = start_datum(writer, &datum, model->count, sizeof *row);
    for (const wf_rt_parameter *from = model->parameters; from < model->parameters + model->count; from++, row++) {
        point(writer, &datum, &row->about.name, NULL, from->about.name);
        row->about.kind = from->about.kind;
        row->about.type = from->about.type;
        row->about.rank = from->about.rank;
        row->about.has_default = from->about.has_default;
        row->fallback = from->fallback;
        row->first_slot = from->first_slot;
        row->is_measured = from->is_measured;
        row->continues_tuple = from->continues_tuple;
        row->is_overwritten = from->is_overwritten;
        for (int d = 0; d < from->about.rank; d++) {
            point(writer, &datum, &row->vars[d], NULL, from->vars[d]);
            row->axes[d] = from->axes[d];
        }
    }
    return finish_datum(writer, &datum, "parameters");
}

static const char *add_pipeline(Writer *writer)
{
    const wf_rt_pipeline *model = &writer->aot->pipeline->runtime;
    Datum datum;
    wf_rt_pipeline *pipeline = start_datum(writer, &datum, 1, sizeof *pipeline);
    pipeline->abi_version = model->abi_version;
    pipeline->count = model->count;
    pipeline->first_output = model->first_output;
    pipeline->slot_count = model->slot_count;
    pipeline->uses_device = model->uses_device;
    pipeline->build_count = writer->aot->builds.count;
    point(writer, &datum, &pipeline->parameters, add_parameters(writer, model), NULL);
    point(writer, &datum, &pipeline->builds, add_builds(writer), NULL);
    return finish_datum(writer, &datum, "pipeline");
}

static void add_stage(Writer *writer, const wf_func *func)
{
    const wf_rt_extern *model = func->external.description;
    const char *function = func->external.function;
    if (model->callbacks.user)
        arena_fail(writer->arena, func->site, WF_ERROR_ARGUMENT,
                   "extern stage %s has a user pointer, which cannot be kept in a file; make it null", func->name);
    if (strcmp(function, writer->aot->name) == 0)
        arena_fail(writer->arena, func->site, WF_ERROR_ARGUMENT,
                   "%s names both a pipeline and an extern stage that it calls", function);
    Datum datum;
    wf_rt_extern *stage = start_datum(writer, &datum, 1, sizeof *stage);
    *stage = *model;
    stage->name = NULL;
    stage->callbacks = (wf_extern){0};
    point(writer, &datum, &stage->name, NULL, model->name);
    point(writer, &datum, &stage->callbacks.fill, function, NULL);
    if (model->callbacks.bounds)
        point(writer, &datum, &stage->callbacks.bounds, arena_format(writer->arena, "%s_bounds", function), NULL);
    map_put(writer->arena, &writer->object.stages, model, finish_datum(writer, &datum, "stage"));
}

static void add_thunks(Writer *writer, const char *pipeline)
{
    Arena *arena = writer->arena;
    const char *name = writer->aot->name;
    const wf_rt_pipeline *model = &writer->aot->pipeline->runtime;
    Thunk run = {.symbol = name, .callee = "wf_rt_run_values", .datum = pipeline};
    Thunk query = {.symbol = arena_format(arena, "%s_bounds", name), .callee = "wf_rt_query_values", .datum = pipeline};
    PUSH(arena, query.parameters, TYPE_POINTER);
    for (int i = 0; i < model->count; i++) {
        const wf_parameter *parameter = &model->parameters[i].about;
        Type type = parameter->kind != WF_PARAMETER_SCALAR ? TYPE_POINTER
                    : parameter->type == WF_F16            ? TYPE_UINT(16)
                                                           : type_from_public(parameter->type);
        PUSH(arena, run.parameters, type);
        PUSH(arena, query.parameters, type);
    }
    PUSH(arena, writer->object.wrappers, run);
    PUSH(arena, writer->object.wrappers, query);
    PUSH(arena, writer->object.wrappers,
         (Thunk){.symbol = arena_format(arena, "%s_pipeline", name), .datum = pipeline});
}

Object gather_object(Aot *aot, bool checks_processor)
{
    /* The thunks run before the runtime has looked at the processor, so they need none of its features. */
    Target least = {.cpu = usual_processor(aot->builds.at->target.cpu->family)};
    Writer writer = {aot, &aot->arena, checks_processor, {.name = aot->name, .target = least}};
    EACH(func, aot->pipeline->program->funcs)
        if ((*func)->kind == FUNC_EXTERN)
            add_stage(&writer, *func);
    add_thunks(&writer, add_pipeline(&writer));
    return writer.object;
}
