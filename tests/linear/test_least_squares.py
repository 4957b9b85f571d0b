"""least_squares against exact rational answers, on every hard kind."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from lsqlib import RankWarning, least_squares, ridge, ridge_path
from tests.reference import exact
from tests.reference.matrices import conditioned
from tests.reference.problems import KINDS, error, generate

quiet = pytest.mark.filterwarnings(
    "ignore::lsqlib.RankWarning", "ignore::lsqlib.ScaleWarning"
)
seeds = st.integers(0, 2**32)
small_integer_matrices = arrays(
    float,
    st.tuples(st.integers(1, 6), st.integers(1, 6)),
    elements=st.integers(-2, 2),
)


def assert_exact(Phi, y, intended=None):
    theta, rank, rss = exact.least_norm(
        Phi if intended is None else intended, y
    )
    fit = least_squares(Phi, y)
    assert fit.rank == rank
    assert error(fit.theta, theta, Phi) < 1e-13
    assert fit.rss >= 0
    assert fit.rss == pytest.approx(rss, rel=1e-11, abs=1e-50)


@quiet
@pytest.mark.parametrize("kind", KINDS)
def test_every_hard_kind_gets_the_exact_answer(kind):
    for seed in range(5):
        assert_exact(*generate(kind, seed))


@quiet
@given(small_integer_matrices, seeds, st.sampled_from([0, 50, 400]))
def test_dependencies_survive_any_spread_of_scales(Phi, seed, bits):
    rng = np.random.default_rng(seed)
    Phi = np.c_[Phi, Phi @ rng.integers(-1, 2, (Phi.shape[1], 2))]
    scales = 2.0 ** rng.integers(-bits, bits + 1, Phi.shape[1])
    assert_exact(Phi * scales, rng.standard_normal(len(Phi)))


@quiet
@given(st.sampled_from(["benign", "dummy trap", "low rank", "wide"]), seeds)
def test_units_change_neither_rank_nor_fitted_values(kind, seed):
    Phi, y, _ = generate(kind, seed)
    units = 10 ** np.random.default_rng(seed).uniform(-20, 20, Phi.shape[1])
    fit, rescaled = least_squares(Phi, y), least_squares(Phi * units, y)
    assert rescaled.rank == fit.rank
    assert rescaled.rss == pytest.approx(fit.rss)
    assert Phi * units @ rescaled.theta == pytest.approx(
        Phi @ fit.theta, abs=1e-10
    )


@pytest.mark.parametrize("noise", [1.0, 1e-4, 1e-8, 1e-12, 0.0])
def test_rss_is_accurate_however_good_the_fit(noise):
    rng = np.random.default_rng(0)
    Phi = rng.standard_normal((30, 4))
    assert_exact(Phi, Phi @ [1, 2, 3, 4] + noise * rng.standard_normal(30))


@quiet
@pytest.mark.parametrize("shape", [(20, 5), (5, 20), (6, 6)])
@pytest.mark.parametrize("digits", range(13))
def test_accuracy_holds_at_every_condition_number(shape, digits):
    rng = np.random.default_rng(digits)
    Phi = conditioned(shape, digits)
    y = Phi @ rng.standard_normal(shape[1]) + 1e-3 * rng.random(shape[0])
    assert_exact(Phi, y)


@quiet
@pytest.mark.parametrize("shape", [(400, 130), (130, 400)])
@pytest.mark.parametrize(("size", "rank"), [(1, 130), (1, 129), (1e200, 130)])
def test_large_problems_agree_with_the_svd(shape, size, rank):
    rng = np.random.default_rng(0)
    Phi, y = rng.standard_normal(shape), rng.standard_normal(shape[0])
    if rank < min(shape):
        Phi[-1] = Phi[0]
        Phi[:, -1] = Phi[:, 0]
    fit = least_squares(size * Phi, y)
    assert fit.rank == rank
    assert error(size * fit.theta, np.linalg.lstsq(Phi, y)[0], Phi) < 1e-12


def test_rank_is_not_read_off_the_diagonal():
    n, angle = 100, 1.2
    kahan = np.eye(n) - np.cos(angle) * np.triu(np.ones((n, n)), 1)
    kahan *= np.sin(angle) ** np.arange(n)[:, None]
    with pytest.warns(RankWarning):
        fit = least_squares(kahan, np.ones(n))
    assert fit.rank == n - 1
    assert (
        error(fit.theta, np.linalg.lstsq(kahan, np.ones(n))[0], kahan) < 1e-9
    )


@quiet
@pytest.mark.parametrize("kind", ["benign", "dummy trap", "wide"])
def test_each_response_is_fitted_as_if_alone(kind):
    Phi, y, _ = generate(kind, 0)
    Y = np.c_[y, 1e200 * y[::-1], 1e-200 * y, Phi[:, 0], 0 * y]
    together = least_squares(Phi, Y)
    for response, theta, rss in zip(Y.T, together.theta.T, together.rss):
        alone = least_squares(Phi, response)
        assert error(theta, alone.theta, Phi) < 1e-13
        assert rss == pytest.approx(alone.rss)


def test_results_follow_the_shape_of_y():
    Phi, y, _ = generate("benign", 0)
    flat, column = least_squares(Phi, y), least_squares(Phi, y[:, None])
    assert (flat.theta.shape, type(flat.rss)) == ((4,), float)
    assert (column.theta.shape, column.rss.shape) == ((4, 1), (1,))
    assert flat.rank == column.rank == 4


@pytest.mark.parametrize("size", [1e-320, 1e-170, 1e170, 5e307])
def test_no_magnitude_overflows(size):
    fit = least_squares(
        size * np.c_[[1, 1, 1], [0, 1, 2]], size * np.r_[1, 2, 3]
    )
    assert fit.theta == pytest.approx([1, 1], rel=1e-14)


def test_a_theta_beyond_float64_is_an_error():
    with pytest.raises(ValueError, match="theta overflows.*rescale"):
        least_squares([[1e-200]], [1e200])


def test_a_million_sorted_responses_keep_the_digits_of_their_mean():
    y = np.repeat([-3.2, 3.4], 500_000)
    (mean,) = least_squares(np.ones((len(y), 1)), y).theta
    assert mean == pytest.approx((3.4 - 3.2) / 2, rel=1e-13, abs=0)


def test_results_can_be_compared():
    Phi, y, _ = generate("benign", 0)
    fits = least_squares(Phi, y), ridge(Phi, y, 1), ridge_path(Phi, y, [1])
    for fit in fits:
        assert fit == fit
        assert fits.count(fit) == 1
