/* The writes that say which cells an update would activate, deactivate or miss, before it changes anything. */
#include "fields/task.h"

static void add_atomic(Builder *builder, Op op, const Node *place, const Node *value, const Node *condition)
{
    add_write(builder, (Write){place, op2(builder->ir, op, place, value), condition, WRITE_ATOMIC, .is_rare = true});
}

static void add_report(Builder *builder, wf_layout *layout, int word, const Node *value, const Node *condition)
{
    add_atomic(builder, OP_MAX, array_at(builder, &layout->report, WF_U32, "report", i32(builder->ir, word)), value,
               condition);
}

static void report_excess(Builder *builder, wf_layout *layout, int word, const Node *low, const Node *high,
                          const Node *condition)
{
    Ir *ir = builder->ir;
    const Node *excess = op2(ir, OP_SUB, node_convert(ir, high, TYPE_UINT(32)), node_convert(ir, low, TYPE_UINT(32)));
    add_report(builder, layout, word, excess, both(ir, condition, op2(ir, OP_LT, low, high)));
}

static void add_mark(Builder *builder, wf_layout *layout, const Descent *descent, int level, const Node *condition)
{
    Ir *ir = builder->ir;
    const Node *slot = descent->slots[level];
    add_atomic(builder, OP_OR, word_at(builder, &layout->levels[level].wanted, slot), bit_in_word(ir, slot), condition);
    const Node *word = node_convert(ir, divided_by(ir, slot, WORD_BITS), TYPE_UINT(32));
    add_report(builder, layout, report_of_marks(layout, level), op1(ir, OP_NOT, word), condition);
    add_report(builder, layout, report_of_marks(layout, level) + 1, op2(ir, OP_ADD, word, node_int(ir, word->type, 1)),
               condition);
}

void add_marks(Builder *builder, const Member *member)
{
    Ir *ir = builder->ir;
    wf_layout *layout = target_layout(member->update);
    Rewriter *reader = member_reader(builder, member);
    const Node *condition = member_condition(builder, member, reader);
    Nodes coordinates = nodes_rewrite(reader, member->definition.coordinates);
    Descent descent = descend_layout(builder, layout, coordinates.at);
    const Node *inside = both(ir, condition, descent.inside);
    if (member->update->deactivates) {
        add_mark(builder, layout, &descent, layout->last_sparse,
                 both(ir, inside, is_active(builder, layout, &descent, layout->last_sparse)));
        return;
    }
    for (int a = 0; a < layout->rank; a++) {
        report_excess(builder, layout, 2 * a, coordinates.at[a], i32(ir, layout->min[a]), condition);
        report_excess(builder, layout, 2 * a + 1, i32(ir, (int64_t)layout->min[a] + layout->extent[a] - 1),
                      coordinates.at[a], condition);
    }
    for (int level = 0, pointer = -1; level <= layout->last_sparse; level++) {
        if (layout->levels[level].kind == WF_DENSE)
            continue;
        const Node *is_missing = op1(ir, OP_NOT, is_active(builder, layout, &descent, level));
        add_mark(builder, layout, &descent, level,
                 both(ir, both(ir, inside, is_active(builder, layout, &descent, pointer)), is_missing));
        pointer = layout->levels[level].kind == WF_POINTER ? level : pointer;
    }
}
