/* Copies the updates into one context, and gives them one stage. */
#include "fields/queue.h"
#include "lang/program.h"
#include "lang/schedule.h"

/* Buffers that several items share are one input, so that a write by one is seen by the next. */
static void share_inputs(Builder *builder, Copier *const *copiers, int item)
{
    const Update *update = builder->items[item].update;
    EACH(use, update->uses) {
        Source first = use->field ? (Source){.item = item} : first_source(builder->items, item, use->argument);
        if (first.item != item)
            copier_equate(copiers[item], update->program->parameters.at[use->argument].input,
                          copy_func(copiers[first.item],
                                    builder->items[first.item].update->program->parameters.at[first.argument].input));
    }
}

static void bind_arguments(Builder *builder, const Copier *copier, int item)
{
    const Program *program = builder->items[item].update->program;
    for (int i = 0; i < program->parameters.count; i++) {
        Parameter given = program->parameters.at[i];
        Parameter copy = {given.input ? map_get(&copier->copies, given.input) : NULL,
                          given.param ? map_get(&copier->copies, given.param) : NULL};
        if (!(copy.input || copy.param) || (copy.input && !map_add(builder->arena, &builder->inputs, copy.input)))
            continue;
        if (copy.input)
            copy.input->is_state = false;
        PUSH(builder->arena, builder->context->parameters, copy);
        PUSH(builder->arena, builder->sources, (Source){.item = item, .argument = i});
    }
}

/* A place in any stage of a field is taken as the loop of that name in this one. */
static void move_place(Builder *builder, const wf_stage *original, Place from, Place *to, const char *name)
{
    if (!from.func || !from.func->is_state)
        return;
    int position = from.var ? loop_position(original, from.var) : 0;
    if (position < 0)
        arena_fail(builder->arena, to->site, WF_ERROR_SCHEDULE,
                   "the schedule puts %s at the loop %s, but %s reads it and has only %s", name, from.var->name,
                   stage_name(builder->arena, original), loop_list(builder->arena, original));
    const wf_stage *stage = builder->stage;
    *to = (Place){true, stage->func, NULL, from.var ? stage->axes.at[stage->loops.at[position]].var : NULL, to->site};
}

static void copy_stored(Builder *builder, Copier *copier, Member *member)
{
    EACH(func, member->update->stored) {
        wf_func *copy = copy_func(copier, *func);
        const FuncSchedule *from = &(*func)->schedule;
        move_place(builder, member->update->stage, from->compute, &copy->schedule.compute, copy->name);
        move_place(builder, member->update->stage, from->store, &copy->schedule.store, copy->name);
        move_place(builder, member->update->stage, from->hoist, &copy->schedule.hoist, copy->name);
        PUSH(builder->arena, member->stored, copy);
        PUSH(builder->arena, builder->funcs, copy);
    }
}

/* The task takes the first update's loops. */
static void start_stage(Builder *builder, wf_stage *stage)
{
    Definition loops = {stage->definition.site, .domain = stage->definition.domain};
    UNSHARE(builder->arena, loops.domain);
    *stage = (wf_stage){
        stage->func, 0, loops, stage->axes, stage->splits, stage->loops, .gpu_single_thread = stage->gpu_single_thread};
    builder->stage = stage;
    PUSH(builder->arena, builder->outputs, task_func(stage));
    PUSH(builder->arena, builder->funcs, stage->func);
}

static Member copy_member(Builder *builder, Copier **copiers, int item)
{
    const Update *update = builder->items[item].update;
    Copier *copier = copiers[item] = copier_new(builder->context, NULL);
    share_inputs(builder, copiers, item);
    for (int i = 0; item && i < builder->stage->definition.domain.count; i++)
        copier_equate(copier, update->stage->definition.domain.at[i].var, builder->stage->definition.domain.at[i].var);
    wf_stage *stage = fill_stage(copier, update->stage);
    Member member = {update, stage->func, .definition = stage->definition};
    copier_finish(copier);
    if (!item)
        start_stage(builder, stage);
    copy_stored(builder, copier, &member);
    bind_arguments(builder, copier, item);
    return member;
}

static void loop_over_list(Builder *builder, Member *members)
{
    Ir *ir = builder->ir;
    wf_layout *layout = builder->listed;
    LayoutLevel *leaf = &layout->levels[layout->level_count - 1];
    Span *spans = builder->stage->definition.domain.at;
    spans[layout->rank].extent = count_at(builder, &leaf->list.count);
    builder->block = spans[layout->rank].var;
    for (int word = 0; word <= layout->rank; word++) {
        const Node *index = plus_times(ir, i32(ir, word), builder->block->node, layout->rank + 1);
        const Node *entry = array_at(builder, &leaf->list.entries, WF_I32, "blocks", index);
        int a = word - 1;
        if (!word) {
            builder->container = entry;
            continue;
        }
        builder->corner[a] = clamped_node(ir, entry, i32(ir, 0), i32(ir, layout->extent[a] / leaf->extent[a] - 1));
        spans[a] = (Span){spans[a].var, i32(ir, 0), i32(ir, leaf->extent[a])};
        for (int i = 0; i < builder->count; i++)
            members[i].cursor.offset[a] = spans[a].var->node;
    }
}

static void read_fields_in(Builder *builder, wf_func *func)
{
    /* A Func with no place is computed inside the vectorized loop, at its lanes. */
    Span lanes = {func->vars.count ? func->vars.at[0] : NULL, i32(builder->ir, 0), NULL};
    Rewriter *reader = field_reader(builder, NULL, lanes.var && !func->schedule.compute.is_set ? &lanes : NULL);
    Stages stages = stages_within(builder->arena, func->stages.at, func->stages.count);
    EACH(stage, stages)
        (*stage)->definition = definition_rewrite(reader, (*stage)->definition);
    EACH(stage, func->stages)
        func->definitions.at[(*stage)->index] = (*stage)->definition;
}

static void finish_stage(Builder *builder, const Member *first)
{
    wf_stage *stage = builder->stage;
    Nodes *predicates = &stage->definition.predicates;
    EACH(predicate, first->definition.predicates)
        if (limits_loops(first->update, *predicate))
            PUSH(builder->arena, *predicates, *predicate);
    stage->func->definitions.at[0] = stage->definition;
    /* Only the loops of a reduction must run from first to last. */
    bool is_free = true;
    for (int i = 0; i < builder->count; i++)
        is_free &= builder->items[i].update->order == ORDER_FREE;
    EACH(axis, stage->axes)
        axis->is_reduction = !is_free;
    for (int i = 0; i < builder->sources.count; i++)
        builder->sources.at[i].is_written = outputs_write(builder->outputs, builder->context->parameters.at[i].input);
}

static void build_updates(Builder *builder)
{
    Copier *copiers[MOST_FUSED];
    Member *members = NEW_ARRAY(builder->arena, Member, builder->count);
    for (int i = 0; i < builder->count; i++)
        members[i] = copy_member(builder, copiers, i);
    const Update *first = members->update;
    bool has_halo = first->stage->reduce_per_block && builder->purpose == TO_STORE;
    builder->listed = listed_layout(first);
    if (builder->listed)
        loop_over_list(builder, members);
    if (has_halo)
        place_halo_cursors(builder, members);
    if (!first->is_scheduled)
        schedule_by_default(builder, members);
    EACH(loop, builder->stage->loops)
        builder->is_vectorized |= builder->stage->axes.at[*loop].kind == LOOP_VECTORIZED;
    for (Member *member = members; member < members + builder->count; member++) {
        if (builder->listed)
            make_relative(builder, member);
        EACH(func, member->stored)
            read_fields_in(builder, *func);
    }
    (builder->purpose == TO_MARK ? add_marks : has_halo ? add_halo_store : add_stores)(builder, members);
    finish_stage(builder, members);
}

static void build_pipeline(Builder *builder)
{
    const Program *program = builder->items->update->program;
    Graph graph = graph_new(builder->arena, program->outputs.at, program->outputs.count);
    Copier *copier = copier_new(builder->context, &graph);
    EACH(output, program->outputs)
        PUSH(builder->arena, builder->outputs, copy_func(copier, *output));
    copier_finish(copier);
    bind_arguments(builder, copier, 0);
    EACH(func, program->funcs)
        if ((*func)->kind == FUNC_DEFINED) {
            PUSH(builder->arena, builder->funcs, copy_func(copier, *func));
            read_fields_in(builder, LAST(builder->funcs));
        }
    int argument = program->parameters.count;
    EACH(output, program->outputs)
        for (int i = 0; i < (*output)->types.count; i++)
            PUSH(builder->arena, builder->sources, (Source){.argument = argument++});
}

void build_task(Builder *builder)
{
    (builder->items->update->stage ? build_updates : build_pipeline)(builder);
}
