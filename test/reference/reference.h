/* Running text on the reference evaluator, without the driver. */
#ifndef WEFT_TEST_REFERENCE_H
#define WEFT_TEST_REFERENCE_H

#include "lang/model.h"

#include <weft/weft.h>

/* Null after a refusal. It frees the context. */
Program *program_in(wf_context *context, const char *text);

static inline Program *program_of(const char *text)
{
    return program_in(wf_context_new(), text);
}

/* The first `count` values of an output of one dimension, as i64. Params have their defaults. Any input is `input`. */
wf_status run_reference(const Program *program, wf_buffer *input, int64_t *values, int count);

/* That the text's output starts with those values. */
#define expect_values(text, ...) \
    expect_program_values(program_of(text), text, (const int64_t[]){__VA_ARGS__}, COUNT_OF(((int64_t[]){__VA_ARGS__})))
void expect_program_values(Program *program, const char *label, const int64_t *expected, int count);

/* That the latest error has the status, and each of the words. */
#define expect_error(status, ...) expect_error_words(status, (const char *const[]){__VA_ARGS__, NULL})
void expect_error_words(wf_status status, const char *const *words);

#endif
