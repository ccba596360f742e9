/* Divides a Module into units and compiles them on all cores. */
#include "targets/llvm/compile.h"

#include "ir/walk.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

enum {
    MOST_THREADS = 16,
    THREAD_STACK_BYTES = 64 << 20, /* for expressions as deep as MAX_HEIGHT */
    LOOP_WEIGHT = 30,
    UNIT_WEIGHT = 100 /* of setting LLVM up for a unit */
};

typedef struct Plan {
    Arena *arena;
    const Target *target;
    Output output;
    int cores;
    VEC(Part) parts; /* the optimized ones first, heaviest first */
    VEC(Unit *) units;
    atomic_int next;
    Pieces result;
    Map imported;
} Plan;

static bool survey(void *state, const Node *node)
{
    Plan *plan = state;
    Part *part = &LAST(plan->parts);
    int registers = node->type.lanes * type_bytes(node->type) / target_vector_bytes(plan->target);
    part->weight += node->op == OP_FOR ? LOOP_WEIGHT : 1 + registers;
    part->optimizes |= node->op == OP_FOR;
    part->streams |= node->op == OP_STORE && node->value == STORE_STREAM;
    if (node->op == OP_C_CALL && map_add(plan->arena, &plan->imported, node->info))
        PUSH(plan->arena, plan->result.imports, node->info);
    return true;
}

/* An entry with no loop runs each of its instructions once, so the quickest way to compile it is best. */
static void add_part(Plan *plan, const Function *function, bool is_entry)
{
    PUSH(plan->arena, plan->parts, (Part){.function = function, .optimizes = !is_entry});
    visit(plan->arena, function->body, survey, plan);
    Part part = LAST(plan->parts), *at = &LAST(plan->parts);
    for (; part.optimizes && at > plan->parts.at && at[-1].weight < part.weight; at--)
        at[0] = at[-1];
    *at = part;
}

/* Few units waste little on setting up, and ever lighter ones let the cores finish together. */
static void form_units(Plan *plan)
{
    int64_t remaining = 0, room = 0;
    EACH(part, plan->parts)
        remaining += part->optimizes ? part->weight : 0;
    EACH(part, plan->parts) {
        if (part->weight > room || !part->optimizes) {
            PUSH(plan->arena, plan->units, NEW(plan->arena, Unit));
            LAST(plan->units)->parts = part;
            room = max64(remaining / 2 / plan->cores, 2 * (int64_t)UNIT_WEIGHT);
        }
        LAST(plan->units)->count++;
        room -= part->weight;
        remaining -= part->weight;
    }
}

static void *work(void *state)
{
    Plan *plan = state;
    for (int i; (i = atomic_fetch_add(&plan->next, 1)) < plan->units.count;)
        compile_unit(plan->units.at[i], plan->target, &plan->result.imports, plan->output);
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
    int wanted = (int)min64(plan->cores, plan->units.count) - 1, started = 0;
    pthread_t helpers[MOST_THREADS];
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, THREAD_STACK_BYTES);
    while (started < wanted && pthread_create(&helpers[started], &attributes, work, plan) == 0)
        started++;
    pthread_attr_destroy(&attributes);
    work(plan);
    while (started > 0)
        pthread_join(helpers[--started], NULL);
}

static void take_results(Plan *plan)
{
    Trap trap;
    TRY(plan->arena, &trap) {
        EACH(unit, plan->units) {
            if ((*unit)->arena.status != WF_OK)
                fail(plan->arena, NOWHERE, (*unit)->arena.status, "%s", (*unit)->arena.message);
            Bytes bytes = (*unit)->result;
            PUSH(plan->arena, plan->result.pieces,
                 (Bytes){arena_copy(plan->arena, bytes.start, bytes.size + 1, 1), bytes.size});
        }
        trap_leave(plan->arena);
    }
}

Pieces compile_module(Arena *arena, const Module *module, const Target *target, Output output)
{
    Plan plan = {.arena = arena, .target = target, .output = output, .cores = usable_cores()};
    plan.result.entry = function_symbol(arena, LAST(module->functions));
    EACH(function, module->functions)
        add_part(&plan, *function, *function == LAST(module->functions));
    form_units(&plan);
    work_on_all_cores(&plan);
    take_results(&plan);
    EACH(unit, plan.units)
        arena_free(&(*unit)->arena);
    if (plan.result.pieces.count < plan.units.count)
        fail(arena, NOWHERE, WF_ERROR_INTERNAL, "a part of the pipeline did not compile");
    return plan.result;
}
