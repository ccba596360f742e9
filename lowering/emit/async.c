/* The semaphores between an async Func's thread and each thread that reads it.
 *
 * READY counts the iterations that are computed. ROOM holds the producer back: in a ring it counts the free copies, and
 * in a fold it is the least coordinate that the reader still needs. Every wait is for something that comes earlier in
 * the serial order, so none can deadlock. */
#include "lowering/emit.h"

enum { READY, ROOM, TURN, CELLS_PER_CHANNEL = 8 };

static const Node *cell_index(Ir *ir, const Producer *producer, const Channel *channel, int cell)
{
    int number = channel ? (int)(channel - producer->channels.at) : producer->channels.count;
    return make_index(ir, number * CELLS_PER_CHANNEL + cell);
}

static const Node *cell_address(Ir *ir, const Producer *producer, const Channel *channel, int cell)
{
    return make_address(ir, producer->semaphores, cell_index(ir, producer, channel, cell));
}

static const Node *set_cell(Ir *ir, const Producer *producer, const Channel *channel, int cell, const Node *value)
{
    return make_store(ir, producer->semaphores, cell_index(ir, producer, channel, cell),
                      make_cast(ir, TYPE_INT(64), value));
}

const Node *emit_fork(Plan *plan, const Producer *producer, const Node *own_side, const Node *rest)
{
    Ir *ir = plan->ir;
    const Node *zero = make_index(ir, 0);
    Nodes statements = {0};
    PUSH(plan->arena, statements, set_cell(ir, producer, NULL, TURN, zero));
    EACH(channel, producer->channels) {
        PUSH(plan->arena, statements, set_cell(ir, producer, channel, READY, zero));
        PUSH(plan->arena, statements, set_cell(ir, producer, channel, TURN, zero));
        PUSH(plan->arena, statements,
             set_cell(ir, producer, channel, ROOM, producer->ring ? producer->ring : make_index(ir, INT64_MIN / 4)));
    }
    PUSH(plan->arena, statements, make_op(ir, OP_FORK, TYPE_VOID, 0, producer->func->name, KIDS(own_side, rest)));
    return make_op(ir, OP_ALLOCATE, TYPE_VOID, 0, NULL,
                   KIDS(producer->semaphores, cell_index(ir, producer, NULL, CELLS_PER_CHANNEL),
                        make_block(ir, statements.at, statements.count)));
}

/* Points the Func's arrays at this thread's next copy in the ring. */
static void take_turn(Plan *plan, Nodes *statements, const Producer *producer, const Channel *channel)
{
    Ir *ir = plan->ir;
    const Node *turn =
        make_cast(ir, TYPE_INDEX, make_load(ir, producer->semaphores, cell_index(ir, producer, channel, TURN)));
    const Node *first = make_mul(ir, turn, producer->storage.elements);
    for (int i = 0; i < 2 * producer->func->types.count; i++) {
        const Array *array = &producer->storage.arrays[i / 2];
        if (producer->sides >> i % 2 & 1)
            PUSH(plan->arena, *statements,
                 make_let(ir, array->pointers[i % 2], make_address(ir, array->memory[i % 2], first)));
    }
    PUSH(plan->arena, *statements,
         set_cell(ir, producer, channel, TURN, make_mod(ir, make_with(ir, OP_ADD, turn, 1), producer->ring)));
}

/* The folded window, mirrored if it moves backwards. */
static Interval paced_window(Ir *ir, const Producer *producer)
{
    return mirrored(ir, producer->window[producer->paced_dim], producer->slides[producer->paced_dim].backwards);
}

const Node *emit_async_produce(Plan *plan, const Producer *producer, const Node *produce)
{
    Ir *ir = plan->ir;
    Nodes statements = {0};
    EACH(channel, producer->channels) {
        const Node *room = cell_address(ir, producer, channel, ROOM);
        if (producer->ring)
            PUSH(plan->arena, statements, make_checked(ir, "acquire", KIDS(room)));
        if (producer->paced_dim < 0)
            continue;
        const Node *overwritten =
            make_sub(ir, paced_window(ir, producer).max, producer->storage.folds[producer->paced_dim]);
        PUSH(plan->arena, statements,
             make_if(ir, producer->fresh.used,
                     make_checked(ir, "await", KIDS(room, make_with(ir, OP_ADD, overwritten, 1)))));
    }
    if (producer->ring)
        take_turn(plan, &statements, producer, NULL);
    PUSH(plan->arena, statements, produce);
    EACH(channel, producer->channels)
        PUSH(plan->arena, statements, make_checked(ir, "signal", KIDS(cell_address(ir, producer, channel, READY))));
    return make_block(ir, statements.at, statements.count);
}

typedef enum Moment { AT_START, BEFORE_ITEM, AFTER_ITEM } Moment;

static void add_message(Plan *plan, Nodes *statements, const Producer *producer, const Channel *channel, Moment moment,
                        int item)
{
    Ir *ir = plan->ir;
    const Node *room = cell_address(ir, producer, channel, ROOM);
    if (moment == AT_START && producer->paced_dim >= 0)
        PUSH(plan->arena, *statements, make_checked(ir, "advance", KIDS(room, paced_window(ir, producer).min)));
    if (moment == AFTER_ITEM && item == channel->last_item && producer->ring)
        PUSH(plan->arena, *statements, make_checked(ir, "signal", KIDS(room)));
    if (moment != BEFORE_ITEM || item != channel->first_item)
        return;
    PUSH(plan->arena, *statements, make_checked(ir, "acquire", KIDS(cell_address(ir, producer, channel, READY))));
    if (producer->ring)
        take_turn(plan, statements, producer, channel);
}

/* A reader that is forked anew in each iteration may start only after something else has waited for the producer. So
 * the thread that forks it makes room in its place. */
static const Producer *sender(const Channel *channel, const Level *level, Moment moment)
{
    const Producer *reader = channel->reader;
    return moment == AT_START && reader && reader->fork == level ? reader->thread : reader;
}

static const Node *emit_messages(Plan *plan, const Level *level, const Producer *thread, Moment moment, int item)
{
    Nodes statements = {0};
    for (int i = 0; plan->has_async && i < level->computed.count; i++)
        EACH(channel, level->computed.at[i]->channels)
            if (sender(channel, level, moment) == thread)
                add_message(plan, &statements, level->computed.at[i], channel, moment, item);
    return make_block(plan->ir, statements.at, statements.count);
}

const Node *emit_progress(Plan *plan, const Level *level, const Producer *thread)
{
    return emit_messages(plan, level, thread, AT_START, 0);
}

const Node *emit_waits(Plan *plan, const Level *level, const Producer *thread, int item)
{
    return emit_messages(plan, level, thread, BEFORE_ITEM, item);
}

const Node *emit_returns(Plan *plan, const Level *level, const Producer *thread, int item)
{
    return emit_messages(plan, level, thread, AFTER_ITEM, item);
}
