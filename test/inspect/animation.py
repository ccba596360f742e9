"""The pictures that `animate` draws of traces, as Pillow decodes them: animation.py WEFT ANIMATE"""

import sys
from pathlib import Path

import numpy as np
from PIL import Image, ImageSequence

import tap

WEFT, ANIMATE = (tap.Program(word) for word in sys.argv[1:])
COLOURS = {
    (243, 244, 246): " ",
    (190, 195, 204): ".",
    (96, 150, 215): "1",
    (58, 62, 150): "2",
    (212, 226, 245): "-",
    (60, 200, 130): "L",
    (245, 120, 20): "S",
}
CELL, FIRST_CENTRE = 12, (15, 29)


def film(text: str, width: int, height: int, options: str = "") -> list[str]:
    """Give the first grid of each frame, as a letter for each cell with a bar between rows."""
    Path("p.weft").write_text(text)
    done = tap.execute([WEFT.path, "run", "p.weft", "--size", "4x2", "--target", "host-trace", "-o", "out.npy"])
    Path("p.trace").write_text("something printed\n" + done.stderr)
    ANIMATE.succeed(f"p.trace p.gif {options}")
    frames = []
    with Image.open("p.gif") as gif:
        for frame in ImageSequence.Iterator(gif):
            centres = np.array(frame.convert("RGB"))[FIRST_CENTRE[1] :: CELL, FIRST_CENTRE[0] :: CELL][:height, :width]
            frames.append("|".join("".join(COLOURS[tuple(cell)] for cell in row) for row in centres))
    return frames


def test_frames_follow_the_loops() -> None:
    frames = film("f(x, y) = x; output f; f.reorder(y, x);", 4, 2)
    assert frames[:3] + frames[-1:] == ["S...|....", "1...|S...", "1S..|1...", "1111|1111"] and len(frames) == 9, frames
    assert film("f(x, y) = x; output f;", 4, 2, "--frames 2") == ["SSSS|....", "1111|SSSS", "1111|1111"]


def test_lanes_and_tasks_move_together() -> None:
    text = "f(x, y) = x; output f; f.vectorize(x, 2).parallel(y);"
    assert film(text, 4, 2) == ["SS..|SS..", "11SS|11SS", "1111|1111"]
    assert len(film(text, 4, 2, "--threads 1")) == 5


def test_a_window_drops_what_it_overwrites() -> None:
    frames = film(
        "f(x, y) = x; g(x, y) = f(x, y) + f(x, y + 1); output g; g.vectorize(x, 4);"
        "f.store_root().compute_at(g, y).fold_storage(y, 2).vectorize(x, 4);",
        1,
        3,
    )
    assert frames == ["S| | ", "1|S| ", "L|L| ", "-|1|S", "-|L|L", "-|1|1"], frames


def test_bad_traces_leave_no_picture() -> None:
    Path("none").write_text("load\nstore f(1, \nrealize f(0..3)\n")
    Path("wide").write_text("store f(0) = 1\nstore f(2000000000) = 1\n")
    Path("fine").write_text("store f(0) = 1\n")
    ANIMATE.refuse("none a.gif", "no loads or stores")
    ANIMATE.refuse("wide a.gif", "smaller run")
    ANIMATE.refuse("absent a.gif", "absent")
    ANIMATE.refuse("fine absent/a.gif", "absent/a.gif")
    ANIMATE.refuse("fine a.gif --threads 0", "--threads", status=2)
    ANIMATE.refuse("fine", "Usage", status=2)


sys.exit(tap.run_tests(globals()))
