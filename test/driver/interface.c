/* Callers whose structs are shorter or longer than the library's, as those of other releases are. */
#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <weft/weft.h>

enum { ROOM = 1024, TAIL = 8, POISON = 0x55 };

static wf_context *ramp(void)
{
    wf_context *wf = wf_context_new();
    wf_parse(wf, "ramp(x) = x; output ramp;");
    return wf;
}

static wf_status status_of_text(wf_context *wf, char *text)
{
    wf_status status = text ? WF_OK : wf_last_status();
    wf_free(text);
    wf_context_free(wf);
    return status;
}

static wf_status compile_aot(const void *options, size_t size)
{
    return wf_compile_aot_sized(NULL, "ramp", "unmade", options, size, NULL, 0);
}

static wf_status autoschedule(const void *options, size_t size)
{
    wf_context *wf = ramp();
    wf_status status = wf_autoschedule_sized(wf, "host", options, size, NULL, 0);
    cr_expect_eq(wf_context_status(wf), status);
    wf_context_free(wf);
    return status;
}

static wf_status tune(const void *options, size_t size)
{
    wf_context *wf = ramp();
    return status_of_text(wf, wf_tune_sized(wf, "host", options, size, NULL, 0));
}

static wf_status show_html(const void *options, size_t size)
{
    wf_context *wf = ramp();
    return status_of_text(wf, wf_show_html_sized(wf, "host", options, size, NULL, 0));
}

static wf_status new_queue(const void *options, size_t size)
{
    wf_queue *queue = wf_queue_new_sized(options, size);
    wf_status status = queue ? WF_OK : wf_last_status();
    wf_queue_free(queue);
    return status;
}

static wf_status new_layout(const void *options, size_t size)
{
    wf_queue *queue = wf_queue_new(NULL);
    wf_status status = wf_layout_new_sized(queue, options, size) ? WF_OK : wf_last_status();
    wf_queue_free(queue);
    return status;
}

static wf_status run_tiled(const void *options, size_t size)
{
    return wf_run_tiled_sized(NULL, NULL, 0, options, size);
}

static wf_status set_metadata(const void *metadata, size_t size)
{
    wf_buffer *image = wf_buffer_new(WF_U8, 2, 2, 3);
    wf_status status = wf_image_set_metadata_sized(image, metadata, size);
    wf_buffer_free(image);
    return status;
}

/* Some fail with the defaults, for want of other arguments. */
#define READER(T, call, usual)     \
    {                              \
#T, sizeof(T), call, usual \
    }
static const struct {
    const char *name;
    size_t size;
    wf_status (*call)(const void *options, size_t size);
    wf_status usual;
} readers[] = {
    READER(wf_aot_options, compile_aot, WF_ERROR_MEMORY),
    READER(wf_autoschedule_options, autoschedule, WF_OK),
    READER(wf_tune_options, tune, WF_ERROR_ARGUMENT),
    READER(wf_html_options, show_html, WF_OK),
    READER(wf_queue_options, new_queue, WF_OK),
    READER(wf_layout_options, new_layout, WF_OK),
    READER(wf_tiled_options, run_tiled, WF_ERROR_ARGUMENT),
    READER(wf_image_metadata, set_metadata, WF_OK),
};

Test(interface, options_of_any_size_are_taken_unless_they_set_an_unknown_member)
{
    for (size_t i = 0; i < sizeof readers / sizeof *readers; i++) {
        _Alignas(8) char bytes[ROOM] = {0};
        const char *name = readers[i].name;
        size_t size = readers[i].size;
        cr_expect_eq(readers[i].call(bytes, size + TAIL), readers[i].usual, "%s: %s", name, wf_last_error());
        cr_expect_null(strstr(wf_last_error(), name), "%s", wf_last_error());

        memset(bytes + TAIL, POISON, ROOM - TAIL);
        cr_expect_eq(readers[i].call(bytes, TAIL), readers[i].usual, "%s: %s", name, wf_last_error());

        memset(bytes, 0, size + TAIL - 1);
        cr_expect_eq(readers[i].call(bytes, size + TAIL), WF_ERROR_ARGUMENT, "%s", name);
        cr_expect(strstr(wf_last_error(), name) && strstr(wf_last_error(), WF_VERSION), "%s", wf_last_error());
    }
}

Test(interface, a_shorter_struct_keeps_the_members_that_it_has)
{
    wf_buffer *image = wf_buffer_new(WF_U8, 2, 2, 3);
    wf_image_metadata given = {.gamma = 0.5, .x_resolution = 72, .y_resolution = 72};
    cr_assert_eq(wf_image_set_metadata_sized(image, &given, offsetof(wf_image_metadata, x_resolution)), WF_OK);
    wf_image_metadata kept = wf_image_get_metadata(image);
    cr_expect(kept.gamma == 0.5 && kept.x_resolution == 0);
    wf_buffer_free(image);
}

/* `call` fills `size` bytes at `result`, of which the first TAIL are not all 0 if `is_set`. */
#define EXPECT_FILLS(T, call, is_set)                                                       \
    for (size_t size = TAIL; size <= sizeof(T) + TAIL; size += sizeof(T)) {                 \
        _Alignas(T) char bytes[ROOM], zeros[TAIL] = {0};                                    \
        T *result = memset(bytes, POISON, ROOM);                                            \
        call;                                                                               \
        cr_expect(bytes[0] != POISON && bytes[size] == POISON, #T);                         \
        cr_expect_eq(memcmp(bytes, zeros, TAIL) != 0, is_set, #T);                          \
        cr_expect(size == TAIL || memcmp(bytes + sizeof(T), zeros, TAIL) == 0, #T " tail"); \
    }

Test(interface, results_fill_exactly_the_size_that_the_caller_has)
{
    wf_queue *queue = wf_queue_new(NULL);
    wf_layout *layout = wf_field_layout(wf_field_new_dense(queue, "cells", WF_F32, 4));
    EXPECT_FILLS(wf_layout_usage, wf_layout_get_usage_sized(layout, result, size), true);
    EXPECT_FILLS(wf_queue_counters, wf_queue_get_counters_sized(queue, result, size), false);
    EXPECT_FILLS(wf_device_counters, wf_device_get_counters_sized(result, size), false);
    wf_queue_free(queue);

    char path[] = "/tmp/weft-interface-XXXXXX.npy";
    close(mkstemps(path, (int)strlen(".npy")));
    wf_buffer *image = wf_buffer_new(WF_U8, 2, 2, 3);
    cr_assert_eq(wf_image_save(image, path), WF_OK);
    EXPECT_FILLS(wf_npy_info, wf_npy_describe_sized(path, result, size), true);
    EXPECT_FILLS(wf_image_metadata, wf_image_get_metadata_sized(image, result, size), false);
    wf_buffer_free(image);
    unlink(path);
}
