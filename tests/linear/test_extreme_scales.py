"""However the columns are scaled, a fit is right or is refused."""

import numpy as np
import pytest

from lsqlib import ScaleWarning, features, least_squares, ridge, ridge_path
from tests.reference import exact
from tests.reference.problems import error

pytestmark = pytest.mark.filterwarnings(
    "ignore::lsqlib.RankWarning", "ignore::lsqlib.ScaleWarning"
)


def assert_right_or_refused(Phi, y, truth, lam=0, free=()):
    try:
        theta = ridge(Phi, y, lam, unpenalised=free).theta
    except ValueError as refusal:
        assert "rescale" in str(refusal)
    else:
        assert error(theta, truth, Phi) < 1e-10


@pytest.mark.parametrize(
    ("x", "d"),
    [
        ([0.25, -1.75], 24),
        ([-3, 0, 3], 109),
        ([-11, 2, 10, 12], 70),
        ([-1.9, 0.3, 0.4, 2.1], 60),
        ([1, 1.5, 2, 2.5, 3], 40),
        (range(10, 20), 34),
        (range(1, 5), 65),
        (range(1, 13), 31),
        (range(1, 15), 70),
    ],
)
def test_very_wide_vandermonde_matrices(x, d):
    x = np.array(x, dtype=float)
    Phi = np.vander(x, d)
    for y in np.cos(x), x**3:
        assert_right_or_refused(Phi, y, exact.interpolant(Phi, y))


@pytest.mark.parametrize(("N", "d"), [(4, 30), (12, 20)])
def test_wide_vandermonde_matrices_with_a_penalty(N, d):
    x, lam = np.arange(1.0, N + 1), 2.0**-7
    Phi, y = np.vander(x, d), np.cos(x**2)
    assert_right_or_refused(Phi, y, exact.ridge(Phi, y, lam), lam)


@pytest.mark.parametrize(
    ("x", "d", "lam"),
    [
        ([0, 50, 100], 12, 0),
        ([0, 10, 20], 14, 0),
        ([0, 30, 60, 90], 10, 0),
        ([2.25, 0.25], 15, 2.0**-20),
        ([0.25, 2.25, 0], 15, 2.0**-20),
    ],
)
def test_leave_one_out_on_wide_vandermonde_matrices(x, d, lam):
    Phi, y = np.vander(np.array(x, float), d), np.arange(1.0, len(x) + 1)
    loo = ridge_path(Phi, y, [lam]).loo[0]
    assert loo == pytest.approx(exact.leave_one_out(Phi, y, lam), rel=1e-10)


def test_leave_one_out_on_powers_in_wildly_different_units():
    x, y = np.array([5.5, 3.5, 0.5, 0, 1.5, 2]), np.array([3, 3, 3, -3, -1, 3])
    exponents = [-56, -52, 35, 0, 49, 0, 48, 70, 24]
    Phi, lam = np.ldexp(np.vander(x, 9, increasing=True), exponents), 2.0**-80
    loo = ridge_path(Phi, y, [lam], unpenalised=[2, 6]).loo[0]
    truth = exact.leave_one_out(Phi, y, lam, [2, 6])
    assert loo == pytest.approx(truth, rel=1e-10)


def test_a_huge_penalty_on_columns_in_wildly_different_units():
    Phi = np.array([[1, 0, 1, 0], [1, 1, 0, 0], [0, 1, 1, 1]]) * 2.0**-300
    Phi[:, 1:] *= 2.0**-200
    y = np.array([3, -3, 1])
    assert_right_or_refused(Phi, y, exact.ridge(Phi, y, 1), 1)


@pytest.mark.parametrize(
    ("entries", "exponents", "y", "log_lam", "free"),
    [
        ([[2, -4, 2, -2], [4, -2, 3, 2]], [46, -56, 0, -59], [1, 2], 42, [2]),
        ([[4, 4, 2, -2], [2, -2, -3, -2]], [61, 0, -17, 25], [2, 1], -75, [3]),
        ([[1, 1.5], [1, 0.5], [1, 3]], [2, -64], [2, -3, 1], 40, [0]),
        ([[-2, 1, -1, 3], [-4, -1, 1, 3]], [-24, 19, 0, 10], [3, 3], -17, [2]),
        ([[1, 4.5, 20.25], [1, 3, 9]], 0, [-1, 1], 84, [0]),
        ([[0, -2, 4], [3, -3, -3]], [-16, -45, 49], [9, 12], 67, [2]),
        ([[2, 4, 3], [4, 2, 2]], [0, -17, -27], [-40, 20], 69, []),
        ([[-2, 0], [3, -1]], [-41, 64], [1, 0], 89, []),
    ],
)
def test_a_response_that_is_parallel_or_orthogonal_to_a_column(
    entries, exponents, y, log_lam, free
):
    Phi, lam = np.ldexp(np.array(entries, float), exponents), 2.0**log_lam
    assert_right_or_refused(Phi, y, exact.ridge(Phi, y, lam, free), lam, free)


@pytest.mark.parametrize("shape", [(200, 4), (6, 9)])
@pytest.mark.parametrize("lam", [1e4, 1e10, 1e16, 1e20])
def test_the_intercept_of_a_centred_response_under_a_huge_penalty(shape, lam):
    rng = np.random.default_rng(0)
    Phi = features.with_bias(3 + rng.standard_normal(shape))
    y = rng.standard_normal(len(Phi))
    y -= y.mean()
    truth = exact.ridge(Phi, y, lam, [0])
    assert error(ridge(Phi, y, lam, unpenalised=[0]).theta, truth, Phi) < 1e-10
    (theta,) = ridge_path(Phi, y, [lam], unpenalised=[0]).theta
    assert error(theta, truth, Phi) < 1e-10


@pytest.mark.parametrize("size", [2.0**500, 2.0**600])
@pytest.mark.parametrize("d", [3, 4])
def test_leave_one_out_beside_a_penalty_that_the_data_dwarf(size, d):
    Phi = size * np.array([[1, 2, -3, 5], [4, 1, 2, 7], [-2, 3, 1, 1]])[:, :d]
    y = np.array([1, -2, 0.5])
    loo = ridge_path(Phi, y, [1], unpenalised=[0]).loo[0]
    assert loo == pytest.approx(exact.leave_one_out(Phi, y, 1, [0]), rel=1e-10)


def test_leave_one_out_at_an_isolated_point_under_narrow_bumps():
    x = np.array([0, 0.02, 0.05, 0.09, 1])
    Phi, y = features.radial(x, [0, 1], 0.06), np.cos(5 * x)
    loo = ridge_path(Phi, y, [0]).loo[0]
    assert loo == pytest.approx(exact.leave_one_out(Phi, y, 0), rel=1e-10)


@pytest.mark.parametrize("N", [4, 12])
@pytest.mark.parametrize("d", [36, 60])
def test_the_refusal_says_what_to_do_and_that_works(N, d):
    x = np.arange(1.0, N + 1)
    with pytest.raises(ValueError, match="centre and rescale"):
        least_squares(np.vander(x, d), np.cos(x))
    Phi = np.vander(np.linspace(-1, 1, N), d)
    assert Phi @ least_squares(Phi, np.cos(x)).theta == pytest.approx(
        np.cos(x)
    )


@pytest.mark.parametrize("shape", [(3, 5), (4, 4), (7, 3)])
@pytest.mark.parametrize("tiny", [1e-22, 1e-40, 1e-280])
def test_an_exact_fit_by_a_large_column_leaves_nothing_on_tiny_ones(
    shape, tiny
):
    rng = np.random.default_rng(0)
    Phi, x = tiny * rng.standard_normal(shape), rng.integers(1, 99, shape[0])
    Phi[:, 1] = 3 * x
    assert (
        error(least_squares(Phi, x).theta, np.eye(shape[1])[1] / 3, Phi)
        < 1e-15
    )


@pytest.mark.parametrize("lam", [0, 2.0**-200, 2.0**-100])
@pytest.mark.parametrize("tiny", [1e-12, 1e-20, 1e-30, 1e-60])
@pytest.mark.parametrize(
    ("Phi", "y"),
    [
        ([[3, 0], [3, 1], [3, -1], [3, 0]], [1.1, 0.7, 0.7, 1.3]),
        ([[3, 1], [6, 5], [9, -2]], [1, 2, 3]),
        ([[3, 1], [0, 1], [9, -2]], [1, 1e-40, 3]),
    ],
)
def test_a_tiny_column_with_almost_no_share_of_y(Phi, y, tiny, lam):
    Phi = np.array(Phi) * [1, tiny]
    assert_right_or_refused(Phi, y, exact.ridge(Phi, y, lam), lam)


@pytest.mark.parametrize(
    "Phi",
    [
        [[3, 0, 0], [0, 1e-40, 1e-40]],
        [[1, 0, 0], [1e-20, 1e-30, 0]],
        [[2, 1, 0, 0], [0, 1e-20, 1, 0], [0, 0, 1, 1e-15]],
        [[2.0**900, 2.0**899, 0, 0], [0, 0, 2.0**-898, 2.0**-899]],
        [[1e308, 1e307, 0, 0], [0, 0, 1e-310, 1e-311]],
    ],
)
def test_tiny_entries_are_not_taken_for_rounding(Phi):
    Phi = np.array(Phi)
    y = np.arange(1, len(Phi) + 1) * 1e-5
    assert_right_or_refused(Phi, y, exact.interpolant(Phi, y))


def test_rounding_in_wide_data_does_not_stand_in_for_small_columns():
    rng = np.random.default_rng(0)
    x, y = rng.integers(10, 99, 4), rng.standard_normal(4)
    meant = exact.rational(np.c_[x, x, 1e-12 * rng.standard_normal((4, 4))])
    meant[:, 1] /= 7
    Phi = meant.astype(float)
    theta = least_squares(Phi, y).theta
    assert error(theta, exact.interpolant(meant, y), Phi) < 1e-13


@pytest.mark.parametrize("shape", [(6, 3), (3, 6)])
@pytest.mark.parametrize("size", [1e-15, 1e-30, 1e-200])
@pytest.mark.parametrize("dependent", [False, True])
def test_a_penalty_may_dwarf_the_data(shape, size, dependent):
    rng = np.random.default_rng(0)
    Phi, y = size * rng.standard_normal(shape), rng.standard_normal(shape[0])
    if dependent:
        Phi[0], Phi[:, 0] = 2 * Phi[1], 4 * Phi[:, 1]
        Phi[0, 0] = 2 * Phi[1, 0]
    truth = exact.ridge(Phi, y, 1)
    for theta in ridge(Phi, y, 1).theta, ridge_path(Phi, y, [1]).theta[0]:
        assert theta == pytest.approx(truth, rel=1e-10, abs=0)


@pytest.mark.parametrize("centres", [4, 12])
def test_bumps_far_from_the_data_are_not_refused(centres):
    x = np.linspace(0, 1, 6)
    Phi = features.radial(x, np.linspace(0, 3, centres), 0.2)
    for lam in 0, 2.0**-40:
        theta = ridge(Phi, np.cos(5 * x), lam).theta
        assert error(theta, exact.ridge(Phi, np.cos(5 * x), lam), Phi) < 1e-10


@pytest.mark.parametrize("size", [1e-300, 1e100])
def test_a_zero_column_is_no_yardstick_for_the_others(size):
    x = np.arange(1.0, 3)
    Phi = size * np.c_[0 * x, x, 1e-20 * np.cos(x), x**2]
    with pytest.warns(ScaleWarning, match="column 2\\."):
        least_squares(Phi, size * x)
