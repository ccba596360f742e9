/* The page's frame and style, and how it writes text and numbers. */
#include "inspect/page.h"

#include <math.h>
#include <string.h>
#include <weft/runtime.h>

static const char style[] =
    ":root{color-scheme:light dark;--ink:#1f2430;--faint:#667085;--paper:#fff;--line:#e2e5ea;--tint:#f5f7fa;"
    "--blue:#2f6fc4;--orange:#c75a00;--green:#1a8050;--violet:#7b4fc0}"
    "@media(prefers-color-scheme:dark){:root{--ink:#e3e6ec;--faint:#98a2b3;--paper:#14171c;--line:#2e343e;"
    "--tint:#1c2027;--blue:#74a9f0;--orange:#f5a05a;--green:#5fcf97;--violet:#b698ec}}"
    "body{margin:0 auto;padding:1rem 1.5rem 3rem;max-width:84rem;font:15px/1.5 system-ui,sans-serif;"
    "color:var(--ink);background:var(--paper)}"
    "h1{margin:.5rem 0 0;font-size:1.5rem;overflow-wrap:anywhere}h2{margin:1.8rem 0 .5rem;font-size:1.1rem}"
    "main{display:flex;flex-wrap:wrap;column-gap:3rem}section{flex:1 1 100%;min-width:0;overflow-x:auto}"
    "#graph,#loops{flex:1 1 auto}p{margin:.3rem 0}p,th,small{color:var(--faint)}small{font-size:inherit}"
    "pre,code,svg,td,#loops div,summary{font:13px/1.55 ui-monospace,monospace}"
    "pre{margin:0;padding:.8rem;background:var(--tint);border-radius:6px;white-space:pre-wrap;overflow-wrap:anywhere}"
    "table{border-collapse:collapse;width:100%}th{font-size:13px;font-weight:500;text-align:left}"
    "td,th{padding:.3rem 1.2rem .3rem 0;border-bottom:1px solid var(--line);vertical-align:top}"
    "td code{display:block;max-height:9em;overflow:auto;white-space:pre-wrap}"
    "#profile td+td,#profile th+th{text-align:right}#profile td.bar{width:22%;text-align:left}"
    ".bar div{height:1em;margin-top:.25em;background:var(--blue);border-radius:2px}"
    "#loops details>:not(summary){margin-left:.3em;padding-left:1em;border-left:1px solid var(--line)}"
    "#loops div,summary{white-space:nowrap}summary{cursor:pointer}summary::marker{color:var(--faint)}"
    ".compute,.update{font-weight:700}.store{color:var(--green)}.vectorized,.unrolled,.gpu_lanes{color:var(--blue)}"
    ".parallel,.gpu_blocks,.gpu_threads{color:var(--orange)}"
    "svg text{fill:var(--ink)}svg .note{fill:var(--faint)}svg .name{font-weight:700}"
    "svg path{fill:none;stroke:currentColor;stroke-width:1.5}svg g:hover path{stroke-width:3.5}"
    "svg circle{fill:currentColor;stroke:currentColor;stroke-width:2}svg .inline circle{fill:var(--paper)}"
    "svg .inline .name{font-weight:400}.rail0{color:var(--blue)}.rail1{color:var(--orange)}"
    ".rail2{color:var(--green)}.rail3{color:var(--violet)}";

const char *page_escaped(Page *page, const char *text)
{
    Text safe = {.arena = page->html.arena};
    for (;; text++) {
        int plain = (int)strcspn(text, "&<>\"'");
        text_add(&safe, "%.*s", plain, text);
        text += plain;
        if (!*text)
            return text_string(&safe);
        text_add(&safe, "&#%d;", *text);
    }
}

const char *page_grouped(Page *page, int64_t number)
{
    if (number < 1000)
        return arena_format(page->html.arena, "%lld", (long long)number);
    return arena_format(page->html.arena, "%s,%03d", page_grouped(page, number / 1000), (int)(number % 1000));
}

const char *page_decimal(Page *page, double number, int places)
{
    int64_t unit = llround(pow(10, places)), scaled = llround(number * (double)unit);
    return arena_format(page->html.arena, "%s.%0*d", page_grouped(page, scaled / unit), places, (int)(scaled % unit));
}

const char *byte_size(Page *page, double bytes)
{
    static const char *const units[] = {"B", "KB", "MB", "GB", "TB"};
    int unit = 0;
    for (; bytes >= 1024 && unit < COUNT_OF(units) - 1; unit++)
        bytes /= 1024;
    return arena_format(page->html.arena, "%s&nbsp;%s",
                        unit ? page_decimal(page, bytes, 1) : page_grouped(page, llround(bytes)), units[unit]);
}

void begin_page(Page *page, const char *title, const char *target)
{
    text_add(&page->html,
             "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
             "<meta name=\"viewport\" content=\"width=device-width\">\n"
             "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
             "<title>%s</title>\n<style>%s</style>\n</head>\n<body>\n<h1>%s</h1>\n<p>For %s, by Weft %s</p>\n<main>\n",
             page_escaped(page, title), style, page_escaped(page, title), page_escaped(page, target), wf_version());
}

void end_page(Page *page)
{
    text_add(&page->html, "</main>\n</body>\n</html>\n");
}

void begin_table(Page *page, const char *id, const char *title, const char *const *headings)
{
    text_add(&page->html, "<section id=\"%s\">\n<h2>%s</h2>\n<table>\n<tr>", id, title);
    while (*headings)
        text_add(&page->html, "<th>%s</th>", *headings++);
    text_add(&page->html, "</tr>\n");
}

void end_table(Page *page)
{
    text_add(&page->html, "</table>\n</section>\n");
}
