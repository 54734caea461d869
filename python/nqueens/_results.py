"""What the jobs return."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _native


@dataclass(frozen=True, eq=False, repr=False)
class Solution:
    """A solution that passed the final check. Each key of `report` is also an attribute.

    It can be passed wherever a board is expected.
    """

    cols: NDArray[np.uint32]
    """The column of each row. This is the solver's own buffer, and no copy."""
    report: dict[str, Any]
    """The command's JSON report, with `n`, `backend`, `elapsed_s` and `candidates`."""

    def __getattr__(self, name: str) -> Any:
        try:
            return self.__dict__["report"][name]
        except KeyError:
            raise AttributeError(f"this Solution has no attribute {name!r}") from None

    def __dir__(self) -> list[str]:
        return ["cols", "report", *self.report]

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.cols, dtype=dtype) if copy else np.asarray(self.cols, dtype=dtype)

    def __repr__(self) -> str:
        return f"Solution(n={self.n}, cols={self.cols}, backend={self.backend!r})"

    def _repr_svg_(self) -> str:
        return _native.draw_board(self.cols, "svg").decode()


class Attack(NamedTuple):
    """Two queens that attack each other."""

    rows: tuple[int, int]
    line: str
    """`"col"`, `"diag"` or `"anti"`."""


@dataclass(slots=True)
class Conflicts:
    """The exact conflicts of a board. It is true if the board is a solution."""

    is_solution: bool
    attacking_pairs: int
    """Pairs of queens on one line, whether or not others stand between them."""
    attacked_queens: int
    empty_rows: int
    first_attack: Attack | None
    violation: str | None = None
    """How the board breaks its puzzle."""

    def __bool__(self) -> bool:
        return self.is_solution


@dataclass(frozen=True, slots=True)
class Verdict:
    """The result for one record of a file. It is true if the record is a solution."""

    file: str
    number: int
    """The number of the record in its file, from 1."""
    line: int | None
    status: str
    """`"valid"`, `"invalid"` or `"malformed"`."""
    n: int | None
    attacking_pairs: int | None
    message: str | None
    """Why the record is malformed, or how it breaks its puzzle."""

    def __bool__(self) -> bool:
        return self.status == "valid"


@dataclass(frozen=True)
class Estimate:
    """A Monte Carlo estimate of the number of solutions."""

    log_solutions: float
    """The natural logarithm."""
    log_solutions_standard_error: float
    chains: int
    timed_out: bool
    """Whether the time limit expired before the precision was reached."""


class Progress(NamedTuple):
    """The progress of the current phase of a job."""

    phase: str
    done: int
    total: int


@dataclass(frozen=True)
class Adapter:
    """A GPU, or a driver that imitates one."""

    index: int
    name: str
    kind: str
    """`"discrete"`, `"integrated"`, `"other"` or `"software"`."""
    api: str
    driver: str
    max_buffer_bytes: int
    max_binding_bytes: int


@dataclass(frozen=True)
class Check:
    """One check of `selftest` on one adapter. It is true if it passed."""

    adapter: str
    name: str
    passed: bool
    elapsed_s: float
    message: str | None = None
    """The first job that failed, and how."""

    def __bool__(self) -> bool:
        return self.passed
