/* Which of a buffer's figures are compiled in: a stride of one, and the shape of packed pixels. */
#include "driver/pipeline.h"
#include "runtime/buffer.h"

#include <stdlib.h>

/* A row of fewer pixels gains too little to be compiled for. */
enum { LARGEST_PIXEL = 8, SHORTEST_ROW = 16 };

static void add_known(Variant *variant, int first_slot, int dim, int field, int64_t value)
{
    variant->known.at[variant->known.count++] = (KnownSlot){first_slot + 1 + dim * SLOTS_PER_DIMENSION + field, value};
}

static bool steps_by_pixels(wf_dimension dim)
{
    return dim.extent >= SHORTEST_ROW && dim.stride >= -LARGEST_PIXEL && dim.stride <= LARGEST_PIXEL;
}

void note_layout(Variant *variant, const wf_pipeline *pipeline, int argument, const wf_buffer *buffer)
{
    const wf_func *func = pipeline->funcs.at[argument];
    int first_slot = pipeline->runtime.parameters[argument].first_slot;
    if (!func || !func->vars.count)
        return;
    const DimSchedule *dims = func->schedule.dims;
    bool declared = false;
    int64_t pixel = 0;
    for (int d = 0; d < func->vars.count; d++) {
        declared |= dims[d].promised_stride.value != NULL;
        if (buffer && steps_by_pixels(buffer->dim[d]) && llabs(buffer->dim[d].stride) > pixel &&
            buffer->dim[d].stride != 1)
            pixel = llabs(buffer->dim[d].stride);
    }
    bool dense = !buffer || buffer->dim[0].stride == 1;
    if (dense && !dims[0].promised_stride.value)
        add_known(variant, first_slot, 0, SLOT_STRIDE, 1);
    for (int d = 0; buffer && !declared && d < buffer->rank; d++) {
        wf_dimension dim = buffer->dim[d];
        bool is_channel = dim.extent <= LARGEST_PIXEL && dim.stride > -pixel && dim.stride < pixel;
        if (d || !dense)
            if (is_channel || steps_by_pixels(dim))
                add_known(variant, first_slot, d, SLOT_STRIDE, dim.stride);
        if (is_channel && dim.min == 0 && dim.extent > 0 && !dims[d].promised_extent.value &&
            !dims[d].bound_extent.value) {
            add_known(variant, first_slot, d, SLOT_MIN, 0);
            add_known(variant, first_slot, d, SLOT_EXTENT, dim.extent);
        }
    }
}
