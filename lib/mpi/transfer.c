/* Regions between files and ranks, and between ranks, where MPI's subarray types describe them so that nothing is
 * packed. Files are read and written as in tiles, since Open MPI's collective writes report success on a full disk. */
#include "mpi/job.h"

enum { HALO_TAG = 1 };

wf_status agree_on_status(const Job *job, wf_status status)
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
    return wf_rt_region_is_empty(region, array.dimensions) ? 0 : (uint64_t)bytes_over(array.whole, region);
}

/* The part of a dense array over `around`. */
static MPI_Datatype type_of(Array array, const wf_region *part, const wf_region *around)
{
    MPI_Datatype element, type;
    int starts[WF_MAX_RANK];
    for (int d = 0; d < array.dimensions; d++)
        starts[d] = (int)((int64_t)part->min[d] - around->min[d]);
    MPI_Type_contiguous((int)wf_type_size(array.whole->about->type), MPI_BYTE, &element);
    MPI_Type_create_subarray(array.dimensions, around->extent, part->extent, starts, MPI_ORDER_FORTRAN, element, &type);
    MPI_Type_commit(&type);
    MPI_Type_free(&element);
    return type;
}

static void exchange_halos(Job *job, Array array, void *memory, const wf_region *held)
{
    int pending = 0;
    for (int other = 0; other < job->size; other++) {
        for (int sends = 0; sends <= 1 && other != job->rank; sends++) {
            int owner = sends ? job->rank : other, user = sends ? other : job->rank;
            wf_region halo = wf_rt_region_meet(&job->owned[owner], &job->needs[user], array.dimensions);
            if (wf_rt_region_is_empty(&halo, array.dimensions))
                continue;
            MPI_Datatype type = type_of(array, &halo, held);
            if (sends)
                MPI_Isend(memory, 1, type, other, HALO_TAG, job->ranks, &job->requests[pending++]);
            else
                MPI_Irecv(memory, 1, type, other, HALO_TAG, job->ranks, &job->requests[pending++]);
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

    const wf_region *owned = &job->owned[job->rank];
    wf_region held = wf_rt_region_hull(&need, owned, array.dimensions);
    wf_buffer **buffer = &job->parts.buffers[argument];
    *buffer = wf_buffer_new_region(header->type, header->rank, &held);
    wf_status status = *buffer ? WF_OK : wf_last_status();
    if (status == WF_OK && !wf_rt_region_is_empty(owned, array.dimensions))
        status = wf_rt_read_stored(array.whole, owned, *buffer);
    if (agree_on_status(job, status) != WF_OK)
        return wf_last_status();
    job->report.bytes_read += bytes_in(array, owned);
    exchange_halos(job, array, wf_buffer_data(*buffer), &held);
    *buffer = wf_rt_npy_decode(header, *buffer);
    return agree_on_status(job, *buffer ? WF_OK : wf_last_status());
}

static bool is_on_one_machine(const Job *job)
{
    MPI_Comm near;
    int size = 0;
    MPI_Comm_split_type(job->ranks, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &near);
    MPI_Comm_size(near, &size);
    MPI_Comm_free(&near);
    return size == job->size;
}

static wf_status share_draft(const Job *job, Whole *output, bool needs_name)
{
    Invitation invitation = {0};
    if (agree_on_status(job, job->rank == 0 ? wf_rt_invite(output, needs_name, &invitation) : WF_OK) != WF_OK)
        return wf_last_status();
    MPI_Bcast(&invitation, sizeof invitation, MPI_BYTE, 0, job->ranks);
    return agree_on_status(job, job->rank == 0 ? WF_OK : wf_rt_join(output, &invitation));
}

/* Rank 0 has begun the file, which gets a name only if some rank cannot reach it without. */
wf_status write_output(Job *job, int argument, const wf_region *share)
{
    Whole *output = &job->parts.wholes[argument];
    bool is_shared = is_on_one_machine(job) && share_draft(job, output, false) == WF_OK;
    if (!is_shared && share_draft(job, output, true) != WF_OK)
        return wf_last_status();
    wf_status status = share ? wf_rt_write_part(output, share, job->parts.buffers[argument]) : WF_OK;
    job->report.bytes_written += share ? (uint64_t)bytes_over(output, share) : 0;
    return agree_on_status(job, status == WF_OK && job->rank != 0 ? wf_rt_leave_output(output) : status);
}
