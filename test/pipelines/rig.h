/* Pipelines whose work and memory can be watched from outside, through the public API alone. */
#ifndef WEFT_TEST_PIPELINES_RIG_H
#define WEFT_TEST_PIPELINES_RIG_H

#include <criterion/criterion.h>
#include <stdatomic.h>
#include <weft/weft.h>

#define AT(type, buffer, ...) (*(type *)wf_buffer_element(buffer, (const int32_t[]){__VA_ARGS__}))
#define ASSERT_OK(call) cr_assert_eq(call, WF_OK, "%s", wf_last_error())

/* The call gives that status, and the message holds each of the strings. */
#define EXPECT_ERROR(call, status, ...)                                     \
    do {                                                                    \
        wf_status got_ = (call);                                            \
        const char *lacks_ = lacking((const char *[]){__VA_ARGS__, NULL});  \
        cr_expect_eq(got_, status, "status %d: %s", got_, wf_last_error()); \
        cr_expect_null(lacks_, "no '%s' in: %s", lacks_, wf_last_error());  \
    } while (0)

/* The first of the strings, which end in null, that the latest message does not hold. */
const char *lacking(const char *const *strings);

/* What the function visit(stage, x, y) has seen. Points are told apart modulo VISIT_SPAN. */
enum { VISIT_STAGES = 4, VISIT_SPAN = 128, VISIT_LOG = 64 };
typedef struct Visits {
    atomic_int total, repeats, of_stage[VISIT_STAGES];
    atomic_bool seen[VISIT_STAGES][VISIT_SPAN][VISIT_SPAN];
    char order[VISIT_LOG + 1]; /* the first stages visited, as digits */
} Visits;
extern Visits visits;
void forget_visits(void);

/* What the allocator hook has seen since watch_memory. The allocation numbered `failing`, from 1, gives null. */
typedef struct Ledger {
    atomic_int calls, live;
    atomic_size_t largest;
    int failing;
} Ledger;
extern Ledger ledger;
void watch_memory(int failing);

/* A context in which text can call visit. */
wf_context *rig_context(void);

/* Compiles the text's outputs, and frees the context. Only `attempt` may give null. */
wf_pipeline *attempt(wf_context *context, const char *target, const char *text);
wf_pipeline *build_in(wf_context *context, const char *target, const char *text);
wf_pipeline *build(const char *text);

/* Whether two dense buffers of one shape have the same bytes. */
bool same_bytes(const wf_buffer *a, const wf_buffer *b);

/* Runs text that has no arguments and one i32 output of two dimensions, and checks it against the reference evaluator.
 * Afterwards `visits` and `ledger` describe the compiled run. */
void observe(const char *text, int width, int height);

#endif
