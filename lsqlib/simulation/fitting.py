"""Fit every trial: a whole chunk at once by a shortcut, or else one by one.

estimator             design                   shortcut
least_squares         fixed, N >= d + 8        project the noise, by one QR
least_squares         Gaussian, N >= d + 8     fit in whitened coordinates
least_squares, ridge  any other, unless fixed  solve a stack of problems

Ridge with unpenalised columns has none if d > 4 N. A shortcut says which of
its fits to trust, and `fit_all` gives the other trials to the estimator
itself, as it does when there is no shortcut. On a fixed design, our own
estimators take them in one call, as the columns of y.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from lsqlib import _inputs
from lsqlib._arrays import Array, squares
from lsqlib.linear import batched, least_squares, refinement, ridge
from lsqlib.simulation.designs import FixedDesign, GaussianDesign, times
from lsqlib.simulation.sampling import Chunk, Experiment
from lsqlib.subsets.budget import BudgetExceeded
from lsqlib.subsets.search import best_subset

Estimator = Callable[..., Any]
# For each trial: theta, the excess risk, the RSS, and whether to trust them.
Fits = tuple[Array, Array, Array, Any]
Shortcut = Callable[[Chunk], Fits] | None  # None if no shortcut would pay.


def fit_all(experiment: Experiment, estimator: Estimator) -> list[Array]:
    """Return theta_hat, the excess risk and the RSS of every trial."""
    design, shortcut = experiment.design, None
    theta_hat, excess_risk, rss = experiment.allocate((design.d,), (), ())

    # Optional: choose a shortcut by the table above. Unwrapping a partial
    # shows our own estimators and their keywords.
    call = estimator if isinstance(estimator, partial) else partial(estimator)
    function = None if call.args else call.func
    from_lsqlib = function in (least_squares, ridge, best_subset)
    # With any other arguments, the estimator itself gets to refuse them.
    if function is least_squares and not call.keywords:
        shortcut = _shortcut(experiment, lam=0)
    if function is ridge and set(call.keywords) - {"unpenalised"} == {"lam"}:
        shortcut = _shortcut(experiment, **call.keywords)

    # The first pass runs on threads. Each chunk writes its own rows of the
    # results, so they need no lock.
    @np.errstate(all="ignore")  # `simulate` reports an overflow.
    def fit_in_bulk(chunk: Chunk) -> tuple[Chunk, Any] | None:
        """Take the shortcut, on any thread, and list the trials it leaves."""
        at, trusted = chunk.trials, np.full(len(chunk.noise), False)
        if shortcut:
            theta_hat[at], excess_risk[at], rss[at], trusted = shortcut(chunk)
        left = np.flatnonzero(np.logical_not(trusted))
        # A finished chunk is freed here, so the next one reuses its memory.
        return (chunk, left) if len(left) else None

    def call_estimator(Phi: Array, y: Array) -> tuple[Array, Array]:
        """Call the estimator, and return theta and the RSS."""
        if not from_lsqlib:
            theta = _theta_in(estimator(Phi.copy(), y.copy()), design.d)
            return theta, squares(y - Phi @ theta)
        # Our estimators never change their data. A fixed design's frame has
        # the names that their keywords may use.
        fit = estimator(getattr(design, "_given", Phi), y)
        rss = fit.rss if hasattr(fit, "rss") else squares(y - Phi @ fit.theta)
        return fit.theta.T, rss

    # The second pass gives the estimator what is left, on this thread.
    for chunk, left in filter(None, experiment.run(fit_in_bulk, "simulate")):
        at, (Phi, _, y) = chunk.trials, experiment.data(chunk)
        if from_lsqlib and experiment.fixed:
            # With each trial's y as a column, the whole chunk is one fit, its
            # trusted trials included. But `best_subset` limits its work. If a
            # chunk exceeds what is meant for one trial, we go one at a time.
            with suppress(BudgetExceeded):
                theta_hat[at], rss[at] = call_estimator(Phi[0], y.T)
                left = []
        for i in left:
            theta_hat[at][i], rss[at][i] = call_estimator(Phi[i], y[i])
            experiment.report((at.start + i) / len(rss))
        excess_risk[at] = experiment.excess(theta_hat[at])
    return [theta_hat, excess_risk, rss]


def _theta_in(fit: Any, d: int) -> Array:
    """Return the theta in what a caller's own estimator has returned."""
    theta = getattr(fit, "theta", fit)
    if isinstance(theta, tuple) and any(map(np.iterable, theta)):
        hint = "as in lambda Phi, y: np.linalg.lstsq(Phi, y)[0]"
        raise TypeError(f"estimator must return theta, not a tuple, {hint}")
    return _inputs.shaped(theta, "the theta that estimator returns", (d,))


def _shortcut(experiment: Experiment, lam: Any, **options: Any) -> Shortcut:
    """Optional: return a function that fits a chunk. lam may be 0."""
    design, N, d = experiment.design, experiment.design.N, experiment.design.d
    lam = float(_inputs.nonnegative(lam, "lam"))
    # The chance that a Gaussian matrix has a singular value below t falls like
    # t**(N - d + 1). With eight rows to spare, it is negligible. The residual
    # then also keeps enough of the noise for a subtraction to give the RSS.
    tall_least_squares = lam == 0 and not options and d + 8 <= N
    if isinstance(design, FixedDesign):
        return _projection(experiment, design) if tall_least_squares else None
    if isinstance(design, GaussianDesign) and tall_least_squares:
        return _whitened(experiment, design)
    free = _inputs.columns(options.get("unpenalised"), "unpenalised", d)
    # Free columns have no dual form. Past about four columns a row, the d by d
    # equations are slower than the estimator.
    if lam and free.size and d > 4 * N:
        return None
    penalty = np.where(np.isin(range(d), free), 0, N * lam)

    def fit(chunk: Chunk) -> Fits:
        Phi, _, y = experiment.data(chunk)
        theta, trusted = batched.by_normal_equations(Phi, y, penalty)
        if not lam and (left := ~trusted).any():
            theta[left], trusted[left] = batched.by_svd(Phi[left], y[left])
        residual = y - batched.matvec(Phi, theta)
        return theta, experiment.excess(theta), squares(residual.T), trusted

    return fit


@np.errstate(all="ignore")
def _projection(experiment: Experiment, design: FixedDesign) -> Shortcut:
    """Optional: project the noise on the columns of a fixed Phi = Q R.

    The part inside their span makes the excess risk, and the rest the RSS.
    """
    Q, R = np.linalg.qr(design.Phi)
    inverse, condition = refinement.invert(R)
    if not condition < 1e6:  # Rounding would reach the tenth digit.
        return None
    # One fit brings out any warning. The cosines are a stand-in for noise,
    # with which the fit can take the fast route.
    least_squares(design._given, np.cos(np.arange(design.N) ** 2))
    theta_star, sigma = experiment.theta_star, experiment.sigma

    def fit(chunk: Chunk) -> Fits:
        coordinates = chunk.noise @ Q
        theta = coordinates @ (sigma * inverse.T) + theta_star
        inside, total = squares(coordinates.T), squares(chunk.noise.T)
        excess, rss = sigma**2 * inside / design.N, sigma**2 * (total - inside)
        # Noise that is not normal can lie in the span. If the subtraction
        # cancels three digits, the trial goes to the estimator.
        return theta, excess, rss, inside <= 0.999 * total

    return fit


def _whitened(experiment: Experiment, design: GaussianDesign) -> Shortcut:
    """Optional: regress the noise on Z, where Phi = Z root' and Z is N(0, I).

    If that fit is w, then theta_hat - theta_star = sigma root'^-1 w. Neither
    Phi nor y is formed. With N >= d + 8 every Z is well enough conditioned.
    """
    root, sigma = design._root, experiment.sigma
    unwhiten = refinement.invert(root.T)[0].T if root.ndim == 2 else 1 / root

    def fit(chunk: Chunk) -> Fits:
        _, Z, noise = chunk
        b = batched.matvec(Z.mT, noise)
        w: Any = np.linalg.solve(Z.mT @ Z, b[:, :, None])[:, :, 0]
        theta = times(w, sigma * unwhiten) + experiment.theta_star
        rss = sigma**2 * (squares(noise.T) - np.vecdot(w, b))
        return theta, sigma**2 * squares(w.T), rss, True

    return fit
