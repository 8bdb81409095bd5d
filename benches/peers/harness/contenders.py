"""Every library's command, at its best settings."""

import sys
from pathlib import Path

from numpy._core._multiarray_umath import __cpu_features__ as cpu

from .data import Shape
from .plan import Contender

ROOT = Path(__file__).resolve().parent.parent
# Our indexes ask for huge pages themselves. This has glibc ask for them on the peers' behalf.
HUGE_PAGES = ("GLIBC_TUNABLES", "glibc.malloc.hugetlb=1")


def ours(index: str, *, threads: int | None = None, control: Shape | None = None) -> Contender:
    name = index + f", threads={threads}" * bool(threads)
    name += f" on {control.kind}" if control else ""
    command = str(ROOT / "target/release/ours-worker"), index
    return Contender(name, command, (), threads, control, peer=False)


def python(name: str) -> Contender:
    """A class of workers/python_peers.py."""
    environment = [HUGE_PAGES]
    # OpenBLAS takes a processor that it does not know for a very old one.
    if cpu.get("AVX2"):
        widest = "SkylakeX" if cpu["AVX512_SKX"] else "Haswell"
        environment.append(("OPENBLAS_CORETYPE", widest))
    command = sys.executable, str(ROOT / "workers/python_peers.py"), name
    return Contender(name, command, tuple(environment))


KD_TREES = (
    *(
        Contender(
            f"kiddo {layout}", (str(ROOT / "target/peer/kiddo-worker"), layout), (HUGE_PAGES,)
        )
        for layout in ("eytzinger", "unrolled", "cyclic")
    ),
    Contender("nanoflann", (str(ROOT / ".peers/nanoflann-worker"),), (HUGE_PAGES,)),
    python("pykdtree"),
    python("SciPy"),
    python("SciPy unbalanced"),
)

BALL_TREES = (
    *(python(f"scikit-learn ball tree {leaf}") for leaf in (15, 40)),
    *(
        Contender(f"linfa-nn {leaf}", (str(ROOT / "target/peer/linfa-worker"), leaf), (HUGE_PAGES,))
        for leaf in ("16", "48")
    ),
)

COVER_TREES = (
    Contender("smartcore", (str(ROOT / "target/peer/smartcore-cover-tree"),), (HUGE_PAGES,)),
)
