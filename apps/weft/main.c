#include "tool.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

static Outcome with_files(const Options *options, Outcome (*command)(const Options *, wf_context *))
{
    wf_context *context = NULL;
    Outcome outcome = read_files(&context, options);
    if (outcome == SUCCESS)
        outcome = command(options, context);
    wf_context_free(context);
    return outcome;
}

static Outcome execute(const Options *options)
{
    if (options->no_cache)
        wf_cache_set_limit(0);
    switch (options->command) {
    case COMMAND_RUN: return with_files(options, run);
    case COMMAND_BENCH: return with_files(options, bench);
    case COMMAND_SHOW: return with_files(options, show);
    case COMMAND_SCHEDULE: return with_files(options, schedule);
    case COMMAND_COMPILE: return with_files(options, compile);
    case COMMAND_HELP: print_help(); break;
    case COMMAND_VERSION: printf("weft %s\n", wf_version()); break;
    }
    return SUCCESS;
}

int main(int argc, char **argv)
{
    /* A limit on file size then fails the write, which cleans up, and does not kill the process. */
    signal(SIGXFSZ, SIG_IGN);
    Options options;
    Outcome outcome = parse_options(&options, argc, argv);
    if (outcome == SUCCESS)
        outcome = execute(&options);
    free_options(&options);
    if (outcome == SUCCESS && (fflush(stdout) != 0 || ferror(stdout)))
        outcome = complain(REFUSAL, "cannot write to standard output: %s", strerror(errno));
    return (int)outcome;
}
