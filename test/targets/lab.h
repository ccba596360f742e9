/* Modules built by hand, run through the LLVM back end and compared with a lane-by-lane reading of their nodes. */
#ifndef WEFT_TEST_TARGETS_LAB_H
#define WEFT_TEST_TARGETS_LAB_H

#include "ir/node.h"
#include "targets/backend.h"

#include <criterion/criterion.h>

enum { LAB_ELEMENTS = 4096, LAB_ROUNDS = 256, LAB_TYPES = WF_F64 + 1 };

#define EACH_TYPE(type)                    \
    for (Type type = TYPE_BOOL; type.kind; \
         type = type_to_public(type) < WF_F64 ? type_from_public(type_to_public(type) + 1) : TYPE_VOID)

#define U8 TYPE_UINT(8)
#define U16 TYPE_UINT(16)
#define U32 TYPE_UINT(32)
#define I8 TYPE_INT(8)
#define I16 TYPE_INT(16)
#define I32 TYPE_INT(32)
#define I64 TYPE_INT(64)
#define F32 TYPE_FLOAT(32)

/* Runs a block of two statements: LETs of pointers from slots that point at the memory, and a loop. */
typedef void LabRunner(const Node *body, const Bytes *memory, int count);

typedef struct Lab {
    Ir ir;
    Target target;
    const Node *round;             /* the COUNTER of the loop around the stores */
    const Node *inputs[LAB_TYPES]; /* pointers to LAB_ELEMENTS awkward values, between guard pages */
    void *data[LAB_TYPES];
    Nodes stores;
    bool cold;         /* puts the stores under BRANCH_RARELY */
    LabRunner *runner; /* in place of the LLVM back end */
} Lab;

extern Lab lab;

/* Calls `add_cases` for each kind of processor, and checks the cases if they run here, or else that they compile.
 * The back ends that print source get a sample of the cases, or all if LAB_ALL_CASES is in the environment. */
void lab_check_everywhere(void (*add_cases)(void));

/* The same in steps, for one target. */
void lab_begin(const char *target);
void lab_check(void);
void lab_end(void);

/* Adds a case: the value is stored densely, or at that index, in a buffer of its own. */
void lab_case(const Node *value);
void lab_store(const Node *index, const Node *value, StoreMode mode);

/* What a hook like a back end's `source` gives for a Module, or for the cases so far, which it drops. */
typedef const char *LabPrinter(Ir *ir, const Module *module, const Target *target);
const char *lab_print(LabPrinter *hook, const Module *module);
const char *lab_listing(LabPrinter *hook);

/* Compiles and links it with LLVM. */
const Error *lab_link(const Module *module, Code *code);

/* Runs the body as an entry, in a Module with one other Function or none. Returns its status. */
int32_t lab_run(const Node *body, const Function *other, const wf_rt_slot *slots);

#define NODE(op, type, ...) node_make(&lab.ir, OP_##op, type, 0, NULL, KIDS(__VA_ARGS__))
#define STATEMENT(op, ...) NODE(op, TYPE_VOID, __VA_ARGS__)

const Node *lab_op(Op op, const Node *a, const Node *b);
const Node *lab_with(Op op, const Node *a, int64_t constant);
const Node *lab_cast(Type type, const Node *a);
const Node *lab_int(int64_t value);
const Node *lab_ramp(const Node *first, int64_t step, int lanes);
const Node *lab_spread(const Node *scalar, int lanes);
const Node *lab_pointer(Buffer buffer);
const Node *lab_slot(const Node *symbol, int number);
const Node *lab_counter(int depth, const Node *first, const Node *last);
const Node *lab_for(const Node *counter, const Node *body);
const Node *lab_if(const Node *condition, Branch odds, const Node *then);

/* From the input of that type. */
const Node *lab_load(Type type, const Node *index);

/* Lanes that differ from round to round, and for each `which` from 0 to 7. */
const Node *lab_input(Type type, int lanes, int which);

#endif
