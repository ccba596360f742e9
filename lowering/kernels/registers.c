/* Deals a block's storage out to its threads' registers, where each thread touches only elements of its own.
 *
 * That is so when each thread id is a digit of every index, in one mixed radix. The other digits are then the element's
 * place in its thread. */
#include "lowering/kernels.h"
#include "lowering/plan.h"

/* The digit of an index that is index / stride % count. */
typedef struct Digit {
    int64_t stride, count;
} Digit;

typedef struct Dealer {
    Rewriter rewriter;
    const KernelBuilder *kernel;
    const Slice *slice;
    const KernelStep *step;
    Digit digits[GPU_AXES]; /* for each axis, until they are sorted */
    const Node *own;        /* the pointer to each thread's part */
} Dealer;

static void expect_own(const Dealer *dealer, bool holds)
{
    const Buffer *buffer = buffer_of(dealer->slice->pointer);
    if (!holds)
        arena_fail(&dealer->kernel->ir->arena, buffer->site, WF_ERROR_SCHEDULE,
                   "the schedule stores %s in its threads' own memory, but two threads may touch one element; give its "
                   "stages and its readers the same threads, store it inside the threads, or use gpu_shared",
                   buffer->func);
}

static bool is_access(const Dealer *dealer, const Node *node)
{
    return node->count && node->kids[0] == dealer->slice->pointer;
}

static const Node *first_lane(const Node *index)
{
    return index->op == OP_RAMP ? index->kids[0] : index;
}

static int64_t thread_stride(const Dealer *dealer, const Node *index, int axis)
{
    Linear sum;
    linear_read(&sum, index);
    return linear_factor(&sum, dealer->kernel->threads.ids[axis]);
}

static bool find_digits(void *state, const Node *node)
{
    Dealer *dealer = state;
    if (!is_access(dealer, node))
        return is_statement(node) || (node->flags & HAS_READ);
    const Node *index = first_lane(node->kids[1]);
    expect_own(dealer, (node->op == OP_LOAD || node->op == OP_STORE) && same_type(index->type, TYPE_INDEX));
    for (int axis = 0; axis < dealer->slice->first_axis; axis++) {
        Digit *digit = &dealer->digits[axis];
        int64_t stride = thread_stride(dealer, index, axis), count = dealer->step->threads[axis];
        if (count <= 1)
            continue;
        expect_own(dealer, stride > 0 && stride <= INT32_MAX && count <= INT32_MAX &&
                               (digit->count == 1 || digit->stride == stride));
        *digit = (Digit){stride, max64(digit->count, count)};
    }
    return true;
}

/* The highest comes first, so that taking it out leaves the others where they are. */
static void sort_digits(Dealer *dealer)
{
    Digit *digits = dealer->digits;
    for (int i = 0; i < GPU_AXES; i++) {
        for (int k = i + 1; k < GPU_AXES; k++) {
            Digit first = digits[i];
            if (digits[k].stride > first.stride) {
                digits[i] = digits[k];
                digits[k] = first;
            }
        }
    }
    for (int i = 0; i < GPU_AXES; i++)
        for (int k = i + 1; k < GPU_AXES; k++)
            expect_own(dealer, digits[i].count == 1 || digits[i].stride % (digits[k].stride * digits[k].count) == 0);
}

static const Node *place_in_thread(const Dealer *dealer, const Node *index)
{
    Ir *ir = dealer->rewriter.ir;
    for (int axis = 0; axis < dealer->slice->first_axis; axis++)
        index = make_sub(ir, index,
                         make_with(ir, OP_MUL, dealer->kernel->threads.ids[axis], thread_stride(dealer, index, axis)));
    for (const Digit *digit = dealer->digits; digit < dealer->digits + GPU_AXES; digit++) {
        const Node *low = make_with(ir, OP_MOD, index, digit->stride * digit->count);
        const Node *high = make_with(ir, OP_DIV, index, digit->stride * digit->count);
        expect_own(dealer, low->range.max < digit->stride);
        index = make_add(ir, low, make_with(ir, OP_MUL, high, digit->stride));
    }
    return index;
}

static const Node *places_in_thread(const Dealer *dealer, const Node *ramp)
{
    Ir *ir = dealer->rewriter.ir;
    const Node *first = place_in_thread(dealer, ramp->kids[0]), *step = NULL;
    for (int lane = 1; lane < ramp->type.lanes; lane++) {
        const Node *index = make_add(ir, ramp->kids[0], make_with(ir, OP_MUL, ramp->kids[1], lane));
        const Node *distance = make_sub(ir, place_in_thread(dealer, index), first);
        step = step ? step : distance;
        expect_own(dealer, distance == make_with(ir, OP_MUL, step, lane));
    }
    return node_with_kids(ir, ramp, (const Node *const[]){first, step});
}

static const Node *deal_access(Rewriter *rewriter, const Node *node)
{
    Dealer *dealer = (Dealer *)rewriter;
    if (!is_access(dealer, node))
        return is_statement(node) || (node->flags & HAS_READ) ? rewrite_kids(rewriter, node) : node;
    const Node *index = rewrite_node(rewriter, node->kids[1]);
    index = index->op == OP_RAMP ? places_in_thread(dealer, index) : place_in_thread(dealer, index);
    return node->op == OP_LOAD ? make_load(rewriter->ir, dealer->own, index)
                               : make_store(rewriter->ir, dealer->own, index, rewrite_node(rewriter, node->kids[2]));
}

static const Node *deal(const KernelBuilder *kernel, const Slice *slice, const Node *body)
{
    Ir *ir = kernel->ir;
    Buffer *own = arena_copy(&ir->arena, buffer_of(slice->pointer), 1, sizeof *own);
    own->memory = MEMORY_STACK;
    Dealer dealer = {
        {.ir = ir, .rule = deal_access}, kernel, slice, NULL, {{1, 1}, {1, 1}, {1, 1}}, make_pointer(ir, own)};
    EACH(step, kernel->steps) {
        dealer.step = step;
        visit_nodes(&ir->arena, step->work, find_digits, &dealer);
    }
    sort_digits(&dealer);
    body = rewrite_node(&dealer.rewriter, body);
    int64_t elements = slice->elements->value;
    for (const Digit *digit = dealer.digits; digit < dealer.digits + GPU_AXES; digit++)
        elements = ((elements - 1) / (digit->stride * digit->count) + 1) * digit->stride;
    check_thread_memory(&ir->arena, own->site, own->func, elements);
    return make_allocate(ir, dealer.own, elements, body);
}

const Node *deal_registers(KernelBuilder *kernel, const Node *body)
{
    int kept = 0;
    EACH(slice, kernel->slices) {
        if (buffer_of(slice->pointer)->memory == MEMORY_REGISTER)
            body = deal(kernel, slice, body);
        else
            kernel->slices.at[kept++] = *slice;
    }
    kernel->slices.count = kept;
    return body;
}
