"""Run conformance cases through the `weft` tool and compare with the stored results. From test/:

    python3 -m conformance ../build/weft core reductions
    python3 -m conformance ../build/weft core/divide.weft --target interp
    python3 -m conformance ../build/weft core --ahead c --cc "clang -O2"

cases.py describes a case. The results in each folder's expected.npz were computed by Halide 21 from the algorithm
alone. `--record --target interp` adds the reference evaluator's results for runs that have none.
"""

import argparse
import re
import shlex
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

import tap
from conformance.cases import Case, command_line, difference, output_flags, read_case

HERE = Path(__file__).resolve().parent


@dataclass
class Result:
    status: int
    message: str
    paths: list[Path]


def says(message: str, word: str, case: Case) -> bool:
    if word.startswith("@"):
        line = word[1:] or r"\d+"
        return bool(re.match(rf"{re.escape(str(case.path))}:{line}:\d+:", message))
    return bool(re.search(rf"\b{word}\b", message.replace(str(case.path), "")))


def compile_ahead(options: argparse.Namespace, case: Case, library: Path) -> Result | None:
    """Make a shared library of the case, or return the refusal."""
    source = library.with_suffix(".c" if options.ahead == "c" else ".o")
    flags = ["--target", options.target, "--emit", options.ahead, "--name", library.stem, "-o", str(library.parent)]
    done = tap.execute([options.tool, "compile", str(case.path), *flags])
    if done.returncode == 0:
        done = tap.execute([*options.cc, "-shared", "-fPIC", str(source), "-lm", "-o", str(library)])
    return Result(done.returncode, done.stderr.strip(), []) if done.returncode else None


def run(options: argparse.Namespace, case: Case, arguments: list[str], folder: Path) -> Result:
    flags, paths = output_flags(case, folder)
    words = [options.tool, "run", "--target", options.target, str(case.path)]
    if options.ahead:
        library = folder / "compiled.so"
        if not library.exists() and (refusal := compile_ahead(options, case, library)):
            return refusal
        words = [*(options.runner or [options.tool]), "run", "--load", str(library), "--name", library.stem]
    done = tap.execute(words + command_line(case, arguments, folder) + flags)
    return Result(done.returncode, done.stderr.strip(), paths)


def wrong_results(options: argparse.Namespace, case: Case, folder: Path, expected: dict[str, Any]) -> Iterator[str]:
    for number, arguments in enumerate(case.runs):
        result = run(options, case, arguments, folder)
        if result.status == 1 and case.refusable and says(result.message.partition("\n")[0], "schedule", case):
            continue
        if result.status or not all(path.exists() for path in result.paths):
            yield f"{' '.join(arguments)}: status {result.status}: {result.message[:2000]}"
            continue
        for index, path in enumerate(result.paths):
            key = f"{case.path.stem}.{number}.{index}"
            if options.record:
                expected.setdefault(key, np.load(path))
            if fault := difference(np.load(path), expected[key], case.tolerance):
                yield f"{' '.join(arguments)}: {fault}"


def wrong_refusals(options: argparse.Namespace, case: Case, folder: Path) -> Iterator[str]:
    for arguments, words in [] if options.no_refusals else case.refusals:
        result = run(options, case, arguments, folder)
        names_all = all(says(result.message.partition("\n")[0], word, case) for word in words)
        if result.status != 1 or any(path.exists() for path in result.paths) or not names_all:
            yield f"expected a refusal that names {words}; status {result.status}: {result.message[:2000]}"


def results(options: argparse.Namespace) -> Iterator[tuple[str, str]]:
    for place in (HERE / name for name in options.places):
        store = (place if place.is_dir() else place.parent) / "expected.npz"
        expected: dict[str, Any] = dict(np.load(store)) if store.exists() else {}
        for case in map(read_case, sorted(place.glob("*.weft")) if place.is_dir() else [place]):
            if options.no_refusals and not case.runs:
                continue
            with tempfile.TemporaryDirectory() as scratch:
                folder = Path(scratch)
                faults = [*wrong_results(options, case, folder, expected), *wrong_refusals(options, case, folder)]
            yield f"{case.path.parent.name}/{case.path.name} on {options.target}", "\n".join(faults)
        if options.record and expected:
            np.savez_compressed(store, **expected)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("tool")
    parser.add_argument("places", nargs="+", help="folders or files under test/conformance")
    parser.add_argument("--target", default="host")
    parser.add_argument("--no-refusals", action="store_true", help="for a target that ignores schedules")
    parser.add_argument("--ahead", choices=["object", "c"], help="compile ahead of time, into this form")
    parser.add_argument("--cc", type=shlex.split, default="cc", help="what makes a shared library of that")
    parser.add_argument("--runner", type=shlex.split, help="what runs that library in the tool's place")
    parser.add_argument("--record", action="store_true")
    return tap.report(results(parser.parse_args()))


sys.exit(main())
