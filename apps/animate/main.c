#include "animate.h"

#include <errno.h>
#include <getopt.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <weft/image.h>

enum { USUAL_THREADS = 4, USUAL_FRAMES = 300, MOST_FRAMES = 100000, BAD_USAGE = 2 };

static const char usage[] = "Usage: animate [--threads N] [--frames N] TRACE OUT.gif\n"
                            "\n"
                            "Draws the order in which a trace stores and loads its values. TRACE may be - for\n"
                            "standard input. To get one:\n"
                            "\n"
                            "  weft run blur.weft --size 16x12 --target host-trace -o out.npy 2> blur.trace\n"
                            "\n"
                            "  --threads N  how many tasks of a parallel loop to show at once (default: 4)\n"
                            "  --frames N   the most frames to show steps in (default: 300)\n";

bool complain(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    fputs("animate: ", stderr);
    vfprintf(stderr, format, values);
    fputc('\n', stderr);
    va_end(values);
    return false;
}

static bool parse_count(long *count, const char *option, const char *text, long most)
{
    if (*count)
        return complain("%s is given twice", option);
    char *end;
    *count = strtol(text, &end, 10);
    return (*end == '\0' && *count >= 1 && *count <= most) ||
           complain("%s takes a number from 1 to %ld, not '%s'", option, most, text);
}

static bool load(Trace *trace, const char *path)
{
    FILE *file = strcmp(path, "-") == 0 ? stdin : fopen(path, "re");
    if (!file)
        return complain("cannot read %s: %s", path, strerror(errno));
    bool fine = read_trace(trace, file);
    fclose(file);
    return fine;
}

static bool save(const Trace *trace, long frames, const char *path)
{
    char *bytes = NULL;
    size_t size = 0;
    FILE *file = open_memstream(&bytes, &size);
    if (!file)
        return complain("out of memory");
    bool fine = play(trace, frames, file);
    if (fclose(file) != 0 && fine)
        fine = complain("out of memory");
    fine = fine && (wf_file_save(bytes, size, path) == WF_OK || complain("%s", wf_last_error()));
    free(bytes);
    return fine;
}

int main(int argc, char **argv)
{
    static const struct option options[] = {{"threads", required_argument, NULL, 't'},
                                            {"frames", required_argument, NULL, 'f'},
                                            {"help", no_argument, NULL, 'h'},
                                            {0}};
    long threads = 0, frames = 0;
    for (int option; (option = getopt_long(argc, argv, "h", options, NULL)) != -1;) {
        if (option == 'h')
            return fputs(usage, stdout) < 0;
        if (option == '?' || !(option == 't' ? parse_count(&threads, "--threads", optarg, MOST_THREADS)
                                             : parse_count(&frames, "--frames", optarg, MOST_FRAMES)))
            return BAD_USAGE;
    }
    if (argc - optind != 2) {
        fputs(usage, stderr);
        return BAD_USAGE;
    }
    Trace trace = {0};
    bool fine = load(&trace, argv[optind]);
    if (fine) {
        order_events(&trace, threads ? (int)threads : USUAL_THREADS);
        fine = save(&trace, frames ? frames : USUAL_FRAMES, argv[optind + 1]);
    }
    free(trace.events);
    return fine ? EXIT_SUCCESS : EXIT_FAILURE;
}
