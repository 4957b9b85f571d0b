"""Least squares and ridge on a whole chunk of trials at once."""

from collections.abc import Callable
from typing import Any

import numpy as np

from lsqlib import _inputs
from lsqlib._arrays import Array, squares
from lsqlib.linear import batched, invert, least_squares
from lsqlib.simulation.designs import FixedDesign, GaussianDesign, times
from lsqlib.simulation.sampling import Chunk, Experiment

# For each trial: theta, the excess risk, the RSS, and whether to trust them.
Fits = tuple[Array, Array, Array, Any]
Shortcut = Callable[[Chunk], Fits] | None  # None if no shortcut would pay.


def ridge_shortcut(
    experiment: Experiment, lam: float, unpenalised: Any = None
) -> Shortcut:
    """Return a function that fits a chunk. Least squares is lam = 0."""
    design, N, d = experiment.design, experiment.design.N, experiment.design.d
    lam = float(_inputs.nonnegative(lam, "lam"))
    given = getattr(design, "_given", None)
    free = _inputs.columns(unpenalised, "unpenalised", d, given)
    # The chance that a Gaussian matrix has a singular value below t falls like
    # t**(N - d + 1). With eight rows to spare, it is negligible. The residual
    # then also keeps enough of the noise for a subtraction to give the RSS.
    tall_least_squares = lam == 0 and d + 8 <= N
    if isinstance(design, FixedDesign):
        return _projection(experiment, design) if tall_least_squares else None
    if isinstance(design, GaussianDesign) and tall_least_squares:
        return _whitened(experiment)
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
    """Project the noise on the columns of a fixed Phi = Q R, if well posed.

    The part inside their span makes the excess risk, and the rest the RSS.
    """
    Q, R = np.linalg.qr(design.Phi)
    inverse, condition = invert(R)
    if not condition < 1e6:  # Rounding would reach the tenth digit.
        return None
    # One fit brings out any warning, and a response like noise is quickest.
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


def _whitened(experiment: Experiment) -> Shortcut:
    """Regress the noise on the standard normal rows Z, where Phi = Z root'.

    If that fit is w, then theta_hat - theta_star = sigma root'^-1 w. Neither
    Phi nor y is formed.
    """
    root, sigma = experiment.design._root, experiment.sigma
    unwhiten = invert(root.T)[0].T if root.ndim == 2 else 1 / root

    def fit(chunk: Chunk) -> Fits:
        _, Z, noise = chunk
        b = batched.matvec(Z.mT, noise)
        w: Any = np.linalg.solve(Z.mT @ Z, b[:, :, None])[:, :, 0]
        theta = times(w, sigma * unwhiten) + experiment.theta_star
        rss = sigma**2 * (squares(noise.T) - np.vecdot(w, b))
        return theta, sigma**2 * squares(w.T), rss, True

    return fit
