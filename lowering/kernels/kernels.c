/* All of a kernel's thread loops, of whatever stage, become one block of threads as large as the largest.
 *
 * Control flow around a thread loop is kept the same for every thread, so that a barrier may stand anywhere in it. What
 * would differ is pushed inwards, as a condition on each step. */
#include "lowering/kernels.h"

/* A constant bound up to this serves as a size. */
enum { LARGEST_FIXED_SLICE = 1 << 16 };

static bool is_block_loop(const Node *node)
{
    return is_loop(node, LOOP_GPU_BLOCKS);
}

static int levels(const Node *node, bool (*counts)(const Node *node))
{
    int most = 0;
    for (int i = 0; i < node->count; i++) {
        int inner = is_statement(node->kids[i]) ? levels(node->kids[i], counts) : 0;
        most = inner > most ? inner : most;
    }
    return most + counts(node);
}

int thread_levels(const Node *statement)
{
    return levels(statement, is_thread_loop);
}

const Node *flat_size(Ir *ir, const Grid *grid, int first)
{
    return first == GPU_AXES ? make_index(ir, 1) : make_mul(ir, grid->sizes[first], flat_size(ir, grid, first + 1));
}

const Node *flat_id(Ir *ir, const Grid *grid, int first)
{
    if (first == GPU_AXES)
        return make_index(ir, 0);
    return make_add(ir, grid->ids[first], make_mul(ir, grid->sizes[first], flat_id(ir, grid, first + 1)));
}

static const Node *largest(KernelBuilder *kernel, const Node *value, int64_t fixed_up_to)
{
    int64_t most = largest_difference(value, make_index(kernel->ir, 0));
    return most <= fixed_up_to ? make_index(kernel->ir, most) : interval_of(&kernel->host, value).max;
}

/* The innermost loop of each kind runs along x. */
static Grid *grid_of(KernelBuilder *kernel, const Node *loop, int *axis)
{
    *axis = levels(loop->kids[1], is_block_loop(loop) ? is_block_loop : is_thread_loop);
    return is_block_loop(loop) ? &kernel->blocks : &kernel->threads;
}

static bool measure(void *state, const Node *node)
{
    KernelBuilder *kernel = state;
    Ir *ir = kernel->ir;
    if (is_block_loop(node) || is_thread_loop(node)) {
        int axis = 0;
        Grid *grid = grid_of(kernel, node, &axis);
        const Node *extent = counter_extent(ir, node->kids[0]);
        grid->sizes[axis] =
            make_max(ir, grid->sizes[axis],
                     largest(kernel, extent, is_block_loop(node) ? 1 : kernel->target->gpu->most_threads));
        Loop id = *loop_of(node);
        id.kind = is_block_loop(node) ? LOOP_GPU_BLOCKS : LOOP_GPU_THREADS;
        id.depth = is_block_loop(node) ? id.depth : FIRST_THREAD_DEPTH + GPU_AXES - 1 - axis;
        id.axis = axis;
        grid->ids[axis] = make_counter(ir, id, make_index(ir, 0), make_with(ir, OP_SUB, grid->sizes[axis], 1));
    }
    return is_statement(node);
}

/* What holds for the threads that run a statement. */
typedef struct Context {
    const Node *condition;
    int free_axes;             /* the thread axes below this have no loop around the statement */
    int64_t threads[GPU_AXES]; /* the most along each axis */
} Context;

static const Node *flatten(KernelBuilder *kernel, const Node *statement, Context context);

static Context idle_down_to(KernelBuilder *kernel, Context context, int axis)
{
    for (; context.free_axes > axis; context.free_axes--)
        context.condition = make_and(kernel->ir, context.condition,
                                     make_with(kernel->ir, OP_LE, kernel->threads.ids[context.free_axes - 1], 0));
    return context;
}

static const Node *flatten_gpu_loop(KernelBuilder *kernel, const Node *loop, Context context)
{
    Ir *ir = kernel->ir;
    const Node *counter = loop->kids[0];
    int axis = 0;
    const Node *value = make_add(ir, counter->kids[0], grid_of(kernel, loop, &axis)->ids[axis]);
    const Node *inside = make_le(ir, value, counter->kids[1]),
               *body = substitute_node(ir, loop->kids[1], counter, value);
    if (is_block_loop(loop))
        return make_if(ir, inside, flatten(kernel, body, context));
    /* Substituting may have removed inner loops, whose axes are then idle like any others. */
    context = idle_down_to(kernel, context, axis + 1);
    context.condition = make_and(ir, context.condition, inside);
    context.free_axes = axis;
    context.threads[axis] = min64(largest_difference(counter->kids[1], counter->kids[0]), INT32_MAX) + 1;
    return flatten(kernel, body, context);
}

static const Node *flatten_serial_loop(KernelBuilder *kernel, const Node *loop, Context context)
{
    Ir *ir = kernel->ir;
    const Node *old = loop->kids[0];
    Scope any_thread = {.ir = ir, .loops = THREAD_LOOPS};
    const Node *counter = make_counter(ir, *loop_of(old), interval_of(&any_thread, old->kids[0]).min,
                                       interval_of(&any_thread, old->kids[1]).max);
    context.condition = make_and(ir, context.condition,
                                 make_and(ir, make_le(ir, old->kids[0], counter), make_le(ir, counter, old->kids[1])));
    return make_for(ir, counter, flatten(kernel, substitute_node(ir, loop->kids[1], old, counter), context));
}

static const Node *flatten_branch(KernelBuilder *kernel, const Node *branch, Context context)
{
    Ir *ir = kernel->ir;
    const Node *condition = branch->kids[0];
    if (!(condition->loops & THREAD_LOOPS) && !(condition->flags & HAS_READ))
        return make_branch(ir, (Branch)branch->value, condition, flatten(kernel, branch->kids[1], context),
                           flatten(kernel, branch->kids[2], context));
    Context then = context, otherwise = context;
    then.condition = make_and(ir, context.condition, condition);
    otherwise.condition = make_and(ir, context.condition, make_not(ir, condition));
    return make_block(ir, KIDS(flatten(kernel, branch->kids[1], then), flatten(kernel, branch->kids[2], otherwise)));
}

static bool is_sliced(const Node *node)
{
    return node->op == OP_ALLOCATE && buffer_of(node->kids[0])->memory != MEMORY_STACK;
}

static void add_slice(KernelBuilder *kernel, const Node *allocation, int free_axes)
{
    Ir *ir = kernel->ir;
    const Node *pointer = allocation->kids[0], *elements = largest(kernel, allocation->kids[1], LARGEST_FIXED_SLICE);
    Slice *slice = slice_of(kernel, pointer);
    if (!slice) {
        PUSH(&ir->arena, kernel->slices, (Slice){.pointer = pointer, .elements = elements, .first_axis = GPU_AXES});
        slice = &LAST(kernel->slices);
    }
    slice->elements = make_max(ir, slice->elements, elements);
    slice->first_axis = free_axes < slice->first_axis ? free_axes : slice->first_axis;
}

static const Node *flatten_allocation(KernelBuilder *kernel, const Node *allocation, Context context)
{
    Ir *ir = kernel->ir;
    const Node *pointer = allocation->kids[0], *own = map_get(&kernel->in_registers, pointer);
    const Node *body = flatten(kernel, allocation->kids[2], context);
    if (own)
        return node_with_kids(ir, allocation, (const Node *const[]){own->kids[0], own->kids[1], body});
    if (!is_sliced(allocation))
        return with_operand(ir, allocation, 2, body);
    add_slice(kernel, allocation, context.free_axes);
    return body;
}

typedef struct Slicer {
    Rewriter rewriter;
    KernelBuilder *kernel;
    int free_axes;
} Slicer;

/* What a step allocates is one thread's alone, wherever it lies. */
static const Node *take_slices(Rewriter *rewriter, const Node *node)
{
    Slicer *slicer = (Slicer *)rewriter;
    if (!is_sliced(node))
        return is_statement(node) ? rewrite_kids(rewriter, node) : node;
    add_slice(slicer->kernel, node, slicer->free_axes);
    return rewrite_node(rewriter, node->kids[2]);
}

typedef struct Search {
    const KernelBuilder *kernel;
    bool found;
} Search;

static bool find_cooperation(void *state, const Node *node)
{
    Search *search = state;
    const Map *in_registers = &search->kernel->in_registers;
    bool in_warp = (node->op == OP_LOAD || node->op == OP_STORE) && map_get(in_registers, node->kids[0]);
    search->found |= is_block_loop(node) || is_thread_loop(node) || in_warp;
    return !search->found && (is_statement(node) || (in_registers->count && (node->flags & HAS_READ)));
}

/* Whether threads may have to wait for one another inside the statement. */
static bool cooperates(const KernelBuilder *kernel, const Node *statement)
{
    Search search = {kernel, false};
    visit_nodes(&kernel->ir->arena, statement, find_cooperation, &search);
    return search.found;
}

/* Neighbours in which threads do not cooperate make one step, so a LET stays with its uses. */
static const Node *flatten_block(KernelBuilder *kernel, const Node *block, Context context)
{
    Nodes parts = {0};
    for (int first = 0, end = 1; first < block->count; first = end++) {
        bool is_plain = !cooperates(kernel, block->kids[first]);
        while (is_plain && end < block->count && !cooperates(kernel, block->kids[end]))
            end++;
        PUSH(&kernel->ir->arena, parts,
             flatten(kernel, make_block(kernel->ir, block->kids + first, end - first), context));
    }
    return make_block(kernel->ir, parts.at, parts.count);
}

static bool is_run(const Node *statement)
{
    Nodes statements = statements_of(&statement);
    EACH(part, statements)
        if ((*part)->op != OP_STORE && (*part)->op != OP_LET && (*part)->op != OP_ATOMIC)
            return false;
    return true;
}

static const Node *flatten(KernelBuilder *kernel, const Node *statement, Context context)
{
    Ir *ir = kernel->ir;
    bool together = cooperates(kernel, statement);
    if (!together || is_run(statement)) {
        const Node *condition = idle_down_to(kernel, context, 0).condition;
        Slicer slicer = {{.ir = ir, .rule = take_slices}, kernel, context.free_axes};
        const Node *step = together ? exchange_in_warp(kernel, condition, statement)
                                    : make_if(ir, condition, rewrite_node(&slicer.rewriter, statement));
        PUSH(&ir->arena, kernel->steps,
             (KernelStep){step, {context.threads[0], context.threads[1], context.threads[2]}});
        return is_nothing(step) ? step : make_op(ir, OP_TASK, TYPE_VOID, 0, condition, KIDS(step));
    }
    switch (statement->op) {
    case OP_FOR:
        return loop_of(statement)->kind == LOOP_SERIAL ? flatten_serial_loop(kernel, statement, context)
                                                       : flatten_gpu_loop(kernel, statement, context);
    case OP_IF: return flatten_branch(kernel, statement, context);
    case OP_ALLOCATE: return flatten_allocation(kernel, statement, context);
    default: break;
    }
    return flatten_block(kernel, statement, context);
}

static const Node *build_kernel(Ir *ir, const Node *node, const Target *target)
{
    const Loop *description = node->info;
    KernelBuilder kernel = {
        .ir = ir, .target = target, .description = description, .host = scope_inside(ir, description->depth - 1)};
    Grid *grids[] = {&kernel.threads, &kernel.blocks};
    for (int i = 0; i < 2 * GPU_AXES; i++) {
        grids[i / GPU_AXES]->sizes[i % GPU_AXES] = make_index(ir, 1);
        grids[i / GPU_AXES]->ids[i % GPU_AXES] = make_index(ir, 0);
    }
    const Node *body = node->kids[KERNEL_BODY];
    visit_nodes(&ir->arena, body, measure, &kernel);
    choose_warp_storage(&kernel, body);
    body = flatten(&kernel, body, (Context){node_bool(ir, true), GPU_AXES, {1, 1, 1}});
    body = deal_registers(&kernel, body);
    const Node *pointers = place_slices(&kernel, body);
    body = make_block(ir, KIDS(pointers, insert_barriers(&kernel, body)));

    const Node *kids[KERNEL_OPERANDS] = {[KERNEL_SHARED] = kernel.shared_bytes};
    for (int i = 0; i < 2 * GPU_AXES; i++) {
        const Node *id = grids[i / GPU_AXES]->ids[i % GPU_AXES];
        body = is_const(id) ? body : make_for(ir, id, body);
        kids[(i < GPU_AXES ? KERNEL_THREADS : KERNEL_BLOCKS) + i % GPU_AXES] = grids[i / GPU_AXES]->sizes[i % GPU_AXES];
    }
    kids[KERNEL_BODY] = split_branches(ir, body);
    PUSH(&ir->arena, kernel.before, node_make(ir, OP_KERNEL, TYPE_VOID, 0, description, kids, KERNEL_OPERANDS));
    return make_block(ir, KIDS(make_block(ir, kernel.before.at, kernel.before.count),
                               make_block(ir, kernel.after.at, kernel.after.count)));
}

static const Node *build_within(Rewriter *rewriter, const Node *node)
{
    if (node->op == OP_KERNEL)
        return build_kernel(rewriter->ir, node, ((TargetRewriter *)rewriter)->target);
    return is_statement(node) ? rewrite_kids(rewriter, node) : node;
}

const Node *build_kernels(Ir *ir, const Node *statement, const Target *target)
{
    return target->gpu
               ? rewrite_node(&(&(TargetRewriter){{.ir = ir, .rule = build_within}, target})->rewriter, statement)
               : statement;
}
