/* A file that takes the place of its path only once it is whole. Until then it has no name, so the end of the process
 * leaves nothing behind. Where it needs a name sooner, signals are held for as long as that lasts. */
#ifndef WEFT_IO_DRAFT_H
#define WEFT_IO_DRAFT_H

#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <weft/base.h>

/* Zero holds nothing. One thread makes all of a draft's calls. Those that can fail return false, and set errno. */
typedef struct Draft {
    FILE *file;
    char *path;      /* that any links lead to; null if `file` is not this draft's to publish */
    char *temporary; /* its name meanwhile, if it has one */
    int descriptor;  /* that keeps it while it has none */
    bool is_unnamed, replaces, holds_signals;
} Draft;

/* A link is followed. A pipe or a device cannot be replaced, so it is written directly. */
bool draft_open(Draft *draft, const char *path);

/* Gives it a temporary name now, for other machines to find it by. */
bool draft_name(Draft *draft);

/* Opens another process's draft, to write a part of it. */
bool draft_join(Draft *draft, const char *name, bool is_named, bool replaces);

/* Whether both would take the same place, however their paths were spelled. */
bool drafts_collide(const Draft *a, const Draft *b);

/* If the draft is to replace a file, this waits until the disk has it. */
bool draft_close(Draft *draft);

/* Signals are held from here until the draft is freed, so none comes between the files of one set. */
bool draft_publish(Draft *draft);

/* Also deletes the file, unless it was published. */
void draft_free(Draft *draft);

/* The status for what errno says. */
static inline wf_status file_status(void)
{
    return errno == ENOMEM ? WF_ERROR_MEMORY : WF_ERROR_FILE;
}

#endif
