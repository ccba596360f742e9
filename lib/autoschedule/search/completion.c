#include "autoschedule/search.h"

static Completion completion_new(Scheduler *scheduler, Schedule factoring)
{
    Completion completion = {scheduler_clone(scheduler, factoring), .is_factored = factoring.count > 0};
    completion.search = search_new(scheduler->arena, &completion.clone.problem);
    completion.choices = search_best(completion.search);
    completion.cycles = completion.search->forecast->cycles;
    return completion;
}

int complete_schedule(Scheduler *scheduler, Completion completions[MOST_COMPLETIONS])
{
    Completion plain = completions[0] = completion_new(scheduler, (Schedule){0});
    Writer writer = {scheduler, .clone = &plain.clone};
    write_factoring(&writer, plain.search->outline);
    if (!writer.schedule.count)
        return 1;
    Completion factored = completion_new(scheduler, writer.schedule);
    bool is_better = factored.cycles < plain.cycles;
    completions[!is_better] = factored;
    completions[is_better] = plain;
    return 2;
}

Schedule completion_directives(Scheduler *scheduler, const Completion *completion, Choices choices)
{
    Writer writer = {scheduler, .clone = &completion->clone};
    forecast_for(completion->search->forecast, choices);
    write_choices(&writer, completion->search->forecast);
    return writer.schedule;
}

static bool is_accepted(Scheduler *scheduler, const Completion *completion, Choices choices, Schedule *added)
{
    *added = completion_directives(scheduler, completion, choices);
    return scheduler_accepts(scheduler, *added);
}

/* The model's bounds are not the compiler's, and the user's directives may rule out more than it sees. */
Schedule accepted_directives(Scheduler *scheduler, const Completion *completions, int count)
{
    Schedule added = {0};
    for (int i = 0; i < count; i++)
        if (is_accepted(scheduler, &completions[i], completions[i].choices, &added))
            return added;
    const Completion *plain = &completions[completions[0].is_factored];
    if (is_accepted(scheduler, plain, search_start(plain->search, false), &added) ||
        is_accepted(scheduler, plain, choices_plain(plain->search->outline), &added))
        return added;
    return (Schedule){0};
}
