#include "reference/reference.h"

#include "program.h"
#include "reference/evaluator.h"

#include <criterion/criterion.h>
#include <string.h>

enum { MAX_VALUES = 64 };

Program *program_in(wf_context *context, const char *text)
{
    wf_parse_named(context, "test.weft", text, strlen(text));
    Program *program = program_or_null(context, NULL);
    wf_context_free(context);
    return program;
}

wf_status run_reference(const Program *program, wf_buffer *input, int64_t *values, int count)
{
    cr_assert(program, "%s", wf_last_error());
    cr_assert(same_type(program->outputs.at[0]->types.at[0], TYPE_INT(64)));
    wf_rt_slot slots[8] = {0}, *slot = slots;
    EACH(parameter, program->parameters)
        *slot++ = parameter->input ? (wf_rt_slot){.pointer = input} : (wf_rt_slot){parameter->param->fallback->value};
    slot->pointer = wf_buffer_wrap(values, WF_I64, 1, &(wf_dimension){0, count, 1});
    wf_status status = evaluate_program(program, slots);
    wf_buffer_free(slot->pointer);
    return status;
}

void expect_program_values(Program *program, const char *label, const int64_t *expected, int count)
{
    int64_t values[MAX_VALUES] = {0};
    cr_assert_eq(run_reference(program, NULL, values, count), WF_OK, "%s: %s", label, wf_last_error());
    for (int i = 0; i < count; i++)
        cr_expect_eq(values[i], expected[i], "%s: value %d is %lld, not %lld", label, i, (long long)values[i],
                     (long long)expected[i]);
    program_free(program);
}

void expect_error_words(wf_status status, const char *const *words)
{
    cr_expect_eq(wf_last_status(), status, "%s", wf_last_error());
    for (; *words; words++)
        cr_expect(strstr(wf_last_error(), *words), "\"%s\" lacks \"%s\"", wf_last_error(), *words);
}
