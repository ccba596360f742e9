/* Every operation of the IR, declared once: X(NAME, spelling, operands or -1, properties).
 *
 * Operands have the result's type and lanes unless a comment says otherwise. All integer arithmetic wraps, and every
 * operation gives a value for any operands, so all but those that read memory may be computed early or needlessly.
 * docs/language.md defines those that the language has. */
#ifndef WEFT_IR_OPS_H
#define WEFT_IR_OPS_H

enum {
    COMMUTES = 1, /* on integers */
    SOURCE = 2,   /* only in definitions: lowering spells it out as it reads them */
    EXPANDED = 4, /* a pass replaces it, so no back end sees it */
    STATEMENT = 8
};

/* clang-format off */
#define LEAF_OPS(X)                                                                                                  \
    X(CONST, "const", 0, 0)          /* `value`, or `real` for a float; the same in every lane */                    \
    X(STRING, "string", 0, 0)        /* a pointer to `info`, which is a C string */                                  \
    X(SYMBOL, "symbol", 0, 0)        /* `info` is a Symbol */                                                        \
    X(COUNTER, "counter", 2, 0)      /* a loop's variable (first, last); `info` is a Loop */                         \
    X(VAR, "var", 0, SOURCE)         /* i32; `info` is a wf_var */                                                   \
    X(PARAM, "param", 0, SOURCE)     /* `info` is a wf_param */                                                      \
    X(DIM_MIN, "min", 0, SOURCE)     /* i32, of dimension `value` of the input or output `info` */                   \
    X(DIM_EXTENT, "extent", 0, SOURCE)                                                                               \
    X(DIM_STRIDE, "stride", 0, SOURCE) /* i64 */                                                                     \
    X(LANES, "lanes", 0, SOURCE)     /* i32; `value` is a wf_type */                                                 \
    X(INACTIVE, "inactive", 0, SOURCE) /* as a field's new value, it deactivates the cell */                         \
    X(UNDEF, "undef", 0, EXPANDED)

#define ARITHMETIC_OPS(X)                                                                                            \
    X(ADD, "+", 2, COMMUTES)                                                                                         \
    X(SUB, "-", 2, 0)                                                                                                \
    X(MUL, "*", 2, COMMUTES)                                                                                         \
    X(DIV, "/", 2, 0)                /* Euclidean on integers, which reach a back end only as QUOTIENT */            \
    X(MOD, "%", 2, EXPANDED)         /* on floats, a - b * floor(a / b) */                                           \
    X(NEG, "-", 1, 0)                /* only floats reach a back end */                                              \
    X(MIN, "min", 2, COMMUTES)       /* a < b ? a : b, with NaNs too */                                              \
    X(MAX, "max", 2, COMMUTES)       /* a > b ? a : b */                                                             \
    X(EQ, "==", 2, COMMUTES)         /* comparisons give bool */                                                     \
    X(NE, "!=", 2, COMMUTES)                                                                                         \
    X(LT, "<", 2, 0)                                                                                                 \
    X(LE, "<=", 2, 0)                                                                                                \
    X(GT, ">", 2, SOURCE)                                                                                            \
    X(GE, ">=", 2, SOURCE)                                                                                           \
    X(AND, "&", 2, COMMUTES)         /* on integers and on bool, like the next three */                              \
    X(OR, "|", 2, COMMUTES)                                                                                          \
    X(XOR, "^", 2, COMMUTES)                                                                                         \
    X(NOT, "~", 1, 0)                                                                                                \
    X(SHIFT_LEFT, "<<", 2, SOURCE)   /* by a count of any integer type, which may be negative */                     \
    X(SHIFT_RIGHT, ">>", 2, SOURCE)                                                                                  \
    X(SHL, "shl", 2, 0)              /* by the count modulo the width */                                             \
    X(SHR, "shr", 2, 0)                                                                                              \
    X(SELECT, "select", 3, 0)        /* (bool, then, else); the condition may be a scalar */                         \
    X(MUX, "mux", -1, SOURCE)        /* (integer, values...); an index out of range gives the last */                \
    X(CLAMP, "clamp", 3, SOURCE)     /* max(min(a, high), low) of (a, low, high) */                                  \
    X(LERP, "lerp", 3, SOURCE)       /* the weight is a float or unsigned */                                         \
    X(CAST, "cast", 1, 0)            /* a float out of an integer's range gives some value */                        \
    X(SATURATE, "saturate", 1, 0)    /* a saturating cast to an integer; NaN gives 0 */                              \
    X(REINTERPRET, "reinterpret", 1, 0)                                                                              \
    X(ABS, "abs", 1, 0)              /* unsigned for integers, like the next */                                      \
    X(ABSD, "absd", 2, COMMUTES)                                                                                     \
    X(LIKELY, "likely", 1, EXPANDED) /* past the definitions, only around a condition that is usually true */

#define INTEGER_OPS(X)                                                                                               \
    X(QUOTIENT, "quotient", 2, 0)    /* C's division; lowering sees to it that it cannot trap */                     \
    X(DIV_ROUND_TO_ZERO, "div_round_to_zero", 2, EXPANDED)                                                           \
    X(MOD_ROUND_TO_ZERO, "mod_round_to_zero", 2, EXPANDED)                                                           \
    X(POPCOUNT, "popcount", 1, 0)                                                                                    \
    X(LEADING_ZEROS, "count_leading_zeros", 1, 0)                                                                    \
    X(TRAILING_ZEROS, "count_trailing_zeros", 1, 0)                                                                  \
    X(WIDENING_ADD, "widening_add", 2, SOURCE) /* these three widen each operand to the result's type */             \
    X(WIDENING_SUB, "widening_sub", 2, SOURCE)                                                                       \
    X(WIDENING_MUL, "widening_mul", 2, SOURCE)                                                                       \
    X(SATURATING_ADD, "saturating_add", 2, COMMUTES)                                                                 \
    X(SATURATING_SUB, "saturating_sub", 2, 0)                                                                        \
    X(HALVING_ADD, "halving_add", 2, COMMUTES)                                                                       \
    X(ROUNDING_HALVING_ADD, "rounding_halving_add", 2, COMMUTES)                                                     \
    X(ROUNDING_SHIFT_RIGHT, "rounding_shift_right", 2, 0)         /* the count is of any integer type */             \
    X(MUL_SHIFT_RIGHT, "mul_shift_right", 3, 0)                   /* saturates; the count is unsigned */             \
    X(ROUNDING_MUL_SHIFT_RIGHT, "rounding_mul_shift_right", 3, 0)

#define FLOAT_OPS(X)                                                                                                 \
    X(FMA, "fma", 3, 0)              /* a * b + c, with one rounding if the target has it and else two */            \
    X(FLOOR, "floor", 1, 0)                                                                                          \
    X(CEIL, "ceil", 1, 0)                                                                                            \
    X(ROUND, "round", 1, 0)                                                                                          \
    X(TRUNC, "trunc", 1, 0)                                                                                          \
    X(SQRT, "sqrt", 1, 0)                                                                                            \
    X(IS_NAN, "is_nan", 1, SOURCE)                                                                                   \
    X(IS_INF, "is_inf", 1, SOURCE)                                                                                   \
    X(POWI, "pow", 1, SOURCE)        /* of any type, to the whole power `value` */                                   \
    X(EXP, "exp", 1, EXPANDED)                                                                                       \
    X(LOG, "log", 1, EXPANDED)                                                                                       \
    X(POW, "pow", 2, EXPANDED)                                                                                       \
    X(SIN, "sin", 1, EXPANDED)                                                                                       \
    X(COS, "cos", 1, EXPANDED)                                                                                       \
    X(TAN, "tan", 1, EXPANDED)                                                                                       \
    X(ASIN, "asin", 1, EXPANDED)                                                                                     \
    X(ACOS, "acos", 1, EXPANDED)                                                                                     \
    X(ATAN, "atan", 1, EXPANDED)                                                                                     \
    X(ATAN2, "atan2", 2, EXPANDED)                                                                                   \
    X(SINH, "sinh", 1, EXPANDED)                                                                                     \
    X(COSH, "cosh", 1, EXPANDED)                                                                                     \
    X(TANH, "tanh", 1, EXPANDED)                                                                                     \
    X(ERF, "erf", 1, EXPANDED)                                                                                       \
    X(HYPOT, "hypot", 2, EXPANDED)                                                                                   \
    X(FAST_EXP, "fast_exp", 1, EXPANDED)                                                                             \
    X(FAST_LOG, "fast_log", 1, EXPANDED)                                                                             \
    X(FAST_POW, "fast_pow", 2, EXPANDED)                                                                             \
    X(FAST_INVERSE_SQRT, "fast_inverse_sqrt", 1, 0)

#define CALL_OPS(X)                                                                                                  \
    X(CALL, "call", -1, EXPANDED)    /* element `value` of the wf_func `info`, at i32 coordinates */                 \
    X(C_CALL, "c_call", -1, 0)       /* `info` is a CFunction, called once for each lane */                          \
    X(SLOW_PATH, "slow_path", 3, 0)  /* (rare bool, argument, otherwise): where it holds, the Formula `info` */      \
    X(PRINT, "print", -1, SOURCE)    /* (result, further values and STRINGs...) */                                   \
    X(REQUIRE, "require", -1, SOURCE) /* (condition, result, further values...); `info` is a wf_site */              \
    X(WRITE, "write", 3, SOURCE)     /* (CALL of an input, value, condition) as a predicate: see WriteFlag */        \
    X(SUM, "sum", -1, EXPANDED)      /* an index in linear form: see ir/linear.h */                                  \
    X(EXTERN_BOUND, "extern_bound", -1, EXPANDED) /* an extern stage's answer to a bounds query */                   \
    X(RUNTIME, "runtime", -1, 0)     /* calls the function of runtime/abi.h named `info`, with the run first */      \
    X(SLOT, "slot", 0, 0)            /* the running Function's slot `value` */                                       \
    X(SLOTS, "slots", -1, 0)         /* a pointer to the scalar operands as slots, until its statement ends */       \
    X(FUNCTION, "function", 0, 0)    /* a pointer to the Function `info` */                                         \
    X(EXTERN_STAGE, "extern_stage", 0, 0) /* a pointer to the wf_rt_extern `info` */

#define GPU_OPS(X)                                                                                                   \
    X(DEVICE_CODE, "device_code", 0, 0) /* on the host: a pointer to the Module's `device_code` */                   \
    X(BLOCK_ID, "block_id", 0, 0)    /* i32, along axis `value`, like the next */                                    \
    X(THREAD_ID, "thread_id", 0, 0)                                                                                  \
    X(SHARED, "shared", 1, 0)        /* a pointer that many bytes into the block's shared memory */                  \
    X(WARP_READ, "warp_read", 2, 0)  /* CUDA only: (scalar, i32 lane), as that lane of the whole warp has it */      \
    X(KERNEL, "kernel", -1, STATEMENT | EXPANDED) /* (body, sizes...); `info` is a Loop with its Func and depth */  \
    X(BARRIER, "barrier", 0, STATEMENT) /* for all of a block's threads; it orders the Fence flags in `value` */

#define VECTOR_OPS(X)                                                                                                \
    X(BROADCAST, "broadcast", 1, 0)  /* of a scalar */                                                               \
    X(RAMP, "ramp", 2, 0)            /* (first, step), both scalars */                                               \
    X(SHUFFLE, "shuffle", -1, 0)     /* picks from the operands' lanes laid end to end; see node_shuffle */          \
    X(REDUCE, "reduce", 1, 0)        /* combines runs of adjacent lanes by the Op `value`, in any order */           \
    X(LOAD, "load", 2, 0)            /* (pointer SYMBOL, i32 or i64 index in elements) */                            \
    X(ADDRESS, "address", 2, 0)      /* (pointer SYMBOL, scalar index in elements) */

#define STATEMENT_OPS(X)                                                                                             \
    X(BLOCK, "block", -1, STATEMENT)                                                                                 \
    X(LET, "let", 2, STATEMENT)      /* (SYMBOL, value), for the rest of the enclosing statement */                  \
    X(FOR, "for", 2, STATEMENT)      /* (COUNTER, body); `info` is the counter's Loop. It may run no times. */       \
    X(IF, "if", 3, STATEMENT)        /* (scalar condition, then, else); `value` is a Branch */                       \
    X(STORE, "store", 3, STATEMENT)  /* (pointer SYMBOL, index, value); `value` is a StoreMode */                    \
    X(ATOMIC, "atomic", 4, STATEMENT) /* (pointer SYMBOL, scalar index, SYMBOL for the old value, new value) */      \
    X(ALLOCATE, "allocate", 3, STATEMENT) /* (pointer SYMBOL, elements, body); a back end sees a constant count */   \
    X(PREFETCH, "prefetch", 1, STATEMENT) /* (ADDRESS), which may be out of bounds */                                \
    X(FORK, "fork", 2, STATEMENT | EXPANDED) /* runs two statements side by side */                                  \
    X(TASK, "task", 1, STATEMENT | EXPANDED) /* a statement worth compiling apart; `info` is its name */             \
    X(CHECK, "check", 1, STATEMENT)  /* (i32 status): the Function returns it unless it is 0 */

#define OPS(X)                                                                                                       \
    LEAF_OPS(X) ARITHMETIC_OPS(X) INTEGER_OPS(X) FLOAT_OPS(X) CALL_OPS(X) VECTOR_OPS(X) STATEMENT_OPS(X) GPU_OPS(X)

typedef enum Op {
#define X(name, spelling, operands, properties) OP_##name,
    OPS(X)
#undef X
    OP_COUNT
} Op;
/* clang-format on */

typedef struct OpInfo {
    const char *spelling;
    int operands, properties;
} OpInfo;

extern const OpInfo op_info[OP_COUNT];

#endif
