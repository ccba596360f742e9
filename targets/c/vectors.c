/* An operation is either an operator on whole vectors, or a loop over lanes for the compiler to vectorize. GCC compiles
 * comparisons well only as such loops, since it takes apart those of vectors that are wider than a register. */
#include "targets/c/unit.h"

int padded_lanes(Type type)
{
    int lanes = 1;
    while (lanes < type.lanes)
        lanes *= 2;
    return lanes;
}

static const Node *uniform_lane(Ir *ir, const Node *node)
{
    return is_const(node) ? node_make(ir, OP_CONST, with_lanes(node->type, 1), node->value, NULL, NULL, 0)
                          : node->kids[0];
}

static const char *declare(CPrinter *p, Type type)
{
    if (padded_lanes(type) > type.lanes)
        return print_temporary(p, type, "{0}");
    const char *name = fresh_name(p, "");
    print_line(p, "%s %s;", type_text(p, type), name);
    return name;
}

typedef struct LaneLoop {
    CPrinter *p;
    const char *name;
    const Node *lane;
    Map lanes; /* from a vector to its lane */
    bool in_index;
} LaneLoop;

/* Whether to compute it in the loop of its user, and not as a vector: masks and indices change their width there. */
static bool joins_loop(const LaneLoop *loop, const Node *node)
{
    if (is_uniform(node) || node->op == OP_RAMP)
        return true;
    return op_is(node->op, LANEWISE) && (node->type.kind == KIND_BOOL || (loop->in_index && node->type.bits == 64));
}

/* Prints what the loop takes from outside. */
static const Node *lane_of(void *state, const Node *node, const Node *lane)
{
    LaneLoop *loop = state;
    CPrinter *p = loop->p;
    const Node *result = map_get(&loop->lanes, node);
    if (result)
        return result;
    if (node->type.lanes == 1) {
        print_value(p, node);
        result = node;
    } else if (joins_loop(loop, node)) {
        result = one_lane(p->ir, node, lane, lane_of, loop);
    } else {
        result = text_symbol(p, with_lanes(node->type, 1), FORMAT(p, "%s[%s]", print_value(p, node), loop->name));
    }
    map_put(p->arena, &loop->lanes, node, result);
    return result;
}

static int open_lane_loop(CPrinter *p, const Node *node, int lanes, const Node **scalar, const char **name)
{
    LaneLoop loop = {.p = p, .name = fresh_name(p, ""), .in_index = true};
    loop.lane = node_symbol(p->ir, TYPE_INT(32), (Symbol){.kind = SYMBOL_VARIABLE, .range = {0, lanes - 1}});
    print_bind(p, loop.lane, *name = loop.name);
    if (node->op == OP_LOAD || node->op == OP_STORE)
        lane_of(&loop, node->kids[1], loop.lane);
    loop.in_index = false;
    *scalar = one_lane(p->ir, node, loop.lane, lane_of, &loop);
    return print_open(p, FORMAT(p, "for (int %s = 0; %s < %d; %s++)", *name, *name, lanes, *name));
}

static const char *print_by_lanes(CPrinter *p, const Node *node)
{
    const Node *scalar = NULL;
    const char *result = declare(p, node->type), *lane = NULL;
    int scope = open_lane_loop(p, node, node->type.lanes, &scalar, &lane);
    print_line(p, "%s[%s] = %s;", result, lane, print_value(p, scalar));
    print_close(p, scope);
    return result;
}

static const char *print_list(CPrinter *p, Type type, const char *const *lanes)
{
    Text list = {.arena = p->arena};
    for (int i = 0; i < type.lanes; i++)
        text_add(&list, "%s%s", i ? ", " : "", lanes[i]);
    return print_temporary(p, type, type.lanes == 1 ? list.chars : FORMAT(p, "{%s}", list.chars));
}

static const char *print_uniform(CPrinter *p, const Node *node)
{
    const char **lanes = NEW_ARRAY(p->arena, const char *, node->type.lanes);
    for (int i = 0; i < node->type.lanes; i++)
        lanes[i] = print_value(p, uniform_lane(p->ir, node));
    return print_list(p, node->type, lanes);
}

static const char *print_shuffle(CPrinter *p, const Node *node)
{
    const char **lanes = NEW_ARRAY(p->arena, const char *, node->type.lanes);
    for (int i = 0; i < node->type.lanes; i++) {
        int lane = shuffle_picks(node)[i];
        const Node *from = shuffle_source(node, &lane);
        lanes[i] = from->type.lanes == 1 ? print_value(p, from) : FORMAT(p, "%s[%d]", print_value(p, from), lane);
    }
    return print_list(p, node->type, lanes);
}

static const char *first_element(CPrinter *p, const Node *access, Type type)
{
    return print_element(p, access->kids[0], type, access->kids[1]->kids[0]);
}

static const char *print_dense_load(CPrinter *p, const Node *node)
{
    const char *first = first_element(p, node, node->type), *result = declare(p, node->type);
    print_line(p, "__builtin_memcpy(&%s, &%s, %d);", result, first, node->type.lanes * type_bytes(node->type));
    return result;
}

/* For an operation on whole vectors, or null. */
static const char *vector_pattern(CPrinter *p, const Node *node)
{
    Type from = node->kids[0]->type, to = node->type;
    const char *sign = op_info[node->op].spelling;
    bool by_scalar = node->count == 2 && is_uniform(node->kids[1]);
    switch (node->op) {
    case OP_ADD:
    case OP_SUB:
    case OP_MUL: return FORMAT(p, is_signed(to) ? "($T)(($U)$0 %s ($U)$1)" : "$0 %s $1", sign);
    case OP_DIV:
    case OP_AND:
    case OP_OR:
    case OP_XOR: return FORMAT(p, "$0 %s $1", sign);
    case OP_NOT: return to.kind == KIND_BOOL ? "$0 ^ 1" : "~$0";
    case OP_SHL: return by_scalar ? "($T)(($U)$0 << ((int)$1 & ($B - 1)))" : "($T)(($U)$0 << (($U)$1 & ($B - 1)))";
    case OP_SHR: return by_scalar ? "$0 >> ((int)$1 & ($B - 1))" : "$0 >> ($1 & ($B - 1))";
    case OP_REINTERPRET: return "($T)$0";
    case OP_SELECT: return from.lanes == 1 ? "$0 ? $1 : $2" : NULL;
    case OP_CAST:
        if (to.kind == KIND_BOOL || (is_float(from) && !is_float(to)))
            return NULL;
        return "__builtin_convertvector($0, $T)";
    default: return NULL;
    }
}

const char *print_vector(CPrinter *p, const Node *node)
{
    if (is_uniform(node))
        return print_uniform(p, node);
    if (node->op == OP_SHUFFLE)
        return print_shuffle(p, node);
    if (node->op == OP_LOAD && is_dense_access(node))
        return print_dense_load(p, node);
    const char *pattern = node->count ? vector_pattern(p, node) : NULL, *operands[MOST_OPERANDS] = {0};
    if (!pattern)
        return print_by_lanes(p, node);
    for (int i = 0; i < node->count; i++) {
        bool is_count = i == 1 && (node->op == OP_SHL || node->op == OP_SHR) && is_uniform(node->kids[1]);
        operands[i] = print_value(p, is_count ? uniform_lane(p->ir, node->kids[1]) : node->kids[i]);
    }
    return print_temporary(p, node->type, fill_pattern(p, pattern, node->type, node->kids[0]->type, operands));
}

void print_vector_store(CPrinter *p, const Node *node)
{
    Type type = node->kids[2]->type;
    if (is_dense_access(node)) {
        const char *value = print_value(p, node->kids[2]), *first = first_element(p, node, type);
        print_line(p, "__builtin_memcpy(&%s, &%s, %d);", first, value, type.lanes * type_bytes(type));
        return;
    }
    const Node *scalar = NULL;
    const char *lane = NULL;
    int scope = open_lane_loop(p, node, type.lanes, &scalar, &lane);
    print_store(p, scalar);
    print_close(p, scope);
}
