/* A file that takes the place of its path only once it is whole. */
#ifndef WEFT_IO_DRAFT_H
#define WEFT_IO_DRAFT_H

#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <weft/base.h>

/* Zero holds nothing. The functions that can fail return false, with the cause in errno. */
typedef struct Draft {
    FILE *file;
    char *path, *temporary;
} Draft;

/* A link is followed. A pipe or a device cannot be replaced, so it is written directly. */
bool draft_open(Draft *draft, const char *path);
bool draft_close(Draft *draft);
bool draft_publish(Draft *draft);

/* Also deletes the file, unless it was published. */
void draft_free(Draft *draft);

/* The status for what errno says. */
static inline wf_status file_status(void)
{
    return errno == ENOMEM ? WF_ERROR_MEMORY : WF_ERROR_FILE;
}

#endif
