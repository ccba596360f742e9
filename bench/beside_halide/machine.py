"""What the benchmark ran on."""

import json
import subprocess
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Machine:
    processor: str
    architecture: str
    threads: int
    copy_gb_s: float
    fma_gflop_s: float


def measure_machine(threads: int, folder: Path) -> Machine:
    source, program = Path(__file__).with_suffix(".c"), folder / "machine"
    subprocess.run(["cc", "-O2", "-march=native", "-ffp-contract=fast", "-pthread", source, "-o", program], check=True)
    limits = json.loads(subprocess.check_output([program, str(threads)]))
    listing = json.loads(subprocess.check_output(["env", "LC_ALL=C", "lscpu", "--json"]))
    facts = {entry["field"]: entry["data"] for entry in listing["lscpu"]}
    return Machine(facts.get("Model name:", "Unnamed processor"), facts["Architecture:"], threads, **limits)
