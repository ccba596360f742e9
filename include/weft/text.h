/* The language as text. Text and C share names, so either can go on where the other stopped. */
#ifndef WEFT_TEXT_H
#define WEFT_TEXT_H

#include <weft/context.h>

/* Reads statements from a string, or from one that is formatted as printf does. An error has the caller's file and
 * line. These return the context's status. */
#define wf_parse(context, text) wf_parse_at(WF_HERE, context, text)
#define wf_parsef(context, ...) wf_parsef_at(WF_HERE, context, __VA_ARGS__)
WF_API wf_status wf_parse_at(wf_site site, wf_context *context, const char *text);
WF_API wf_status wf_parsef_at(wf_site site, wf_context *context, const char *format, ...) WF_PRINTF(3, 4);

/* Reads statements from a file, or from text that goes by that name. An error starts with NAME:LINE:COLUMN. */
WF_API wf_status wf_parse_file(wf_context *context, const char *path);
WF_API wf_status wf_parse_named(wf_context *context, const char *name, const char *text, size_t length);

/* The dim(d).set_ promises are part of the schedule. */
typedef enum wf_text_part { WF_TEXT_ALL, WF_TEXT_ALGORITHM, WF_TEXT_SCHEDULE } wf_text_part;

/* What the context holds, as text that parses to the same pipeline. The schedule alone loads onto the same algorithm,
 * whether that was built in C or parsed. C functions and extern stages are called by name, so the context that reads
 * the text must have declared them. The caller frees the text with wf_free; it is null after an error. */
WF_API char *wf_to_text(wf_context *context, wf_text_part part);

#endif
