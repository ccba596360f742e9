#include "lang/likeness.h"

#include "lang/schedule.h"
#include "program.h"

#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>
#include <weft/text.h>

typedef struct Hasher {
    Arena *arena;
    Map numbers; /* of the nodes that it has seen */
    uint64_t hash;
} Hasher;

static void add(Hasher *hasher, int64_t word)
{
    hasher->hash = hash_mix(hasher->hash + 1, (uint64_t)word);
}

static void add_string(Hasher *hasher, const char *string)
{
    for (; *string; string++)
        add(hasher, *string);
}

static const char *name_in(const Node *node)
{
    switch (node->op) {
    case OP_STRING: return node->info;
    case OP_PARAM: return ((const wf_param *)node->info)->name;
    case OP_C_CALL: return ((const CFunction *)node->info)->name;
    case OP_CALL:
    case OP_DIM_MIN:
    case OP_DIM_EXTENT:
    case OP_DIM_STRIDE: return func_of(node)->name;
    default: return "";
    }
}

/* A Var is known by where it first appears. */
static void add_node(Hasher *hasher, const Node *node)
{
    const uint32_t *number = node ? map_get(&hasher->numbers, node) : NULL;
    add(hasher, number ? *number : UINT32_MAX);
    if (!node || number)
        return;
    map_put(hasher->arena, &hasher->numbers, node,
            arena_copy(hasher->arena, &hasher->numbers.count, 1, sizeof *number));
    add(hasher, node->op);
    add(hasher, node->value);
    add_string(hasher, type_name(node->type));
    add_string(hasher, name_in(node));
    for (int i = 0; i < node->count; i++)
        add_node(hasher, node->kids[i]);
}

static void add_place(Hasher *hasher, Place place)
{
    add(hasher, place.is_set + 2 * (place.stage ? place.stage->index + 1 : 0));
    add_string(hasher, place.func ? place.func->name : "");
    add_node(hasher, place.var ? place.var->node : NULL);
}

static void add_stage(Hasher *hasher, const wf_stage *stage)
{
    const Nodes parts[] = {stage->definition.coordinates, stage->definition.values, stage->definition.predicates};
    for (int i = 0; i < COUNT_OF(parts); i++)
        EACH(node, parts[i])
            add_node(hasher, *node);
    EACH(span, stage->definition.domain) {
        add_node(hasher, span->min);
        add_node(hasher, span->extent);
    }
    EACH(loop, stage->loops)
        add(hasher, (*loop * 8 + (int)stage->axes.at[*loop].kind) * 2 + stage->axes.at[*loop].never_partition);
    EACH(split, stage->splits) {
        add(hasher, split->whole * 4 + (int)split->tail);
        add_node(hasher, split->factor);
    }
    EACH(special, stage->specializations)
        add_node(hasher, special->condition);
    EACH(prefetch, stage->prefetches)
        add_node(hasher, prefetch->distance);
    add_place(hasher, stage->compute_with);
    add(hasher, stage->atomic + 2 * stage->allow_race_conditions + 4 * stage->gpu_single_thread.is_set);
}

static void add_func(Hasher *hasher, const wf_func *func)
{
    const FuncSchedule *schedule = &func->schedule;
    add_string(hasher, func->name);
    Stages stages = stages_within(hasher->arena, func->stages.at, func->stages.count);
    EACH(stage, stages)
        add_stage(hasher, *stage);
    add_place(hasher, schedule->compute);
    add_place(hasher, schedule->store);
    add_place(hasher, schedule->hoist);
    add_node(hasher, schedule->ring_buffer.value);
    add(hasher, schedule->async.is_set + 2 * schedule->memoize.is_set + 4 * schedule->stream_stores.is_set);
    add(hasher, schedule->copy_to_host.is_set + 2 * schedule->copy_to_device.is_set);
    add(hasher, schedule->memory);
    for (int d = 0; d < func->vars.count; d++) {
        Setting settings[sizeof(DimSchedule) / sizeof(Setting)];
        memcpy(settings, &schedule->dims[d], sizeof settings);
        for (int i = 0; i < COUNT_OF(settings); i++)
            add_node(hasher, settings[i].value);
        add(hasher, schedule->storage_order.at[d]);
    }
}

uint64_t fingerprint(wf_context *context)
{
    Program *program = program_or_null(context, NULL);
    cr_assert(program, "%s", wf_last_error());
    Hasher hasher = {.arena = arena_of(program->context)};
    EACH(parameter, program->parameters) {
        add_string(&hasher, parameter->input ? parameter->input->name : parameter->param->name);
        add_node(&hasher, parameter->input ? NULL : parameter->param->fallback);
    }
    EACH(func, program->funcs)
        add_func(&hasher, *func);
    program_free(program);
    return hasher.hash;
}

wf_context *context_of_text(const char *text)
{
    wf_context *context = wf_context_new();
    wf_parse_named(context, "test.weft", text, strlen(text));
    return context;
}

void expect_round_trip(wf_context *context, const char *label)
{
    char *whole = wf_to_text(context, WF_TEXT_ALL);
    cr_assert(whole, "%s: %s", label, wf_last_error());
    char *algorithm = wf_to_text(context, WF_TEXT_ALGORITHM), *schedule = wf_to_text(context, WF_TEXT_SCHEDULE);
    wf_context *copies[] = {context_of_text(whole), context_of_text(algorithm)};
    wf_parse(copies[1], schedule);
    for (int i = 0; i < COUNT_OF(copies); i++) {
        cr_assert_eq(wf_context_status(copies[i]), WF_OK, "%s: %s\n%s", label, wf_last_error(), whole);
        cr_expect_eq(fingerprint(copies[i]), fingerprint(context), "%s:\n%s", label, whole);
        char *again = wf_to_text(copies[i], WF_TEXT_ALGORITHM);
        cr_expect_str_eq(again, algorithm);
        free(again);
        wf_context_free(copies[i]);
    }
    free(whole);
    free(algorithm);
    free(schedule);
    wf_context_free(context);
}
