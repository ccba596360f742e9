/* Operands, and the one function that lies under the macros of expr.h, func.h and schedule.h.
 *
 * Other languages' bindings call that function themselves:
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
#ifdef __cplusplus
#define WF_AUTO_ auto
#define WF_LIFT_AS_(name, operand) wf_lift_(operand)
extern "C++" {
inline wf_expr wf_lift_(wf_expr expr) { return expr; }
inline wf_expr wf_lift_(bool value) { return wf_expr_bool(value); }
inline wf_expr wf_lift_(double value) { return wf_expr_float(value); }
inline wf_expr wf_lift_(int value) { return wf_expr_int(value); }
inline wf_expr wf_lift_(long value) { return wf_expr_int(value); }
inline wf_expr wf_lift_(long long value) { return wf_expr_int(value); }
inline wf_expr wf_lift_(unsigned value) { return wf_expr_uint(value); }
inline wf_expr wf_lift_(unsigned long value) { return wf_expr_uint(value); }
inline wf_expr wf_lift_(unsigned long long value) { return wf_expr_uint(value); }
inline wf_expr wf_lift_(const char *string) { return wf_expr_string(string); }
inline wf_expr wf_lift_(wf_context *context) { return wf_expr_context(context); }
inline wf_expr wf_lift_(const wf_var *var) { return wf_expr_var(var); }
inline wf_expr wf_lift_(const wf_rdom *rdom) { return wf_expr_rdom(rdom); }
inline wf_expr wf_lift_(const wf_param *param) { return wf_expr_param(param); }
inline wf_expr wf_lift_(const wf_func *func) { return wf_expr_func(func); }
inline wf_expr wf_lift_(const wf_stage *stage) { return wf_expr_stage(stage); }
inline wf_expr wf_lift_(const wf_function *function) { return wf_expr_function(function); }
wf_expr wf_lift_(const void *) = delete; /* which would pass as a bool */
}
#else
#define WF_AUTO_ __auto_type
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
#endif

/* A directive is its first operand, in that operand's own type. */
#define WF_DIRECT_(name, subject, ...) WF_DIRECT_AS_(WF_JOIN_(wf_subject_, __COUNTER__, _), name, subject, __VA_ARGS__)
#define WF_DIRECT_ALONE_(name, subject) WF_DIRECT_(name, subject, wf_spread(NULL, 0))
#define WF_DIRECT_AS_(kept, name, subject, ...) \
    __extension__({                             \
        WF_AUTO_ kept = (subject);              \
        WF_APPLY(name, kept, __VA_ARGS__);      \
        kept;                                   \
    })

/* Calls function(leading..., options, outputs, count) with the list (options, outputs...). The preprocessor would cut a
 * compound literal at its commas, so an array takes that list apart, and a call that is never made checks its types. */
#define WF_WITH_OPTIONS_(function, leading, Options, ...)                                                            \
    __extension__({                                                                                                  \
        (void)sizeof(((int (*)(const Options *, wf_func *, wf_func *, wf_func *, ...))0)(__VA_ARGS__, NULL, NULL));  \
        const void *const wf_list_[] = {__VA_ARGS__};                                                                \
        function(WF_ALL_ leading, (const Options *)wf_list_[0], (wf_func *const *)(const void *)(wf_list_ + 1),      \
                 (int)(sizeof wf_list_ / sizeof *wf_list_) - 1);                                                     \
    })
#define WF_ALL_(...) __VA_ARGS__

#define WF_JOIN_(a, b, c) WF_PASTE_(a, b, c)
#define WF_PASTE_(a, b, c) a##b##c
#define WF_OPERANDS_(...) WF_COUNTED_(wf_expr, WF_LIFT, WF_COUNT_(__VA_ARGS__), __VA_ARGS__)
#define WF_OUTPUTS_(...) WF_ARRAY_(wf_func *, __VA_ARGS__), WF_LENGTH_(wf_func *, __VA_ARGS__)
#define WF_COUNTED_(T, lift, count, ...) WF_ARRAY_(T, WF_PASTE_(WF_EACH_, count, _)(lift, __VA_ARGS__)), count
#define WF_COUNT_(...) WF_33RD_(__VA_ARGS__, 32, 31, 30, 29, 28, 27, 26, 25, 24, 23, 22, 21, 20, 19, 18, 17, 16, \
                                15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0)
#define WF_33RD_(a1, a2, a3, a4, a5, a6, a7, a8, a9, a10, a11, a12, a13, a14, a15, a16, a17, a18, a19, a20, \
                 a21, a22, a23, a24, a25, a26, a27, a28, a29, a30, a31, a32, count, ...) count
/* clang-format on */

#define WF_EACH_1_(lift, a) lift(a)
#define WF_EACH_2_(lift, a, ...) lift(a), WF_EACH_1_(lift, __VA_ARGS__)
#define WF_EACH_3_(lift, a, ...) lift(a), WF_EACH_2_(lift, __VA_ARGS__)
#define WF_EACH_4_(lift, a, ...) lift(a), WF_EACH_3_(lift, __VA_ARGS__)
#define WF_EACH_5_(lift, a, ...) lift(a), WF_EACH_4_(lift, __VA_ARGS__)
#define WF_EACH_6_(lift, a, ...) lift(a), WF_EACH_5_(lift, __VA_ARGS__)
#define WF_EACH_7_(lift, a, ...) lift(a), WF_EACH_6_(lift, __VA_ARGS__)
#define WF_EACH_8_(lift, a, ...) lift(a), WF_EACH_7_(lift, __VA_ARGS__)
#define WF_EACH_9_(lift, a, ...) lift(a), WF_EACH_8_(lift, __VA_ARGS__)
#define WF_EACH_10_(lift, a, ...) lift(a), WF_EACH_9_(lift, __VA_ARGS__)
#define WF_EACH_11_(lift, a, ...) lift(a), WF_EACH_10_(lift, __VA_ARGS__)
#define WF_EACH_12_(lift, a, ...) lift(a), WF_EACH_11_(lift, __VA_ARGS__)
#define WF_EACH_13_(lift, a, ...) lift(a), WF_EACH_12_(lift, __VA_ARGS__)
#define WF_EACH_14_(lift, a, ...) lift(a), WF_EACH_13_(lift, __VA_ARGS__)
#define WF_EACH_15_(lift, a, ...) lift(a), WF_EACH_14_(lift, __VA_ARGS__)
#define WF_EACH_16_(lift, a, ...) lift(a), WF_EACH_15_(lift, __VA_ARGS__)
#define WF_EACH_17_(lift, a, ...) lift(a), WF_EACH_16_(lift, __VA_ARGS__)
#define WF_EACH_18_(lift, a, ...) lift(a), WF_EACH_17_(lift, __VA_ARGS__)
#define WF_EACH_19_(lift, a, ...) lift(a), WF_EACH_18_(lift, __VA_ARGS__)
#define WF_EACH_20_(lift, a, ...) lift(a), WF_EACH_19_(lift, __VA_ARGS__)
#define WF_EACH_21_(lift, a, ...) lift(a), WF_EACH_20_(lift, __VA_ARGS__)
#define WF_EACH_22_(lift, a, ...) lift(a), WF_EACH_21_(lift, __VA_ARGS__)
#define WF_EACH_23_(lift, a, ...) lift(a), WF_EACH_22_(lift, __VA_ARGS__)
#define WF_EACH_24_(lift, a, ...) lift(a), WF_EACH_23_(lift, __VA_ARGS__)
#define WF_EACH_25_(lift, a, ...) lift(a), WF_EACH_24_(lift, __VA_ARGS__)
#define WF_EACH_26_(lift, a, ...) lift(a), WF_EACH_25_(lift, __VA_ARGS__)
#define WF_EACH_27_(lift, a, ...) lift(a), WF_EACH_26_(lift, __VA_ARGS__)
#define WF_EACH_28_(lift, a, ...) lift(a), WF_EACH_27_(lift, __VA_ARGS__)
#define WF_EACH_29_(lift, a, ...) lift(a), WF_EACH_28_(lift, __VA_ARGS__)
#define WF_EACH_30_(lift, a, ...) lift(a), WF_EACH_29_(lift, __VA_ARGS__)
#define WF_EACH_31_(lift, a, ...) lift(a), WF_EACH_30_(lift, __VA_ARGS__)
#define WF_EACH_32_(lift, a, ...) lift(a), WF_EACH_31_(lift, __VA_ARGS__)

#endif
