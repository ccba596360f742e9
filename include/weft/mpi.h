/* Running a pipeline over .npy files on the ranks of an MPI job. This needs libweft-mpi, and <weft/weft.h> leaves it
 * out. */
#ifndef WEFT_MPI_H
#define WEFT_MPI_H

#include <mpi.h>
#include <weft/tiles.h>

/* Sums are over all ranks. */
typedef struct wf_mpi_report {
    int dimension; /* along which the outputs were divided, or -1 */
    int parts;     /* the ranks that had one */
    uint64_t bytes_read, bytes_exchanged, bytes_written;
} wf_mpi_report;

/* Does what wf_run_tiled does, with one part of the outputs on each rank. A rank reads only the part of each input that
 * it owns, and gets the rest of what bounds inference asks for from the others.
 *
 * All ranks of the communicator call it, with the same pipeline and arguments, and paths to the same files. All get the
 * same status, message and report, which may be null. If no division spares a rank any of the inputs, the status is
 * WF_ERROR_BOUNDS. */
WF_API wf_status wf_mpi_run_sized(MPI_Comm ranks, wf_pipeline *pipeline, const wf_file_argument *arguments, int count,
                                  wf_mpi_report *report, size_t size);
static inline wf_status wf_mpi_run(MPI_Comm ranks, wf_pipeline *pipeline, const wf_file_argument *arguments, int count,
                                   wf_mpi_report *report)
{
    return wf_mpi_run_sized(ranks, pipeline, arguments, count, report, sizeof *report);
}

#endif
