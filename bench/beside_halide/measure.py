"""Times one pipeline on each side, and checks that the sides agree."""

import json
import os
import re
import subprocess
import sys
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from beside_halide.opencv import Inputs, time_opencv
from conformance.cases import Case, difference, noise, read_case

PEER = [sys.executable, str(Path(__file__).with_name("peer.py"))]

# Left alone, glibc gives Halide's large buffers back after each run, and the page faults would flatter Weft's pool.
KEEP_PAGES = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(16 << 30)}


@dataclass
class Method:
    weft: Path
    target: str
    rounds: int
    seconds: float
    warm_cache: bool
    automatic: bool
    threads: int

    def on_gpu(self) -> bool:
        return "cuda" in self.target or "opencl" in self.target


@dataclass
class Times:
    run_ms: float
    compile_ms: float


@dataclass
class Row:
    name: str
    weft: Times
    halide: Times
    cached_compile_ms: float | None
    tuned_ms: float | None  # with the pipeline's own better schedule
    automatic_ms: float | None
    opencv_ms: float | None
    least_bytes: int  # each input read once, and each output written once
    operations: int | None


def photo_like(name: str, kind: str, size: list[int]) -> np.ndarray:
    """Waves, edges and a little noise, so that histograms and lookups behave as they do on a photograph."""
    dtype = np.dtype(f"{kind[0]}{int(kind[1:]) // 8}")
    grain = (noise(int(np.prod(size)), zlib.crc32(name.encode())) >> np.uint64(40)).reshape(size[::-1]) / 2.0**24
    axes = np.ix_(*map(np.arange, size[::-1]))
    waves = sum(np.sin(axis / (37.0 + 22 * i) + i) for i, axis in enumerate(axes)) / len(axes)
    unit = 0.4 + 0.3 * waves + 0.15 * (waves > 0.2) + 0.08 * grain
    return np.asarray(unit if dtype.kind == "f" else unit * np.iinfo(dtype).max, dtype)


def write_inputs(case: Case, folder: Path) -> tuple[Inputs, list[str]]:
    """The inputs that the case's `//! run` line asks for, and that line with their files in place of their sizes."""
    kinds = dict(re.findall(r"^input (\w+)\(.*?\): (\w+);", case.path.read_text(), re.M))
    inputs, words = {}, []
    for word in case.runs[0]:
        name, _, size = word.partition("=")
        if name in kinds:
            inputs[name] = photo_like(name, kinds[name], [int(n) for n in size.split("x")])
            np.save(folder / name, inputs[name])
        words.append(f"{name}={folder / name}.npy" if name in kinds else word)
    return inputs, words


def count_operations(name: str, inputs: Inputs, result: np.ndarray) -> int | None:
    """For the pipelines that are all multiplying and adding, two operations for each term of each sum."""
    if name == "matmul":
        return 2 * result.size * int(inputs["a"].shape[-1])
    if name == "conv_layer":
        return 2 * result.size * int(inputs["weights"][..., 0].size)
    return None


def run_side(side: str, command: list[str], threads: int) -> Times:
    environment = os.environ | {"WEFT_THREADS": str(threads), "HL_NUM_THREADS": str(threads)}
    environment |= KEEP_PAGES if side == "Halide" else {}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=600)
    if done.returncode:
        raise RuntimeError(f"{side} ended with status {done.returncode}: {' '.join(done.stderr.split())[:300]}")
    figures = json.loads(done.stdout.splitlines()[-1])  # Halide's warnings come before it
    return Times(figures["run_ms_min"], figures["compile_ms"])


def best(rounds: list[Times]) -> Times:
    return Times(min(times.run_ms for times in rounds), min(times.compile_ms for times in rounds))


def measure(algorithm: Path, method: Method, folder: Path) -> Row:
    case, name = read_case(algorithm), algorithm.stem
    inputs, words = write_inputs(case, folder)
    schedule = algorithm.with_suffix(".gpu.weft" if method.on_gpu() else ".cpu.weft")
    words = ["bench", str(algorithm), str(schedule), *words, "--target", method.target, "--json"]
    words += ["--seconds", str(method.seconds)]
    sides = {"Halide": [*PEER, *words], "Weft": [str(method.weft), *words, "--no-cache"]}
    tuned = algorithm.with_suffix(".tuned.weft")
    if tuned.exists() and not method.on_gpu():
        sides["Weft, tuned"] = [str(tuned) if word == str(schedule) else word for word in sides["Weft"]]
    if method.automatic:
        sides["Weft, automatic"] = ["--auto" if word == str(schedule) else word for word in sides["Weft"]]
    if method.warm_cache:
        sides["Weft from its cache"] = [str(method.weft), *words]
        run_side("Weft", sides["Weft from its cache"], method.threads)

    rounds: dict[str, list[Times]] = {side: [] for side in sides}
    for _ in range(method.rounds):
        for side, command in sides.items():
            paths = [folder / f"{side} {i}.npy" for i in range(case.outputs)]
            rounds[side].append(run_side(side, [*command, *(f"--output={path}" for path in paths)], method.threads))
            results = [np.load(path) for path in paths]
            for i, result in enumerate(results):
                if fault := difference(result, np.load(folder / f"Halide {i}.npy"), case.tolerance):
                    raise RuntimeError(f"{side} and Halide disagree: {fault}")

    seconds = method.rounds * method.seconds
    return Row(
        name,
        best(rounds["Weft"]),
        best(rounds["Halide"]),
        best(rounds["Weft from its cache"]).compile_ms if method.warm_cache else None,
        best(rounds["Weft, tuned"]).run_ms if "Weft, tuned" in rounds else None,
        best(rounds["Weft, automatic"]).run_ms if method.automatic else None,
        None if method.on_gpu() else time_opencv(name, inputs, results[0], seconds, method.threads),
        sum(array.nbytes for array in [*results, *inputs.values()]),
        count_operations(name, inputs, results[0]),
    )
