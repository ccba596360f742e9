/* The lists of active containers, which loops over active cells run through. */
#ifndef WEFT_FIELDS_LISTS_H
#define WEFT_FIELDS_LISTS_H

#include "fields/layout.h"

static inline bool is_listed(const wf_layout *layout, int level)
{
    return layout->levels[level].list.version == layout->version;
}

void list_clear(wf_layout *layout, int level);

/* From the list of the level above. */
wf_status list_generate(wf_layout *layout, int level);

#endif
