/* Where stages take turns on a row, memory stands idle while the later ones work in the cache, and the first then waits
 * for it. So the last loop prefetches the rows of the inputs that the next turn will be first to read. */
#include "ir/index.h"
#include "lowering/passes.h"

enum { CACHE_LINE = 64, MOST_PREFETCHES = 8, SHORTEST_ROW = 16 /* iterations */ };

/* What a loop reads densely: `step` elements in each iteration, from `start` on. */
typedef struct Stream {
    const Node *pointer, *start;
    int64_t step;
} Stream;

typedef VEC(Stream) Streams;

/* Whether the loop's length depends on whether it is a window's first turn. After that it is taken to run once. */
static bool is_warm_up(Ir *ir, const Node *counter)
{
    Nodes choices = collect_nodes(&ir->arena, counter->kids[1], OP_SELECT);
    return loop_of(counter)->kind == LOOP_SERIAL && choices.count && choices.at[0]->loops;
}

/* Those that run in the usual case and have no loops inside. */
static void find_row_loops(Ir *ir, const Node *statement, Nodes *loops)
{
    if (statement->op == OP_IF) {
        find_row_loops(ir, statement->kids[is_rare_branch(statement) ? 2 : 1], loops);
    } else if (statement->op != OP_FOR) {
        for (int i = 0; i < statement->count; i++)
            if (is_statement(statement->kids[i]))
                find_row_loops(ir, statement->kids[i], loops);
    } else if (!collect_nodes(&ir->arena, statement->kids[1], OP_FOR).count) {
        if (loop_of(statement)->kind == LOOP_SERIAL && statement->kids[0]->range.max >= SHORTEST_ROW)
            PUSH(&ir->arena, *loops, statement);
    } else if (is_warm_up(ir, statement->kids[0])) {
        find_row_loops(ir, statement->kids[1], loops);
    }
}

static bool has_stream(Ir *ir, const Streams *streams, Stream stream)
{
    EACH(other, *streams)
        if (other->pointer == stream.pointer && is_const(make_sub(ir, other->start, stream.start)))
            return true;
    return false;
}

typedef struct Estimator {
    Rewriter rewriter;
    const Node *turn, *column;
} Estimator;

static const Node *distributed(Ir *ir, const Node *factor, const Node *sum)
{
    Linear terms;
    linear_read(&terms, sum);
    const Node *total = make_with(ir, OP_MUL, factor, terms.constant);
    EACH_TERM(term, &terms)
        total = make_add(ir, total, make_with(ir, OP_MUL, make_mul(ir, factor, term->atom), term->factor));
    return total;
}

/* An index as it is away from all edges, spelled so that equal rows are equal nodes. */
static const Node *estimate(Rewriter *rewriter, const Node *node)
{
    const Estimator *estimator = (Estimator *)rewriter;
    if (node->op == OP_COUNTER) {
        bool fills_window = node != estimator->column && loop_of(node)->depth > loop_of(estimator->turn)->depth;
        return fills_window ? rewrite_node(rewriter, node->kids[1]) : node;
    }
    if (node->type.kind != KIND_INDEX || !node->loops)
        return node;
    if (node->op != OP_MIN && node->op != OP_MAX && node->op != OP_MUL)
        return rewrite_kids(rewriter, node);
    int inner = node->kids[1]->loops > node->kids[0]->loops;
    const Node *moving = rewrite_node(rewriter, node->kids[inner]);
    return node->op == OP_MUL ? distributed(rewriter->ir, rewrite_node(rewriter, node->kids[!inner]), moving) : moving;
}

static const Node *estimated(Ir *ir, const Node *index, const Node *turn, const Node *column)
{
    Estimator estimator = {{.ir = ir, .rule = estimate}, turn, column};
    return rewrite_node(&estimator.rewriter, index);
}

static void find_streams(Ir *ir, const Node *turn, const Node *loop, Streams *streams)
{
    const Node *counter = loop->kids[0];
    Nodes loads = collect_nodes(&ir->arena, loop->kids[1], OP_LOAD);
    EACH(load, loads) {
        const Node *pointer = (*load)->kids[0], *index = (*load)->kids[1];
        if (!buffer_of(pointer)->read_only || index->op != OP_RAMP || index->type.kind != KIND_INDEX ||
            !is_const(index->kids[1]) || (index->flags & HAS_READ))
            continue;
        Affine walk = affine_in(ir, estimated(ir, index->kids[0], turn, counter), counter);
        Stream stream = {pointer, walk.rest, walk.factor};
        if (stream.start->loops >> loop_of(turn)->depth > 1)
            continue;
        if (stream.step > 0 && stream.step <= MOST_PREFETCHES * CACHE_LINE && !has_stream(ir, streams, stream))
            PUSH(&ir->arena, *streams, stream);
    }
}

static Nodes next_rows(Ir *ir, const Streams *streams, const Node *turn, const Node *column)
{
    Nodes prefetches = {0};
    EACH(stream, *streams) {
        Stream next = *stream;
        next.start =
            estimated(ir, substitute_node(ir, stream->start, turn, make_with(ir, OP_ADD, turn, 1)), turn, column);
        if (has_stream(ir, streams, next))
            continue;
        const Node *first = make_add(ir, next.start, make_with(ir, OP_MUL, column, next.step));
        int line = CACHE_LINE / type_bytes(buffer_of(next.pointer)->element);
        for (int offset = 0; offset < next.step; offset += line)
            PUSH(&ir->arena, prefetches,
                 make_op(ir, OP_PREFETCH, TYPE_VOID, 0, NULL,
                         KIDS(make_address(ir, next.pointer, make_with(ir, OP_ADD, first, offset)))));
    }
    return prefetches;
}

/* A lone loop gains only if it goes from the inputs straight to an output. */
static bool writes_output(Ir *ir, const Node *loop)
{
    Nodes stores = collect_nodes(&ir->arena, loop, OP_STORE);
    return stores.count && buffer_of(stores.at[0]->kids[0])->memory == MEMORY_AUTO;
}

static const Node *look_ahead(Rewriter *rewriter, const Node *node)
{
    Ir *ir = rewriter->ir;
    if (!is_statement(node))
        return node;
    Nodes loops = {0};
    if (is_loop(node, LOOP_SERIAL))
        find_row_loops(ir, node->kids[1], &loops);
    bool is_worthwhile = loops.count > 1 || (loops.count && writes_output(ir, loops.at[0]));
    Streams streams = {0};
    for (int i = 0; is_worthwhile && i < loops.count; i++)
        find_streams(ir, node->kids[0], loops.at[i], &streams);
    if (!streams.count)
        return rewrite_kids(rewriter, node);
    const Node *host = LAST(loops);
    Nodes body = next_rows(ir, &streams, node->kids[0], host->kids[0]);
    if (body.count && body.count <= MOST_PREFETCHES) {
        PUSH(&ir->arena, body, host->kids[1]);
        node = substitute_node(ir, node, host, make_for(ir, host->kids[0], make_block(ir, body.at, body.count)));
    }
    return rewrite_kids(rewriter, node);
}

const Node *prefetch_rows(Ir *ir, const Node *statement, const Target *target)
{
    return target->gpu ? statement : rewrite_node(&(Rewriter){.ir = ir, .rule = look_ahead}, statement);
}
