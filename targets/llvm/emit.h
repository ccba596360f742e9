/* Turns Functions into LLVM IR. An Emitter only reads the Module, so several can work on one at once. */
#ifndef WEFT_TARGETS_LLVM_EMIT_H
#define WEFT_TARGETS_LLVM_EMIT_H

#include "ir/simplify.h"
#include "targets/backend.h"
#include "targets/llvm/values.h"

/* expressions.c */

Value emit_value(Emitter *e, const Node *node);

/* Its value for a scalar, where the builder stands. */
Value emit_formula(Emitter *e, const Formula *formula, Value argument);

/* Gives a symbol, a Loop or a pure node its value until the scope ends. */
void emit_bind(Emitter *e, const void *key, Value value);
Value emit_bound(Emitter *e, const void *key, Type type);

/* The scalar in each lane of a BROADCAST or a constant. */
Value emit_uniform(Emitter *e, const Node *node);

/* A SHUFFLE's operands, laid end to end. */
Value emit_joined(Emitter *e, const Node *shuffle);

/* Whether the integer's value is to be had in the narrow type without narrowing a vector, and then that value. */
bool is_widened(const Node *node, Type narrow);
Value emit_unwidened(Emitter *e, const Node *node, Type narrow);

/* calls.c */

Value emit_runtime_call(Emitter *e, const Node *node);
Value emit_c_call(Emitter *e, const Node *node);
Value emit_slot(Emitter *e, const Node *node);
Value emit_slots(Emitter *e, const Node *node);
LLVMValueRef emit_declaration(Emitter *e, const Function *function);
void emit_stream_fence(Emitter *e);
const char *module_symbol(Arena *arena, const Naming *naming, const char *name);

/* The symbol of an EXTERN_STAGE or of DEVICE_CODE. */
Value emit_global(Emitter *e, const Node *node);

/* Defines the second, which is null if there is no code. */
LLVMValueRef emit_device_code(Emitter *e, const char *code);

/* memory.c. `buffer` may be null, for memory of which nothing is known. */

Value ll_offset(Emitter *e, Value pointer, Type element, Value index);
Value ll_load(Emitter *e, Type type, Value address, const Buffer *buffer);
LLVMValueRef ll_store(Emitter *e, Value value, Value address, const Buffer *buffer);

/* What a value is cast to for memory, which differs for bool. */
Type stored_type(Type type);

/* Notes that what the pointer points into has to stay in memory. */
void ll_pin(Emitter *e, Value pointer);

Value emit_address(Emitter *e, const Node *pointer, Type element, const Node *index);
Value emit_load(Emitter *e, const Node *node);
void emit_store(Emitter *e, const Node *node);

/* order.c: emits the value ahead of its use, if it is a large network of minima and maxima */
void emit_network(Emitter *e, const Node *value);

/* lane_loops.c: work that goes lane by lane, in functions that a module shares */

Value ll_load_in_loop(Emitter *e, Type type, const Lanes *lanes);
void ll_store_in_loop(Emitter *e, Value value, const Lanes *lanes);

Value ll_formula_in_loop(Emitter *e, const Formula *formula, Value arguments);

/* Element i is base[max(min(first + i, high), low)]. */
typedef struct Window {
    Value base, first, low, high;
    int count;
} Window;

/* A pointer to the window's elements, in place or else copied, which holds until the next access. */
Value ll_window(Emitter *e, Type element, const Window *window);

/* frames.c */

/* Has LLVM warn if the present function's frame is much larger than its storage. */
void frame_watch(Emitter *e);

/* The size that such a warning gives, or 0 for any other text. */
int64_t frame_size_in(const char *warning);

/* Makes each watched function go through wf_rt_call_with_room. */
void frames_give_room(Emitter *e, int64_t bytes);

/* statements.c */

void emit_statement(Emitter *e, const Node *node);
void emit_function(Emitter *e, const Function *function, bool streams, bool cold);

/* x86/products.c */

/* The MUL that the node is, or that it converts with no change of value; or null. */
const Node *exact_product(const Node *node);

/* Multiplies two vectors of i16, and adds neighbouring products into i32. */
typedef Value PairProduct(Emitter *e, Value a, Value b);

/* A 32-bit sum that takes its products of 16-bit values two at a time; NO_VALUE if it has no two. */
Value emit_paired_products(Emitter *e, const Node *node, PairProduct *multiply);

/* ptx/memory.c */

enum { GLOBAL_SPACE = 1, SHARED_SPACE = 3 };

Value ll_thread_access(Emitter *e, Type type, Value stored, const Lanes *lanes, const Buffer *buffer, Row row);

#endif
