#include "reference/evaluator.h"

#include "runtime/call.h"
#include "runtime/run.h"
#include "support/text.h"

#include <ffi.h>

bool first_point(const wf_buffer *buffer, int32_t *point)
{
    bool has_any = true;
    for (int dim = 0; dim < buffer->rank; dim++) {
        point[dim] = buffer->dim[dim].min;
        has_any &= buffer->dim[dim].extent > 0;
    }
    return has_any;
}

bool next_point(const wf_buffer *buffer, int32_t *point)
{
    for (int dim = 0; dim < buffer->rank; dim++) {
        if (point[dim] - buffer->dim[dim].min < buffer->dim[dim].extent - 1) {
            point[dim]++;
            return true;
        }
        point[dim] = buffer->dim[dim].min;
    }
    return false;
}

struct Effect {
    const Node *node;
    Scalar *operands;
    ffi_cif signature; /* these two are of a C call */
    void **addresses;
    const char *format; /* and these of a message */
    wf_rt_slot *shown;
};

static ffi_type *foreign_type(Type type)
{
    static ffi_type *const by_size[][4] = {
        [KIND_BOOL] = {&ffi_type_uint8},
        [KIND_UINT] = {&ffi_type_uint8, &ffi_type_uint16, &ffi_type_uint32, &ffi_type_uint64},
        [KIND_INT] = {&ffi_type_sint8, &ffi_type_sint16, &ffi_type_sint32, &ffi_type_sint64},
        [KIND_FLOAT] = {NULL, NULL, &ffi_type_float, &ffi_type_double}};
    return by_size[type.kind][__builtin_ctz((unsigned)type_bytes(type))];
}

static void prepare_c_call(Arena *arena, Effect *effect)
{
    const Node *node = effect->node;
    ffi_type **types = NEW_ARRAY(arena, ffi_type *, node->count);
    effect->addresses = NEW_ARRAY(arena, void *, node->count);
    for (int i = 0; i < node->count; i++) {
        types[i] = foreign_type(node->kids[i]->type);
        effect->addresses[i] = &effect->operands[i];
    }
    if (ffi_prep_cif(&effect->signature, FFI_DEFAULT_ABI, (unsigned)node->count, foreign_type(node->type), types))
        arena_fail(arena, NOWHERE, WF_ERROR_TARGET, "this machine cannot call %s",
                   ((const CFunction *)node->info)->name);
}

static int first_shown(const Node *node)
{
    return node->op == OP_REQUIRE ? 2 : 0;
}

static void add_verbatim(Text *format, const char *string)
{
    for (; *string; string++)
        text_add(format, *string == '%' ? "%c%%" : "%c", *string);
}

static void prepare_message(Arena *arena, Effect *effect, const wf_func *func)
{
    const Node *node = effect->node;
    Text format = {.arena = arena};
    if (node->op == OP_REQUIRE)
        text_add(&format, "a requirement failed in %s%s", func->name, node->count > first_shown(node) ? ":" : "");
    for (int i = first_shown(node); i < node->count; i++) {
        text_add(&format, "%s", i ? " " : "");
        if (node->kids[i]->op == OP_STRING)
            add_verbatim(&format, node->kids[i]->info);
        else
            text_add(&format, "%%%c", 'a' + type_to_public(node->kids[i]->type));
    }
    text_add(&format, "%s", node->op == OP_PRINT ? "\n" : "");
    effect->format = text_string(&format);
    effect->shown = NEW_ARRAY(arena, wf_rt_slot, node->count);
}

Effect *effect_new(Arena *arena, const Node *node, const wf_func *func)
{
    Effect *effect = NEW(arena, Effect);
    *effect = (Effect){.node = node, .operands = NEW_ARRAY(arena, Scalar, node->count)};
    if (node->op == OP_C_CALL)
        prepare_c_call(arena, effect);
    else
        prepare_message(arena, effect, func);
    return effect;
}

Scalar *effect_operands(Effect *effect)
{
    return effect->operands;
}

/* The runtime spells the values, so that messages read the same on every target. */
static void show_message(Arena *arena, const Effect *effect)
{
    const Node *node = effect->node;
    int count = 0;
    for (int i = first_shown(node); i < node->count; i++)
        if (node->kids[i]->op != OP_STRING)
            effect->shown[count++].i = effect->operands[i];
    wf_rt_run run;
    wf_rt_run_begin(&run, effect);
    bool is_print = node->op == OP_PRINT;
    wf_status status =
        wf_rt_run_end(&run, is_print ? wf_rt_print(&run, effect->format, effect->shown)
                                     : wf_rt_fail(&run, WF_ERROR_REQUIRE, effect->format, effect->shown));
    if (status != WF_OK)
        arena_fail(arena, node->info ? *(const wf_site *)node->info : NOWHERE, status, "%s", wf_last_error());
}

Scalar effect_happen(Arena *arena, Effect *effect)
{
    const Node *node = effect->node;
    if (node->op != OP_C_CALL) {
        show_message(arena, effect);
        return effect->operands[0];
    }
    Scalar result = 0;
    ffi_call(&effect->signature, ((const CFunction *)node->info)->address, &result, effect->addresses);
    return scalar_load(node->type, &result);
}

/* A dense buffer whose memory serves one call after another. */
typedef struct Scratch {
    wf_buffer buffer;
    size_t bytes;
} Scratch;

struct ExternState {
    const wf_func *func;
    wf_scalar *scalars;
    ExternReader *read;
    void *state;
    wf_region *needed;
    Scratch *scratch;    /* inputs, then outputs */
    wf_buffer **buffers; /* those of the scratch */
};

ExternState *extern_state_new(Arena *arena, const wf_func *func, const Scalar *scalars, ExternReader *read, void *state)
{
    const ExternStage *stage = &func->external;
    int count = stage->inputs.count + func->types.count;
    ExternState *call = NEW(arena, ExternState);
    *call = (ExternState){.func = func,
                          .scalars = arena_copy(arena, scalars, (size_t)stage->scalars.count, sizeof(wf_scalar)),
                          .read = read,
                          .state = state,
                          .needed = NEW_ARRAY(arena, wf_region, stage->inputs.count),
                          .scratch = NEW_ARRAY(arena, Scratch, count),
                          .buffers = NEW_ARRAY(arena, wf_buffer *, count)};
    for (int i = 0; i < count; i++) {
        bool is_input = i < stage->inputs.count;
        const wf_func *owner = is_input ? stage->inputs.at[i] : func;
        call->buffers[i] = &call->scratch[i].buffer;
        call->buffers[i]->type = type_to_public(owner->types.at[is_input ? 0 : i - stage->inputs.count]);
        call->buffers[i]->rank = owner->vars.count;
    }
    return call;
}

static void shape_scratch(Arena *arena, const wf_func *func, Scratch *scratch, const wf_region *region)
{
    wf_buffer *buffer = &scratch->buffer;
    size_t size = wf_type_size(buffer->type), bytes = size;
    for (int dim = 0; dim < buffer->rank; dim++) {
        int32_t min = region->min[dim], extent = region->extent[dim];
        buffer->dim[dim] = (wf_dimension){min, extent, (int64_t)(bytes / size)};
        if (extent < 0 || (int64_t)min + extent - 1 > INT32_MAX || __builtin_mul_overflow(bytes, extent, &bytes))
            arena_fail(arena, func->site, WF_ERROR_BOUNDS,
                       "the extern stage %s cannot have %d elements from %d in dimension %d", func->name, extent, min,
                       dim);
    }
    if (bytes > scratch->bytes) {
        buffer->host = arena_alloc(arena, bytes, 1);
        scratch->bytes = bytes;
    }
}

static void check_extern_status(Arena *arena, const char *part, const wf_func *func, wf_status status)
{
    if (status != WF_OK)
        arena_fail(arena, func->site, WF_ERROR_REQUIRE, "%sextern stage %s failed with %s (%d)", part, func->name,
                   wf_status_name(status), (int)status);
}

static void ask_for_bounds(Arena *arena, ExternState *call, const wf_region *wanted)
{
    const wf_func *func = call->func;
    for (int i = 0; i < func->external.inputs.count; i++) {
        for (int dim = 0; dim < WF_MAX_RANK; dim++) {
            call->needed[i].min[dim] = dim < func->vars.count ? wanted->min[dim] : 0;
            call->needed[i].extent[dim] = dim < func->vars.count ? wanted->extent[dim] : 1;
        }
    }
    const wf_extern *callbacks = &func->external.description->callbacks;
    if (callbacks->bounds)
        check_extern_status(arena, "the bounds query of ", func,
                            callbacks->bounds(callbacks->user, call->scalars, wanted, call->needed));
}

void extern_state_fill(Arena *arena, ExternState *call, const wf_region *wanted, SparseArray *values)
{
    const wf_func *func = call->func;
    int inputs = func->external.inputs.count;
    int32_t point[WF_MAX_RANK] = {0};
    ask_for_bounds(arena, call, wanted);
    for (int i = 0; i < inputs + func->types.count; i++)
        shape_scratch(arena, func, &call->scratch[i], i < inputs ? &call->needed[i] : wanted);

    for (int i = 0; i < inputs; i++) {
        const wf_func *input = func->external.inputs.at[i];
        const wf_buffer *buffer = call->buffers[i];
        for (bool more = first_point(buffer, point); more; more = next_point(buffer, point))
            scalar_store(input->types.at[0], wf_rt_element(buffer, point), call->read(call->state, input, point));
    }
    const wf_extern *callbacks = &func->external.description->callbacks;
    wf_buffer *const *outputs = call->buffers + inputs;
    check_extern_status(
        arena, "", func,
        callbacks->fill(callbacks->user, call->scalars, (const wf_buffer *const *)call->buffers, outputs));

    for (int i = 0; i < func->types.count; i++)
        for (bool more = first_point(outputs[i], point); more; more = next_point(outputs[i], point))
            sparse_set(arena, values, point, i, scalar_load(func->types.at[i], wf_rt_element(outputs[i], point)));
}
