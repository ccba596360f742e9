"""Write a verdict for each test case in Meson's JSON log, and print what failing programs said: tally.py LOG OUT"""

import json
import re
import sys
from pathlib import Path
from typing import Any

TAP_PLAN = re.compile(r"^1\.\.\d+", re.MULTILINE)
TAP_RESULT = re.compile(r"^(ok|not ok)\b[ \d]*(?:- )?(.*)$", re.MULTILINE)


def verdicts_of(program: dict[str, Any]) -> list[tuple[bool, str]]:
    """A program also fails if it ran no test, or ended badly after its tests had passed, as one that leaks does."""
    if not TAP_PLAN.search(program.get("stdout", "")) and "--tap=-" not in program["command"]:  # one test
        return [] if program["result"] == "SKIP" else [(program["result"] == "OK", program["name"])]
    results = [result for result in TAP_RESULT.findall(program.get("stdout", "")) if "# SKIP" not in result[1]]
    verdicts = [(word == "ok", f"{program['name']}: {name}") for word, name in results]
    if all(passed for passed, _ in verdicts) and (program["result"] != "OK" or not verdicts):
        verdicts.append((False, f"{program['name']}: {program['result']} after {len(verdicts)} tests"))
    return verdicts


def main() -> int:
    log, out = map(Path, sys.argv[1:])
    lines: list[str] = []
    for program in map(json.loads, log.read_text().splitlines()):
        verdicts = verdicts_of(program)
        lines += (f"{'passed' if passed else 'failed'} {name}\n" for passed, name in verdicts)
        if not all(passed for passed, _ in verdicts):
            said = f"{program.get('stdout', '')}\n{program.get('stderr', '')}".splitlines()
            print(f"-- {program['name']}", *[line for line in said if not line.startswith("ok")][:200], sep="\n")
    out.write_text("".join(lines))
    return int(not lines)


sys.exit(main())
