"""Times the package beside NumPy and the command: python python/benches/targets.py [COMMAND]."""

import subprocess
import sys
import timeit
from collections.abc import Callable
from functools import partial
from typing import Any

import nqueens
import numpy as np
from numpy.typing import NDArray


def measure_seconds(call: Callable[[], object], number: int = 1) -> float:
    return min(timeit.repeat(call, number=number, repeat=5)) / number


def count_by_distance(boards: NDArray[Any]) -> NDArray[Any]:
    """The fastest NumPy found for N = 8: bytes, with one contiguous array for each row."""
    rows = np.ascontiguousarray(boards.astype(np.int8).T)
    total = np.zeros(len(boards), np.uint8)
    for distance in range(1, len(rows)):
        difference = np.abs(rows[distance:] - rows[:-distance])
        total += ((difference == 0) | (difference == distance)).view(np.uint8).sum(axis=0, dtype=np.uint8)
    return total


def count_by_histogram(boards: NDArray[Any]) -> NDArray[Any]:
    """The fastest NumPy found for N = 1,000: `bincount` on batches that fit the cache."""
    n, totals = boards.shape[1], []
    rows = np.arange(n)
    offsets = [2 * n * np.arange(20)[:, None] + shift for shift in (0 * rows, rows, n - 1 - rows)]
    for batch in boards.reshape(-1, 20, n):
        counts = [np.bincount((batch + offset).ravel(), minlength=40 * n).reshape(20, -1) for offset in offsets]
        totals.append((sum(np.einsum("ij,ij->i", count, count) for count in counts) - 3 * n) // 2)
    return np.concatenate(totals)


def main() -> None:
    for shape, baseline in (((1_000_000, 8), count_by_distance), ((10_000, 1000), count_by_histogram)):
        for dtype in (np.int64, np.int16):
            boards = np.random.default_rng(0).integers(0, shape[1], shape).astype(dtype)
            assert np.array_equal(baseline(boards), nqueens.count_attacking_pairs(boards))
            numpy_s, own_s = (
                measure_seconds(partial(call, boards)) for call in (baseline, nqueens.count_attacking_pairs)
            )
            print(f"count_attacking_pairs {shape} {boards.dtype}: {own_s * 1e3:.1f} ms, {numpy_s / own_s:.1f}x NumPy")
    for board in (nqueens.solve(8).cols, [0, 4, 7, 5, 2, 6, 1, 1]):
        print(f"verify {type(board).__name__}: {measure_seconds(partial(nqueens.verify, board), 20_000) * 1e6:.1f} us")
    command = [sys.argv[1] if len(sys.argv) > 1 else "nqueens", "solve", "100M", "--start", "random"]
    command_s = measure_seconds(partial(subprocess.run, command, check=True, capture_output=True))
    own_s = measure_seconds(partial(nqueens.solve, 100_000_000, start="random"))
    print(f"solve 100M: {own_s:.2f} s, {own_s / command_s:.2f} of the command's time")


if __name__ == "__main__":
    main()
