#include "ir/node.h"

#include "ir/algebra.h"
#include "ir/simplify.h"
#include "support/stack.h"

#include <criterion/criterion.h>
#include <string.h>

TestSuite(verify, .fini = free_nodes);

static const Buffer bytes = {.name = "out", .element = {KIND_UINT, 8, 1}, .memory = MEMORY_STACK};

static const Node *allocated(const Node *pointer, const Node *body)
{
    return node_make(ir, OP_ALLOCATE, TYPE_VOID, 0, NULL, KIDS(pointer, make_index(ir, 8), body));
}

static const Node *counter_of(LoopKind kind)
{
    return make_counter(ir, (Loop){.func = "f", .name = "x", .kind = kind, .depth = 1}, make_index(ir, 0),
                        make_index(ir, 3));
}

typedef struct Claim {
    const Node *statement;
    Form form;
} Claim;

static void verify(void *state)
{
    const Claim *claim = state;
    verify_ir(ir, claim->statement, (Nodes){0}, claim->form, "test");
}

/* The message, or "" if the statement is well formed. */
static const char *fault_in(const Node *statement, Form form)
{
    const Error *error = arena_attempt(&ir->arena, WALK_NOTHING, verify, &(Claim){statement, form});
    return error ? error->message : "";
}

Test(verify, finds_each_kind_of_fault)
{
    const Node *out = make_pointer(ir, &bytes), *x = counter_of(LOOP_UNROLLED);
    const Node *store = make_store(ir, out, x, make_cast(ir, bytes.element, x)), *loop = make_for(ir, x, store);
    cr_expect_str_eq(fault_in(allocated(out, loop), FORM_SCHEDULED), "");
    cr_expect(strstr(fault_in(allocated(out, loop), FORM_VECTORIZED), "should be gone"));
    cr_expect(strstr(fault_in(loop, FORM_SCHEDULED), "outside its scope: out"));
    cr_expect(
        strstr(fault_in(allocated(out, make_block(ir, KIDS(loop, store))), FORM_SCHEDULED), "outside its scope: f.x"));
    const Node *mistyped = make_store(ir, out, make_index(ir, 0), node_float(ir, TYPE_FLOAT(32), 1));
    cr_expect(
        strstr(fault_in(allocated(out, mistyped), FORM_SCHEDULED), "after the pass \"test\", types do not agree"));
}

Test(verify, the_printer_names_what_is_shared)
{
    const Node *out = make_pointer(ir, &bytes), *x = counter_of(LOOP_SERIAL), *old = make_load(ir, out, x);
    const Node *store =
        make_store(ir, out, make_with(ir, OP_ADD, make_with(ir, OP_MUL, x, 2), 1), make_mul(ir, old, old));
    cr_expect_str_eq(print_node(&ir->arena, allocated(out, make_for(ir, x, store))),
                     "allocate out[8]:\n"
                     "  for f.x in 0 .. 3:\n"
                     "    let _0 = out[f.x]\n"
                     "    out[2 * f.x + 1] = _0 * _0\n");
}
