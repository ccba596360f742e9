/* Changing which cells are active. Whoever wants a change first marks the slots, and the host then makes all of it or
 * none. */
#ifndef WEFT_FIELDS_ACTIVATION_H
#define WEFT_FIELDS_ACTIVATION_H

#include "fields/layout.h"

/* Marks slots in the levels' `wanted`. */
typedef wf_status Marker(wf_layout *layout, void *state);

/* Marks what is missing on the way to a cell, as far down as there are containers. */
void mark_cell(wf_layout *layout, const int32_t *coordinates);

/* After a task has marked cells: where its report says, or anywhere if that is null. */
void expect_marks(wf_layout *layout, const uint32_t *report);

/* Calls the marker again for as long as that reaches new containers. */
wf_status layout_activate(wf_layout *layout, Marker *marker, void *state);

/* The marker marks slots of the last sparse level. */
wf_status layout_deactivate(wf_layout *layout, Marker *marker, void *state);

/* A Marker for the active slots that meet a wf_region. */
wf_status mark_region(wf_layout *layout, void *region);

#endif
