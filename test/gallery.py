"""The gallery's programs as users meet them: gallery.py WEFT GALLERY_FOLDER

Each is compared with NumPy, or with the benchmark's text for the same algorithm without any schedule.
"""

import os
import sys
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from conformance.cases import difference, make_image
from tap import execute, run_tests

WEFT, GALLERY = Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve()
TARGET = os.environ.get("WEFT_TEST_TARGET", "host")
PIPELINES = Path(__file__).resolve().parent.parent / "apps" / "pipelines"
WIDTH, HEIGHT = 77, 45
OUT = Path("out.npy")


def picture(kind: str, *channels: int, size: tuple[int, int] = (WIDTH, HEIGHT)) -> np.ndarray:
    return make_image("picture", kind, [*size, *channels])


def saved(name: str, array: np.ndarray) -> str:
    path = OUT.with_name(f"{name}.npy")
    np.save(path, array)
    return str(path)


def result_of(*words: str) -> np.ndarray:
    OUT.unlink(missing_ok=True)
    done = execute(words)
    assert done.returncode == 0, done.stderr
    return np.asarray(np.load(OUT))


def app_words(name: str, *given: np.ndarray | str) -> list[str]:
    words = [word if isinstance(word, str) else saved(f"in{i}", word) for i, word in enumerate(given)]
    return [str(GALLERY / name), *words, str(OUT), "--target", TARGET]


def app(name: str, *given: np.ndarray | str) -> np.ndarray:
    return result_of(*app_words(name, *given))


def text(name: str, *words: str, roots: list[str] | None = None, **inputs: np.ndarray) -> np.ndarray:
    """Run the algorithm on the reference evaluator, or as plain loops if some Funcs are to be computed at the root."""
    schedule = OUT.with_name("roots.weft")
    schedule.write_text("".join(f"{func}.compute_root();" for func in roots or []))
    files = [f"{key}={saved(key, array)}" for key, array in inputs.items()]
    command = [str(WEFT), "run", str(PIPELINES / f"{name}.weft"), str(schedule), *files, *words, "-o", str(OUT)]
    return result_of(*command, "--target", "host" if roots else "interp")


def expect(got: np.ndarray, want: np.ndarray, tolerance: float | None = None) -> None:
    fault = difference(got, want, tolerance)
    assert not fault, fault


def expect_refusal(name: str, cause: str, *given: np.ndarray | str, status: int = 1) -> None:
    OUT.unlink(missing_ok=True)
    done = execute(app_words(name, *given))
    assert (done.returncode, OUT.exists()) == (status, False) and cause in done.stderr, done.stderr


def test_bilateral_grid() -> None:
    grey = picture("f32")
    expect(app("bilateral_grid", grey, "bins=6")[0], text("bilateral_grid", "bins=6", src=grey), 5e-3)


def test_blur_keeps_its_place_and_alpha() -> None:
    rgba = picture("u8", 4)
    sums = sliding_window_view(np.pad(rgba, [(0, 0), (1, 1), (1, 1)], "edge"), (3, 3), (1, 2)).sum((3, 4))
    expect(app("blur", rgba), np.concatenate([(sums[:3] + 4) // 9, rgba[3:]]).astype(np.uint8))


def test_camera() -> None:
    raw = picture("u16")
    want = text("camera", "--size", f"{WIDTH}x{HEIGHT}x3", raw=np.pad(raw, [(12, 12), (16, 16)], "reflect"))
    expect(app("camera", raw), want, 1)
    flat = np.full((3, 5, 7), [[[200]], [[120]], [[90]]], np.uint8)
    expect(app("camera", flat), flat, 2)


def test_composite_of_a_smaller_front() -> None:
    front, back = picture("u8", 2, size=(20, 60)), picture("u8", 3)
    want, cover = back.astype(float), front[1, :HEIGHT] / 255
    want[:, :, :20] += (front[0, :HEIGHT] - want[:, :, :20]) * cover
    expect(app("composite", front, back), want.round().astype(np.uint8), 1)


def test_conv_layer() -> None:
    src, weights, bias = picture("f32", 6, 2, size=(5, 9)), picture("f32", 3, 2, size=(29, 5)) - 0.5, np.ones(29, "f")
    want = np.einsum("nyxcji,jico->nyxo", sliding_window_view(src, (2, 3), (1, 2)), weights) + bias
    expect(app("conv_layer", src, weights, bias), np.maximum(want, 0))
    expect_refusal("conv_layer", "BIAS has 3", src, weights, bias[:3])


def test_equalize() -> None:
    dim = picture("u8", 3) // 3
    expect(app("equalize", dim), text("equalize", src=dim))


def test_harris_finds_the_corners_of_a_square() -> None:
    square = np.zeros((HEIGHT, WIDTH), np.uint8)
    square[10:30, 20:50] = 255
    response = app("harris", square)
    assert {(int(y), int(x)) for y, x in np.argwhere(response > 0.99 * response.max())} == {
        (y, x) for y in (10, 29) for x in (20, 49)
    }


def test_iir_blur() -> None:
    rgb = picture("f32", 3)
    expect(app("iir_blur", rgb, "alpha=0.3"), text("iir_blur", "alpha=0.3", src=rgb), 1e-4)


def test_local_laplacian() -> None:
    rgb = picture("u16", 3)
    roots = [f"{pyramid}{level}" for pyramid in ("luma", "bank", "built") for level in range(8)]
    expect(app("local_laplacian", rgb, "samples=5"), text("local_laplacian", "samples=5", roots=roots, src=rgb), 100)


def test_matmul() -> None:
    a, b = picture("f32", size=(19, 7)), picture("f32", size=(37, 19))
    expect(app("matmul", a, b), a @ b)
    expect_refusal("matmul", "A has 37 columns, but B has 7 rows", b, a)


def test_nl_means() -> None:
    rgb = picture("f32", 3, size=(19, 9)) / 4
    expect(app("nl_means", rgb), text("nl_means", src=rgb), 1e-3)


def test_resize() -> None:
    rgb = picture("u8", 3)
    expect(app("resize", rgb), text("resize", "--size", "29x17x3", src=rgb), 1)
    expect(app("resize", rgb, "scale=3")[:, 1::3, 1::3], rgb, 1)


def test_stencil_chain() -> None:
    grey = picture("u16")
    want = text("stencil_chain", roots=[f"s{stage}" for stage in range(16)], src=grey)
    expect(app("stencil_chain", grey, "wrap=1")[0], want)
    flat = np.full((1, 2, 3), 200, np.uint8)
    expect(app("stencil_chain", flat, "stages=2"), flat)


def test_unsharp() -> None:
    rgb = picture("f32", 3)
    expect(app("unsharp", rgb, "amount=2"), text("unsharp", "amount=2", src=rgb), 1e-4)


def test_one_pixel_of_grey_and_alpha_stays_as_it_is() -> None:
    pixel = np.array([[[30000]], [[123]]], np.uint16)
    for name in ("iir_blur", "unsharp"):
        expect(app(name, pixel), pixel, 30)


def test_mistakes_are_named() -> None:
    grey = picture("u8")
    expect_refusal("blur", "usage: blur PICTURE OUT", status=2)
    expect_refusal("blur", "absent.png", "absent.png")
    expect_refusal("blur", "no setting named radius", grey, "radius=2")
    expect_refusal("blur", "shape", picture("u8", 5))
    expect_refusal("resize", "scale must be from 0.01 to 16", grey, "scale=0")
    expect_refusal("resize", "must be a number", grey, "scale=half")


sys.exit(run_tests(globals()))
