"""Time Weft beside Halide on the same algorithms, schedules and inputs, and check that they agree."""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from beside_halide.machine import measure_machine
from beside_halide.measure import Method, Row, measure
from beside_halide.report import Results, markdown, write_report

ROOT = Path(__file__).resolve().parents[2]
FOLDERS = {
    "Pipelines that Weft was not tuned on": ROOT / "bench/pipelines/unseen",
    "Applications": ROOT / "apps/pipelines",
    "Common operations": ROOT / "bench/pipelines/common",
}
NAMES = {title: sorted(p.name.split(".")[0] for p in folder.glob("*.cpu.weft")) for title, folder in FOLDERS.items()}


def read_options() -> argparse.Namespace:
    known = [name for names in NAMES.values() for name in names]
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"all by default: {', '.join(known)}")
    parser.add_argument("--rounds", type=int, default=3, help="turns for each side (default 3)")
    parser.add_argument("--seconds", type=float, default=0.5, help="of runs in each turn (default 0.5)")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)), help="default: all CPUs")
    parser.add_argument("--target", default="host", help="cuda and opencl take the GPU schedules")
    parser.add_argument("--warm-cache", action="store_true", help="also time compiling from Weft's disk cache")
    parser.add_argument("--auto", action="store_true", help="also time Weft's automatic schedules")
    parser.add_argument("--out", type=Path, default=ROOT / "build-bench", help="the report's folder, such as docs")
    options = parser.parse_intermixed_args()
    if unknown := set(options.names) - set(known):
        parser.error(f"no pipeline is named {', '.join(sorted(unknown))}")
    if min(options.rounds, options.threads, options.seconds) <= 0:
        parser.error("--rounds, --threads and --seconds must be positive")
    return options


def command_of(options: argparse.Namespace) -> str:
    words = ["scripts/bench", *options.names, f"--rounds {options.rounds}", f"--seconds {options.seconds:g}"]
    words += [f"--target {options.target}", *["--warm-cache"] * options.warm_cache, *["--auto"] * options.auto]
    return " ".join(words)


def try_to_measure(algorithm: Path, method: Method) -> Row | None:
    try:
        with tempfile.TemporaryDirectory() as folder:
            row = measure(algorithm, method, Path(folder))
    except (RuntimeError, subprocess.TimeoutExpired) as fault:
        print(f"{algorithm.stem:16} FAILED: {fault}", file=sys.stderr)
        return None
    print(f"{row.name:16} agrees; {row.weft.run_ms:.2f} ms against {row.halide.run_ms:.2f}", file=sys.stderr)
    return row


def main() -> int:
    options = read_options()
    options.out.mkdir(parents=True, exist_ok=True)
    weft = Path(os.environ.get("WEFT") or ROOT / "build/weft").resolve()
    method = Method(
        weft, options.target, options.rounds, options.seconds, options.warm_cache, options.auto, options.threads
    )
    with tempfile.TemporaryDirectory() as folder:
        results = Results(command_of(options), method, measure_machine(method.threads, Path(folder)), {})

    failures = 0
    for title, names in NAMES.items():
        for name in names if not options.names else [name for name in names if name in options.names]:
            if method.on_gpu() and not (FOLDERS[title] / f"{name}.gpu.weft").exists():
                continue
            if row := try_to_measure(FOLDERS[title] / f"{name}.weft", method):
                results.groups.setdefault(title, []).append(row)
            failures += not row
    print(markdown(results))
    if failures:
        print(f"{failures} failed, so no report was written", file=sys.stderr)
        return 1
    write_report(results, options.out)
    print(f"wrote {options.out}/performance.md, .json and .svg")
    return 0


sys.exit(main())
