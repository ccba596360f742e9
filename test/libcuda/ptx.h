/* PTX as the stand-in holds and runs it: the instructions that LLVM emits, a warp at a time. */
#ifndef WEFT_TEST_LIBCUDA_PTX_H
#define WEFT_TEST_LIBCUDA_PTX_H

#include "ir/node/type.h"
#include "libcuda/driver.h"
#include "support/vec.h"

enum { WARP = 32, MOST_OPERANDS = 4 };

/* Every operand is a row, with a value for each lane. Bits above those of an instruction's type mean nothing. */
typedef uint64_t Row[WARP];

/* The rows that every routine has. Those for y and z follow each one for x. */
enum { ROW_THREAD = 0, ROW_BLOCK = 3, ROW_CARRY = 6, ROW_ZERO, FIRST_FREE_ROW };

/* An address has its space above its 32 low bits, so it is a generic address too. All higher ones are global. */
typedef enum Space { SPACE_GENERIC, SPACE_PARAM, SPACE_SHARED, SPACE_LOCAL, SPACE_GLOBAL } Space;

static inline uint64_t space_start(Space space)
{
    return (uint64_t)space << 32;
}

typedef enum Form {
    FORM_COMPUTE,
    FORM_PACK,
    FORM_UNPACK,
    FORM_LOAD,
    FORM_STORE,
    FORM_ATOMIC,
    FORM_BRANCH,
    FORM_BARRIER,
    FORM_SHUFFLE,
    FORM_RETURN
} Form;

typedef struct Instruction Instruction;

/* Sets the result's first lanes. */
typedef void Operation(const Instruction *in, Row *rows, uint64_t *restrict result, int lanes);

struct Instruction {
    Form form;
    Operation *operation;
    Type type, source; /* the second is of the operands, and differs only for cvt */
    Space space;
    int results[MOST_OPERANDS], operands[MOST_OPERANDS], result_count, operand_count;
    int base, guard; /* rows; the second is 0 for none */
    int64_t offset;
    bool guard_value, is_ordered; /* the second for an access that may race */
    int line;
};

typedef struct Constant {
    int row;
    uint64_t value;
} Constant;

typedef struct Parameter {
    int offset, bytes;
} Parameter;

typedef struct Routine {
    const char *name;
    VEC(Instruction) code;
    VEC(Constant) constants;
    VEC(Parameter) parameters;
    int rows, parameter_bytes, local_bytes, most_threads, most_shared;
    bool has_barrier;
} Routine;

typedef struct Ptx {
    Arena arena; /* has the failure, if there is one */
    int capability;
    VEC(Routine *) routines;
} Ptx;

/* parse.c */

bool parse_ptx(Ptx *ptx, const char *text);

/* operations.c */

/* By its name without types, such as "mul.hi". Null if there is none. */
Operation *find_operation(const char *name, Type type);

/* The low bits, extended as the type extends. */
static inline uint64_t extend(Type type, uint64_t bits)
{
    uint64_t top = (uint64_t)1 << (type.bits - 1), sign = type.kind == KIND_INT ? top : 0;
    return ((bits & (top - 1 + top)) ^ sign) - sign;
}

/* execute.c */

typedef struct Launch {
    Command work;
    const Routine *routine;
    unsigned blocks[3], threads[3], shared_bytes;
    char parameters[];
} Launch;

int run_launch(Command *work);

/* access.c */

/* Who has used a byte of shared memory, and in which stretch between barriers. */
typedef struct Use {
    uint32_t stretch;
    uint16_t writer, reader; /* a thread's number plus one, 0 for none, or SEVERAL */
} Use;

typedef struct Block {
    Launch *launch;
    unsigned at[3];
    char *shared, *local;
    Use *uses;
    uint32_t stretch;
} Block;

/* A load, a store or an atomic update by those lanes of the warp that starts at that thread. */
int access_memory(Block *block, const Instruction *in, Row *rows, uint32_t lanes, int first_thread);

int kernel_mistake(const Block *block, const Instruction *in, int status, const char *what);

#define EACH_LANE(lane, mask) \
    for (uint32_t rest_ = (mask), lane; rest_ && (lane = (uint32_t)__builtin_ctz(rest_), true); rest_ &= rest_ - 1)

#endif
