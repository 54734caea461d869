"""Threads, signals, progress and child processes."""

import io
import multiprocessing
import signal
import threading

import nqueens
import pytest
import tqdm

ENDLESS_N = 24


def test_signal_from_another_python_thread_interrupts_a_job():
    """The timer can only run if the job releases the GIL."""
    threading.Timer(0.05, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        nqueens.count_solutions(ENDLESS_N, backend="cpu", time_limit=60)


def test_exception_in_progress_propagates():
    def fail(progress):
        raise LookupError(progress.phase)

    with pytest.raises(LookupError, match="count"):
        nqueens.count_solutions(22, backend="cpu", time_limit=60, progress=fail)


def test_progress_fills_a_tqdm_bar():
    with tqdm.tqdm(file=io.StringIO()) as bar:
        assert nqueens.count_solutions(14, progress=bar) == 365_596
        assert bar.n == bar.total > 0


SHARED_SOLVER = nqueens.Solver()


def run_in_child(backend):
    solver = SHARED_SOLVER if backend == "auto" else nqueens.Solver(backend=backend)
    return solver.solve(300_000, start="random").cols[:5].tolist()


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("method", multiprocessing.get_all_start_methods()[:2])
def test_child_process_works_or_gets_a_clear_error(method):
    expected = run_in_child("auto")
    nqueens.list_adapters()
    with multiprocessing.get_context(method).Pool(1) as pool:
        assert pool.apply_async(run_in_child, ["auto"]).get(60) == expected
        on_gpu = pool.apply_async(run_in_child, ["gpu"])
        if method == "fork":
            with pytest.raises(RuntimeError, match="spawn"):
                on_gpu.get(60)
        else:
            assert on_gpu.get(60) == expected
