/* For libFuzzer: any bytes parse or are refused, and what parses prints as text that parses too. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <weft/weft.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void insist(bool holds, const char *text)
{
    if (holds)
        return;
    fprintf(stderr, "%s\n%s\n", wf_last_error(), text);
    abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    wf_context *context = wf_context_new();
    wf_status status = wf_parse_named(context, "input", (const char *)data, size);
    insist(status == WF_OK || (status != WF_ERROR_INTERNAL && *wf_last_error()), "");
    if (status == WF_OK) {
        char *text = wf_to_text(context, WF_TEXT_ALL);
        insist(text, "");
        wf_context *again = wf_context_new();
        status = wf_parse_named(again, "printed", text, strlen(text));
        insist(status == WF_OK || status == WF_ERROR_LIMIT, text);
        wf_context_free(again);
        free(text);
    }
    wf_context_free(context);
    return 0;
}
