/* The events of traced Funcs. */
#include "lowering/emit.h"

static bool has_directive(const wf_func *func, wf_trace_kind kind)
{
    const FuncSchedule *schedule = &func->schedule;
    return kind == WF_TRACE_LOAD    ? schedule->trace_loads
           : kind == WF_TRACE_STORE ? schedule->trace_stores
                                    : schedule->trace_realizations;
}

bool is_traced(const Plan *plan, const Producer *producer, wf_trace_kind kind)
{
    return target_has(plan->target, FEATURE_TRACE) || has_directive(producer->func, kind);
}

/* The fields that do not depend on what happens, but on where. */
static void locate(Ir *ir, const Level *level, const Node **fields)
{
    const Node *lane = NULL, *task = make_index(ir, -1);
    for (; level->nest; level = level->parent) {
        const Node *iteration = level->counter ? level->counter : make_index(ir, 0);
        lane = !lane && level_kind(level) == LOOP_VECTORIZED ? iteration : lane;
        task = level_kind(level) == LOOP_PARALLEL ? iteration : task;
    }
    fields[WF_RT_TRACE_LANE] = lane ? lane : make_index(ir, 0);
    fields[WF_RT_TRACE_TASK] = task;
}

typedef struct TraceEvent {
    wf_trace_kind kind;
    const Producer *producer;
    const Interval *dims; /* null for none */
    const Node *value;    /* likewise */
    int element;
} TraceEvent;

static const Node *emit_event(Plan *plan, const Level *level, TraceEvent event)
{
    Ir *ir = plan->ir;
    const wf_func *func = event.producer->func;
    if (level->on_device)
        arena_fail(plan->arena, func->site, WF_ERROR_SCHEDULE,
                   "the schedule uses %s on a GPU, where it cannot be traced", func->name);
    int rank = event.dims ? event.producer->rank : 0;
    const Node *zero = make_index(ir, 0), *fields[WF_RT_TRACE_DIMENSIONS + 3 * WF_MAX_RANK];
    locate(ir, level, fields);
    fields[WF_RT_TRACE_RANK] = make_index(ir, rank);
    fields[WF_RT_TRACE_ELEMENT] = make_index(ir, event.value && func->types.count > 1 ? event.element : -1);
    fields[WF_RT_TRACE_TYPE] = event.value ? make_index(ir, type_to_public(event.value->type)) : zero;
    fields[WF_RT_TRACE_VALUE] = event.value ? event.value : zero;
    int count = WF_RT_TRACE_DIMENSIONS;
    for (int d = 0; d < rank; d++) {
        const Node *fold = event.producer->storage.folds[d];
        fields[count++] = event.dims[d].min;
        fields[count++] = event.value ? make_index(ir, 1) : interval_extent(ir, event.dims[d]);
        fields[count++] = fold && event.kind == WF_TRACE_REALIZE ? fold : zero;
    }
    return make_checked(ir, "trace",
                        KIDS(make_index(ir, event.kind), node_string(ir, func->name), make_slots(ir, fields, count)));
}

const Node *trace_access(Plan *plan, const Nest *nest, wf_trace_kind kind, const Producer *producer, int element,
                         const Node *const *coordinates)
{
    Interval point[WF_MAX_RANK];
    for (int d = 0; d < producer->rank; d++)
        point[d] = interval_between(coordinates[d], coordinates[d]);
    const Node *pointer = pointer_on(producer, element, kind == WF_TRACE_LOAD ? nest->reads : nest->writes);
    const Node *value = make_load(plan->ir, pointer, element_index(plan, producer, element, coordinates));
    return emit_event(plan, LAST(nest->levels), (TraceEvent){kind, producer, point, value, element});
}

const Node *trace_region(Plan *plan, const Level *level, wf_trace_kind kind, const Producer *producer)
{
    Ir *ir = plan->ir;
    if (!is_traced(plan, producer, kind))
        return make_nothing(ir);
    if (kind == WF_TRACE_JOIN)
        return emit_event(plan, level->parent, (TraceEvent){.kind = kind, .producer = producer});
    Region region = kind == WF_TRACE_PRODUCE ? producer->touched : producer->stored;
    const Node *happens = kind == WF_TRACE_PRODUCE ? make_and(ir, producer->needed, region.used) : region.used;
    return make_if(ir, happens,
                   emit_event(plan, level, (TraceEvent){.kind = kind, .producer = producer, .dims = region.dims}));
}

static bool is_stored(const Plan *plan, const wf_func *func)
{
    EACH(producer, plan->producers)
        if ((*producer)->func == func)
            return true;
    return false;
}

void check_tracing(Plan *plan)
{
    EACH(item, plan->program->funcs) {
        const wf_func *func = *item;
        const FuncSchedule *schedule = &func->schedule;
        bool traced = schedule->trace_loads || schedule->trace_stores || schedule->trace_realizations;
        if (traced && func->kind != FUNC_INPUT && !schedule->compute.is_set && !is_stored(plan, func))
            arena_fail(plan->arena, func->site, WF_ERROR_SCHEDULE,
                       "the schedule traces %s, which is inlined and so never stored or loaded; use compute_at or "
                       "compute_root",
                       func->name);
    }
}
