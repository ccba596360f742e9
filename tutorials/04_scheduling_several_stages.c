/* Scheduling several stages: where a producer is computed and stored trades repeated work against memory.
 * scheduling.md has moving pictures of these placements. */
#include "check.h"

enum { WIDTH = 10, HEIGHT = 20 };

typedef enum Placement { INLINE, ROOT, EACH_ROW, SLIDING, FOLDED } Placement;

static int evaluations;

/* The producer calls this C function, so that its work can be counted. */
static int32_t costly(int32_t x, int32_t y)
{
    evaluations++;
    return x * y;
}

static void place(wf_func *producer, wf_func *consumer, wf_var *y, Placement placement)
{
    switch (placement) {
    case INLINE: /* The default: computed at each use, and never stored. */ break;
    case ROOT: /* All of it, before the consumer starts. It may not fit the cache. */ wf_compute_root(producer); break;
    case EACH_ROW: /* The three rows that one row of the consumer needs, which are then thrown away. */
        wf_compute_at(producer, consumer, y);
        break;
    case SLIDING: /* Stored further out than it is computed, so each row adds only what is new. */
        wf_store_root(wf_compute_at(producer, consumer, y));
        break;
    case FOLDED: /* A sliding window keeps just a few rows, in a circle. This says how many. */
        wf_store_root(wf_compute_at(producer, consumer, y));
        wf_fold_storage(producer, y, 3);
        break;
    }
}

static int work_of(Placement placement)
{
    wf_context *wf = wf_context_new();
    wf_var *x = wf_var_new(wf, "x"), *y = wf_var_new(wf, "y");
    wf_func *producer = wf_func_new(wf, "producer"), *consumer = wf_func_new(wf, "consumer");
    wf_define(wf_at(producer, x, y), wf_call(wf_function_new(wf, "costly", costly, WF_I32, WF_I32, WF_I32), x, y));
    wf_define(wf_at(consumer, x, y),
              wf_add(wf_at(producer, x, wf_sub(y, 1)), wf_at(producer, x, y), wf_at(producer, x, wf_add(y, 1))));
    place(producer, consumer, y, placement);

    wf_pipeline *pipeline = wf_compile(wf, "host", consumer);
    wf_buffer *out = wf_buffer_new(WF_I32, WIDTH, HEIGHT);
    evaluations = 0;
    CHECK(pipeline && wf_run(pipeline, out) == WF_OK);
    for (int row = 0; row < HEIGHT; row++)
        for (int column = 0; column < WIDTH; column++)
            CHECK(AT(int32_t, out, column, row) == 3 * column * row);

    wf_buffer_free(out);
    wf_pipeline_free(pipeline);
    wf_context_free(wf);
    return evaluations;
}

int main(void)
{
    CHECK(work_of(INLINE) == WIDTH * HEIGHT * 3);
    CHECK(work_of(ROOT) == WIDTH * (HEIGHT + 2));
    CHECK(work_of(EACH_ROW) == WIDTH * HEIGHT * 3);

    /* As little work as at the root, in as little memory as for each row. A window slides only along a serial loop. To
     * use threads as well, split y into parallel strips, and store the producer at the strip. */
    CHECK(work_of(SLIDING) == WIDTH * (HEIGHT + 2));
    CHECK(work_of(FOLDED) == WIDTH * (HEIGHT + 2));
    return 0;
}
