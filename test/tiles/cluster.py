"""weft-cluster on local ranks, against runs of the whole: python3 -m tiles.cluster WEFT WEFT_CLUSTER"""

import shlex
import sys
from functools import partial
from pathlib import Path

import numpy as np

import tap
from tiles import cases
from tiles.cases import INPUT, QUICK, assert_same

CLUSTER = str(Path(sys.argv[2]).resolve())

# Only this machine and its shared memory, on however few cores.
LOCAL = shlex.split(
    "mpirun --allow-run-as-root --oversubscribe --bind-to none --quiet --mca plm isolated --mca pml ob1 "
    "--mca btl self,vader --mca btl_vader_single_copy_mechanism none --mca mpi_yield_when_idle 1 "
    "--mca odls_base_sigkill_timeout 0"
)


def on_ranks(ranks: int, words: str) -> str:
    done = tap.execute([*LOCAL, "-n", str(ranks), CLUSTER, *shlex.split(words)])
    assert done.returncode == 0, done
    return done.stdout


def refuse(ranks: int, words: str, message: str) -> None:
    before = set(Path().iterdir())
    done = tap.execute([*LOCAL, "-n", str(ranks), CLUSTER, *shlex.split(words)])
    assert done.returncode == 1 and done.stderr.count(message) == 1, done
    assert set(Path().iterdir()) == before, "a file was left"


def test_ranks_exchange_only_their_halos() -> None:
    size, halo = cases.PICTURE.nbytes, cases.PICTURE[:2].nbytes
    for ranks in (1, 2, 3, 4):
        printed = assert_same(partial(on_ranks, ranks), cases.BLUR)
        assert printed.endswith(f"{size} bytes read, {2 * (ranks - 1) * halo} exchanged, {size} written\n"), printed


def test_owners_follow_a_flip_in_any_npy_file() -> None:
    assert " 0 exchanged" in assert_same(partial(on_ranks, 3), cases.MEASURED, "src=odd.npy")


def test_outputs_may_differ_and_read_themselves() -> None:
    printed = assert_same(partial(on_ranks, 3), cases.SEVERAL, "src=in.npy table=table.npy", outputs=4)
    assert printed.startswith("3 parts along dimension 0"), printed


def test_arrays_may_be_packed() -> None:
    cases.assert_same_when_packed(partial(on_ranks, 2))


def test_a_rank_may_have_no_part() -> None:
    assert assert_same(partial(on_ranks, 3), cases.ALIGNED, "src=in.npy --size 6x10").startswith("2 parts")


def test_all_ranks_give_up_together() -> None:
    Path("all.weft").write_text(INPUT + cases.EQUALIZE)
    Path("late.weft").write_text(INPUT + "out(x, y) = require(y < 40, src(x, y)); output out;")
    refuse(2, f"run all.weft src=in.npy {QUICK} -o a.npy", "needs the whole of input src")
    refuse(2, f"run late.weft src=in.npy {QUICK} -o a.npy", "on rank 1: late.weft:1:")
    refuse(2, "run absent.weft -o a.npy", "absent.weft")


def test_a_failed_write_on_any_rank_keeps_the_old_file() -> None:
    """The limit on file size, which stands in for a full disk, must leave room for MPI's own files."""
    np.save("large.npy", np.zeros((3000, 2000), np.uint16))
    Path("p.weft").write_text(INPUT + "out(x, y) = src(x, y) + 1; output out;")
    free = ["-n", "1", CLUSTER, *shlex.split(f"run p.weft src=large.npy {QUICK} -o large.npy")]
    limited = [*free[:2], "prlimit", "--fsize=8000000", *free[2:]]
    before = set(Path().iterdir())
    for ranks in ([*limited, ":", *free], [*free, ":", *limited]):
        done = tap.execute([*LOCAL, *ranks])
        assert done.returncode == 1 and "cannot write large.npy: File too large" in done.stderr, done
        assert not np.load("large.npy").any() and set(Path().iterdir()) == before


sys.exit(tap.run_tests(globals(), cases.write_files))
