#include "runtime/buffer/boxes.h"

#include "runtime/error.h"

#include <stdlib.h>

bool wf_rt_boxes_meet(const wf_rt_box *a, const wf_rt_box *b, wf_rt_box *common)
{
    for (int d = 0; d < WF_MAX_RANK; d++) {
        common->first[d] = a->first[d] > b->first[d] ? a->first[d] : b->first[d];
        common->last[d] = a->last[d] < b->last[d] ? a->last[d] : b->last[d];
        if (common->first[d] > common->last[d])
            return false;
    }
    return true;
}

bool wf_rt_boxes_prepare(wf_rt_boxes *set, const wf_rt_box *box)
{
    size_t room = set->count + 1;
    wf_rt_box common;
    for (size_t i = 0; i < set->count; i++)
        if (wf_rt_boxes_meet(&set->at[i], box, &common))
            for (int d = 0; d < WF_MAX_RANK; d++)
                room += (size_t)(set->at[i].first[d] < common.first[d]) + (set->at[i].last[d] > common.last[d]);
    if (room <= set->room)
        return true;
    wf_rt_box *larger = realloc(set->at, 2 * room * sizeof *larger);
    if (!larger) {
        wf_rt_set_error(WF_ERROR_MEMORY, "out of memory for keeping track of a buffer's newest data");
        return false;
    }
    *set = (wf_rt_boxes){larger, set->count, 2 * room};
    return true;
}

/* Outer axes are cut first, which keeps the rows of what is left long. */
static void add_remains(wf_rt_boxes *set, wf_rt_box old, const wf_rt_box *hole)
{
    for (int d = WF_MAX_RANK - 1; d >= 0; d--) {
        if (old.first[d] < hole->first[d]) {
            set->at[set->count] = old;
            set->at[set->count++].last[d] = hole->first[d] - 1;
        }
        if (old.last[d] > hole->last[d]) {
            set->at[set->count] = old;
            set->at[set->count++].first[d] = hole->last[d] + 1;
        }
        old.first[d] = hole->first[d];
        old.last[d] = hole->last[d];
    }
}

void wf_rt_boxes_remove(wf_rt_boxes *set, const wf_rt_box *box)
{
    for (size_t i = set->count; i-- > 0;) {
        wf_rt_box hole;
        if (wf_rt_boxes_meet(&set->at[i], box, &hole)) {
            wf_rt_box old = set->at[i];
            set->at[i] = set->at[--set->count];
            add_remains(set, old, &hole);
        }
    }
}

/* Grows the box over the other, if together they are a box. */
static bool absorb(wf_rt_box *box, const wf_rt_box *other)
{
    int along = -1;
    for (int d = 0; d < WF_MAX_RANK; d++) {
        if (box->first[d] == other->first[d] && box->last[d] == other->last[d])
            continue;
        if (along >= 0 || (box->last[d] + 1 != other->first[d] && other->last[d] + 1 != box->first[d]))
            return false;
        along = d;
    }
    if (along >= 0 && other->first[along] < box->first[along])
        box->first[along] = other->first[along];
    else if (along >= 0)
        box->last[along] = other->last[along];
    return true;
}

void wf_rt_boxes_add(wf_rt_boxes *set, const wf_rt_box *box)
{
    wf_rt_boxes_remove(set, box);
    wf_rt_box grown = *box;
    for (size_t i = set->count; i-- > 0;) {
        if (absorb(&grown, &set->at[i])) {
            set->at[i] = set->at[--set->count];
            i = set->count;
        }
    }
    set->at[set->count++] = grown;
}
