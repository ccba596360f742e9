"""What `weft compile` and generator programs write and refuse: python3 -m aot.files WEFT GENERATORS"""

import re
import sys
from pathlib import Path

import tap

WEFT, GENERATORS = (tap.Program(word) for word in sys.argv[1:])
PIPELINES = Path(__file__).resolve().parents[2] / "apps/pipelines"
COPY = "input src(x): u8; out(x) = src(x); output out;"


def files_in(folder: str) -> dict[str, bytes]:
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def test_an_object_and_a_header_are_the_default() -> None:
    Path("p.weft").write_text(COPY)
    WEFT.succeed("compile p.weft --name copy -o 'new/a folder'")
    assert set(files_in("new/a folder")) == {"copy.o", "copy.h"}
    header = Path("new/a folder/copy.h").read_text()
    assert "wf_status copy(const wf_buffer *src, wf_buffer *out);" in header
    assert re.findall("#include.*", header) == ["#include <weft/runtime.h>"]


def test_every_run_writes_the_same_bytes() -> None:
    for name, schedule, target in (("equalize", "cpu", "host"), ("blur", "gpu", "cuda"), ("blur", "gpu", "opencl")):
        sources = f"'{PIPELINES}/{name}.weft' '{PIPELINES}/{name}.{schedule}.weft'"
        for folder in "ab":
            WEFT.succeed(f"compile {sources} --name p --target {target} -o {folder} --emit library,header,c,llvm,ir")
        assert set(files_in("a")) == {"libp.a", "p.h", "p.c", "p.ll", "p.ir"}
        assert files_in("a") == files_in("b"), target
        assert {"host": b"p.o", "cuda": b".entry", "opencl": b"get_group_id"}[target] in files_in("a")["libp.a"]


def test_host_code_has_only_the_features_that_its_guard_checks() -> None:
    Path("p.weft").write_text(COPY)
    WEFT.succeed("compile p.weft --name p -o . --emit llvm")
    text = Path("p.ll").read_text()
    assert set(re.findall('"target-cpu"="(.*?)"', text)) <= {"x86-64", "x86-64-v3", "x86-64-v4", "generic"}
    checked = "sse4.1 avx2 fma bmi bmi2 popcnt avx512f avx512bw avx512dq avx512vl avx512cd neon dotprod"
    for features in re.findall('"target-features"="(.*?)"', text):
        assert set(re.findall(r"\+([^,]+)", features)) <= set(checked.split())
    assert re.search('"target-cpu"=.*"tune-cpu"=', text)


def test_compile_refuses_and_writes_nothing() -> None:
    Path("p.weft").write_text(COPY)
    Path("shift.weft").write_text(COPY.replace("= src(x)", "= src(x - 1)"))
    Path("bad.weft").write_text("out.vectorize(x);")
    for line, words in {
        "p.weft --name 3d": "identifier",
        "p.weft --name a/b": "identifier",
        "p.weft --name ''": "identifier",
        "p.weft --name class": "reserved",
        "p.weft --name wf_run": "reserved",
        "p.weft --name p --emit object,exe": "'exe'",
        "p.weft --name p --variants planar": "'planar'",
        "p.weft --name p --target interp": "interp",
        "p.weft --name p --target host,": "unknown target",
        "p.weft --name p --target x86_64-linux,aarch64-linux": "one architecture",
        "p.weft --name p --target x86_64-linux,x86_64-linux": "same processors",
        "p.weft --name p --target x86_64-linux,x86_64-linux-avx2 --emit c": "one target",
        "shift.weft --name p --variants in_place": "cannot run in place",
        "p.weft bad.weft --name p": "bad.weft:1:",
    }.items():
        WEFT.refuse(f"compile {line} -o out", words)
    WEFT.refuse("compile p.weft --name p -o p.weft/out", "p.weft/out")
    Path("p.h").mkdir()
    WEFT.refuse("compile p.weft --name p -o .", "p.h")


def test_bad_usage() -> None:
    for line, words in {
        "compile p.weft -o out": "--name",
        "compile p.weft --name p": "-o",
        "compile p.weft --name p -o out lift=3": "NAME=VALUE",
        "run p.weft --emit asm -o a.npy": "for compile",
        "run --load p.so -o a.npy": "--name",
    }.items():
        WEFT.refuse(line, words, status=2)


def test_generators_take_typed_options() -> None:
    for words, store in {
        "": r"out\[0\] = 1\.5",
        "count=0x10 scale=2.5 negate=true side=right type=i16 func=mine": r"mine\[0\] = .*-1040",
    }.items():
        GENERATORS.succeed(f"optional {words} --name other --emit ir -o .")
        assert re.search(store, Path("other.ir").read_text()), Path("other.ir").read_text()
    assert "  optional\n    count=3  (an integer from -5 to 100)\n" in GENERATORS.succeed("--help")
    assert GENERATORS.succeed("--version") == WEFT.succeed("--version")


def test_generators_refuse_and_write_nothing() -> None:
    for word in ("count=101", "count=1.5", "count=", "scale=nan", "negate=2", "side=up", "type=u7", "colour=red"):
        GENERATORS.refuse(f"optional {word} -o out", word.partition("=")[0], status=2)
    for line, words in {
        "-o out": "name is needed",
        "absent -o out": "'absent'",
        "optional": "-o",
        "optional stencil -o out": "'stencil'",
        "optional count=1 count=2 -o out": "twice",
        "optional --emit c --emit header -o out": "--emit is given twice",
        "optional -o out -o other": "-o is given twice",
        "optional --fast -o out": "--fast",
    }.items():
        GENERATORS.refuse(line, words, status=2)
    GENERATORS.refuse("optional func=+ -o out", "generators.c:")
    GENERATORS.refuse("foreign user=true -o out", "user pointer")
    GENERATORS.refuse("foreign --name shift -o out", "names both")
    GENERATORS.refuse("foreign --name cbrtf -o out", "names both")


def test_each_target_uses_its_own_instructions() -> None:
    """Saturating, averaging, widening and dot-product instructions, in that order."""
    Path("p.weft").write_text(
        "input a(x): u8; input b(x): u8; input c(x): i16; input d(x): i16; rdom r(0, 256);"
        "saturated(x) = u8(min(u16(a(x)) + b(x), 255));"
        "mean(x) = u8((u16(a(x)) + b(x) + 1) / 2);"
        "high(x) = i16((i32(c(x)) * d(x)) >> 16);"
        "bytes(x) += u32(a(x + r)) * b(r);"
        "words(x) += i32(c(x + r)) * d(r);"
        "output saturated, mean, high, bytes, words;"
        "saturated.vectorize(x, lanes(u8)); mean.vectorize(x, lanes(u8)); high.vectorize(x, lanes(i16));"
        "bytes.update(0).atomic().vectorize(r, lanes(u8)); words.update(0).atomic().vectorize(r, lanes(i16));"
    )
    on_x86 = ["paddusb", "pavgb", "pmulhw", "pmaddwd"]
    for target, instructions in {
        "x86_64-linux": [rf"\t{name}\t.*xmm" for name in on_x86],
        "x86_64-linux-avx2": [rf"v{name}\t.*ymm" for name in on_x86],
        "x86_64-linux-avx512": [rf"v{name}\t.*zmm" for name in on_x86],
        "aarch64-linux": [rf"\t{name}\tv" for name in ("uqadd", "urhadd", "smull2", "umull")],
        "aarch64-linux-dot_product": [r"\tudot\tv"],
    }.items():
        WEFT.succeed(f"compile p.weft --name p --target {target} --emit asm -o .")
        missing = [pattern for pattern in instructions if not re.search(pattern, Path("p.s").read_text())]
        assert not missing, (target, missing)


sys.exit(tap.run_tests(globals()))
