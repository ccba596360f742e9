"""Assembles the kernels of the GPU conformance cases with NVIDIA's ptxas: assemble.py WEFT PTXAS ARCHITECTURE..."""

import sys
import tempfile
from pathlib import Path

import tap

CASES = Path(__file__).resolve().parent / "conformance/gpu"


def fault(tool: str, ptxas: str, case: Path, architecture: str) -> str | None:
    shown = tap.execute([tool, "show", str(case), "--device", "--target", f"cuda-{architecture}"])
    if shown.returncode or ".entry" not in shown.stdout:
        return f"no kernel: {shown.stderr}"
    with tempfile.TemporaryDirectory() as scratch:
        (Path(scratch) / "kernels.ptx").write_text(shown.stdout)
        done = tap.execute([ptxas, "--warning-as-error", "-arch", architecture, "kernels.ptx"], Path(scratch))
    return f"status {done.returncode}: {done.stderr}" if done.returncode else None


def main(tool: str, ptxas: str, *architectures: str) -> int:
    return tap.report(
        (f"{case.name} assembles for {architecture}", fault(tool, ptxas, case, architecture))
        for case in sorted(CASES.glob("*.weft"))
        for architecture in architectures
    )


sys.exit(main(*sys.argv[1:]))
