/* The members of definitions and schedules, listed once for all who copy, rewrite or hash them. */
#include "lang/program.h"

static int map_number(const Mapper *mapper, int number)
{
    if (mapper->number)
        mapper->number(mapper->state, number);
    return number;
}

static const void *map_pointer(const Mapper *mapper, Referent referent, const void *pointer)
{
    if (mapper->number)
        mapper->number(mapper->state, pointer != NULL);
    return pointer && mapper->pointer ? mapper->pointer(mapper->state, referent, pointer) : pointer;
}

/* clang-format off */
#define POINTER(name, T, referent)                                                                          \
    static T map_##name(const Mapper *mapper, T pointer) { return (T)map_pointer(mapper, referent, pointer); }

POINTER(node, const Node *, REFERENT_NODE)
POINTER(var, wf_var *, REFERENT_VAR)
POINTER(func, wf_func *, REFERENT_FUNC)
POINTER(stage, wf_stage *, REFERENT_STAGE)
POINTER(file, const char *, REFERENT_FILE)

#define RECORDS(X)                                                                                          \
    X(wf_site) X(Span) X(Write) X(Definition) X(Axis) X(Split) X(Place) X(Prefetch) X(Specialization)       \
    X(Flag) X(Setting)

#define X(T) static T map_##T(const Mapper *mapper, T record);
RECORDS(X)
#undef X

#define CHOICE(T) T: map_##T,
#define MAP(value)                                                                                          \
    _Generic((value), RECORDS(CHOICE) const Node *: map_node, wf_var *: map_var, wf_func *: map_func,       \
             wf_stage *: map_stage, const char *: map_file, bool: map_number, int: map_number)(mapper, value)

/* The members, in order, initialize the result. So one that is added to a struct but not here is an error to the
 * compiler, where it could have been a wrong hit in the cache. */
#pragma GCC diagnostic error "-Wmissing-field-initializers"
#define RECORD(T, ...) static T map_##T(const Mapper *mapper, T record) { return (T){__VA_ARGS__}; }
#define ONE(member) MAP(record.member)
#define ENUM(member) (map_number(mapper, (int)record.member), record.member)
#define LIST(member)                                                                                        \
    __extension__({                                                                                         \
        map_number(mapper, record.member.count);                                                            \
        UNSHARE(mapper->arena, record.member);                                                              \
        EACH(item, record.member) *item = MAP(*item);                                                       \
        record.member;                                                                                      \
    })

RECORD(wf_site, ONE(file), ONE(line), ONE(column))
RECORD(Span, ONE(var), ONE(min), ONE(extent))
RECORD(Write, ONE(place), ONE(value), ONE(condition), ENUM(mode), ONE(is_rare))
RECORD(Definition, ONE(site), LIST(coordinates), LIST(values), LIST(domain), LIST(predicates), LIST(writes))
RECORD(Axis, ONE(var), ONE(root), ONE(is_reduction), ONE(never_partition), ENUM(kind), ONE(has_kind), ONE(site))
RECORD(Split, ONE(is_fuse), ONE(whole), ONE(outer), ONE(inner), ONE(factor), ENUM(tail), ONE(site))
RECORD(Place, ONE(is_set), ONE(func), ONE(stage), ONE(var), ONE(site))
RECORD(Prefetch, ONE(func), ONE(at), ONE(from), ONE(distance), ONE(site))
RECORD(Specialization, ONE(condition), ONE(stage))
RECORD(Flag, ONE(is_set), ONE(site))
RECORD(wf_stage, ONE(func), ONE(index), ONE(definition), LIST(axes), LIST(splits), LIST(loops), LIST(specializations),
       LIST(prefetches), LIST(counts), ONE(compute_with), ONE(atomic), ONE(allow_race_conditions),
       ONE(reduce_per_block), ONE(is_factored), ONE(reordered), ONE(gpu_single_thread), ONE(general))
RECORD(Setting, ONE(value), ONE(site))
RECORD(DimSchedule, ONE(bound_min), ONE(bound_extent), ONE(align_modulus), ONE(align_remainder), ONE(fold),
       ONE(align_storage), ONE(bound_storage), ONE(promised_min), ONE(promised_extent), ONE(promised_stride))
RECORD(FuncSchedule, ONE(compute), ONE(store), ONE(hoist), record.dims, LIST(storage_order), ENUM(memory),
       ONE(memory_site), ONE(ring_buffer), ONE(async), ONE(memoize), ONE(stream_stores), ONE(copy_to_host),
       ONE(copy_to_device), ONE(trace_loads), ONE(trace_stores), ONE(trace_realizations))
/* clang-format on */

Definition definition_map(const Mapper *mapper, Definition definition)
{
    return map_Definition(mapper, definition);
}

wf_stage stage_map(const Mapper *mapper, wf_stage stage)
{
    return map_wf_stage(mapper, stage);
}

FuncSchedule func_schedule_map(const Mapper *mapper, FuncSchedule schedule, int rank)
{
    schedule.dims = arena_copy(mapper->arena, schedule.dims, (size_t)rank, sizeof *schedule.dims);
    for (int d = 0; d < rank; d++)
        schedule.dims[d] = map_DimSchedule(mapper, schedule.dims[d]);
    return map_FuncSchedule(mapper, schedule);
}
