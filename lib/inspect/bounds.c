/* The tables of what bounds inference found, and of the memory that follows from it. */
#include "inspect/page.h"
#include "ir/index.h"
#include "ir/node.h"
#include "lowering/emit.h"

/* A constant bound beyond this says only what a type can hold. */
enum { LARGEST_TELLING_BOUND = 1 << 16 };

static const char *formula(Page *page, const Node *node)
{
    return page_escaped(page, print_node(page->html.arena, rewrite_node(&page->sizes, node)));
}

/* The most that it is in any iteration, in terms of the arguments. */
static const Node *largest(Page *page, const Node *size)
{
    Ir *ir = page->plan->ir;
    size = rewrite_node(&page->sizes, size);
    if (!size->loops)
        return size;
    Scope all = scope_inside(ir, 0);
    const Node *most = interval_of(&all, size).max;
    int64_t bound = largest_difference(size, make_index(ir, 0));
    return bound <= LARGEST_TELLING_BOUND && (!is_const(most) || bound < most->value) ? make_index(ir, bound) : most;
}

static void add_extent(Page *page, const wf_func *func, int dim, const Node *extent, const char *note)
{
    text_add(&page->html, "<small>%s:</small> %s%s%s\n", page_escaped(page, dim_name(func, dim)),
             rewrite_node(&page->sizes, extent)->loops ? "up to " : "", formula(page, largest(page, extent)), note);
}

static void add_names(Page *page, const Producer *producer, const char *place)
{
    text_add(&page->html, "<tr><td>%s</td><td>%s</td>", page_escaped(page, producer->func->name),
             page_escaped(page, place));
}

void add_bounds(Page *page)
{
    Plan *plan = page->plan;
    begin_table(page, "bounds", "Inferred bounds",
                (const char *[]){"Func", "Computed at", "In the whole run", "Extents each time", NULL});
    for (int i = plan->producers.count - 1; i >= 0; i--) {
        const Producer *producer = plan->producers.at[i];
        Region whole = region_seen_from(plan, &plan->root, producer->store, producer->stored, producer->rank);
        bool is_used = !is_value(rewrite_node(&page->sizes, whole.used), false);
        add_names(page, producer, is_input(producer) ? "input" : level_name(plan->arena, producer->compute));
        text_add(&page->html, "<td><code>%s", is_used ? "" : "nothing");
        for (int d = 0; is_used && d < producer->rank; d++)
            text_add(&page->html, "<small>%s:</small> %s <small>to</small> %s\n",
                     page_escaped(page, dim_name(producer->func, d)), formula(page, whole.dims[d].min),
                     formula(page, whole.dims[d].max));
        text_add(&page->html, "</code></td><td><code>");
        for (int d = 0; is_used && producer->compute != &plan->root && d < producer->rank; d++)
            add_extent(page, producer->func, d, interval_extent(plan->ir, producer->touched.dims[d]),
                       producer->slides && producer->slides[d].outermost ? ", sliding" : "");
        text_add(&page->html, "</code></td></tr>\n");
    }
    end_table(page);
}

void add_allocations_table(Page *page)
{
    Plan *plan = page->plan;
    begin_table(page, "allocations", "Allocations",
                (const char *[]){"Func", "Allocated at", "Memory", "Extents", "Size", NULL});
    for (int i = plan->producers.count - 1; i >= 0; i--) {
        const Producer *producer = plan->producers.at[i];
        const Storage *storage = &producer->storage;
        if (producer->argument >= 0)
            continue;
        add_names(page, producer, level_name(plan->arena, producer->allocate));
        text_add(&page->html, "<td>%s</td><td><code>", describe_memory(producer));
        EACH(dim, producer->func->schedule.storage_order)
            add_extent(page, producer->func, *dim, storage->extents[*dim], storage->folds[*dim] ? ", folded" : "");
        const Node *elements = largest(page, allocated_elements(plan, producer));
        text_add(&page->html, "</code></td><td>%s</td></tr>\n",
                 is_const(elements) ? byte_size(page, (double)elements->value * value_bytes(producer->func))
                                    : "<small>depends on the run</small>");
    }
    end_table(page);
}
