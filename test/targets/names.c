/* Targets by name. */
#include "runtime/call/features.h"
#include "support/stack.h"
#include "targets/backend.h"

#include <criterion/criterion.h>
#include <string.h>

static Arena arena;
static Target parsed;

static void parse_into(void *text)
{
    parsed = target_parse(&arena, text);
}

static Target parse(const char *text)
{
    arena_free(&arena);
    arena = (Arena){0};
    return arena_attempt(&arena, WALK_NOTHING, parse_into, (void *)text) ? (Target){0} : parsed;
}

Test(target_names, features_imply_the_lesser_ones)
{
    Target target = parse("x86-64-linux-avx512-strict_float");
    cr_expect_str_eq(target.cpu->family, "x86_64-linux");
    cr_expect_eq(target.cpu->cpu_features, WF_RT_SSE41 | WF_RT_AVX2 | WF_RT_AVX512);
    cr_expect_eq(target.features, FEATURE_STRICT_FLOAT);
    cr_expect_eq(parse("x86_64-linux-avx512-sse41").cpu, target.cpu);
    cr_expect_eq(parse("arm-64-linux-dot_product").cpu->cpu_features, WF_RT_DOT_PRODUCT);
    cr_expect_eq(parse("interp-verify").features, FEATURE_VERIFY);
}

Test(target_names, a_gpu_stands_beside_a_cpu)
{
    cr_expect_null(parse("host").gpu);
    cr_expect_eq(parse("opencl").cpu, host_target().cpu);
    cr_expect_str_eq(parse("cuda").gpu->model, "sm_75");
    Target target = parse("aarch64-linux-cuda-sm_87-dot_product");
    cr_expect_str_eq(target.gpu->model, "sm_87");
    cr_expect_eq(target.cpu->cpu_features, WF_RT_DOT_PRODUCT);
}

Test(target_names, lanes_fill_a_vector_unless_there_is_a_gpu)
{
    static const struct {
        const char *target;
        int lanes;
    } cases[] = {{"x86_64-linux", 8}, {"x86_64-linux-avx2", 16}, {"x86_64-linux-avx512", 32},
                 {"interp", 1},       {"aarch64-linux", 8},      {"x86_64-linux-avx2-cuda", 1},
                 {"opencl", 1}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        Target target = parse(cases[i].target);
        cr_expect_eq(target_lanes(&target, TYPE_INT(16)), cases[i].lanes, "%s", cases[i].target);
    }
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
        {"interp-cuda", "unknown feature 'cuda'"},
        {"opencl-sm_80", "unknown feature 'sm_80'"},
        {"cuda-opencl", "unknown feature 'opencl'"},
        {"host-", "unknown feature ''"},
        {"x86_64-linux-avx3-verify", "'avx3' in the target 'x86_64-linux-avx3-verify'; its features are: sse41, avx2"},
        {"aarch64-linux-avx2", "are: dot_product, strict_float, verify, unoptimized"}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        parse(cases[i][0]);
        cr_expect_eq(arena.error.status, WF_ERROR_TARGET);
        cr_expect_not_null(strstr(arena.error.message, cases[i][1]), "%s", arena.error.message);
    }
}
