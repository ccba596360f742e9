/* Reads what print_in_full writes. */
#ifndef WEFT_TEST_PASSES_READER_H
#define WEFT_TEST_PASSES_READER_H

#include "ir/node.h"

typedef enum Reading {
    READ_VERBATIM,
    READ_SIMPLIFIED /* as passes find their input */
} Reading;

/* Fails the arena on text that it cannot read. Calls of C functions, slow paths and bounds queries lose their callees.
 */
const Node *read_ir(Ir *ir, const char *text, Reading reading);

#endif
