"""What the tests in Python share: running the `weft` tool, and reporting in the Test Anything Protocol."""

import contextlib
import os
import shlex
import subprocess
import tempfile
import traceback
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

# A sanitizer's report must not pass for a refusal, whose status is 1.
SANITIZERS = {name: os.environ.get(name, "") + ":exitcode=99" for name in ("ASAN_OPTIONS", "UBSAN_OPTIONS")}


def execute(words: Sequence[str], folder: Path | None = None) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(
            words, cwd=folder, env=os.environ | SANITIZERS, capture_output=True, errors="replace", timeout=120
        )
    except subprocess.TimeoutExpired:
        return subprocess.CompletedProcess(words, -1, "", "no answer in 120 s")


class Program:
    """A program that a test runs with a line of words, and expects to succeed or to refuse."""

    def __init__(self, path: str) -> None:
        self.path = str(Path(path).resolve()) if "/" in path else path

    def succeed(self, line: str) -> str:
        done = execute([self.path, *shlex.split(line)])
        assert (done.returncode, done.stderr) == (0, ""), done
        return done.stdout

    def refuse(self, line: str, words: str, status: int = 1) -> list[str]:
        before = set(Path().iterdir())
        done = execute([self.path, *shlex.split(line)])
        assert (done.returncode, done.stdout) == (status, ""), done
        assert words in done.stderr.partition("\n")[0], done
        assert set(Path().iterdir()) == before, "a file was left"
        return done.stderr.splitlines()


def report(results: Iterable[tuple[str, str | None]]) -> int:
    """Print each test's name with its fault, if it has one, and return the exit status."""
    count = failed = 0
    for count, (name, fault) in enumerate(results, 1):
        print(f"{'not ok' if fault else 'ok'} {count} - {name}", flush=True)
        for line in (fault or "").splitlines():
            print(f"# {line}")
        failed += bool(fault)
    print(f"1..{count}")
    return int(failed > 0 or count == 0)


def fault_of(*steps: Callable[[], None]) -> str | None:
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        try:
            for step in steps:
                step()
        except Exception:
            return traceback.format_exc()
    return None


def run_tests(names: dict[str, Any], prepare: Callable[[], None] = lambda: None) -> int:
    """Run each function named test_* in a folder of its own, and return the exit status."""
    return report((name, fault_of(prepare, test)) for name, test in list(names.items()) if name.startswith("test_"))
