/* Values are computed on demand and remembered, so nothing here needs to know any bounds.
 *
 * Each definition is a Machine. It runs for one slice at a time: one value of its pure Vars, and all of its domain.
 * When it reads a value that is not known yet, it stops, and goes on after the Machine that owes the value has run.
 * Definitions form no cycle, so no Machine is ever needed twice at once, and the C stack stays flat. */
#include "reference/evaluator.h"

#include "support/stack.h"

#define FOREVER UINT64_MAX

typedef struct Machine Machine;

/* What is known of one Func. */
typedef struct Source {
    const wf_func *func;
    const wf_rt_slot *buffers; /* of an input or an output, one for each element */
    Machine *machines;         /* one for each definition */
    ExternState *extern_call;  /* of an extern stage, like the next */
    SparseArray filled;
    int32_t low[WF_MAX_RANK], high[WF_MAX_RANK]; /* of the reads of an input */
    bool is_overrun;
} Source;

/* A node, with its value at the Machine's current point. */
typedef struct Step {
    const Node *node;
    Scalar value;
    bool is_undefined;
    uint64_t valid_until; /* a time on the Machine's clock */
    struct Step *user;    /* the one that is waiting for it */
    Source *callee;
    Effect *effect;
    bool is_linked; /* it has its operands, which it gets when it is first computed */
    struct Step *operands[];
} Step;

typedef VEC(Step *) Steps;

typedef struct Counter {
    Step *var;
    int64_t first, last;
} Counter;

struct Machine {
    Source *source;
    Map steps;
    Steps goals; /* predicates, then coordinates, then values */
    int predicate_count;
    VEC(Counter) domain;
    Step *pure[WF_MAX_RANK];      /* the Var of each pure dimension */
    SparseArray written, started; /* the second has a value for each slice that has run or is running */

    uint64_t clock; /* it ticks at each point */
    int goal;
    Step *current;
    Machine *waiting; /* the one that goes on when this slice is done */
};

typedef struct Evaluator {
    const Program *program;
    const wf_rt_slot *arguments;
    Arena arena;
    Map sources;    /* wf_func -> Source */
    Map parameters; /* wf_param -> its slot */
    int extern_depth;
} Evaluator;

static Source *source_of(Evaluator *evaluator, const wf_func *func)
{
    Source *source = map_get(&evaluator->sources, func);
    if (source)
        return source;
    source = NEW(&evaluator->arena, Source);
    source->func = func;
    source->filled = (SparseArray){.rank = func->vars.count, .width = func->types.count};
    for (int dim = 0; dim < func->vars.count; dim++) {
        source->low[dim] = INT32_MAX;
        source->high[dim] = INT32_MIN;
    }
    map_put(&evaluator->arena, &evaluator->sources, func, source);
    return source;
}

static const wf_buffer *buffer_at(const Source *source, int element)
{
    return source->buffers ? source->buffers[element].pointer : NULL;
}

static Scalar shape_of(const wf_buffer *buffer, Op op, int dim)
{
    return op == OP_DIM_MIN      ? buffer->dim[dim].min
           : op == OP_DIM_EXTENT ? buffer->dim[dim].extent
                                 : buffer->dim[dim].stride;
}

static Scalar leaf_value(Evaluator *evaluator, const Node *node)
{
    switch (node->op) {
    case OP_CONST: return is_float(node->type) ? (Scalar)float_to_bits(node->type, node->real) : node->value;
    case OP_PARAM: return scalar_load(node->type, map_get(&evaluator->parameters, node->info));
    case OP_LANES: return 1;
    case OP_DIM_MIN:
    case OP_DIM_EXTENT:
    case OP_DIM_STRIDE: {
        const Source *source = source_of(evaluator, node->info);
        if (!buffer_at(source, 0))
            arena_fail(&evaluator->arena, source->func->site, WF_ERROR_DEFINITION,
                       "%s has no size, because it is neither an input nor an output", source->func->name);
        return shape_of(buffer_at(source, 0), node->op, (int)node->value);
    }
    default: return 0;
    }
}

static Step *step_for(Evaluator *evaluator, Machine *machine, const Node *node)
{
    Arena *arena = &evaluator->arena;
    Step *step = map_get(&machine->steps, node);
    if (step)
        return step;
    step = arena_alloc(arena, 1, sizeof(Step) + (size_t)node->count * sizeof(Step *));
    step->node = node;
    if (node->op == OP_CALL) {
        step->callee = source_of(evaluator, node->info);
    } else if (node->op == OP_C_CALL || node->op == OP_PRINT || node->op == OP_REQUIRE) {
        step->effect = effect_new(arena, node, machine->source->func);
    } else if (node->count == 0) {
        step->value = leaf_value(evaluator, node);
        step->is_undefined = node->op == OP_UNDEF;
        step->valid_until = FOREVER;
    }
    map_put(arena, &machine->steps, node, step);
    return step;
}

static void link_operands(Evaluator *evaluator, Machine *machine, Step *step)
{
    for (int i = 0; i < step->node->count; i++)
        step->operands[i] = step_for(evaluator, machine, step->node->kids[i]);
    step->is_linked = true;
}

static bool is_ready(const Machine *machine, const Step *step)
{
    return step->valid_until > machine->clock;
}

/* The operand whose value the Step takes, once its first is ready; or -1. The others are not computed. */
static int chosen_operand(const Step *step)
{
    Op op = step->node->op;
    if (op != OP_SELECT && op != OP_MUX && op != OP_REQUIRE)
        return -1;
    const Step *chooser = step->operands[0];
    int last = step->node->count - 1;
    if (chooser->is_undefined)
        return 0;
    if (op == OP_MUX)
        return (uint64_t)chooser->value < (uint64_t)last ? (int)chooser->value + 1 : last;
    return chooser->value ? 1 : op == OP_SELECT ? 2 : -1;
}

static Step *missing_operand(const Machine *machine, const Step *step)
{
    const Node *node = step->node;
    if (node->count && !is_ready(machine, step->operands[0]))
        return step->operands[0];
    int chosen = chosen_operand(step);
    if (chosen >= 0)
        return is_ready(machine, step->operands[chosen]) ? NULL : step->operands[chosen];
    for (int i = node->op == OP_REQUIRE ? 2 : 1; i < node->count; i++)
        if (!is_ready(machine, step->operands[i]))
            return step->operands[i];
    return NULL;
}

static Machine *read_value(Evaluator *evaluator, Source *source, int version, const int32_t *point, int element,
                           Scalar *value);

static void gather_point(Step *const *steps, int rank, int32_t *point)
{
    for (int dim = 0; dim < rank; dim++)
        point[dim] = (int32_t)steps[dim]->value;
}

/* The definition of the Func that a reader sees: the last, or in an update the update itself. */
static int visible_version(const Machine *reader, const Source *source)
{
    return reader && reader->source == source ? (int)(reader - source->machines) : source->func->definitions.count - 1;
}

/* Gives the Step its value, or returns the Machine that must run first. */
static Machine *apply(Evaluator *evaluator, const Machine *machine, Step *step)
{
    const Node *node = step->node;
    int chosen = chosen_operand(step);
    if (chosen >= 0) {
        step->value = step->operands[chosen]->value;
        step->is_undefined = step->operands[chosen]->is_undefined;
        return NULL;
    }
    step->is_undefined = false;
    for (int i = 0; i < node->count && (node->flags & HAS_UNDEF) && node->op != OP_REQUIRE; i++)
        step->is_undefined |= step->operands[i]->is_undefined;
    if (step->is_undefined)
        return NULL;

    if (step->callee) {
        int32_t point[WF_MAX_RANK];
        gather_point(step->operands, node->count, point);
        return read_value(evaluator, step->callee, visible_version(machine, step->callee), point, (int)node->value,
                          &step->value);
    }
    Scalar few[MAX_OPERANDS] = {0}, *operands = step->effect ? effect_operands(step->effect) : few;
    for (int i = 0; i < node->count && (step->effect || i < MAX_OPERANDS); i++)
        operands[i] = step->operands[i]->value;
    step->value =
        step->effect ? effect_happen(&evaluator->arena, step->effect) : evaluate_op(&evaluator->arena, node, few);
    return NULL;
}

/* Returns null once the goal is ready, and until then the Machine to run before trying again. */
static Machine *compute(Evaluator *evaluator, Machine *machine, Step *goal)
{
    Step *step = machine->current ? machine->current : goal;
    while (!is_ready(machine, goal)) {
        if (!step->is_linked)
            link_operands(evaluator, machine, step);
        Step *operand = missing_operand(machine, step);
        if (operand) {
            operand->user = step;
            step = operand;
            continue;
        }
        Machine *needed = apply(evaluator, machine, step);
        if (needed) {
            machine->current = step;
            return needed;
        }
        step->valid_until = step->node->flags & (HAS_VARYING | HAS_CALL | HAS_EFFECT) ? machine->clock + 1 : FOREVER;
        step = step->user;
    }
    machine->current = NULL;
    return NULL;
}

/* Of an expression that has no Vars and calls no Func. */
static Scalar fixed_value(Evaluator *evaluator, const Node *node)
{
    Machine machine = {0};
    Step *step = step_for(evaluator, &machine, node);
    if (compute(evaluator, &machine, step))
        arena_fail(&evaluator->arena, NOWHERE, WF_ERROR_INTERNAL, "a size depends on a Func");
    return step->value;
}

static void add_goals(Evaluator *evaluator, Machine *machine, Nodes nodes)
{
    EACH(node, nodes)
        PUSH(&evaluator->arena, machine->goals, step_for(evaluator, machine, *node));
}

static bool is_pure_coordinate(const Definition *definition, const Node *coordinate)
{
    EACH(span, definition->domain)
        if (span->var->node == coordinate)
            return false;
    return coordinate->op == OP_VAR;
}

static void build_machine(Evaluator *evaluator, Machine *machine, Source *source, const Definition *definition)
{
    Arena *arena = &evaluator->arena;
    *machine = (Machine){.source = source, .predicate_count = definition->predicates.count, .written = source->filled};
    /* Predicates without calls come first, since they may be what keeps the others' reads in bounds. */
    for (int calls = 0; calls < 2; calls++)
        EACH(predicate, definition->predicates)
            if (((*predicate)->flags & HAS_CALL) == (calls ? HAS_CALL : 0))
                PUSH(arena, machine->goals, step_for(evaluator, machine, *predicate));
    add_goals(evaluator, machine, definition->coordinates);
    add_goals(evaluator, machine, definition->values);

    machine->started.width = 1;
    for (int dim = 0; dim < definition->coordinates.count; dim++) {
        if (is_pure_coordinate(definition, definition->coordinates.at[dim])) {
            machine->pure[dim] = machine->goals.at[machine->predicate_count + dim];
            machine->started.rank++;
        }
    }
    EACH(span, definition->domain) {
        int64_t first = fixed_value(evaluator, span->min), last = first + fixed_value(evaluator, span->extent) - 1;
        if (last > INT32_MAX)
            arena_fail(arena, definition->site, WF_ERROR_BOUNDS,
                       "%s of %s runs from %lld to %lld, which does not fit i32", span->var->name, source->func->name,
                       (long long)first, (long long)last);
        PUSH(arena, machine->domain, (Counter){step_for(evaluator, machine, span->var->node), first, last});
    }
}

/* Readies the Machine for the slice that holds the point. False if the slice has nothing to do. */
static bool begin_slice(Machine *machine, const int32_t *point)
{
    for (int dim = 0; dim < machine->written.rank; dim++)
        if (machine->pure[dim])
            machine->pure[dim]->value = point[dim];
    bool has_points = true;
    EACH(counter, machine->domain) {
        counter->var->value = counter->first;
        has_points &= counter->first <= counter->last;
    }
    machine->clock++;
    machine->goal = 0;
    return has_points;
}

/* Whether this is the first time that anything has needed the update's slice that holds the point. */
static bool claim_slice(Arena *arena, Machine *machine, const int32_t *point)
{
    int32_t slice[WF_MAX_RANK] = {0};
    for (int dim = 0, rank = 0; dim < machine->written.rank; dim++)
        if (machine->pure[dim])
            slice[rank++] = point[dim];
    if (sparse_get(&machine->started, slice, 0))
        return false;
    sparse_set(arena, &machine->started, slice, 0, 0);
    return true;
}

static bool next_in_domain(Machine *machine)
{
    machine->clock++;
    machine->goal = 0;
    EACH(counter, machine->domain) {
        if (counter->var->value++ < counter->last)
            return true;
        counter->var->value = counter->first;
    }
    return false;
}

/* What an element holds before anything writes it. */
static Scalar original_value(const Source *source, const int32_t *point, int element)
{
    const void *address = buffer_at(source, element) ? wf_rt_element(buffer_at(source, element), point) : NULL;
    return address ? scalar_load(source->func->types.at[element], address) : 0;
}

static void store_values(Arena *arena, Machine *machine)
{
    Step *const *coordinates = machine->goals.at + machine->predicate_count;
    int32_t point[WF_MAX_RANK];
    for (int dim = 0; dim < machine->written.rank; dim++)
        if (coordinates[dim]->is_undefined)
            return;
    gather_point(coordinates, machine->written.rank, point);
    for (int element = 0; element < machine->written.width; element++) {
        const Step *step = coordinates[machine->written.rank + element];
        if (!step->is_undefined)
            sparse_set(arena, &machine->written, point, element, step->value);
        else if (machine == machine->source->machines)
            sparse_set(arena, &machine->written, point, element, original_value(machine->source, point, element));
    }
}

/* Returns null when the slice is done, and until then the Machine to run before going on. */
static Machine *run_slice(Evaluator *evaluator, Machine *machine)
{
    do {
        for (; machine->goal < machine->goals.count; machine->goal++) {
            Step *goal = machine->goals.at[machine->goal];
            Machine *needed = compute(evaluator, machine, goal);
            if (needed)
                return needed;
            if (machine->goal < machine->predicate_count && (goal->is_undefined || !goal->value))
                break;
        }
        if (machine->goal == machine->goals.count)
            store_values(&evaluator->arena, machine);
    } while (next_in_domain(machine));
    return NULL;
}

static Scalar demand(Evaluator *evaluator, Source *source, const int32_t *point, int element)
{
    Scalar value = 0;
    for (Machine *machine;
         (machine = read_value(evaluator, source, visible_version(NULL, source), point, element, &value));) {
        machine->waiting = NULL;
        while (machine) {
            Machine *needed = run_slice(evaluator, machine);
            if (needed)
                needed->waiting = machine;
            machine = needed ? needed : machine->waiting;
        }
    }
    return value;
}

/* An overrun is reported at the end, when all that the input lacks is known. */
static Scalar read_input(Source *source, const int32_t *point)
{
    for (int dim = 0; dim < source->func->vars.count; dim++) {
        source->low[dim] = point[dim] < source->low[dim] ? point[dim] : source->low[dim];
        source->high[dim] = point[dim] > source->high[dim] ? point[dim] : source->high[dim];
    }
    const void *address = wf_rt_element(buffer_at(source, 0), point);
    source->is_overrun |= !address;
    return address ? scalar_load(source->func->types.at[0], address) : 0;
}

static Scalar read_for_extern(void *evaluator, const wf_func *input, const int32_t *point)
{
    return demand(evaluator, source_of(evaluator, input), point, 0);
}

/* An output is filled whole. Otherwise only the one point is sure to be within what the stage's inputs can give. */
static void fill_extern(Evaluator *evaluator, Source *source, const int32_t *point)
{
    const wf_func *func = source->func;
    if (!source->extern_call) {
        Scalar *scalars = NEW_ARRAY(&evaluator->arena, Scalar, func->external.scalars.count);
        for (int i = 0; i < func->external.scalars.count; i++)
            scalars[i] = fixed_value(evaluator, func->external.scalars.at[i]);
        source->extern_call = extern_state_new(&evaluator->arena, func, scalars, read_for_extern, evaluator);
    }
    const wf_buffer *output = buffer_at(source, 0);
    wf_region wanted = {0};
    for (int dim = 0; dim < func->vars.count; dim++) {
        wanted.min[dim] = point[dim];
        wanted.extent[dim] = 1;
    }
    if (output && wf_rt_element(output, point))
        wanted = wf_rt_region_of(output);
    extern_state_fill(&evaluator->arena, source->extern_call, &wanted, &source->filled);
}

typedef struct Filling {
    Evaluator *evaluator;
    Source *source;
    const int32_t *point;
} Filling;

static void do_filling(void *state)
{
    const Filling *filling = state;
    fill_extern(filling->evaluator, filling->source, filling->point);
}

/* Extern stages that read each other do nest on the C stack. A few stay on the caller's thread. */
static void fill_with_room(Filling filling)
{
    enum { FEW_EXTERNS = 32 };
    Walk walk = ++filling.evaluator->extern_depth > FEW_EXTERNS ? WALK_EXPRESSIONS : WALK_NOTHING;
    stack_call(&filling.evaluator->arena, walk, do_filling, &filling);
    filling.evaluator->extern_depth--;
}

/* Gives the value as that definition leaves it, or has left it so far; or returns the Machine that must run first. */
static Machine *read_value(Evaluator *evaluator, Source *source, int version, const int32_t *point, int element,
                           Scalar *value)
{
    const wf_func *func = source->func;
    if (func->kind == FUNC_INPUT) {
        *value = read_input(source, point);
        return NULL;
    }
    if (func->kind == FUNC_EXTERN) {
        if (!sparse_get(&source->filled, point, element))
            fill_with_room((Filling){evaluator, source, point});
        *value = *sparse_get(&source->filled, point, element);
        return NULL;
    }
    if (!source->machines) {
        source->machines = NEW_ARRAY(&evaluator->arena, Machine, func->definitions.count);
        for (int i = 0; i < func->definitions.count; i++)
            build_machine(evaluator, &source->machines[i], source, &func->definitions.at[i]);
    }
    for (Machine *machine = source->machines + version;; machine--) {
        const Scalar *known = sparse_get(&machine->written, point, element);
        if (known) {
            *value = *known;
            return NULL;
        }
        if ((machine == source->machines || claim_slice(&evaluator->arena, machine, point)) &&
            begin_slice(machine, point))
            return machine;
    }
}

static void check_promise(Evaluator *evaluator, const Source *source, Op op, int dim, Setting promise)
{
    if (!promise.value)
        return;
    Scalar promised = fixed_value(evaluator, promise.value);
    for (int element = 0; element < source->func->types.count; element++) {
        const wf_buffer *buffer = buffer_at(source, element);
        if (buffer && shape_of(buffer, op, dim) != promised)
            arena_fail(&evaluator->arena, promise.site, WF_ERROR_BOUNDS,
                       "%s has %s %lld in dimension %d (%s), but set_%s promised %lld", source->func->name,
                       op_info[op].spelling, (long long)shape_of(buffer, op, dim), dim,
                       source->func->vars.at[dim]->name, op_info[op].spelling, (long long)promised);
    }
}

static void check_promises(Evaluator *evaluator, const wf_func *func)
{
    const Source *source = source_of(evaluator, func);
    for (int dim = 0; dim < func->vars.count; dim++) {
        const DimSchedule *promises = &func->schedule.dims[dim];
        check_promise(evaluator, source, OP_DIM_MIN, dim, promises->promised_min);
        check_promise(evaluator, source, OP_DIM_EXTENT, dim, promises->promised_extent);
        check_promise(evaluator, source, OP_DIM_STRIDE, dim, promises->promised_stride);
    }
}

static void bind_arguments(Evaluator *evaluator)
{
    const Program *program = evaluator->program;
    const wf_rt_slot *slot = evaluator->arguments;
    EACH(parameter, program->parameters) {
        if (parameter->input)
            source_of(evaluator, parameter->input)->buffers = slot++;
        else
            map_put(&evaluator->arena, &evaluator->parameters, parameter->param, slot++);
    }
    EACH(output, program->outputs) {
        source_of(evaluator, *output)->buffers = slot;
        slot += (*output)->types.count;
    }
    EACH(parameter, program->parameters)
        if (parameter->input)
            check_promises(evaluator, parameter->input);
    EACH(output, program->outputs)
        check_promises(evaluator, *output);
}

static void visit_outputs(Evaluator *evaluator, bool store)
{
    int32_t point[WF_MAX_RANK];
    EACH(output, evaluator->program->outputs) {
        Source *source = source_of(evaluator, *output);
        for (int element = 0; element < (*output)->types.count; element++) {
            const wf_buffer *buffer = buffer_at(source, element);
            for (bool more = first_point(buffer, point); more; more = next_point(buffer, point)) {
                Scalar value = demand(evaluator, source, point, element);
                if (store)
                    scalar_store((*output)->types.at[element], wf_rt_element(buffer, point), value);
            }
        }
    }
}

static void refuse_overrun(Arena *arena, const Source *source)
{
    const wf_func *input = source->func;
    for (int dim = 0; dim < input->vars.count; dim++) {
        wf_dimension has = buffer_at(source, 0)->dim[dim];
        long long last = (long long)has.min + has.extent - 1;
        if (source->low[dim] < has.min || source->high[dim] > last)
            arena_fail(arena, NOWHERE, WF_ERROR_BOUNDS,
                       "input %s is too small: in dimension %d (%s) it is read from %d to %d, but has %d to %lld",
                       input->name, dim, input->vars.at[dim]->name, source->low[dim], source->high[dim], has.min, last);
    }
}

static void check_overruns(void *state)
{
    Evaluator *evaluator = state;
    EACH(parameter, evaluator->program->parameters) {
        const Source *source = parameter->input ? map_get(&evaluator->sources, parameter->input) : NULL;
        if (source && source->is_overrun)
            refuse_overrun(&evaluator->arena, source);
    }
}

/* Nothing is stored until all is known, so a failure leaves the outputs alone and an output may be an input too. */
static void evaluate_outputs(void *state)
{
    Evaluator *evaluator = state;
    bind_arguments(evaluator);
    visit_outputs(evaluator, false);
    check_overruns(evaluator);
    visit_outputs(evaluator, true);
}

wf_status evaluate_program(const Program *program, const wf_rt_slot *scalars_or_buffers)
{
    Evaluator evaluator = {.program = program, .arguments = scalars_or_buffers};
    const Error *error = arena_attempt(&evaluator.arena, WALK_NOTHING, evaluate_outputs, &evaluator);
    /* An overrun replaces another failure, which the values that stood in for the missing ones may have caused. */
    if (error)
        arena_attempt(&evaluator.arena, WALK_NOTHING, check_overruns, &evaluator);
    arena_free(&evaluator.arena);
    return error_report(error);
}
