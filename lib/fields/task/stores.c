/* The writes that give cells their new values. */
#include "fields/task.h"

enum { SHORTEST_STREAM = 512 /* bytes */, MOST_STREAMS = 2 };

Rewriter *member_reader(Builder *builder, const Member *member)
{
    const Definition *task = &builder->stage->definition;
    return field_reader(builder, &member->cursor, task->domain.count ? task->domain.at : NULL);
}

const Node *member_condition(Builder *builder, const Member *member, Rewriter *reader)
{
    const Node *condition = NULL;
    if (builder->listed && leaf_of(builder->listed)->mask) {
        List *list = &builder->listed->levels[builder->listed->level_count - 1].list;
        condition = bit_at(builder, &list->mask, own_slot(builder, &member->cursor));
    }
    EACH(predicate, member->definition.predicates)
        if (!limits_loops(member->update, *predicate))
            condition = both(builder->ir, condition, rewrite_node(reader, *predicate));
    return condition;
}

/* Whether whole rows go to memory that the task does not read, so that a large run may write them past the cache. */
static bool fills_rows(const Builder *builder, const Member *members, const Member *member)
{
    const Update *update = member->update;
    const Definition *definition = &update->stage->definition;
    if (update->is_scheduled || update->order != ORDER_FREE || !builder->is_vectorized ||
        definition->predicates.count || definition->coordinates.at[0] != definition->domain.at[0].var->node)
        return false;
    int written = 0;
    for (const Member *other = members; other < members + builder->count; other++) {
        written += other == members || other->target->field != other[-1].target->field || !other->target->field;
        EACH(use, other->update->uses)
            if (use->reads && (use->field ? use->field == member->target->field
                                          : use->writes || (other != member && !member->target->field)))
                return false;
    }
    const Node *width = definition->domain.at[0].extent;
    return written <= MOST_STREAMS &&
           (!is_const(width) || width->value * type_bytes(definition->values.at[0]->type) >= SHORTEST_STREAM);
}

static void add_store(Builder *builder, const Member *members, const Member *member)
{
    const Update *update = member->update;
    Rewriter *reader = member_reader(builder, member);
    const Node *condition = member_condition(builder, member, reader);
    Nodes coordinates = nodes_rewrite(reader, member->definition.coordinates);
    const Node *place = cell_place(builder, member, coordinates.at);
    if (update->forward && !update->is_own) {
        wf_layout *layout = target_layout(update);
        Descent descent = descend_layout(builder, layout, coordinates.at);
        condition = both(builder->ir, both(builder->ir, descent.inside, condition),
                         is_active(builder, layout, &descent, layout->last_sparse));
    }
    rewrite_as(reader, func_call(member->target, 0, member->definition.coordinates.at), place);
    const Node *value =
        rewrite_node(reader, update->is_atomic ? fold_regrouped(builder->ir, member->target, &member->definition)
                                               : member->definition.values.at[0]);

    bool is_each_lanes_own = update->order == ORDER_FREE && !update->needs_marks;
    bool is_one_element = update->is_atomic && !(place->flags & HAS_VARYING);
    bool streams = !condition && fills_rows(builder, members, member);
    add_write(builder,
              (Write){place, value, condition,
                      update->is_atomic ? WRITE_ATOMIC
                      : streams         ? WRITE_STREAM
                                        : WRITE_PLAIN,
                      .is_rare = condition && !is_each_lanes_own && !is_one_element && (condition->flags & HAS_READ)});
}

void add_stores(Builder *builder, const Member *members)
{
    for (int i = 0; i < builder->count; i++)
        add_store(builder, members, &members[i]);
}
