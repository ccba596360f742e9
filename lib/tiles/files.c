/* Regions of the arrays in files. */
#include "io/codec.h"
#include "tiles/parts.h"

#include <errno.h>
#include <unistd.h>

wf_status open_input(Whole *input)
{
    const wf_parameter *about = input->about;
    input->input = open_npy(input->path, &input->header);
    if (!input->input)
        return wf_rt_set_error(wf_last_status(), "input %s: %s", about->name, wf_last_error());
    if (input->header.type != about->type || input->header.rank != about->rank)
        return wf_rt_set_error(WF_ERROR_ARGUMENT, "input %s is %s with %d dimensions, but %.700s holds %s with %d",
                               about->name, wf_type_name(about->type), about->rank, input->path,
                               wf_type_name(input->header.type), input->header.rank);
    return WF_OK;
}

static bool move_bytes(int file, char *bytes, int64_t count, int64_t offset, bool writes)
{
    while (count > 0) {
        ssize_t moved = writes ? pwrite(file, bytes, (size_t)count, offset) : pread(file, bytes, (size_t)count, offset);
        if (moved == 0)
            wf_rt_set_error(WF_ERROR_FILE, "the .npy file is truncated");
        if (moved == 0 || !check_errno(moved > 0 || errno == EINTR))
            return false;
        moved = moved < 0 ? 0 : moved;
        bytes += moved;
        count -= moved;
        offset += moved;
    }
    return true;
}

/* Both regions and the dense buffer are in the file's order. Rows that adjoin on both sides move in one call. */
static bool move_region(FILE *file, const NpyHeader *header, const wf_region *part, const wf_buffer *buffer,
                        bool writes)
{
    wf_region whole = wf_rt_npy_as_stored(header, &header->region);
    int64_t size = (int64_t)wf_type_size(header->type), run = size, runs = 1;
    int joined = 0;
    for (bool adjoins = true; adjoins && joined < header->rank; joined++) {
        run *= part->extent[joined];
        adjoins = part->extent[joined] == whole.extent[joined] && part->extent[joined] == buffer->dim[joined].extent;
    }
    for (int d = joined; d < header->rank; d++)
        runs *= part->extent[d];
    for (int64_t i = 0; run && i < runs; i++) {
        int64_t in_file = header->data_offset, in_buffer = 0, stride = size, rest = i;
        for (int d = 0; d < header->rank; stride *= whole.extent[d++]) {
            int64_t at = part->min[d] + (d < joined ? 0 : rest % part->extent[d]);
            rest /= d < joined ? 1 : part->extent[d];
            in_file += (at - whole.min[d]) * stride;
            in_buffer += (at - buffer->dim[d].min) * buffer->dim[d].stride * size;
        }
        if (!move_bytes(fileno(file), (char *)buffer->host + in_buffer, run, in_file, writes))
            return false;
    }
    return true;
}

wf_status read_part(const Whole *input, const wf_region *region, wf_buffer **buffer)
{
    const NpyHeader *header = &input->header;
    wf_region part = wf_rt_npy_as_stored(header, region);
    wf_buffer *stored = wf_buffer_new_region(header->type, header->rank, &part);
    if (stored && move_region(input->input, header, &part, stored, false))
        *buffer = wf_rt_npy_decode(header, stored);
    else
        wf_buffer_free(stored);
    return *buffer ? WF_OK : blame_file("read", input->path);
}

wf_status write_part(const Whole *output, const wf_region *region, const wf_buffer *buffer)
{
    return move_region(output->output.file, &output->header, region, buffer, true) ? WF_OK
                                                                                   : blame_file("write", output->path);
}

wf_status wf_rt_parts_create_outputs(Parts *parts)
{
    for (Whole *whole = parts->wholes + parts->first_output; whole < parts->wholes + parts->count; whole++) {
        Draft *draft = &whole->output;
        if (!require_npy(whole->path) || !check_errno(draft_open(draft, whole->path)) ||
            !write_npy_header(draft->file, &whole->header) || !check_errno(fflush(draft->file) == 0))
            return blame_file("write", whole->path);
    }
    return WF_OK;
}

wf_status wf_rt_parts_publish_outputs(Parts *parts)
{
    for (int publishes = 0; publishes <= 1; publishes++)
        for (Whole *whole = parts->wholes + parts->first_output; whole < parts->wholes + parts->count; whole++)
            if (!check_errno(publishes ? draft_publish(&whole->output) : draft_close(&whole->output)))
                return blame_file("write", whole->path);
    return WF_OK;
}
