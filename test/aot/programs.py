"""Programs that link generated code: python3 -m aot.programs WEFT LIBWEFT_RUNTIME_A"""

import platform
import shlex
import sys
from pathlib import Path

import numpy as np

import tap

WEFT, CC, CXX = tap.Program(sys.argv[1]), tap.Program("cc"), tap.Program("c++")
ROOT = Path(__file__).resolve().parents[2]
FLAGS = shlex.join(["-Wall", "-Wextra", "-Wpedantic", "-Werror", f"-I{ROOT}/include"])
RUNTIME = shlex.join([str(Path(sys.argv[2]).resolve()), "-lm", "-pthread"])

PRINT_LANES = """#include "width.h"
#include <stdio.h>
int main(void) {
    wf_buffer *out = wf_buffer_new_array(WF_I32, 0, NULL);
    return (width(out) ? puts(wf_last_error()) : printf("%d\\n", *(int *)wf_buffer_data(out))) < 0;
}
"""


def test_the_header_suits_c_and_cxx_whatever_the_names() -> None:
    Path("p.weft").write_text(
        "param class: i32; param class_: i32; param int: f32; param regions: bool; param wf_buffer: u8;"
        "param int8_t: i8; param new_0: i8; new() = {class - class_, int}; output new;"
    )
    WEFT.succeed("compile p.weft --name a_name_too_long_for_an_archive --emit header,library -o .")
    Path("main.c").write_text(
        '#include "a_name_too_long_for_an_archive.h"\n'
        "int main(void) {\n"
        "    wf_buffer *a = wf_buffer_new_array(WF_I32, 0, NULL), *b = wf_buffer_new_array(WF_F32, 0, NULL);\n"
        "    return a_name_too_long_for_an_archive(9, 2, 0.5f, true, 0, 0, 0, a, b) != WF_OK ||\n"
        "           *(int *)wf_buffer_data(a) != 7 || *(float *)wf_buffer_data(b) != 0.5f;\n"
        "}\n"
    )
    for compiler, language in ((CC, "-std=c11"), (CXX, "-std=c++11")):
        compiler.succeed(f"{language} {FLAGS} main.c -L. -la_name_too_long_for_an_archive {RUNTIME} -o main")
        tap.Program("./main").succeed("")


def lanes_on(targets: str, processors: list[str]) -> list[str]:
    Path("p.weft").write_text("out() = lanes(u8); output out;")
    Path("main.c").write_text(PRINT_LANES)
    WEFT.succeed(f"compile p.weft --name width --target {targets} -o .")
    CC.succeed(f"{FLAGS} main.c width.o {RUNTIME} -o main")
    return [tap.execute(["qemu-x86_64", "-cpu", processor, "./main"]).stdout.strip() for processor in processors]


if platform.machine() == "x86_64":

    def test_the_processor_chooses_among_targets() -> None:
        targets = "x86_64-linux-avx2,x86_64-linux,x86_64-linux-avx512"
        assert lanes_on(targets, ["Nehalem", "Haswell"]) == ["16", "32"]
        if " avx512bw" in Path("/proc/cpuinfo").read_text():
            assert tap.Program("./main").succeed("") == "64\n"

    def test_a_processor_that_lacks_a_feature_gets_an_error() -> None:
        refusal = "this processor cannot run code for the target x86_64-linux-avx2"
        assert lanes_on("x86_64-linux-avx2", ["Nehalem", "Haswell"]) == [refusal, "32"]


def test_the_tool_runs_compiled_code() -> None:
    for target, schedule in (("host", ""), ("opencl", "out.gpu_tile(x, tx, 8);")):
        Path("p.weft").write_text(f"param by: i32; out(x) = x * by; output out; {schedule}")
        words = f"{shlex.quote(WEFT.path)} run p.weft by=3 --size 4 --target {target} -o {target}.npy"
        tap.Program(f"{ROOT}/scripts/weft-aot").succeed(words)
        assert np.load(f"{target}.npy").tolist() == [0, 3, 6, 9]
    WEFT.refuse("run --load absent.so --name p -o b.npy", "absent.so")


sys.exit(tap.run_tests(globals()))
