/* A kernel's accesses to memory, each checked for its bounds, its alignment and, in shared memory, races. */
#include "libcuda/ptx.h"

#include <string.h>

enum { SEVERAL = UINT16_MAX };

int kernel_mistake(const Block *block, const Instruction *in, int status, const char *what)
{
    return mistake(status, "%s, in block (%u, %u, %u) of %s at line %d of the PTX", what, block->at[0], block->at[1],
                   block->at[2], block->launch->routine->name, in->line);
}

static Space space_of(uint64_t address)
{
    return address < space_start(SPACE_GLOBAL) ? (Space)(address >> 32) : SPACE_GLOBAL;
}

static char *locate(const Block *block, uint64_t address, uint64_t bytes, int thread)
{
    const Routine *routine = block->launch->routine;
    uint64_t offset = (uint32_t)address, end = offset + bytes, local_bytes = (uint64_t)routine->local_bytes;
    switch (space_of(address)) {
    case SPACE_GLOBAL: return device_bytes(block->launch->work.context, address, bytes);
    case SPACE_SHARED: return end <= block->launch->shared_bytes ? block->shared + offset : NULL;
    case SPACE_LOCAL: return end <= local_bytes ? block->local + (uint64_t)thread * local_bytes + offset : NULL;
    case SPACE_PARAM: return end <= (uint64_t)routine->parameter_bytes ? block->launch->parameters + offset : NULL;
    default: return NULL;
    }
}

static uint16_t join(uint16_t users, uint16_t user)
{
    return users && users != user ? SEVERAL : user;
}

/* Threads may write equal values, as overlapping tiles do, and then each may be reading its own. */
static bool races(Block *block, const char *memory, size_t bytes, const void *written, int thread)
{
    uint16_t self = (uint16_t)(thread + 1);
    bool changes = written && memcmp(memory, written, bytes) != 0, found = false;
    for (Use *use = block->uses + (memory - block->shared); bytes-- > 0; use++) {
        if (use->stretch != block->stretch)
            *use = (Use){.stretch = block->stretch};
        if (written) {
            found |= changes && (join(use->reader, self) == SEVERAL || join(use->writer, self) == SEVERAL);
            use->writer = join(use->writer, self);
        } else {
            found |= use->writer && use->writer != self && use->writer != SEVERAL;
            use->reader = join(use->reader, self);
        }
    }
    return found;
}

/* Constant sizes make single moves. */
static inline void copy_element(void *to, const void *from, size_t bytes)
{
    switch (bytes) {
    case 1: memcpy(to, from, 1); break;
    case 2: memcpy(to, from, 2); break;
    case 4: memcpy(to, from, 4); break;
    default: memcpy(to, from, 8);
    }
}

static uint64_t read_element(Type type, const char *memory)
{
    uint64_t bits = 0;
    copy_element(&bits, memory, (size_t)type_bytes(type));
    return extend(type, bits);
}

/* The operation takes the old value as its first operand. */
static void update(const Instruction *in, Row *rows, uint32_t lane, char *memory)
{
    Row operands[MOST_OPERANDS];
    Instruction plain = {.type = in->type, .source = in->type, .operands = {0, 1, 2, 3}};
    operands[0][0] = read_element(in->type, memory);
    operands[1][0] = rows[in->operands[0]][lane];
    operands[2][0] = rows[in->operands[1]][lane];
    uint64_t updated = 0;
    in->operation(&plain, operands, &updated, 1);
    copy_element(memory, &updated, (size_t)type_bytes(in->type));
    rows[in->results[0]][lane] = operands[0][0];
}

/* Says what went wrong, if anything did. */
static const char *access_lane(Block *block, const Instruction *in, Row *rows, uint32_t lane, int thread)
{
    bool stores = in->form == FORM_STORE;
    int count = stores ? in->operand_count : in->result_count;
    uint64_t size = (uint64_t)type_bytes(in->type), address = rows[in->base][lane] + (uint64_t)in->offset;
    char *memory = locate(block, address, size * (uint64_t)count, thread);
    if (!memory || (in->space && in->space != space_of(address)))
        return stores ? "a store is out of bounds" : "a load is out of bounds";
    if (address & (size * (uint64_t)count - 1))
        return "an access is misaligned";
    if (in->form == FORM_ATOMIC) {
        update(in, rows, lane, memory);
        return NULL;
    }
    for (int i = 0; i < count; i++, memory += size) {
        const uint64_t *written = stores ? &rows[in->operands[i]][lane] : NULL;
        if (space_of(address) == SPACE_SHARED && !in->is_ordered && races(block, memory, size, written, thread))
            return "threads race on shared memory";
        if (stores)
            copy_element(memory, written, size);
        else
            rows[in->results[i]][lane] = read_element(in->type, memory);
    }
    return NULL;
}

int access_memory(Block *block, const Instruction *in, Row *rows, uint32_t lanes, int first_thread)
{
    EACH_LANE(lane, lanes) {
        const char *problem = access_lane(block, in, rows, lane, first_thread + (int)lane);
        if (problem)
            return kernel_mistake(block, in, CU_ILLEGAL_ADDRESS, problem);
        if (in->space == SPACE_PARAM && in->result_count == 1) {
            uint64_t *result = rows[in->results[0]], same = result[lane];
            for (int other = 0; other < WARP; other++)
                result[other] = same;
            break;
        }
    }
    return CU_SUCCESS;
}
