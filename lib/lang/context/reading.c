#include "lang/context.h"

wf_func *reading_new(wf_func *func, wf_site site)
{
    wf_context *context = func->context;
    if (!context->has_state || !func->definitions.count)
        return func;
    Reading *reading = NEW(arena_of(context), Reading);
    *reading = (Reading){*func, context->history.count};
    reading->func.site = site;
    reading->func.making = MADE_BY_READING;
    reading->func.origin = func;
    return &reading->func;
}

static const Node *call_real_func(Rewriter *rewriter, const Node *node)
{
    node = node->flags & HAS_CALL ? rewrite_kids(rewriter, node) : node;
    return node->op == OP_CALL ? func_call(real_func(func_of(node)), (int)node->value, node->kids) : node;
}

Rewriter without_readings(Ir *ir)
{
    return (Rewriter){.ir = ir, .rule = call_real_func, .verbatim = true};
}
