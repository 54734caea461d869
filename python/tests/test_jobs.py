"""The jobs against oracles in plain Python."""

import itertools
import pickle
import re
from pathlib import Path

import nqueens
import numpy as np
import pytest


def count_pairs(cols):
    queens = [(row, int(col)) for row, col in enumerate(cols) if col >= 0]
    return sum(a[1] == b[1] or abs(a[1] - b[1]) == b[0] - a[0] for a, b in itertools.combinations(queens, 2))


def test_solution_is_valid_uncopied_and_picklable():
    solution = nqueens.solve(300, start="random", seed=5)
    assert count_pairs(solution.cols) == 0
    assert solution.cols.dtype == np.uint32 and not solution.cols.flags.owndata
    assert (solution.n, solution.status, solution.seed, solution.backend) == (300, "solved", 5, "cpu")
    assert np.array_equal(pickle.loads(pickle.dumps(solution)).cols, solution.cols)
    assert not np.array_equal(nqueens.solve(300, start="random").cols, solution.cols)
    assert nqueens.verify(solution)
    assert solution._repr_svg_().startswith("<svg")


def test_backends_give_the_same_board():
    assert nqueens.list_adapters(), "this test needs an adapter"
    cpu, gpu = (nqueens.Solver(backend=name).solve(5000, start="random") for name in ("cpu", "gpu"))
    assert gpu.backend == "gpu" and np.array_equal(cpu.cols, gpu.cols)


@pytest.mark.parametrize("dtype", ["i1", "u1", "i2", "u2", ">i4", "u4", "i8", "u8"])
@pytest.mark.parametrize("n", [1, 2, 8, 13, 32, 33, 100])
def test_attacking_pairs_match_the_oracle(dtype, n):
    low = 0 if "u" in dtype else -1
    boards = np.random.default_rng(n).integers(low, n, (20, 2 * n)).astype(dtype)[:, ::-2]
    expected = [count_pairs(board) for board in boards]
    counts = nqueens.count_attacking_pairs(boards)
    assert counts.dtype == np.uint64 and counts.tolist() == expected
    assert [nqueens.verify(board).attacking_pairs for board in boards] == expected


def test_conflicts_have_every_field():
    conflicts = nqueens.verify([0, -1, 2, 0])
    assert conflicts == nqueens.Conflicts(False, 2, 3, 1, nqueens.Attack((0, 2), "diag"))
    assert not conflicts


def test_enumeration_matches_brute_force():
    solutions = [list(cols) for cols in itertools.permutations(range(7)) if count_pairs(cols) == 0]
    assert [cols.tolist() for cols in nqueens.list_solutions(7)] == solutions
    assert len(list(nqueens.list_solutions(7, limit=3))) == 3
    assert (nqueens.count_solutions(7), nqueens.count_solutions(np.int8(7), unique=True)) == (40, 6)
    avoiding = [cols for cols in solutions if cols[0] == 1 and cols[1] not in (3, 4)]
    mask = np.zeros((7, 7), dtype=bool)
    mask[1, 3:5] = True
    given = [1] + [-1] * 6
    for blocked in (mask, {(1, 3), (1, 4)}):
        assert nqueens.count_solutions(given, blocked=blocked) == len(avoiding)
        assert nqueens.complete(given, blocked=blocked).cols.tolist() in avoiding


def test_repair_undoes_one_move():
    assert nqueens.repair([1, 3, 5, 0, 2, 2]).moved == 1


def test_verdicts_are_exceptions():
    with pytest.raises(nqueens.Impossible, match="row 2 has no safe square"):
        nqueens.complete([0, 2, -1, -1])
    with pytest.raises(TimeoutError):
        nqueens.count_solutions(24, time_limit=0.05, backend="cpu")


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: nqueens.solve(-1), "n cannot be -1"),
        (lambda: nqueens.solve(8.5), "n cannot be 8.5"),
        (lambda: nqueens.solve(8, start="best"), "paper, random, explicit"),
        (lambda: nqueens.solve(8, start="random", p=2), "p needs"),
        (lambda: nqueens.solve(8, time_limit=-1), "time_limit"),
        (lambda: nqueens.solve(8, threads=0), "thread count"),
        (lambda: nqueens.verify([]), "between 1 and"),
        (lambda: nqueens.verify([0.5, 1]), "float64"),
        (lambda: nqueens.verify([[0]]), "shape"),
        (lambda: nqueens.verify([0, 2]), "column 2 in row 1"),
        (lambda: nqueens.verify([0, -2]), "column -2 in row 1"),
        (lambda: nqueens.verify(np.array([0, 2**32 - 1])), "row 1"),
        (lambda: nqueens.count_attacking_pairs([[0, 1], [1, 256]]), "board 1"),
        (lambda: nqueens.complete(4, blocked=[(0, 4)]), "off a board of 4"),
        (lambda: nqueens.parse_boards("_ 1 _ _"), "`base`"),
    ],
)
def test_bad_input_names_its_cause(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()


@pytest.mark.parametrize("extension", ["txt", "json", "csv", "grid", "fen", "npy"])
@pytest.mark.parametrize("base", [0, 1])
def test_files_read_back(tmp_path, extension, base):
    path, board = tmp_path / f"board.{extension}", [1, -1, 2, -1, -1]
    nqueens.write_board(path, board, base=base)
    assert [cols.tolist() for cols in nqueens.read_boards(path)] == [board]
    if extension == "npy":
        assert np.load(path).tolist() == [1 + base, -1, 2 + base, -1, -1]


def test_forbidden_squares_are_never_dropped(tmp_path):
    path = tmp_path / "puzzle.param"
    path.write_text("letting n = 4\nletting blocks = [[1, 2]]\nletting diags = [[1, 1], [6, 0]]")
    with pytest.raises(ValueError, match="read_puzzle"):
        nqueens.read_boards(path)
    assert set(map(tuple, nqueens.read_puzzle(path).blocked.tolist())) == {(0, 1), (1, 0), (3, 0)}


def test_documented_examples_run():
    page = Path(__file__).parents[2] / "docs" / "python.md"
    examples = re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL)
    assert len(examples) >= 2
    for example in examples:
        exec(example, {})


def test_selftest_names_an_adapter_that_does_not_exist():
    with pytest.raises(RuntimeError, match="adapter"):
        nqueens.selftest(adapter="no such card")


def test_selftest_passes():
    checks = nqueens.selftest(adapter=0)
    assert len(checks) > 10 and all(checks)
    assert {check.adapter for check in checks} == {nqueens.list_adapters()[0].name}


def test_partial_boards_are_repaired_and_may_hold_none():
    assert nqueens.verify([1, None, 0, None]).empty_rows == 2
    assert nqueens.count_attacking_pairs([[0, None, 2], [None, None, 1]]).tolist() == [1, 0]
    assert nqueens.complete([1, None, None, None]).cols.tolist() == [1, 3, 0, 2]
    assert nqueens.repair([1, 1, None, 2]).cols.tolist() == [1, 3, 0, 2]
    with pytest.raises(ValueError, match="rows are empty"):
        nqueens.repair([1, None, None, None])
    with pytest.raises(ValueError, match="must hold integers"):
        nqueens.verify([1.5, None])


def test_kept_rows_are_a_puzzle_whose_count_has_a_limit():
    cols = nqueens.solve(50, start="random").cols
    puzzle = nqueens.keep(cols, 20, seed=3)
    is_kept = puzzle >= 0
    assert is_kept.sum() == 20 and np.array_equal(puzzle[is_kept], cols[is_kept])
    assert nqueens.count_solutions(puzzle, limit=2) == 2
    assert [nqueens.count_solutions(8, limit=limit) for limit in (0, 5, 1000)] == [0, 5, 92]
    assert nqueens.count_solutions(8, limit=1000, unique=True) == 12


def test_unknown_keyword_names_the_function():
    with pytest.raises(TypeError, match=r"^complete\(\) got an unexpected keyword argument 'sed'"):
        nqueens.complete(8, sed=1)


def test_interrupted_listing_does_not_look_exhausted():
    solutions = nqueens.list_solutions(20, time_limit=0.05)
    with pytest.raises(TimeoutError):
        list(solutions)
    with pytest.raises(RuntimeError, match="interrupted"):
        next(solutions)
