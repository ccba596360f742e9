/* The page that wf_show_html makes, a section a function. */
#ifndef WEFT_INSPECT_PAGE_H
#define WEFT_INSPECT_PAGE_H

#include "driver/pipeline.h"
#include "lowering/plan.h"
#include "support/text.h"

typedef struct Page {
    Text html;
    Plan *plan;
    Rewriter sizes; /* gives the symbols of the arguments their values, if those are known */
} Page;

/* html.c */

/* Whatever comes from the user goes through this. */
const char *page_escaped(Page *page, const char *text);

/* As in "1,536" and "12.5 MB", in any locale. */
const char *page_grouped(Page *page, int64_t number);
const char *page_decimal(Page *page, double number, int places);
const char *byte_size(Page *page, double bytes);

void begin_page(Page *page, const char *title, const char *target);
void end_page(Page *page);

/* Starts a section that holds a table. The headings end in a null. */
void begin_table(Page *page, const char *id, const char *title, const char *const *headings);
void end_table(Page *page);

/* sizes.c */

/* Plans the variant that a run with those slots would take. They may be null. */
void plan_for_sizes(Page *page, Ir *ir, const wf_pipeline *pipeline, const wf_rt_slot *slots);

/* graph.c, bounds.c */

void add_graph(Page *page);
void add_bounds(Page *page);
void add_allocations_table(Page *page);

#endif
