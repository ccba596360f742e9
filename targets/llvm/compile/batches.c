/* Divides a Module into units and compiles them on all cores. */
#include "targets/llvm/compile.h"

#include "runtime/threads.h"
#include "support/address_space.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

enum {
    MOST_THREADS = 16,
    THREAD_STACK_BYTES = 64 << 20,  /* for expressions as deep as MAX_HEIGHT */
    MOST_OPTIMIZED_NODES = 1 << 15, /* in a function; LLVM's time grows with nearly their square */
    THREAD_ROOM_BYTES = 512 << 20,  /* of address space for each helper: its stack, its heap and its work */
    LOOP_WEIGHT = 30,
    UNIT_WEIGHT = 100 /* of setting LLVM up for a unit */
};

typedef struct Plan Plan;

/* Parts that become one unit. All or none of them are optimized. */
typedef struct Batch {
    Unit unit;
    const Plan *plan;
    const Part *parts;
    int count;
} Batch;

struct Plan {
    Arena *arena;
    const Module *module;
    const Target *target;
    Output output;
    int cores;
    VEC(Part) parts; /* the optimized ones first, heaviest first */
    VEC(Batch *) batches;
    atomic_int next;
    Pieces result;
    Naming naming;
};

typedef struct Survey {
    Arena *arena;
    const Target *target;
    Nodes *foreign;
    Part part;
    int nodes;
} Survey;

static bool survey_node(void *state, const Node *node)
{
    Survey *survey = state;
    Part *part = &survey->part;
    int registers = node->type.lanes * type_bytes(node->type) / survey->target->cpu->vector_bytes;
    part->weight += node->op == OP_FOR ? LOOP_WEIGHT : 1 + registers;
    survey->nodes++;
    part->optimizes |= node->op == OP_FOR;
    part->streams |= node->op == OP_STORE && node->value == STORE_STREAM;
    if (node->op == OP_C_CALL || node->op == OP_EXTERN_STAGE)
        PUSH(survey->arena, *survey->foreign, node);
    return true;
}

/* An entry with no loop runs each of its instructions once, so the quickest way to compile it is best. */
Part survey_function(Arena *arena, const Module *module, const Function *function, const Target *target, Nodes *foreign)
{
    Survey survey = {
        arena, target, foreign, {.function = function, .optimizes = function != LAST(module->functions)}, 0};
    visit_nodes(arena, function->body, survey_node, &survey);
    survey.part.optimizes &= !target_has(target, FEATURE_UNOPTIMIZED) && survey.nodes <= MOST_OPTIMIZED_NODES;
    return survey.part;
}

static void add_part(Plan *plan, Part part)
{
    PUSH(plan->arena, plan->parts, part);
    Part *at = &LAST(plan->parts);
    for (; part.optimizes && at > plan->parts.at && (!at[-1].optimizes || at[-1].weight < part.weight); at--)
        at[0] = at[-1];
    *at = part;
}

static void add_import(Plan *plan, const Node *node)
{
    if (map_get(&plan->naming.foreign, node->info))
        return;
    const CFunction *function = node->op == OP_C_CALL ? node->info : NULL;
    Import import = {
        arena_format(plan->arena, "c.%d.%s", plan->result.imports.count, function ? function->name : "stage"),
        node->info, function ? (uintptr_t)function->address : (uintptr_t)node->info};
    PUSH(plan->arena, plan->result.imports, import);
    map_put(plan->arena, &plan->naming.foreign, node->info, import.symbol);
}

static void build_batch(Emitter *e, const Unit *unit)
{
    const Batch *batch = (const Batch *)unit;
    e->naming = batch->plan->naming;
    if (batch == LAST(batch->plan->batches))
        emit_device_code(e, batch->plan->module->device_code);
    for (const Part *part = batch->parts; part < batch->parts + batch->count; part++)
        emit_function(e, part->function, part->streams, !part->optimizes);
}

static void add_batch(Plan *plan, const Part *first)
{
    Batch *batch = NEW(plan->arena, Batch);
    batch->unit = (Unit){.name = first->function->name,
                         .processor = plan->target->cpu,
                         .target = plan->target,
                         .output = plan->output,
                         .optimizes = first->optimizes,
                         .build = build_batch};
    batch->plan = plan;
    batch->parts = first;
    PUSH(plan->arena, plan->batches, batch);
}

/* Few units waste little on setting up, and ever lighter ones let the cores finish together. */
static void form_batches(Plan *plan)
{
    int64_t remaining = 0, room = 0;
    EACH(part, plan->parts)
        remaining += part->optimizes ? part->weight : 0;
    EACH(part, plan->parts) {
        if (!plan->batches.count || (part->optimizes ? part->weight > room : part[-1].optimizes)) {
            add_batch(plan, part);
            room = max64(remaining / 2 / plan->cores, 2 * (int64_t)UNIT_WEIGHT);
        }
        LAST(plan->batches)->count++;
        room -= part->weight;
        remaining -= part->weight;
    }
}

static void *work(void *state)
{
    Plan *plan = state;
    for (int i; (i = atomic_fetch_add(&plan->next, 1)) < plan->batches.count;)
        compile_unit(&plan->batches.at[i]->unit);
    return NULL;
}

static int usable_cores(void)
{
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? (int)min64(CPU_COUNT(&cores), MOST_THREADS) : MOST_THREADS;
}

/* This thread works too, so a helper that cannot start only costs time. */
static void work_on_all_cores(Plan *plan)
{
    int wanted = (int)min64(plan->cores, plan->batches.count) - 1, started = 0;
    wanted = (int)min64(wanted, (int64_t)(address_space_left() / THREAD_ROOM_BYTES));
    pthread_t helpers[MOST_THREADS];
    while (started < wanted && wf_rt_start_thread_with(THREAD_STACK_BYTES, &helpers[started], work, plan) == 0)
        started++;
    work(plan);
    while (started > 0)
        pthread_join(helpers[--started], NULL);
}

Pieces compile_module(Arena *arena, const Module *module, const Target *target, Output output)
{
    Plan plan = {.arena = arena, .module = module, .target = target, .output = output, .cores = usable_cores()};
    plan.naming.prefix = "weft";
    plan.result.entry = module_symbol(arena, &plan.naming, LAST(module->functions)->name);
    Nodes foreign = {0};
    EACH(function, module->functions)
        add_part(&plan, survey_function(arena, module, *function, target, &foreign));
    EACH(node, foreign)
        add_import(&plan, *node);
    form_batches(&plan);
    work_on_all_cores(&plan);
    EACH(batch, plan.batches)
        unit_hand_over(arena, &(*batch)->unit);
    EACH(batch, plan.batches)
        PUSH(arena, plan.result.pieces, unit_result(arena, &(*batch)->unit));
    return plan.result;
}
