/* The tape. Adjoints read forward values where they are, so it keeps track of the cells that must not change. */
#include "fields/tape.h"

#include "ir/range.h"
#include "ir/walk.h"

#include <stdlib.h>
#include <weft/tape.h>

/* Cells of a field whose values an adjoint reads; with no field, a layout whose active cells it runs over. */
typedef struct Need {
    const wf_layout *layout;
    const wf_field *field;
    const Update *update;
    Range box[WF_MAX_AXES];
} Need;

struct Tape {
    wf_field *loss;
    bool is_recording; /* not while it makes launches of its own */
    Arena arena;       /* its status is the first refusal */
    Launches launches;
    VEC(Need) needs;
};

static Need need_of(const Update *update, const Node *call, const Launch *launch)
{
    const wf_field *field = func_of(call)->field;
    Need need = {field->layout, field, .update = update};
    for (int a = 0; a < call->count; a++)
        need.box[a] = coordinate_range(update, call->kids[a], launch);
    return need;
}

static bool is_gradient(const wf_field *field)
{
    bool found = false;
    EACH(other, field->layout->fields)
        found |= (*other)->gradient == field;
    return found;
}

static void add_need(Tape *tape, Need need)
{
    for (int i = tape->needs.count - 1; i >= 0; i--) {
        Need *known = &tape->needs.at[i];
        bool covers = known->layout == need.layout && known->field == need.field;
        for (int a = 0; covers && a < need.layout->rank; a++)
            covers = known->box[a].min <= need.box[a].min && need.box[a].max <= known->box[a].max;
        if (covers)
            return;
    }
    PUSH(&tape->arena, tape->needs, need);
}

static void note_needs(Tape *tape, const Update *adjoint, const Launch *launch)
{
    if (listed_layout(adjoint))
        add_need(tape, (Need){adjoint->active, .update = adjoint});
    EACH(call, adjoint->field_reads)
        if (!is_gradient(func_of(*call)->field))
            add_need(tape, need_of(adjoint, *call, launch));
}

static void check_write(Tape *tape, const Update *update, const Launch *launch)
{
    const wf_field *field = update->stage ? target_of(update)->field : NULL;
    if (!field)
        return;
    wf_site site = update->stage->definition.site;
    if (is_gradient(field))
        fail(&tape->arena, site, WF_ERROR_DEFINITION, "the kernel %s writes the gradient %s while the tape is open",
             update->kernel->name, field->name);
    Range box[WF_MAX_AXES];
    for (int a = 0; a < field->layout->rank; a++)
        box[a] = coordinate_range(update, update->stage->definition.coordinates.at[a], launch);
    EACH(need, tape->needs) {
        bool meets = need->field
                         ? need->field == field
                         : need->layout == field->layout && update->needs_marks && need->layout->last_sparse >= 0;
        for (int a = 0; meets && need->field && a < field->layout->rank; a++)
            meets = need->box[a].min <= box[a].max && box[a].min <= need->box[a].max;
        if (meets)
            fail(&tape->arena, site, WF_ERROR_DEFINITION,
                 "under the tape, the kernel %s %s %s, but the adjoint of %s needs %s; write to %s",
                 update->kernel->name, need->field ? "overwrites" : "may activate cells of", field->name,
                 need->update->forward->kernel->name, need->field ? "the old values" : "the same active cells",
                 need->field ? "another field, or other cells" : "another layout");
    }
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
                    fail(&tape->arena, (*forward)->stage->definition.site, WF_ERROR_DEFINITION,
                         "under the tape, the kernel %s overwrites %s, which its own adjoint needs",
                         (*forward)->kernel->name, target_of(*forward)->name);
            wf_buffer *given = kept->arguments[use->argument].as.buffer, *copy = wf_buffer_new_like(given);
            wf_status status = copy ? wf_buffer_copy(copy, given) : wf_last_status();
            wf_buffer_free(status == WF_OK ? given : copy);
            check(&tape->arena, status);
            kept->values[use->argument].pointer = kept->arguments[use->argument].as.buffer = copy;
            is_copied[use->argument] = true;
        }
}

static void record_launch(Tape *tape, const Launch *launch)
{
    wf_kernel *adjoint = adjoint_of(launch->kernel);
    if (!adjoint)
        fail(&tape->arena, NOWHERE, wf_last_status(), "%s", wf_last_error());
    EACH(update, launch->kernel->updates) {
        EACH(reversed, adjoint->updates)
            if ((*reversed)->forward == *update)
                note_needs(tape, *reversed, launch);
        check_write(tape, *update, launch);
    }
    copy_buffers(tape,
                 launch_keep(&tape->arena, &tape->launches, &(Launch){adjoint, launch->arguments, launch->values}));
}

static wf_status tape_status(const Tape *tape)
{
    return tape->arena.status == WF_OK ? WF_OK : wf_rt_set_error(tape->arena.status, "%s", tape->arena.message);
}

wf_status tape_record(Tape *tape, const Launch *launch)
{
    if (!tape || !tape->is_recording)
        return WF_OK;
    Trap trap;
    TRY(&tape->arena, &trap) {
        if (tape->arena.status == WF_OK)
            record_launch(tape, launch);
        trap_leave(&tape->arena);
    }
    return tape_status(tape);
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

static wf_func *unnamed_func(wf_context *context, wf_field *field)
{
    GUARDED(context)
        return leave(context, field_stand_in(context, NOWHERE, field, NULL));
    return NULL;
}

/* Queues the setting of all of its active cells. */
static wf_status set_field(wf_field *field, int value)
{
    if (!field->setter) {
        wf_context *wf = wf_context_new();
        wf_func *func = unnamed_func(wf, field);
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
    if (!(queue->tape = new_part(queue, sizeof(Tape), "a tape")))
        return wf_last_status();
    queue->tape->loss = loss;
    for (const wf_layout *layout = queue->layouts; layout; layout = layout->next)
        EACH(field, layout->fields)
            if (!layout->is_freed && (*field == loss || is_gradient(*field)) && set_field(*field, 0) != WF_OK) {
                tape_discard(queue);
                return wf_last_status();
            }
    queue->tape->is_recording = true;
    return WF_OK;
}

wf_status wf_tape_end(wf_field *loss)
{
    if (!loss)
        return refuse_null();
    wf_queue *queue = loss->layout->queue;
    Tape *tape = queue->tape;
    if (!tape || tape->loss != loss)
        return wf_rt_set_error(WF_ERROR_ARGUMENT, "no tape is open for the loss %s", loss->name);
    tape->is_recording = false;
    wf_status status = tape_status(tape) == WF_OK ? set_field(loss->gradient, 1) : wf_last_status();
    for (int i = tape->launches.count - 1; i >= 0 && status == WF_OK; i--)
        status = queue_launch(tape->launches.at[i]);
    tape_discard(queue);
    queue_sweep(queue);
    return status;
}
