"""The sources keep to the layers in docs/architecture.md, and the public headers say what each function does.

Usage: structure.py BUILD_FOLDER
"""

import json
import re
import shlex
import subprocess
import sys
from collections import Counter
from pathlib import Path

import tap

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(sys.argv[1]).resolve()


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


def library_objects() -> dict[Path, str]:
    """Each object file that has been built from the library's sources, with its layer's folder."""
    folders = layers().keys() - {"apps", "tutorials"}
    objects: dict[Path, str] = {}
    for command in json.loads((BUILD / "compile_commands.json").read_text()):
        source, built = (BUILD / command["file"]).resolve(), BUILD / command["output"]
        for folder in folders:
            if source.is_relative_to(ROOT / folder) and "libweft" in command["output"] and built.exists():
                objects[built] = folder
    return objects


def test_symbols_follow_the_layers() -> None:
    """A call needs no include of its layer where a public header, or a lower layer's, declares the function."""
    allowed, objects = layers(), library_objects()
    listing = subprocess.check_output(
        ["nm", "--extern-only", "--print-file-name", "--portability", *objects], text=True
    )
    symbols = [(Path(file), name, kind) for file, name, kind in re.findall(r"^(.+): (\S+) (\w)", listing, re.MULTILINE)]
    homes = {name: objects[file] for file, name, kind in symbols if kind in "BDRT"}
    assert len(homes) > 500
    order, faults = list(allowed), []
    for file, name, kind in symbols:
        user, home = objects[file], homes.get(name)
        if kind == "U" and home and home != user:
            is_public = name.startswith("wf_") and not name.startswith("wf_rt_")
            if order.index(home) > order.index(user) or not (is_public or Path(home).name in allowed[user]):
                faults.append(f"{file.name} uses {name} of {home}")
    assert not faults, "\n".join(faults)


def test_no_layer_uses_a_later_one() -> None:
    earlier: set[str] = set()
    for folder, uses in layers().items():
        assert uses <= earlier, f"{folder} uses {uses - earlier}"
        earlier.add(Path(folder).name)
    assert len(earlier) > 10


def test_no_folder_of_the_library_is_crowded() -> None:
    files = [path for top in ("include", "lib", "lowering", "targets") for path in (ROOT / top).rglob("*")]
    counts = Counter(path.parent for path in files if path.is_file())
    assert len(counts) > 30
    assert {folder: count for folder, count in counts.items() if count > 30} == {}


def test_macros_and_tables_are_current() -> None:
    tap.Program(sys.executable).succeed(shlex.join([str(ROOT / "scripts/write_builtins.py"), "--check"]))


def test_public_functions_are_documented() -> None:
    paragraphs = [part for header in (ROOT / "include/weft").iterdir() for part in header.read_text().split("\n\n")]
    declaring = [part for part in paragraphs if re.search(r"^WF_API .*[^_]\(", part, re.MULTILINE)]
    assert len(declaring) > 50
    assert [part for part in declaring if "/*" not in part] == []


sys.exit(tap.run_tests(globals()))
