"""The microbenchmarks' cases in Taichi, on the same data and with the same results."""

import math
import time
from collections.abc import Callable
from contextlib import redirect_stdout
from dataclasses import dataclass
from typing import Any

import numpy as np
import taichi as ti

Tags = dict[str, str]
BLOCK, ELEMENTS, VALUES, DISTINCT, MATRIX_STEPS = 8, 16384, 16, 32, 512


@dataclass
class Work:
    launch: Callable[[], None]
    result: Any
    expected: Callable[[int], Any]  # after that many launches


class Maker:
    """Makes a case's arrays, and kernels that take them."""

    def __init__(self, tags: Tags) -> None:
        self.tags = tags
        self.kernels: list[Any] = []
        self.type = getattr(ti, tags["type"])
        self.dtype = np.dtype({"i": "int", "f": "float"}[tags["type"][0]] + tags["type"][1:])
        self.is_buffer = tags["container"] == "buffer"
        self.Array: Any = ti.types.ndarray() if self.is_buffer else ti.template()

    def cells(self, arrays: int) -> int:
        size = self.tags["size"]
        return int((int(size[:-3]) << (20 if size.endswith("MiB") else 10)) // arrays // self.dtype.itemsize)

    def array(self, values: Any) -> Any:
        made = (ti.ndarray if self.is_buffer else ti.field)(self.type, shape=np.shape(values))
        made.from_numpy(np.array(values, self.dtype))
        return made

    def kernel(self, function: Callable[..., None]) -> Any:
        """Taichi compiles `-> None` only with a list of result types. With one, a launch would also wait."""
        self.kernels.append(ti.kernel(function))
        self.kernels[-1]._primal.return_type = ()
        return self.kernels[-1]

    def finish_compiling(self) -> None:
        for kernel in self.kernels:
            kernel._primal.return_type = None


def pattern(count: int, shift: int = 0) -> Any:
    return np.resize(1 + (np.arange(7, dtype=np.int8) + shift) % 7, count)


def fill(m: Maker) -> Work:
    value = m.dtype.type(0.7).item()

    @m.kernel
    def run(z: m.Array) -> None:  # type: ignore[name-defined]
        for i in z:
            z[i] = value

    @m.kernel
    def activate(z: m.Array, count: int) -> None:  # type: ignore[name-defined]
        for i in range(count):
            z[i] = 1 + i % 7

    if m.tags["container"] == "sparse":
        z = ti.field(m.type)
        ti.root.pointer(ti.i, m.cells(1) // BLOCK).dense(ti.i, BLOCK).place(z)
        activate(z, m.cells(1))
    else:
        z = m.array(pattern(m.cells(1)))
    return Work(lambda: run(z), z, lambda _: value)


def memcpy(m: Maker) -> Work:
    @m.kernel
    def run(x: m.Array, z: m.Array) -> None:  # type: ignore[name-defined]
        for i in z:
            z[i] = x[i]

    values = pattern(m.cells(2) // 16 * 16)
    x, z = m.array(values), m.array(0 * values)
    return Work(lambda: run(x, z), z, lambda _: values)


def saxpy(m: Maker) -> Work:
    @m.kernel
    def run(x: m.Array, y: m.Array, z: m.Array) -> None:  # type: ignore[name-defined]
        for i in z:
            z[i] = 17 * x[i] + y[i]

    count = m.cells(3) // 16 * 16
    x, y, z = m.array(pattern(count)), m.array(2 * pattern(count, 3)), m.array(0 * pattern(count))
    return Work(lambda: run(x, y, z), z, lambda _: 17 * pattern(count).astype(np.int16) + 2 * pattern(count, 3))


def reduction(m: Maker) -> Work:
    operation, count = m.tags.get("operation", "add"), m.cells(1)
    start, wanted = {"add": (0, 5 * count + 3), "min": (100, 4), "and": (-1, 2), "or": (0, 13)}[operation]

    @m.kernel
    def run(x: m.Array, s: m.Array) -> None:  # type: ignore[name-defined]
        s[None] = start
        for i in x:
            if ti.static(operation == "add"):
                s[None] += x[i]
            elif ti.static(operation == "min"):
                ti.atomic_min(s[None], x[i])
            elif ti.static(operation == "and"):
                ti.atomic_and(s[None], x[i] | 2)
            else:
                ti.atomic_or(s[None], x[i])

    values = np.full(count, 5, np.int8)
    values[5], values[-1] = 4, 9
    x, s = m.array(values), m.array(0)
    return Work(lambda: run(x, s), s, lambda _: wanted)


def stencil(m: Maker) -> Work:
    """Taichi has no block-local storage on a CPU, so those cases run its plain kernel."""
    inner = math.isqrt(m.cells(2)) // BLOCK * BLOCK
    side, scatters = inner + 2 * BLOCK, m.tags["access"] == "scatter"
    rows, columns = np.indices((side, side))
    is_inner = np.pad(np.ones((inner, inner), bool), BLOCK)
    values = (1 + (columns + 3 * rows) % 5) * is_inner

    @ti.func  # type: ignore[untyped-decorator]
    def at(x: ti.template(), y: ti.template(), j: int, i: int) -> None:  # type: ignore[valid-type]
        if ti.static(scatters):
            here = x[j, i]
            y[j, i - 1] += here
            y[j, i + 1] += here
            y[j - 1, i] += here
            y[j + 1, i] += here
        else:
            y[j, i] = x[j, i - 1] + x[j, i + 1] + x[j - 1, i] + x[j + 1, i]

    @m.kernel
    def run_dense(x: m.Array, y: m.Array) -> None:  # type: ignore[name-defined]
        for j in range(BLOCK, BLOCK + inner):
            for i in range(BLOCK, BLOCK + inner):
                at(x, y, j, i)

    @m.kernel
    def run_sparse(x: m.Array, y: m.Array) -> None:  # type: ignore[name-defined]
        for j, i in x:
            at(x, y, j, i)

    @m.kernel
    def activate(x: m.Array) -> None:  # type: ignore[name-defined]
        for j, i in ti.ndrange((BLOCK, BLOCK + inner), (BLOCK, BLOCK + inner)):
            x[j, i] = 1 + (i + 3 * j) % 5

    if m.tags["container"] == "sparse":
        x, y, run = ti.field(m.type), ti.field(m.type), run_sparse
        blocks = [ti.root.pointer(ti.ij, side // BLOCK) for _ in range(1 + scatters)]
        blocks[0].dense(ti.ij, BLOCK).place(x)
        blocks[-1].dense(ti.ij, BLOCK).place(y)
        activate(x)
    else:
        x, y, run = m.array(values), m.array(0 * values), run_dense
    around = sum(np.roll(values, step, axis) for step in (-1, 1) for axis in (0, 1))
    return Work(lambda: run(x, y), y, lambda launches: launches * around if scatters else around * is_inner)


def math_ops(m: Maker) -> Work:
    name, steps = m.tags["function"], int(m.tags["steps"])
    function = abs if name == "abs" else getattr(ti, name)
    scale = 8 if name in ("round", "floor", "ceil") else -1 if name == "abs" else 1
    values = (np.add.outer(np.arange(ELEMENTS), np.arange(VALUES)) % DISTINCT / 64 + 0.125 + 2**-14) * scale

    @m.kernel
    def run(x: m.Array, y: m.Array) -> None:  # type: ignore[name-defined]
        for j in range(ELEMENTS):
            first = ti.Vector([x[j, i] for i in ti.static(range(VALUES))])
            total = ti.Vector.zero(m.type, VALUES)
            for step in range(steps):
                total += function(first + ti.cast(step, m.type) / 1024)
            for i in ti.static(range(VALUES)):
                y[j, i] = total[i]

    exact = (lambda v: 1 / np.sqrt(v)) if name == "rsqrt" else getattr(np, name)
    known = sum(exact(values[:DISTINCT] + step / 1024) for step in range(steps))
    x, y = m.array(values), m.array(0 * values)
    return Work(lambda: run(x, y), y, lambda _: np.tile(known, (ELEMENTS // DISTINCT, 1)))


def signed_permutations(n: int, which: int) -> Any:
    i, row, column = np.indices((ELEMENTS, n, n))
    return (column == (n - 1 - row if which else (row + 1 + i % DISTINCT) % n)) * (1 - 2 * (i >> (row + which) & 1))


def matrix_ops(m: Maker) -> Work:
    n, operation = int(m.tags["order"][0]), m.tags["operation"]

    @m.kernel
    def run(first: m.Array, second: m.Array, y: m.Array) -> None:  # type: ignore[name-defined]
        for i in y:
            a, b, c = first[i], second[i], first[i]
            for _ in range(MATRIX_STEPS):
                a, b = b, abs(b) - a if ti.static(operation == "add") else a @ b
                if ti.static(operation == "multiply_add"):
                    c += b
            y[i] = c if ti.static(operation == "multiply_add") else b

    arrays = [(ti.Matrix.ndarray if m.is_buffer else ti.Matrix.field)(n, n, m.type, ELEMENTS) for _ in range(3)]
    for which in range(2):
        arrays[which].from_numpy(signed_permutations(n, which).astype(m.dtype))
    a, b = (signed_permutations(n, which)[:DISTINCT] for which in range(2))
    c = a
    for _ in range(MATRIX_STEPS):
        a, b = b, abs(b) - a if operation == "add" else a @ b
        c = c + b
    known = c if operation == "multiply_add" else b
    return Work(lambda: run(*arrays), arrays[2], lambda _: np.tile(known, (ELEMENTS // DISTINCT, 1, 1)))


PLANS = {
    "fill": fill,
    "memcpy": memcpy,
    "saxpy": saxpy,
    "sum": reduction,
    "atomic_ops": reduction,
    "stencil_2d": stencil,
    "math_ops": math_ops,
    "matrix_ops": matrix_ops,
}


def time_case(plan: str, tags: Tags, repeats: int, threads: int) -> tuple[float, bool]:
    """The milliseconds of one launch, from end to end, and whether the result is right."""
    float_type = ti.f64 if tags["type"] == "f64" else ti.f32
    with redirect_stdout(None):
        ti.init(ti.cpu, default_fp=float_type, cpu_max_num_threads=threads, offline_cache=False, log_level=ti.ERROR)
    maker = Maker(tags)
    work = PLANS[tags.get("kernel", plan)](maker)
    work.launch()
    maker.finish_compiling()
    ti.sync()
    start = time.perf_counter()
    for _ in range(repeats):
        work.launch()
    ti.sync()
    milliseconds = (time.perf_counter() - start) * 1e3 / repeats
    found, wanted = work.result.to_numpy(), work.expected(repeats + 1)
    found = found.reshape(np.shape(wanted) or found.shape)
    return milliseconds, bool(np.all(found == wanted) or np.allclose(found, wanted, rtol=1e-4, atol=0))
