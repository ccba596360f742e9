/* Interleaving and deinterleaving of three or more vectors, as networks of single instructions.
 *
 * Given the whole shuffle, LLVM builds each register of the result apart, slowly and with little shared. Vector
 * instructions mostly work within blocks of 16 bytes, so the networks do too, and move whole blocks in one other step.
 */
#include "targets/llvm/values.h"

enum { BLOCK_BYTES = 16, MOST_WAYS = 32, MOST_BLOCKS = 4, MOST_LANES = BLOCK_BYTES * MOST_BLOCKS };

typedef struct Network {
    Emitter *e;
    int ways;
    int block_lanes, blocks; /* of a register */
    Value registers[MOST_WAYS];
} Network;

static int block_lanes(Value a)
{
    return BLOCK_BYTES / type_bytes(a.type);
}

/* The same picks in each block, where those of `b` follow the block's own. */
static Value pick_in_blocks(Emitter *e, Value a, Value b, const int *picks)
{
    int all[MOST_LANES], lanes = block_lanes(a);
    for (int i = 0; i < a.type.lanes; i++)
        all[i] = picks[i % lanes] / lanes * a.type.lanes + i / lanes * lanes + picks[i % lanes] % lanes;
    return ll_pick(e, a, b, all, a.type.lanes);
}

static Value zip(Emitter *e, Value a, Value b, bool upper)
{
    int picks[BLOCK_BYTES] = {0}, lanes = block_lanes(a);
    for (int i = 0; i < lanes; i++)
        picks[i] = upper * lanes / 2 + i / 2 + i % 2 * lanes;
    return pick_in_blocks(e, a, b, picks);
}

/* Interleaves the registers' lanes, laid end to end, that many ways. It is a power of two. */
static void zip_all(Network *net, int ways)
{
    for (; ways > 1; ways /= 2) {
        Value zipped[MOST_WAYS];
        for (int i = 0; i < net->ways; i++)
            zipped[i] = zip(net->e, net->registers[i / 2], net->registers[(net->ways + i) / 2], i % 2);
        for (int i = 0; i < net->ways; i++)
            net->registers[i] = zipped[i];
    }
}

/* Lane i of each block comes from the register (start + i * step) % 3. */
static Value blend_three(const Network *net, int start, int step)
{
    Value blended = net->registers[0];
    for (int source = 1; source < 3; source++) {
        int picks[BLOCK_BYTES] = {0};
        for (int i = 0; i < net->block_lanes; i++)
            picks[i] = (start + i * step) % 3 == source ? net->block_lanes + i : i;
        blended = pick_in_blocks(net->e, blended, net->registers[source], picks);
    }
    return blended;
}

/* Three has no factor in common with a block's lanes, so no two lanes of one vector end up at the same place. */
static void interleave_three(Network *net)
{
    int lanes = net->block_lanes, picks[BLOCK_BYTES] = {0};
    for (int way = 0; way < 3; way++) {
        for (int i = 0; i < lanes; i++)
            picks[(3 * i + way) % lanes] = i;
        net->registers[way] = pick_in_blocks(net->e, net->registers[way], NO_VALUE, picks);
    }
    Value first = blend_three(net, 0, 1), second = blend_three(net, lanes, 1);
    net->registers[2] = blend_three(net, 2 * lanes, 1);
    net->registers[0] = first;
    net->registers[1] = second;
}

/* The lane at place i of register r has the way (r * lanes + i) % 3, and lanes % 3 is its own inverse. */
static Value deinterleave_three(const Network *net, int way)
{
    int lanes = net->block_lanes, picks[BLOCK_BYTES] = {0};
    for (int i = 0; i < lanes; i++)
        picks[i] = (3 * i + way) % lanes;
    return pick_in_blocks(net->e, blend_three(net, way * lanes, 2 * lanes), NO_VALUE, picks);
}

/* Deinterleaving is interleaving as many ways as a block has lanes, or has groups of lanes of one way. */
static Value deinterleave_evenly(Network *net, int way)
{
    Type type = net->registers[0].type;
    int group = net->block_lanes / net->ways, picks[BLOCK_BYTES] = {0};
    for (int r = 0; group > 1 && r < net->ways; r++) {
        for (int i = 0; i < net->block_lanes; i++)
            picks[i] = i % group * net->ways + i / group;
        Value grouped = pick_in_blocks(net->e, net->registers[r], NO_VALUE, picks);
        net->registers[r] =
            ll_reinterpret(net->e, grouped, with_lanes(TYPE_UINT(type.bits * group), type.lanes / group));
    }
    zip_all(net, block_lanes(net->registers[0]));
    return ll_reinterpret(net->e, net->registers[way], type);
}

/* One register of the lanes first, first + ways and so on. */
static Value deinterleave(Network *net, Value a, int first)
{
    int way = first % net->ways, lanes = net->block_lanes;
    for (int r = 0; r < net->ways; r++) {
        Value blocks[MOST_BLOCKS];
        for (int b = 0; b < net->blocks; b++)
            blocks[b] = ll_slice(net->e, a, first - way + (b * net->ways + r) * lanes, lanes);
        net->registers[r] = ll_concatenate(net->e, blocks, net->blocks);
    }
    return net->ways == 3 ? deinterleave_three(net, way) : deinterleave_evenly(net, way);
}

/* As many registers as there are ways, whose lanes start at those picks. */
static Value interleave(Network *net, Value a, const int *picks)
{
    for (int way = 0; way < net->ways; way++)
        net->registers[way] = ll_slice(net->e, a, picks[way], net->block_lanes * net->blocks);
    if (net->ways == 3)
        interleave_three(net);
    else
        zip_all(net, net->ways);
    Value blocks[MOST_WAYS * MOST_BLOCKS];
    for (int i = 0; i < net->ways * net->blocks; i++)
        blocks[i] = ll_slice(net->e, net->registers[i % net->ways], i / net->ways * net->block_lanes, net->block_lanes);
    return ll_concatenate(net->e, blocks, net->ways * net->blocks);
}

/* Chooses the widest registers that divide each way's lanes, if a network suits them at all. */
static bool plan(Network *net, Value a, int ways, int lanes_of_way)
{
    Emitter *e = net->e;
    net->ways = ways;
    net->block_lanes = block_lanes(a);
    net->blocks = e->processor->vector_bytes / BLOCK_BYTES;
    while (net->blocks > 0 && lanes_of_way % (net->blocks * net->block_lanes) != 0)
        net->blocks /= 2;
    return net->blocks > 0 && ways >= 3 && ways <= MOST_WAYS && (ways == 3 || !(ways & (ways - 1))) &&
           e->isa->needs_network && e->isa->needs_network(e->processor, a.type, ways);
}

static bool plan_interleave(Network *net, Value a, const int *picks, int lanes)
{
    int ways = 1;
    while (ways < lanes && picks[ways] != picks[0] + 1)
        ways++;
    if (lanes % ways != 0 || !plan(net, a, ways, lanes / ways) || picks[0] == picks[1])
        return false;
    for (int i = 0; i < lanes; i++)
        if (picks[i] != picks[i % ways] + i / ways)
            return false;
    return true;
}

static bool plan_deinterleave(Network *net, Value a, const int *picks, int lanes)
{
    if (!plan(net, a, picks[1] - picks[0], lanes))
        return false;
    for (int i = 0; i < lanes; i++) {
        int place = i % (net->block_lanes * net->blocks);
        if (place ? picks[i] != picks[i - 1] + net->ways : (picks[i] - picks[i] % net->ways) % net->block_lanes != 0)
            return false;
    }
    return true;
}

Value ll_shuffle(Emitter *e, Value a, const int *picks, int lanes)
{
    Network net = {.e = e};
    bool moves_bytes = lanes > 1 && a.type.kind != KIND_BOOL;
    bool interleaves = moves_bytes && plan_interleave(&net, a, picks, lanes);
    if (!interleaves && !(moves_bytes && plan_deinterleave(&net, a, picks, lanes)))
        return ll_pick(e, a, NO_VALUE, picks, lanes);
    int part_lanes = net.block_lanes * net.blocks * (interleaves ? net.ways : 1), count = lanes / part_lanes;
    Value *parts = NEW_ARRAY(e->arena, Value, count);
    for (int i = 0; i < count; i++, picks += part_lanes)
        parts[i] = interleaves ? interleave(&net, a, picks) : deinterleave(&net, a, picks[0]);
    return ll_concatenate(e, parts, count);
}
