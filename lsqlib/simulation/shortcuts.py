"""Least squares and ridge on a whole chunk of trials at once."""

from collections.abc import Callable
from typing import Any

import numpy as np

from lsqlib import _inputs
from lsqlib._arrays import Array, Indices, squares
from lsqlib.linear import batched, invert, solve_ridge, warn
from lsqlib.simulation.designs import GaussianDesign, times
from lsqlib.simulation.sampling import Chunk, Experiment

# For each trial: theta, the excess risk, the RSS, and whether to trust them.
Fits = tuple[Array, Array, Array, Any]
Shortcut = Callable[[Chunk], Fits] | None  # None if no shortcut would pay.


def ridge_shortcut(
    experiment: Experiment, lam: float, unpenalised: Any = None
) -> Shortcut:
    """Return a function that fits a chunk."""
    design, N, d = experiment.design, experiment.design.N, experiment.design.d
    lam = float(_inputs.nonnegative(lam, "lam"))
    given = getattr(design, "_given", None)
    free = _inputs.columns(unpenalised, "unpenalised", d, given)
    penalty = np.where(np.isin(range(d), free), 0, N * lam)
    if experiment.fixed:
        return _linear_map(experiment, lam, free)
    # The chance that a normal matrix has a singular value below t falls like
    # t**(N - d + 1). With eight rows to spare, it is negligible.
    if isinstance(design, GaussianDesign) and not lam and d + 8 <= N:
        return _whitened(experiment)
    if lam and free.size and d > 4 * N:
        return None  # With no dual form, d by d is slower than the estimator.

    def fit(chunk: Chunk) -> Fits:
        Phi, _, y = experiment.data(chunk)
        theta, trusted = batched.by_normal_equations(Phi, y, penalty)
        if not lam and (left := ~trusted).any():
            theta[left], trusted[left] = batched.by_svd(Phi[left], y[left])
        residual = y - batched.times(Phi, theta)
        return theta, experiment.excess(theta), squares(residual.T), trusted

    return fit


@np.errstate(all="ignore")  # `simulate` reports an overflow.
def _linear_map(experiment: Experiment, lam: float, free: Indices) -> Shortcut:
    """Find once the matrix H with theta_hat = H Q'y, where Phi = Q R.

    The RSS is |Q'y - R theta|^2 plus a term without theta. So H comes from
    fitting R to the columns of the identity, at the same total penalty.
    """
    design: Any = experiment.design
    if experiment.trials <= min(design.N, design.d):
        return None  # The identity has more columns than there are trials.
    Q, R = np.linalg.qr(design.Phi)
    theta_star, sigma = experiment.theta_star, experiment.sigma
    H = solve_ridge(R, np.eye(len(R)), lam * len(Q) / len(R), free)[0]
    mean_theta = H @ (R @ theta_star)
    # About the condition number of Phi, with its columns scaled alike. A map
    # that magnifies rounding a millionfold could lose the tenth digit.
    kappa = np.linalg.norm(abs(R).max(axis=0)[:, None] * H)
    if not (kappa < 1e6 and np.isfinite(mean_theta).all()):
        return None
    # Any response brings out the warnings, and one that looks like noise is
    # the quickest to fit.
    y = np.cos(np.arange(len(Q)) ** 2)[:, None]
    causes = solve_ridge(design.Phi, y, lam, free)[1]
    warn(causes, design._given)

    def fit(chunk: Chunk) -> Fits:
        # For least squares the excess risk is the noise in the span of Q, and
        # the RSS is the rest of the noise.
        inside, total = chunk.noise @ Q, squares(chunk.noise.T)
        explained = squares(inside.T)
        theta = inside @ (sigma * H.T) + mean_theta
        excess, rss = sigma**2 * explained, sigma**2 * (total - explained)
        # Where that subtraction cancels three digits, form the residual.
        close = explained > 0.999 * total
        residual = chunk.noise[close] - inside[close] @ Q.T
        rss[close] = sigma**2 * squares(residual.T)
        if lam or causes:  # Then R theta falls short of Q'y.
            moved = (theta - theta_star) @ R.T
            excess = squares(moved.T)
            rss += squares((sigma * inside - moved).T)
        return theta, excess / len(Q), rss, True

    return fit


def _whitened(experiment: Experiment) -> Shortcut:
    """Regress the noise on the standard normal rows Z, where Phi = Z root'.

    If that fit is w, then theta_hat - theta_star = sigma root'^-1 w. Neither
    Phi nor y is formed. With rows to spare Z needs no guard, and the residual
    keeps enough of the noise for a subtraction to give the RSS.
    """
    root, sigma = experiment.design._root, experiment.sigma
    unwhiten = invert(root.T)[0].T if root.ndim == 2 else 1 / root

    def fit(chunk: Chunk) -> Fits:
        _, Z, noise = chunk
        b = batched.times(Z.mT, noise)
        w: Any = np.linalg.solve(Z.mT @ Z, b[:, :, None])[:, :, 0]
        theta = times(w, sigma * unwhiten) + experiment.theta_star
        rss = sigma**2 * (squares(noise.T) - np.vecdot(w, b))
        return theta, sigma**2 * squares(w.T), rss, True

    return fit
