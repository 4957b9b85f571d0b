"""What `simulate` and `draw` accept, warn of and refuse."""

import itertools
import time
import tracemalloc
import warnings
from functools import partial

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from lsqlib import (
    FixedDesign,
    GaussianDesign,
    RandomDesign,
    RankWarning,
    best_subset,
    draw,
    least_squares,
    noise,
    ridge,
    simulate,
)

THETA, SIGMA = [1.0, -2.0], [[2.0, 1.0], [1.0, 3.0]]
FIXED = FixedDesign([[1, 0], [1, 1], [1, 2], [1, 4]])
FRAME = pd.DataFrame({"one": 1, "x": [0, 1, 2, 4], "twice": [0, 2, 4, 8]})
both_calls = pytest.mark.parametrize("call", [draw, simulate])


def sign_rows(rng, n):
    return noise.signs(rng, (n, 2))


def sampling(sample):
    return RandomDesign(sample, np.eye(2), 4)


@pytest.mark.parametrize(
    "make",
    [
        FixedDesign,
        lambda Sigma: GaussianDesign(Sigma, 4),
        lambda Sigma: RandomDesign(sign_rows, Sigma, 4),
    ],
)
def test_a_design_cannot_be_changed(make):
    given = np.array(SIGMA)
    design, twin = make(given), make(SIGMA)
    given[:] = 0
    assert_array_equal(design.Sigma, twin.Sigma)
    ours, twins = (draw(d, THETA, trials=3, rng=0) for d in (design, twin))
    assert_array_equal(ours.y, twins.y)
    with pytest.raises(ValueError, match="read-only"):
        design.Sigma[0, 0] = 5
    with pytest.raises(AttributeError):
        design.N = 5


@both_calls
def test_results_can_be_compared(call):
    result = call(FIXED, THETA, trials=3, rng=0)
    assert result == result
    assert result != call(FIXED, THETA, trials=3, rng=1)


@pytest.mark.parametrize(
    "estimator",
    [
        least_squares,
        partial(best_subset, size=2),
        lambda Phi, y: least_squares(Phi, y),
    ],
)
def test_a_singular_fixed_design_is_warned_of_once(estimator):
    with pytest.warns(RankWarning, match="columns 1.* 2") as caught:
        simulate(FixedDesign(FRAME), [1, 1, 1], trials=9, estimator=estimator)
    assert [warning.filename for warning in caught] == [__file__]


def test_a_warning_names_the_columns_that_the_estimator_fitted():
    def with_a_copy(Phi, y):
        return least_squares(np.c_[Phi, Phi[:, 1]], y).theta[:2]

    design = FixedDesign(FRAME[["one", "x"]])
    with pytest.warns(RankWarning, match=r"columns 1, 2\."):
        simulate(design, THETA, trials=3, estimator=with_a_copy)


def test_a_partial_keeps_its_positional_arguments():
    with pytest.raises(TypeError, match="positional arguments"):
        simulate(FIXED, THETA, trials=9, estimator=partial(least_squares, 1))


@pytest.mark.filterwarnings("error")
def test_no_warning_where_rank_is_no_concern():
    penalised = partial(ridge, lam=1)
    simulate(FixedDesign(FRAME), [1, 1, 1], trials=9, estimator=penalised)
    run = partial(simulate, sampling(sign_rows), THETA, trials=99, rng=0)
    alone = run(estimator=lambda Phi, y: least_squares(Phi, y))
    assert_allclose(alone.theta_hat, run().theta_hat, atol=1e-12)


@pytest.mark.parametrize(
    "estimator, keyword",
    [
        (partial(ridge, lam=1), "unpenalised"),
        (partial(best_subset, size=0), "always"),
    ],
)
def test_a_fixed_design_keeps_its_column_names(estimator, keyword):
    design = FixedDesign(FRAME[["one", "x"]])
    run = partial(simulate, design, THETA, trials=5, rng=0)
    named = run(estimator=partial(estimator, **{keyword: ["x"]}))
    numbered = run(estimator=partial(estimator, **{keyword: [1]}))
    assert_array_equal(named.theta_hat, numbered.theta_hat)


def test_an_estimator_may_overwrite_its_arguments_and_its_answer():
    answer = np.empty(2)

    def careless(Phi, y):
        answer[:] = least_squares(Phi, y).theta
        Phi[:], y[:] = 0, 0
        return answer

    run = partial(simulate, FIXED, THETA, trials=40, rng=0)
    runs, expected = run(estimator=careless), run()
    for one, other in zip(vars(runs).values(), vars(expected).values()):
        assert_allclose(one, other, atol=1e-11)


def test_an_estimator_may_warn_and_may_return_a_tuple_of_numbers():
    def complaining(Phi, y):
        warnings.warn("did not converge", stacklevel=1)
        return 1, -2

    with pytest.warns(UserWarning, match="did not converge"):
        runs = simulate(FIXED, THETA, trials=1, estimator=complaining)
    assert runs.excess_risk == 0


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"design": np.eye(2)}, "^design must be .* got ndarray$"),
        ({"theta_star": [1, 2, 3]}, "theta_star must have shape"),
        ({"theta_star": [1e308, 1e308]}, "overflows: theta_star"),
        ({"sigma": -1}, "sigma has a negative"),
        ({"sigma": 1e200}, "^the excess risk or the RSS overflows: theta"),
        ({"trials": 0}, "trials must be at least 1"),
        ({"rng": -1}, "rng must be"),
        ({"noise": "signs"}, "noise must be a function"),
        ({"noise": lambda rng, shape: 0.0}, "noise.* must have shape"),
        ({"noise": lambda rng, s: np.full(s, np.nan)}, "noise.* has NaN"),
        (
            {"design": sampling(lambda rng, n: np.ones(n))},
            r"sample\(rng, 396\) must have shape \(396, 2\)",
        ),
        ({"estimator": "ridge"}, "estimator must be a function"),
        ({"estimator": np.linalg.lstsq}, r"not a tuple.*lstsq\(Phi, y\)\[0\]"),
        ({"estimator": lambda Phi, y: 1.0}, "estimator returns must have sh"),
        ({"estimator": lambda Phi, y: [1, np.nan]}, "estimator.* has NaN"),
    ],
)
def test_bad_input_is_named(change, message):
    good = {"design": FIXED, "theta_star": THETA, "trials": 99}
    with pytest.raises((TypeError, ValueError), match=message):
        simulate(**good | change)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: FixedDesign([1, 2]), "Phi must be 2-D.*with_bias"),
        (lambda: GaussianDesign([[1, 1], [1, 1]], 3), "Sigma is not pos"),
        (lambda: GaussianDesign([[1, 0], [0.5, 1]], 3), "Sigma must be sym"),
        (lambda: GaussianDesign(SIGMA, 0), "N must be at least 1"),
        (lambda: RandomDesign(SIGMA, SIGMA, 3), "sample must be a function"),
    ],
)
def test_a_bad_design_is_named(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()


@both_calls
def test_a_request_that_cannot_fit_is_refused_before_any_draw(call):
    def never(rng, n):
        raise AssertionError

    with pytest.raises(MemoryError, match="trials=10,000,000,000,000.* GB"):
        call(sampling(never), THETA, trials=10**13)
    with pytest.raises(MemoryError, match="N=10000000000000"):
        call(RandomDesign(never, SIGMA, 10**13), THETA, trials=1)


def test_memory_does_not_grow_with_the_data():
    design = FixedDesign(np.vander(np.linspace(0, 1, 1000), 2))
    tracemalloc.start()
    simulate(design, THETA, trials=40_000, noise=noise.signs)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * 1000 * 40_000 / 5
    assert draw(design, THETA, trials=7).Phi.strides[0] == 0


@pytest.mark.parametrize(
    "call",
    [
        partial(draw, FIXED, THETA, trials=4),
        partial(simulate, FIXED, THETA, trials=4),
        partial(best_subset, np.eye(3), [1, 2, 3], 2),
    ],
)
def test_only_slow_work_shows_progress(call, monkeypatch, capsys):
    monkeypatch.delenv("LSQLIB_PROGRESS")
    monkeypatch.setattr(time, "monotonic", itertools.count(step=0.01).__next__)
    call()
    assert capsys.readouterr().err == ""
    monkeypatch.setattr(time, "monotonic", itertools.count(step=9).__next__)
    call()
    shown = capsys.readouterr().err
    assert "%" in shown and shown.endswith(" \r")
    monkeypatch.setenv("LSQLIB_PROGRESS", "0")
    call()
    assert capsys.readouterr().err == ""
