/* A generator program's command line. */
#include "generator/options.h"

#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SUCCESS, REFUSAL, BAD_USAGE };

/* What getopt gives for a word that is no option, and for the options that have no letter. */
enum { WORD = 1, NAME = 256, TARGET, EMIT, VARIANTS, VERSION };

static const struct option long_options[] = {
    {"output", required_argument, NULL, 'o'},        {"name", required_argument, NULL, NAME},
    {"target", required_argument, NULL, TARGET},     {"emit", required_argument, NULL, EMIT},
    {"variants", required_argument, NULL, VARIANTS}, {"help", no_argument, NULL, 'h'},
    {"version", no_argument, NULL, VERSION},         {0},
};

typedef struct Command {
    wf_options options;
    wf_aot_options aot;
    const char *generator, *name, *folder;
    bool wants_help, wants_version;
} Command;

/* In the order of their names. */
static wf_generator_ *generators;

void wf_generator_register_(wf_generator_ *generator)
{
    wf_generator_ **link = &generators;
    while (*link && strcmp((*link)->name, generator->name) < 0)
        link = &(*link)->next;
    generator->next = *link;
    *link = generator;
}

static void print_help(const char *program)
{
    printf("Usage: %s GENERATOR [OPTION=VALUE]... [FLAG]... -o FOLDER\n"
           "\n"
           "  -o, --output FOLDER  where the files go\n"
           "  --name NAME          of the function and the files (default: the generator's)\n"
           "  --target T,...       host (default), or ARCH-OS with -FEATURE parts\n"
           "  --emit KIND,...      object, header (the defaults), library, c, asm, llvm, ir\n"
           "  --variants V,...     packed_rgb, packed_rgba, in_place\n"
           "  -h, --help           print this text\n"
           "  --version            print Weft's version\n"
           "\n"
           "Generators, with their options' defaults:\n",
           program);
    for (const wf_generator_ *generator = generators; generator; generator = generator->next) {
        printf("  %s\n", generator->name);
        wf_context *context = wf_context_new();
        generator->generate(context, &(wf_options){.program = program, .target = "host", .lists = true});
        wf_context_free(context);
    }
}

static void take_word(Command *command, const char *word)
{
    wf_options *options = &command->options;
    const char *sign = strchr(word, '=');
    if (!sign && command->generator)
        wf_options_refuse_(options, "'%s' is no OPTION=VALUE, and the generator is already named", word);
    if (!sign) {
        command->generator = word;
        return;
    }
    const char *name = strndup(word, (size_t)(sign - word));
    if (!name) {
        wf_options_refuse_(options, "out of memory");
        return;
    }
    for (int i = 0; i < options->count; i++)
        if (strcmp(options->given[i].name, name) == 0)
            wf_options_refuse_(options, "option %s is given twice", name);
    options->given[options->count++] = (GivenOption){.name = name, .value = sign + 1};
}

static void take_value(Command *command, const char **place, const char *flag)
{
    if (*place)
        wf_options_refuse_(&command->options, "%s is given twice", flag);
    *place = optarg;
}

static void read_command(Command *command, int argc, char **argv)
{
    optind = 0;
    for (int flag; (flag = getopt_long(argc, argv, "-:ho:", long_options, NULL)) != -1;) {
        switch (flag) {
        case WORD: take_word(command, optarg); break;
        case 'o': take_value(command, &command->folder, "-o"); break;
        case NAME: take_value(command, &command->name, "--name"); break;
        case TARGET: take_value(command, &command->aot.targets, "--target"); break;
        case EMIT: take_value(command, &command->aot.emit, "--emit"); break;
        case VARIANTS: take_value(command, &command->aot.variants, "--variants"); break;
        case 'h': command->wants_help = true; break;
        case VERSION: command->wants_version = true; break;
        case ':': wf_options_refuse_(&command->options, "%s needs a value", argv[optind - 1]); break;
        default:
            if (optopt > 0 && optopt < NAME)
                wf_options_refuse_(&command->options, "unknown flag -%c", optopt);
            else
                wf_options_refuse_(&command->options, "unknown flag %s", argv[optind - 1]);
        }
    }
    while (optind < argc)
        take_word(command, argv[optind++]);
    if (command->aot.targets)
        command->options.target = command->aot.targets;
}

static const wf_generator_ *find_generator(Command *command)
{
    wf_options *options = &command->options;
    const wf_generator_ *generator = generators;
    if (!command->generator) {
        wf_options_refuse_(options, "a generator's name is needed");
        return NULL;
    }
    while (generator && strcmp(generator->name, command->generator) != 0)
        generator = generator->next;
    if (!generator)
        wf_options_refuse_(options, "there is no generator named '%s'", command->generator);
    else if (generator->next && strcmp(generator->next->name, generator->name) == 0)
        wf_options_refuse_(options, "two generators are named %s", generator->name);
    else if (!command->folder)
        wf_options_refuse_(options, "-o is needed, with a folder for the files");
    return options->failed ? NULL : generator;
}

static int generate(Command *command)
{
    wf_options *options = &command->options;
    const wf_generator_ *generator = find_generator(command);
    if (!generator)
        return BAD_USAGE;
    wf_context *context = wf_context_new();
    generator->generate(context, options);
    for (int i = 0; i < options->count; i++)
        if (!options->given[i].is_declared)
            wf_options_refuse_(options, "%s has no option named '%s'", generator->name, options->given[i].name);
    const char *name = command->name ? command->name : generator->name;
    int status = options->failed ? BAD_USAGE : SUCCESS;
    if (status == SUCCESS && wf_compile_aot_array(context, name, command->folder, &command->aot, NULL, 0) != WF_OK) {
        fprintf(stderr, "%s\n", wf_last_error());
        status = REFUSAL;
    }
    wf_context_free(context);
    return status;
}

int wf_generator_main(int argc, char **argv)
{
    Command command = {.options = {.program = program_invocation_short_name, .target = "host"}};
    wf_options *options = &command.options;
    options->given = calloc((size_t)argc + 1, sizeof *options->given);
    if (options->given)
        read_command(&command, argc, argv);
    else
        wf_options_refuse_(options, "out of memory");
    int status = SUCCESS;
    if (options->failed)
        status = BAD_USAGE;
    else if (command.wants_help)
        print_help(options->program);
    else if (command.wants_version)
        printf("weft %s\n", wf_version());
    else
        status = generate(&command);
    for (int i = 0; i < options->count; i++)
        free((char *)options->given[i].name);
    free(options->given);
    return status;
}
