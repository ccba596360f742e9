/* The directives that shape a stage's loops. */
#include "lang/schedule.h"

#include "lang/builtins.h"
#include "lang/builtins/handlers.h"
#include "support/text.h"

enum { MAX_GPU_AXES = 3 };

static void gather_stages(Arena *arena, Stages *all, wf_stage *stage)
{
    PUSH(arena, *all, stage);
    EACH(specialization, stage->specializations)
        gather_stages(arena, all, specialization->stage);
}

Stages stages_within(Arena *arena, wf_stage *const *stages, int count)
{
    Stages all = {0};
    for (int i = 0; i < count; i++)
        gather_stages(arena, &all, stages[i]);
    return all;
}

wf_stage *as_stage(const Call *call, Value value)
{
    if (value.kind_ == VALUE_STAGE)
        return wf_expr_as_stage(value);
    const wf_func *func = as_func(call, value);
    if (!func->stages.count)
        refuse_call(call, "'%s' is %s, which has no loops; schedule a wrapper, %s.in()", func->name,
                    func->kind == FUNC_INPUT ? "an input" : "an extern stage", func->name);
    return func->stages.at[0];
}

wf_var *loop_name(Call *call, int operand)
{
    const Undeclared *undeclared = value_as(call->operands[operand], VALUE_UNDECLARED);
    if (undeclared)
        call->operands[operand] = wf_expr_var(declare_var(call->context, undeclared->site, undeclared->name));
    wf_var *var = value_as_var(call->operands[operand]);
    if (!var)
        refuse_operand(call, call->operands[operand], "the name of a loop");
    return var;
}

int loop_position(const wf_stage *stage, const wf_var *var)
{
    for (int i = 0; var && i < stage->loops.count; i++)
        if (stage->axes.at[stage->loops.at[i]].var == var)
            return i;
    return -1;
}

const char *loop_list(Arena *arena, const wf_stage *stage)
{
    Text text = {.arena = arena};
    EACH(loop, stage->loops)
        if (stage->axes.at[*loop].var)
            text_add(&text, "%s%s", text.length ? ", " : "", stage->axes.at[*loop].var->name);
    return text.length ? text_string(&text) : "none";
}

int existing_loop(const Call *call, const wf_stage *stage, Value value)
{
    const Undeclared *undeclared = value_as(value, VALUE_UNDECLARED);
    const wf_var *var = value_as_var(value);
    if (!var && !undeclared)
        refuse_call(call, "expected one of its loops (%s), not %s", loop_list(call->arena, stage),
                    value_describe(call->arena, value));
    int position = loop_position(stage, var);
    if (position < 0)
        refuse_call(call, "it has no loop '%s'; its loops, innermost first, are %s", var ? var->name : undeclared->name,
                    loop_list(call->arena, stage));
    return position;
}

const Node *as_size(const Call *call, Value value, const char *what)
{
    const Node *size = as_fixed_i32(call, value, what);
    if (is_const(size) && size->value < 1)
        refuse_call(call, "%s must be positive, not %lld", what, (long long)size->value);
    return size;
}

static Axis *axis_at(const wf_stage *stage, int position)
{
    return &stage->axes.at[stage->loops.at[position]];
}

static void set_kind(const Call *call, Axis *axis, LoopKind kind)
{
    axis->kind = kind;
    axis->has_kind = true;
    axis->site = call->site;
}

/* A new name may be that of a loop which is about to go, at one of those two positions. */
static void check_new_name(const Call *call, const wf_stage *stage, const wf_var *var, int going, int also_going)
{
    int position = loop_position(stage, var);
    if (var && position >= 0 && position != going && position != also_going)
        refuse_call(call, "it has a loop '%s' already; choose another name", var->name);
}

/* Takes a tail off the end of the operands, if the first `count` end with a word. */
static Tail take_tail(const Call *call, int *count)
{
    Value last = call->operands[*count - 1];
    if (last.kind_ != VALUE_WORD)
        return TAIL_AUTO;
    if (last.detail_ > WORD_SHIFT_INWARDS)
        refuse_operand(call, last, "a tail: guard_with_if, round_up or shift_inwards");
    --*count;
    return (Tail)last.detail_;
}

/* With no factor, the operands that the tail left are too few or too many. */
static void need_count(const Call *call, bool is_right, const char *form)
{
    if (is_right)
        return;
    if (call->operands[call->count - 1].kind_ == VALUE_UNDECLARED && is_literal(call->operands[call->count - 2]))
        refuse_operand(call, call->operands[call->count - 1], "a tail");
    refuse_call(call, "expected %s", form);
}

typedef struct Halves {
    wf_var *outer, *inner;
} Halves;

/* The inner half takes the loop's position, and the outer the next. Both are of its kind. */
static void split_loop(const Call *call, wf_stage *stage, int position, Halves halves, Value factor, Tail tail)
{
    Axis axis = *axis_at(stage, position);
    const char *name = axis.var->name;
    if (halves.outer == halves.inner)
        refuse_call(call, "the two halves of '%s' need different names", name);
    check_new_name(call, stage, halves.outer, position, position);
    check_new_name(call, stage, halves.inner, position, position);
    if (tail == TAIL_SHIFT_INWARDS && stage->index)
        refuse_call(call, "shift_inwards on '%s' would apply the update twice at some points; use guard_with_if", name);
    if (tail == TAIL_ROUND_UP && axis.is_reduction)
        refuse_call(call, "round_up on '%s' would add points to the reduction; use guard_with_if", name);
    if (stage->loops.count >= MAX_LOOP_DEPTH)
        refuse_call(call, "it would have more loops than the limit of %d", MAX_LOOP_DEPTH);

    Split split = {.whole = stage->loops.at[position], .tail = tail, .site = call->site};
    split.factor = as_size(call, factor, arena_format(call->arena, "the factor of '%s'", name));
    axis.root = NULL;
    axis.var = halves.outer;
    split.outer = stage_add_axis(stage, axis);
    axis.var = halves.inner;
    split.inner = stage_add_axis(stage, axis);
    PUSH(call->arena, stage->splits, split);
    PUSH(call->arena, stage->loops, 0);
    for (int i = stage->loops.count - 1; i > position + 1; i--)
        stage->loops.at[i] = stage->loops.at[i - 1];
    stage->loops.at[position] = split.inner;
    stage->loops.at[position + 1] = split.outer;
}

Value handle_split(Call *call)
{
    wf_stage *stage = as_stage(call, call->operands[0]);
    int count = call->count;
    Tail tail = take_tail(call, &count);
    need_count(call, count == 5, "(loop, outer, inner, factor), and perhaps a tail");
    int position = existing_loop(call, stage, call->operands[1]);
    wf_var *outer = loop_name(call, 2);
    split_loop(call, stage, position, (Halves){outer, loop_name(call, 3)}, call->operands[4], tail);
    return call->operands[0];
}

void reorder_items(const Call *call, int *items, const int *positions, int count)
{
    int *moved = NEW_ARRAY(call->arena, int, count);
    for (int i = 0; i < count; i++)
        moved[i] = items[positions[i]];
    for (int i = 0; i < count; i++) {
        int rank = 0;
        for (int j = 0; j < count; j++) {
            if (j != i && positions[j] == positions[i])
                refuse_call(call, "%s is named twice", value_describe(call->arena, call->operands[i + 1]));
            rank += positions[j] < positions[i];
        }
        items[positions[i]] = moved[rank];
    }
}

Value handle_reorder(Call *call)
{
    wf_stage *stage = as_stage(call, call->operands[0]);
    Value last = call->operands[call->count - 1];
    int count = call->count - 1 - (last.kind_ == VALUE_WORD && last.detail_ == WORD_OUTERMOST);
    int *positions = NEW_ARRAY(call->arena, int, count);
    for (int i = 0; i < count; i++)
        positions[i] = existing_loop(call, stage, call->operands[i + 1]);
    reorder_items(call, stage->loops.at, positions, count);
    stage->reordered = (Flag){true, call->site};
    return call->operands[0];
}

/* The detail says whether it is gpu_tile. */
Value handle_tile(Call *call)
{
    static const char form[] = "the loops, names for their outer halves if wanted, names for their inner halves, a "
                               "factor for each, and perhaps a tail";
    wf_stage *stage = as_stage(call, call->operands[0]);
    int count = call->count, names = 0;
    Tail tail = take_tail(call, &count);
    while (names + 1 < count &&
           (value_as_var(call->operands[names + 1]) || call->operands[names + 1].kind_ == VALUE_UNDECLARED))
        names++;
    int rank = count - 1 - names;
    need_count(call, rank && (names == 2 * rank || names == 3 * rank), form);
    if (call->builtin->detail && rank > MAX_GPU_AXES)
        refuse_call(call, "a GPU's tiles have at most %d dimensions", MAX_GPU_AXES);

    Halves *halves = NEW_ARRAY(call->arena, Halves, rank);
    for (int i = 0; i < rank; i++) {
        int position = existing_loop(call, stage, call->operands[1 + i]);
        halves[i].outer = loop_name(call, 1 + names - 2 * rank + i);
        halves[i].inner = loop_name(call, 1 + names - rank + i);
        split_loop(call, stage, position, halves[i], call->operands[1 + names + i], tail);
    }
    int *positions = NEW_ARRAY(call->arena, int, 2 * rank);
    for (int i = 0; i < 2 * rank; i++) {
        const wf_var *half = i < rank ? halves[i].inner : halves[i - rank].outer;
        positions[i] = existing_loop(call, stage, wf_expr_var(half));
        if (call->builtin->detail)
            set_kind(call, axis_at(stage, positions[i]), i < rank ? LOOP_GPU_THREADS : LOOP_GPU_BLOCKS);
    }
    reorder_items(call, stage->loops.at, positions, 2 * rank);
    stage->reordered = (Flag){true, call->site};
    return call->operands[0];
}

/* The fused loop has the inner one's position and kind. */
Value handle_fuse(Call *call)
{
    wf_stage *stage = as_stage(call, call->operands[0]);
    int inner = existing_loop(call, stage, call->operands[1]), outer = existing_loop(call, stage, call->operands[2]);
    Axis axis = *axis_at(stage, inner);
    if (inner == outer)
        refuse_call(call, "the loop '%s' cannot be fused with itself", axis.var->name);
    axis.var = loop_name(call, 3);
    axis.root = NULL;
    axis.is_reduction |= axis_at(stage, outer)->is_reduction;
    check_new_name(call, stage, axis.var, inner, outer);
    Split fuse = {true, stage_add_axis(stage, axis), stage->loops.at[outer], stage->loops.at[inner],
                  .site = call->site};
    PUSH(call->arena, stage->splits, fuse);
    stage->reordered = (Flag){true, call->site};
    stage->loops.at[inner] = fuse.whole;
    stage->loops.count--;
    for (int i = outer; i < stage->loops.count; i++)
        stage->loops.at[i] = stage->loops.at[i + 1];
    return call->operands[0];
}

Value handle_rename(Call *call)
{
    wf_stage *stage = as_stage(call, call->operands[0]);
    int position = existing_loop(call, stage, call->operands[1]);
    wf_var *var = loop_name(call, 2);
    check_new_name(call, stage, var, position, position);
    axis_at(stage, position)->var = var;
    return call->operands[0];
}

Value handle_loop_kind(Call *call)
{
    LoopKind kind = (LoopKind)call->builtin->detail;
    wf_stage *stage = as_stage(call, call->operands[0]);
    int position = existing_loop(call, stage, call->operands[1]), count = call->count;
    if (count > 2) {
        Tail tail = take_tail(call, &count);
        need_count(call, count == 3, "a loop, and perhaps a factor and then a tail");
        split_loop(call, stage, position, (Halves){axis_at(stage, position)->var, NULL}, call->operands[2], tail);
        position += kind == LOOP_PARALLEL;
    }
    set_kind(call, axis_at(stage, position), kind);
    return call->operands[0];
}

Value handle_gpu_loops(Call *call)
{
    wf_stage *stage = as_stage(call, call->operands[0]);
    for (int i = 1; i < call->count; i++)
        set_kind(call, axis_at(stage, existing_loop(call, stage, call->operands[i])), (LoopKind)call->builtin->detail);
    return call->operands[0];
}

Value handle_never_partition(Call *call)
{
    wf_stage *stage = as_stage(call, call->operands[0]);
    for (int i = 1; i < call->count; i++)
        axis_at(stage, existing_loop(call, stage, call->operands[i]))->never_partition = true;
    for (int i = 0; call->count == 1 && i < stage->loops.count; i++)
        axis_at(stage, i)->never_partition = true;
    return call->operands[0];
}
