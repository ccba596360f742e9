#include "ir/node.h"

typedef struct Verifier {
    Arena *arena;
    Form form;
    const char *pass;
    Map valid;   /* nodes that are well formed here, and the Symbols and counters in scope */
    Nodes added; /* to `valid`, so that leaving a scope can take them out again */
} Verifier;

static void expect(const Verifier *verifier, bool holds, const Node *node, const char *fault)
{
    if (!holds)
        arena_fail(verifier->arena, NOWHERE, WF_ERROR_INTERNAL, "a bug in Weft: after the pass \"%s\", %s: %.600s",
                   verifier->pass, fault, print_node(verifier->arena, node));
}

static void admit(Verifier *verifier, const Node *node)
{
    if (map_add(verifier->arena, &verifier->valid, node))
        PUSH(verifier->arena, verifier->added, node);
}

static bool kids_have_type(const Node *node, int first, int end, Type type)
{
    for (int i = first; i < end; i++)
        if (!same_type(node->kids[i]->type, type))
            return false;
    return true;
}

static bool is_access(const Node *node, Type value)
{
    const Node *pointer = node->kids[0], *index = node->kids[1];
    return pointer->op == OP_SYMBOL && buffer_of(pointer) && is_signed(index->type) && index->type.bits >= 32 &&
           same_type(value, with_lanes(buffer_of(pointer)->element, index->type.lanes));
}

static bool is_well_typed(const Node *node)
{
    const Node *const *kids = node->kids;
    Type type = node->type, scalar = with_lanes(type, 1);
    switch (node->op) {
    case OP_EQ:
    case OP_NE:
    case OP_LT:
    case OP_LE:
        return kids_have_type(node, 1, 2, kids[0]->type) && same_type(type, with_kind(kids[0]->type, KIND_BOOL));
    case OP_SELECT:
        return kids[0]->type.kind == KIND_BOOL && (kids[0]->type.lanes == 1 || kids[0]->type.lanes == type.lanes) &&
               kids_have_type(node, 1, 3, type);
    case OP_SLOW_PATH: return same_type(kids[0]->type, with_kind(type, KIND_BOOL)) && kids_have_type(node, 1, 3, type);
    case OP_REINTERPRET: return kids[0]->type.lanes == type.lanes && kids[0]->type.bits == type.bits;
    case OP_CAST:
    case OP_SATURATE: return kids[0]->type.lanes == type.lanes;
    case OP_ABS:
    case OP_ABSD: return kids_have_type(node, 0, node->count, with_kind(type, kids[0]->type.kind));
    case OP_ROUNDING_SHIFT_RIGHT:
    case OP_MUL_SHIFT_RIGHT:
    case OP_ROUNDING_MUL_SHIFT_RIGHT: return kids_have_type(node, 0, node->count - 1, type);
    case OP_COUNTER:
    case OP_SUM:
    case OP_BROADCAST:
    case OP_RAMP: return kids_have_type(node, 0, node->count, scalar);
    case OP_REDUCE: return same_type(with_lanes(kids[0]->type, 1), scalar) && kids[0]->type.lanes % type.lanes == 0;
    case OP_LOAD: return is_access(node, type);
    case OP_STORE:
    case OP_ATOMIC: return is_access(node, kids[node->op == OP_ATOMIC ? 3 : 2]->type);
    case OP_LET: return kids[0]->op == OP_SYMBOL && same_type(kids[0]->type, kids[1]->type);
    case OP_FOR: return kids[0]->op == OP_COUNTER && kids[0]->info == node->info;
    case OP_IF: return same_type(kids[0]->type, TYPE_BOOL);
    case OP_ALLOCATE: return is_const(kids[1]) || buffer_of(kids[0])->memory != MEMORY_STACK;
    case OP_CHECK: return same_type(kids[0]->type, TYPE_INT(32));
    default: return !op_is(node->op, LANEWISE) || kids_have_type(node, 0, node->count, type);
    }
}

static bool has_form(const Node *node, Form form)
{
    int properties = op_info[node->op].properties;
    LoopKind kind = node->op == OP_FOR ? loop_of(node)->kind : LOOP_SERIAL;
    if ((properties & SOURCE) || node->op == OP_CALL || node->op == OP_UNDEF)
        return false;
    if (form >= FORM_VECTORIZED && (kind == LOOP_VECTORIZED || kind == LOOP_UNROLLED))
        return false;
    if (form >= FORM_CONCRETE && node->type.kind == KIND_INDEX)
        return false;
    return form < FORM_FINAL || (!(properties & EXPANDED) && kind != LOOP_PARALLEL);
}

static void check(Verifier *verifier, const Node *node)
{
    if (map_get(&verifier->valid, node))
        return;
    expect(verifier, node->op != OP_SYMBOL && node->op != OP_COUNTER, node, "a name is used outside its scope");
    expect(verifier, op_info[node->op].operands < 0 || op_info[node->op].operands == node->count, node,
           "an operand is missing");
    expect(verifier, is_well_typed(node), node, "types do not agree");
    expect(verifier, has_form(node, verifier->form), node, "an operation should be gone");

    int bound = node->op == OP_LET || node->op == OP_FOR || node->op == OP_ALLOCATE ? 0
                : node->op == OP_ATOMIC                                             ? 2
                                                                                    : -1;
    for (int i = 0; node->op == OP_FOR && i < 2; i++)
        check(verifier, node->kids[0]->kids[i]);
    for (int i = 0; i < node->count; i++) {
        const Node *kid = node->kids[i];
        int mark = verifier->added.count;
        if (bound >= 0 && i == node->count - 1 && node->op != OP_LET)
            admit(verifier, node->kids[bound]);
        if (i != bound)
            check(verifier, kid);
        bool is_scope = node->op != OP_BLOCK && (kid->type.kind == KIND_VOID || node->op == OP_ATOMIC);
        while (is_scope && verifier->added.count > mark)
            map_put(verifier->arena, &verifier->valid, verifier->added.at[--verifier->added.count], NULL);
    }
    if (node->type.kind != KIND_VOID || node->op == OP_LET)
        admit(verifier, node->op == OP_LET ? node->kids[0] : node);
}

void verify_ir(Ir *ir, const Node *statement, Nodes parameters, Form form, const char *pass)
{
    Verifier verifier = {.arena = &ir->arena, .form = form, .pass = pass};
    EACH(parameter, parameters)
        admit(&verifier, *parameter);
    check(&verifier, statement);
}
