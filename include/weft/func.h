/* Funcs and what they are defined with: Vars, inputs, Params, reduction domains and the user's own C functions.
 *
 * A name is a C identifier of up to 127 characters, and C and text share all names. */
#ifndef WEFT_FUNC_H
#define WEFT_FUNC_H

#include <stdarg.h>
#include <weft/expr.h>
#include <weft/extern.h>

/* The Var of that name, which is new unless there is one. With a null name it is always new. */
#define wf_var_new(context, name) wf_var_new_at(WF_HERE, context, name)
WF_API wf_var *wf_var_new_at(wf_site site, wf_context *context, const char *name);

/* A new Func that has no definition yet. A name that is taken gets a number, so a helper function can use the same name
 * each time. wf_func_newf formats the name as printf does. */
#define wf_func_new(context, name) wf_func_new_at(WF_HERE, context, name)
#define wf_func_newf(context, ...) wf_func_newf_at(WF_HERE, context, __VA_ARGS__)
WF_API wf_func *wf_func_new_at(wf_site site, wf_context *context, const char *name);
WF_API wf_func *wf_func_newf_at(wf_site site, wf_context *context, const char *format, ...) WF_PRINTF(3, 4);

/* wf_input_new(context, name, type, vars...): an image that each run supplies. The Vars name its dimensions. */
#define wf_input_new(context, name, ...) WF_INPUT_NEW_(context, name, __VA_ARGS__, NULL)
#define WF_INPUT_NEW_(context, name, type, ...) \
    wf_input_new_array(WF_HERE, context, name, type, WF_ARRAY_(wf_var *, __VA_ARGS__), WF_COUNT_(__VA_ARGS__) - 1)
WF_API wf_func *wf_input_new_array(wf_site site, wf_context *context, const char *name, wf_type type,
                                   wf_var *const *vars, int count);

/* A scalar that each run supplies, unless it has been given a constant as its default. */
#define wf_param_new(context, name, type) wf_param_new_at(WF_HERE, context, name, type)
WF_API wf_param *wf_param_new_at(wf_site site, wf_context *context, const char *name, wf_type type);

/* A reduction domain, from a min and an extent for each dimension, innermost first, or over all of an input. A name
 * that is taken gets a number. */
#define wf_rdom_new(context, name, ...) wf_rdom_new_array(WF_HERE, context, name, WF_OPERANDS_(__VA_ARGS__))
WF_API wf_rdom *wf_rdom_new_array(wf_site site, wf_context *context, const char *name, const wf_expr *ends, int count);

/* What C or text declared under that name. If there is none, that is the context's error. wf_find gives anything that
 * has a name, such as a `let`, as an operand. */
#define wf_find(context, name) wf_find_at(WF_HERE, context, name)
#define wf_func_find(context, name) wf_func_find_at(WF_HERE, context, name)
#define wf_var_find(context, name) wf_var_find_at(WF_HERE, context, name)
#define wf_param_find(context, name) wf_param_find_at(WF_HERE, context, name)
#define wf_rdom_find(context, name) wf_rdom_find_at(WF_HERE, context, name)
WF_API wf_expr wf_find_at(wf_site site, wf_context *context, const char *name);
WF_API wf_func *wf_func_find_at(wf_site site, wf_context *context, const char *name);
WF_API wf_var *wf_var_find_at(wf_site site, wf_context *context, const char *name);
WF_API wf_param *wf_param_find_at(wf_site site, wf_context *context, const char *name);
WF_API wf_rdom *wf_rdom_find_at(wf_site site, wf_context *context, const char *name);

/* A Func's name, and its Var in that dimension; null if there is none. */
WF_API const char *wf_func_name(const wf_func *func);
WF_API wf_var *wf_func_var(const wf_func *func, int dimension);

/* Its number of dimensions, the number of elements in its tuple, and the type of one; 0 until it is defined. */
WF_API int wf_func_rank(const wf_func *func);
WF_API int wf_func_tuple_size(const wf_func *func);
WF_API wf_type wf_func_type(const wf_func *func, int element);

/* wf_function_new(context, name, address, result type, argument types...) declares a C function of scalars other than
 * f16. Several threads may call it at once, at any points and any number of times. */
#define wf_function_new(context, name, address, ...)                                                          \
    wf_function_new_array(WF_HERE, context, name, (void (*)(void))(address), WF_ARRAY_(wf_type, __VA_ARGS__), \
                          WF_COUNT_(__VA_ARGS__))
WF_API wf_function *wf_function_new_array(wf_site site, wf_context *context, const char *name, void (*address)(void),
                                          const wf_type *types, int count);

/* wf_extern_new(context, name, callbacks, types...) declares an extern stage that gives a value or a tuple of those
 * types. Its call, on Funcs and scalars, must be all of a Func's only definition:
 *
 *     wf_define(wf_at(sorted, x, y), wf_call(sort_rows, src, wf_width(src))); */
#define wf_extern_new(context, name, ...) wf_extern_new_list_(WF_HERE, context, name, __VA_ARGS__, -1)
WF_API wf_function *wf_extern_new_array(wf_site site, wf_context *context, const char *name, const wf_extern *callbacks,
                                        const wf_type *types, int count);

/* The macros below define a Func as in wf_define(wf_at(f, x, y), value). A shape is that of the buffer that a run gives
 * for an input or an output, and a promise about it gives the Func back. A boundary condition gives a new Func with its
 * source's Vars. Its bounds are a min and an extent for each of the first dimensions, and an input needs none. */

/* Written by scripts/write_builtins.py: funcs definitions rdoms shapes boundaries */

/* (func, [coordinate...]): the Func's value there, or the place of a definition. */
#define wf_at(...) WF_APPLY("at", __VA_ARGS__)

/* The Func at its own Vars, but for that one coordinate. */
#define wf_at_along(func, dimension, coordinate) WF_APPLY("at_along", func, dimension, coordinate)

/* Stands for all of a defined Func's Vars in a list of operands, for helpers that take any rank. */
#define wf_func_vars(func) WF_APPLY("func_vars", func)

/* (func...): adds Funcs to the outputs that are compiled when none are named. */
#define wf_output(...) WF_APPLY("output", __VA_ARGS__)

/* Gives an expression a name that text can use. */
#define wf_let(context, name, value) WF_APPLY("let", context, name, value)

/* Gives a Param a constant, for the runs that do not supply it. */
#define wf_param_set_default(param, value) WF_APPLY("param_set_default", param, value)

/* (function, [argument...]): calls a C function or an extern stage, which text calls by its name. */
#define wf_call(...) WF_APPLY("call", __VA_ARGS__)

/* Defines a Func at a place; its first definition is pure, and later ones are updates. */
#define wf_define(place, value) WF_APPLY("define", place, value)

/* An update, which first defines an undefined Func as 0. */
#define wf_define_add(place, value) WF_APPLY("define_add", place, value)
#define wf_define_sub(place, value) WF_APPLY("define_sub", place, value)

/* An update, which first defines an undefined Func as 1. */
#define wf_define_mul(place, value) WF_APPLY("define_mul", place, value)
#define wf_define_div(place, value) WF_APPLY("define_div", place, value)

/* One of an RDom's first four dimensions, as an operand or a loop. */
#define wf_x(rdom) WF_APPLY("x", rdom)
#define wf_y(rdom) WF_APPLY("y", rdom)
#define wf_z(rdom) WF_APPLY("z", rdom)
#define wf_w(rdom) WF_APPLY("w", rdom)

/* The loop over blocks, of an RDom over a field's (docs/fields.md) active cells. */
#define wf_block(rdom) WF_APPLY("block", rdom)

/* Restricts the domain, for the definitions that follow. */
#define wf_where(rdom, condition) WF_APPLY("where", rdom, condition)

/* The extent of dimension 0, 1 or 2. */
#define wf_width(func) WF_APPLY("width", func)
#define wf_height(func) WF_APPLY("height", func)
#define wf_channels(func) WF_APPLY("channels", func)

/* A measure of one dimension; a stride is `i64`, and the rest are `i32`. */
#define wf_dim_min(func, dimension) WF_APPLY("dim_min", func, dimension)
#define wf_dim_extent(func, dimension) WF_APPLY("dim_extent", func, dimension)
#define wf_dim_stride(func, dimension) WF_APPLY("dim_stride", func, dimension)
#define wf_dim_max(func, dimension) WF_APPLY("dim_max", func, dimension)

/* A promise about the buffer, which each run checks. */
#define wf_dim_set_min(func, dimension, min) WF_DIRECT_("dim_set_min", func, dimension, min)
#define wf_dim_set_extent(func, dimension, extent) WF_DIRECT_("dim_set_extent", func, dimension, extent)
#define wf_dim_set_stride(func, dimension, stride) WF_DIRECT_("dim_set_stride", func, dimension, stride)
#define wf_dim_set_bounds(func, dimension, min, extent) WF_DIRECT_("dim_set_bounds", func, dimension, min, extent)

/* (func, [bounds...]): extends `1 2 3` to `1 1` `1 2 3` `3 3`. */
#define wf_repeat_edge(...) wf_expr_as_func(WF_APPLY("repeat_edge", __VA_ARGS__))

/* (func, [bounds...]): extends `1 2 3` to `2 3` `1 2 3` `1 2`. */
#define wf_repeat_image(...) wf_expr_as_func(WF_APPLY("repeat_image", __VA_ARGS__))

/* (func, [bounds...]): extends `1 2 3` to `2 1` `1 2 3` `3 2`. */
#define wf_mirror_image(...) wf_expr_as_func(WF_APPLY("mirror_image", __VA_ARGS__))

/* (func, [bounds...]): extends `1 2 3` to `3 2` `1 2 3` `2 1`. */
#define wf_mirror_interior(...) wf_expr_as_func(WF_APPLY("mirror_interior", __VA_ARGS__))

/* (func, value, [bounds...]): has that value outside. */
#define wf_constant_exterior(...) wf_expr_as_func(WF_APPLY("constant_exterior", __VA_ARGS__))

/* End of what the script writes. */

/* The rest is private. */

/* A function, because the preprocessor would cut a compound literal of callbacks at its commas. The types end in -1. */
static inline wf_function *wf_extern_new_list_(wf_site site, wf_context *context, const char *name,
                                               const wf_extern *callbacks, ...)
{
    enum { WF_TOO_MANY_ = 33 };
    wf_type types[WF_TOO_MANY_] = {WF_BOOL};
    int count = 0;
    va_list list;
    va_start(list, callbacks);
    for (int type = va_arg(list, int); type != -1 && count < WF_TOO_MANY_; type = va_arg(list, int))
        types[count++] = (wf_type)type;
    va_end(list);
    return wf_extern_new_array(site, context, name, callbacks, types, count);
}

#endif
