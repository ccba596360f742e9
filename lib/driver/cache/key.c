/* The hash of a Program's structure, and of what it is compiled for and by. */
#include "driver/cache.h"

#include "lang/program.h"
#include "runtime/call.h"
#include "support/build_id.h"

#include <nettle/sha2.h>
#include <string.h>

typedef struct Hasher {
    Arena *arena;
    Mapper mapper; /* adds each member that it meets */
    struct sha256_ctx state;
    Key key;
    Map numbers; /* of the things that pointers lead to, in the order that they were met */
    Funcs funcs; /* hashed in turn, so that a long chain takes no deep recursion */
} Hasher;

static void add_number(void *hasher, int64_t number)
{
    Hasher *h = hasher;
    sha256_update(&h->state, sizeof number, (const uint8_t *)&number);
}

static void add_string(Hasher *h, const char *string)
{
    add_number(h, string != NULL);
    if (string)
        sha256_update(&h->state, strlen(string) + 1, (const uint8_t *)string);
}

/* Adds which thing it is, and says whether what is in it has yet to be added. */
static bool is_new(Hasher *h, const void *thing)
{
    const uint32_t *number = thing ? map_get(&h->numbers, thing) : NULL;
    add_number(h, number ? (int64_t)*number : thing ? -1 : -2);
    if (thing && !number)
        map_put(h->arena, &h->numbers, thing, arena_copy(h->arena, &h->numbers.count, 1, sizeof *number));
    return thing && !number;
}

static void add_func(Hasher *h, const wf_func *func)
{
    if (is_new(h, func))
        PUSH(h->arena, h->funcs, (wf_func *)func);
}

static void add_node(Hasher *h, const Node *node);
static void add_stage(Hasher *h, const wf_stage *stage);
static void add_var(Hasher *h, const wf_var *var);
static void add_param(Hasher *h, const wf_param *param);
static void add_extern(Hasher *h, const wf_rt_extern *stage);

static const void *add_pointer(void *h, Referent referent, const void *pointer)
{
    switch (referent) {
    case REFERENT_NODE: add_node(h, pointer); break;
    case REFERENT_VAR: add_var(h, pointer); break;
    case REFERENT_FUNC: add_func(h, pointer); break;
    case REFERENT_STAGE: add_stage(h, pointer); break;
    case REFERENT_FILE: add_string(h, pointer); break;
    }
    return pointer;
}

static void add_site(Hasher *h, wf_site site)
{
    add_string(h, site.file);
    add_number(h, site.line);
    add_number(h, site.column);
}

static void add_definition(Hasher *h, Definition definition)
{
    definition_map(&h->mapper, definition);
}

/* clang-format off */
#define RECORDS(X) X(Type) X(ExternStage) X(Parameter) X(KnownSlot) X(Overlap)

#define X(T) static void add_##T(Hasher *h, T record);
RECORDS(X)
#undef X

#define CHOICE(T) T: add_##T,
#define ADD(value)                                                                                                   \
    _Generic((value), RECORDS(CHOICE) const Node *: add_node, wf_func *: add_func, wf_stage *: add_stage,            \
             wf_var *: add_var, wf_param *: add_param, const wf_rt_extern *: add_extern, const char *: add_string,   \
             bool: add_number, uint8_t: add_number, uint16_t: add_number, int: add_number, unsigned: add_number,     \
             int64_t: add_number, wf_site: add_site, Definition: add_definition)(h, value)

/* A record's fields, in order, also initialize a copy of it. So one that is added to a struct but not here is an error
 * to the compiler, where it could have been a wrong hit. */
#pragma GCC diagnostic error "-Wmissing-field-initializers"
#define RECORD(T, ...) static void add_##T(Hasher *h, T record) { (void)(T){__VA_ARGS__}; }
#define ONE(field) (ADD(record.field), record.field)
#define LIST(field) __extension__({ ADD(record.field.count); EACH(item, record.field) ADD(*item); record.field; })
#define ROW(field) (ADD(record.field ? record.field - processors : -1), record.field)
#define SCHEDULE(field) func_schedule_map(&h->mapper, record.field, record.vars.count)
#define SKIP(field) record.field

RECORD(Type, ONE(kind), ONE(bits), ONE(lanes))
RECORD(wf_var, SKIP(context), ONE(name), SKIP(node), SKIP(rdom))
RECORD(wf_param, SKIP(context), ONE(name), ONE(site), ONE(node), ONE(fallback))
RECORD(ExternStage, ONE(description), ONE(function), LIST(inputs), LIST(scalars))
RECORD(wf_func, SKIP(context), ONE(name), ONE(site), ONE(kind), LIST(vars), LIST(types), LIST(definitions),
       LIST(stages), ONE(external), SCHEDULE(schedule), SKIP(wrappers), ONE(is_measured), SKIP(is_differentiated),
       SKIP(is_reduction), ONE(is_state), ONE(is_trusted), SKIP(field), SKIP(field_serial), ONE(making), ONE(origin))
RECORD(Parameter, ONE(input), ONE(param))
RECORD(Program, SKIP(context), LIST(parameters), LIST(outputs), LIST(funcs))
RECORD(Target, ROW(cpu), ROW(gpu), ONE(is_host), ONE(features))
RECORD(KnownSlot, ONE(slot), ONE(value))
RECORD(Overlap, ONE(input), ONE(output), ONE(identical))
RECORD(Variant, ONE(mode), LIST(known), LIST(overlaps))
/* clang-format on */

static void add_var(Hasher *h, const wf_var *var)
{
    if (is_new(h, var))
        add_wf_var(h, *var);
}

static void add_param(Hasher *h, const wf_param *param)
{
    if (is_new(h, param))
        add_wf_param(h, *param);
}

static void add_stage(Hasher *h, const wf_stage *stage)
{
    if (is_new(h, stage))
        stage_map(&h->mapper, *stage);
}

/* Its counts and types follow from its Func. */
static void add_extern(Hasher *h, const wf_rt_extern *stage)
{
    if (!is_new(h, stage))
        return;
    ADD(stage->callbacks.bounds != NULL);
    PUSH(h->arena, h->key.foreign, (Import){.source = stage, .address = (uintptr_t)stage});
}

static void add_function(Hasher *h, const CFunction *function)
{
    if (!is_new(h, function))
        return;
    ADD(function->name);
    PUSH(h->arena, h->key.foreign, (Import){.source = function, .address = (uintptr_t)function->address});
}

static void add_info(Hasher *h, const Node *node)
{
    switch (node->op) {
    case OP_VAR: add_var(h, node->info); break;
    case OP_PARAM: add_param(h, node->info); break;
    case OP_STRING: add_string(h, node->info); break;
    case OP_C_CALL: add_function(h, node->info); break;
    case OP_REQUIRE: add_site(h, *(const wf_site *)node->info); break;
    case OP_CALL:
    case OP_DIM_MIN:
    case OP_DIM_EXTENT:
    case OP_DIM_STRIDE: add_func(h, node->info); break;
    default: h->key.is_valid &= !node->info;
    }
}

static void add_node(Hasher *h, const Node *node)
{
    if (!is_new(h, node))
        return;
    ADD(node->op);
    ADD(node->type);
    ADD(node->value);
    ADD(node->count);
    add_info(h, node);
    for (int i = 0; i < node->count; i++)
        add_node(h, node->kids[i]);
}

Key cache_key(Arena *arena, const Program *program, const Target *target, const Variant *variant)
{
    const char *weft = build_id(arena, (uintptr_t)cache_key), *backend = target->cpu->backend->identity(arena);
    Hasher *h = &(Hasher){.arena = arena, .key.is_valid = weft && backend};
    h->mapper = (Mapper){arena, h, add_pointer, add_number};
    sha256_init(&h->state);
    ADD(weft);
    ADD(backend);
    add_Target(h, *target);
    add_Variant(h, *variant);
    add_Program(h, *program);
    for (int i = 0; i < h->funcs.count; i++)
        add_wf_func(h, *h->funcs.at[i]);
    sha256_digest(&h->state, DIGEST_BYTES, h->key.digest);
    return h->key;
}
