/* Regions between files and ranks, and between ranks. MPI's subarray types describe them, so nothing is packed. */
#include "mpi/job.h"

#include <limits.h>
#include <string.h>

enum { HALO_TAG = 1 };

wf_status agree(const Job *job, wf_status status)
{
    int own = status == WF_OK ? job->size : job->rank, first = own;
    MPI_Allreduce(&own, &first, 1, MPI_INT, MPI_MIN, job->ranks);
    if (first == job->size)
        return WF_OK;
    struct {
        wf_status status;
        char message[WF_RT_MESSAGE_SIZE];
    } failure = {status, ""};
    snprintf(failure.message, sizeof failure.message, "%s", wf_last_error());
    MPI_Bcast(&failure, sizeof failure, MPI_BYTE, first, job->ranks);
    return first ? wf_rt_set_error(failure.status, "on rank %d: %s", first, failure.message)
                 : wf_rt_set_error(failure.status, "%s", failure.message);
}

/* Arrays are in their file's order here, and a scalar is one element in one dimension. */
typedef struct Array {
    const Whole *whole;
    int dimensions;
} Array;

static Array array_of(const Job *job, int argument)
{
    const Whole *whole = &job->parts.wholes[argument];
    return (Array){whole, whole->about->rank ? whole->about->rank : 1};
}

static wf_region as_stored(Array array, const wf_region *region)
{
    return array.whole->about->rank ? wf_rt_npy_as_stored(&array.whole->header, region) : (wf_region){.extent = {1}};
}

static uint64_t bytes_in(Array array, const wf_region *region)
{
    return region_is_empty(region, array.dimensions) ? 0 : (uint64_t)bytes_over(array.whole, region);
}

/* The part of a dense array over `around`. An empty one is a type of no bytes. */
static MPI_Datatype type_of(Array array, const wf_region *part, const wf_region *around)
{
    MPI_Datatype element, type;
    int starts[WF_MAX_RANK];
    for (int d = 0; d < array.dimensions; d++)
        starts[d] = (int)((int64_t)part->min[d] - around->min[d]);
    MPI_Type_contiguous((int)wf_type_size(array.whole->about->type), MPI_BYTE, &element);
    if (region_is_empty(part, array.dimensions))
        MPI_Type_contiguous(0, element, &type);
    else
        MPI_Type_create_subarray(array.dimensions, around->extent, part->extent, starts, MPI_ORDER_FORTRAN, element,
                                 &type);
    MPI_Type_commit(&type);
    MPI_Type_free(&element);
    return type;
}

static wf_status check_file(int error, const char *action, const Whole *whole)
{
    char cause[MPI_MAX_ERROR_STRING] = "";
    if (error == MPI_SUCCESS)
        return WF_OK;
    MPI_Error_string(error, cause, &(int){0});
    return wf_rt_set_error(WF_ERROR_FILE, "cannot %s %.700s: %s", action, whole->path, cause);
}

/* A rank's memory, and the part of it that goes to a file or comes from one. */
typedef struct Slab {
    void *memory;
    wf_region held, part;
} Slab;

static int move_through_view(const Job *job, MPI_File file, Array array, const Slab *slab, bool writes)
{
    wf_region all = as_stored(array, &array.whole->header.region);
    MPI_Datatype in_file = type_of(array, &slab->part, &all), in_memory = type_of(array, &slab->part, &slab->held);
    int count = !region_is_empty(&slab->part, array.dimensions);
    int error = MPI_File_set_view(file, array.whole->header.data_offset, MPI_BYTE, count ? in_file : MPI_BYTE, "native",
                                  MPI_INFO_NULL);
    MPI_Allreduce(MPI_IN_PLACE, &error, 1, MPI_INT, MPI_MAX, job->ranks);
    MPI_Status done;
    if (error == MPI_SUCCESS)
        error = writes ? MPI_File_write_all(file, slab->memory, count, count ? in_memory : MPI_BYTE, &done)
                       : MPI_File_read_all(file, slab->memory, count, count ? in_memory : MPI_BYTE, &done);
    MPI_Type_free(&in_file);
    MPI_Type_free(&in_memory);
    return error;
}

static wf_status move_slab(const Job *job, Array array, const char *path, const Slab *slab, bool writes)
{
    const char *action = writes ? "write" : "read";
    MPI_File file = MPI_FILE_NULL;
    int error = MPI_File_open(job->ranks, path, writes ? MPI_MODE_WRONLY : MPI_MODE_RDONLY, MPI_INFO_NULL, &file);
    if (agree(job, check_file(error, action, array.whole)) != WF_OK)
        return wf_last_status();
    error = move_through_view(job, file, array, slab, writes);
    int closing = MPI_File_close(&file);
    return agree(job, check_file(error ? error : closing, action, array.whole));
}

static void exchange_halos(Job *job, Array array, const Slab *slab)
{
    int pending = 0;
    for (int other = 0; other < job->size; other++) {
        for (int sends = 0; sends <= 1 && other != job->rank; sends++) {
            int owner = sends ? job->rank : other, user = sends ? other : job->rank;
            wf_region halo = wf_rt_region_meet(&job->owned[owner], &job->needs[user], array.dimensions);
            if (region_is_empty(&halo, array.dimensions))
                continue;
            MPI_Datatype type = type_of(array, &halo, &slab->held);
            if (sends)
                MPI_Isend(slab->memory, 1, type, other, HALO_TAG, job->ranks, &job->requests[pending++]);
            else
                MPI_Irecv(slab->memory, 1, type, other, HALO_TAG, job->ranks, &job->requests[pending++]);
            MPI_Type_free(&type);
            job->report.bytes_exchanged += sends ? bytes_in(array, &halo) : 0;
        }
    }
    MPI_Waitall(pending, job->requests, MPI_STATUSES_IGNORE);
}

wf_status gather_input(Job *job, int argument)
{
    Array array = array_of(job, argument);
    const NpyHeader *header = &array.whole->header;
    wf_region need = job->rank < job->report.parts ? as_stored(array, &job->parts.needs[argument]) : (wf_region){0};
    MPI_Allgather(&need, sizeof need, MPI_BYTE, job->needs, sizeof need, MPI_BYTE, job->ranks);
    divide_input(job, array.dimensions);

    Slab slab = {.part = job->owned[job->rank]};
    slab.held = wf_rt_region_hull(&need, &slab.part, array.dimensions);
    wf_buffer **buffer = &job->parts.buffers[argument];
    *buffer = wf_buffer_new_region(header->type, header->rank, &slab.held);
    slab.memory = *buffer ? wf_buffer_data(*buffer) : NULL;
    if (agree(job, *buffer ? WF_OK : wf_last_status()) || move_slab(job, array, array.whole->path, &slab, false))
        return wf_last_status();
    job->report.bytes_read += bytes_in(array, &slab.part);
    exchange_halos(job, array, &slab);
    *buffer = wf_rt_npy_decode(header, *buffer);
    return agree(job, *buffer ? WF_OK : wf_last_status());
}

/* Rank 0 has begun the file, under a name of its own choosing. */
wf_status write_output(Job *job, int argument, const wf_region *share)
{
    Array array = array_of(job, argument);
    Whole *output = &job->parts.wholes[argument];
    char path[PATH_MAX] = "";
    snprintf(path, sizeof path, "%s", output->output.temporary ? output->output.temporary : output->path);
    MPI_Bcast(path, sizeof path, MPI_CHAR, 0, job->ranks);
    MPI_Bcast(&output->header.data_offset, 1, MPI_INT64_T, 0, job->ranks);
    Slab slab = {0};
    if (share)
        slab = (Slab){wf_buffer_data(job->parts.buffers[argument]), as_stored(array, &job->parts.needs[argument]),
                      as_stored(array, share)};
    job->report.bytes_written += bytes_in(array, &slab.part);
    return move_slab(job, array, path, &slab, true);
}
