/* Operands, and the one function that lies under the macros of expr.h, func.h and schedule.h.
 *
 * C++ and other languages' bindings call that function themselves:
 *
 *     wf_expr operands[] = {wf_expr_var(x), wf_expr_int(1)};
 *     wf_expr next = wf_apply(WF_HERE, "add", operands, 2); */
#ifndef WEFT_OPERAND_H
#define WEFT_OPERAND_H

#include <weft/context.h>

/* An expression, or anything else that can be an operand. Copy it freely; its members are private. It lasts as long as
 * its context. One made of numbers and wf_lanes alone has no context, and serves in any. */
typedef struct wf_expr {
    wf_context *context_;
    int32_t kind_, detail_;
    union {
        int64_t integer_;
        double real_;
        const void *pointer_;
    } as_;
} wf_expr;

/* Does what the macro wf_NAME does, with the operands in the same order. */
WF_API wf_expr wf_apply(wf_site site, const char *name, const wf_expr *operands, int count);

/* Stands for all of the array's items in a list of operands, as in wf_add(wf_spread(terms, count)). It refers to the
 * array, so pass it on at once. */
WF_API wf_expr wf_spread(const wf_expr *items, int count);

/* Literals, which take their type from the operand beside them. */
WF_API wf_expr wf_expr_int(int64_t value);
WF_API wf_expr wf_expr_uint(uint64_t value);
WF_API wf_expr wf_expr_float(double value);

/* Each of the others as an operand. A string is referred to, not copied, until it is passed on. */
WF_API wf_expr wf_expr_bool(bool value);
WF_API wf_expr wf_expr_string(const char *string);
WF_API wf_expr wf_expr_type(wf_type type);
WF_API wf_expr wf_expr_word(const char *word); /* such as "round_up" */
WF_API wf_expr wf_expr_context(wf_context *context);
WF_API wf_expr wf_expr_var(const wf_var *var);
WF_API wf_expr wf_expr_rdom(const wf_rdom *rdom);
WF_API wf_expr wf_expr_param(const wf_param *param);
WF_API wf_expr wf_expr_func(const wf_func *func);
WF_API wf_expr wf_expr_stage(const wf_stage *stage);
WF_API wf_expr wf_expr_function(const wf_function *function);
WF_API wf_expr wf_expr_copy(wf_expr expr);

/* What an operand is or belongs to, or null if it is something else. */
WF_API wf_context *wf_expr_as_context(wf_expr expr);
WF_API wf_func *wf_expr_as_func(wf_expr expr);
WF_API wf_stage *wf_expr_as_stage(wf_expr expr);

/* The context of a Var, a Func or any other operand, for helper functions. */
#define wf_context_of(operand) wf_expr_as_context(WF_LIFT(operand))

/* Any operand as a wf_expr. It names the operand once, so nested macros expand to text of linear size. */
#define WF_LIFT(operand) WF_LIFT_AS_(WF_JOIN_(wf_operand_, __COUNTER__, _), operand)

/* wf_apply with up to 32 operands of any kind. wf_spread passes more. */
#define WF_APPLY(name, ...) wf_apply(WF_HERE, name, WF_OPERANDS_(__VA_ARGS__))

/* The rest is private. */

/* clang-format off */
#define WF_LIFT_AS_(name, operand)                                                                              \
    __extension__({                                                                                             \
        __auto_type name = (operand);                                                                           \
        _Generic(name,                                                                                          \
            wf_expr: wf_expr_copy, bool: wf_expr_bool, float: wf_expr_float, double: wf_expr_float,             \
            char: wf_expr_int, signed char: wf_expr_int, short: wf_expr_int, int: wf_expr_int,                  \
            long: wf_expr_int, long long: wf_expr_int, unsigned char: wf_expr_uint,                             \
            unsigned short: wf_expr_uint, unsigned: wf_expr_uint, unsigned long: wf_expr_uint,                  \
            unsigned long long: wf_expr_uint, char *: wf_expr_string, const char *: wf_expr_string,             \
            wf_context *: wf_expr_context, wf_var *: wf_expr_var, const wf_var *: wf_expr_var,                  \
            wf_rdom *: wf_expr_rdom, const wf_rdom *: wf_expr_rdom, wf_param *: wf_expr_param,                  \
            const wf_param *: wf_expr_param, wf_func *: wf_expr_func, const wf_func *: wf_expr_func,            \
            wf_stage *: wf_expr_stage, wf_function *: wf_expr_function)(name);                                  \
    })

#define WF_JOIN_(a, b, c) WF_PASTE_(a, b, c)
#define WF_PASTE_(a, b, c) a##b##c
#define WF_OPERANDS_(...) WF_COUNTED_(WF_COUNT_(__VA_ARGS__), __VA_ARGS__)
#define WF_COUNTED_(count, ...) (const wf_expr[]){WF_PASTE_(WF_LIFT_, count, _)(__VA_ARGS__)}, count
#define WF_COUNT_(...) WF_33RD_(__VA_ARGS__, 32, 31, 30, 29, 28, 27, 26, 25, 24, 23, 22, 21, 20, 19, 18, 17, 16, \
                                15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0)
#define WF_33RD_(a1, a2, a3, a4, a5, a6, a7, a8, a9, a10, a11, a12, a13, a14, a15, a16, a17, a18, a19, a20, \
                 a21, a22, a23, a24, a25, a26, a27, a28, a29, a30, a31, a32, count, ...) count
/* clang-format on */

#define WF_LIFT_1_(a) WF_LIFT(a)
#define WF_LIFT_2_(a, ...) WF_LIFT(a), WF_LIFT_1_(__VA_ARGS__)
#define WF_LIFT_3_(a, ...) WF_LIFT(a), WF_LIFT_2_(__VA_ARGS__)
#define WF_LIFT_4_(a, ...) WF_LIFT(a), WF_LIFT_3_(__VA_ARGS__)
#define WF_LIFT_5_(a, ...) WF_LIFT(a), WF_LIFT_4_(__VA_ARGS__)
#define WF_LIFT_6_(a, ...) WF_LIFT(a), WF_LIFT_5_(__VA_ARGS__)
#define WF_LIFT_7_(a, ...) WF_LIFT(a), WF_LIFT_6_(__VA_ARGS__)
#define WF_LIFT_8_(a, ...) WF_LIFT(a), WF_LIFT_7_(__VA_ARGS__)
#define WF_LIFT_9_(a, ...) WF_LIFT(a), WF_LIFT_8_(__VA_ARGS__)
#define WF_LIFT_10_(a, ...) WF_LIFT(a), WF_LIFT_9_(__VA_ARGS__)
#define WF_LIFT_11_(a, ...) WF_LIFT(a), WF_LIFT_10_(__VA_ARGS__)
#define WF_LIFT_12_(a, ...) WF_LIFT(a), WF_LIFT_11_(__VA_ARGS__)
#define WF_LIFT_13_(a, ...) WF_LIFT(a), WF_LIFT_12_(__VA_ARGS__)
#define WF_LIFT_14_(a, ...) WF_LIFT(a), WF_LIFT_13_(__VA_ARGS__)
#define WF_LIFT_15_(a, ...) WF_LIFT(a), WF_LIFT_14_(__VA_ARGS__)
#define WF_LIFT_16_(a, ...) WF_LIFT(a), WF_LIFT_15_(__VA_ARGS__)
#define WF_LIFT_17_(a, ...) WF_LIFT(a), WF_LIFT_16_(__VA_ARGS__)
#define WF_LIFT_18_(a, ...) WF_LIFT(a), WF_LIFT_17_(__VA_ARGS__)
#define WF_LIFT_19_(a, ...) WF_LIFT(a), WF_LIFT_18_(__VA_ARGS__)
#define WF_LIFT_20_(a, ...) WF_LIFT(a), WF_LIFT_19_(__VA_ARGS__)
#define WF_LIFT_21_(a, ...) WF_LIFT(a), WF_LIFT_20_(__VA_ARGS__)
#define WF_LIFT_22_(a, ...) WF_LIFT(a), WF_LIFT_21_(__VA_ARGS__)
#define WF_LIFT_23_(a, ...) WF_LIFT(a), WF_LIFT_22_(__VA_ARGS__)
#define WF_LIFT_24_(a, ...) WF_LIFT(a), WF_LIFT_23_(__VA_ARGS__)
#define WF_LIFT_25_(a, ...) WF_LIFT(a), WF_LIFT_24_(__VA_ARGS__)
#define WF_LIFT_26_(a, ...) WF_LIFT(a), WF_LIFT_25_(__VA_ARGS__)
#define WF_LIFT_27_(a, ...) WF_LIFT(a), WF_LIFT_26_(__VA_ARGS__)
#define WF_LIFT_28_(a, ...) WF_LIFT(a), WF_LIFT_27_(__VA_ARGS__)
#define WF_LIFT_29_(a, ...) WF_LIFT(a), WF_LIFT_28_(__VA_ARGS__)
#define WF_LIFT_30_(a, ...) WF_LIFT(a), WF_LIFT_29_(__VA_ARGS__)
#define WF_LIFT_31_(a, ...) WF_LIFT(a), WF_LIFT_30_(__VA_ARGS__)
#define WF_LIFT_32_(a, ...) WF_LIFT(a), WF_LIFT_31_(__VA_ARGS__)

#endif
