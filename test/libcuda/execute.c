/* Runs a launch: block after block, and in a block each warp as far as its next barrier. */
#include "libcuda/ptx.h"

#include <stdlib.h>
#include <string.h>

enum { POISON = 0xA5 };

/* Lanes that have parted run again when theirs is the first instruction that is due. */
typedef struct Warp {
    Row *rows;
    int first_thread;
    uint32_t all, ready, at_barrier, at_shuffle; /* sets of lanes; the rest have returned */
    int next[WARP];
} Warp;

static uint32_t guarded(const Instruction *in, Row *rows, uint32_t lanes)
{
    uint32_t set = 0;
    for (int lane = 0; lane < WARP; lane++)
        set |= (uint32_t)(rows[in->guard][lane] & 1) << lane;
    return lanes & (in->guard_value ? set : ~set);
}

static void compute(const Instruction *in, Row *rows, uint32_t lanes)
{
    Row result, carries;
    int count = WARP - __builtin_clz(lanes);
    bool is_dense = (lanes & (lanes + 1)) == 0;
    if (!is_dense)
        memcpy(carries, rows[ROW_CARRY], sizeof carries);
    in->operation(in, rows, result, count);
    if (is_dense) {
        memcpy(rows[in->results[0]], result, (size_t)count * sizeof *result);
        return;
    }
    for (int lane = 0; lane < count; lane++)
        if (lanes >> lane & 1)
            rows[in->results[0]][lane] = result[lane];
        else
            rows[ROW_CARRY][lane] = carries[lane];
}

static void repack(const Instruction *in, Row *rows, uint32_t lanes)
{
    int count = in->form == FORM_PACK ? in->operand_count : in->result_count, bits = in->type.bits / count;
    EACH_LANE(lane, lanes) {
        uint64_t whole = 0;
        for (int i = 0; i < in->operand_count; i++)
            whole |= extend(TYPE_UINT(in->type.bits / in->operand_count), rows[in->operands[i]][lane]) << i * bits;
        for (int i = 0; i < in->result_count; i++)
            rows[in->results[i]][lane] = whole >> i * bits;
    }
}

static void send(Warp *warp, uint32_t lanes, int to)
{
    EACH_LANE(lane, lanes)
        warp->next[lane] = to;
}

/* The lanes of the set whose next instruction is the first, which is `*at`. The others' first is `*then`. */
static uint32_t earliest(const Warp *warp, uint32_t set, int *at, int *then)
{
    uint32_t lanes = 0;
    *at = *then = INT32_MAX;
    EACH_LANE(lane, set) {
        int next = warp->next[lane];
        if (next < *at) {
            *then = *at;
            *at = next;
            lanes = 0;
        } else if (next > *at && next < *then) {
            *then = next;
        }
        lanes |= (uint32_t)(next == *at) << lane;
    }
    return lanes;
}

/* Takes those of the lanes that do a branch, a return or a wait away from the others. */
static void part(Warp *warp, const Instruction *in, int at, uint32_t lanes, uint32_t chosen)
{
    send(warp, lanes & ~chosen, at + 1);
    send(warp, chosen, in->form == FORM_BRANCH ? (int)warp->rows[in->results[0]][0] : at + 1);
    warp->ready &= in->form == FORM_BRANCH ? warp->all : ~chosen;
    warp->at_barrier |= in->form == FORM_BARRIER ? chosen : 0;
    warp->at_shuffle |= in->form == FORM_SHUFFLE ? chosen : 0;
}

/* Runs the earliest lanes until they part, wait or catch up with others. */
static int run_together(Block *block, Warp *warp)
{
    int at, then;
    uint32_t lanes = earliest(warp, warp->ready, &at, &then);
    while (at < then) {
        const Instruction *in = &block->launch->routine->code.at[at++];
        uint32_t chosen = in->guard ? guarded(in, warp->rows, lanes) : lanes;
        if (!chosen)
            continue;
        if (in->form == FORM_COMPUTE) {
            compute(in, warp->rows, chosen);
        } else if (in->form <= FORM_UNPACK) {
            repack(in, warp->rows, chosen);
        } else if (in->form <= FORM_ATOMIC) {
            if (access_memory(block, in, warp->rows, chosen, warp->first_thread))
                return CU_ILLEGAL_ADDRESS;
        } else if (in->form == FORM_BRANCH && chosen == lanes) {
            at = (int)warp->rows[in->results[0]][0];
        } else {
            part(warp, in, at - 1, lanes, chosen);
            return CU_SUCCESS;
        }
    }
    send(warp, lanes, at);
    return CU_SUCCESS;
}

/* A lane that is not there gives nonsense. */
static int shuffle(const Block *block, Warp *warp)
{
    int at, then;
    uint32_t lanes = earliest(warp, warp->at_shuffle, &at, &then);
    const Instruction *in = &block->launch->routine->code.at[at - 1];
    if (lanes != warp->at_shuffle || warp->at_barrier)
        return kernel_mistake(block, in, CU_LAUNCH_FAILED, "only part of a warp reaches a shuffle");
    Row values;
    memcpy(values, warp->rows[in->operands[0]], sizeof values);
    EACH_LANE(lane, lanes) {
        uint64_t source = warp->rows[in->operands[1]][lane] % WARP;
        warp->rows[in->results[0]][lane] = lanes >> source & 1 ? values[source] : UINT32_MAX / 0xFF * POISON;
    }
    warp->ready = lanes;
    warp->at_shuffle = 0;
    return CU_SUCCESS;
}

static int run_warp(Block *block, Warp *warp)
{
    int status = CU_SUCCESS;
    while (!status && (warp->ready || warp->at_shuffle))
        status = warp->ready ? run_together(block, warp) : shuffle(block, warp);
    return status;
}

static void start_warp(const Block *block, Warp *warp)
{
    const unsigned *threads = block->launch->threads;
    unsigned first = (unsigned)warp->first_thread;
    unsigned at[] = {first % threads[0], first / threads[0] % threads[1], first / threads[0] / threads[1]};
    warp->ready = warp->all;
    EACH_LANE(lane, warp->all) {
        warp->next[lane] = 0;
        for (int axis = 0; axis < 3; axis++) {
            warp->rows[ROW_THREAD + axis][lane] = at[axis];
            warp->rows[ROW_BLOCK + axis][lane] = block->at[axis];
        }
        for (int axis = 0; axis < 3 && ++at[axis] == threads[axis]; axis++)
            at[axis] = 0;
    }
}

/* Says in `*waited` whether the warps were at a barrier and have not simply ended. */
static int pass_barrier(Block *block, Warp *warps, int count, bool *waited)
{
    int barrier = INT32_MAX;
    bool whole = true;
    for (int i = 0; i < count; i++) {
        int at, then;
        whole &= earliest(&warps[i], warps[i].at_barrier, &at, &then) == warps[i].all && (i == 0 || at == barrier);
        barrier = at < barrier ? at : barrier;
        warps[i].ready = warps[i].at_barrier;
        warps[i].at_barrier = 0;
    }
    block->stretch++;
    *waited = barrier != INT32_MAX;
    if (!*waited || whole)
        return CU_SUCCESS;
    return kernel_mistake(block, &block->launch->routine->code.at[barrier - 1], CU_LAUNCH_FAILED,
                          "only part of a block reaches a barrier");
}

static int run_block(Block *block, Warp *warps, int count)
{
    memset(block->shared, POISON, block->launch->shared_bytes);
    int status = CU_SUCCESS;
    for (bool goes_on = true, is_first = true; goes_on && !status; is_first = false) {
        for (int i = 0; i < count && !status; i++) {
            if (is_first)
                start_warp(block, &warps[i]);
            status = run_warp(block, &warps[i]);
        }
        status = status ? status : pass_barrier(block, warps, count, &goes_on);
    }
    return status;
}

/* Warps that never wait for one another take turns with one set of rows. */
static Row *give_rows(const Routine *routine, Warp *warps, int count, int threads)
{
    int sets = routine->has_barrier ? count : 1;
    Row *rows = take_memory((size_t)sets * (size_t)routine->rows * sizeof(Row));
    for (int i = 0; i < count; i++) {
        int lanes = threads - i * WARP < WARP ? threads - i * WARP : WARP;
        warps[i] =
            (Warp){rows + (ptrdiff_t)(i % sets) * routine->rows, i * WARP, UINT32_MAX >> (WARP - lanes), .ready = 0};
        EACH(constant, routine->constants)
            for (int lane = 0; i < sets && lane < WARP; lane++)
                warps[i].rows[constant->row][lane] = constant->value;
    }
    return rows;
}

/* The blocks go backwards, since a device promises no order. */
int run_launch(Command *work)
{
    Launch *launch = (Launch *)work;
    const unsigned *blocks = launch->blocks;
    int threads = (int)(launch->threads[0] * launch->threads[1] * launch->threads[2]);
    int count = (threads + WARP - 1) / WARP, status = CU_SUCCESS;
    size_t local_bytes = (size_t)threads * (size_t)launch->routine->local_bytes, shared_bytes = launch->shared_bytes;
    Warp warps[WARP];
    Row *rows = give_rows(launch->routine, warps, count, threads);
    Block block = {.launch = launch,
                   .shared = take_memory(shared_bytes + 1),
                   .local = memset(take_memory(local_bytes + 1), POISON, local_bytes),
                   .uses = take_memory((shared_bytes + 1) * sizeof(Use))};
    for (uint64_t i = (uint64_t)blocks[0] * blocks[1] * blocks[2]; i-- > 0 && !status;) {
        block.at[0] = (unsigned)(i % blocks[0]);
        block.at[1] = (unsigned)(i / blocks[0] % blocks[1]);
        block.at[2] = (unsigned)(i / blocks[0] / blocks[1]);
        status = run_block(&block, warps, count);
    }
    free(block.shared);
    free(block.local);
    free(block.uses);
    free(rows);
    return status;
}
