"""Solves, completes, verifies and counts N-Queens boards, on a GPU or the CPU.

A board is an array with the 0-based column of each row, and -1 or None for an empty row.

>>> import nqueens
>>> solution = nqueens.solve(1_000_000, start="random", seed=7)
>>> nqueens.verify(solution.cols).is_solution
True
"""

from importlib.metadata import version as _get_version

from ._files import Puzzle, parse_boards, read_boards, read_puzzle, read_puzzles, write_board
from ._functions import (
    complete,
    count_attacking_pairs,
    count_solutions,
    estimate_solutions,
    keep,
    list_solutions,
    repair,
    sample,
    selftest,
    solve,
    verify,
    verify_files,
)
from ._native import Impossible
from ._results import Adapter, Attack, Check, Conflicts, Estimate, Progress, Solution, Verdict
from ._solver import Options, Solver, list_adapters

__version__ = _get_version("nqueens-gpu")

__all__ = [
    "Adapter",
    "Attack",
    "Check",
    "Conflicts",
    "Estimate",
    "Impossible",
    "Options",
    "Progress",
    "Puzzle",
    "Solution",
    "Solver",
    "Verdict",
    "complete",
    "count_attacking_pairs",
    "count_solutions",
    "estimate_solutions",
    "keep",
    "list_adapters",
    "list_solutions",
    "parse_boards",
    "read_boards",
    "read_puzzle",
    "read_puzzles",
    "repair",
    "sample",
    "selftest",
    "solve",
    "verify",
    "verify_files",
    "write_board",
]
