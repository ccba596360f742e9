"""`weft run --memory` against runs of the whole: python3 -m tiles.tiled WEFT"""

import os
import pty
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np

import tap
from tiles import cases
from tiles.cases import INPUT, QUICK, WEFT, assert_same


def in_tiles(words: str) -> str:
    """The tiles get a quarter of so small a limit, which is a third of the input."""
    return WEFT.succeed(f"{words} --memory 4K")


def test_tiles_see_the_whole_arrays_edges_and_sizes() -> None:
    assert_same(in_tiles, cases.BLUR, "src=in.npy --min -4,-3 --size 50x50")
    assert_same(in_tiles, cases.MEASURED)


def test_outputs_may_differ_and_read_themselves() -> None:
    assert_same(in_tiles, cases.SEVERAL, "src=in.npy table=table.npy", outputs=4)


def test_tiles_keep_to_the_schedules_promises() -> None:
    assert_same(in_tiles, cases.ALIGNED, "src=in.npy --size 36x45")
    packed = "out(x, y) = src(1, y) + x; output out; src.dim(1).set_stride(37); out.bound(x, 0, 37).vectorize(x, 4);"
    assert_same(in_tiles, packed)


def test_any_npy_file_or_picture_may_be_an_input() -> None:
    assert_same(in_tiles, cases.BLUR, "src=odd.npy")
    WEFT.succeed(f"run p.weft src=in.npy {QUICK} -o in.png")
    assert_same(in_tiles, cases.BLUR, "src=in.png")
    assert_same(in_tiles, cases.BLUR, "src=in.npy --size 37x0")


def test_arrays_may_be_packed() -> None:
    cases.assert_same_when_packed(in_tiles)


def test_compiled_code_knows_its_vars_and_what_they_run_along() -> None:
    Path("p.weft").write_text("input src(x, y, c): u8; out(x, y, c) = src(y, x, c); output out;")
    WEFT.succeed("compile p.weft --name turn -o .")
    tap.Program("cc").succeed("-shared turn.o -o turn.so")
    pixels = np.arange(20 * 18 * 3).astype(np.uint8).reshape(20, 18, 3)
    np.save("pixels.npy", pixels)
    words = "run --load turn.so --name turn src=pixels.npy -o out.npy"
    WEFT.refuse(words, "--layout")
    WEFT.refuse(f"{words} --layout packed", "x of output out runs along y of input src")
    in_tiles(f"{words} --layout packed --size 20x18x3")
    assert np.array_equal(np.load("out.npy"), pixels.transpose(1, 0, 2))


def test_an_output_may_replace_its_input() -> None:
    assert_same(in_tiles, cases.BLUR)
    in_tiles(f"run p.weft src=in.npy {QUICK} -o in.npy")
    assert np.array_equal(np.load("in.npy"), np.load("whole0.npy"))


def test_compiled_code_runs_in_tiles_unless_it_asks_for_sizes() -> None:
    Path("plain.weft").write_text(INPUT + "out(x, y) = src(x, y + 1); output out;")
    Path("sized.weft").write_text(INPUT + "out(x, y) = src.width(); output out;")
    for name in ("plain", "sized"):
        WEFT.succeed(f"compile {name}.weft --name {name} -o .")
    tap.Program("cc").succeed("-shared plain.o sized.o -o both.so")
    in_tiles("run --load both.so --name plain src=in.npy --size 37x44 -o out.npy")
    assert np.array_equal(np.load("out.npy"), cases.PICTURE[1:])
    WEFT.refuse("run --load both.so --name sized src=in.npy --memory 4K -o a.npy", "the size of src")


def test_refusals_leave_no_file() -> None:
    Path("all.weft").write_text(INPUT + cases.EQUALIZE)
    Path("late.weft").write_text(INPUT + "out(x, y) = require(y < 40, src(x, y)); output out;")
    Path("short.npy").write_bytes(Path("in.npy").read_bytes()[:-1])
    np.save("bytes.npy", np.zeros((2, 2), np.uint8))
    for words, message in {
        "all.weft src=in.npy -o a.npy": "needs 3330 of input src",
        "late.weft src=in.npy -o a.npy": "requirement",
        "late.weft src=in.npy --size 38x9 -o a.npy": "has only 0 to 36",
        "late.weft src=short.npy -o a.npy": "truncated",
        "late.weft src=bytes.npy -o a.npy": "holds u8",
        "late.weft src=in.npy -o a.png": "must end in .npy",
        "late.weft src=in.npy -o absent/a.npy": "absent/a.npy",
    }.items():
        WEFT.refuse(f"run {words} {QUICK} --memory 4K", message)
    for limit in ("0", "lots", "4X", "-1G", "nan", "1e30"):
        WEFT.refuse(f"run late.weft src=in.npy -o a.npy --memory {limit}", "--memory takes", status=2)
    WEFT.refuse("bench late.weft src=in.npy --memory 1GiB", "for run", status=2)


def test_a_terminal_gets_a_progress_bar() -> None:
    Path("p.weft").write_text(INPUT + cases.BLUR)
    screen, terminal = pty.openpty()
    words = f"run p.weft src=in.npy {QUICK} --memory 8kB -o a.npy".split()
    subprocess.run([WEFT.path, *words], stderr=terminal, check=True)
    os.close(terminal)
    shown = b""
    while not shown.endswith(b"\n"):
        shown += os.read(screen, 4096)
    assert shown.startswith(b"\r[" + b" " * 30 + b"]   0%  0 of ") and b"#" * 30 + b"] 100%" in shown, shown


def test_a_signal_between_tiles_leaves_no_file() -> None:
    """The run prints more than a pipe holds, so it is still going when the signal comes."""
    Path("p.weft").write_text("out(x, y) = print(x + y); output out;")
    before = set(Path().iterdir())
    words = f"run p.weft --size 900x900 {QUICK} --memory 8K -o a.npy".split()
    for number in (signal.SIGTERM, signal.SIGUSR1):
        with subprocess.Popen([WEFT.path, *words], stderr=subprocess.PIPE) as process:
            assert process.stderr and process.stderr.readline()
            process.send_signal(number)
            process.communicate()
        assert process.returncode == -number and set(Path().iterdir()) == before


sys.exit(tap.run_tests(globals(), cases.write_files))
