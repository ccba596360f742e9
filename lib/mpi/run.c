/* The steps of a run. The ranks agree on the outcome of each, so that none waits for one that has given up. */
#include "mpi/job.h"
#include "runtime/sized.h"

#include <stdlib.h>

static wf_status open_job(Job *job, wf_pipeline *pipeline, const wf_file_argument *arguments, int count)
{
    size_t size = (size_t)job->size;
    job->needs = calloc(size, sizeof *job->needs);
    job->owned = calloc(size, sizeof *job->owned);
    job->order = calloc(size, sizeof *job->order);
    job->requests = calloc(2 * size, sizeof(MPI_Request));
    if (!job->needs || !job->owned || !job->order || !job->requests)
        return wf_rt_set_error(WF_ERROR_MEMORY, "out of memory for the ranks' regions");
    if (wf_rt_parts_open(&job->parts, pipeline, arguments, count) != WF_OK)
        return wf_last_status();
    return job->rank != 0 || (divide_outputs(job) == WF_OK && wf_rt_parts_check_outputs(&job->parts) == WF_OK)
               ? WF_OK
               : wf_last_status();
}

static void close_job(Job *job)
{
    wf_rt_parts_close(&job->parts);
    free(job->needs);
    free(job->owned);
    free(job->order);
    free(job->requests);
    MPI_Comm_free(&job->ranks);
}

static wf_status run_job(Job *job)
{
    Parts *parts = &job->parts;
    MPI_Bcast(&job->grid, sizeof job->grid, MPI_BYTE, 0, job->ranks);
    MPI_Bcast(&job->report, sizeof job->report, MPI_BYTE, 0, job->ranks);
    bool has_part = job->rank < job->report.parts;
    wf_region box = wf_rt_grid_box(&job->grid, job->rank), share;
    wf_status status = agree_on_status(job, has_part ? wf_rt_parts_measure(parts, &box) : WF_OK);
    for (int i = 0; status == WF_OK && i < parts->first_output; i++)
        status = parts->wholes[i].path ? gather_input(job, i) : WF_OK;
    if (status == WF_OK)
        status = agree_on_status(job, has_part ? wf_rt_parts_compute(parts) : WF_OK);
    /* No sooner, since a draft that has a name makes signals wait, and mpirun soon follows one with SIGKILL. */
    if (status == WF_OK)
        status = agree_on_status(job, job->rank == 0 ? wf_rt_parts_create_outputs(parts) : WF_OK);
    for (int i = parts->first_output; status == WF_OK && i < parts->count; i++)
        status = write_output(
            job, i, has_part && wf_rt_grid_share(&job->grid, &box, &parts->wholes[i], &share) ? &share : NULL);
    return status == WF_OK ? agree_on_status(job, job->rank == 0 ? wf_rt_parts_publish_outputs(parts) : WF_OK) : status;
}

static wf_mpi_report summed_report(const Job *job)
{
    const wf_mpi_report *own = &job->report;
    uint64_t bytes[] = {own->bytes_read, own->bytes_exchanged, own->bytes_written};
    MPI_Allreduce(MPI_IN_PLACE, bytes, 3, MPI_UINT64_T, MPI_SUM, job->ranks);
    return (wf_mpi_report){own->dimension, own->parts, bytes[0], bytes[1], bytes[2]};
}

wf_status wf_mpi_run_sized(MPI_Comm ranks, wf_pipeline *pipeline, const wf_file_argument *arguments, int count,
                           wf_mpi_report *report, size_t size)
{
    int has_begun = 0, has_ended = 0;
    MPI_Initialized(&has_begun);
    MPI_Finalized(&has_ended);
    if (!has_begun || has_ended || ranks == MPI_COMM_NULL)
        return wf_rt_set_error(WF_ERROR_ARGUMENT, "wf_mpi_run needs a communicator, between MPI_Init and MPI_Finalize");
    Job job = {0};
    MPI_Comm_dup(ranks, &job.ranks);
    /* A network that fails must not pass for one that delivered, and leaves the ranks no way to agree. */
    MPI_Comm_set_errhandler(job.ranks, MPI_ERRORS_ARE_FATAL);
    MPI_Comm_rank(job.ranks, &job.rank);
    MPI_Comm_size(job.ranks, &job.size);
    wf_status status = agree_on_status(&job, open_job(&job, pipeline, arguments, count));
    if (status == WF_OK)
        status = run_job(&job);
    wf_mpi_report sums = summed_report(&job);
    if (status == WF_OK && report)
        copy_sized(report, size, &sums, sizeof sums);
    close_job(&job);
    return status;
}
