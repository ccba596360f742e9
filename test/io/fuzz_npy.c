/* For libFuzzer: any bytes load as the array that their header describes, or are refused. */
#include <stdio.h>
#include <stdlib.h>
#include <weft/weft.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void insist(bool holds)
{
    if (holds)
        return;
    fprintf(stderr, "%s\n", wf_last_error());
    abort();
}

static void insist_on_shape(const wf_buffer *array, const wf_npy_info *description)
{
    insist(wf_buffer_type(array) == description->type && wf_buffer_rank(array) == description->rank);
    for (int d = 0; d < description->rank; d++)
        insist(wf_buffer_extent(array, d) == description->region.extent[d]);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    /* A file that replaces another waits for the disk. */
    remove("input.npy");
    remove("saved.npy");
    FILE *file = fopen("input.npy", "wbe");
    insist(file && fwrite(data, 1, size, file) == size && fclose(file) == 0);
    wf_npy_info description;
    wf_status status = wf_npy_describe("input.npy", &description);
    wf_buffer *array = wf_image_load("input.npy");
    insist(!array || status == WF_OK);
    if (!array)
        return 0;
    insist_on_shape(array, &description);
    insist(wf_image_save(array, "saved.npy") == WF_OK && wf_npy_describe("saved.npy", &description) == WF_OK);
    insist_on_shape(array, &description);
    wf_buffer_free(array);
    return 0;
}
