#include "autoschedule/model.h"

#include <math.h>

enum {
    MOST_OPERATIONS = 1500, /* that inlining and unrolling may make of one body */
    MOST_VISITS = 20000,
    MOST_NESTED = 200, /* inlined calls within each other */
    WIDEST_GAP = 16,   /* between accesses that count as one */
    FIRST_TABLE = 1 << 10,
    FEW_OPERANDS = 4
};

typedef struct Entry {
    uint64_t key, trace;
    const Quantity *quantity;
    int copy; /* the latest that made or used the value */
} Entry;

/* Its memory serves one trace after another. */
typedef struct Tracer {
    Outline *outline;
    Entry *table;
    uint32_t capacity, entries;
    VEC(Quantity *) pool;
    int used;
    uint64_t number;
    int64_t visits, last_visit;

    const ModelStage *stage;
    const bool *inlined;
    const Unrolling *unrolling;
    Trace *trace;
    int copy;
} Tracer;

/* A definition at some coordinates: the stage's own, or one that is inlined into it. */
typedef struct Frame {
    const ModelFunc *func;
    const Quantity *const *values; /* of the stage's axes, or of an inlined Func's Vars */
    uint64_t key;
    int depth;
} Frame;

static const Quantity *evaluate(Tracer *tracer, const Frame *frame, const Node *node);

static Entry *entry_for(const Tracer *tracer, uint64_t key)
{
    uint32_t slot = (uint32_t)hash_mix(0, key);
    for (;; slot++) {
        Entry *entry = &tracer->table[slot & (tracer->capacity - 1)];
        if (entry->trace != tracer->number || entry->key == key)
            return entry;
    }
}

static const Quantity *recall(const Tracer *tracer, uint64_t key)
{
    const Entry *entry = entry_for(tracer, key);
    return entry->trace == tracer->number ? entry->quantity : NULL;
}

static void grow_table(Tracer *tracer)
{
    const Entry *old = tracer->table;
    uint32_t count = tracer->capacity;
    tracer->capacity = count ? 4 * count : FIRST_TABLE;
    tracer->table = NEW_ARRAY(tracer->outline->arena, Entry, tracer->capacity);
    for (uint32_t i = 0; i < count; i++)
        if (old[i].trace == tracer->number)
            *entry_for(tracer, old[i].key) = old[i];
}

static const Quantity *remember(Tracer *tracer, uint64_t key, const Quantity *quantity)
{
    if (2 * ++tracer->entries > tracer->capacity)
        grow_table(tracer);
    *entry_for(tracer, key) = (Entry){key, tracer->number, quantity, tracer->copy};
    return quantity;
}

static Quantity *keep(Tracer *tracer, Quantity quantity)
{
    Arena *arena = tracer->outline->arena;
    if (tracer->used == tracer->pool.count)
        PUSH(arena, tracer->pool, NEW(arena, Quantity));
    *tracer->pool.at[tracer->used] = quantity;
    return tracer->pool.at[tracer->used++];
}

/* Whether the trace has not yet counted that value. */
static bool is_new(Tracer *tracer, const Quantity *value)
{
    if (recall(tracer, ~value->key))
        return false;
    remember(tracer, ~value->key, value);
    tracer->trace->operations++;
    return true;
}

static bool can_join(const Access *access, const Access *other, const Quantity *const *coordinates)
{
    if (access->func != other->func || access->is_store != other->is_store || access->axes != other->axes ||
        access->bytes != other->bytes)
        return false;
    for (int d = 0; d < access->func->rank; d++) {
        const Quantity *a = &access->coordinates[d], *b = coordinates[d];
        double gap = greater(a->offset.low - b->offset.high, b->offset.low - a->offset.high);
        if (gap > WIDEST_GAP || a->irregular != b->irregular || a->is_loose != b->is_loose || !have_same_slopes(a, b))
            return false;
    }
    return true;
}

static void add_access(Tracer *tracer, Access added, const Quantity *const *coordinates)
{
    Arena *arena = tracer->outline->arena;
    Trace *trace = tracer->trace;
    int rank = added.func->rank;
    trace->narrowest = added.bytes < trace->narrowest ? added.bytes : trace->narrowest;
    for (int d = 0; d < rank; d++)
        added.axes |= coordinates[d]->axes;
    EACH(access, trace->accesses) {
        if (!can_join(access, &added, coordinates))
            continue;
        access->count++;
        for (int d = 0; d < rank; d++) {
            Quantity *all = &access->coordinates[d];
            all->offset = ends_hull(all->offset, coordinates[d]->offset);
            all->reach.ends = ends_hull(all->reach.ends, coordinates[d]->reach.ends);
            all->reach.certainty = least_certain(all->reach.certainty, coordinates[d]->reach.certainty);
            all->clamped |= coordinates[d]->clamped;
            all->is_exact &= coordinates[d]->is_exact;
        }
        return;
    }
    added.count = 1;
    added.coordinates = NEW_ARRAY(arena, Quantity, rank);
    for (int d = 0; d < rank; d++)
        added.coordinates[d] = *coordinates[d];
    PUSH(arena, trace->accesses, added);
}

/* An operand that an earlier copy of the body made has waited in a register since. */
static void note_carried(Tracer *tracer, const Quantity *operand, int bytes)
{
    Entry *entry = entry_for(tracer, ~operand->key);
    if (entry->trace == tracer->number && entry->copy < tracer->copy && operand->axes) {
        entry->copy = tracer->copy;
        tracer->trace->carried_bytes += bytes;
    }
}

static void add_arithmetic(Tracer *tracer, const Node *node, const Quantity *const *operands, AxisSet axes)
{
    int bytes = type_bytes(node->type);
    for (int i = node->op == OP_SELECT || node->op == OP_MUX; i < node->count; i++)
        if (type_bytes(node->kids[i]->type) > bytes && !is_settled(operands[i]))
            bytes = type_bytes(node->kids[i]->type);
    for (int i = 0; i < node->count; i++)
        note_carried(tracer, operands[i], type_bytes(node->kids[i]->type));
    Trace *trace = tracer->trace;
    int found = 0;
    while (found < trace->arithmetic.count && trace->arithmetic.at[found].axes != axes)
        found++;
    if (found == trace->arithmetic.count)
        PUSH(tracer->outline->arena, trace->arithmetic, (Arithmetic){.axes = axes});
    trace->arithmetic.at[found].cycles[__builtin_ctz((unsigned)bytes)] += operation_cycles(node, operands);
}

static uint64_t point_key(uint64_t key, const Quantity *const *coordinates, int count)
{
    for (int i = 0; i < count; i++)
        key = hash_mix(key, coordinates[i]->key);
    return key;
}

static const Quantity *call(Tracer *tracer, const Frame *frame, const Node *node, const Quantity *const *coordinates)
{
    ModelFunc *callee = func_called(tracer->outline, frame->func, func_of(node));
    uint64_t key = point_key(salted(SALT_CALL, (uint64_t)callee->number), coordinates, node->count);
    bool is_inlined = tracer->inlined && tracer->inlined[callee->number];
    if (is_inlined) {
        tracer->trace->is_too_large |= tracer->trace->operations > MOST_OPERATIONS ||
                                       tracer->visits > tracer->last_visit || frame->depth > MOST_NESTED;
        if (!tracer->trace->is_too_large)
            return evaluate(tracer, &(Frame){callee, coordinates, key, frame->depth + 1},
                            callee->stages.at[0].source->definition.values.at[node->value]);
    }
    Quantity *value = keep(tracer, quantity_unknown(node, coordinates, callee->values[node->value]));
    value->key = hash_mix(value->key, key);
    value->is_read = true;
    value->reach.certainty = ESTIMATED;
    if (!is_inlined && is_new(tracer, value))
        add_access(tracer, (Access){.func = callee, .bytes = type_bytes(node->type)}, coordinates);
    return value;
}

static const Quantity *variable(const Tracer *tracer, const Frame *frame, const wf_var *var)
{
    for (int d = 0; frame->depth && d < frame->func->rank; d++)
        if (frame->func->source->vars.at[d] == var)
            return frame->values[d];
    for (int axis = 0; !frame->depth && axis < tracer->stage->axes.count; axis++)
        if (tracer->stage->axes.at[axis].var == var)
            return frame->values[axis];
    return NULL;
}

static Quantity leaf(const Tracer *tracer, const Node *node)
{
    const Outline *outline = tracer->outline;
    if (node->op == OP_CONST)
        return quantity_constant(is_float(node->type) ? node->real : (double)node->value, CERTAIN);
    if (node->op == OP_PARAM)
        return quantity_constant(*(const double *)map_get(&outline->params, node->info), ESTIMATED);
    if (node->op == OP_LANES) {
        int lanes = outline->hardware->vector_bytes / (int)wf_type_size((wf_type)node->value);
        return quantity_constant(outline->hardware->is_gpu ? 1 : lanes, CERTAIN);
    }
    bool is_shape = node->op == OP_DIM_MIN || node->op == OP_DIM_EXTENT || node->op == OP_DIM_STRIDE;
    const ModelFunc *buffer = is_shape ? map_get(&outline->func_of, node->info) : NULL;
    if (!buffer)
        return quantity_constant(0, ESTIMATED);
    Reach dim = buffer->dims[node->value];
    if (node->op == OP_DIM_STRIDE)
        return quantity_constant(buffer->strides[node->value], ESTIMATED);
    return quantity_constant(node->op == OP_DIM_MIN ? dim.ends.low : breadth(dim.ends),
                             dim.certainty == CERTAIN ? CERTAIN : ESTIMATED);
}

/* The one value of a select or a mux that counts, if there is one. */
static const Quantity *chosen_value(Tracer *tracer, const Frame *frame, const Node *node)
{
    /* Loops are partitioned, so that the other side of a likely value is only at the edges. */
    for (int side = 1; node->op == OP_SELECT && side <= 2; side++) {
        if (node->kids[side]->op != OP_LIKELY || ((node->kids[0]->flags | node->kids[3 - side]->flags) & HAS_CALL))
            continue;
        Quantity *usual = keep(tracer, *evaluate(tracer, frame, node->kids[side]));
        usual->reach = (Reach){ends_of_type(node->type), ESTIMATED};
        usual->is_loose = true;
        usual->is_exact = false;
        return usual;
    }
    const Quantity *chooser = evaluate(tracer, frame, node->kids[0]);
    if (!is_settled(chooser) || chooser->reach.certainty == ESTIMATED)
        return NULL;
    tracer->trace->presumes |= chooser->reach.certainty == PRESUMED;
    double index = node->op == OP_SELECT ? 1 - chooser->offset.low : chooser->offset.low;
    return evaluate(tracer, frame,
                    node->kids[index >= 0 && index < node->count - 1 ? 1 + (int)index : node->count - 1]);
}

/* Addresses are stepped, and not computed. */
static bool is_free(const Node *node, const Quantity *value)
{
    return is_settled(value) || (same_type(node->type, TYPE_INT(32)) && !value->is_read && !value->irregular);
}

static const Quantity *operate(Tracer *tracer, const Frame *frame, const Node *node)
{
    const Quantity *few[FEW_OPERANDS], **operands = few, *value = NULL;
    if (node->op == OP_LIKELY)
        return evaluate(tracer, frame, node->kids[0]);
    if ((node->op == OP_SELECT || node->op == OP_MUX) && (value = chosen_value(tracer, frame, node)))
        return value;
    if (node->count > FEW_OPERANDS)
        operands = NEW_ARRAY(tracer->outline->arena, const Quantity *, node->count);
    for (int i = 0; i < node->count; i++)
        operands[i] = evaluate(tracer, frame, node->kids[i]);
    if (node->op == OP_CALL)
        return call(tracer, frame, node, operands);
    bool has_effect = node->op == OP_C_CALL || node->op == OP_PRINT || node->op == OP_REQUIRE;
    value = keep(tracer, has_effect ? quantity_unknown(node, operands, ends_of_type(node->type))
                                    : quantity_apply(tracer->outline->arena, node, operands, tracer->unrolling,
                                                     &tracer->trace->aligns));
    if (!is_free(node, value) && is_new(tracer, value))
        add_arithmetic(tracer, node, operands, value->axes);
    return value;
}

static Quantity taken_to_extreme(const Quantity *usual, Type type, double factor)
{
    double size = fabs(usual->offset.low), scaled = (fabs(factor) > 1 || size == 0 ? size + 1 : size) * factor;
    return quantity_constant(lesser(is_float(type) ? scaled : ceil(scaled), ends_of_type(type).high), ESTIMATED);
}

static const Quantity *evaluate(Tracer *tracer, const Frame *frame, const Node *node)
{
    const Quantity *value = node->op == OP_VAR ? variable(tracer, frame, node->info) : NULL;
    uint64_t key = hash_mix(node->flags & (HAS_VARYING | HAS_CALL) ? frame->key : 0, node->id);
    if (value || (value = recall(tracer, key)))
        return value;
    tracer->visits++;
    bool is_leaf = !node->count && node->op != OP_CALL && node->op != OP_C_CALL;
    value = is_leaf ? keep(tracer, leaf(tracer, node)) : operate(tracer, frame, node);
    if (node == tracer->outline->extreme)
        value = keep(tracer, taken_to_extreme(value, node->type, tracer->outline->extreme_factor));
    return remember(tracer, key, value);
}

static Tracer *start(Outline *outline, const ModelStage *stage, const bool *inlined, const Unrolling *unrolling,
                     Trace *trace)
{
    if (!outline->tracer) {
        outline->tracer = NEW(outline->arena, Tracer);
        outline->tracer->outline = outline;
        grow_table(outline->tracer);
    }
    Tracer *tracer = outline->tracer;
    tracer->number++;
    tracer->entries = 0;
    tracer->used = tracer->copy = 0;
    tracer->last_visit = tracer->visits + MOST_VISITS;
    tracer->stage = stage;
    tracer->inlined = inlined;
    tracer->unrolling = unrolling;
    tracer->trace = trace;
    return tracer;
}

static Frame frame_of_copy(Tracer *tracer, const Quantity **values, int copy)
{
    Frame frame = {tracer->stage->func, values, salted(SALT_COPY, (uint64_t)copy), 0};
    for (int axis = 0; axis < tracer->stage->axes.count; axis++) {
        int copies = copies_along(tracer->unrolling, axis);
        values[axis] = keep(tracer, quantity_of_axis(tracer->stage, tracer->unrolling, axis, copy % copies));
        copy /= copies;
    }
    return frame;
}

static void trace_copy(Tracer *tracer, int copy)
{
    const Definition *definition = &tracer->stage->source->definition;
    const Quantity *axes[MAX_AXES], *coordinates[WF_MAX_RANK];
    Frame frame = frame_of_copy(tracer, axes, copy);
    tracer->copy = copy;
    EACH(predicate, definition->predicates)
        evaluate(tracer, &frame, *predicate);
    for (int d = 0; d < definition->coordinates.count; d++)
        coordinates[d] = evaluate(tracer, &frame, definition->coordinates.at[d]);
    for (int i = 0; i < definition->values.count; i++) {
        const Node *value = definition->values.at[i];
        Quantity place = {.key =
                              point_key(salted(SALT_STORE, (uint64_t)i), coordinates, definition->coordinates.count)};
        evaluate(tracer, &frame, value);
        if (value->op != OP_UNDEF && is_new(tracer, keep(tracer, place)))
            add_access(tracer, (Access){tracer->stage->func, .bytes = type_bytes(value->type), .is_store = true},
                       coordinates);
    }
}

const Trace *trace_new(Outline *outline, const ModelStage *stage, const bool *inlined, const Unrolling *unrolling)
{
    Trace *trace = NEW(outline->arena, Trace);
    trace->narrowest = sizeof(double);
    Tracer *tracer = start(outline, stage, inlined, unrolling, trace);
    int copies = 1;
    for (int axis = 0; axis < stage->axes.count; axis++)
        copies *= copies_along(unrolling, axis);
    for (int copy = 0; copy < copies && !trace->is_too_large; copy++) {
        trace_copy(tracer, copy);
        trace->is_too_large |= copies > 1 && trace->operations > MOST_OPERATIONS;
    }
    trace->carried_bytes /= greater(copies - 1, 1);
    return trace;
}

void trace_values(Outline *outline, const ModelStage *stage, Ends *values)
{
    const Quantity *axes[MAX_AXES];
    Unrolling none = {0};
    Trace trace = {0};
    Tracer *tracer = start(outline, stage, NULL, &none, &trace);
    Frame frame = frame_of_copy(tracer, axes, 0);
    const Nodes *nodes = &stage->source->definition.values;
    for (int i = 0; i < nodes->count; i++)
        values[i] = evaluate(tracer, &frame, nodes->at[i])->reach.ends;
}

Reach trace_fixed(Outline *outline, const Node *node)
{
    ModelStage nowhere = {0};
    Unrolling none = {0};
    Trace trace = {0};
    return evaluate(start(outline, &nowhere, NULL, &none, &trace), &(Frame){0}, node)->reach;
}

void reach_fix(Outline *outline, Reach *reach, const Node *min, const Node *extent)
{
    Reach first = min ? trace_fixed(outline, min) : *reach, count = extent ? trace_fixed(outline, extent) : *reach;
    double length = extent ? greater(count.ends.high, 1) : breadth(reach->ends);
    *reach = (Reach){{first.ends.low, first.ends.low + length - 1}, least_certain(first.certainty, count.certainty)};
}

int64_t trace_visits(const Outline *outline)
{
    return outline->tracer ? outline->tracer->visits : 0;
}
