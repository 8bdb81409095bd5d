from collections.abc import Callable, Sequence
from typing import Any, TypeAlias, TypedDict, final

import numpy as np
from numpy.typing import NDArray

_Floats: TypeAlias = NDArray[np.float64]
_Rows: TypeAlias = NDArray[np.intp]
_Matrix: TypeAlias = NDArray[np.floating[Any]]
_Lists: TypeAlias = tuple[_Floats, _Rows, _Rows]
_Reaches: TypeAlias = float | list[float]
_Weights: TypeAlias = tuple[_Floats, _Rows]
_Table: TypeAlias = tuple[_Floats, list[list[str] | None]]
_Folds: TypeAlias = list[tuple[_Rows, _Rows]] | None
_Trial: TypeAlias = tuple[int, int, int, list[float | None], float | None]

class _Plan(TypedDict):
    ks: list[int] | None
    metrics: list[str | list[float]]
    weights: list[str]
    score: str
    folds: _Folds

NO_CLASS: int
VERSION: str

@final
class Index:
    def __new__(
        cls, rows: _Matrix, metric: str | list[float], kinds: Sequence[str], jobs: int | None
    ) -> Index: ...
    @property
    def name(self) -> str: ...
    def values(self) -> _Floats: ...
    def nearest(
        self, queries: _Matrix | None, k: int, distances: bool, jobs: int | None
    ) -> tuple[_Floats, _Rows]: ...
    def lists(self, queries: _Matrix | None, reaches: _Reaches, jobs: int | None) -> _Lists: ...
    def predict(
        self,
        queries: _Matrix | None,
        predictor: Predictor,
        weights: _Weights | None,
        shares: bool,
        jobs: int | None,
    ) -> list[NDArray[Any]]: ...

@final
class Predictor:
    def __new__(
        cls,
        columns: Sequence[tuple[_Rows, list[int]] | _Floats],
        ties: str,
        class_weights: str | list[tuple[int, float]],
        quantile: float | None,
        tied_rows: str,
    ) -> Predictor: ...
    def with_search(self, reach: float, weights: str) -> Predictor: ...
    @property
    def reach(self) -> float: ...
    @property
    def fewest(self) -> int: ...
    @property
    def tied_rows(self) -> str: ...
    def predict(
        self, lists: _Lists, first: int, weights: _Weights | None, shares: bool, jobs: int | None
    ) -> list[NDArray[Any]]: ...

@final
class TableModel:
    def __new__(cls, bytes: bytes) -> TableModel: ...
    def settings(self) -> dict[str, Any]: ...
    def predict(self, queries: _Table, shares: bool, jobs: int | None) -> list[NDArray[Any]]: ...

def load(bytes: bytes) -> Index: ...
def pick_dense(
    matrix: _Floats, reaches: _Reaches, tied_rows: str, first: int, own: bool
) -> _Lists: ...
def pick_sparse(graph: _Lists, reaches: _Reaches, tied_rows: str, own: bool) -> _Lists: ...
def tune(
    rows: _Matrix, predictor: Predictor, plan: _Plan, jobs: int | None
) -> tuple[list[_Trial], int]: ...
def tune_table(
    rows: _Table,
    targets: tuple[_Rows, list[int]] | _Floats,
    weights: _Floats | None,
    splitting: tuple[int, int, _Rows | None] | _Folds,
    score: str,
    jobs: int | None,
) -> tuple[TableModel, float, list[float]]: ...
def search_part(
    sides: tuple[_Matrix, _Matrix],
    describe: Callable[[int, int], str],
    k: int,
    metric: str,
    jobs: int | None,
) -> tuple[NDArray[np.uintp], _Floats, _Floats]: ...
def padded_nearest(
    index: Index, queries: _Floats, k: int, radius: float, jobs: int | None
) -> tuple[_Floats, _Rows]: ...
def row_lists(
    index: Index, queries: _Floats, radii: float | _Floats, jobs: int | None
) -> list[list[int]]: ...
def counts(index: Index, queries: _Floats, radii: float | _Floats, jobs: int | None) -> _Rows: ...
def count_pairs(index: Index, queries: _Floats, radii: _Floats) -> list[int]: ...
def pair_array(index: Index, radius: float) -> _Rows: ...
def pair_set(index: Index, radius: float) -> set[tuple[int, int]]: ...
def needs_f64(rows: _Matrix, metric: str | list[float]) -> bool: ...
def index_names() -> list[str]: ...
def weight_names() -> list[str]: ...
