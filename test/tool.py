"""The `weft` tool and the sharpen app as users meet them: tool.py WEFT SHARPEN"""

import json
import re
import shlex
import struct
import sys
from pathlib import Path

import numpy as np

import tap

WEFT, SHARPEN = (tap.Program(word) for word in sys.argv[1:])
succeed, refuse = WEFT.succeed, WEFT.refuse
ROOT = Path(__file__).resolve().parents[1]

FILES = {
    "copy.weft": "input src(x, y, c): u8;\ncopy(x, y, c) = src(x, y, c);\noutput copy;\n",
    "grey.weft": "input src(x, y): f32;\ncopy(x, y) = src(x, y);\noutput copy;\n",
    "pair.weft": "pair(x, y) = {x, u8(y)};\noutput pair;\n",
    "rows.weft": "pair.parallel(y).vectorize(x, 4);\n",
    "params.weft": "param a: i8 = 1; param b: f64 = 2; param on: bool = false; param big: u64 = 0;\n"
    "f() = {a, b, on, big};\noutput f;\n",
}
PICTURE = np.random.default_rng(1).integers(0, 256, (3, 6, 7), dtype=np.uint8)
FOUR_OUTPUTS = "-o a.npy -o b.npy -o c.npy -o d.npy"


def assert_holds(path: str, expected: np.ndarray) -> None:
    got = np.load(path)
    assert got.dtype == expected.dtype and np.array_equal(got, expected), got


def test_help_and_version() -> None:
    assert succeed("--help").startswith("Usage: weft run")
    assert succeed("run -h") == succeed("help") == succeed("--help")
    assert re.fullmatch(r"weft \d+\.\d+\.\d+\n", succeed("--version"))


def test_bad_usage() -> None:
    for line, words in {
        "": "a command is needed",
        "fly pair.weft": "'fly'",
        "run -o a.npy": ".weft file",
        "run pair.weft": "-o",
        "run pair.weft -o": "-o needs a value",
        "run pair.weft -o a.npy -o a.npy": "twice",
        "run copy.weft in.npy -o a.npy": "NAME=FILE",
        "compile pair.weft --name pair -o pair.o": "folder",
        "run pair.weft --fast": "--fast",
        "run pair.weft -q": "-q",
        "run pair.weft --size 3x": "'3x'",
        "run pair.weft --size 3x-1": "'3x-1'",
        "run pair.weft --size 9999999999": "'9999999999'",
        "run pair.weft --layout hwc": "'hwc'",
        "run pair.weft --min a": "'a'",
        "run pair.weft --json": "for bench",
        "run copy.weft src=in.npy src=in.npy -o a.npy": "twice",
        "schedule copy.weft src=4x4x3 src=8x8x3": "src is given twice",
        "compile params.weft --name p --auto a=1 a=2 -o .": "a is given twice",
        "run pair.weft --size 4x4 --siz=5x5 -o a.npy": "--size is given twice",
        "show pair.weft --ir --target host --target cuda": "--target is given twice",
        "compile pair.weft --name p --emit c --emit header -o .": "--emit is given twice",
        "bench pair.weft --seconds nan": "'nan'",
        "show pair.weft": "--loops",
        "show pair.weft --ir --asm": "only one",
    }.items():
        refuse(line, words, status=2)


def test_words_come_in_any_order() -> None:
    succeed("-o a.npy --min -2,5 run pair.weft --size=3x2 rows.weft -o b.npy")
    assert_holds("a.npy", np.array([[-2, -1, 0]] * 2, np.int32))
    assert_holds("b.npy", np.array([[5] * 3, [6] * 3], np.uint8))


def test_params_take_values_and_defaults() -> None:
    for words, expected in {
        "": [1, 2, False, 0],
        "a=-128 b=1e-3 on=true big=0xffffffffffffffff": [-128, 1e-3, True, 2**64 - 1],
        "a=010 b=1.5f on=1": [10, 1.5, True, 0],
    }.items():
        succeed(f"run params.weft {words} {FOUR_OUTPUTS}")
        assert [np.load(f"{name}.npy").item() for name in "abcd"] == expected


def test_bad_params_are_refused() -> None:
    for word in ("a=128", "a=1.5", "a=", "b=fast", "b=1e999", "on=2", "big=-1", "big=18446744073709551616", "other=1"):
        refuse(f"run params.weft {word} {FOUR_OUTPUTS}", f" {word.partition('=')[0]}")


def test_arrays_load_however_numpy_stored_them() -> None:
    array = np.arange(12, dtype=np.float32).reshape(3, 4)
    for stored, version in ((np.asfortranarray(array), (1, 0)), (array.astype(">f4"), (2, 0)), (array, (3, 0))):
        with open("my array.NPY", "wb") as file:
            np.lib.format.write_array(file, stored, version)
        succeed("run grey.weft 'src=my array.NPY' -o out.npy")
        assert_holds("out.npy", array)


def test_pictures_are_scaled_to_the_input_and_back() -> None:
    succeed("run copy.weft src=in.npy --size 7x6x1 -o eight.png")
    succeed("run grey.weft src=eight.png -o levels.npy")
    assert_holds("levels.npy", PICTURE[0] / np.float32(255))
    succeed("run grey.weft src=eight.png -o sixteen.png")
    succeed("run copy.weft src=sixteen.png -o back.npy")
    assert_holds("back.npy", PICTURE[:1])


def test_bad_inputs_are_refused() -> None:
    succeed("run copy.weft src=in.npy -o colour.png")
    Path("short.png").write_bytes(Path("colour.png").read_bytes()[:-20])
    refuse("run copy.weft -o a.npy", "src")
    refuse("run copy.weft photo=in.npy -o a.npy", "named photo; it has src")
    refuse("run absent.weft -o a.npy", "absent.weft")
    refuse("run copy.weft src=absent.png -o a.npy", "absent.png")
    refuse("run copy.weft src=short.png -o a.npy", "truncated")
    refuse("run grey.weft src=colour.png -o a.npy", "3 channels")
    refuse("run grey.weft src=in.npy -o a.npy", "holds u8")
    refuse("run copy.weft src=in.npy --size 8x6x3 -o a.npy", "src")
    refuse("run copy.weft src=in.npy --target abacus -o a.npy", "abacus")


def test_a_picture_may_have_the_other_ending() -> None:
    succeed("run copy.weft src=in.npy -o picture.png")
    Path("picture.png").rename("picture.jpg")
    succeed("run copy.weft src=picture.jpg -o back.npy")
    assert_holds("back.npy", PICTURE)


def test_a_camera_s_resolution_is_kept_and_its_exif_is_not() -> None:
    """The Exif data has a quarter turn, and 200 by 100 pixels to the centimetre."""
    succeed("run copy.weft src=in.npy -o plain.jpg")
    tags = [(0x112, 3, 6), (0x11A, 5, 62), (0x11B, 5, 70), (0x128, 3, 3)]
    exif = b"Exif\0\0II*\0" + struct.pack("<IH", 8, 4)
    exif += b"".join(struct.pack("<HHII", tag, kind, 1, value) for tag, kind, value in tags)
    exif += struct.pack("<5I", 0, 400, 2, 100, 1)
    plain = Path("plain.jpg").read_bytes()
    Path("camera.jpg").write_bytes(plain[:2] + struct.pack(">HH", 0xFFE1, len(exif) + 2) + exif + plain[2:])
    succeed("run copy.weft src=camera.jpg -o kept.png")
    kept = Path("kept.png").read_bytes()
    assert b"pHYs" + struct.pack(">IIB", 10000, 20000, 1) in kept and b"eXIf" not in kept
    succeed("run copy.weft src=kept.png --no-metadata -o bare.png")
    assert b"pHYs" not in Path("bare.png").read_bytes()


def test_a_picture_that_is_lost_to_its_type_gets_a_note() -> None:
    for value, words in {"x * 80": "is black", "x * 80.0": "reach 240", "x / 2.0": "", "u16(x) << 14": ""}.items():
        Path("ramp.weft").write_text(f"f(x, y) = {value}; output f;")
        done = tap.execute([WEFT.path, *shlex.split("run ramp.weft --size 4x2 -o ramp.png")])
        assert done.returncode == 0 and words in done.stderr and bool(words) == bool(done.stderr), done


def test_a_default_size_that_does_not_suit_gets_a_note() -> None:
    Path("next.weft").write_text("input src(x, y, c): u8; f(x, y, c) = src(x + 1, y, c); output f;")
    assert "repeat_edge" in refuse("run next.weft src=in.npy -o a.npy", "from 1 to 7")[-1]


def test_a_histogram_covers_its_input() -> None:
    Path("count.weft").write_text(
        "input src(x, y, c): u8; rdom r(src); n(i) = 0; n(src(r.x, r.y, r.z)) += 1; output n;"
    )
    refuse("run count.weft src=in.npy -o n.npy", "--size")
    succeed("run count.weft src=in.npy --size 256 -o n.npy")
    assert_holds("n.npy", np.bincount(PICTURE.ravel(), minlength=256).astype(np.int32))


def test_a_size_that_would_be_a_guess_is_refused() -> None:
    np.save("wide.npy", np.ones((260, 300), np.uint8))
    np.save("narrow.npy", np.ones((300, 280), np.uint8))
    start = "input src(x, y): u8; input other(x, y): u8; func e = repeat_edge(src); rdom r(src); rdom k(0, 9);"
    words = "run f.weft src=wide.npy other=narrow.npy --target interp -o f.npy"
    for text, cause in {
        "f(x) = 0; f(src(r.x, r.y)) += 1;": "no dimension",
        "n(x, y) = 0; n(src(r.x, r.y), other(r.y, r.x)) += 1; f(x, y) = n(x, y);": "no dimension",
        "f(i) = e(i % 300, i / 300);": "no dimension",
        "f(y) = sum(e(k, y));": "y of input src, whose extent is 260",
        "f(x, y) = e(y, x);": "y of input src",
        "f(x, y) = sum(src(k, y) * other(x, k));": "x of input other, whose extent is 280",
    }.items():
        Path("f.weft").write_text(f"{start} {text} output f;")
        assert "--size" in refuse(words, cause)[0]
    for text, shape in {
        "f(i, j) = e(i + 1, j / 2);": (260, 300),
        "f(x) = sum(src(x, k));": (300,),
        "f(i, j) = 0; f(i, k + 1) = f(i, k) + src(i, k);": (260, 300),
        "u(x, y) = x + y; f(x, y) = e(u(x, y), u(y, x)) / other(x % 8, y % 8);": (260, 300),
    }.items():
        Path("f.weft").write_text(f"{start} {text} output f;")
        succeed(words)
        assert np.load("f.npy").shape == shape, text


def test_an_array_of_packed_pixels_needs_its_layout() -> None:
    pixels = np.random.default_rng(3).integers(0, 256, (17, 20, 3), dtype=np.uint8)
    np.save("pixels.npy", pixels)
    Path("next.weft").write_text("input src(x, y, c): u8; f(x, y, c) = src(x + 1, y, c); output f;")
    Path("volume.weft").write_text("input src(x, y, z): u8; f(x, y, z) = src(x, y, z); output f;")
    for command in ("run -o a.npy", "run --memory 1M -o a.npy", "bench", "schedule", "show --html", "show --ir --auto"):
        refuse(f"{command} copy.weft src=pixels.npy", "--layout")
    for command in ("run", "run --auto", "bench --seconds 0"):
        succeed(f"{command} next.weft src=pixels.npy --layout packed --min 2,1,0 --size 17x16x3 -o out.npy")
        assert_holds("out.npy", pixels[1:, 3:])
    succeed("run next.weft src=pixels.npy --layout planar --size 2x20x17 -o out.npy")
    assert_holds("out.npy", pixels[..., 1:])
    succeed("run copy.weft src=pixels.npy --layout packed -o out.png")
    succeed("run copy.weft src=out.png --layout packed -o out.npy")
    assert_holds("out.npy", pixels)
    succeed("run volume.weft src=pixels.npy -o out.npy")
    refuse("run volume.weft src=pixels.npy --layout packed -o a.npy", "end in z")
    by_file, by_size = (succeed(f"schedule copy.weft src={word} --layout packed") for word in ("pixels.npy", "20x17x3"))
    assert by_file == by_size != succeed("schedule copy.weft src=20x17x3")


def test_a_picture_is_not_read_with_its_width_as_channels() -> None:
    pixels = np.random.default_rng(4).integers(0, 256, (17, 20, 3), dtype=np.uint8)
    np.save("pixels.npy", pixels)
    succeed("run copy.weft src=pixels.npy --layout packed -o pixels.png")
    Path("green.weft").write_text("input src(c, x, y): u8; f(x, y) = src(1, x, y); output f;")
    refuse("run green.weft src=pixels.png --size 3x3 -o a.npy", "channels first")
    succeed("run green.weft src=pixels.npy --size 20x17 -o out.npy")
    assert_holds("out.npy", pixels[..., 1])


def test_bad_outputs_leave_no_file() -> None:
    refuse("run pair.weft -o a.npy -o b.npy", "--size")
    refuse("run pair.weft --size 4 -o a.npy -o b.npy", "2 dimensions")
    refuse("run pair.weft --size 4x4 -o a.npy", "2 -o")
    refuse("run pair.weft --size 4x4 -o a.npy -o b.gif", "b.gif")
    refuse("run pair.weft --size 4x4 -o a.npy -o absent/b.npy", "absent/b.npy")
    for memory in ("", "--memory 1M"):
        refuse(f"run pair.weft --size 4x4 {memory} -o a.npy -o ./a.npy", "one file")
    refuse("run pair.weft --size 4x0 -o a.npy -o b.png", "empty")
    refuse("run pair.weft --size 4x4 --min 2147483647,0 -o a.npy -o b.npy", "i32")
    refuse("run pair.weft --size 100000000x100000000 -o a.npy -o b.npy", "memory")


def test_a_refusal_points_at_the_source_once() -> None:
    """The first mistake is found by the parser, and the second by the compiler."""
    for mistake, word in (("f(x) = nope;", "nope"), ("pair.gpu_tile(x, y, tx, ty, 8, 8);", "gpu_tile")):
        for before, line in ((b"// one\r\n", 2), (b"\xef\xbb\xbf", 1)):
            Path("bad.weft").write_bytes(before + f"\t/* é */ {mistake}\r\n".encode())
            first, source, caret, *rest = refuse("run pair.weft bad.weft --size 8x8 -o a.npy -o b.npy", "bad.weft")
            assert first.startswith(f"bad.weft:{line}:") and source.strip() == f"/* é */ {mistake}", first
            assert caret.strip() == "^" and source[caret.index("^") :].startswith(word), caret
            assert not any(mistake in text for text in rest), rest


def test_a_long_line_is_cut_around_the_caret() -> None:
    for mistake, word in (("f(x) = nope;", "nope"), ("pair.gpu_tile(x, y, tx, ty, 8, 8);", "gpu_tile")):
        Path("bad.weft").write_text(
            f"// an old Mac's line\r/* {'é' * 900}\x1b */ {mistake} /* {'z' * 900} */", newline=""
        )
        first, source, caret, *_ = refuse("run pair.weft bad.weft --size 8x8 -o a.npy -o b.npy", "bad.weft:2:")
        assert source[caret.index("^") :].startswith(word) and "é? */" in source and len(source) < 250, (first, source)


def test_past_a_limit_comes_a_quick_refusal() -> None:
    """Sanitizers need more address space than any cap would leave."""
    caps = "--cpu=5" + ("" if b"__asan_init" in Path(WEFT.path).read_bytes() else f" --as={4 << 30}")
    for text, words in {
        f"f(x) = {'(' * 100_000}x{')' * 100_000};": "limit of 256",
        f"f(x) = {' + '.join(['x * x'] * 100_000)};": "limit of 5000",
        f"f({', '.join(f'v{i}' for i in range(17))}) = 1;": "limit is 16",
        "f(x) = x; f.unroll(x, 1025);": "limit of 1024",
        "f(x) = x; f.vectorize(x, 4097);": "limit of 4096",
        "f(x) = x * x; f.unroll(x, 1024).unroll(x, 1024).unroll(x, 1024);": "1048576 copies",
        "f(x) = x * x; f.vectorize(x, 4096).unroll(x, 1024);": "262144 copies",
    }.items():
        Path("big.weft").write_text(text + "output f;")
        tap.Program("prlimit").refuse(f"{caps} {shlex.quote(WEFT.path)} run big.weft --size 8 -o a.npy", words)


def test_bench_reports_and_saves() -> None:
    figures = json.loads(succeed("bench copy.weft src=in.npy --seconds 0 --json --no-cache -o out.npy"))
    assert figures["compile_ms"] > 0 and 0 < figures["run_ms_min"] <= figures["run_ms_median"]
    assert_holds("out.npy", PICTURE)
    assert "median" in succeed("bench pair.weft --size 4x4 --seconds 0.01")


def test_show_prints_each_listing() -> None:
    for listing, word in {"loops": "parallel", "ir": "pair", "llvm": "define", "asm": "ret"}.items():
        assert word in succeed(f"show pair.weft rows.weft --{listing}")
    Path("gpu.weft").write_text("pair.gpu_tile(x, y, tx, ty, 8, 8);")
    for target, word in {"cuda": ".entry", "opencl": "get_group_id"}.items():
        assert word in succeed(f"show pair.weft gpu.weft --device --target {target}")
    refuse("show pair.weft --device", "GPU")


def test_show_stops_after_a_pass() -> None:
    before, after = (succeed(f"show pair.weft rows.weft --ir={name}") for name in ("unroll", "vectorize"))
    assert "vectorized pair" in before and "ramp" not in before
    assert "vectorized pair" not in after and "ramp" in after and "parallel pair.y" in after
    assert succeed("show pair.weft --ir=outline") == succeed("show --ir pair.weft")
    for name in ("vectorise", ""):
        refuse(f"show pair.weft --ir={name}", f"no pass '{name}'; the passes are emit, copies,")


def test_the_manual_lists_the_passes() -> None:
    names = refuse("show pair.weft --ir=none", "no pass")[0].partition("; ")[2]
    for page in ("docs/tool.md", "packaging/weft.1"):
        assert names in " ".join((ROOT / page).read_text().replace("`", "").split()), page
    table = (ROOT / "docs/architecture.md").read_text().partition("## Passes")[2].partition("\n## ")[0]
    assert re.findall(r"^\| `(\w+)` ", table, re.MULTILINE) == re.split(
        ", | and ", names.removeprefix("the passes are ")
    )


def test_sharpen_is_an_unsharp_mask_that_keeps_alpha() -> None:
    picture = np.random.default_rng(2).integers(0, 65536, (4, 21, 45), dtype=np.uint16)
    np.save("rgba.npy", picture)
    assert "compile" in SHARPEN.succeed("rgba.npy sharp.npy")
    soft = np.pad(picture.astype(float), ((0, 0), (3, 3), (3, 3)), "edge")
    for axis in (1, 2):
        soft = np.apply_along_axis(np.convolve, axis, soft, np.array([1, 6, 15, 20, 15, 6, 1]) / 64, "valid")
    expected = np.clip(picture + 1.5 * (picture - soft), 0, 65535)
    sharp = np.load("sharp.npy")
    assert np.abs(sharp[:3] - expected[:3]).max() < 0.6 and np.array_equal(sharp[3], picture[3])
    SHARPEN.refuse("absent.jpg out.png", "absent.jpg")


def write_files() -> None:
    for name, text in FILES.items():
        Path(name).write_text(text)
    np.save("in.npy", PICTURE)


sys.exit(tap.run_tests(globals(), write_files))
