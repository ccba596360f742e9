/* Messages and extern stages. */
#include "runtime/call.h"
#include "runtime/half.h"
#include "runtime/run.h"

#include <criterion/criterion.h>
#include <stdio.h>
#include <weft/runtime.h>

static wf_rt_run run;

static void begin(void)
{
    wf_rt_run_begin(&run, NULL);
}

TestSuite(calls, .init = begin);

static wf_rt_slot slot(wf_scalar value)
{
    return (wf_rt_slot){value.i64};
}

Test(calls, the_first_failure_is_kept)
{
    wf_rt_slot values[] = {{0x1234ff}, {0x1234ff}, {-1}, {1}, slot((wf_scalar){.f32 = 0.1f}), {0x3e00}};
    cr_expect_eq(wf_rt_fail(&run, WF_ERROR_BOUNDS, "%c %g %f %b %l %k 100%%", values), WF_ERROR_BOUNDS);
    cr_expect_eq(wf_rt_fail(&run, WF_ERROR_REQUIRE, "later", NULL), WF_ERROR_BOUNDS);
    cr_expect_eq(wf_rt_run_end(&run, WF_ERROR_REQUIRE), WF_ERROR_BOUNDS);
    cr_expect_str_eq(wf_last_error(), "255 -1 18446744073709551615 true 0.1 1.5 100%");
}

Test(calls, an_unsuited_entry_is_no_failure)
{
    cr_expect_eq(wf_rt_run_end(&run, WF_RT_UNSUITED), WF_OK);
}

static void keep_text(void *user, const char *text)
{
    snprintf(user, 64, "%s", text);
}

Test(calls, print_goes_to_the_hook)
{
    char text[64];
    wf_set_print(keep_text, text);
    cr_expect_eq(wf_rt_print(&run, "third = %m", (wf_rt_slot[]){slot((wf_scalar){.f64 = 1.0 / 3})}), WF_OK);
    cr_expect_str_eq(text, "third = 0.3333333333333333\n");
}

Test(calls, halves_round_to_nearest_even)
{
    for (uint16_t bits = 0; bits < 0x7bff; bits++) {
        double value = wf_rt_half_value(bits), tie = (value + wf_rt_half_value(bits + 1)) / 2;
        if (wf_rt_half_bits(-value) != (bits | 0x8000) || wf_rt_half_bits(tie) != bits + bits % 2 ||
            wf_rt_half_bits(tie * 1.00001) != bits + 1)
            cr_assert_fail("bits %#x", bits);
    }
    cr_expect_eq(wf_rt_half_value(0x7bff), 65504);
    cr_expect_eq(wf_rt_half_bits(65520), 0x7c00);
}

static wf_status shift_bounds(void *user, const wf_scalar *scalars, const wf_region *wanted, wf_region *needed)
{
    (void)user;
    needed[0].min[0] = wanted->min[0] + scalars[0].i8;
    return scalars[0].i8 ? WF_OK : WF_ERROR_ARGUMENT;
}

static wf_status shift_fill(void *user, const wf_scalar *scalars, const wf_buffer *const *inputs,
                            wf_buffer *const *outputs)
{
    (void)user;
    wf_buffer *moved = wf_buffer_translate(inputs[0], 0, -scalars[0].i8);
    wf_status status = wf_buffer_copy(outputs[0], moved);
    wf_buffer_free(moved);
    return status;
}

static const wf_rt_extern shift = {"shift", {shift_fill, shift_bounds, NULL}, 1, 1, 1, 1, {{WF_U8, 1}}, {WF_U8}};

Test(calls, an_extern_stage_answers_queries)
{
    wf_rt_slot slots[] = {{2}, {10}, {19}};
    cr_expect_eq(wf_rt_extern_bound(&run, &shift, slots, 0, 0, 0), 12);
    cr_expect_eq(wf_rt_extern_bound(&run, &shift, slots, 0, 0, 1), 21);
    slots[0].i = 0;
    wf_rt_extern_bound(&run, &shift, slots, 0, 0, 0);
    cr_expect_eq(wf_rt_run_end(&run, WF_OK), WF_ERROR_REQUIRE);
    cr_expect_str_eq(wf_last_error(), "the bounds query of extern stage shift failed with WF_ERROR_ARGUMENT (2)");
}

Test(calls, an_extern_stage_gets_only_inputs_that_are_large_enough)
{
    uint8_t in[] = {1, 2, 3, 4, 5}, out[3];
    wf_rt_slot slots[] = {{2}, {.pointer = in}, {0}, {5}, {1}, {.pointer = out}, {0}, {3}, {1}};
    cr_expect_eq(wf_rt_extern_fill(&run, &shift, slots), WF_OK);
    cr_expect_arr_eq(out, in + 2, sizeof out);
    slots[0].i = 3;
    cr_expect_eq(wf_rt_run_end(&run, wf_rt_extern_fill(&run, &shift, slots)), WF_ERROR_BOUNDS);
    cr_expect_str_eq(wf_last_error(),
                     "extern stage shift needs 3 to 5 in dimension 0 of its input 0, which has 0 to 4");
}

Test(calls, statuses_have_names)
{
    cr_expect_str_eq(wf_status_name(WF_OK), "WF_OK");
    cr_expect_str_eq(wf_status_name(WF_ERROR_DEVICE), "WF_ERROR_DEVICE");
    cr_expect_str_eq(wf_status_name((wf_status)77), "an unknown status");
}
