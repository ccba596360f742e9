"""Runs apps/microbench, and then each of its cases in Taichi, and prints the ratios of their end-to-end times."""

import argparse
import json
import subprocess
import sys
from pathlib import Path
from statistics import geometric_mean

from beside_halide.machine import measure_machine

from .peer import PLANS, time_case

LARGE_BYTES = 256 << 20


def compare_plan(folder: Path, plan: str, threads: int) -> list[float]:
    ratios, wrong = {}, []
    cases = json.loads((folder / f"{plan}.json").read_text())
    for name, case in cases.items():
        if sys.stderr.isatty():
            print(f"\r\033[KTaichi: {name}", end="", file=sys.stderr)
        case["taichi_ms"], case["taichi_is_right"] = time_case(plan, case["tags"], case["repeats"], threads)
        ratios[name] = case["end_to_end_ms"] / case["taichi_ms"]
        wrong += [] if case["taichi_is_right"] else [name]
    (folder / f"{plan}.json").write_text(json.dumps(cases, indent=1))
    worst = max(ratios, key=lambda name: ratios[name])
    print("\r\033[K" * sys.stderr.isatty(), end="", file=sys.stderr)
    print(f"| `{plan}` | {len(ratios)} | {geometric_mean(ratios.values()):.3f} | {ratios[worst]:.2f}, `{worst}` |")
    if wrong:
        print(f"Taichi's result is off in: {' '.join(wrong)}", file=sys.stderr)
    return list(ratios.values())


def print_bandwidths(folder: Path, plans: list[str], threads: int) -> None:
    large: dict[str, list[float]] = {}
    for plan in plans:
        for case in json.loads((folder / f"{plan}.json").read_text()).values():
            if case["bytes"] == LARGE_BYTES:
                rate = case["bytes"] / case["kernel_min_ms"] / 1e6
                large.setdefault(case["tags"].get("kernel", plan), []).append(rate)
    copy = measure_machine(threads, folder).copy_gb_s if large else 0
    for name, rates in large.items():
        rate = geometric_mean(rates)
        print(f"{name} at 256 MiB: {rate:.1f} GB/s, {rate / copy:.0%} of the machine's {copy} GB/s")


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/bench-fields", description=__doc__)
    parser.add_argument("--microbench", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--out", type=Path, default=Path("microbench-results"), help="the folder for the results")
    parser.add_argument("filters", nargs="*", help="plans and AXIS=VALUE,..., as microbench takes them")
    options = parser.parse_args()
    if subprocess.run(
        [options.microbench, "--out", options.out, *options.filters], stdout=subprocess.DEVNULL
    ).returncode:
        return 1
    info = json.loads((options.out / "_info.json").read_text())
    print("| Plan | Cases | Weft's time over Taichi's | Worst case |\n|---|--:|--:|---|")
    plans = [plan for plan in info["plans"] if plan in PLANS or plan == "memory_bound"]
    ratios = [ratio for plan in plans for ratio in compare_plan(options.out, plan, info["threads"])]
    if ratios:
        print(f"| All | {len(ratios)} | {geometric_mean(ratios):.3f} | |")
    print_bandwidths(options.out, plans, info["threads"])
    return 0


sys.exit(main())
