"""Run .weft pipelines on Halide, as a peer for timings and a second opinion on results.

It takes the same `run` and `bench` command lines as the `weft` tool, with .npy files only, and covers the notation
that Halide shares with Weft.
"""

from __future__ import annotations

import argparse
import json
import operator
import os
import re
import statistics
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from pathlib import Path
from typing import Any

import halide as hl
import numpy as np

TYPES = {"bool": hl.Bool(), "f16": hl.Float(16), "f32": hl.Float(32), "f64": hl.Float(64)}
TYPES |= {f"{k}{n}": t(n) for k, t in (("i", hl.Int), ("u", hl.UInt)) for n in (8, 16, 32, 64)}
DTYPES = {n: np.dtype("?" if n == "bool" else f"{n[0]}{int(n[1:]) // 8}") for n in TYPES}
DTYPES["u64"] = np.dtype("Q")  # the only spelling that Halide's Buffer takes
WORDS = {
    "true": True,
    "false": False,
    "outermost": hl.Var.outermost(),
    "guard_with_if": hl.TailStrategy.GuardWithIf,
    "round_up": hl.TailStrategy.RoundUp,
    "shift_inwards": hl.TailStrategy.ShiftInwards,
    "heap": hl.MemoryType.Heap,
    "stack": hl.MemoryType.Stack,
    "register": hl.MemoryType.Register,
    "gpu_shared": hl.MemoryType.GPUShared,
}
BOUNDARIES = ["repeat_edge", "repeat_image", "mirror_image", "mirror_interior", "constant_exterior"]
LEVELS = ["||", "&&", "|", "^", "&", "== !=", "< <= > >=", "<< >>", "+ -", "* / %"]
PRECEDENCE = {op: level for level, ops in enumerate(LEVELS) for op in ops.split()}
OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "||": operator.or_, "&&": operator.and_, "|": operator.or_, "^": operator.xor,
    "&": operator.and_, "==": operator.eq, "!=": operator.ne, "<": operator.lt,
    "<=": operator.le, ">": operator.gt, ">=": operator.ge, "<<": operator.lshift,
    ">>": operator.rshift, "+": operator.add, "-": operator.sub, "*": operator.mul,
    "/": operator.truediv, "%": operator.mod,
}  # fmt: skip
# Functions whose literal arguments take the type of their typed arguments.
SAME_TYPE = {"absd", "clamp", "mux", "saturating_add", "saturating_sub", "halving_add", "rounding_halving_add"}
SAME_TYPE |= {"widening_add", "widening_sub", "widening_mul", "div_round_to_zero", "mod_round_to_zero"}
TOKEN = re.compile(
    r"\s+|//[^\n]*|/\*.*?\*/|(0x[0-9a-fA-F]+|\d+\.?\d*(?:e[-+]?\d+)?f?|\w+|<<|>>|&&|\|\||[-+*/<>=!]=|.)",
    re.S,
)


@dataclass
class Image:
    param: hl.ImageParam
    func: hl.Func


@dataclass
class NewLoop:
    """A name that nothing has declared yet, which a directive is about to give to a loop."""

    name: str


def is_literal(value: Any) -> bool:
    return type(value) in (int, float)


def constant(value: int | float, kind: hl.Type) -> hl.Expr:
    if isinstance(value, float):
        return hl.cast(kind, hl.f64(value))
    if -(2**63) <= value < 2**63:
        return hl.cast(kind, hl.Expr(value))
    return hl.cast(kind, hl.reinterpret(hl.UInt(64), hl.i64(value - 2**64)))


def expr(value: Any) -> hl.Expr:
    if isinstance(value, NewLoop):
        raise ValueError(f"unknown name '{value.name}'")
    if isinstance(value, hl.Expr):
        return value
    return constant(value, hl.Float(32)) if type(value) is float else hl.Expr(value)


def adopt(value: Any, kind: hl.Type) -> hl.Expr:
    """Give a literal the type of the operand beside it."""
    if not is_literal(value) or (type(value) is float and not kind.is_float()):
        return expr(value)
    if not kind.is_float():
        low = -(2 ** (kind.bits() - 1)) if kind.is_int() else 0
        if not low <= value < low + 2 ** kind.bits():
            raise ValueError(f"the literal {value} does not fit {kind}")
    return constant(value, kind)


def unify(values: list[Any]) -> list[hl.Expr]:
    typed = [expr(v) for v in values if not is_literal(v)]
    kind = typed[0].type() if typed else hl.Float(32) if float in map(type, values) else hl.Int(32)
    return [adopt(v, kind) for v in values]


def binary(op: str, a: Any, b: Any) -> Any:
    if is_literal(a) and is_literal(b):
        if op in "/%" and type(a) is type(b) is int:
            remainder = a % abs(b) if b else 0
            return remainder if op == "%" else (a - remainder) // b if b else 0
        return OPERATORS[op](a, b)
    if op in ("<<", ">>") and not is_literal(a):
        return hl.cast(expr(a).type(), OPERATORS[op](expr(a), b if is_literal(b) else expr(b)))
    return OPERATORS[op](*unify([a, b]))


def elements(value: Any) -> list[Any]:
    if isinstance(value, hl.FuncRef) and len(value) > 1:
        return [value[i] for i in range(len(value))]
    return list(value) if isinstance(value, (list, tuple)) else [value]


def as_func(value: Any) -> Any:
    return value.func if isinstance(value, Image) else value


class Program:
    """Builds Halide objects while it reads the text, by recursive descent."""

    def __init__(self, text: str, target: hl.Target, scheduled: bool) -> None:
        self.scheduled = scheduled
        self.tokens: list[str] = [t for t in TOKEN.findall(text) if t] + ["", ""]
        self.at = 0
        self.target = target
        self.names: dict[str, Any] = WORDS | TYPES
        self.images: dict[str, Image] = {}
        self.params: dict[str, tuple[hl.Param, Any]] = {}
        self.outputs: list[hl.Func] = []
        while self.peek():
            self.statement()
            self.expect(";")

    def peek(self, ahead: int = 0) -> str:
        return self.tokens[self.at + ahead]

    def take(self) -> str:
        self.at += 1
        return self.peek(-1)

    def accept(self, token: str) -> bool:
        return self.peek() == token and bool(self.take())

    def expect(self, token: str) -> None:
        if not self.accept(token):
            near = " ".join(self.tokens[max(self.at - 8, 0) : self.at + 3])
            raise ValueError(f"expected '{token}' near: {near}")

    def listed(self, close: str) -> list[Any]:
        values = []
        while self.peek() != close:
            values.append(self.expression())
            if self.peek() != close:
                self.expect(",")
        return values

    def arguments(self, close: str = ")") -> list[Any]:
        values = self.listed(close)
        self.take()
        return values

    def loop(self, value: Any, kind: type = hl.Var) -> Any:
        if isinstance(value, NewLoop):
            return self.names.setdefault(value.name, kind(value.name))
        return value.x if isinstance(value, hl.RDom) else value

    def statement(self) -> None:
        if self.peek() in ("input", "param", "rdom", "let", "func") and self.peek(1).isidentifier():
            getattr(self, "declare_" + self.take())(self.take())
        elif self.accept("var"):
            for name in self.listed(";"):
                self.loop(name)
        elif self.accept("output"):
            self.outputs += self.listed(";")
        elif self.peek(1) == "(":
            self.define(self.take())
        else:
            self.expression()

    def declare_input(self, name: str) -> None:
        self.expect("(")
        dims = [self.loop(v) for v in self.arguments()]
        self.expect(":")
        image = Image(hl.ImageParam(TYPES[self.take()], len(dims), name), hl.Func(name + "_func"))
        image.func[dims] = image.param[dims]
        self.names[name] = self.images[name] = image

    def declare_param(self, name: str) -> None:
        self.expect(":")
        self.names[name] = param = hl.Param(TYPES[self.take()], name)
        self.params[name] = (param, self.expression() if self.accept("=") else None)

    def declare_rdom(self, name: str) -> None:
        self.expect("(")
        ends = [expr(v) for v in self.arguments()]
        self.names[name] = hl.RDom(list(zip(ends[::2], ends[1::2], strict=False)), name)

    def declare_let(self, name: str) -> None:
        self.expect("=")
        self.names[name] = self.expression()

    declare_func = declare_let

    def define(self, name: str) -> None:
        func = self.names.setdefault(name, hl.Func(name))
        self.expect("(")
        where = [expr(self.loop(v)) for v in self.arguments()]
        op = self.take()[:-1]
        values = elements(self.expression())
        if op and not func.defined():
            pure = [hl.Var(n if n in self.pure_vars() else f"_d{i}") for i, n in enumerate(map(label, where))]
            func[pure] = hl.cast(expr(values[0]).type(), 1 if op in "*/" else 0)
        if op:
            values = [binary(op, old, new) for old, new in zip(elements(func[where]), values, strict=False)]
        values = (
            [adopt(v, t) for v, t in zip(values, func.types(), strict=False)]
            if func.defined()
            else list(map(expr, values))
        )
        func[where] = tuple(values) if len(values) > 1 else values[0]

    def pure_vars(self) -> set[str]:
        return {name for name, value in self.names.items() if isinstance(value, hl.Var)}

    def expression(self, floor: int = 0) -> Any:
        left = self.unary()
        while PRECEDENCE.get(self.peek(), -1) >= floor:
            op = self.take()
            left = binary(op, left, self.expression(PRECEDENCE[op] + 1))
        return left

    def unary(self) -> Any:
        if self.accept("-"):
            return -value if is_literal(value := self.unary()) else -expr(value)
        if self.accept("!"):
            return hl.logical_not(expr(self.unary()))
        if self.accept("~"):
            return ~expr(self.unary())
        value = self.primary()
        while True:
            if self.accept("("):
                value = as_func(value)[[expr(v) for v in self.arguments()]]
            elif self.accept("["):
                value = value[self.arguments("]")[0]]
            elif self.accept("."):
                name = self.take()
                value = self.method(value, name, self.arguments()) if self.accept("(") else getattr(value, name)
            else:
                return value

    def primary(self) -> Any:
        token = self.take()
        if token == "(":
            return self.arguments()[0]
        if token == "{":
            return self.arguments("}")
        if token[:1].isdigit():
            return int(token, 0) if token.isdigit() or "x" in token else float(token.rstrip("f"))
        if (token in TYPES or token not in self.names) and self.accept("("):
            return self.builtin(token, self.arguments())
        return self.names.get(token, NewLoop(token))

    def builtin(self, name: str, args: list[Any]) -> Any:
        if name == "bool":
            return binary("!=", expr(args[0]), 0)
        if name in TYPES:
            return constant(args[0], TYPES[name]) if is_literal(args[0]) else hl.cast(TYPES[name], expr(args[0]))
        if name == "lanes":
            return self.target.natural_vector_size(args[0])
        if name in BOUNDARIES:
            return self.boundary(name, args)
        if name in ("min", "max"):
            return reduce(lambda a, b: getattr(hl, name)(*unify([a, b])), args)
        if name == "select":
            values = [unify(list(v)) for v in zip(*map(elements, args[1::2] + args[-1:]), strict=False)]
            chosen = [
                reduce(
                    lambda rest, case: hl.select(expr(case[0]), case[1], rest),
                    reversed(list(zip(args[:-1:2], v, strict=False))),
                    v[-1],
                )
                for v in values
            ]
            return chosen if len(chosen) > 1 else chosen[0]
        if name == "mux":
            return hl.mux(expr(args[0]), unify(args[1:]))
        if name == "lerp":
            return hl.lerp(*unify(args[:2]), expr(args[2]))
        if name in SAME_TYPE:
            return getattr(hl, name)(*unify(args))
        return getattr(hl, name)(*(a if isinstance(a, hl.Type) else expr(a) for a in args))

    def boundary(self, name: str, args: list[Any]) -> hl.Func:
        source, *ends = args
        func = as_func(source)
        fill = [adopt(ends.pop(0), func.type())] if name == "constant_exterior" else []
        if not ends:
            dims = [source.param.dim(d) for d in range(func.dimensions())]
            ends = [end for dim in dims for end in (dim.min(), dim.extent())]
        region = [(expr(low), expr(extent)) for low, extent in zip(ends[::2], ends[1::2], strict=False)]
        return getattr(hl.BoundaryConditions, name)(func, *fill, region)

    def method(self, owner: Any, name: str, args: list[Any]) -> Any:
        if name == "where":
            return owner.where(expr(args[0]))
        if isinstance(owner, Image) and name not in ("in", "clone_in"):
            return getattr(owner.param, name)(*args)
        if name == "dim" and isinstance(owner, hl.Func):
            return owner.output_buffer().dim(*args)
        if not self.scheduled and name != "compute_root" and isinstance(owner, (hl.Func, Image)):
            return as_func(owner)
        args = [self.loop(a) if isinstance(a, hl.RDom) else as_func(a) for a in args]
        # A new loop is a reduction loop when the loop that it came from is one.
        old = [a for a in args if isinstance(a, (hl.Var, hl.RVar))]
        rank = 1 if name == "split" else 2 if name == "tile" else sum(map(is_literal, args)) or 1
        for i, arg in enumerate(args):
            source = old[i % rank] if name != "rfactor" and i % rank < len(old) else None
            args[i] = self.loop(arg, hl.RVar if isinstance(source, hl.RVar) else hl.Var)
        if name == "rfactor":
            args = [list(zip(args[::2], args[1::2], strict=False))]
        elif name in ("never_partition", "reorder_storage"):
            args = [args]
        elif name == "compute_with" and isinstance(args[0], hl.Func):
            args = [hl.LoopLevel(args[0], args[1], 0)]
        return getattr(as_func(owner), name + "_" if name in ("in", "async") else name)(*args)


def label(value: hl.Expr) -> str:
    return repr(value).split(": ", 1)[1][:-1]


def numbers(text: str) -> list[int]:
    return [int(n) for n in re.split("[x,]", text) if n]


def aligned(shape: tuple[int, ...], dtype: np.dtype) -> np.ndarray:
    size = int(np.prod(shape)) * dtype.itemsize
    block = np.zeros(size + 64, np.uint8)
    start = -block.ctypes.data % 64
    return block[start : start + size].view(dtype).reshape(shape)


def dtype_of(kind: hl.Type) -> np.dtype:
    return next(DTYPES[name] for name, other in TYPES.items() if other == kind)


def autoschedule(pipeline: hl.Pipeline, program: Program, data: dict[str, Any], size: list[int], name: str) -> None:
    for key, image in program.images.items():
        image.param.set_estimates([(0, n) for n in reversed(data[key].shape)])
    for key, (param, _) in program.params.items():
        param.set_estimate(data[key])
    for output in program.outputs:
        output.set_estimates([(0, n) for n in size])
    home = Path(hl.__file__).parent
    hl.load_plugin(str(next(home.rglob(f"*autoschedule_{name.lower()}*"), f"autoschedule_{name.lower()}")))
    threads = str(len(os.sched_getaffinity(0)))
    pipeline.apply_autoscheduler(program.target, hl.AutoschedulerParams(name, {"parallelism": threads}))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", choices=["run", "bench"])
    parser.add_argument("words", nargs="+", metavar="FILE.weft|NAME=VALUE")
    parser.add_argument("--size", type=numbers, default=[])
    parser.add_argument("--min", type=numbers)
    parser.add_argument("--target", default="host")
    parser.add_argument("-o", "--output", action="append", default=[])
    parser.add_argument("--json", action="store_true", help="accepted; bench always prints JSON")
    parser.add_argument("--no-cache", action="store_true", help="accepted; Halide keeps no cache")
    parser.add_argument("--seconds", type=float, default=1.0)
    parser.add_argument("--unscheduled", action="store_true", help="ignore all of the schedule but compute_root")
    parser.add_argument("--autoscheduler", choices=["Adams2019", "Mullapudi2016"])
    words = "\0".join(sys.argv[1:]).replace("--min\0", "--min=").split("\0")  # the value may start with a minus
    options = parser.parse_intermixed_args(words)

    target = hl.Target(options.target if options.target.startswith("host") else "host-" + options.target)
    given = dict(word.split("=", 1) for word in options.words if "=" in word)
    text = "\n".join(Path(w).read_text() for w in options.words if "=" not in w)
    program = Program(text, target, not options.unscheduled)

    data: dict[str, Any] = {}
    for name in program.images:
        loaded = np.load(given[name])
        data[name] = aligned(loaded.shape, dtype_of(program.images[name].param.type()))
        data[name][...] = loaded
    for name, (param, default) in program.params.items():
        data[name] = dtype_of(param.type()).type(json.loads(given[name]) if name in given else default).item()
    results = [aligned(tuple(reversed(options.size)), dtype_of(t)) for f in program.outputs for t in f.types()]
    buffers = [hl.Buffer(result) for result in results]
    for buffer in buffers if options.min else []:
        buffer.set_min(options.min)

    pipeline = hl.Pipeline(program.outputs)
    report: dict[str, float] = {}
    started = time.perf_counter()
    if options.autoscheduler:
        autoschedule(pipeline, program, data, options.size, options.autoscheduler)
        report["schedule_ms"] = (time.perf_counter() - started) * 1e3
    if options.command == "bench":
        # Halide compiles its runtime with the first pipeline of a process: keep that off the clock.
        warm = hl.Func()
        warm[()] = 0
        warm.compile_jit(target)
    started = time.perf_counter()
    inputs = [image.param for image in program.images.values()] + [p for p, _ in program.params.values()]
    compiled = pipeline.compile_to_callable(inputs, target)
    report["compile_ms"] = (time.perf_counter() - started) * 1e3
    values = [hl.Buffer(v) if isinstance(v, np.ndarray) else v for v in data.values()]
    for value in values:
        if isinstance(value, hl.Buffer):
            value.set_host_dirty()

    def run() -> float:
        begin = time.perf_counter()
        compiled(*values, *buffers)
        if target.has_gpu_feature():
            buffers[-1].device_sync()
        return (time.perf_counter() - begin) * 1e3

    run()
    if options.command == "bench":
        times = [run() for _ in range(3)]
        while sum(times) < options.seconds * 1e3:
            times.append(run())
        print(json.dumps(report | {"run_ms_min": min(times), "run_ms_median": statistics.median(times)}))
    for path, buffer, result in zip(options.output, buffers, results, strict=False):
        buffer.copy_to_host()
        np.save(path, result)


if __name__ == "__main__":
    try:
        main()
    except (ValueError, hl.HalideError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(1)
