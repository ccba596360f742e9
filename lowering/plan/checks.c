#include "lowering/plan.h"

#include "ir/index.h"
#include "runtime/abi.h"
#include "support/text.h"

#include <string.h>

/* No machine has more, and sums of such sizes cannot overflow. */
static const int64_t MOST_ELEMENTS = (int64_t)1 << 44;

static const char *escaped(Arena *arena, const char *string)
{
    Text text = {.arena = arena};
    for (const char *c = string; *c; c++)
        text_add(&text, *c == '%' ? "%%%c" : "%c", *c);
    return text_string(&text);
}

void format_value(Ir *ir, const char **format, Nodes *values, const Node *value)
{
    if (value->op == OP_STRING) {
        *format = arena_format(&ir->arena, "%s%s", *format, escaped(&ir->arena, value->info));
        return;
    }
    *format = arena_format(&ir->arena, "%s%%%c", *format, 'a' + (int)type_to_public(value->type));
    PUSH(&ir->arena, *values, value);
}

Check new_check(Plan *plan, const Node *holds, wf_status status, wf_site site, const char *message,
                const Node *const *values, int count)
{
    Check check = {.holds = holds, .status = status, .format = escaped(plan->arena, site_prefix(plan->arena, site))};
    for (int i = 0; i <= count && !is_value(holds, true); i++) {
        const char *end = i < count ? strstr(message, "{}") : strchr(message, '\0');
        const char *piece = arena_format(plan->arena, "%.*s", (int)(end - message), message);
        format_value(plan->ir, &check.format, &check.values, node_string(plan->ir, piece));
        if (i < count) {
            format_value(plan->ir, &check.format, &check.values, values[i]);
            message = end + 2;
        }
    }
    return check;
}

void add_check(Plan *plan, Checks *checks, const Node *when, Check check)
{
    check.holds = make_or(plan->ir, make_not(plan->ir, when), check.holds);
    if (!is_value(check.holds, true))
        PUSH(plan->arena, *checks, check);
}

void check_up_front(Plan *plan, Checks *checks)
{
    EACH(check, *checks) {
        check->holds = must_hold(&plan->root.scope, check->holds);
        EACH(value, check->values)
            *value = interval_of(&plan->root.scope, *value).max;
        add_check(plan, &plan->checks, node_bool(plan->ir, true), *check);
    }
    checks->count = 0;
}

void plan_assume(Plan *plan, const Node *when, const Node *condition)
{
    add_check(plan, &plan->checks, when, (Check){.holds = condition});
}

const Node *emit_failure(Ir *ir, const Check *check)
{
    const Node *failure = make_checked(ir, "fail",
                                       KIDS(node_int(ir, TYPE_INT(64), check->status), node_string(ir, check->format),
                                            make_slots(ir, check->values.at, check->values.count)));
    return make_branch(ir, BRANCH_RARELY, make_not(ir, check->holds), failure, make_nothing(ir));
}

/* As a balanced tree, since there may be thousands. */
static const Node *all_hold(Ir *ir, const Check *checks, int count)
{
    if (count <= 1)
        return count ? checks->holds : node_bool(ir, true);
    return make_and(ir, all_hold(ir, checks, count / 2), all_hold(ir, checks + count / 2, count - count / 2));
}

const Node *emit_checks(Plan *plan, const Checks *checks, bool retry)
{
    Ir *ir = plan->ir;
    if (retry) {
        const Node *unsuited =
            make_op(ir, OP_CHECK, TYPE_VOID, 0, NULL, KIDS(node_int(ir, TYPE_INT(32), WF_RT_UNSUITED)));
        const Node *fails = make_not(ir, all_hold(ir, checks->at, checks->count));
        return make_branch(ir, BRANCH_RARELY, fails, unsuited, make_nothing(ir));
    }
    Nodes statements = {0};
    EACH(check, *checks)
        PUSH(plan->arena, statements, emit_failure(ir, check));
    return make_block(ir, statements.at, statements.count);
}

static const Node *covers(Ir *ir, Interval outer, Interval inner)
{
    return make_and(ir, make_le(ir, outer.min, inner.min), make_le(ir, inner.max, outer.max));
}

static void check_argument(Plan *plan, const Producer *producer, Region needed)
{
    Ir *ir = plan->ir;
    const wf_func *func = producer->func;
    for (int d = 0; d < producer->rank; d++) {
        Interval has = argument_interval(plan, &plan->arguments[producer->argument], d), wants = needed.dims[d];
        const char *message =
            arena_format(plan->arena, "%s %s is needed from {} to {} in dimension %d (%s), but has only {} to {}",
                         is_input(producer) ? "input" : "output", func->name, d, dim_name(func, d));
        add_check(plan, &plan->checks, needed.used,
                  new_check(plan, covers(ir, has, wants), WF_ERROR_BOUNDS, func->site, message,
                            KIDS(wants.min, wants.max, has.min, has.max)));
    }
}

static void check_coordinates(Plan *plan, const Producer *producer, Region whole)
{
    Ir *ir = plan->ir;
    const wf_func *func = producer->func;
    Interval limits = interval_between(make_index(ir, INT32_MIN), make_index(ir, INT32_MAX));
    for (int d = 0; d < producer->rank; d++) {
        Interval dim = whole.dims[d];
        const Node *extent = interval_extent(ir, dim);
        const char *where = arena_format(plan->arena, "dimension %d (%s)", d, dim_name(func, d));
        if (extent->range.min > INT32_MAX)
            arena_fail(plan->arena, func->site, WF_ERROR_BOUNDS,
                       "nothing limits the coordinates at which %s is called in %s; clamp them, or use a narrower type",
                       func->name, where);
        const Node *fits = make_and(ir, covers(ir, limits, dim), make_le(ir, extent, limits.max));
        const char *message = arena_format(plan->arena, "%s is needed from {} to {} in %s, which does not fit 32 bits",
                                           func->name, where);
        add_check(plan, &plan->checks, whole.used,
                  new_check(plan, fits, WF_ERROR_BOUNDS, func->site, message, KIDS(dim.min, dim.max)));
    }
}

/* The fast variant's gathers use 32-bit indices, and rows grow by less than half when they are padded. */
static void check_size(Plan *plan, const Producer *producer, const Node *used)
{
    Ir *ir = plan->ir;
    const Node *elements = producer->ring ? producer->ring : make_index(ir, 1), *fits = node_bool(ir, true);
    const Node *limit = make_index(ir, is_fast(plan) ? INT32_MAX / 4 : MOST_ELEMENTS);
    for (int d = 0; d < producer->rank; d++) {
        const Node *extent = interval_of(&plan->root.scope, producer->storage.extents[d]).max;
        extent = make_clamp(ir, extent, make_index(ir, 1), make_index(ir, UINT32_MAX));
        fits = make_and(ir, fits,
                        is_fast(plan) ? make_le(ir, make_mul(ir, elements, extent), limit)
                                      : make_le(ir, elements, make_div(ir, limit, extent)));
        elements = make_min(ir, make_mul(ir, elements, extent), limit);
    }
    const char *message =
        arena_format(plan->arena, "out of memory: %s needs more than {} elements", producer->func->name);
    add_check(plan, &plan->checks, used,
              new_check(plan, fits, WF_ERROR_MEMORY, producer->func->site, message, KIDS(limit)));
}

/* Bounds from floats or from an extern stage need not grow with their operands, so each iteration's are checked. */
static void check_stays_stored(Plan *plan, Producer *producer)
{
    for (int d = 0; d < producer->rank && producer->store != producer->compute; d++) {
        Interval dim = producer->touched.dims[d];
        if (!((dim.min->flags | dim.max->flags) & (HAS_FLOAT | HAS_EXTERN)))
            continue;
        const char *message = arena_format(
            plan->arena, "%s is needed from {} to {} in dimension %d, outside its storage", producer->func->name, d);
        add_check(plan, &producer->checks, producer->touched.used,
                  new_check(plan, covers(plan->ir, producer->stored.dims[d], dim), WF_ERROR_BOUNDS,
                            producer->func->site, message, KIDS(dim.min, dim.max)));
    }
}

/* Consumers come first, so that each check is of figures that the earlier ones have kept from overflowing. */
void plan_checks(Plan *plan)
{
    EACH(item, plan->producers) {
        Producer *producer = *item;
        if (producer->func->is_trusted)
            continue;
        Region whole = region_seen_from(plan, &plan->root, producer->store, producer->stored, producer->rank);
        check_coordinates(plan, producer, whole);
        if (producer->argument >= 0) {
            check_argument(plan, producer, whole);
        } else {
            check_size(plan, producer, whole.used);
            check_stays_stored(plan, producer);
        }
        /* A kernel cannot report an error. */
        if (producer->compute == &plan->root || producer->compute->on_device)
            check_up_front(plan, &producer->checks);
    }
}
