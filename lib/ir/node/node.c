#include "ir/node.h"

#include <string.h>

const OpInfo op_info[OP_COUNT] = {
#define X(name, ...) {__VA_ARGS__},
    OPS(X)
#undef X
};

static void grow_table(Ir *ir)
{
    if (ir->count >= MAX_NODES)
        arena_fail(&ir->arena, NOWHERE, WF_ERROR_LIMIT,
                   "the pipeline has grown past the limit of %d nodes; unroll or inline less in its schedule",
                   MAX_NODES);
    uint32_t capacity = ir->capacity ? ir->capacity * 4 : 1024;
    const Node **table = NEW_ARRAY(&ir->arena, const Node *, capacity);
    for (uint32_t i = 0; i < ir->capacity; i++) {
        if (!ir->table[i])
            continue;
        uint32_t slot = ir->table[i]->hash & (capacity - 1);
        while (table[slot])
            slot = (slot + 1) & (capacity - 1);
        table[slot] = ir->table[i];
    }
    ir->table = table;
    ir->capacity = capacity;
}

static uint16_t own_flags(const Node *node)
{
    switch (node->op) {
    case OP_SYMBOL:
        return symbol_of(node)->kind == SYMBOL_VARIABLE     ? HAS_READ
               : symbol_of(node)->kind == SYMBOL_COORDINATE ? HAS_VARYING
                                                            : 0;
    case OP_VAR: return HAS_VARYING;
    case OP_LOAD:
    case OP_SLOT:
    case OP_WARP_READ:
    case OP_SLOTS: return HAS_READ;
    case OP_CALL: return HAS_READ | HAS_CALL;
    case OP_C_CALL:
    case OP_RUNTIME:
    case OP_PRINT:
    case OP_REQUIRE: return HAS_READ | HAS_EFFECT;
    case OP_INACTIVE:
    case OP_UNDEF: return HAS_UNDEF;
    case OP_EXTERN_BOUND: return HAS_EXTERN;
    default: return 0;
    }
}

static void summarize(Ir *ir, Node *node)
{
    node->flags = own_flags(node) | (is_float(node->type) ? HAS_FLOAT : 0);
    if (node->op == OP_COUNTER)
        node->loops = (uint64_t)1 << loop_of(node)->depth;
    for (int i = 0; i < node->count; i++) {
        const Node *kid = node->kids[i];
        node->flags |= kid->flags;
        node->loops |= kid->loops;
        node->height = kid->height >= node->height ? (uint16_t)(kid->height + 1) : node->height;
    }
    if (node->height > MAX_HEIGHT)
        arena_fail(&ir->arena, NOWHERE, WF_ERROR_LIMIT, "an expression nests deeper than the limit of %d", MAX_HEIGHT);
    node->range = range_of(node);
}

static bool same_kids(const Node *node, const Node *const *kids)
{
    for (int i = 0; i < node->count; i++)
        if (node->kids[i] != kids[i])
            return false;
    return true;
}

const Node *node_make(Ir *ir, Op op, Type type, int64_t value, const void *info, const Node *const *kids, int count)
{
    uint64_t hash = hash_mix((uint64_t)op << 32 | (uint64_t)type.kind << 24 | (uint64_t)type.bits << 16 | type.lanes,
                             (uintptr_t)info);
    hash = hash_mix(hash, (uint64_t)value);
    for (int i = 0; i < count; i++)
        hash = hash_mix(hash, (uintptr_t)kids[i]);

    if (ir->count >= ir->capacity / 2)
        grow_table(ir);
    uint32_t slot = (uint32_t)hash & (ir->capacity - 1);
    for (const Node *old; (old = ir->table[slot]); slot = (slot + 1) & (ir->capacity - 1))
        if (old->hash == (uint32_t)hash && old->op == op && same_type(old->type, type) && old->value == value &&
            old->info == info && old->count == count && same_kids(old, kids))
            return old;

    Node *node = arena_alloc(&ir->arena, 1, sizeof(Node) + (size_t)count * sizeof(Node *));
    *node = (Node){
        .op = op, .type = type, .id = ir->count, .hash = (uint32_t)hash, .count = count, .value = value, .info = info};
    for (int i = 0; i < count; i++)
        node->kids[i] = kids[i];
    summarize(ir, node);
    ir->count++;
    return ir->table[slot] = node;
}

const Node *node_with_kids(Ir *ir, const Node *node, const Node *const *kids)
{
    return node_make(ir, node->op, node->type, node->value, node->info, kids, node->count);
}

const Node *node_int(Ir *ir, Type type, int64_t value)
{
    if (is_float(type))
        return node_float(ir, type, (double)value);
    return node_make(ir, OP_CONST, type, wrap_to_type(type, (uint64_t)value), NULL, NULL, 0);
}

const Node *node_float(Ir *ir, Type type, double value)
{
    return node_make(ir, OP_CONST, type, (int64_t)float_to_bits(TYPE_FLOAT(64), round_to_type(type, value)), NULL, NULL,
                     0);
}

const Node *node_bool(Ir *ir, bool value)
{
    return node_int(ir, TYPE_BOOL, value);
}

typedef struct Interned {
    const struct Interned *next;
    const void *bytes;
    size_t size;
} Interned;

/* A map's keys are never null. */
static const void *key_of_bytes(const void *bytes, size_t size)
{
    uint64_t hash = size;
    for (size_t i = 0; i < size; i++)
        hash = hash_mix(hash, ((const unsigned char *)bytes)[i]);
    return (const void *)(uintptr_t)(hash | 1);
}

const void *find_bytes(const Ir *ir, const void *bytes, size_t size)
{
    for (const Interned *old = map_get(&ir->strings, key_of_bytes(bytes, size)); old; old = old->next)
        if (old->size == size && memcmp(old->bytes, bytes, size) == 0)
            return old->bytes;
    return NULL;
}

const void *intern_bytes(Ir *ir, const void *bytes, size_t size)
{
    const void *known = find_bytes(ir, bytes, size);
    if (known)
        return known;
    const void *key = key_of_bytes(bytes, size);
    Interned *added = NEW(&ir->arena, Interned);
    *added = (Interned){map_get(&ir->strings, key), arena_copy(&ir->arena, bytes, size, 1), size};
    map_put(&ir->arena, &ir->strings, key, added);
    return added->bytes;
}

const Node *node_string(Ir *ir, const char *string)
{
    return node_make(ir, OP_STRING, TYPE_POINTER, 0, intern_bytes(ir, string, strlen(string) + 1), NULL, 0);
}

const Node *node_symbol(Ir *ir, Type type, Symbol symbol)
{
    if (symbol.range.min == 0 && symbol.range.max == 0)
        symbol.range = type_range(type);
    return node_make(ir, OP_SYMBOL, type, 0, arena_copy(&ir->arena, &symbol, 1, sizeof symbol), NULL, 0);
}

const Node *node_shuffle(Ir *ir, const Node *const *kids, int count, const int *picks, int lanes)
{
    const void *interned = intern_bytes(ir, picks, (size_t)lanes * sizeof *picks);
    return node_make(ir, OP_SHUFFLE, with_lanes(kids[0]->type, lanes), 0, interned, kids, count);
}
