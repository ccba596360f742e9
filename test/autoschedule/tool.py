"""Automatic schedules from the command line: python -m autoschedule.tool WEFT GENERATOR"""

import json
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np

import tap

WEFT, GENERATOR = (tap.Program(word) for word in sys.argv[1:])
QUICK = "--target host-unoptimized"
PICTURE = np.random.default_rng(1).integers(0, 256, (70, 90), dtype=np.uint8)


def prepare() -> None:
    Path("sums.weft").write_text(
        "input src(x, y): u8;\nparam lift: u16 = 1;\nacross(x, y) = u16(src(x, y)) + src(x + 1, y) + lift;\n"
        "sums(x, y) = across(x, y) + across(x, y + 1);\noutput sums;\n"
    )
    np.save("in.npy", PICTURE)


def assert_runs_right(words: str) -> None:
    WEFT.succeed(f"run sums.weft {words} src=in.npy lift=3 --size 89x69 {QUICK} -o out.npy")
    across = PICTURE[:, :-1].astype(np.uint16) + PICTURE[:, 1:] + 3
    assert np.array_equal(np.load("out.npy"), across[:-1] + across[1:])


def test_run_and_bench_schedule_by_themselves() -> None:
    assert_runs_right("--auto")
    figures = json.loads(WEFT.succeed(f"bench sums.weft --auto src=in.npy --size 89x69 --seconds 0.01 --json {QUICK}"))
    assert figures["schedule_ms"] > 0


def test_a_printed_schedule_loads() -> None:
    text = WEFT.succeed("schedule sums.weft src=4000x3000 --size 3999x2999")
    assert ".parallel(" in text and ".vectorize(" in text, text
    Path("chosen.weft").write_text(text)
    assert_runs_right("chosen.weft")


def test_a_file_and_its_size_are_the_same_estimate() -> None:
    by_file, by_size = (WEFT.succeed(f"schedule sums.weft src={word} --size 89x69") for word in ("in.npy", "90x70"))
    assert by_file == by_size != WEFT.succeed("schedule sums.weft")


def test_show_and_compile_need_no_sizes() -> None:
    for words in ("", "--size 640x480", "lift=2"):
        assert "parallel" in WEFT.succeed(f"show sums.weft --auto --loops {words}")
    WEFT.succeed("compile sums.weft --auto --name sums --emit ir -o made")
    assert any("parallel_for" in path.read_text() for path in Path("made").iterdir())


def test_a_generator_gives_estimates() -> None:
    for width, lanes in ((1920, "x8("), (4, "x4(")):
        GENERATOR.succeed(f"halve width={width} --target x86_64-linux-avx2 --emit ir -o made{width}")
        assert any(lanes in path.read_text() for path in Path(f"made{width}").iterdir())


def test_bad_estimates() -> None:
    WEFT.refuse("schedule sums.weft source=64x64", "no input, output or Param named source")
    WEFT.refuse("schedule sums.weft src=64xx", "'64xx'")
    WEFT.refuse("schedule sums.weft src=absent.npy", "absent.npy")
    WEFT.refuse("schedule sums.weft --tune 1", "src has no file")


def test_interrupted_tuning_gives_the_best_so_far() -> None:
    words = [WEFT.path, *f"schedule sums.weft src=in.npy --size 89x69 --tune 600 {QUICK}".split()]
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as tuner:
        assert tuner.stderr and "1 tried" in tuner.stderr.readline()
        tuner.send_signal(signal.SIGINT)
        text, progress = tuner.communicate()
    assert tuner.returncode == 0 and "interrupted" in progress, progress
    Path("tuned.weft").write_text(text)
    assert_runs_right("tuned.weft")


if __name__ == "__main__":
    sys.exit(tap.run_tests(globals(), prepare))
