#include "autoschedule/directives.h"

#include "lang/analysis.h"
#include "lang/context.h"
#include "support/text.h"

#include <ctype.h>
#include <string.h>

typedef VEC(const char *) Words;

typedef struct Writer {
    Arena *arena;
    const Forecast *forecast;
    wf_context *users;
    Text text;
} Writer;

/* One stage's directives, and the names of the loops that they make. */
typedef struct Chain {
    Writer *writer;
    const Sweep *sweep;
    bool is_general; /* for the runs that a specialization does not take */
    Text text;
    Words loops; /* as they stand, innermost first */
    Words unrolled;
    const char *vectorized;
} Chain;

const char *unused_name(Arena *arena, wf_context *users, wf_context *ours, const char *stem)
{
    enum { LONGEST_STEM = 100 };
    char *plain = arena_format(arena, "%.*s", LONGEST_STEM, stem), *end = plain;
    for (const char *letter = plain; *letter; letter++)
        if (isalnum((unsigned char)*letter) || *letter == '_')
            *end++ = *letter;
    *end = '\0';
    const char *name = plain;
    for (int number = 2; name_find(users, name) || name_find(ours, name); number++)
        name = arena_format(arena, "%s%d", plain, number);
    return name;
}

static const char *new_name(const Writer *writer, const char *stem, const char *ending)
{
    return unused_name(writer->arena, writer->users, writer->forecast->outline->context,
                       arena_format(writer->arena, "%.90s%s", stem, ending));
}

/* The name of a piece of a track, which is none of the stage's other loops. */
static const char *piece_name(const Writer *writer, const Step *step, int track, char letter)
{
    bool is_plain = true;
    for (const char *at = step->tracks.at[track].name; *at; at++)
        is_plain &= isalpha((unsigned char)*at) != 0;
    is_plain &= strlen(step->tracks.at[track].name) < 90;
    return new_name(writer, step->tracks.at[track].name,
                    is_plain ? arena_format(writer->arena, "%c", letter)
                             : arena_format(writer->arena, "_%d%c", track, letter));
}

static bool has_inner_ring(const Sweep *sweep, int ring)
{
    for (int i = ring + 1; i < sweep->ring_count; i++)
        if (sweep->rings[i].track == sweep->rings[ring].track)
            return true;
    return false;
}

static const char *ring_name(const Writer *writer, const Sweep *sweep, int ring)
{
    int track = sweep->rings[ring].track;
    return has_inner_ring(sweep, ring) ? piece_name(writer, sweep->step, track, 'o')
                                       : sweep->step->tracks.at[track].name;
}

static const char *tier_loop(const Writer *writer, const Tier *tier)
{
    bool is_fused = tier->rings == tier->host->tile_rings && tier->rings > 1;
    return is_fused ? new_name(writer, "task", "") : ring_name(writer, tier->host, tier->rings - 1);
}

static void add_place(Writer *writer, Text *text, const char *verb, const Tier *tier)
{
    if (tier->host)
        text_add(text, ".%s_at(%s, %s)", verb, stage_name(writer->arena, tier->host->step->stage),
                 tier_loop(writer, tier));
    else
        text_add(text, ".%s_root()", verb);
}

static void add_list(Text *text, const char *directive, Words words)
{
    for (int i = 0; i < words.count; i++)
        text_add(text, "%s%s%s", i ? ", " : arena_format(text->arena, ".%s(", directive), words.at[i],
                 i + 1 == words.count ? ")" : "");
}

static void split(Chain *chain, int track, const char *whole, const char *outer, const char *inner, double factor)
{
    const Sweep *sweep = chain->sweep;
    /* A tail that shifted inwards would lose the alignment. */
    bool is_guarded = !chain->is_general && sweep->trace->aligns >> track & 1;
    const char *guard = name_find(chain->writer->users, "guard_with_if") ? BUILTIN_PREFIX : "";
    text_add(&chain->text, ".split(%s, %s, %s, %.0f%s%s%s)", whole, outer, inner, factor, is_guarded ? ", " : "",
             is_guarded ? guard : "", is_guarded ? "guard_with_if" : "");
    PUSH(chain->text.arena, chain->loops, NULL);
    int place = chain->loops.count - 1;
    for (; strcmp(chain->loops.at[place - 1], whole) != 0; place--)
        chain->loops.at[place] = chain->loops.at[place - 1];
    chain->loops.at[place] = outer;
    chain->loops.at[place - 1] = inner;
}

/* Without the specialization, unrolling for its sake would only make more code. */
static int copies_written(const Chain *chain, int track)
{
    const Sweep *sweep = chain->sweep;
    bool is_presumed = sweep->trace->aligns >> track & 1 || (sweep->unrolling.whole >> track & 1 &&
                                                             sweep->step->tracks.at[track].reach.certainty == PRESUMED);
    return chain->is_general && is_presumed ? 1 : copies_along(&sweep->unrolling, track);
}

static void split_vectors(Chain *chain, int track)
{
    const Sweep *sweep = chain->sweep;
    Arena *arena = chain->text.arena;
    const char *name = sweep->step->tracks.at[track].name, *inner = piece_name(chain->writer, sweep->step, track, 'i');
    int phases = copies_written(chain, track);
    split(chain, track, name, name, inner, sweep->lanes * sweep->vectors * phases);
    if (phases > 1) {
        PUSH(arena, chain->unrolled, piece_name(chain->writer, sweep->step, track, 'p'));
        split(chain, track, inner, inner, LAST(chain->unrolled), phases);
    }
    if (sweep->vectors > 1) {
        PUSH(arena, chain->unrolled, piece_name(chain->writer, sweep->step, track, 'v'));
        split(chain, track, inner, LAST(chain->unrolled), inner, sweep->lanes);
    }
    chain->vectorized = inner;
}

static void split_copies(Chain *chain, int track)
{
    const Step *step = chain->sweep->step;
    const char *name = step->tracks.at[track].name;
    int copies = copies_written(chain, track);
    if (step->tracks.at[track].dim < 0 && chain->sweep->unrolling.whole >> track & 1) {
        PUSH(chain->text.arena, chain->unrolled, name);
    } else if (copies > 1) {
        PUSH(chain->text.arena, chain->unrolled, piece_name(chain->writer, step, track, 'i'));
        split(chain, track, name, name, LAST(chain->unrolled), copies);
    }
}

static void split_all(Chain *chain)
{
    const Sweep *sweep = chain->sweep;
    const Step *step = sweep->step;
    for (int ring = sweep->ring_count - 1; ring >= 0; ring--) {
        int track = sweep->rings[ring].track;
        const char *name = step->tracks.at[track].name;
        double span = sweep->rings[ring].span;
        /* A block has as many threads where each makes fewer copies. */
        if (chain->writer->forecast->outline->hardware->is_gpu)
            span = span / copies_along(&sweep->unrolling, track) * copies_written(chain, track);
        if (has_inner_ring(sweep, ring))
            split(chain, track, name, ring_name(chain->writer, sweep, ring), name, span);
    }
    if (sweep->vector_track >= 0)
        split_vectors(chain, sweep->vector_track);
    for (int is_domain = 0; is_domain < 2; is_domain++)
        for (int t = 0; t < step->tracks.count; t++)
            if (t != sweep->vector_track && (step->tracks.at[t].dim < 0) == is_domain)
                split_copies(chain, t);
}

static void reorder(Chain *chain)
{
    Arena *arena = chain->text.arena;
    Words wanted = {0};
    if (chain->vectorized)
        PUSH(arena, wanted, chain->vectorized);
    EACH(name, chain->unrolled)
        PUSH(arena, wanted, *name);
    for (int ring = chain->sweep->ring_count - 1; ring >= 0; ring--)
        PUSH(arena, wanted, ring_name(chain->writer, chain->sweep, ring));
    while (wanted.count && strcmp(LAST(wanted), chain->loops.at[wanted.count - 1]) == 0)
        wanted.count--;
    add_list(&chain->text, "reorder", wanted);
}

static void set_kinds(Chain *chain)
{
    const Sweep *sweep = chain->sweep;
    Writer *writer = chain->writer;
    bool is_gpu = writer->forecast->outline->hardware->is_gpu;
    if (chain->vectorized)
        text_add(&chain->text, ".vectorize(%s)", chain->vectorized);
    EACH(name, chain->unrolled)
        text_add(&chain->text, ".unroll(%s)", *name);
    Words threads = {0};
    for (int ring = sweep->ring_count - 1; ring >= 0; ring--)
        if (sweep->rings[ring].role == ROLE_THREAD)
            PUSH(writer->arena, threads, ring_name(writer, sweep, ring));
    add_list(&chain->text, "gpu_threads", threads);
    if (!sweep->tile_rings) {
        text_add(&chain->text, "%s", is_gpu && !sweep->lodging->tier->host ? ".gpu_single_thread()" : "");
        return;
    }
    const char *task = ring_name(writer, sweep, sweep->tile_rings - 1);
    for (int ring = sweep->tile_rings - 2; ring >= 0; ring--) {
        text_add(&chain->text, ".fuse(%s, %s, %s)", task, ring_name(writer, sweep, ring), new_name(writer, "task", ""));
        task = new_name(writer, "task", "");
    }
    text_add(&chain->text, ".%s(%s)", is_gpu ? "gpu_blocks" : "parallel", task);
}

/* Whether vectorize(x, lanes) says all that there is to say. */
static bool is_only_vectorized(const Sweep *sweep)
{
    bool is_plain = sweep->vector_track >= 0 && block_along(sweep, sweep->vector_track) == sweep->lanes &&
                    !sweep->tile_rings && sweep->ring_count == sweep->step->tracks.count;
    for (int ring = 0; is_plain && ring < sweep->ring_count; ring++) {
        int track = sweep->rings[ring].track, place = sweep->ring_count - 1 - ring;
        is_plain = stage_root_axis(sweep->step->stage, sweep->step->tracks.at[track].var) ==
                       sweep->step->stage->loops.at[place] &&
                   (place ? block_along(sweep, track) == 1 : track == sweep->vector_track);
    }
    return is_plain;
}

static const char *loop_directives(Writer *writer, const Sweep *sweep, bool is_general)
{
    const wf_stage *stage = sweep->step->stage;
    Chain chain = {writer, sweep, is_general, .text.arena = writer->arena};
    if (is_only_vectorized(sweep))
        return arena_format(writer->arena, ".vectorize(%s, %d)", sweep->step->tracks.at[sweep->vector_track].name,
                            sweep->lanes);
    EACH(loop, stage->loops)
        EACH(track, sweep->step->tracks)
            if (track->var == stage->axes.at[*loop].root)
                PUSH(writer->arena, chain.loops, track->name);
    split_all(&chain);
    reorder(&chain);
    set_kinds(&chain);
    return text_string(&chain.text);
}

static void add_fact(Text *text, const char *buffer, int dim, const char *figure, double value)
{
    text_add(text, "%s%s.dim(%d).%s() == %.0f", text->length ? " && " : "", buffer, dim, figure, value);
}

/* That channels and packed pixels are as the estimates say, and that the sweep's output starts where they say. */
static const char *presumption(const Writer *writer, const Sweep *sweep)
{
    Text text = {.arena = writer->arena};
    EACH(item, writer->forecast->outline->members) {
        const Member *buffer = *item;
        const char *name = buffer->func->name;
        for (int d = 0; is_buffer(buffer) && d < buffer->rank; d++) {
            Reach dim = buffer->dims[d];
            bool is_aligned = false;
            EACH_TRACK(track, buffer == sweep->step->member ? sweep->trace->aligns : 0)
                is_aligned |= sweep->step->tracks.at[track].dim == d;
            bool is_packed = buffer->is_packed && is_within_pixel(buffer, d);
            bool is_channel = dim.certainty == PRESUMED || (is_packed && breadth(dim.ends) <= WIDEST_PIXEL);
            if (is_channel || is_aligned)
                add_fact(&text, name, d, "min", dim.ends.low);
            if (is_channel)
                add_fact(&text, name, d, "extent", breadth(dim.ends));
            if (is_packed && (d || buffer->strides[d] != 1))
                add_fact(&text, name, d, "stride", buffer->strides[d]);
        }
    }
    return text_string(&text);
}

static void write_sweep(Writer *writer, const Sweep *sweep, const char *placement)
{
    const char *name = stage_name(writer->arena, sweep->step->stage);
    const char *condition = sweep->is_ours && sweep->presumes ? presumption(writer, sweep) : "";
    if (*condition)
        text_add(&writer->text, "%s.specialize(%s)%s;\n", name, condition, loop_directives(writer, sweep, false));
    const char *loops = sweep->is_ours ? loop_directives(writer, sweep, *condition) : "";
    if (*placement || *loops)
        text_add(&writer->text, "%s%s%s;\n", name, placement, loops);
}

static const char *placement_of(Writer *writer, const Lodging *lodging)
{
    const Member *member = lodging->member;
    Text text = {.arena = writer->arena};
    if (lodging->sliding_dim >= 0)
        add_place(writer, &text, "store", lodging->tier->parent);
    if (!member->is_placed)
        add_place(writer, &text, "compute", lodging->tier);
    Words order = {0};
    for (int i = 0; !is_buffer(member) && !member->has_layout && i < member->rank; i++)
        PUSH(writer->arena, order, member->func->vars.at[lodging->order[i]]->name);
    while (order.count && lodging->order[order.count - 1] == order.count - 1)
        order.count--;
    bool is_ours = true;
    EACH(step, member->steps)
        is_ours &= !step->is_scheduled;
    if (is_ours)
        add_list(&text, "reorder_storage", order);
    return text_string(&text);
}

const char *directives_for(Arena *arena, const Forecast *forecast, wf_context *users)
{
    const Members *members = &forecast->outline->members;
    Writer writer = {arena, forecast, users, {.arena = arena}};
    EACH(member, *members)
        if ((*member)->is_spare && lodging_of(forecast, *member)->is_stored)
            text_add(&writer.text, "func %s = %s.in();\n", (*member)->func->name, (*member)->func->origin->name);
    for (int i = members->count - 1; i >= 0; i--) {
        const Member *member = members->at[i];
        if (member->is_input || !forecast->lodgings[i].is_stored)
            continue;
        const char *placement = placement_of(&writer, &forecast->lodgings[i]);
        if (!member->steps.count && *placement)
            text_add(&writer.text, "%s%s;\n", member->func->name, placement);
        EACH(step, member->steps)
            write_sweep(&writer, &forecast->sweeps[step->number], step == member->steps.at ? placement : "");
    }
    return text_string(&writer.text);
}
