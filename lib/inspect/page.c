/* wf_show_html: the order of the sections, and those that only set text out. */
#include "inspect/page.h"
#include "lowering/emit.h"
#include "runtime/sized.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <weft/text.h>

typedef struct Job {
    wf_pipeline *pipeline;
    wf_html_options options;
    const char *target;
    char *algorithm, *schedule;
    wf_rt_slot *slots; /* null without arguments */
    Ir ir;
    char *html;
} Job;

/* A line with more deeply indented ones after it can be folded. Its first word chooses its colour. */
static void add_loops(Page *page)
{
    text_add(&page->html, "<section id=\"loops\">\n<h2>Loop nest</h2>\n");
    char *rest = arena_format(page->html.arena, "%s", emit_description(page->plan));
    for (char *line; (line = strsep(&rest, "\n")) && rest;) {
        int indent = (int)strspn(line, " "), next_indent = (int)strspn(rest, " ");
        line += indent;
        int word = (int)strspn(line, "abcdefghijklmnopqrstuvwxyz_");
        text_add(&page->html,
                 next_indent > indent ? "<details open><summary class=\"%.*s\">%s</summary>\n"
                                      : "<div class=\"%.*s\">%s</div>\n",
                 line[word] == ' ' ? word : 0, line, page_escaped(page, line));
        for (; indent > next_indent; indent -= 2)
            text_add(&page->html, "</details>");
    }
    text_add(&page->html, "</section>\n");
}

static void add_profile_row(Page *page, const wf_profile_row *row, bool has_bar)
{
    Text *html = &page->html;
    text_add(html, "<tr><td>%s</td><td class=\"bar\">", page_escaped(page, row->name));
    if (row->timed_with)
        text_add(html, "<small>timed with %s</small></td><td></td><td></td><td></td>",
                 page_escaped(page, row->timed_with));
    else
        text_add(html, "<div style=\"width:%s%%\"></div></td><td>%s</td><td>%s%%</td><td>%s</td>",
                 page_decimal(page, has_bar ? 100 * row->share : 0, 1), page_decimal(page, row->ms, 3),
                 page_decimal(page, 100 * row->share, 1), page_decimal(page, row->threads, 1));
    text_add(html, "<td>%s</td><td>%s</td><td>%s</td><td>%s</td><td>%s</td></tr>\n",
             page_grouped(page, llround(row->computed)),
             page_decimal(page, row->needed > 0 ? row->computed / row->needed : 0, 2),
             page_grouped(page, llround(row->allocations)), byte_size(page, (double)row->peak_bytes),
             byte_size(page, (double)row->stack_bytes));
}

static void add_profile(Page *page, const wf_profile *profile)
{
    const char *title =
        arena_format(page->html.arena, "Profile <small>of %s runs and %s samples</small>",
                     page_grouped(page, (int64_t)profile->runs), page_grouped(page, (int64_t)profile->samples));
    begin_table(page, "profile", title,
                (const char *[]){"Func", "", "ms", "Share", "Threads", "Values", "Times each", "Allocations", "Peak",
                                 "Stack", NULL});
    for (int i = 0; i < profile->func_count; i++)
        add_profile_row(page, &profile->funcs[i], true);
    add_profile_row(page, &profile->total, false);
    end_table(page);
}

static void add_text(Page *page, const char *id, const char *title, const char *text)
{
    if (*text)
        text_add(&page->html, "<section id=\"%s\">\n<h2>%s</h2>\n<pre>%s</pre>\n</section>\n", id, title,
                 page_escaped(page, text));
}

static void write_page(void *state)
{
    Job *job = state;
    const wf_html_options *options = &job->options;
    Page page = {.html.arena = &job->ir.arena};
    plan_for_sizes(&page, &job->ir, job->pipeline, job->slots);
    begin_page(&page, options->title ? options->title : job->pipeline->program->outputs.at[0]->name, job->target);
    add_graph(&page);
    add_loops(&page);
    if (options->profile && options->profile->runs)
        add_profile(&page, options->profile);
    add_bounds(&page);
    add_allocations_table(&page);
    add_text(&page, "algorithm", "Algorithm", job->algorithm);
    add_text(&page, "schedule", "Schedule", job->schedule);
    end_page(&page);
    job->html = strdup(text_string(&page.html));
    if (!job->html)
        arena_fail(&job->ir.arena, NOWHERE, WF_ERROR_MEMORY, "out of memory for a page");
}

static wf_status read_slots(Job *job)
{
    const wf_rt_pipeline *runtime = &job->pipeline->runtime;
    job->slots = calloc((size_t)runtime->slot_count + (size_t)runtime->count, sizeof *job->slots);
    if (!job->slots)
        return wf_rt_set_error(WF_ERROR_MEMORY, "out of memory for a page");
    wf_rt_slot *values = job->slots + runtime->slot_count;
    wf_status status = wf_rt_read_arguments(runtime, job->options.arguments, job->options.argument_count, values);
    return status == WF_OK ? wf_rt_fill_slots(&(wf_rt_request){runtime, values, job->slots, NULL, 0}, false) : status;
}

static void show(Job *job, wf_context *context)
{
    if (job->options.arguments && read_slots(job) != WF_OK)
        return;
    job->algorithm = wf_to_text(context, WF_TEXT_ALGORITHM);
    job->schedule = job->algorithm ? wf_to_text(context, WF_TEXT_SCHEDULE) : NULL;
    if (job->schedule)
        error_report(arena_attempt(&job->ir.arena, WALK_PIPELINE, write_page, job));
}

char *wf_show_html_sized(wf_context *context, const char *target, const wf_html_options *given, size_t size,
                         wf_func *const *outputs, int count)
{
    Job job = {.target = target ? target : "host"};
    if (READ_SIZED(wf_html_options, &job.options, given, size) != WF_OK)
        return NULL;
    job.pipeline = pipeline_for_user(context, outputs, count, target, INTENT_SHOW);
    if (job.pipeline)
        show(&job, context);
    arena_free(&job.ir.arena);
    free(job.slots);
    free(job.algorithm);
    free(job.schedule);
    wf_pipeline_free(job.pipeline);
    return job.html;
}
