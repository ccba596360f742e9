"""The profiler from the `weft` tool, in this process and ahead of time: profiler.py WEFT"""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np

import tap

WEFT, CC = tap.Program(sys.argv[1]), tap.Program("cc")

# Each row of `down` computes three rows of `across`, over a box that is two rows higher than the output.
BLUR = """across(x, y) = x * y;
down(x, y) = across(x, y - 1) + across(x, y + 1);
output down;
across.compute_at(down, y);
"""
SIZE = "--size 50x10"


def assert_is_of_blur(profile: dict[str, Any]) -> None:
    across, down = profile["funcs"]
    assert (across["name"], across["computed"], across["needed"]) == ("across", 1500, 600), across
    assert (down["name"], down["computed"], down["needed"], down["peak_bytes"]) == ("down", 500, 500, 0), down
    assert profile["total"]["peak_bytes"] == across["peak_bytes"] >= 3 * 50 * 4 and profile["total"]["ms"] > 0


def test_run_prints_a_table_and_the_same_pixels() -> None:
    assert WEFT.succeed(f"run blur.weft {SIZE} -o plain.npy") == ""
    heading, across, down, total, note = WEFT.succeed(f"run blur.weft {SIZE} --profile -o out.npy").splitlines()
    row = dict(zip(heading.split(), across.split(), strict=False))
    assert (row["Func"], row["values"], row["each"]) == ("across", "1500", "2.50"), row
    assert down.startswith("down") and "100.0%" in total and "samples" in note
    assert np.array_equal(np.load("out.npy"), np.load("plain.npy"))


def test_bench_profiles_the_runs_that_it_times() -> None:
    figures = json.loads(WEFT.succeed(f"bench blur.weft {SIZE} --seconds 0 --json --target host-profile"))
    assert figures["profile"]["runs"] == figures["runs"]
    assert_is_of_blur(figures["profile"])
    assert "profile" not in json.loads(WEFT.succeed(f"bench blur.weft {SIZE} --seconds 0 --json"))


def test_objects_and_c_keep_a_profile_too() -> None:
    WEFT.succeed("compile blur.weft --name blur --profile --emit object,c -o .")
    for code in ("blur.o", "blur.c"):
        CC.succeed(f"-shared -fPIC {code} -o blur.so")
        figures = WEFT.succeed(f"bench --load blur.so --name blur {SIZE} --seconds 0 --json")
        assert_is_of_blur(json.loads(figures)["profile"])


def test_what_cannot_be_profiled_is_refused() -> None:
    WEFT.refuse(f"run blur.weft {SIZE} --profile --target interp -o a.npy", "nothing to profile")
    WEFT.refuse("run --load blur.so --name blur --profile -o a.npy", "--profile", status=2)


def write_files() -> None:
    Path("blur.weft").write_text(BLUR)


sys.exit(tap.run_tests(globals(), write_files))
