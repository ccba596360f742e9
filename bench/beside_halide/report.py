"""The results as Markdown, JSON and a chart."""

import json
import re
from collections.abc import Callable
from dataclasses import asdict, dataclass
from importlib.metadata import version
from pathlib import Path
from statistics import geometric_mean

import matplotlib
from matplotlib.figure import Figure

from beside_halide.machine import Machine
from beside_halide.measure import Method, Row

RATIOS: dict[str, Callable[[Row], float]] = {
    "Run time": lambda row: row.weft.run_ms / row.halide.run_ms,
    "Compile time": lambda row: row.weft.compile_ms / row.halide.compile_ms,
}
BETWEEN_MARKS = re.compile(r"(<!-- results -->\n).*(<!-- end of results -->)", re.DOTALL)


@dataclass
class Results:
    command: str
    method: Method
    machine: Machine
    groups: dict[str, list[Row]]


def milliseconds(time: float | None) -> str:
    return "" if time is None else f"{time:,.{2 if time < 10 else 1 if time < 100 else 0}f}"


def share_of_machine(row: Row, machine: Machine) -> str:
    if row.operations:
        return f"{row.operations / row.weft.run_ms / 1e6 / machine.fma_gflop_s:.0%} of FMA"
    return f"{row.least_bytes / row.weft.run_ms / 1e6 / machine.copy_gb_s:.0%} of copy"


def table(rows: list[Row], results: Results) -> list[str]:
    """Each column is its heading, a cell for each row, and a cell for their geometric mean."""

    def times(heading: str, time: Callable[[Row], float | None]) -> list[str]:
        return [heading, *(milliseconds(time(row)) for row in rows), ""]

    def ratios(ratio: Callable[[Row], float], digits: int = 2) -> list[str]:
        values = [ratio(row) for row in rows]
        return ["Ratio", *(f"{value:.{digits}f}" for value in values), f"**{geometric_mean(values):.{digits}f}**"]

    columns = [["Pipeline", *(row.name for row in rows), "Geometric mean"]]
    columns += [times("Run: Weft", lambda row: row.weft.run_ms), times("Halide", lambda row: row.halide.run_ms)]
    columns.append(ratios(RATIOS["Run time"]))
    if any(row.tuned_ms for row in rows):
        columns.append(times("Tuned", lambda row: row.tuned_ms))
    if results.method.automatic:
        columns.append(times("Automatic", lambda row: row.automatic_ms))
        columns.append(ratios(lambda row: (row.automatic_ms or 0) / row.halide.run_ms))
    if not results.method.on_gpu():
        columns.append(times("OpenCV", lambda row: row.opencv_ms))
        columns.append(["Weft's share", *(share_of_machine(row, results.machine) for row in rows), ""])
    columns.append(times("Compile: Weft", lambda row: row.weft.compile_ms))
    columns += [times("Halide", lambda row: row.halide.compile_ms), ratios(RATIOS["Compile time"])]
    if results.method.warm_cache:
        columns.append(times("Cached", lambda row: row.cached_compile_ms))
        columns.append(ratios(lambda row: (row.cached_compile_ms or 0) / row.halide.compile_ms, 3))
    lines = [f"| {' | '.join(cells)} |" for cells in zip(*columns, strict=True)]
    return [lines[0], "|---|" + "--:|" * (len(columns) - 1), *lines[1:]]


def markdown(results: Results) -> str:
    machine = results.machine
    lines = [
        f"Measured by `{results.command}`,",
        f"against Halide {version('halide')} and OpenCV "
        f"{version('opencv-python-headless')}. Times are in milliseconds.",
        "",
        "| Processor | Threads | Copy bandwidth | FMA peak, `f32` |",
        "|---|--:|--:|--:|",
        f"| {machine.processor} ({machine.architecture}) | {machine.threads} | {machine.copy_gb_s:.1f} GB/s "
        f"| {machine.fma_gflop_s:.0f} GFLOP/s |",
        "",
        "![Weft's run and compile times as shares of Halide's](performance.svg)",
    ]
    for title, rows in results.groups.items():
        lines += ["", f"### {title}", "", *table(rows, results)]
    return "\n".join(lines) + "\n"


def draw_chart(results: Results, path: Path) -> None:
    rows = [row for group in results.groups.values() for row in group]
    figure = Figure(figsize=(9, 1 + 0.25 * len(rows)), layout="constrained")
    for axes, (title, ratio) in zip(figure.subplots(1, 2, sharey=True), RATIOS.items(), strict=True):
        for colour, (name, group) in enumerate(results.groups.items()):
            bars = axes.barh([row.name for row in group], list(map(ratio, group)), color=f"C{colour}", label=name)
            axes.bar_label(bars, fmt="%.2f", padding=2, fontsize=8)
        axes.axvline(1, color="grey", linewidth=1, zorder=0)
        axes.set(title=f"{title}, Weft / Halide", xlim=(0, 1.12 * max(1, *map(ratio, rows))))
        axes.set_ylim(len(rows) - 0.4, -0.6)
        axes.spines[["top", "right"]].set_visible(False)
    figure.legend(
        *axes.get_legend_handles_labels(), loc="outside lower center", ncols=len(results.groups), frameon=False
    )

    # Text stays text, and the same figures give the same file.
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "weft"}):
        figure.savefig(path, metadata={"Date": None})


def write_report(results: Results, folder: Path) -> None:
    """Write performance.md, .json and .svg. If the page is there and has the marks, only what they enclose changes."""
    page, text = folder / "performance.md", markdown(results)
    if page.exists() and BETWEEN_MARKS.search(old := page.read_text()):
        text = BETWEEN_MARKS.sub(lambda match: match[1] + markdown(results) + match[2], old)
    page.write_text(text)
    figures = asdict(results)
    del figures["method"]["weft"]
    page.with_suffix(".json").write_text(json.dumps(figures, indent=1) + "\n")
    draw_chart(results, page.with_suffix(".svg"))
