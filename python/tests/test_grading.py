"""Answers against puzzles, and the records of files."""

import json

import nqueens
import numpy as np
import pytest

BOARD = [1, 3, 0, 2]


def test_verify_checks_the_puzzle():
    assert nqueens.verify(BOARD, puzzle=[1, -1, -1, -1], blocked=[(0, 0)])
    assert "missing" in nqueens.verify(BOARD, puzzle=[2, -1, -1, -1]).violation
    assert "5 rows" in nqueens.verify(BOARD, puzzle=5).violation
    result = nqueens.verify(BOARD, blocked=[(1, 3)])
    assert not result and result.attacking_pairs == 0 and "forbidden" in result.violation


def test_each_puzzle_of_a_file_has_its_own_blocked_squares(tmp_path):
    path = tmp_path / "puzzles.jsonl"
    path.write_text('{"n": 4, "base": 0, "blocked": [[0, 1]]}\n{"n": 4, "base": 0, "blocked": [[0, 2]]}')
    puzzles = nqueens.read_puzzles(path)
    assert [bool(nqueens.verify(BOARD, puzzle=puzzle)) for puzzle in puzzles] == [False, True]
    answers = tmp_path / "answers.txt"
    answers.write_text("1 3 0 2\n1 3 0 2")
    assert [verdict.status for verdict in nqueens.verify_files(answers, puzzles=path)] == ["invalid", "valid"]
    answers.write_text("1 3 0 2")
    with pytest.raises(ValueError, match="number of records is 1"):
        nqueens.verify_files(answers, puzzles=path)


def test_every_record_of_every_file_has_a_verdict(tmp_path):
    replies = ["<answer>1 3 0 2</answer>", "2 0 3 1", "No idea."]
    lines = [json.dumps({"task": [1, None, None, None], "reply": reply}) for reply in replies]
    (tmp_path / "runs.jsonl").write_text("\n".join(lines))
    paths = [tmp_path / "runs.jsonl", tmp_path / "absent.jsonl"]
    verdicts = nqueens.verify_files(paths, field="reply", puzzle_field="task")
    assert [(verdict.number, verdict.status) for verdict in verdicts] == [
        (1, "valid"),
        (2, "invalid"),
        (3, "malformed"),
        (1, "malformed"),
    ]
    assert verdicts[3].file == str(paths[1])
    assert [board.tolist() for board in nqueens.parse_boards(lines[0], field="reply")] == [BOARD]


def test_blocked_squares_are_never_transposed_or_unmasked():
    mask = np.zeros((4, 4), dtype=bool)
    mask[0, 2] = mask[1, 3] = True
    with pytest.raises(ValueError, match="two squares"):
        nqueens.count_solutions(4, blocked=np.nonzero(mask))
    mask[1, 3], mask[3, 0], mask[3, 3] = False, True, True
    assert nqueens.complete(4, blocked=np.nonzero(mask)).cols.tolist() == BOARD
    with pytest.raises(ValueError, match="masked"):
        nqueens.complete(4, blocked=np.ma.array(mask, mask=mask))
