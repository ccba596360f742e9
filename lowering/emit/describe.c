/* The plan as a loop nest for people to read. */
#include "ir/index.h"
#include "lowering/emit.h"
#include "support/text.h"

enum { LARGEST_SHOWN = 1 << 16 };

static void add_line(Text *text, int indent, const char *start, const char *name)
{
    text_add(text, "%*s%s %s", 2 * indent, "", start, name);
}

const char *describe_memory(const Producer *producer)
{
    Memory memory = buffer_of(producer->storage.arrays[0].pointers[0])->memory;
    if (memory == MEMORY_REGISTER)
        return "in the threads' registers";
    if (memory != MEMORY_HEAP)
        return memory == MEMORY_STACK ? "on the stack" : "in shared memory";
    return producer->sides == SIDE_HOST     ? "on the heap"
           : producer->sides == SIDE_DEVICE ? "on the device"
                                            : "on the host and the device";
}

static void describe_storage(Text *text, const Producer *producer, int indent)
{
    const Storage *storage = &producer->storage;
    add_line(text, indent, "store", producer->func->name);
    for (int d = 0; d < producer->rank; d++) {
        text_add(text, "%s%s", d ? ", " : "(", dim_name(producer->func, d));
        if (is_const(storage->extents[d]))
            text_add(text, ": %lld", (long long)storage->extents[d]->value);
        text_add(text, "%s", storage->folds[d] ? " folded" : "");
    }
    text_add(text, "%s %s\n", producer->rank ? ")" : "()", describe_memory(producer));
}

static void describe_loop(Text *text, const Level *level, int indent)
{
    static const char *const kinds[] = {"for",        "parallel",    "vectorized", "unrolled",
                                        "gpu_blocks", "gpu_threads", "gpu_lanes"};
    add_line(text, indent, kinds[level_kind(level)], level_loop(level));
    const Node *counter = level->counter;
    int64_t most = counter ? largest_difference(counter->kids[1], counter->kids[0]) : 0;
    if (most < LARGEST_SHOWN)
        text_add(text, " (%s%lld)", !counter || is_const(counter->kids[1]) ? "" : "up to ",
                 (long long)(most + 1 - level->rewind));
    if (level->rewind)
        text_add(text, ", after %lld that fill the windows", (long long)level->rewind);
    text_add(text, ":\n");
}

static void describe_level(Text *text, const Level *level, int indent);

static void describe_producer(Text *text, const Producer *producer, int indent)
{
    EACH(item, producer->nests) {
        const Nest *nest = *item;
        add_line(text, indent, nest->index ? "update" : "compute", producer->func->name);
        for (int d = 0; producer->slides && d < producer->rank; d++)
            if (producer->slides[d].outermost)
                text_add(text, ", sliding in %s", dim_name(producer->func, d));
        if (nest->fused_with)
            text_add(text, ", with %s", nest->fused_with->producer->func->name);
        text_add(text, "%s%s%s:\n", producer->fork ? ", async" : "", producer->miss ? ", memoized" : "",
                 is_value(nest->condition, true) ? ""
                 : nest->stage->general          ? ", specialized"
                                                 : ", otherwise");
        describe_level(text, nest->levels.at[0], indent + 1);
    }
}

static void describe_level(Text *text, const Level *level, int indent)
{
    if (level->axis)
        describe_loop(text, level, indent++);
    EACH(producer, level->allocated)
        describe_storage(text, *producer, indent);
    EACH(producer, level->computed)
        describe_producer(text, *producer, indent);
    if (next_level(level))
        describe_level(text, next_level(level), indent);
    else if (level->nest)
        text_add(text, "%*s%s(...) = %s\n", 2 * indent, "", level->nest->producer->func->name,
                 level->nest->stage ? "..." : "extern");
}

const char *emit_description(Plan *plan)
{
    Text text = {.arena = plan->arena};
    describe_level(&text, &plan->root, 0);
    return text_string(&text);
}
