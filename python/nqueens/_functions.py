"""Each job as a function. Its keyword options are those of `Solver`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._results import Check, Conflicts, Solution
from ._solver import Options, Solver, Start

if TYPE_CHECKING:
    from typing_extensions import Unpack

_DEFAULT_SOLVER = Solver()


def _get_solver(options: Options) -> Solver:
    return Solver(**options) if options else _DEFAULT_SOLVER


def solve(n: int, *, start: Start = "paper", p: int | None = None, **options: Unpack[Options]) -> Solution:
    """Finds one solution for `n` queens.

    Args:
        n: The size of the board, up to 2**32 - 1.
        start: The initial board. `"random"` gives an irregular solution.
        p: The parameter of the paper's start, from 1 to `n`.

    Raises:
        Impossible: If `n` is 2 or 3.
    """
    return _get_solver(options).solve(n, start=start, p=p)


def repair(board: ArrayLike, **options: Unpack[Options]) -> Solution:
    """Turns a full board into a solution. If few queens conflict, it moves as few as possible."""
    return _get_solver(options).repair(board)


def complete(board: ArrayLike, *, blocked: ArrayLike | None = None, **options: Unpack[Options]) -> Solution:
    """Fills the empty rows of a board, and leaves its queens where they are.

    Args:
        board: The given queens, or the size of an empty board.
        blocked: Squares to avoid, as (row, col) pairs or as a Boolean mask.

    Raises:
        Impossible: With the proof that no completion exists.
        TimeoutError: After `time_limit`. A hard board can take exponential time.
    """
    return _get_solver(options).complete(board, blocked=blocked)


def verify(board: ArrayLike, **options: Unpack[Options]) -> Conflicts:
    """Counts the conflicts of a full or partial board exactly."""
    return _get_solver(options).verify(board)


def count_attacking_pairs(boards: ArrayLike, **options: Unpack[Options]) -> NDArray[np.uint64]:
    """Counts the attacking pairs of each row of a K by N array, on the CPU."""
    return _get_solver(options).count_attacking_pairs(boards)


def count_solutions(
    n_or_board: ArrayLike, *, unique: bool = False, blocked: ArrayLike | None = None, **options: Unpack[Options]
) -> int:
    """Counts the solutions for a size up to 28, or the completions of a board.

    With `unique`, solutions that are rotations or reflections of each other count once.
    """
    return _get_solver(options).count_solutions(n_or_board, unique=unique, blocked=blocked)


def list_solutions(
    n_or_board: ArrayLike,
    *,
    unique: bool = False,
    limit: int | None = None,
    blocked: ArrayLike | None = None,
    **options: Unpack[Options],
) -> Iterator[NDArray[np.uint32]]:
    """Yields up to `limit` solutions or completions in lexicographic order, in constant memory."""
    return _get_solver(options).list_solutions(n_or_board, unique=unique, limit=limit, blocked=blocked)


def selftest(**options: Unpack[Options]) -> list[Check]:
    """Runs every kernel against the CPU, on `adapter` or else on every adapter.

    `all(selftest())` is true if every result is the same.

    Raises:
        RuntimeError: If there is no adapter.
    """
    return _get_solver(options).selftest()
