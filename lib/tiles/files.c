/* Regions of the arrays in files. */
#include "io/codec.h"
#include "io/signals.h"
#include "tiles/parts.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

/* A held signal is looked for this often. */
enum { LONGEST_MOVE = 16 << 20 };

wf_status open_input(Whole *input, bool is_packed)
{
    const wf_parameter *about = input->about;
    input->input = open_npy(input->path, &input->header);
    if (!input->input)
        return wf_rt_set_error(wf_last_status(), "input %s: %s", about->name, wf_last_error());
    if (input->header.type != about->type || input->header.rank != about->rank)
        return wf_rt_set_error(WF_ERROR_ARGUMENT, "input %s is %s with %d dimensions, but %.700s holds %s with %d",
                               about->name, wf_type_name(about->type), about->rank, input->path,
                               wf_type_name(input->header.type), input->header.rank);
    wf_region in_file = input->header.region;
    input->header.is_packed = is_packed;
    for (int i = 0; i < about->rank; i++)
        input->header.region.extent[npy_dimension(&input->header, i)] = in_file.extent[i];
    return WF_OK;
}

static bool move_bytes(int file, char *bytes, int64_t count, int64_t offset, bool writes)
{
    while (count > 0) {
        if (!check_errno(is_uninterrupted()))
            return false;
        size_t size = count < LONGEST_MOVE ? (size_t)count : LONGEST_MOVE;
        ssize_t moved = writes ? pwrite(file, bytes, size, offset) : pread(file, bytes, size, offset);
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

wf_status wf_rt_read_stored(const Whole *input, const wf_region *region, const wf_buffer *buffer)
{
    return move_region(input->input, &input->header, region, buffer, false) ? WF_OK : blame_file("read", input->path);
}

wf_status read_part(const Whole *input, const wf_region *region, wf_buffer **buffer)
{
    const NpyHeader *header = &input->header;
    wf_region part = wf_rt_npy_as_stored(header, region);
    wf_buffer *stored = wf_buffer_new_region(header->type, header->rank, &part);
    if (stored && wf_rt_read_stored(input, &part, stored) != WF_OK) {
        wf_buffer_free(stored);
        return wf_last_status();
    }
    *buffer = stored ? wf_rt_npy_decode(header, stored) : NULL;
    return *buffer ? WF_OK : blame_file("read", input->path);
}

wf_status wf_rt_write_part(const Whole *output, const wf_region *region, const wf_buffer *buffer)
{
    const NpyHeader *header = &output->header;
    wf_region part = wf_rt_npy_as_stored(header, region);
    wf_buffer stored = header->is_packed ? wf_rt_permuted(buffer, (const int[]){2, 0, 1}) : *buffer;
    return move_region(output->output.file, header, &part, &stored, true) ? WF_OK : blame_file("write", output->path);
}

/* The file gets its length first. NFS would else take the rest of a page for zeros, and write them over the bytes that
 * another machine has put there. */
static bool create_output(Whole *output)
{
    Draft *draft = &output->output;
    NpyHeader *header = &output->header;
    if (!require_npy(output->path) || !check_errno(draft_open(draft, output->path)) ||
        !write_npy_header(draft->file, header))
        return false;
    off_t length = header->data_offset + (off_t)bytes_over(output, &header->region);
    return check_errno((!draft->path || ftruncate(fileno(draft->file), length) == 0) && fflush(draft->file) == 0);
}

wf_status wf_rt_parts_create_outputs(Parts *parts)
{
    for (Whole *whole = parts->wholes + parts->first_output; whole < parts->wholes + parts->count; whole++) {
        if (!create_output(whole))
            return blame_file("write", whole->path);
        for (const Whole *other = parts->wholes + parts->first_output; other < whole; other++)
            if (drafts_collide(&other->output, &whole->output))
                return refuse_same_file(other->path, whole->path);
    }
    return WF_OK;
}

wf_status wf_rt_parts_check_outputs(Parts *parts)
{
    wf_status status = wf_rt_parts_create_outputs(parts);
    for (int i = parts->first_output; i < parts->count; i++)
        draft_free(&parts->wholes[i].output);
    return status;
}

wf_status wf_rt_invite(Whole *output, bool needs_name, Invitation *invitation)
{
    Draft *draft = &output->output;
    struct stat facts = {0};
    if (!check_errno((!needs_name || draft_name(draft)) && fstat(fileno(draft->file), &facts) == 0))
        return blame_file("write", output->path);
    *invitation = (Invitation){.data_offset = output->header.data_offset,
                               .device = facts.st_dev,
                               .inode = facts.st_ino,
                               .is_named = !draft->is_unnamed,
                               .replaces = draft->replaces};
    if (draft->is_unnamed)
        snprintf(invitation->path, sizeof invitation->path, "/proc/%d/fd/%d", getpid(), draft->descriptor);
    else
        snprintf(invitation->path, sizeof invitation->path, "%s", draft->temporary ? draft->temporary : output->path);
    return WF_OK;
}

/* In another container, the same number is another process. */
static bool is_in_reach(const Invitation *invitation)
{
    struct stat facts;
    errno = ENOENT;
    return invitation->is_named || (stat(invitation->path, &facts) == 0 && facts.st_dev == invitation->device &&
                                    facts.st_ino == invitation->inode);
}

wf_status wf_rt_join(Whole *output, const Invitation *invitation)
{
    draft_free(&output->output);
    output->header.data_offset = invitation->data_offset;
    bool joined = is_in_reach(invitation) &&
                  draft_join(&output->output, invitation->path, invitation->is_named, invitation->replaces);
    return check_errno(joined) ? WF_OK : blame_file("write", output->path);
}

wf_status wf_rt_leave_output(Whole *output)
{
    return check_errno(draft_close(&output->output)) ? WF_OK : blame_file("write", output->path);
}

wf_status wf_rt_parts_publish_outputs(Parts *parts)
{
    for (int publishes = 0; publishes <= 1; publishes++)
        for (Whole *whole = parts->wholes + parts->first_output; whole < parts->wholes + parts->count; whole++)
            if (!check_errno(publishes ? draft_publish(&whole->output) : draft_close(&whole->output)))
                return blame_file("write", whole->path);
    return WF_OK;
}
