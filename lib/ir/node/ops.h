/* Every operation of the IR, declared once: X(NAME, spelling, operands or -1, properties, cost).
 * Nothing depends on the order of the rows. The cost is in cycles, for one register of operands.
 *
 * Operands have the result's type and lanes unless a comment says otherwise. All integer arithmetic wraps, and every
 * operation gives a value for any operands, so all but those that read memory may be computed early or needlessly.
 * docs/language.md defines those that the language has. */
#ifndef WEFT_IR_NODE_OPS_H
#define WEFT_IR_NODE_OPS_H

#include <stdbool.h>

/* A property that names others implies them. */
enum {
    SOURCE = 1 << 0,   /* only in definitions: lowering spells it out as it reads them */
    EXPANDED = 1 << 1, /* a pass replaces it, so no back end sees it */
    STATEMENT = 1 << 2,
    ARGUMENT = 1 << 3 | SOURCE, /* what a run is given */
    LANEWISE = 1 << 4,          /* arithmetic, in which each lane depends on just that lane of the operands */
    COMMUTES = 1 << 5,          /* on integers */
    COMPARISON = 1 << 6 | LANEWISE,
    ELEMENTARY = 1 << 7 | LANEWISE | EXPANDED,
    ASSOCIATIVE = 1 << 8 | LANEWISE | COMMUTES /* but for rounding, and for saturation on both sides */
};

/* A core starts three of these in a cycle. */
#define SIMPLE 0.33

/* clang-format off */
#define LEAF_OPS(X)                                                                                                  \
    X(CONST, "const", 0, 0, 0)                       /* `value`, or `real` for a float; the same in every lane */    \
    X(STRING, "string", 0, 0, 0)                     /* a pointer to `info`, which is a C string */                  \
    X(SYMBOL, "symbol", 0, 0, 0)                     /* `info` is a Symbol */                                        \
    X(COUNTER, "counter", 2, 0, 0)                   /* a loop's variable (first, last); `info` is a Loop */         \
    X(VAR, "var", 0, SOURCE, 0)                      /* i32; `info` is a wf_var */                                   \
    X(PARAM, "param", 0, ARGUMENT, 0)                /* `info` is a wf_param */                                      \
    X(DIM_MIN, "min", 0, ARGUMENT, 0)                /* i32, of dimension `value` of the input or output `info` */   \
    X(DIM_EXTENT, "extent", 0, ARGUMENT, 0)                                                                          \
    X(DIM_STRIDE, "stride", 0, ARGUMENT, 0)          /* i64 */                                                       \
    X(LANES, "lanes", 0, SOURCE, 0)                  /* i32; `value` is a wf_type */                                 \
    X(INACTIVE, "inactive", 0, SOURCE, 0)            /* as a field's new value, it deactivates the cell */           \
    X(UNDEF, "undef", 0, EXPANDED, 0)

#define ARITHMETIC_OPS(X)                                                                                            \
    X(ADD, "+", 2, ASSOCIATIVE, SIMPLE)                                                                              \
    X(SUB, "-", 2, LANEWISE, SIMPLE)                                                                                 \
    X(MUL, "*", 2, ASSOCIATIVE, SIMPLE)                                                                              \
    /* Euclidean on integers, which reach a back end only as QUOTIENT */                                             \
    X(DIV, "/", 2, LANEWISE, SIMPLE)                                                                                 \
    X(MOD, "%", 2, LANEWISE | EXPANDED, SIMPLE)      /* on floats, a - b * floor(a / b) */                           \
    X(NEG, "-", 1, LANEWISE, SIMPLE)                 /* only floats reach a back end */                              \
    X(MIN, "min", 2, ASSOCIATIVE, SIMPLE)            /* a < b ? a : b, with NaNs too */                              \
    X(MAX, "max", 2, ASSOCIATIVE, SIMPLE)            /* a > b ? a : b */                                             \
    X(EQ, "==", 2, COMPARISON | COMMUTES, SIMPLE)    /* comparisons give bool */                                     \
    X(NE, "!=", 2, COMPARISON | COMMUTES, SIMPLE)                                                                    \
    X(LT, "<", 2, COMPARISON, SIMPLE)                                                                                \
    X(LE, "<=", 2, COMPARISON, SIMPLE)                                                                               \
    X(GT, ">", 2, COMPARISON | SOURCE, SIMPLE)                                                                       \
    X(GE, ">=", 2, COMPARISON | SOURCE, SIMPLE)                                                                      \
    X(AND, "&", 2, ASSOCIATIVE, SIMPLE)              /* on integers and on bool, like the next three */              \
    X(OR, "|", 2, ASSOCIATIVE, SIMPLE)                                                                               \
    X(XOR, "^", 2, ASSOCIATIVE, SIMPLE)                                                                              \
    X(NOT, "~", 1, LANEWISE, SIMPLE)                                                                                 \
    X(SHIFT_LEFT, "<<", 2, LANEWISE | SOURCE, SIMPLE) /* by a count of any integer type, which may be negative */    \
    X(SHIFT_RIGHT, ">>", 2, LANEWISE | SOURCE, SIMPLE)                                                               \
    X(SHL, "shl", 2, LANEWISE, SIMPLE)               /* by the count modulo the width */                             \
    X(SHR, "shr", 2, LANEWISE, SIMPLE)                                                                               \
    X(SELECT, "select", 3, LANEWISE, 0.5)            /* (bool, then, else); the condition may be a scalar */         \
    X(MUX, "mux", -1, LANEWISE | SOURCE, SIMPLE)     /* (integer, values...); an index out of range gives the last */\
    X(CLAMP, "clamp", 3, LANEWISE | SOURCE, 0.66)    /* max(min(a, high), low) of (a, low, high) */                  \
    X(LERP, "lerp", 3, LANEWISE | SOURCE, SIMPLE)    /* the weight is a float or unsigned */                         \
    X(CAST, "cast", 1, LANEWISE, 0.5)                /* a float out of an integer's range gives some value */        \
    X(SATURATE, "saturate", 1, LANEWISE, 0.75)       /* a saturating cast to an integer; NaN gives 0 */              \
    X(REINTERPRET, "reinterpret", 1, LANEWISE, 0)                                                                    \
    X(ABS, "abs", 1, LANEWISE, SIMPLE)               /* unsigned for integers, like the next */                      \
    X(ABSD, "absd", 2, LANEWISE | COMMUTES, 1)                                                                       \
    /* past the definitions, only around a condition that is usually true */                                         \
    X(LIKELY, "likely", 1, LANEWISE | EXPANDED, SIMPLE)

#define INTEGER_OPS(X)                                                                                               \
    X(QUOTIENT, "quotient", 2, LANEWISE, SIMPLE)     /* C's division; lowering sees to it that it cannot trap */     \
    X(DIV_ROUND_TO_ZERO, "div_round_to_zero", 2, LANEWISE | EXPANDED, SIMPLE)                                        \
    X(MOD_ROUND_TO_ZERO, "mod_round_to_zero", 2, LANEWISE | EXPANDED, SIMPLE)                                        \
    X(POPCOUNT, "popcount", 1, LANEWISE, 3)                                                                          \
    X(LEADING_ZEROS, "count_leading_zeros", 1, LANEWISE, 4)                                                          \
    X(TRAILING_ZEROS, "count_trailing_zeros", 1, LANEWISE, 4)                                                        \
    /* these three widen each operand to the result's type */                                                        \
    X(WIDENING_ADD, "widening_add", 2, LANEWISE | SOURCE, 1)                                                         \
    X(WIDENING_SUB, "widening_sub", 2, LANEWISE | SOURCE, 1)                                                         \
    X(WIDENING_MUL, "widening_mul", 2, LANEWISE | SOURCE, 1)                                                         \
    X(SATURATING_ADD, "saturating_add", 2, ASSOCIATIVE, SIMPLE)                                                      \
    X(SATURATING_SUB, "saturating_sub", 2, LANEWISE, SIMPLE)                                                         \
    X(HALVING_ADD, "halving_add", 2, LANEWISE | COMMUTES, 1)                                                         \
    X(ROUNDING_HALVING_ADD, "rounding_halving_add", 2, LANEWISE | COMMUTES, SIMPLE)                                  \
    X(ROUNDING_SHIFT_RIGHT, "rounding_shift_right", 2, LANEWISE, 1) /* the count is of any integer type */           \
    X(MUL_SHIFT_RIGHT, "mul_shift_right", 3, LANEWISE, 1.5) /* saturates; the count is unsigned */                   \
    X(ROUNDING_MUL_SHIFT_RIGHT, "rounding_mul_shift_right", 3, LANEWISE, 1.5)

#define FLOAT_OPS(X)                                                                                                 \
    /* a * b + c, with one rounding if the target has it and else two */                                             \
    X(FMA, "fma", 3, LANEWISE, SIMPLE)                                                                               \
    X(FLOOR, "floor", 1, LANEWISE, SIMPLE)                                                                           \
    X(CEIL, "ceil", 1, LANEWISE, SIMPLE)                                                                             \
    X(ROUND, "round", 1, LANEWISE, SIMPLE)                                                                           \
    X(TRUNC, "trunc", 1, LANEWISE, SIMPLE)                                                                           \
    X(SQRT, "sqrt", 1, LANEWISE, 5)                                                                                  \
    X(IS_NAN, "is_nan", 1, LANEWISE | SOURCE, SIMPLE)                                                                \
    X(IS_INF, "is_inf", 1, LANEWISE | SOURCE, SIMPLE)                                                                \
    X(POWI, "pow", 1, LANEWISE | SOURCE, 1)          /* of any type, to the whole power `value` */                   \
    X(EXP, "exp", 1, ELEMENTARY, 9)                                                                                  \
    X(LOG, "log", 1, ELEMENTARY, 11)                                                                                 \
    X(POW, "pow", 2, ELEMENTARY, 28)                                                                                 \
    X(SIN, "sin", 1, ELEMENTARY, 14)                                                                                 \
    X(COS, "cos", 1, ELEMENTARY, 14)                                                                                 \
    X(TAN, "tan", 1, ELEMENTARY, 20)                                                                                 \
    X(ASIN, "asin", 1, ELEMENTARY, 16)                                                                               \
    X(ACOS, "acos", 1, ELEMENTARY, 16)                                                                               \
    X(ATAN, "atan", 1, ELEMENTARY, 14)                                                                               \
    X(ATAN2, "atan2", 2, ELEMENTARY, 20)                                                                             \
    X(SINH, "sinh", 1, ELEMENTARY, 16)                                                                               \
    X(COSH, "cosh", 1, ELEMENTARY, 16)                                                                               \
    X(TANH, "tanh", 1, ELEMENTARY, 16)                                                                               \
    X(ERF, "erf", 1, ELEMENTARY, 16)                                                                                 \
    X(HYPOT, "hypot", 2, ELEMENTARY, 8)                                                                              \
    X(FAST_EXP, "fast_exp", 1, ELEMENTARY, 6)                                                                        \
    X(FAST_LOG, "fast_log", 1, ELEMENTARY, 7)                                                                        \
    X(FAST_POW, "fast_pow", 2, ELEMENTARY, 14)                                                                       \
    X(FAST_INVERSE_SQRT, "fast_inverse_sqrt", 1, LANEWISE, 2)

#define CALL_OPS(X)                                                                                                  \
    X(CALL, "call", -1, EXPANDED, 0)                 /* element `value` of the wf_func `info`, at i32 coordinates */ \
    X(C_CALL, "c_call", -1, 0, 100)                  /* `info` is a CFunction, called once for each lane */          \
    /* (rare bool, argument, otherwise): where it holds, the Formula `info` */                                       \
    X(SLOW_PATH, "slow_path", 3, 0, 0)                                                                               \
    X(PRINT, "print", -1, SOURCE, 1000)              /* (result, further values and STRINGs...) */                   \
    /* (condition, result, further values...); `info` is a wf_site */                                                \
    X(REQUIRE, "require", -1, SOURCE, 10)                                                                            \
    X(SUM, "sum", -1, EXPANDED, 0)                   /* an index in linear form: see ir/index.h */                  \
    X(EXTERN_BOUND, "extern_bound", -1, EXPANDED, 0) /* an extern stage's answer to a bounds query */                \
    /* calls the function of runtime/abi.h named `info`, with the run first */                                       \
    X(RUNTIME, "runtime", -1, 0, 0)                                                                                  \
    X(SLOT, "slot", 0, 0, 0)                         /* the running Function's slot `value` */                       \
    /* a pointer to the scalar operands as slots, until its statement ends */                                        \
    X(SLOTS, "slots", -1, 0, 0)                                                                                      \
    X(FUNCTION, "function", 0, 0, 0)                 /* a pointer to the Function `info` */                          \
    X(EXTERN_STAGE, "extern_stage", 0, 0, 0)         /* a pointer to the wf_rt_extern `info` */

#define GPU_OPS(X)                                                                                                   \
    X(DEVICE_CODE, "device_code", 0, 0, 0)           /* on the host: a pointer to the Module's `device_code` */      \
    X(BLOCK_ID, "block_id", 0, 0, 0)                 /* i32, along axis `value`, like the next */                    \
    X(THREAD_ID, "thread_id", 0, 0, 0)                                                                               \
    X(SHARED, "shared", 1, 0, 0)                     /* a pointer that many bytes into the block's shared memory */  \
    /* CUDA only: (scalar, i32 lane), as that lane of the whole warp has it */                                       \
    X(WARP_READ, "warp_read", 2, 0, 0)                                                                               \
    X(KERNEL, "kernel", -1, STATEMENT | EXPANDED, 0) /* (body, sizes...); `info` is a Loop with its Func and depth */\
    /* for all of a block's threads; it orders the Fence flags in `value` */                                         \
    X(BARRIER, "barrier", 0, STATEMENT, 0)

#define VECTOR_OPS(X)                                                                                                \
    X(BROADCAST, "broadcast", 1, 0, 0)               /* of a scalar */                                               \
    X(RAMP, "ramp", 2, 0, 0)                         /* (first, step), both scalars */                               \
    /* picks from the operands' lanes laid end to end; see node_shuffle */                                           \
    X(SHUFFLE, "shuffle", -1, 0, 0)                                                                                  \
    /* combines runs of adjacent lanes by the Op `value`, in any order */                                            \
    X(REDUCE, "reduce", 1, 0, 0)                                                                                     \
    X(LOAD, "load", 2, 0, 0)                         /* (pointer SYMBOL, i32 or i64 index in elements) */            \
    X(ADDRESS, "address", 2, 0, 0)                   /* (pointer SYMBOL, scalar index in elements) */

#define STATEMENT_OPS(X)                                                                                             \
    X(BLOCK, "block", -1, STATEMENT, 0)                                                                              \
    X(LET, "let", 2, STATEMENT, 0)                   /* (SYMBOL, value), for the rest of the enclosing statement */  \
    /* (COUNTER, body); `info` is the counter's Loop. It may run no times. */                                        \
    X(FOR, "for", 2, STATEMENT, 0)                                                                                   \
    X(IF, "if", 3, STATEMENT, 0)                     /* (scalar condition, then, else); `value` is a Branch */       \
    X(STORE, "store", 3, STATEMENT, 0)               /* (pointer SYMBOL, index, value); `value` is a StoreMode */    \
    /* (pointer SYMBOL, scalar index, SYMBOL for the old value, new value) */                                        \
    X(ATOMIC, "atomic", 4, STATEMENT, 0)                                                                             \
    /* (pointer SYMBOL, elements, body); a back end sees a constant count */                                         \
    X(ALLOCATE, "allocate", 3, STATEMENT, 0)                                                                         \
    X(PREFETCH, "prefetch", 1, STATEMENT, 0)         /* (ADDRESS), which may be out of bounds */                     \
    X(FORK, "fork", 2, STATEMENT | EXPANDED, 0)      /* runs two statements side by side */                          \
    X(TASK, "task", 1, STATEMENT | EXPANDED, 0)      /* a statement worth compiling apart; `info` is its name */     \
    X(CHECK, "check", 1, STATEMENT, 0)               /* (i32 status): the Function returns it unless it is 0 */

#define OPS(X)                                                                                                       \
    LEAF_OPS(X) ARITHMETIC_OPS(X) INTEGER_OPS(X) FLOAT_OPS(X) CALL_OPS(X) VECTOR_OPS(X) STATEMENT_OPS(X) GPU_OPS(X)

typedef enum Op {
#define X(name, ...) OP_##name,
    OPS(X)
#undef X
    OP_COUNT
} Op;
/* clang-format on */

typedef struct OpInfo {
    const char *spelling;
    int operands, properties;
    double cycles;
} OpInfo;

extern const OpInfo op_info[OP_COUNT];

static inline bool op_is(Op op, int property)
{
    return (op_info[op].properties & property) == property;
}

#endif
