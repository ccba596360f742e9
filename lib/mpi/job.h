/* One rank's view of a run. */
#ifndef WEFT_MPI_JOB_H
#define WEFT_MPI_JOB_H

#include "runtime/error.h"
#include "tiles/parts.h"

#include <weft/mpi.h>

typedef struct Job {
    MPI_Comm ranks;
    int rank, size;
    Parts parts;
    Tiling grid; /* rank i has box i, if there is one */
    wf_mpi_report report;

    /* For each rank, of the input at hand. */
    wf_region *needs, *owned;
    int *order;
    MPI_Request *requests; /* two each */
} Job;

/* divide.c */

/* Chooses the grid, and notes it in the report. */
wf_status divide_outputs(Job *job);

/* From the ranks' needs, gives each the part that it is to read. These do not overlap, and cover all the needs. */
void divide_input(Job *job, int dimensions);

/* transfer.c. All ranks call each, and get the same status. */

/* The failure of the first rank that has one, which becomes every rank's last error. */
wf_status agree_on_status(const Job *job, wf_status status);

wf_status gather_input(Job *job, int argument);
wf_status write_output(Job *job, int argument, const wf_region *share);

#endif
