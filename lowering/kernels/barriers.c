/* Puts a barrier before each step that may touch what another thread has touched since the last one. */
#include "lowering/kernels.h"

typedef struct Access {
    const void *memory; /* a bank or a Buffer */
    const Node *pointer, *index;
    const Node *condition; /* of its step */
    bool writes, is_private;
} Access;

typedef VEC(Access) Accesses;

typedef struct Gatherer {
    KernelBuilder *kernel;
    const Node *condition;
    Accesses found;
} Gatherer;

static uint64_t id_loops(const KernelBuilder *kernel)
{
    uint64_t loops = THREAD_LOOPS | ~kernel->host.loops;
    for (int axis = 0; axis < GPU_AXES; axis++)
        loops |= kernel->blocks.ids[axis]->loops;
    return loops;
}

static bool gather(void *state, const Node *node)
{
    Gatherer *gatherer = state;
    if (node->op != OP_LOAD && node->op != OP_STORE && node->op != OP_ATOMIC)
        return is_statement(node) || (node->flags & HAS_READ);
    const Node *pointer = node->kids[0], *index = node->kids[1];
    const Buffer *buffer = buffer_of(pointer);
    const Slice *slice = slice_of(gatherer->kernel, pointer);
    bool is_fixed =
        node->op != OP_ATOMIC && !(index->flags & HAS_READ) && !(index->loops & ~id_loops(gatherer->kernel));
    Access access = {slice ? (const void *)slice->bank : buffer,
                     pointer,
                     is_fixed ? index : NULL,
                     gatherer->condition,
                     node->op != OP_LOAD,
                     slice && slice->first_axis == 0};
    if (!buffer->read_only && buffer->memory != MEMORY_STACK)
        PUSH(&gatherer->kernel->ir->arena, gatherer->found, access);
    return true;
}

/* A store's index differs between the threads that make it, so the same threads at the same index stay apart. */
static bool may_meet(const Access *a, const Access *b)
{
    if (a->memory != b->memory || (!a->writes && !b->writes))
        return false;
    if (a->pointer != b->pointer)
        return true;
    return !a->is_private && !(a->index && a->index == b->index && a->condition == b->condition);
}

static bool is_same(const Access *a, const Access *b)
{
    return a->pointer == b->pointer && a->index == b->index && a->condition == b->condition && a->writes == b->writes;
}

/* Leaves out those of one Func, if that is not null. */
static void add_all(Arena *arena, Accesses *to, Accesses from, const char *except)
{
    EACH(access, from) {
        bool wanted = !except || buffer_of(access->pointer)->func != except;
        for (int i = 0; wanted && i < to->count; i++)
            wanted = !is_same(&to->at[i], access);
        if (wanted)
            PUSH(arena, *to, *access);
    }
}

static Accesses copy_of(Arena *arena, Accesses accesses)
{
    UNSHARE(arena, accesses);
    return accesses;
}

static const Node *order_step(KernelBuilder *kernel, const Node *step, Accesses *pending)
{
    Ir *ir = kernel->ir;
    Gatherer gatherer = {.kernel = kernel, .condition = step->info};
    visit_nodes(&ir->arena, step, gather, &gatherer);
    int fences = 0;
    EACH(access, gatherer.found)
        EACH(earlier, *pending)
            if (may_meet(access, earlier))
                fences |= buffer_of(access->pointer)->memory == MEMORY_GPU_SHARED ? FENCE_SHARED : FENCE_GLOBAL;
    Accesses unordered = {0};
    EACH(earlier, *pending)
        if (!(fences & (buffer_of(earlier->pointer)->memory == MEMORY_GPU_SHARED ? FENCE_SHARED : FENCE_GLOBAL)))
            PUSH(&ir->arena, unordered, *earlier);
    add_all(&ir->arena, &unordered, gatherer.found, NULL);
    *pending = unordered;
    if (!fences || is_value(flat_size(ir, &kernel->threads, 0), 1))
        return step->kids[0];
    return make_block(ir, KIDS(node_make(ir, OP_BARRIER, TYPE_VOID, fences, NULL, NULL, 0), step->kids[0]));
}

static const Node *order(KernelBuilder *kernel, const Node *statement, Accesses *pending)
{
    Ir *ir = kernel->ir;
    if (statement->op == OP_TASK)
        return order_step(kernel, statement, pending);
    const Node **kids = arena_copy(&ir->arena, statement->kids, (size_t)statement->count, sizeof(const Node *[1]));
    bool may_skip = statement->op == OP_IF || statement->op == OP_FOR;
    Accesses before = copy_of(&ir->arena, *pending);
    for (int i = 0; i < statement->count; i++) {
        if (!is_statement(kids[i]))
            continue;
        Accesses inside = copy_of(&ir->arena, before);
        /* An iteration also follows what the one before left unordered, but a pure loop's have their own elements. */
        if (statement->op == OP_FOR) {
            Accesses left = copy_of(&ir->arena, before);
            order(kernel, kids[i], &left);
            add_all(&ir->arena, &inside, left, loop_of(statement)->any_order ? loop_of(statement)->func : NULL);
        }
        kids[i] = order(kernel, kids[i], may_skip ? &inside : pending);
        if (may_skip)
            add_all(&ir->arena, pending, inside, NULL);
    }
    return make_op(ir, statement->op, TYPE_VOID, statement->value, statement->info, kids, statement->count);
}

const Node *insert_barriers(KernelBuilder *kernel, const Node *body)
{
    return order(kernel, body, &(Accesses){0});
}
