/* What the tests of fields share. They run on WEFT_TEST_TARGET, which test/gpu/on sets, or else on the host. */
#ifndef WEFT_TEST_FIELDS_RIG_H
#define WEFT_TEST_FIELDS_RIG_H

#include <criterion/criterion.h>
#include <string.h>
#include <weft/weft.h>

extern wf_queue *queue;

/* A test starts with a queue that has every optimization. This replaces it. */
void start_queue(unsigned without);
void start_seeded_queue(unsigned without, uint64_t seed);
void set_up(void);
void tear_down(void);

#define LAYOUT(...) wf_layout_new(queue, &(wf_layout_options){__VA_ARGS__})
#define AT(...) ((const int32_t[]){__VA_ARGS__})

/* A context with those fields over the Vars i, j and k. `cell` is the active cells of the first, unless it is a scalar.
 */
#define CONTEXT(...) context_of((wf_field *[]){__VA_ARGS__, NULL})
wf_context *context_of(wf_field *const *fields);

/* A kernel from that text. It frees the context, and gives null if it is refused. */
wf_kernel *try_kernel(wf_context *wf, const char *text);
#define KERNEL(text, ...) made(try_kernel(CONTEXT(__VA_ARGS__), text))
wf_kernel *made(wf_kernel *kernel);

#define OK(call)                                      \
    do {                                              \
        bool fails_ = (call) != WF_OK;                \
        cr_assert_not(fails_, "%s", wf_last_error()); \
    } while (0)
#define SAYS(words) cr_expect_not_null(strstr(wf_last_error(), words), "the error is: %s", wf_last_error())

int32_t int_at(const wf_field *field, const int32_t *coordinates);
float float_at(const wf_field *field, const int32_t *coordinates);
void set_int(wf_field *field, const int32_t *coordinates, int32_t value);
void set_float(wf_field *field, const int32_t *coordinates, float value);
wf_layout_usage usage_of(const wf_field *field);

/* Runs the queue, and gives what has been counted since the last such call. */
wf_queue_counters take_counters(void);

bool is_on_gpu(void);

#endif
