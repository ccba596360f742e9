/* The tape. Adjoints read forward values where they are, so it keeps track of the cells that must not change. */
#include "fields/tape.h"

#include "ir/node.h"
#include "runtime/types.h"

#include <stdlib.h>
#include <weft/tape.h>

struct Tape {
    wf_field *loss;
    bool is_recording; /* not while it makes launches of its own */
    Arena arena;       /* sticky, so the first refusal stands */
    Launches launches;
    Map needed; /* a field -> the Boxes of it that adjoints read, each labelled with the forward kernel */
    Map listed; /* a layout -> a kernel whose adjoint runs over its active cells */
    Map packed; /* an integer field -> the kernel that put the bits of a float field's values in it */
};

/* The Vars of a stored Func may be anywhere, even if the update has loops of the same names. */
static Box box_of(const Update *update, const Node *const *coordinates, int rank, bool is_early, const Launch *launch)
{
    Box box = {.rank = rank};
    for (int a = 0; a < rank; a++)
        box.axes[a] = is_early && coordinates[a]->flags & HAS_VARYING
                          ? type_range(TYPE_INT(32))
                          : coordinate_range(update, coordinates[a], launch);
    return box;
}

static void note_needs(Tape *tape, const Update *adjoint, const Launch *launch)
{
    const wf_kernel *forward = adjoint->forward->kernel;
    if (listed_layout(adjoint))
        map_put(&tape->arena, &tape->listed, adjoint->active, forward);
    EACH(use, adjoint->uses)
        EACH(call, adjoint->field_reads) {
            if (func_of(*call)->field != use->field || use->field->is_gradient)
                continue;
            Box box = box_of(adjoint, (*call)->kids, (*call)->count, use->is_early, launch);
            Boxes *boxes = boxes_add(&tape->arena, map_get(&tape->needed, use->field), &box, forward);
            map_put(&tape->arena, &tape->needed, use->field, boxes);
        }
}

static wf_site site_of(const Update *update)
{
    return update->stage ? update->stage->definition.site : NOWHERE;
}

/* They are 0 until the adjoints run, and an adjoint that read one would find something else. */
static void check_gradients(Tape *tape, const wf_kernel *kernel)
{
    EACH(update, kernel->updates)
        EACH(use, (*update)->uses)
            if (use->field && use->field->is_gradient)
                arena_fail(&tape->arena, site_of(*update), WF_ERROR_DEFINITION,
                           "the kernel %s %s the gradient %s while the tape is open", kernel->name,
                           use->writes ? "writes" : "reads", use->field->name);
}

static void check_write(Tape *tape, const Update *update, const Launch *launch)
{
    const wf_field *field = update->stage ? target_of(update)->field : NULL;
    if (!field)
        return;
    Box box = box_of(update, update->stage->definition.coordinates.at, field->layout->rank, false, launch);
    const wf_kernel *reader = boxes_meeting(map_get(&tape->needed, field), &box);
    const wf_kernel *lister =
        update->needs_marks && field->layout->last_sparse >= 0 ? map_get(&tape->listed, field->layout) : NULL;
    if (reader || lister)
        arena_fail(&tape->arena, site_of(update), WF_ERROR_DEFINITION,
                   "under the tape, the kernel %s %s %s, but the adjoint of %s needs %s; write to %s",
                   update->kernel->name, reader ? "overwrites" : "may activate cells of", field->name,
                   (reader ? reader : lister)->name, reader ? "the old values" : "the same active cells",
                   reader ? "another field, or other cells" : "another layout");
}

/* A float's bits may go from one integer field to another, and may be compared. As a float again, they would have lost
 * their gradient. */
static void track_bits(Tape *tape, const Update *update)
{
    const wf_field *target = update->stage ? target_of(update)->field : NULL;
    const wf_kernel *packer = NULL;
    EACH(use, update->uses)
        if (!packer && use->field && (use->passes_bits || !update->stage))
            packer = map_get(&tape->packed, use->field);
    packer = update->packs ? update->kernel : packer;
    if (packer && (!target || is_float_type(target->type)))
        arena_fail(
            &tape->arena, site_of(update), WF_ERROR_DEFINITION,
            "cannot differentiate the kernel %s: it makes %s from an integer that reinterpret or C code made from a "
            "float in the kernel %s; keep the value in a float field",
            update->kernel->name, target ? "a float" : "a buffer's values", packer->name);
    if (target && (packer || update->overwrites))
        map_put(&tape->arena, &tape->packed, target, packer);
}

/* Nothing tells the tape when the host changes a buffer, so adjoints get copies of those that they read. */
static void copy_buffers(Tape *tape, Launch *kept)
{
    bool *is_copied = NEW_ARRAY(&tape->arena, bool, kept->kernel->argument_count);
    EACH(update, kept->kernel->updates)
        EACH(use, (*update)->uses) {
            if (use->field || is_copied[use->argument])
                continue;
            EACH(forward, (*update)->forward->kernel->updates)
                if ((*forward)->uses.at[0].argument == use->argument)
                    arena_fail(&tape->arena, (*forward)->stage->definition.site, WF_ERROR_DEFINITION,
                               "under the tape, the kernel %s overwrites %s, which its own adjoint needs",
                               (*forward)->kernel->name, target_of(*forward)->name);
            wf_buffer *given = kept->arguments[use->argument].as.buffer, *copy = wf_buffer_new_like(given);
            wf_status status = copy ? wf_buffer_copy(copy, given) : wf_last_status();
            wf_buffer_free(status == WF_OK ? given : copy);
            check_runtime(&tape->arena, status);
            kept->values[use->argument].pointer = kept->arguments[use->argument].as.buffer = copy;
            is_copied[use->argument] = true;
        }
}

static void record_launch(void *state)
{
    const Launch *launch = state;
    Tape *tape = launch->kernel->queue->tape;
    check_gradients(tape, launch->kernel);
    wf_kernel *adjoint = adjoint_of(&tape->arena, launch->kernel);
    EACH(update, launch->kernel->updates) {
        EACH(reversed, adjoint->updates)
            if ((*reversed)->forward == *update)
                note_needs(tape, *reversed, launch);
        check_write(tape, *update, launch);
        track_bits(tape, *update);
    }
    copy_buffers(tape,
                 launch_keep(&tape->arena, &tape->launches, &(Launch){adjoint, launch->arguments, launch->values}));
}

const Error *tape_record(Launch *launch)
{
    Tape *tape = launch->kernel->queue->tape;
    return tape && tape->is_recording ? arena_attempt(&tape->arena, WALK_NOTHING, record_launch, launch) : NULL;
}

const wf_field *tape_loss(const Tape *tape)
{
    return tape->loss;
}

void tape_discard(wf_queue *queue)
{
    Tape *tape = queue->tape;
    if (!tape)
        return;
    EACH(launch, tape->launches)
        launch_release(*launch);
    arena_free(&tape->arena);
    free(tape);
    queue->tape = NULL;
}

/* Queues the setting of all of its active cells. */
static wf_status set_field(wf_field *field, int value)
{
    if (!field->setter) {
        wf_context *wf = wf_context_new();
        wf_func *func = field_func_unnamed(wf, field);
        wf_rdom *cell = field->layout->rank ? wf_active(func, "cell") : NULL;
        wf_expr coordinates[WF_MAX_AXES];
        for (int a = 0; a < field->layout->rank; a++)
            coordinates[a] = wf_element(cell, a);
        wf_define(wf_at(func, wf_spread(coordinates, field->layout->rank)), wf_param_new(wf, "value", field->type));
        char name[MAX_NAME + 1];
        snprintf(name, sizeof name, "set_%s", field->name);
        field->setter = wf_kernel_new(field->layout->queue, wf, name);
        wf_context_free(wf);
    }
    return wf_launch(field->setter, value);
}

wf_status wf_tape_begin(wf_field *loss)
{
    if (!wf_field_gradient(loss))
        return wf_last_status();
    wf_queue *queue = loss->layout->queue;
    if (queue->tape || loss->layout->rank)
        return wf_rt_set_error(WF_ERROR_ARGUMENT,
                               queue->tape ? "cannot open a tape for %s, as one is open already"
                                           : "the loss %s must be a scalar",
                               loss->name);
    if (!(queue->tape = new_part(sizeof(Tape), "a tape")))
        return wf_last_status();
    queue->tape->loss = loss;
    queue->tape->arena.is_sticky = true;
    for (const wf_layout *layout = queue->layouts; layout; layout = layout->next)
        EACH(field, layout->fields)
            if (!layout->is_freed && (*field == loss || (*field)->is_gradient) && set_field(*field, 0) != WF_OK) {
                tape_discard(queue);
                return wf_last_status();
            }
    queue->tape->is_recording = true;
    return WF_OK;
}

wf_status wf_tape_end(wf_field *loss)
{
    if (!loss)
        return refuse_null(HANDLE_FIELD);
    wf_queue *queue = loss->layout->queue;
    Tape *tape = queue->tape;
    if (!tape || tape->loss != loss)
        return wf_rt_set_error(WF_ERROR_ARGUMENT, "no tape is open for the loss %s", loss->name);
    tape->is_recording = false;
    const Error *refusal = sticky_error(&tape->arena);
    wf_status status = refusal ? error_report(refusal) : set_field(loss->gradient, 1);
    for (int i = tape->launches.count - 1; i >= 0 && status == WF_OK; i--)
        status = queue_launch(tape->launches.at[i]);
    tape_discard(queue);
    queue_sweep(queue);
    return status;
}
