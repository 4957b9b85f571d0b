"""Race the linear solvers against LAPACK's drivers and scikit-learn."""

import warnings
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import scipy
from sklearn.linear_model import Ridge, RidgeCV

import lsqlib
from lsqlib._arrays import Array
from tools.benchmarks.timing import Race

LAMS = np.logspace(-4, 2, 100)


def races() -> Iterator[Race]:
    warnings.simplefilter("ignore", lsqlib.RankWarning)
    yield least_squares_race(10_000, 100, target=3)
    yield least_squares_race(200, 5_000, target=3)
    yield least_squares_race(200, 5_000, "standardised")
    yield least_squares_race(10_000, 100, "uncentred")
    yield least_squares_race(10_000, 100, "a full set of dummies")
    yield least_squares_race(100, 10)
    yield ridge_race(200, 5_000)
    yield path_race(5_000, 100, target=5)
    yield path_race(200, 2_000, target=2)
    yield path_race(100, 20_000, "standardised")


def problem(N: int, d: int, kind: str) -> tuple[str, Array, Array]:
    """Return a name, and Gaussian data prepared as `kind` says."""
    rng = np.random.default_rng(0)
    Phi = rng.standard_normal((N, d))
    if kind == "standardised":
        Phi = scipy.stats.zscore(1013 + 5 * Phi)
    elif kind == "uncentred":
        Phi = np.c_[np.ones(N), 50 + 10 * Phi[:, 1:]]
    elif kind == "a full set of dummies":
        dummies = np.eye(10)[rng.integers(10, size=N)]
        Phi = np.c_[np.ones(N), dummies, Phi[:, 11:]]
    y = Phi @ rng.standard_normal(d) + rng.standard_normal(N)
    return f"{N:,} x {d:,}, {kind}".removesuffix(", "), Phi, y


def agree(ours: Array, theirs: Array) -> None:
    np.testing.assert_allclose(theirs, ours, atol=1e-6 * np.abs(ours).max())


def least_squares_race(
    N: int, d: int, kind: str = "", target: float | None = None
) -> Race:
    name, Phi, y = problem(N, d, kind)
    # At their default cuts, the peers miss the dependency in centred data.
    peers = {"NumPy": partial(np.linalg.lstsq, Phi, y, 1e-10)} | {
        driver: partial(
            scipy.linalg.lstsq, Phi, y, 1e-10, lapack_driver=driver
        )
        for driver in ("gelsd", "gelsy", "gelss")
    }
    return Race(
        "least_squares",
        name,
        partial(lsqlib.least_squares, Phi, y),
        peers,
        lambda ours, theirs: agree(ours.theta, theirs[0]),
        target,
    )


def ridge_race(N: int, d: int) -> Race:
    name, Phi, y = problem(N, d, "")
    return Race(
        "ridge",
        name,
        partial(lsqlib.ridge, Phi, y, 0.01),
        {"Ridge": partial(Ridge(0.01 * N, fit_intercept=False).fit, Phi, y)},
        lambda ours, theirs: agree(ours.theta, theirs.coef_),
    )


def path_race(
    N: int, d: int, kind: str = "", target: float | None = None
) -> Race:
    name, Phi, y = problem(N, d, kind)
    peer = partial(RidgeCV, N * LAMS, fit_intercept=False)
    peers = {
        f"RidgeCV, {mode}": partial(peer(gcv_mode=mode).fit, Phi, y)
        for mode in ("auto", "svd")
    }
    ours = partial(lsqlib.ridge_path, Phi, y, LAMS)
    return Race("ridge_path", name, ours, peers, agree_on_the_best, target)


def agree_on_the_best(path: lsqlib.RidgePath, peer: Any) -> None:
    np.testing.assert_allclose(path.loo.min(), -peer.best_score_, rtol=1e-6)
    # Where the curve is flat, the two may pick different penalties.
    agree(path.theta[np.abs(peer.alphas - peer.alpha_).argmin()], peer.coef_)
