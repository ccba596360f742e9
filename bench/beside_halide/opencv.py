"""OpenCV's way to each operation that it has too. It gets packed pixels, which it prefers, and a reused output."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from conformance.cases import difference

Inputs = dict[str, np.ndarray]


@dataclass
class Operation:
    run: Callable[[Any], Any]  # takes the last run's output, or None
    as_weft_gives: Callable[[np.ndarray], np.ndarray] = np.asarray
    tolerance: float | None = None


def packed(planes: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(planes.transpose(1, 2, 0))


def box_blur(inputs: Inputs, side: int) -> Operation:
    inner = slice(side // 2, -(side // 2))
    return Operation(lambda out: cv2.blur(inputs["src"], (side, side), out), lambda out: out[inner, inner], 1)


def harris(inputs: Inputs) -> Operation:
    rgb, weights = packed(inputs["src"]), np.array([[0.2126, 0.7152, 0.0722]], np.float32)
    luma = np.empty(rgb.shape[:2], np.float32)
    return Operation(
        lambda out: cv2.cornerHarris(cv2.transform(rgb, weights, luma), 3, 3, 0.04, out),
        lambda out: out[2:-2, 2:-2] * (12 / 8) ** 4,  # OpenCV divides its gradients by 12, not 8
        1e-3,
    )


def rotate(inputs: Inputs) -> Operation:
    rgb = packed(inputs["src"])
    height, width = rgb.shape[:2]
    matrix = cv2.getRotationMatrix2D(((width - 1) / 2, (height - 1) / 2), math.degrees(0.3), 1)
    return Operation(
        lambda out: cv2.warpAffine(rgb, matrix, (width, height), out, cv2.INTER_LINEAR, cv2.BORDER_REPLICATE),
        lambda out: out.transpose(2, 0, 1),
        2,
    )


def yuv_to_rgb(inputs: Inputs) -> Operation:
    frame = np.concatenate([inputs[name].ravel() for name in ("luma", "cb", "cr")]).reshape(-1, inputs["luma"].shape[1])
    return Operation(lambda out: cv2.cvtColor(frame, cv2.COLOR_YUV2RGB_I420, out), tolerance=2)


SQUARE = np.ones((7, 7), np.uint8)
OPERATIONS: dict[str, Callable[[Inputs], Operation]] = {
    "blur": lambda i: box_blur(i, 3),
    "harris": harris,
    "matmul": lambda i: Operation(lambda out: cv2.gemm(i["a"], i["b"], 1, np.empty(0), 0, out), tolerance=1e-4),
    "median3": lambda i: Operation(lambda out: cv2.medianBlur(i["src"], 3, out)),
    "median5": lambda i: Operation(lambda out: cv2.medianBlur(i["src"], 5, out)),
    "morphology": lambda i: Operation(
        lambda out: cv2.morphologyEx(i["src"], cv2.MORPH_OPEN, SQUARE, out), lambda out: out[3:-3, 3:-3]
    ),
    "rgb_to_grey": lambda i: Operation(lambda out: cv2.cvtColor(i["src"], cv2.COLOR_RGB2GRAY, out), tolerance=1),
    "rotate": rotate,
    "summed_area": lambda i: box_blur(i, 31),
    "transpose": lambda i: Operation(lambda out: cv2.transpose(i["src"], out)),
    "yuv_to_rgb": yuv_to_rgb,
}


def time_opencv(name: str, inputs: Inputs, want: np.ndarray, seconds: float, threads: int) -> float | None:
    """The best run in milliseconds, or None if OpenCV lacks the operation."""
    if name not in OPERATIONS:
        return None
    cv2.setNumThreads(threads)
    operation = OPERATIONS[name](inputs)
    out = operation.run(None)

    # Where the two treat the border differently, OpenCV's side has left it out.
    got = operation.as_weft_gives(out)
    middle = tuple(
        slice((whole - part) // 2, (whole + part) // 2) for whole, part in zip(want.shape, got.shape, strict=True)
    )
    if fault := difference(got, want[middle], operation.tolerance):
        raise RuntimeError(f"OpenCV disagrees: {fault}")

    times: list[float] = []
    while len(times) < 3 or sum(times) < seconds:
        start = time.perf_counter()
        operation.run(out)
        times.append(time.perf_counter() - start)
    return min(times) * 1e3
