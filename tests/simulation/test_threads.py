"""`simulate` uses threads, and leaves the process as it found it."""

import subprocess
import sys
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from threadpoolctl import threadpool_info, threadpool_limits

from lsqlib import (
    GaussianDesign,
    RandomDesign,
    RankWarning,
    draw,
    least_squares,
    noise,
    simulate,
)

# With so many rows, a few trials are enough to start the threads.
N, TRIALS = 50_000, 12
DESIGN = GaussianDesign([[1]], N)


def state():
    return threading.active_count(), threadpool_info(), [*warnings.filters]


@pytest.fixture(autouse=True)
def two_blas_threads():
    with threadpool_limits(2):
        yield


def test_a_callers_functions_run_on_the_calling_thread():
    threads = set()

    def watched(function):
        return lambda *a: threads.add(threading.get_ident()) or function(*a)

    sample = watched(lambda rng, n: noise.signs(rng, (n, 1)))
    simulate(RandomDesign(sample, [[1]], N), [1], trials=TRIALS)
    simulate(DESIGN, [1], trials=TRIALS, noise=watched(noise.signs))
    simulate(DESIGN, [1], trials=TRIALS, estimator=watched(least_squares))
    assert threads == {threading.get_ident()}


def test_a_sampler_and_a_law_may_share_one_buffer():
    buffer = np.empty(TRIALS * N)

    def reusing(rng, shape):
        view = buffer[: np.prod(shape)].reshape(shape)
        view[:] = noise.signs(rng, shape)
        return view

    def responses(law):
        design = RandomDesign(lambda rng, n: law(rng, (n, 1)), [[1]], N)
        return draw(design, [3], trials=TRIALS, rng=0, noise=law).y

    assert_array_equal(responses(reusing), responses(noise.signs))


def test_overlapping_calls_restore_blas_and_keep_warnings_on():
    first_in, second_in, first_out = (threading.Event() for _ in range(3))

    def run(arrived, awaited):
        def estimator(Phi, y):
            arrived.set()
            assert awaited.wait(30)
            return [0]

        simulate(DESIGN, [1], trials=TRIALS, estimator=estimator)

    before = state()
    with ThreadPoolExecutor(2) as pool:
        first = pool.submit(run, first_in, second_in)
        assert first_in.wait(30)
        second = pool.submit(run, second_in, first_out)
        first.result()
        try:
            # The test settings turn every warning that is shown into an error.
            with pytest.raises(RankWarning):
                least_squares(np.ones((3, 2)), [1, 2, 3])
        finally:
            first_out.set()
        second.result()
    assert state() == before


@pytest.mark.parametrize("argument", ["noise", "estimator"])
def test_ctrl_c_stops_the_work_and_leaves_nothing_behind(argument):
    calls = []

    def interrupted(*arguments):
        calls.append(1)
        if len(calls) == 4:
            raise KeyboardInterrupt
        return noise.signs(*arguments) if argument == "noise" else [0]

    before = state()
    with pytest.raises(KeyboardInterrupt) as caught:
        simulate(DESIGN, [1], trials=10**6, **{argument: interrupted})
    # A notebook keeps the traceback too, and with it the frames of the call.
    assert caught.traceback
    assert (len(calls), state()) == (4, before)


def test_every_blas_is_limited_whichever_call_came_first():
    code = """
import lsqlib, threadpoolctl
design = lsqlib.FixedDesign([[1.0]])
lsqlib.draw(design, [1], trials=1)
import scipy.linalg

def estimator(Phi, y):
    assert {i["num_threads"] for i in threadpoolctl.threadpool_info()} == {1}
    return y

with threadpoolctl.threadpool_limits(2):
    lsqlib.simulate(design, [1], trials=1, estimator=estimator)
"""
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
