import math

import nqueens
import pytest


def test_sample_gives_a_solution_in_each_row():
    boards = nqueens.sample(30, boards=20, seed=1)
    assert boards.shape == (20, 30)
    assert not nqueens.count_attacking_pairs(boards).any()
    assert (nqueens.sample(30, seed=1) == boards[:1]).all()
    with pytest.raises(nqueens.Impossible):
        nqueens.sample(3)


def test_estimate_covers_the_exact_total():
    estimate = nqueens.estimate_solutions(8, precision=0.05)
    assert abs(estimate.log_solutions - math.log(92)) < 4 * estimate.log_solutions_standard_error <= 0.2
    with pytest.raises(ValueError, match="precision"):
        nqueens.estimate_solutions(8, precision=0)
