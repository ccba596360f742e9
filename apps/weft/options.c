/* The command line. */
#include "tool.h"

#include <ctype.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define LISTINGS "--loops, --ir, --llvm, --asm, --device and --html"

enum { MOST_SECONDS = 86400 };

/* What getopt gives for a word that is no option, and for the options that have no letter. */
enum {
    WORD = 1,
    SIZE = 256,
    MIN,
    LAYOUT,
    TARGET,
    NAME,
    LOAD,
    EMIT,
    VARIANTS,
    SECONDS,
    AUTO,
    TUNE,
    JSON,
    NO_CACHE,
    PROFILE,
    MEMORY,
    NO_METADATA,
    VERSION,
    HTML,
    LISTING
};

static const struct option long_options[] = {
    {"output", required_argument, NULL, 'o'},
    {"size", required_argument, NULL, SIZE},
    {"min", required_argument, NULL, MIN},
    {"layout", required_argument, NULL, LAYOUT},
    {"target", required_argument, NULL, TARGET},
    {"name", required_argument, NULL, NAME},
    {"load", required_argument, NULL, LOAD},
    {"emit", required_argument, NULL, EMIT},
    {"variants", required_argument, NULL, VARIANTS},
    {"seconds", required_argument, NULL, SECONDS},
    {"auto", no_argument, NULL, AUTO},
    {"tune", required_argument, NULL, TUNE},
    {"json", no_argument, NULL, JSON},
    {"no-cache", no_argument, NULL, NO_CACHE},
    {"profile", no_argument, NULL, PROFILE},
    {"memory", required_argument, NULL, MEMORY},
    {"no-metadata", no_argument, NULL, NO_METADATA},
    {"loops", no_argument, NULL, LISTING + WF_LISTING_LOOPS},
    {"ir", optional_argument, NULL, LISTING + WF_LISTING_IR},
    {"llvm", no_argument, NULL, LISTING + WF_LISTING_LLVM},
    {"asm", no_argument, NULL, LISTING + WF_LISTING_ASM},
    {"device", no_argument, NULL, LISTING + WF_LISTING_DEVICE},
    {"html", no_argument, NULL, HTML},
    {"help", no_argument, NULL, 'h'},
    {"version", no_argument, NULL, VERSION},
    {0},
};

static const char *const command_names[] = {[COMMAND_RUN] = "run",
                                            [COMMAND_BENCH] = "bench",
                                            [COMMAND_SHOW] = "show",
                                            [COMMAND_SCHEDULE] = "schedule",
                                            [COMMAND_COMPILE] = "compile"};

void print_help(void)
{
    puts("Usage: weft run      FILE.weft... [NAME=VALUE]... [OPTION]... -o OUT...\n"
         "       weft bench    FILE.weft... [NAME=VALUE]... [OPTION]...\n"
         "       weft show     FILE.weft... --loops | --ir[=PASS] | --llvm | --asm |\n"
         "                                  --device | --html\n"
         "       weft compile  FILE.weft... --name NAME [OPTION]... -o FOLDER\n"
         "       weft schedule FILE.weft... [NAME=VALUE]... [OPTION]... [--tune SECONDS]\n"
         "\n"
         "Compiles a pipeline, and then runs it, times it, shows its code or writes it to\n"
         "files. Several files are read as one. NAME=VALUE gives an input's file or a\n"
         "Param's value. Images are PNG, JPEG or NumPy .npy files, by their ending.\n"
         "\n"
         "  -o, --output OUT  one for each output, and for each element of a tuple\n"
         "  --size WxHxC      the outputs' extents (default: the first input's)\n"
         "  --min X,Y,C       the outputs' first coordinates (default: 0)\n"
         "  --layout L        of arrays for an (x, y, c): packed is (height, width, 3), as\n"
         "                    in Pillow and OpenCV, and planar is (3, height, width)\n"
         "  --no-metadata     save pictures without the inputs' colour profile and DPI\n"
         "  --target T        host (default), cuda, opencl, interp or ARCH-OS, with\n"
         "                    -FEATURE parts\n"
         "  --auto            schedule whatever the files leave unscheduled\n"
         "  --profile         print each Func's time, memory and repeated work\n"
         "  --load LIB.so     run the pipeline --name of this library, in place of files\n"
         "  -h, --help        print this text\n"
         "  --version         print the version\n"
         "\n"
         "For run:\n"
         "  --memory LIMIT    go through .npy files tile by tile, within that (256M, 2G)\n"
         "\n"
         "For bench:\n"
         "  --seconds S       how long to go on running (default: 1)\n"
         "  --json            print the times as a JSON object\n"
         "  --no-cache        compile afresh\n"
         "\n"
         "For schedule, which prints an automatic schedule:\n"
         "  --tune SECONDS    search further by measuring\n"
         "\n"
         "For show:\n"
         "  --loops           the loop nest that the schedule describes\n"
         "  --ir[=PASS]       the IR after lowering, or after that pass, such as vectorize\n"
         "  --llvm            LLVM IR after optimization\n"
         "  --asm             assembly\n"
         "  --device          a GPU's kernels, as PTX or OpenCL C\n"
         "  --html            a page with stages, loops, bounds and allocations; inputs or\n"
         "                    --size give it numbers, and --profile runs it for --seconds\n"
         "\n"
         "For compile:\n"
         "  --name NAME       of the C function and the files\n"
         "  --target T,...    of several, each run takes the best for its processor\n"
         "  --emit KIND,...   object, header (the defaults), library, c, asm, llvm, ir\n"
         "  --variants V,...  packed_rgb, packed_rgba, in_place\n"
         "\n"
         "WEFT_THREADS sets the number of threads. The exit status is 0 for success, 1 for\n"
         "a refusal and 2 for bad usage.");
}

static bool parse_numbers(Numbers *numbers, const char *text, long least)
{
    numbers->count = 0;
    for (char *end;; text = end + 1) {
        long number = strtol(text, &end, 10);
        if (end == text || number < least || number > INT32_MAX || numbers->count == WF_MAX_RANK)
            return false;
        numbers->items[numbers->count++] = (int32_t)number;
        if (*end != 'x' && *end != 'X' && *end != ',')
            return *end == '\0';
    }
}

static Outcome parse_seconds(double *seconds, const char *option, const char *text)
{
    char *end;
    *seconds = strtod(text, &end);
    if (end != text && *end == '\0' && *seconds >= 0 && *seconds <= MOST_SECONDS)
        return SUCCESS;
    return complain(BAD_USAGE, "%s takes a number from 0 to %d, not '%s'", option, MOST_SECONDS, text);
}

static Outcome parse_bytes(size_t *bytes, const char *text)
{
    static const char units[] = "KMGT";
    char *end;
    double number = strtod(text, &end);
    const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
    for (const char *step = units; unit && step <= unit; step++)
        number *= 1024;
    end += unit != NULL;
    bool ends_well = !*end || strcasecmp(end, "B") == 0 || (unit && strcasecmp(end, "iB") == 0);
    if (!ends_well || !(number >= 1 && number < 0x1p63))
        return complain(BAD_USAGE, "--memory takes bytes, as in 256M or 1.5G, not '%s'", text);
    *bytes = (size_t)number;
    return SUCCESS;
}

static bool is_binding(const char *word)
{
    const char *at = word;
    while (isalnum((unsigned char)*at) || *at == '_')
        at++;
    return at != word && *at == '=';
}

static void append(Words *words, const char *word)
{
    words->items[words->count++] = word;
}

static void take_word(Options *options, const char *word)
{
    if (!options->command_name && strcmp(word, "help") == 0)
        options->command = COMMAND_HELP;
    else if (is_binding(word))
        append(&options->bindings, word);
    else if (options->command_name)
        append(&options->files, word);
    else
        options->command_name = word;
}

static Outcome take_option(Options *options, int option, const char *value)
{
    switch (option) {
    case WORD: take_word(options, value); break;
    case 'o': append(&options->outputs, value); break;
    case TARGET: options->target = value; break;
    case NAME: options->name = value; break;
    case LOAD: options->library = value; break;
    case EMIT: options->emit = value; break;
    case VARIANTS: options->variants = value; break;
    case AUTO: options->automatic = true; break;
    case JSON: options->json = true; break;
    case NO_CACHE: options->no_cache = true; break;
    case NO_METADATA: options->no_metadata = true; break;
    case PROFILE: options->profile = true; break;
    case 'h': options->command = COMMAND_HELP; break;
    case VERSION: options->command = COMMAND_VERSION; break;
    case SIZE:
        if (!parse_numbers(&options->size, value, 0))
            return complain(BAD_USAGE, "--size takes extents such as 640x480x3, not '%s'", value);
        break;
    case MIN:
        if (!parse_numbers(&options->min, value, INT32_MIN))
            return complain(BAD_USAGE, "--min takes coordinates such as -8,16,0, not '%s'", value);
        break;
    case LAYOUT:
        if (strcmp(value, "packed") != 0 && strcmp(value, "planar") != 0)
            return complain(BAD_USAGE, "--layout takes packed or planar, not '%s'", value);
        options->layout = strcmp(value, "packed") == 0 ? LAYOUT_PACKED : LAYOUT_PLANAR;
        break;
    case SECONDS: return parse_seconds(&options->seconds, "--seconds", value);
    case MEMORY: return parse_bytes(&options->memory, value);
    case TUNE: return parse_seconds(&options->tune_seconds, "--tune", value);
    default:
        if (options->has_listing)
            return complain(BAD_USAGE, "only one of " LISTINGS " can be shown at a time");
        options->has_listing = true;
        options->html = option == HTML;
        options->listing = (wf_listing)(option - LISTING);
        options->pass = value;
    }
    return SUCCESS;
}

static Outcome take_words(Options *options, int argc, char **argv)
{
    Outcome outcome = SUCCESS;
    bool is_given[sizeof long_options / sizeof *long_options] = {0};
    for (int option, row;
         outcome == SUCCESS && (option = getopt_long(argc, argv, "-:ho:", long_options, &row)) != -1;) {
        if (option == ':')
            return complain(BAD_USAGE, "%s needs a value", argv[optind - 1]);
        if (option == '?' && optopt > 0 && optopt < SIZE)
            return complain(BAD_USAGE, "unknown option -%c", optopt);
        if (option == '?')
            return complain(BAD_USAGE, "unknown option %s", argv[optind - 1]);
        if (option >= SIZE && long_options[row].has_arg == required_argument) {
            if (is_given[row])
                return complain(BAD_USAGE, "--%s is given twice", long_options[row].name);
            is_given[row] = true;
        }
        outcome = take_option(options, option, optarg);
    }
    while (optind < argc)
        take_word(options, argv[optind++]);
    return outcome;
}

static Outcome find_command(Options *options)
{
    if (!options->command_name)
        return complain(BAD_USAGE, "a command is needed: run, bench, show, schedule or compile");
    for (options->command = COMMAND_RUN; options->command <= COMMAND_COMPILE; options->command++)
        if (strcmp(options->command_name, command_names[options->command]) == 0)
            return SUCCESS;
    return complain(BAD_USAGE, "unknown command '%s'; there are run, bench, show, schedule and compile",
                    options->command_name);
}

static Outcome check_outputs(Words outputs)
{
    for (int i = 0; i < outputs.count; i++) {
        if (wf_image_format_of(outputs.items[i]) == WF_IMAGE_UNKNOWN)
            return complain(REFUSAL, "cannot write %s: its name must end in .png, .jpg, .jpeg or .npy",
                            outputs.items[i]);
        for (int j = 0; j < i; j++)
            if (strcmp(outputs.items[i], outputs.items[j]) == 0)
                return complain(BAD_USAGE, "-o %s is given twice", outputs.items[i]);
    }
    return SUCCESS;
}

static Outcome check_bindings(Words bindings)
{
    for (int i = 0; i < bindings.count; i++) {
        size_t length = strcspn(bindings.items[i], "=");
        for (int j = 0; j < i; j++)
            if (strncmp(bindings.items[i], bindings.items[j], length + 1) == 0)
                return complain(BAD_USAGE, "%.*s is given twice", (int)length, bindings.items[i]);
    }
    return SUCCESS;
}

static Outcome check_compile(const Options *options)
{
    if (!options->name)
        return complain(BAD_USAGE, "compile needs --name with the name of the C function");
    if (options->outputs.count != 1)
        return complain(BAD_USAGE, "compile needs one -o, with a folder");
    const char *ending = strrchr(options->outputs.items[0], '.');
    if (ending && (strcmp(ending, ".o") == 0 || strcmp(ending, ".a") == 0))
        return complain(BAD_USAGE, "-o is the folder for the files, and --name names them; '-o .' is this one");
    if (!options->automatic &&
        (options->bindings.count > 0 || options->size.count > 0 || options->min.count > 0 || options->layout))
        return complain(BAD_USAGE, "compile takes NAME=VALUE, --size, --min and --layout only as estimates for --auto");
    return SUCCESS;
}

static Outcome check_source(const Options *options)
{
    const char *name = options->command_name;
    bool runs = options->command == COMMAND_RUN || options->command == COMMAND_BENCH;
    if (options->library &&
        (!runs || !options->name || options->files.count > 0 || options->target || options->automatic))
        return complain(BAD_USAGE,
                        "--load is for run and bench, with --name and with no .weft file, --target or --auto");
    if (!options->library && options->files.count == 0)
        return complain(BAD_USAGE, "%s needs a .weft file", name);
    for (int i = 0; i < options->files.count; i++)
        if (wf_image_format_of(options->files.items[i]) != WF_IMAGE_UNKNOWN)
            return complain(BAD_USAGE, "%s is no .weft file; give an input as NAME=FILE, and an output as -o FILE",
                            options->files.items[i]);
    bool writes_code = options->emit || options->variants || (options->name && !options->library);
    if (writes_code && options->command != COMMAND_COMPILE)
        return complain(BAD_USAGE, "--name, --emit and --variants are for compile, not %s", name);
    return SUCCESS;
}

static Outcome check_options(const Options *options)
{
    const char *name = options->command_name;
    bool shows = options->command == COMMAND_SHOW, schedules = options->command == COMMAND_SCHEDULE;
    if (shows != options->has_listing)
        return complain(BAD_USAGE, "%s %s of " LISTINGS, name, shows ? "needs one" : "takes none");
    if ((shows || schedules) && options->outputs.count > 0)
        return complain(BAD_USAGE, "%s takes no -o; it prints to standard output", name);
    if (schedules ? options->automatic : options->tune_seconds >= 0)
        return complain(BAD_USAGE, "%s takes no %s", name, schedules ? "--auto" : "--tune");
    if (options->command != COMMAND_BENCH && (options->json || (options->seconds >= 0 && !options->html)))
        return complain(BAD_USAGE, "--json and --seconds are for bench, not %s", name);
    if (options->profile && (schedules || options->library))
        return complain(BAD_USAGE, "%s takes no --profile", schedules ? name : "--load");
    if (options->memory && (options->command != COMMAND_RUN || options->profile))
        return complain(BAD_USAGE, "--memory is for run, without --profile");
    if (options->command == COMMAND_RUN && options->outputs.count == 0)
        return complain(BAD_USAGE, "run needs -o with a file to write");
    return options->command == COMMAND_COMPILE ? check_compile(options) : check_outputs(options->outputs);
}

/* --profile is short for that feature on each target. */
static Outcome add_profile_feature(Options *options)
{
    static const char feature[] = "-profile";
    const char *targets = options->target ? options->target : "host";
    char *end = options->own_target = malloc((strlen(targets) + 1) * sizeof feature);
    if (!end)
        return complain(REFUSAL, "out of memory");
    do {
        end = *targets == ',' || !*targets ? stpcpy(end, feature) : end;
        *end++ = *targets;
    } while (*targets++);
    options->target = options->own_target;
    return SUCCESS;
}

Outcome parse_options(Options *options, int argc, char **argv)
{
    *options = (Options){.seconds = -1, .tune_seconds = -1};
    const char **room = calloc(3 * (size_t)argc + 1, sizeof *room);
    if (!room)
        return complain(REFUSAL, "out of memory");
    options->files.items = room;
    options->bindings.items = room + argc;
    options->outputs.items = room + 2 * argc;
    Outcome outcome = take_words(options, argc, argv);
    if (outcome != SUCCESS || options->command == COMMAND_HELP || options->command == COMMAND_VERSION)
        return outcome;
    outcome = find_command(options);
    if (outcome == SUCCESS)
        outcome = check_source(options);
    if (outcome == SUCCESS)
        outcome = check_options(options);
    if (outcome == SUCCESS)
        outcome = check_bindings(options->bindings);
    if (outcome == SUCCESS && options->profile)
        outcome = add_profile_feature(options);
    if (options->seconds < 0)
        options->seconds = 1;
    return outcome;
}

void free_options(Options *options)
{
    free(options->files.items);
    free(options->own_target);
}
