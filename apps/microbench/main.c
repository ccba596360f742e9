/* The command line, and the choice of cases. */
#include "bench.h"

#include <errno.h>
#include <getopt.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_CASES = 2048 };

static const Plan *const plans[] = {&memory_bound_plan, &fill_plan,      &memcpy_plan, &saxpy_plan,  &atomic_plan,
                                    &stencil_plan,      &occupancy_plan, &math_plan,   &matrix_plan, NULL};

static Case cases[MOST_CASES];
static int case_count;

/* The words after the options, each a plan's name or AXIS=VALUE,VALUE... */
static char **filters;

static void print_help(void)
{
    puts("Usage: microbench [--target T] [--out FOLDER] [--list] [PLAN]... [AXIS=VALUE,...]...\n\n"
         "Times kernels over fields and buffers, and checks their results. The folder (default:\n"
         "microbench-results) gets JSON for each plan, and bandwidth.svg. The plans and their axes:");
    for (const Plan *const *plan = plans; *plan; plan++) {
        printf("\n%s\n", (*plan)->name);
        for (const Axis *axis = (*plan)->axes; axis->name; axis++) {
            printf("  %-12s", axis->name);
            for (const char *const *value = axis->values; *value; value++)
                printf(" %s", *value);
            putchar('\n');
        }
    }
}

static bool lists(const char *list, const char *value)
{
    for (size_t length = strlen(value);; list += strcspn(list, ",") + 1) {
        if (strncmp(list, value, length) == 0 && (list[length] == ',' || !list[length]))
            return true;
        if (!strchr(list, ','))
            return false;
    }
}

/* The values that the filter allows on the axis, or null if it is about another. */
static const char *values_for(const char *filter, const Axis *axis)
{
    size_t length = strlen(axis->name);
    return strncmp(filter, axis->name, length) == 0 && filter[length] == '=' ? filter + length + 1 : NULL;
}

static bool is_known(const char *filter)
{
    bool known = false;
    for (const Plan *const *plan = plans; *plan; plan++) {
        known |= strcmp(filter, (*plan)->name) == 0;
        for (const Axis *axis = (*plan)->axes; axis->name; axis++)
            known |= values_for(filter, axis) != NULL;
    }
    return known;
}

static bool is_chosen(const Plan *plan)
{
    bool names_any = false, names_this = false;
    for (char **filter = filters; *filter; filter++) {
        names_any |= !strchr(*filter, '=');
        names_this |= strcmp(*filter, plan->name) == 0;
    }
    return names_this || !names_any;
}

static void add_cases(Case partial, int depth)
{
    const Axis *axis = &partial.plan->axes[depth];
    if (!axis->name) {
        if (!partial.plan->makes_sense || partial.plan->makes_sense(&partial))
            cases[case_count++] = partial;
        return;
    }
    size_t length = strlen(partial.name);
    for (const char *const *value = axis->values; *value; value++) {
        bool is_allowed = true;
        for (char **filter = filters; *filter; filter++)
            is_allowed &= !values_for(*filter, axis) || lists(values_for(*filter, axis), *value);
        partial.tags[depth] = *value;
        snprintf(partial.name + length, NAME_SIZE - length, "-%s", *value);
        if (is_allowed)
            add_cases(partial, depth + 1);
    }
}

static int choose_cases(void)
{
    for (char **filter = filters; *filter; filter++)
        if (!is_known(*filter))
            return fprintf(stderr, "microbench: '%s' is no plan and no AXIS=VALUE; see --help\n", *filter);
    for (const Plan *const *plan = plans; *plan; plan++) {
        Case first = {.plan = *plan};
        snprintf(first.name, NAME_SIZE, "%s", (*plan)->name);
        if (is_chosen(*plan))
            add_cases(first, 0);
    }
    return case_count ? 0 : fprintf(stderr, "microbench: the filters leave no case; see --help\n");
}

static bool run_all(const char *target, const char *folder)
{
    if (mkdir(folder, 0777) != 0 && errno != EEXIST) {
        fprintf(stderr, "microbench: cannot make %s: %s\n", folder, strerror(errno));
        return false;
    }
    bool shows_progress = isatty(STDERR_FILENO);
    for (int i = 0; i < case_count; i++) {
        if (shows_progress)
            fprintf(stderr, "\r\033[K%d of %d: %s", i + 1, case_count, cases[i].name);
        if (!run_case(&cases[i], target))
            return false;
    }
    fputs(shows_progress ? "\r\033[K" : "", stderr);
    print_table(cases, case_count);
    return write_results(folder, target, cases, case_count);
}

int main(int argc, char **argv)
{
    static const struct option options[] = {{"target", required_argument, NULL, 't'},
                                            {"out", required_argument, NULL, 'o'},
                                            {"list", no_argument, NULL, 'l'},
                                            {"help", no_argument, NULL, 'h'},
                                            {0}};
    const char *target = "host", *folder = "microbench-results";
    bool only_lists = false;
    for (int option; (option = getopt_long(argc, argv, "ho:", options, NULL)) != -1;) {
        switch (option) {
        case 't': target = optarg; break;
        case 'o': folder = optarg; break;
        case 'l': only_lists = true; break;
        case 'h': print_help(); return 0;
        default: return 2;
        }
    }
    filters = argv + optind;
    if (choose_cases())
        return 2;
    for (int i = 0; only_lists && i < case_count; i++)
        puts(cases[i].name);
    return only_lists || run_all(target, folder) ? 0 : 1;
}
