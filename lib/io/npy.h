/* An .npy file's header, and the way from its elements to a buffer. Each function that fails sets the last error. */
#ifndef WEFT_IO_NPY_H
#define WEFT_IO_NPY_H

#include "runtime/buffer.h"

#include <stdio.h>

typedef struct NpyHeader {
    wf_type type;
    int rank;
    wf_region region; /* the array's last axis is dimension 0, in either order, unless it is packed */
    bool is_big_endian, is_fortran_order;
    int64_t data_offset;
    bool is_packed; /* the file does not say so, but its last axis is dimension 2 */
} NpyHeader;

/* Opens the file and reads its header; or gives null, with the path in the error. */
FILE *open_npy(const char *path, NpyHeader *header);

/* Whether the path has the right ending. */
bool require_npy(const char *path);

/* Of a little-endian array in C order. It sets the data's offset. */
bool write_npy_header(FILE *file, NpyHeader *header);

/* The region with its dimensions in the file's order, innermost first. */
WF_API wf_region wf_rt_npy_as_stored(const NpyHeader *header, const wf_region *region);

/* Which dimension is the i-th from the innermost, in the buffers that are decoded or written. */
static inline int npy_dimension(const NpyHeader *header, int i)
{
    return header->is_packed ? (i + 2) % 3 : i;
}

/* Zeros over the region, in that order; or null. */
wf_buffer *new_npy_buffer(const NpyHeader *header, const wf_region *region);

/* Takes a dense buffer of the file's bytes over such a region, and gives the array's elements there; or null. */
WF_API wf_buffer *wf_rt_npy_decode(const NpyHeader *header, wf_buffer *stored);

#endif
