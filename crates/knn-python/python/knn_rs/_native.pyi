from collections.abc import Callable, Sequence
from typing import Any, TypeAlias, TypedDict, final

import numpy as np
from numpy.typing import NDArray

_Floats: TypeAlias = NDArray[np.float64]
_Rows: TypeAlias = NDArray[np.intp]
_Matrix: TypeAlias = NDArray[np.floating[Any]]
_Lists: TypeAlias = tuple[_Floats, _Rows, _Rows]
_Trial: TypeAlias = tuple[int, int, int, list[float | None], float | None]

class _Plan(TypedDict):
    ks: list[int] | None
    metrics: list[str | list[float]]
    weights: list[str]
    score: str
    folds: list[tuple[_Rows, _Rows]] | None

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
    def lists(self, queries: _Matrix | None, reach: float, jobs: int | None) -> _Lists: ...
    def predict(
        self, queries: _Matrix | None, voter: Voter, shares: bool, jobs: int | None
    ) -> list[_Floats]: ...

@final
class Voter:
    def __new__(
        cls,
        columns: Sequence[tuple[_Rows, list[float]] | _Floats],
        ties: str,
        class_weights: str | list[tuple[float, float]],
        quantile: float | None,
    ) -> Voter: ...
    def reaching(self, reach: float, weights: str) -> Voter: ...
    def needs(self, own: bool) -> float: ...
    def predict(
        self, lists: _Lists, weighted: bool, shares: bool, jobs: int | None
    ) -> list[_Floats]: ...

def load(bytes: bytes) -> Index: ...
def pick_dense(matrix: _Floats, reach: float, first: int, own: bool) -> _Lists: ...
def pick_sparse(graph: _Lists, reach: float, own: bool) -> _Lists: ...
def tune(
    rows: _Matrix, voter: Voter, plan: _Plan, jobs: int | None
) -> tuple[list[_Trial], int]: ...
def search_part(
    sides: tuple[_Matrix, _Matrix],
    describe: Callable[[int, int], str],
    k: int,
    metric: str,
    jobs: int | None,
) -> tuple[NDArray[np.uint32], _Floats, _Floats]: ...
def index_names() -> list[str]: ...
def weight_names() -> list[str]: ...
