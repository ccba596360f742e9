#include "autoschedule/search.h"

#include "lang/schedule.h"

#include <ctype.h>

static void *original_of(const Writer *writer, const void *copy)
{
    void *original = map_get(&writer->clone->originals, copy);
    return original ? original : (void *)copy;
}

Value writer_original(const Writer *writer, Value value)
{
    const wf_stage *stage = wf_expr_as_stage(value);
    if (stage && !stage->general)
        return wf_expr_stage(((wf_func *)original_of(writer, stage->func))->stages.at[stage->index]);
    if (value.kind_ == VALUE_FUNC)
        return wf_expr_func(original_of(writer, wf_expr_as_func(value)));
    const wf_var *var = value_as_var(value) ? original_of(writer, value_as_var(value)) : NULL;
    if (var && var->rdom && var->rdom->spans.count == 1)
        return wf_expr_rdom(var->rdom);
    return var ? wf_expr_var(var) : value;
}

void writer_add(Writer *writer, const char *name, const Value *operands, int count)
{
    Arena *arena = writer->scheduler->arena;
    Value *all = NEW_ARRAY(arena, Value, count + 1);
    for (int i = 0; i <= count; i++)
        all[i] = writer_original(writer, i ? operands[i - 1] : writer->subject);
    wf_site site = {.file = "the automatic schedule", .line = writer->schedule.count + 1};
    schedule_add(arena, &writer->schedule, site, name, all, count + 1);
}

void writer_continue_with(Writer *writer, Value made)
{
    writer->subject = LAST(writer->schedule).result = made;
}

const char *unused_name(const Scheduler *scheduler, const Clone *clone, const char *stem)
{
    enum { LONGEST_STEM = 100 };
    Arena *arena = scheduler->arena;
    char *plain = arena_format(arena, "%.*s", LONGEST_STEM, stem), *end = plain;
    for (const char *letter = plain; *letter; letter++)
        if (isalnum((unsigned char)*letter) || *letter == '_')
            *end++ = *letter;
    *end = '\0';
    const char *name = plain;
    for (int number = 2; name_find(scheduler->users, name) || name_find(clone->problem.context, name); number++)
        name = arena_format(arena, "%s%d", plain, number);
    return name;
}

Value writer_new_loop(const Writer *writer, const char *stem)
{
    const char *name = unused_name(writer->scheduler, writer->clone, stem);
    return wf_expr_var(declare_var(&writer->scheduler->own, NOWHERE, name));
}

Value stage_operand(const ModelStage *stage)
{
    return stage->source->index ? wf_expr_stage(stage->source) : wf_expr_func(stage->func->source);
}
