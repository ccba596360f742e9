/* Cross-compiling: any host writes code for every target. Generators and `weft compile` take the same as flags. */
#include "check.h"

#include <string.h>

static bool file_has(const char *path, const char *text)
{
    FILE *file = fopen(path, "r");
    CHECK(file);
    bool found = false;
    for (char line[512]; !found && fgets(line, sizeof line, file);)
        found = strstr(line, text);
    fclose(file);
    return found;
}

int main(void)
{
    /* lanes(u8) stays a symbol until the target is known, so one schedule fills the vectors of each. */
    wf_context *wf = wf_context_new();
    wf_parse(wf, "input src(x, y): u8; param lift: u8;"
                 "bright(x, y) = saturating_add(src(x, y), lift);"
                 "bright.vectorize(x, lanes(u8));");
    wf_func *bright = wf_func_find(wf, "bright");

    /* This writes libbrighten.a, brighten.h and brighten.s. docs/aot.md shows how to build the runtime for AArch64. */
    const wf_aot_options arm = {.targets = "aarch64-linux", .emit = "library,header,asm"};
    CHECK(wf_compile_aot(wf, "brighten", "crossed/arm", &arm, bright) == WF_OK);
    CHECK(file_has("crossed/arm/brighten.s", "uqadd"));

    /* The default, "host", is for this very processor. Code for other people's machines names its targets, and with
     * several in one object, a run takes the best that its processor has. */
    const wf_aot_options any_pc = {.targets = "x86_64-linux,x86_64-linux-avx2,x86_64-linux-avx512",
                                   .emit = "object,header,asm"};
    CHECK(wf_compile_aot(wf, "brighten", "crossed/pc", &any_pc, bright) == WF_OK);
    CHECK(file_has("crossed/pc/brighten.s", "%ymm") && file_has("crossed/pc/brighten.s", "%zmm"));

    /* For a machine that is no target, write C and use that machine's GCC or Clang. The target sets the vectors' size.
     */
    const wf_aot_options portable = {.targets = "x86_64-linux", .emit = "c,header"};
    CHECK(wf_compile_aot(wf, "brighten", "crossed/c", &portable, bright) == WF_OK);
    CHECK(file_has("crossed/c/brighten.c", "vector_size(16)"));

    /* One object cannot be for two architectures. */
    const wf_aot_options both = {.targets = "x86_64-linux,aarch64-linux"};
    CHECK(wf_compile_aot(wf, "brighten", "crossed/both", &both, bright) == WF_ERROR_TARGET);

    wf_context_free(wf);
    return 0;
}
