#!/usr/bin/env python3
"""Prints lowering/arithmetic/elementary/coefficients.h: minimax polynomials for the elementary functions. Needs mpmath.

scripts/fit_polynomials.py | clang-format --assume-filename=x.h > lowering/arithmetic/elementary/coefficients.h
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import mpmath as mp  # type: ignore[import-untyped, import-not-found, unused-ignore]

mp.mp.dps = 60
GRID_POINTS = 400
EXCHANGES = 8

Real = Any


@dataclass
class Fit:
    """P(v) stands for `wanted(v)`, and an error in it reaches the result multiplied by `weight(v)`."""

    name: str
    formula: str
    wanted: Callable[[Real], Real]
    weight: Callable[[Real], Real]
    low: float
    high: tuple[float, float]  # for f32 and for f64, like `terms`
    terms: tuple[int, int]


def odd(name: str, formula: str, function: Callable[[Real], Real], reach: float, terms: tuple[int, int]) -> Fit:
    """function(x) = x + x^3 P(x^2), for |x| up to `reach`."""

    def ratio(square: Real) -> Real:
        return function(mp.sqrt(square)) / mp.sqrt(square)

    return Fit(name, formula, lambda z: (ratio(z) - 1) / z, lambda z: z / ratio(z), 0, (reach**2, reach**2), terms)


FITS = [
    Fit(
        "exp",
        "exp(x) = 1 + x + x^2 P(x)",
        lambda x: (mp.expm1(x) - x) / x**2,
        lambda x: abs(x**2 / mp.expm1(x)),
        -0.3467,
        (0.3467, 0.3467),
        (5, 10),
    ),
    Fit(
        "fast_exp",
        "2^x = 1 + x P(x)",
        lambda x: (2**x - 1) / x,
        lambda x: abs(x) / 2**x,
        -0.5,
        (0.5, 0.5),
        (4, 0),
    ),
    odd("log", "atanh(x) = x + x^3 P(x^2)", mp.atanh, 0.1716, (3, 7)),
    odd("pow", "the same, with digits to spare", mp.atanh, 0.1716, (4, 8)),
    Fit(
        "fast_log",
        "log(1 + x) = x P(x)",
        lambda x: mp.log1p(x) / x,
        lambda x: x / mp.log1p(x),
        -0.2929,
        (0.4143, 0.4143),
        (6, 0),
    ),
    odd("sin", "sin(x) = x + x^3 P(x^2)", mp.sin, 0.8, (3, 6)),
    Fit(
        "cos",
        "cos(x) = 1 + x^2 P(x^2)",
        lambda z: (mp.cos(mp.sqrt(z)) - 1) / z,
        lambda z: z / mp.cos(mp.sqrt(z)),
        0,
        (0.64, 0.64),
        (3, 6),
    ),
    odd("asin", "asin(x) = x + x^3 P(x^2)", mp.asin, 0.5, (5, 12)),
    odd("atan", "atan(x) = x + x^3 P(x^2)", mp.atan, 1, (8, 20)),
    odd("sinh", "sinh(x) = x + x^3 P(x^2)", mp.sinh, 1, (3, 6)),
    Fit(
        "erf",
        "erf(x) = x + x P(x^2)",
        lambda z: mp.erf(mp.sqrt(z)) / mp.sqrt(z) - 1,
        lambda z: mp.sqrt(z) / mp.erf(mp.sqrt(z)),
        0,
        (1, 1),
        (6, 12),
    ),
    Fit(
        "erfc",
        "1 - erf(1 + x) = exp(P(x))",
        lambda x: mp.log(mp.erfc(1 + x)),
        lambda x: mp.erfc(1 + x),
        0,
        (3, 5),
        (6, 17),
    ),
]


def peaks(errors: list[Real], count: int) -> list[int]:
    """Where the error is greatest in each of `count` runs of alternating sign."""
    runs = groupby(range(len(errors)), key=lambda i: errors[i] > 0)
    found = [max(run, key=lambda i: abs(errors[i])) for _, run in runs]
    while len(found) > count:
        found.pop(0 if abs(errors[found[0]]) < abs(errors[found[-1]]) else -1)
    return found


def remez(fit: Fit, high: float, terms: int) -> tuple[list[Real], Real]:
    """The coefficients from the constant up, and the greatest weighted error."""
    middle, radius = mp.mpf(high + fit.low) / 2, mp.mpf(high - fit.low) / 2
    grid = [middle - radius * mp.cos(mp.pi * (i + 0.5) / GRID_POINTS) for i in range(GRID_POINTS)]
    wanted, weights = [fit.wanted(v) for v in grid], [fit.weight(v) for v in grid]
    points = [int((i + 0.7) * GRID_POINTS / (terms + 1)) for i in range(terms + 1)]
    for _ in range(EXCHANGES):
        rows = [[grid[p] ** k for k in range(terms)] + [(-1) ** i / weights[p]] for i, p in enumerate(points)]
        coefficients = list(mp.lu_solve(rows, [wanted[p] for p in points]))[:terms]
        errors = [(mp.polyval(coefficients[::-1], v) - wanted[i]) * weights[i] for i, v in enumerate(grid)]
        points = peaks(errors, terms + 1)
    return coefficients, max(map(abs, errors))


def split(name: str, value: Real, precision: int, widths: list[int]) -> str:
    """A constant as a sum of positive parts, each with so few bits that its product with a whole number is exact."""
    parts = []
    for width in [*widths, precision]:
        unit = mp.ldexp(1, mp.frexp(value)[1] - width)
        parts.append(mp.floor(value / unit) * unit)
        value -= parts[-1]
    return f"/* {name} */ {numbers(parts)}"


def numbers(values: list[Real]) -> str:
    return f"{{{len(values)}, (const double[]){{{', '.join(repr(float(value)) for value in values)}}}}}"


def words(constant: Callable[[], Real], first: int, count: int) -> str:
    """Its digits in base 2^64, where digit 0 follows the point."""
    with mp.workprec(64 * (count + 2)):
        return ", ".join(hex(int(mp.ldexp(constant(), 64 * (i + 1))) % 2**64) for i in range(first, first + count))


def table(name: str, comment: str, rows: list[str]) -> None:
    print(f"\n/* {comment} */\nstatic const Numbers {name}[] = {{\n" + "".join(f"{row},\n" for row in rows) + "};")


def main() -> None:
    print("/* Made by scripts/fit_polynomials.py. A table has a row for f32, then one for f64 if that needs it. */")
    guard = "WEFT_LOWERING_ARITHMETIC_ELEMENTARY_COEFFICIENTS_H"
    print(f"#ifndef {guard}\n#define {guard}\n")
    print('#include "lowering/arithmetic/elementary.h"')
    table("ln2_parts", "log(2)", [split("f32", mp.ln2, 24, [15]), split("f64", mp.ln2, 53, [41])])
    fused = [split("f32", mp.pi / 2, 24, [24, 24]), split("f64", mp.pi / 2, 53, [53, 53])]
    table("fused_half_pi_parts", "pi / 2, for a target with FMA", fused)
    unfused = [split("f32", mp.pi / 2, 24, [11, 11, 11]), split("f64", mp.pi / 2, 53, [30, 30, 30])]
    table("half_pi_parts", "pi / 2, for one without", unfused)
    print("\n/* 2 / pi in binary, from a word before the point */")
    print(f"static const uint64_t two_over_pi_words[] = {{{words(lambda: 2 / mp.pi, -1, 20)}}};")
    print("\n/* pi / 4, likewise from the point */")
    print(f"static const uint64_t quarter_pi_word = {words(lambda: mp.pi / 4, 0, 1)};")
    for fit in FITS:
        results = [remez(fit, high, terms) for high, terms in zip(fit.high, fit.terms, strict=True) if terms]
        errors = " and ".join(f"{float(error):.1e}" for _, error in results)
        table(f"{fit.name}_terms", f"{fit.formula}, within {errors}", [numbers(found) for found, _ in results])
    print("\n#endif")


if __name__ == "__main__":
    main()
