/* The order in which a network of minima and maxima is emitted. Going depth first would leave both operands of each
 * exchange live until its other half is wanted, which is more than the registers hold. */
#include "targets/llvm/emit.h"

enum { SMALLEST_NETWORK = 16 };

typedef struct Wire {
    Nodes users;
    int waiting; /* of those */
    bool is_done;
} Wire;

typedef struct Network {
    Emitter *e;
    Map wires;
    int size; /* wires with several users */
} Network;

static bool is_comparator(const Node *node)
{
    return node->op == OP_MIN || node->op == OP_MAX;
}

static Wire *wire_of(Network *network, const Node *node)
{
    Wire *wire = map_get(&network->wires, node);
    if (wire)
        return wire;
    map_put(network->e->arena, &network->wires, node, wire = NEW(network->e->arena, Wire));
    for (int i = 0; is_comparator(node) && i < node->count; i++) {
        Wire *operand = wire_of(network, node->kids[i]);
        PUSH(network->e->arena, operand->users, node);
        network->size += ++operand->waiting == 2;
    }
    return wire;
}

/* Whether it can be computed now, and needs no new register. */
static bool is_free(Network *network, const Node *node)
{
    const Wire *a = wire_of(network, node->kids[0]), *b = wire_of(network, node->kids[1]);
    return !wire_of(network, node)->is_done && a->is_done && b->is_done && (a->waiting == 1 || b->waiting == 1);
}

static void emit_wire(Network *network, const Node *node);

static void emit_free_users(Network *network, const Node *node)
{
    EACH(user, wire_of(network, node)->users)
        if (is_free(network, *user))
            emit_wire(network, *user);
}

static void emit_wire(Network *network, const Node *node)
{
    Wire *wire = wire_of(network, node);
    int count = is_comparator(node) ? node->count : 0;
    for (int i = 0; i < count && !wire->is_done; i++)
        emit_wire(network, node->kids[i]);
    if (wire->is_done)
        return;
    emit_value(network->e, node);
    wire->is_done = true;
    for (int i = 0; i < count; i++)
        wire_of(network, node->kids[i])->waiting--;
    for (int i = 0; i < count; i++)
        emit_free_users(network, node->kids[i]);
    emit_free_users(network, node);
}

void emit_network(Emitter *e, const Node *value)
{
    Network network = {.e = e};
    if (!is_comparator(value))
        return;
    wire_of(&network, value);
    if (network.size >= SMALLEST_NETWORK)
        emit_wire(&network, value);
}
