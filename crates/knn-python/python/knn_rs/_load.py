"""Opens any saved file. Opening an index needs only NumPy."""

import os
from typing import Any

from . import _native
from ._docs import documented
from ._dynamic import DynamicIndex
from ._index import Index


@documented
def load(path: str | os.PathLike[str], n_jobs: int | None = None) -> Any:
    """Opens a file that the `knn` command, the Rust crates or this package saved.

    Parameters
    ----------
    path : str or path-like
        The file to open. It is no pickle, and runs no code.
    $n_jobs

    Returns
    -------
    saved : Model, Index, Lookup or DynamicIndex
        Whichever the file holds. `knn index` saves a `Lookup` if it is given `--keep`, `--by`,
        `--scale` or `--text`, and otherwise an `Index`, whose file is mapped as by `Index.open`.
    """
    match _native.saved_kind(os.fspath(path)):
        case "index":
            return Index.open(path, n_jobs)
        case "dynamic":
            return DynamicIndex.load(path, n_jobs)
        case "lookup":
            from ._join import Lookup

            return Lookup(path, n_jobs)
        case "model":
            from ._model import Model

            return Model(path, n_jobs)
