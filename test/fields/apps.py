"""The microbenchmarks and the reaction app, as a user runs them: apps.py MICROBENCH REACTION"""

import json
import re
import sys
from pathlib import Path
from xml.etree import ElementTree

import tap

MICROBENCH, REACTION = map(tap.Program, sys.argv[1:])


def test_each_plan_checks_its_results_and_writes_them() -> None:
    plans = "memory_bound fill atomic_ops stencil_2d matrix_ops math_ops"
    filters = "type=f32 size=16KiB container=field,sparse function=tan steps=8 order=2x2 operation=min,multiply_add"
    table = MICROBENCH.succeed(f"--out results {plans} {filters}")
    info = json.loads(Path("results/_info.json").read_text())
    assert sorted(info["plans"]) == sorted(plans.split()) and info["target"] == "host" and info["commit"]
    cases = json.loads(Path("results/stencil_2d.json").read_text())
    case = cases["stencil_2d-scatter-sparse-yes-f32-16KiB"]
    assert len(cases) == 6 and case["tags"]["block_local"] == "yes" and case["bytes"] == 16384
    assert case["repeats"] == 100 and 0 < case["kernel_min_ms"] <= case["kernel_ms"] and case["end_to_end_ms"] > 0
    assert all(name in table for name in cases)
    assert len(ElementTree.parse("results/bandwidth.svg").findall(".//{*}circle")) == 3


def test_filters_choose_cases_and_wrong_ones_are_refused() -> None:
    assert len(MICROBENCH.succeed("--list atomic_ops operation=and,min size=4MiB").split()) == 12
    for word in ["colour=red", "fil", "type=u8"]:
        MICROBENCH.refuse(word, "see --help", status=2)


def test_the_reaction_checks_its_file_before_it_runs() -> None:
    REACTION.refuse("--help", "usage", status=2)


def test_the_reaction_is_the_same_on_the_queue_with_far_fewer_tasks() -> None:
    figures = re.search(r"([\d.]+) times fewer.* differ by (\d+)", REACTION.succeed("out.png 64"))
    assert figures and float(figures[1]) >= 4 and int(figures[2]) <= 1 and Path("out.png").stat().st_size > 1000


sys.exit(tap.run_tests(globals()))
