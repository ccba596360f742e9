#!/usr/bin/env python3
"""Write the public macros and the manual's tables from the rows of builtins.

lib/lang/builtins/handlers.h says how a row is written. A header or a page asks for rows by their topics, in a comment
that names this script.
"""

import argparse
import itertools
import json
import re
import sys
import textwrap
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TABLES = ["lib/lang/builtins/functions.c", "lib/lang/schedule/directives.c", "lib/api/api.c"]
KINDS = ["expr", "any", "index", "string", "type", "tail", "memory"]
KINDS += ["context", "var", "loop", "rdom", "param", "place", "func", "stage", "function"]
RESULTS = ["expr", "func", "stage", "same"]
COLUMNS = 120

STRING = r'"(?:[^"\\]|\\.)*"'
USAGES = "OPERATOR|DEFINITION|SYNTAX|FUNCTION|METHOD|DIRECTIVE"
ROW = re.compile(
    r"^ +/\* Topic: (?P<topic>\w+) \*/$|"
    rf"^ +(?P<usage>{USAGES})"
    rf'\((?P<members>(?:{STRING}|[^"])*?(?:{STRING}|LIKEWISE))\),',
    re.MULTILINE,
)
MACROS = re.compile(r"(/\* Written by scripts/write_builtins.py: (?P<topics>[\w ]+) \*/\n).*?(/\* End)", re.DOTALL)
TABLE = re.compile(r"(<!-- Written by scripts/write_builtins.py: (?P<topics>[\w ]+) -->\n\n.+\n.+\n)(?:\|.*\n)*")


@dataclass(frozen=True)
class Operand:
    name: str
    kind: str
    is_optional: bool
    repeats: bool

    def __str__(self) -> str:
        name = self.name + "..." * self.repeats
        return f"[{name}]" if self.is_optional else name


@dataclass(frozen=True)
class Row:
    topic: str
    usage: str
    name: str
    symbol: str | None
    operands: tuple[Operand, ...]
    result: str
    sentence: str

    @property
    def is_variadic(self) -> bool:
        """Whether its macro takes any list. One that gives a Func or a stage does, whatever its operands."""
        return self.result in ("func", "stage") or any(it.is_optional or it.repeats for it in self.operands)


def read_operand(text: str) -> Operand:
    *stated, name = text.strip("[].").split()
    kind = stated[0] if stated else name if name in KINDS else "expr"
    if kind not in KINDS:
        sys.exit(f"the operand '{text}' has an unknown kind; the kinds are {', '.join(KINDS)}")
    return Operand(name, kind, text.startswith("["), "..." in text)


def read_table(path: Path) -> Iterator[Row]:
    topic = sentence = ""
    for found in ROW.finditer(path.read_text()):
        if found["topic"]:
            topic = found["topic"]
            continue
        if re.search(rf"\n +({USAGES})\(", found["members"]):
            sys.exit(f"{path}: this row ends in neither a sentence nor LIKEWISE: {found[0].splitlines()[0].strip()}")
        runs = re.findall(rf"(?:{STRING}\s*)+", found["members"])
        name, signature, *rest = ("".join(map(json.loads, re.findall(STRING, run))) for run in runs)
        if not found["members"].endswith("LIKEWISE"):
            sentence = rest.pop()
        operands, _, result = signature.partition(" -> ")
        result = result or ("same" if found["usage"] == "DIRECTIVE" else "expr")
        if result not in RESULTS:
            sys.exit(f"'{name}' has an unknown result; the results are {', '.join(RESULTS)}")
        symbol = rest[0] if rest else None
        yield Row(topic, found["usage"], name, symbol, tuple(map(read_operand, operands.split(", "))), result, sentence)


def listed(items: Iterable[object]) -> str:
    return ", ".join(map(str, items))


def macro(row: Row) -> str:
    parameters = "..." if row.is_variadic else listed(row.operands)
    operands = listed(f"wf_expr_type({it})" if it.kind == "type" else it for it in row.operands)
    call = f'("{row.name}", {"__VA_ARGS__" if row.is_variadic else operands})'
    if row.result == "same":
        body = ("WF_DIRECT_" if row.is_variadic or len(row.operands) > 1 else "WF_DIRECT_ALONE_") + call
    else:
        body = f"WF_APPLY{call}" if row.result == "expr" else f"wf_expr_as_{row.result}(WF_APPLY{call})"
    return f"#define wf_{row.name}({parameters}) {body}\n"


def comment(row: Row) -> str:
    text = re.sub(r"\[([^]]+)\]\((\w+\.md)[^)]*\)", r"\1 (docs/\2)", row.sentence)
    if row.is_variadic:
        text = f"({listed(row.operands)}): {text[0].lower()}{text[1:]}"
    # The comment's end stays with its last word.
    lines = textwrap.wrap(f"/* {text}_*/", COLUMNS, subsequent_indent=" * ", break_on_hyphens=False)
    return "\n".join(lines).removesuffix("_*/") + " */\n"


def macros(rows: list[Row]) -> str:
    return "".join(f"\n{text}{''.join(map(macro, alike))}" for text, alike in itertools.groupby(rows, comment)) + "\n"


def spelling(row: Row) -> tuple[str, str]:
    """How text calls it: a name, and the operands in their brackets."""
    operands = [it for it in row.operands if it.kind != "context"]
    if row.usage == "FUNCTION":
        return row.name, f"({listed(operands)})"
    if row.name.startswith("dim_"):
        return row.name.replace("dim_", "dim(d).", 1), f"({listed(operands[2:])})"
    return row.name, f"({listed(operands[1:])})"


def calls(rows: list[Row]) -> Iterator[str]:
    for brackets, alike in itertools.groupby(map(spelling, rows), lambda spelt: spelt[1]):
        names = [name for name, _ in alike]
        if len(names) > 3 and brackets != "()":
            yield f"`{' '.join(names)}` `{brackets}`"
        else:
            yield from (f"`{name}{brackets}`" for name in names)


def table(rows: list[Row]) -> Iterator[str]:
    for sentence, group in itertools.groupby(rows, lambda row: row.sentence):
        alike = list(group)
        if alike[0].symbol:
            symbols = " ".join(f"{row.symbol}{'a' * (len(row.operands) == 1)}" for row in alike)
            cells = [f"`{symbols}`", f"`{' '.join(f'wf_{row.name}' for row in alike)}`", sentence]
        else:
            cells = [listed(calls(alike)), sentence]
        yield "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |\n"


def written_files(rows: list[Row]) -> dict[Path, str]:
    def asked(found: re.Match[str]) -> list[Row]:
        return [row for topic in found["topics"].split() for row in rows if row.topic == topic]

    files = {
        path: MACROS.sub(lambda found: found[1] + macros(asked(found)) + found[3], path.read_text())
        for path in (ROOT / "include/weft").glob("*.h")
    }
    for row in rows:
        if sum(text.count(f"#define wf_{row.name}(") for text in files.values()) != 1:
            sys.exit(f"wf_{row.name} must be in one header, which asks for the topic '{row.topic}'")
    manual = ROOT / "docs/language.md"
    return files | {manual: TABLE.sub(lambda found: found[1] + "".join(table(asked(found))), manual.read_text())}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="write nothing, and fail if a file is out of date")
    is_check = parser.parse_args().check
    files = written_files([row for path in TABLES for row in read_table(ROOT / path)])
    stale = [path for path, text in files.items() if text != path.read_text()]
    for path in stale:
        if is_check:
            print(f"{path.relative_to(ROOT)} is out of date; run scripts/write_builtins.py", file=sys.stderr)
        else:
            path.write_text(files[path])
    return int(is_check and bool(stale))


if __name__ == "__main__":
    sys.exit(main())
