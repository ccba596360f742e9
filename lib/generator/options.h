/* The options that a generator's body declares as it reads them. */
#ifndef WEFT_GENERATOR_OPTIONS_H
#define WEFT_GENERATOR_OPTIONS_H

#include <weft/generator.h>

typedef struct GivenOption {
    const char *name, *value;
    bool is_declared;
} GivenOption;

struct wf_options {
    const char *program, *target;
    GivenOption *given;
    int count;
    bool lists;  /* each declaration prints a line of help */
    bool failed; /* and the cause has been printed */
};

/* Prints the first mistake in the command line. */
void wf_options_refuse_(wf_options *options, const char *format, ...) WF_PRINTF(2, 3);

#endif
