"""The names that gdb and perf get for code from the JIT: debuggers.py WEFT"""

import os
import re
import sys
from pathlib import Path

import tap

WEFT = tap.Program(sys.argv[1])


def test_gdb_and_perf_name_the_func_at_an_address() -> None:
    Path("p.weft").write_text("loud(x) = print(x); calm(x) = loud(x); output calm; loud.compute_root();")
    os.environ["WEFT_SYMBOLS"] = "1"
    steps = ["set breakpoint pending on", "break wf_rt_print", "run", "backtrace 2", "info inferiors"]
    gdb = ["gdb", "-batch", "-nx", "-readnever", *(f"-ex={step}" for step in steps), "--args"]
    backtrace = tap.execute([*gdb, WEFT.path, "bench", "p.weft", "--size", "1"]).stdout
    process = re.search(r"\* 1 +process (\d+)", backtrace)
    assert process, backtrace
    perf_map = Path(f"/tmp/perf-{process[1]}.map")
    lines = perf_map.read_text().splitlines()
    perf_map.unlink()
    frame = re.search(r"#1 +0x(\w+) in (weft\.part\d+_loud)", backtrace)
    assert frame, backtrace
    spans = [(int(start, 16), int(size, 16), name) for start, size, name in map(str.split, lines)]
    assert [name for start, size, name in spans if 0 <= int(frame[1], 16) - start < size] == [frame[2]], lines


sys.exit(tap.run_tests(globals()))
