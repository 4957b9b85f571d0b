"""The best subset is the true optimum, on ordinary and on hard columns.

Small problems and many responses go to the table, and the rest to the tree.
"""

import itertools

import numpy as np
import pytest
import scipy.linalg
from numpy.testing import assert_allclose, assert_array_equal

from lsqlib import best_subset, best_subsets
from tests.reference import exact
from tests.reference.subset_cases import KINDS, Exact, make

pytestmark = [
    pytest.mark.filterwarnings("ignore::lsqlib.RankWarning"),
    pytest.mark.filterwarnings("ignore::lsqlib.ScaleWarning"),
]
# In these kinds, subsets that differ in exact arithmetic tie within rounding.
BLURRED = {
    "collinear_pair",
    "idle_collinear_pair",
    "timestamp",
    "near_perfect",
    "large_offset",
}


def assert_optimal(fit, Phi, y, truth, always, blurred):
    chosen = tuple(j for j in fit.support if j not in always)
    assert fit.support.tolist() == sorted([*always, *chosen])
    assert not np.delete(fit.theta, fit.support).any()
    if not blurred:
        assert chosen == truth.first_best(len(chosen))
    terms = np.abs(fit.theta) @ np.linalg.norm(Phi, axis=0)
    residual = np.linalg.norm(y - Phi @ fit.theta)
    assert_allclose(
        [truth.rss[chosen] ** 0.5, fit.rss**0.5, residual],
        truth.least(len(chosen)) ** 0.5,
        rtol=1e-10,
        atol=2e-14 * (np.linalg.norm(y) + terms),
    )


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    "N, always", [(3, []), (6, [4]), (12, []), (40, [5, 1])]
)
def test_every_size_matches_rational_arithmetic(kind, N, always):
    Phi, y = make(kind, N, N, 7)
    truth = Exact(Phi, y, always)
    fits = best_subsets(Phi, y, len(truth.free), always=always)
    assert [len(fit.support) for fit in fits] == [*range(len(always), 8)]
    for fit in fits:
        assert_optimal(fit, Phi, y, truth, always, kind in BLURRED)


def least_residuals(Phi, y, size):
    """Try every subset, by the SVD of its unit columns."""
    lengths = np.hypot.reduce(Phi, axis=0)
    unit = Phi / np.where(lengths > 0, lengths, 1)
    subsets = list(itertools.combinations(range(Phi.shape[1]), size))
    U, s, _ = np.linalg.svd(unit.T[subsets].mT, full_matrices=False)
    fitted = U @ (U.mT @ y[:, None] * (s > 1e-13)[:, :, None])
    return np.linalg.norm(y - fitted[:, :, 0], axis=1).min()


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("N", [12, 30])
def test_pruning_loses_nothing(kind, N):
    Phi, y = make(kind, N, N, 16)
    fits = best_subsets(Phi, y, 16)
    for size in 2, 3, 13:
        assert_allclose(
            fits[size].rss ** 0.5,
            least_residuals(Phi, y, size),
            rtol=1e-4 if kind in BLURRED else 1e-10,
            atol=1e-13 * np.linalg.norm(y),
        )
    # With many responses, every subset is scored.
    for fit, listed in zip(fits, best_subsets(Phi, np.c_[(y,) * 12], 9)):
        assert_array_equal(fit.support, listed.support[0])
    assert_array_equal(best_subset(Phi, y, 8).support, fits[8].support)


@pytest.mark.parametrize("kind", KINDS)
def test_theta_is_the_least_norm_fit_on_the_support(kind):
    Phi, y = make(kind, 1, 12, 6)
    for fit in best_subsets(Phi, y, 6)[1:]:
        theta = exact.least_norm(Phi[:, fit.support], y)[0]
        error = np.abs(fit.theta[fit.support] - theta).max()
        assert error <= 1e-10 * np.abs(theta).max()


@pytest.mark.parametrize("offset", [0, 1e4])
def test_thousands_of_responses_match_brute_force(offset):
    Phi = np.c_[np.ones(30), make("plain", 6, 30, 11)[0]]
    Y = offset + np.random.default_rng(7).standard_normal((30, 2000))
    subsets = np.array(list(itertools.combinations(range(12), 3)))
    Q = np.linalg.qr(Phi.T[subsets].mT).Q
    rss = np.array([((Y - q @ (q.T @ Y)) ** 2).sum(axis=0) for q in Q])
    fit = best_subset(Phi, Y, 3)
    assert_array_equal(fit.support, subsets[rss.argmin(axis=0)])
    assert_allclose(fit.rss, rss.min(axis=0), 1e-9)
    assert_allclose(((Y - Phi @ fit.theta) ** 2).sum(axis=0), fit.rss, 1e-9)


@pytest.mark.parametrize("kind", ["plain", "dummy_trap", "exact_fit"])
@pytest.mark.parametrize("d", [8, 18])
def test_units_and_the_order_of_rows_change_nothing(kind, d):
    Phi, y = make(kind, 2, 200, d)
    rng = np.random.default_rng(3)
    units, rows = 10 ** rng.uniform(-6, 6, d), rng.permutation(200)
    others = best_subsets((Phi * units)[rows], y[rows] * 1e-3, d)
    for fit, other in zip(best_subsets(Phi, y, d), others):
        assert_array_equal(fit.support, other.support)
        assert_allclose(1e6 * other.rss, fit.rss, 1e-11, 1e-26 * (y @ y))


@pytest.mark.parametrize("d", [4, 20])
@pytest.mark.parametrize("seed", range(5))
def test_a_converted_column_adds_nothing(d, seed):
    rng = np.random.default_rng(seed)
    celsius, y = rng.normal(20, 1, (2, 30))
    Phi = np.c_[celsius, celsius + 273.15, rng.normal(size=(30, d - 2))]
    Phi, y = Phi - Phi.mean(axis=0), y - y.mean()
    without = best_subsets(np.delete(Phi, 1, axis=1), y, d - 1)
    fits = best_subsets(Phi, y, d - 1)
    assert_allclose([f.rss for f in fits], [f.rss for f in without])


@pytest.mark.parametrize("N, d", [(8, 12), (12, 13)])
def test_many_responses_on_more_columns_than_rows_of_low_rank(N, d):
    for seed in range(40):
        Phi, y = make("low_rank", seed, N, d)
        fit = best_subset(Phi, np.c_[y, y], d)
        assert_allclose(fit.rss, exact.least_norm(Phi, y)[2])


@pytest.mark.parametrize("seed", range(10))
def test_many_responses_on_nearly_orthogonal_columns_in_mixed_units(seed):
    normal = np.random.default_rng(seed).standard_normal
    unit = np.linalg.qr(normal((20, 3))).Q + 1e-12 * normal((20, 3))
    units, Y = np.array([[1e-6], [1e7], [1]]), normal((20, 4))
    theta = best_subset(unit * units.T, Y, 3).theta
    expected = np.linalg.lstsq(unit, Y)[0]
    assert theta * units == pytest.approx(expected, abs=1e-12)


def test_a_nearly_singular_subset_does_not_win_by_its_rounding():
    # The first two columns differ by 2**-36, and together leave an RSS of 1.
    Phi = np.array([[1, 1, 1, 0], [0, 2.0**-36, 0, 1], [0, 0, 0, 1e-5]])
    assert best_subset(Phi, [5, 5, 1], 2).rss < 0.99995


def test_a_large_residual_common_to_all_subsets_does_not_blur_them():
    fit = best_subset(np.eye(3, 2), [1, 1 + 1e-9, 1e3], 1)
    assert fit.support.tolist() == [1]


def test_a_pair_among_thousands_of_columns():
    Phi, noise = make("plain", 8, 12, 2000)
    y = Phi[:, [3, 1999]] @ [1, -1] + 1e-6 * noise
    assert best_subset(Phi, y, 2).support.tolist() == [3, 1999]


def test_orthogonal_columns_give_the_largest_scores():
    y = np.random.default_rng(9).standard_normal(200)
    largest = np.sort(np.argsort(-np.abs(y))[:40])
    assert_array_equal(best_subset(np.eye(200), y, 40).support, largest)


def vast_ties():
    """Problems with millions of best subsets, and the first of them."""
    normal = np.random.default_rng(10).standard_normal
    tall, wide = normal((100, 60)), normal((30, 100))
    hadamard = scipy.linalg.hadamard(64)
    yield tall, np.zeros(100), range(30)
    yield tall, tall[:, [40, 59]] @ [0.3, 2], [*range(28), 40, 59]
    yield tall, scipy.linalg.null_space(tall.T)[:, 0], range(30)
    yield wide, normal(30), range(40)
    yield wide, wide[:, [50, 90]] @ [1, 2], [*range(8), 50, 90]
    yield tall[:, :8] @ normal((8, 60)), normal(100), range(20)
    yield hadamard, hadamard.sum(axis=1), range(32)
    yield hadamard, hadamard[:, 32:].sum(axis=1), range(32, 48)
    copies = np.hstack([tall[:, :20], 3 * tall[:, :20], tall[:, :20] / 7])
    yield copies, tall[:, 5:20].sum(axis=1) + normal(100) / 9, range(5, 20)
    yield normal((50, 300)), normal(50), range(50)
    raw = 1013 + 5 * wide
    yield (raw - raw.mean(axis=0)) / raw.std(axis=0), normal(30), range(35)


@pytest.mark.parametrize("Phi, y, first", list(vast_ties()))
def test_vast_ties_are_cheap_and_go_to_the_first_subset(Phi, y, first):
    fit = best_subset(Phi, y, len(first), budget=2e8)
    assert fit.support.tolist() == list(first)


@pytest.mark.parametrize("kind", KINDS)
def test_hard_columns_do_not_defeat_the_bounds(kind):
    # Listing the 150 million subsets would take hundreds of times the budget.
    Phi, y = make(kind, 11, 80, 30)
    assert len(best_subset(Phi, y, 15, budget=3e8).support) == 15
