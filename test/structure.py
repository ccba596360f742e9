"""The sources keep to the layers in docs/architecture.md, and the public headers say what each function does."""

import re
import sys
from pathlib import Path

import tap

ROOT = Path(__file__).resolve().parent.parent


def layers() -> dict[str, set[str]]:
    rows = re.findall(r"^\| `((?:lib/)?\w+)/` \|.*\|(.*)\|$", (ROOT / "docs/architecture.md").read_text(), re.MULTILINE)
    return {folder: set(re.findall(r"`(\w+)`", uses)) for folder, uses in rows}


def test_includes_follow_the_layers() -> None:
    allowed = layers()
    folders = [f"lib/{path.name}" for path in (ROOT / "lib").iterdir()] + ["lowering", "targets", "apps", "tutorials"]
    private = {Path(folder).name for folder in folders}
    for folder in folders:
        for source in (ROOT / folder).rglob("*.[ch]"):
            used = set(re.findall(r'^#include "(?:\.\./)*(?:lib/)?(\w+)/', source.read_text(), re.MULTILINE)) & private
            assert used <= allowed[folder] | {Path(folder).name}, f"{source} includes from {used}"


def test_no_layer_uses_a_later_one() -> None:
    earlier: set[str] = set()
    for folder, uses in layers().items():
        assert uses <= earlier, f"{folder} uses {uses - earlier}"
        earlier.add(Path(folder).name)
    assert len(earlier) > 10


def test_public_functions_are_documented() -> None:
    paragraphs = [part for header in (ROOT / "include/weft").iterdir() for part in header.read_text().split("\n\n")]
    declaring = [part for part in paragraphs if re.search(r"^WF_API .*[^_]\(", part, re.MULTILINE)]
    assert len(declaring) > 50
    assert [part for part in declaring if "/*" not in part] == []


sys.exit(tap.run_tests(globals()))
