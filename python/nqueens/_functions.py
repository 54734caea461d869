"""Each job as a function. Its keyword options are those of `Solver`."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._arrays import Integers
from ._files import FilePath, Notation, Puzzle
from ._results import Check, Conflicts, Estimate, Solution, Verdict
from ._solver import Options, Solver, Start

if TYPE_CHECKING:
    from typing_extensions import Unpack

_DEFAULT_SOLVER = Solver()


def _get_solver(function: Callable[..., object], options: Options) -> Solver:
    for keyword in options:
        if keyword not in Options.__annotations__:
            raise TypeError(f"{function.__name__}() got an unexpected keyword argument {keyword!r}")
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
    return _get_solver(solve, options).solve(n, start=start, p=p)


def repair(board: ArrayLike, **options: Unpack[Options]) -> Solution:
    """Turns a board into a solution. If few queens conflict, it moves as few as possible.

    Raises:
        ValueError: For a partial board without a conflict, which is a puzzle for `complete`.
    """
    return _get_solver(repair, options).repair(board)


def complete(board: ArrayLike, *, blocked: ArrayLike | None = None, **options: Unpack[Options]) -> Solution:
    """Fills the empty rows of a board, and leaves its queens where they are.

    Args:
        board: The given queens, or the size of an empty board.
        blocked: Squares to avoid, as (row, col) pairs or as a Boolean mask.

    Raises:
        Impossible: With the proof that no completion exists.
        TimeoutError: After `time_limit`. A hard board can take exponential time.
    """
    return _get_solver(complete, options).complete(board, blocked=blocked)


def keep(board: ArrayLike, count: int, **options: Unpack[Options]) -> Integers:
    """Keeps `count` rows, chosen by the seed, and sets the others to -1. A solution gives a solvable puzzle."""
    return _get_solver(keep, options).keep(board, count)


def verify(
    board: ArrayLike,
    *,
    puzzle: ArrayLike | Puzzle | None = None,
    blocked: ArrayLike | None = None,
    **options: Unpack[Options],
) -> Conflicts:
    """Counts the conflicts of a full or partial board exactly.

    A solution must also keep the queens of `puzzle`, and avoid its squares and those of `blocked`.
    """
    return _get_solver(verify, options).verify(board, puzzle=puzzle, blocked=blocked)


def verify_files(
    paths: FilePath | Iterable[FilePath],
    *,
    field: str | None = None,
    puzzles: FilePath | None = None,
    puzzle_field: str | None = None,
    n: int | None = None,
    base: int | None = None,
    notation: Notation | None = None,
    **options: Unpack[Options],
) -> list[Verdict]:
    """Gives every record of one file or several a verdict, as `nqueens verify --each` does.

    Args:
        paths: The files. Among several, one that cannot be read is a malformed record.
        field: The JSON key or CSV column that holds each board, as data or as text.
        puzzles: A file with the puzzle that every record must solve, or with one for each record.
        puzzle_field: The key or column that holds each record's puzzle.
        n: The size, the `base` and the `notation`, where the files leave them open.
    """
    return _get_solver(verify_files, options).verify_files(
        paths, field=field, puzzles=puzzles, puzzle_field=puzzle_field, n=n, base=base, notation=notation
    )


def count_attacking_pairs(boards: ArrayLike, **options: Unpack[Options]) -> NDArray[np.uint64]:
    """Counts the attacking pairs of each row of a K by N array, on the CPU."""
    return _get_solver(count_attacking_pairs, options).count_attacking_pairs(boards)


def count_solutions(
    n_or_board: ArrayLike,
    *,
    unique: bool = False,
    limit: int | None = None,
    blocked: ArrayLike | None = None,
    **options: Unpack[Options],
) -> int:
    """Counts the solutions for a size up to 32, or the completions of a board.

    With `unique`, solutions that are rotations or reflections of each other count once. With `limit`, it
    lists up to that many, on one thread: a limit of 2 tells whether a puzzle has exactly one solution.
    """
    return _get_solver(count_solutions, options).count_solutions(
        n_or_board, unique=unique, limit=limit, blocked=blocked
    )


def list_solutions(
    n_or_board: ArrayLike,
    *,
    unique: bool = False,
    limit: int | None = None,
    blocked: ArrayLike | None = None,
    **options: Unpack[Options],
) -> Iterator[NDArray[np.uint32]]:
    """Yields up to `limit` solutions or completions in lexicographic order, in constant memory."""
    return _get_solver(list_solutions, options).list_solutions(n_or_board, unique=unique, limit=limit, blocked=blocked)


def sample(n: int, *, boards: int = 1, sweeps: int | None = None, **options: Unpack[Options]) -> NDArray[np.uint32]:
    """Draws independent, uniformly random solutions, as an array of `boards` by `n`.

    Each comes from a Markov chain, whose length `sweeps` overrides.
    """
    return _get_solver(sample, options).sample(n, boards=boards, sweeps=sweeps)


def estimate_solutions(n: int, *, precision: float | None = None, **options: Unpack[Options]) -> Estimate:
    """Estimates the number of solutions, until the standard error of its logarithm is within `precision`."""
    return _get_solver(estimate_solutions, options).estimate_solutions(n, precision=precision)


def selftest(**options: Unpack[Options]) -> list[Check]:
    """Runs every kernel against the CPU, on `adapter` or else on every adapter.

    `all(selftest())` is true if every result is the same.

    Raises:
        RuntimeError: If there is no adapter.
    """
    return _get_solver(selftest, options).selftest()
