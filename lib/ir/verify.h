/* Checks that a statement is well formed, so that a broken pass is caught where it breaks. */
#ifndef WEFT_IR_VERIFY_H
#define WEFT_IR_VERIFY_H

#include "ir/node.h"

/* How far lowering has come. Each form has all the properties of those before it. */
typedef enum Form {
    FORM_SCHEDULED,  /* no SOURCE operation, and no call of a Func */
    FORM_VECTORIZED, /* no vectorized or unrolled loop */
    FORM_CONCRETE,   /* no index type */
    FORM_FINAL       /* no EXPANDED operation, and no parallel loop */
} Form;

/* Checks types, lanes, scopes and the form. The parameters are Symbols that are bound from outside. It fails the
 * arena with WF_ERROR_INTERNAL and the name of the pass. */
void verify(Ir *ir, const Node *statement, Nodes parameters, Form form, const char *pass);

#endif
