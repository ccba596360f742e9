"""Checks that every shipped GPU schedule fits the 256 threads that many OpenCL devices allow: block_sizes.py WEFT"""

import math
import re
import sys
from pathlib import Path

import tap

ROOT = Path(__file__).resolve().parent.parent
MOST_THREADS = 256


def fault(tool: str, schedule: Path) -> str | None:
    algorithm = schedule.with_suffix("").with_suffix(".weft")
    shown = tap.execute([tool, "show", str(algorithm), str(schedule), "--device", "--target", "opencl"])
    shapes = re.findall(r"^kernel (?:.*reqd_work_group_size\((\d+), (\d+), (\d+)\))?", shown.stdout, re.MULTILINE)
    if not shapes:
        return f"no kernel: {shown.stderr}"
    if not all(all(shape) for shape in shapes):
        return "a block's size depends on the run"
    threads = max(math.prod(map(int, shape)) for shape in shapes)
    return f"a block has {threads} threads" if threads > MOST_THREADS else None


def main(tool: str) -> int:
    schedules = sorted(path for folder in ("apps", "scripts") for path in (ROOT / folder).rglob("*.gpu.weft"))
    assert schedules
    return tap.report((schedule.name, fault(tool, schedule)) for schedule in schedules)


sys.exit(main(*sys.argv[1:]))
