/* Targets by name. */
#include "targets/backend.h"

#include <criterion/criterion.h>
#include <string.h>

static Arena arena;

static Target parse(const char *text)
{
    arena_free(&arena);
    arena = (Arena){0};
    Trap trap;
    TRY(&arena, &trap) {
        Target target = target_parse(&arena, text);
        trap_leave(&arena);
        return target;
    }
    return (Target){0};
}

Test(target_names, features_imply_the_lesser_ones)
{
    Target target = parse("x86-64-linux-avx512-strict_float");
    cr_expect_eq(target.arch, ARCH_X86_64);
    cr_expect_eq(target.features, FEATURE_SSE41 | FEATURE_AVX2 | FEATURE_AVX512 | FEATURE_STRICT_FLOAT);
    cr_expect_eq(parse("arm-64-linux-dot_product").features, FEATURE_DOT_PRODUCT);
    cr_expect_eq(parse("interp-verify").features, FEATURE_VERIFY);
}

Test(target_names, only_one_architecture_runs_here)
{
    Target host = parse(NULL), x86 = parse("x86_64-linux"), arm = parse("aarch64-linux"), interp = parse("interp");
    cr_expect(host.is_host && target_runs_here(&host) && target_runs_here(&interp));
    cr_expect_neq(target_runs_here(&x86), target_runs_here(&arm));
}

Test(target_names, an_unknown_part_is_refused_with_the_known_ones)
{
    static const char *const cases[][2] = {
        {"", "host, interp, x86_64-linux, aarch64-linux"},
        {"hostile", "unknown target 'hostile'"},
        {"host-", "unknown feature ''"},
        {"x86_64-linux-avx3-verify", "'avx3' in the target 'x86_64-linux-avx3-verify'; its features are: sse41, avx2"},
        {"aarch64-linux-avx2", "are: dot_product, strict_float, verify, unoptimized"}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        parse(cases[i][0]);
        cr_expect_eq(arena.error.status, WF_ERROR_TARGET);
        cr_expect_not_null(strstr(arena.error.message, cases[i][1]), "%s", arena.error.message);
    }
}
