/* Sets of elements, as lists of boxes that do not overlap. */
#ifndef WEFT_RUNTIME_BUFFER_BOXES_H
#define WEFT_RUNTIME_BUFFER_BOXES_H

#include <weft/base.h>

/* Axes beyond the rank in use run from 0 to 0. */
typedef struct wf_rt_box {
    int64_t first[WF_MAX_RANK], last[WF_MAX_RANK];
} wf_rt_box;

/* Zero is the empty set. */
typedef struct wf_rt_boxes {
    wf_rt_box *at;
    size_t count, room;
} wf_rt_boxes;

/* Whether the two meet, and if so where. */
bool wf_rt_boxes_meet(const wf_rt_box *a, const wf_rt_box *b, wf_rt_box *common);

/* Makes room to add or remove that box, which then cannot fail. */
bool wf_rt_boxes_prepare(wf_rt_boxes *set, const wf_rt_box *box);

void wf_rt_boxes_add(wf_rt_boxes *set, const wf_rt_box *box);
void wf_rt_boxes_remove(wf_rt_boxes *set, const wf_rt_box *box);

#endif
