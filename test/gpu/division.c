/* Integer division of vectors, which must not rest on a device's floats. */
#include "gpu/texts.h"

TestSuite(division, .fini = close_device);

/* Divisors that differ between lanes, among them 0 and negative ones. */
#define BOTH(T) " + i32(" #T "(n) / " #T "(d)) * 3 + i32(" #T "(n) % " #T "(d))"
#define ALL_TYPES                                                                                                \
    "var x, y; let n = x * y * 21 * 1999 - 70000; let d = x - y * 2;"                                            \
    "out(x, y) = div_round_to_zero(n, d) + i32(i64(n) / i64(d))" BOTH(u8) BOTH(i8) BOTH(u16) BOTH(i16) BOTH(u32) \
        BOTH(i32) "; output out;"

Test(division, a_kernel_divides_integers)
{
    static const char text[] = ALL_TYPES "out.vectorize(x, 4).gpu_tile(x, y, tx, ty, 4, 4);";
    char *shown = lowered(text);
    cr_assert_not_null(shown, "%s", wf_last_error());
    cr_expect(strstr(shown, "quotient") && !strstr(shown, "f32") && !strstr(shown, "f64"), "%s", shown);
    free(shown);
    check_values(text);
}

Test(division, the_host_beside_it_is_right_too)
{
    check_values(ALL_TYPES "out.vectorize(x, 8);");
}
