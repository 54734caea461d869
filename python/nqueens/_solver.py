"""The solver, which holds the options of its jobs and its open device."""

import json
from collections.abc import Callable, Iterable, Iterator
from os import PathLike
from typing import Any, Literal, Protocol, TypeAlias, TypedDict

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._arrays import Integers, convert_blocked, convert_board, convert_integers, convert_puzzle
from ._files import FilePath, Notation, Puzzle
from ._results import Adapter, Attack, Check, Conflicts, Estimate, Progress, Solution, Verdict

Backend: TypeAlias = Literal["auto", "cpu", "gpu"]
Start: TypeAlias = Literal["paper", "random", "explicit"]


class ProgressBar(Protocol):
    """The part of a tqdm bar that a job uses."""

    total: Any
    n: Any

    def update(self, n: int, /) -> object: ...


ProgressTarget: TypeAlias = ProgressBar | Callable[[Progress], object]


class Options(TypedDict, total=False):
    """The keywords that every job takes. `Solver` describes them."""

    backend: Backend | None
    adapter: str | int | list[str | int] | None
    threads: int | None
    seed: int
    time_limit: float | None
    progress: ProgressTarget | None


def _create_callback(target: ProgressTarget) -> Callable[[str, int, int], object]:
    if callable(target):
        return lambda phase, done, total: target(Progress(phase, done, total))
    if not hasattr(target, "update"):
        raise ValueError(f"progress must be a function or a tqdm bar, but is {target!r}")

    def update_bar(_phase: str, done: int, total: int) -> None:
        target.total = total
        target.update(done - target.n)

    return update_bar


def _create_solution(result: tuple[NDArray[np.uint32], str]) -> Solution:
    return Solution(result[0], json.loads(result[1]))


class Solver:
    """Runs jobs, and keeps its threads and its device open between them.

    A job releases the GIL, and Ctrl-C ends it with `KeyboardInterrupt`.

    Args:
        backend: Where jobs run. The default is `"auto"`, or `"gpu"` with an `adapter`.
        adapter: Part of an adapter's name, or its index in `list_adapters()`. A count takes a list of them,
            and by default uses every hardware GPU beside the CPU.
        threads: The maximum number of host threads. The default is all cores.
        seed: The same job and seed give the same board on every backend.
        time_limit: Seconds after which a job raises `TimeoutError`.
        progress: A tqdm bar, or a function of a `Progress`. It is called on the calling thread up
            to 20 times a second, and an exception in it ends the job.
    """

    def __init__(
        self,
        *,
        backend: Backend | None = None,
        adapter: str | int | list[str | int] | None = None,
        threads: int | None = None,
        seed: int = 0,
        time_limit: float | None = None,
        progress: ProgressTarget | None = None,
    ) -> None:
        queries = adapter if isinstance(adapter, list) else [] if adapter is None else [adapter]
        self._options = (backend, [str(query) for query in queries], threads, seed, time_limit)
        self._progress = progress
        self._native = self._create_native()

    def _create_native(self) -> _native.Solver:
        callback = None if self._progress is None else _create_callback(self._progress)
        return _native.Solver(*self._options, callback)

    def _get_native(self) -> _native.Solver:
        if self._native.is_inherited():
            self._native = self._create_native()
        return self._native

    def __getstate__(self) -> tuple[Any, Any]:
        return self._options, self._progress

    def __setstate__(self, state: tuple[Any, Any]) -> None:
        self._options, self._progress = state
        self._native = self._create_native()

    def solve(self, n: int, *, start: Start = "paper", p: int | None = None) -> Solution:
        """See `nqueens.solve`."""
        return _create_solution(self._get_native().solve(n, start, p))

    def repair(self, board: ArrayLike) -> Solution:
        """See `nqueens.repair`."""
        return _create_solution(self._get_native().repair(convert_board(board)))

    def complete(self, board: ArrayLike, *, blocked: ArrayLike | None = None) -> Solution:
        """See `nqueens.complete`."""
        given = convert_puzzle(board)
        return _create_solution(self._get_native().complete(given, convert_blocked(blocked, len(given))))

    def keep(self, board: ArrayLike, count: int) -> Integers:
        """See `nqueens.keep`."""
        return self._get_native().keep(convert_board(board), count)

    def verify(
        self, board: ArrayLike, *, puzzle: ArrayLike | Puzzle | None = None, blocked: ArrayLike | None = None
    ) -> Conflicts:
        """See `nqueens.verify`."""
        native, array, violation = self._get_native(), convert_board(board), None
        empty_rows, pairs, attacked_queens, attack = native.verify(array)
        if isinstance(puzzle, Puzzle):
            violation = native.find_violation(array, puzzle.board, convert_blocked(puzzle.blocked, len(puzzle.board)))
            puzzle = None
        if violation is None and (puzzle is not None or blocked is not None):
            given = array if puzzle is None else convert_puzzle(puzzle)
            violation = native.find_violation(array, given, convert_blocked(blocked, len(given)))
        first_attack = attack and Attack(attack[:2], attack[2])
        is_solution = empty_rows == pairs == 0 and violation is None
        return Conflicts(is_solution, pairs, attacked_queens, empty_rows, first_attack, violation)

    def verify_files(
        self,
        paths: FilePath | Iterable[FilePath],
        *,
        field: str | None = None,
        puzzles: FilePath | None = None,
        puzzle_field: str | None = None,
        n: int | None = None,
        base: int | None = None,
        notation: Notation | None = None,
    ) -> list[Verdict]:
        """See `nqueens.verify_files`."""
        if puzzles is not None and puzzle_field is not None:
            raise ValueError("give puzzles or puzzle_field, and not both")
        path_list = [paths] if isinstance(paths, str | PathLike) else list(paths)
        reports = self._get_native().verify_files(path_list, (n, base, notation, field), puzzles, puzzle_field)
        keys = ("file", "board", "line", "status", "n", "attacking_pairs", "message")
        return [Verdict(*map(report.get, keys)) for report in json.loads(reports)]

    def count_attacking_pairs(self, boards: ArrayLike) -> NDArray[np.uint64]:
        """See `nqueens.count_attacking_pairs`."""
        array = convert_integers("boards", boards, 2)
        return self._get_native().count_attacking_pairs(array, array.shape[1])

    def count_solutions(
        self, n_or_board: ArrayLike, *, unique: bool = False, limit: int | None = None, blocked: ArrayLike | None = None
    ) -> int:
        """See `nqueens.count_solutions`."""
        if isinstance(n_or_board, int) and blocked is None and limit is None:
            return self._get_native().count(n_or_board, unique)
        given = convert_puzzle(n_or_board)
        return self._get_native().count_completions(given, convert_blocked(blocked, len(given)), unique, limit)

    def list_solutions(
        self, n_or_board: ArrayLike, *, unique: bool = False, limit: int | None = None, blocked: ArrayLike | None = None
    ) -> Iterator[NDArray[np.uint32]]:
        """See `nqueens.list_solutions`."""
        given = convert_puzzle(n_or_board)
        return self._get_native().list_completions(given, convert_blocked(blocked, len(given)), unique, limit)

    def sample(self, n: int, *, boards: int = 1, sweeps: int | None = None) -> NDArray[np.uint32]:
        """See `nqueens.sample`."""
        return self._get_native().sample(n, boards, sweeps).reshape(boards, n)

    def estimate_solutions(self, n: int, *, precision: float | None = None) -> Estimate:
        """See `nqueens.estimate_solutions`."""
        return Estimate(**json.loads(self._get_native().estimate_solutions(n, precision)))

    def selftest(self) -> list[Check]:
        """See `nqueens.selftest`."""
        return [Check(**fields) for fields in json.loads(self._get_native().run_selftest())]


def list_adapters() -> list[Adapter]:
    """Lists the GPUs and software adapters, the preferred one first."""
    return [Adapter(**fields) for fields in json.loads(_native.list_adapters())]
