"""Reading and writing boards."""

from __future__ import annotations

import warnings
from os import PathLike
from pathlib import Path
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._arrays import Integers, convert_board

Notation: TypeAlias = Literal["list", "pairs", "grid", "fen"]
FilePath: TypeAlias = str | PathLike[str]


class Puzzle(NamedTuple):
    """The arguments of `complete`."""

    board: Integers
    blocked: Integers
    """The (row, col) of each blocked square, and of each square on an excluded diagonal."""


def _emit_warnings(readings: list[_native._Reading]) -> None:
    for message in dict.fromkeys(message for reading in readings for message in reading[4]):
        warnings.warn(message, stacklevel=4)


def _get_boards(readings: list[_native._Reading]) -> list[Integers]:
    if any(squares or diagonals or anti_diagonals for _, squares, diagonals, anti_diagonals, _ in readings):
        raise ValueError("the file has blocked squares or excluded diagonals; use read_puzzle")
    _emit_warnings(readings)
    return [reading[0] for reading in readings]


def read_boards(
    path: FilePath,
    *,
    n: int | None = None,
    base: int | None = None,
    notation: Notation | None = None,
    field: str | None = None,
) -> list[Integers]:
    """Reads every board of a file, in any notation that the command reads.

    A full board is a `uint32` array, and a partial one is signed. `n`, `base` and `notation` are
    needed only where the file is ambiguous, and a `ValueError` then names the one to set. `field`
    is the JSON key or CSV column that holds each board.
    """
    return _get_boards(_native.read_boards(path, (n, base, notation, field), False))


def parse_boards(
    text: str | bytes,
    *,
    n: int | None = None,
    base: int | None = None,
    notation: Notation | None = None,
    field: str | None = None,
) -> list[Integers]:
    """As `read_boards`, for text in memory."""
    data = text.encode() if isinstance(text, str) else text
    return _get_boards(_native.parse_boards(data, (n, base, notation, field)))


def _create_puzzles(readings: list[_native._Reading]) -> list[Puzzle]:
    _emit_warnings(readings)
    puzzles = []
    for board, squares, diagonals, anti_diagonals, _ in readings:
        rows = np.arange(len(board))
        lines = [rows - difference for difference in diagonals] + [total - rows for total in anti_diagonals]
        line_squares = [np.column_stack([rows, cols])[(cols >= 0) & (cols < len(board))] for cols in lines]
        blocked = np.concatenate([np.array(squares, dtype=np.int64).reshape(-1, 2), *line_squares])
        puzzles.append(Puzzle(board, blocked))
    return puzzles


def read_puzzles(
    path: FilePath,
    *,
    n: int | None = None,
    base: int | None = None,
    notation: Notation | None = None,
    field: str | None = None,
) -> list[Puzzle]:
    """Reads every board of a file with its own forbidden squares."""
    return _create_puzzles(_native.read_boards(path, (n, base, notation, field), True))


def read_puzzle(
    path: FilePath, *, n: int | None = None, base: int | None = None, notation: Notation | None = None
) -> Puzzle:
    """Reads one board with its forbidden squares, such as an Essence file of CSPLib."""
    puzzles = _create_puzzles(_native.read_boards(path, (n, base, notation, None), True))
    if len(puzzles) > 1:
        raise ValueError(f"the file holds {len(puzzles)} boards; use read_puzzles")
    return puzzles[0]


def write_board(path: FilePath, board: ArrayLike, *, format: str | None = None, base: int = 0) -> None:
    """Saves a board or its picture. A failure leaves any old file as it was.

    Args:
        path: The file. Its extension gives the format.
        board: The board.
        format: One of txt, json, csv, grid, fen, npy, png and svg, whatever the extension.
        base: The number of the first row and column in the file, 0 or 1.
    """
    _native.write_board(path, convert_board(board), format or Path(path).suffix[1:] or "txt", base)
