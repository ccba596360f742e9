"""What the tests in Python share: running the `weft` tool, and reporting in the Test Anything Protocol."""

import os
import subprocess
from collections.abc import Iterable, Sequence
from pathlib import Path

# A sanitizer's report must not pass for a refusal, whose status is 1.
SANITIZERS = {name: os.environ.get(name, "") + ":exitcode=99" for name in ("ASAN_OPTIONS", "UBSAN_OPTIONS")}


def execute(words: Sequence[str], folder: Path | None = None) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(
            words, cwd=folder, env=os.environ | SANITIZERS, capture_output=True, errors="replace", timeout=120
        )
    except subprocess.TimeoutExpired:
        return subprocess.CompletedProcess(words, -1, "", "no answer in 120 s")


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
