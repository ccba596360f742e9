#include "lang/deferred.h"

#include "lang/handlers.h"
#include "lang/literal.h"

#include <pthread.h>
#include <string.h>

enum { MAX_DEFERRED_HEIGHT = 1000 };

typedef struct Deferred {
    const Builtin *builtin;
    wf_site site;
    const Value *operands;
    int count, height;
} Deferred;

/* No context can own these notes, so the process does. They never change, and equal ones are stored once: building a
 * pipeline again takes no more memory. */
static Ir pool;
static pthread_mutex_t pool_lock = PTHREAD_MUTEX_INITIALIZER;

static const char *keep_string(const char *string)
{
    return string ? intern_bytes(&pool, string, strlen(string) + 1) : NULL;
}

/* Raises the height to that of the deepest operand. */
static const Value *keep_operands(Arena *scratch, const Value *operands, int count, int depth, int *height)
{
    Value *kept = arena_copy(scratch, operands, (size_t)count, sizeof *operands);
    for (Value *value = kept; value < kept + count; value++) {
        const Deferred *deferred = value_as(*value, VALUE_DEFERRED);
        int reach = depth + (deferred ? deferred->height : 0);
        if (reach > MAX_DEFERRED_HEIGHT || value->context_)
            fail(scratch, NOWHERE, WF_ERROR_LIMIT, "too deep");
        if (value->kind_ == VALUE_NONE)
            fail(scratch, NOWHERE, value->detail_ ? (wf_status)value->detail_ : WF_ERROR_ARGUMENT, "null");
        *height = reach > *height ? reach : *height;
        if (value->kind_ == VALUE_STRING)
            value->as_.pointer_ = keep_string(value->as_.pointer_);
        else if (value->kind_ == VALUE_SPREAD)
            value->as_.pointer_ = keep_operands(scratch, value->as_.pointer_, value->detail_, depth + 1, height);
    }
    return intern_bytes(&pool, kept, (size_t)count * sizeof *kept);
}

static Value keep(Arena *scratch, Deferred note)
{
    Trap trap;
    TRY(scratch, &trap) {
        pool.arena.trap = &trap;
        Deferred kept = note;
        kept.site.file = keep_string(note.site.file);
        kept.operands = keep_operands(scratch, note.operands, note.count, 1, &kept.height);
        return value_of(NULL, VALUE_DEFERRED, intern_bytes(&pool, &kept, sizeof kept));
    }
    return (Value){.detail_ = (int32_t)(scratch->status ? scratch->status : WF_ERROR_MEMORY)};
}

/* Numbers that a program computes, such as a table's weights, must not pile up in the pool. */
static bool fold_at_once(const Builtin *builtin, const Value *operands, int count, Value *result)
{
    if (count < builtin->least || count > builtin->most || !count || !is_literal(operands[count - 1]))
        return false;
    if (builtin->handler == handle_cast && (builtin->detail || operands[0].kind_ == VALUE_TYPE)) {
        *result = operands[count - 1];
        result->detail_ = builtin->detail ? builtin->detail : operands[0].detail_;
        return true;
    }
    *result = operands[0];
    bool folds = builtin->usage == USAGE_OPERATOR && builtin->handler != handle_logic;
    for (int i = count > 1; folds && i < count; i++)
        folds = is_literal(*result) && is_literal(operands[i]) &&
                literal_fold((Op)builtin->detail, *result, operands[i], result);
    return folds;
}

Value defer(wf_site site, const Builtin *builtin, const Value *operands, int count)
{
    Value result = {0};
    if (fold_at_once(builtin, operands, count, &result))
        return result;
    Arena scratch = {0};
    pthread_mutex_lock(&pool_lock);
    result = keep(&scratch, (Deferred){builtin, site, operands, count, 0});
    pool.arena.trap = NULL;
    pthread_mutex_unlock(&pool_lock);
    arena_free(&scratch);
    return result;
}

Value deferred_evaluate(wf_context *context, Value deferred)
{
    const Deferred *note = deferred.as_.pointer_;
    const Value *known = map_get(&context->evaluated, note);
    if (known)
        return *known;
    Value result = apply(context, note->site, note->builtin, note->operands, note->count);
    map_put(arena_of(context), &context->evaluated, note, arena_copy(arena_of(context), &result, 1, sizeof result));
    return result;
}
