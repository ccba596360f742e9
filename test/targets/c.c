/* What only the C back end has. Its operations are checked with those of the other back ends. */
#include "targets/printed.h"

#include <string.h>

static void begin(void)
{
    lab_begin("host");
}

TestSuite(c, .init = begin, .fini = lab_end);

static void run_with_both(const Node *out, const Node *body, void *memory)
{
    body = STATEMENT(BLOCK, lab_slot(out, 0), body);
    run_with_gcc(body, &(Bytes){.start = memory}, 1);
    run_with_clang(body, &(Bytes){.start = memory}, 1);
}

Test(c, names_and_strings_stay_text)
{
    static const char awkward[] = "\"*/ \\\n#error ?\?/ %s \0017 \xff\r\n";
    char copy[sizeof awkward] = "";
    const Node *out = lab_pointer((Buffer){.name = "int", .element = U8});
    const Node *text = lab_pointer((Buffer){.name = awkward, .element = U8});
    const Node *i = lab_counter(0, lab_int(0), lab_int(sizeof awkward - 1));
    run_with_both(out,
                  STATEMENT(BLOCK, STATEMENT(LET, text, node_string(&lab.ir, awkward)),
                            lab_for(i, STATEMENT(STORE, out, i, NODE(LOAD, U8, text, i)))),
                  copy);
    cr_expect_str_eq(copy, awkward);
}

Test(c, atomics_change_only_their_element)
{
    const Type types[] = {I8, TYPE_FLOAT(16), TYPE_FLOAT(64)};
    for (int i = 0; i < COUNT_OF(types); i++) {
        const Node *out = lab_pointer((Buffer){.name = "out", .element = types[i]});
        const Node *old = node_symbol(&lab.ir, types[i], (Symbol){.name = "old", .kind = SYMBOL_VARIABLE});
        const Node *lower = STATEMENT(ATOMIC, out, lab_int(1), old, lab_with(OP_SUB, old, 2));
        const Node *triple = STATEMENT(ATOMIC, out, lab_int(1), old, lab_with(OP_MUL, old, 3));
        uint64_t got[3] = {0}, wanted[3] = {0}, bits = is_float(types[i]) ? float_to_bits(types[i], -24) : (uint8_t)-24;
        memcpy((char *)wanted + type_bytes(types[i]), &bits, sizeof bits);
        run_with_both(out, STATEMENT(BLOCK, lower, triple), got);
        cr_expect_arr_eq(got, wanted, sizeof got, "%s", type_name(types[i]));
    }
}
