/* On a GPU with warps, what is stored around gpu_lanes loops is spread over the lanes' registers: element i is in lane
 * i % width. A lane may write only its own elements, and reads the others' by shuffles. Storage that is used in any
 * other way is left to slices.c or registers.c. */
#include "lowering/kernels.h"

enum { MOST_REGISTERS = 16 };

typedef struct Candidate {
    KernelBuilder *kernel;
    const Node *pointer;
    const Node *lane; /* the counter of the gpu_lanes loop around the statement */
    int64_t width;
    bool fits;
} Candidate;

static bool is_own_element(const Candidate *candidate, const Node *index)
{
    Ir *ir = candidate->kernel->ir;
    const Node *rest = candidate->lane ? make_sub(ir, index, candidate->lane) : NULL;
    return rest && is_value(candidate->lane->kids[0], 0) && is_value(make_with(ir, OP_MOD, rest, candidate->width), 0);
}

static bool check_access(void *state, const Node *node)
{
    Candidate *candidate = state;
    if (node->count && node->kids[0] == candidate->pointer && node->op != OP_ALLOCATE) {
        const Node *index = node->kids[1];
        candidate->fits &= index->type.kind == KIND_INDEX && index->type.lanes == 1 && !(index->flags & HAS_READ) &&
                           (node->op == OP_LOAD || (node->op == OP_STORE && is_own_element(candidate, index)));
    }
    return is_statement(node) || (node->flags & HAS_READ);
}

static void check_uses(Candidate *candidate, const Node *statement)
{
    Arena *arena = &candidate->kernel->ir->arena;
    if (statement->op == OP_STORE || statement->op == OP_ATOMIC) {
        visit_nodes(arena, statement, check_access, candidate);
        return;
    }
    /* All lanes must reach a shuffle, so it cannot be under a condition on data, or among a tuple's LETs. */
    candidate->fits &= statement->op != OP_LET && !(statement->op == OP_IF && (statement->kids[0]->flags & HAS_READ));
    const Node *outer = candidate->lane;
    if (is_thread_loop(statement)) {
        candidate->fits &= loop_of(statement)->kind == LOOP_GPU_LANES && !outer;
        candidate->lane = statement->kids[0];
    }
    for (int i = 0; i < statement->count; i++)
        if (is_statement(statement->kids[i]))
            check_uses(candidate, statement->kids[i]);
    candidate->lane = outer;
}

/* Only the x axis may be free around the allocation, so that the lanes which share it are neighbours in a warp. */
static void search(KernelBuilder *kernel, const Node *node, int free_axes)
{
    Ir *ir = kernel->ir;
    int64_t width = kernel->threads.sizes[0]->value;
    const Node *pointer = node->count ? node->kids[0] : node;
    if (node->op == OP_ALLOCATE && buffer_of(pointer)->in_warp && is_const(node->kids[1]) &&
        node->kids[1]->value <= MOST_REGISTERS * width && thread_levels(node) == 1 &&
        (free_axes == 1 || is_value(flat_size(ir, &kernel->threads, 1), 1))) {
        Candidate candidate = {kernel, pointer, NULL, width, true};
        check_uses(&candidate, node->kids[2]);
        Buffer *own = arena_copy(&ir->arena, buffer_of(pointer), 1, sizeof *own);
        own->memory = MEMORY_STACK;
        const Node *registers = make_pointer(ir, own);
        const Node *count = make_index(ir, (node->kids[1]->value + width - 1) / width);
        bool first_seen = map_add(&ir->arena, &kernel->seen_in_warp, pointer);
        map_put(&ir->arena, &kernel->in_registers, pointer,
                candidate.fits && first_seen ? make_address(ir, registers, count) : NULL);
    }
    for (int i = 0; i < node->count; i++)
        if (is_statement(node->kids[i]))
            search(kernel, node->kids[i], is_thread_loop(node) ? thread_levels(node) - 1 : free_axes);
}

void choose_warp_storage(KernelBuilder *kernel, const Node *body)
{
    const Node *width = kernel->threads.sizes[0], *threads = flat_size(kernel->ir, &kernel->threads, 0);
    int warp = kernel->target->gpu->warp_size;
    if (warp && is_const(threads) && threads->value % warp == 0 && warp % width->value == 0)
        search(kernel, body, GPU_AXES);
}

typedef struct Exchange {
    Rewriter rewriter;
    KernelBuilder *kernel;
    Nodes reads;
} Exchange;

/* The lane that is asked gives the register that it is told to, so where lanes want different ones, each is fetched. */
static const Node *read_from_lane(Exchange *exchange, const Node *own, const Node *index)
{
    Ir *ir = exchange->rewriter.ir;
    const Grid *threads = &exchange->kernel->threads;
    const Node *width = threads->sizes[0], *slot = make_div(ir, index, width),
               *last = make_with(ir, OP_SUB, own->kids[1], 1);
    const Node *neighbours =
        make_with(ir, OP_MOD, make_mul(ir, flat_id(ir, threads, 1), width), exchange->kernel->target->gpu->warp_size);
    const Node *lane = make_cast(ir, TYPE_INT(32), make_add(ir, neighbours, make_mod(ir, index, width))), *value = NULL;
    bool is_common = !(slot->loops & threads->ids[0]->loops);
    for (int64_t i = 0; i <= (is_common ? 0 : last->value); i++) {
        const Node *held =
            make_load(ir, own->kids[0], is_common ? make_clamp(ir, slot, make_index(ir, 0), last) : make_index(ir, i));
        const Node *symbol = make_variable(ir, held->type, "shuffled");
        PUSH(&ir->arena, exchange->reads,
             make_let(ir, symbol, node_make(ir, OP_WARP_READ, held->type, 0, NULL, KIDS(held, lane))));
        value = value ? make_select(ir, make_with(ir, OP_EQ, slot, i), symbol, value) : symbol;
    }
    return value;
}

static const Node *exchange_access(Rewriter *rewriter, const Node *node)
{
    Exchange *exchange = (Exchange *)rewriter;
    Ir *ir = rewriter->ir;
    const Grid *threads = &exchange->kernel->threads;
    const Node *own =
        node->op == OP_LOAD || node->op == OP_STORE ? map_get(&exchange->kernel->in_registers, node->kids[0]) : NULL;
    if (!own)
        return rewrite_kids(rewriter, node);
    const Node *index = node->kids[1], *slot = make_div(ir, index, threads->sizes[0]);
    if (node->op == OP_STORE)
        return make_store(ir, own->kids[0], slot, rewrite_node(rewriter, node->kids[2]));
    return make_mod(ir, index, threads->sizes[0]) == threads->ids[0] ? make_load(ir, own->kids[0], slot)
                                                                     : read_from_lane(exchange, own, index);
}

const Node *exchange_in_warp(KernelBuilder *kernel, const Node *condition, const Node *run)
{
    Ir *ir = kernel->ir;
    Nodes statements = statements_of(&run), result = {0};
    EACH(statement, statements) {
        Exchange exchange = {{.ir = ir, .rule = exchange_access}, kernel, {0}};
        const Node *changed = rewrite_node(&exchange.rewriter, *statement);
        PUSH(&ir->arena, result, make_block(ir, exchange.reads.at, exchange.reads.count));
        PUSH(&ir->arena, result, make_if(ir, condition, changed));
    }
    return make_block(ir, result.at, result.count);
}
