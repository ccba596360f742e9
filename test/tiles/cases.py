"""Pipelines whose parts could easily differ from a whole run, and the means to compare the two."""

import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np

import tap

WEFT = tap.Program(sys.argv[1])
QUICK = "--target host-unoptimized"
PICTURE = np.random.default_rng(1).integers(0, 1000, (45, 37)).astype(np.uint16)
INPUT = "input src(x, y): u16;"

BLUR = """func edge = repeat_edge(src); across(x, y) = edge(x - 1, y) + edge(x + 1, y);
out(x, y) = across(x, y - 2) + across(x, y + 2); output out; across.compute_root();"""

# Its edges are the whole input's, and its sizes the whole arrays'.
MEASURED = """func edge = constant_exterior(src, 7); out(x, y) = i32(edge(x - 3, src.height() - 1 - y));
out(x, y) += x * out.width() + y * out.dim(1).max(); output out;"""

# An output that reads itself down each column, a tuple of fewer dimensions, and a scalar.
SEVERAL = """input table(i): u16; rdom r(1, src.height() - 1);
scan(x, y) = i32(src(x, y)); scan(x, r) += scan(x, r - 1); top(x) = {table(src(x, 0) % 4), x}; first() = table(1);
output scan, top, first;"""

# Parts must be whole multiples of 6 and of 5.
ALIGNED = """out(x, y) = src(x, y) + src(x + 1, y); output out; src.dim(1).set_min(0);
out.split(x, x, xi, 6, round_up).align_bounds(y, 5);"""

EQUALIZE = """rdom r(0, src.width(), 0, src.height()); top() = maximum(src(r.x, r.y)); top.compute_root();
out(x, y) = top() - src(x, y); output out;"""


def assert_same(run: Callable[[str], str], text: str, words: str = "src=in.npy", outputs: int = 1) -> str:
    """Give what the run in parts prints."""
    Path("p.weft").write_text(INPUT + text)
    whole, parts = ([f"{kind}{i}.npy" for i in range(outputs)] for kind in ("whole", "parts"))
    WEFT.succeed(f"run p.weft {words} {QUICK} -o {' -o '.join(whole)}")
    printed = run(f"run p.weft {words} {QUICK} -o {' -o '.join(parts)}")
    for a, b in zip(whole, parts, strict=True):
        assert Path(a).read_bytes() == Path(b).read_bytes(), (text, np.load(a), np.load(b))
    return printed


def assert_same_when_packed(run: Callable[[str], str]) -> None:
    pixels = np.stack([PICTURE, PICTURE + 1, PICTURE * 2], axis=2)
    np.save("pixels.npy", pixels)
    np.save("columns.npy", np.asfortranarray(pixels))
    text = """input rgb(x, y, c): u16; func edge = repeat_edge(rgb);
    out(x, y, c) = edge(x + 1, y - 1, 2 - c) + src(0, 0); output out; rgb.dim(0).set_stride(3);"""
    expected = np.pad(pixels, ((1, 0), (0, 1), (0, 0)), "edge")[:-1, 1:, ::-1] + PICTURE[0, 0]
    for name in ("pixels", "columns"):
        assert_same(run, text, f"src=in.npy rgb={name}.npy --layout packed --size 37x45x3")
        assert np.array_equal(np.load("parts0.npy"), expected)


def write_files() -> None:
    np.save("in.npy", PICTURE)
    np.save("odd.npy", np.asfortranarray(PICTURE.astype(">u2")))
    np.save("table.npy", np.array([5, 6, 7, 8], np.uint16))
