"""A seed gives the same data in every release, and on any number of cores."""

import pickle
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from lsqlib import (
    FixedDesign,
    GaussianDesign,
    RandomDesign,
    draw,
    least_squares,
    noise,
    simulate,
)

THETA, SIGMA = [1.0, -2.0], [[2.0, 1.0], [1.0, 3.0]]
FIXED = FixedDesign([[1, 0], [1, 1], [1, 2], [1, 4]])
GAUSSIAN = GaussianDesign(SIGMA, 4)
SIGNS = RandomDesign(lambda rng, n: noise.signs(rng, (n, 2)), np.eye(2), 4)


@pytest.mark.parametrize(
    "design, law, first_and_last",
    [
        (FIXED, noise.gaussian, [1.1231295118656, -8.7355351963449]),
        (GAUSSIAN, noise.laplace, [0.7587055803833, -7.9414414029368]),
        (SIGNS, noise.uniform, [3.8245701749726, -3.8452028896408]),
    ],
)
def test_the_released_streams_are_kept(design, law, first_and_last):
    y = draw(design, THETA, sigma=2, trials=100_000, rng=3, noise=law).y
    assert_allclose([y[0, 0], y[-1, -1]], first_and_last, rtol=1e-12)


ON_CORES = """
import os, pickle, sys
os.cpu_count = lambda: int(sys.argv[1])
from lsqlib import draw, simulate
from tests.simulation.test_streams import FIXED, GAUSSIAN, SIGNS, THETA
results = [
    call(design, THETA, trials=100_000, rng=0)
    for call in (draw, simulate)
    for design in (FIXED, GAUSSIAN, SIGNS)
]
arrays = [array for result in results for array in vars(result).values()]
pickle.dump(arrays, sys.stdout.buffer)
"""


def test_results_do_not_depend_on_the_cores(pytestconfig):
    def results_on(cores):
        command = [sys.executable, "-c", ON_CORES, str(cores)]
        output = subprocess.check_output(command, cwd=pytestconfig.rootpath)
        return pickle.loads(output)

    for one, other in zip(results_on(1), results_on(5), strict=True):
        assert_array_equal(one, other)


@pytest.mark.parametrize(
    "design",
    [FixedDesign(np.vander(np.arange(9000), 2)), GaussianDesign(SIGMA, 3000)],
)
def test_an_estimator_sees_what_draw_returns(design):
    seen = []

    def record(Phi, y):
        seen.append((Phi, y))
        return least_squares(Phi, y)

    options = {"sigma": 3, "trials": 130, "rng": 5, "noise": noise.laplace}
    data = draw(design, THETA, **options)
    runs = simulate(design, THETA, estimator=record, **options)
    assert_array_equal([Phi for Phi, _ in seen], data.Phi)
    assert_array_equal([y for _, y in seen], data.y)
    assert_allclose(data.y, data.Phi @ THETA + data.eps, atol=1e-11)
    assert len(np.unique(data.eps[:, 0])) == 130
    in_bulk = simulate(design, THETA, **options)
    for one, other in zip(vars(in_bulk).values(), vars(runs).values()):
        assert_allclose(one, other, rtol=1e-7)


def test_a_generator_advances():
    rng = np.random.default_rng(0)
    first, second = (draw(FIXED, THETA, trials=3, rng=rng) for _ in range(2))
    assert_array_equal(first.y, draw(FIXED, THETA, trials=3, rng=0).y)
    assert (first.y != second.y).all()


@pytest.mark.parametrize("Sigma", [SIGMA, np.diag([4.0, 0.25])])
def test_gaussian_rows_have_the_stated_covariance(Sigma):
    Phi = draw(GaussianDesign(Sigma, 50), [0, 0], trials=8000, rng=0).Phi
    assert_allclose((Phi.mT @ Phi).mean(axis=0) / 50, Sigma, atol=0.05)
