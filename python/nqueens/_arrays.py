"""Converts arguments to the contiguous integer arrays that the native module takes."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Integers: TypeAlias = NDArray[np.integer[Any]]

MAX_N = 2**32 - 1


def convert_integers(name: str, value: ArrayLike, dimension_count: int) -> Integers:
    """Returns `value` itself if it is contiguous, aligned and in native byte order."""
    if type(value) is not np.ndarray and np.ma.is_masked(value):
        raise ValueError(f"{name} has masked values; fill empty rows with -1")
    array = np.asarray(value)
    if array.dtype == np.object_:
        array = np.asarray([-1 if col is None else col for col in array.flat]).reshape(array.shape)
    if array.ndim != dimension_count:
        raise ValueError(f"{name} must be {dimension_count}-dimensional, but has shape {array.shape}")
    if array.dtype.kind not in "iu":
        if array.size > 0:
            raise ValueError(
                f"{name} must hold integers, with -1 or None for an empty row, but has dtype {array.dtype}"
            )
        return array.astype(np.int64)
    flags = array.flags
    if flags.c_contiguous and flags.aligned and array.dtype.isnative:
        return array
    return np.array(array, dtype=array.dtype.newbyteorder("="), order="C")


def convert_board(board: ArrayLike) -> Integers:
    return convert_integers("board", board, 1)


def convert_puzzle(n_or_board: ArrayLike) -> Integers:
    """A size stands for an empty board."""
    if not isinstance(n_or_board, int | np.integer):
        return convert_board(n_or_board)
    if not 1 <= n_or_board <= MAX_N:
        raise ValueError(f"n must be between 1 and {MAX_N}, but is {n_or_board}")
    return np.full(n_or_board, -1, dtype=np.int8)


def convert_blocked(blocked: ArrayLike | None, n: int) -> NDArray[np.uint32] | None:
    """Accepts (row, col) pairs, a Boolean mask of the whole board, or the result of `np.nonzero`."""
    if blocked is None:
        return None
    if np.ma.is_masked(blocked):
        raise ValueError("blocked has masked values; pass np.ma.getmaskarray(blocked) or blocked.filled(...)")
    array = np.asarray(list(blocked) if isinstance(blocked, set | frozenset) else blocked)
    if isinstance(blocked, tuple) and len(blocked) == 2 and all(isinstance(axis, np.ndarray) for axis in blocked):
        if array.shape == (2, 2) and array[0, 1] != array[1, 0]:
            raise ValueError(
                "blocked could be two squares, or their rows and columns; pass the mask or a list of pairs"
            )
        array = array.T
    if array.dtype == np.bool_ and array.shape == (n, n):
        array = np.argwhere(array)
    if array.size == 0:
        return None
    if array.dtype.kind not in "iu" or array.shape[1:] != (2,):
        raise ValueError(
            f"blocked must be (row, col) pairs or a {n} by {n} Boolean mask, "
            f"but has shape {array.shape} and dtype {array.dtype}"
        )
    if array.min() < 0 or array.max() >= n:
        raise ValueError(f"blocked has a square that is off a board of {n}")
    return array.astype(np.uint32)
