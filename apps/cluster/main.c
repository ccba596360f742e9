/* `weft run` over the ranks of an MPI job. */
#include "../weft/tool.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <weft/mpi.h>

static const char usage[] =
    "Usage: mpirun -n RANKS weft-cluster run FILE.weft... [NAME=VALUE]... [OPTION]... -o OUT.npy...\n"
    "\n"
    "Computes one part of the outputs on each rank. Each reads its own part of the .npy\n"
    "inputs and gets its halos from the others. All must see the same files.\n"
    "\n"
    "The words are those of `weft run`, but for --memory and --profile.";

static Outcome prepare(Options *options, Call *call, int argc, char **argv)
{
    Outcome outcome = parse_options(options, argc, argv);
    if (outcome != SUCCESS || options->command == COMMAND_HELP || options->command == COMMAND_VERSION)
        return outcome;
    if (options->command != COMMAND_RUN || options->memory || options->profile)
        return complain(BAD_USAGE, "the only command here is run, without --memory or --profile");
    wf_context *context = NULL;
    outcome = read_files(&context, options);
    if (outcome == SUCCESS)
        outcome = get_pipeline(call, context);
    wf_context_free(context);
    return outcome == SUCCESS ? bind_files(call) : outcome;
}

static Outcome worst_of_all(Outcome own)
{
    int outcome = (int)own;
    MPI_Allreduce(MPI_IN_PLACE, &outcome, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    return (Outcome)outcome;
}

static Outcome run_on_ranks(const Call *call, bool speaks)
{
    wf_mpi_report report;
    if (wf_mpi_run(MPI_COMM_WORLD, call->pipeline, call->files, call->count, &report) != WF_OK)
        return speaks ? report_last_error(call->options) : REFUSAL;
    if (speaks && report.parts > 1)
        printf("%d parts along dimension %d: ", report.parts, report.dimension);
    if (speaks)
        printf("%" PRIu64 " bytes read, %" PRIu64 " exchanged, %" PRIu64 " written\n", report.bytes_read,
               report.bytes_exchanged, report.bytes_written);
    return SUCCESS;
}

/* MPI's threads must not take a signal that the library is holding until it has deleted a file. */
static void start_mpi(int *argc, char ***argv)
{
    static const int endings[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGXCPU};
    sigset_t blocked, before;
    sigemptyset(&blocked);
    for (size_t i = 0; i < sizeof endings / sizeof *endings; i++)
        sigaddset(&blocked, endings[i]);
    pthread_sigmask(SIG_BLOCK, &blocked, &before);
    MPI_Init_thread(argc, argv, MPI_THREAD_FUNNELED, &(int){0});
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

int main(int argc, char **argv)
{
    /* A limit on file size then fails the write, which is reported. */
    signal(SIGXFSZ, SIG_IGN);
    start_mpi(&argc, &argv);
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    Options options = {0};
    Call call = {.options = &options};

    /* Rank 0 goes first, so that a mistake is reported once, and the others find its code in the cache. */
    Outcome outcome = worst_of_all(rank == 0 ? prepare(&options, &call, argc, argv) : SUCCESS);
    if (outcome == SUCCESS)
        outcome = worst_of_all(rank == 0 ? SUCCESS : prepare(&options, &call, argc, argv));
    if (outcome == SUCCESS && options.command == COMMAND_RUN)
        outcome = run_on_ranks(&call, rank == 0);
    else if (outcome == SUCCESS && rank == 0)
        puts(options.command == COMMAND_HELP ? usage : wf_version());

    free_call(&call);
    free_options(&options);
    MPI_Finalize();
    return (int)outcome;
}
