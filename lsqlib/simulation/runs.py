"""Draw many data sets from a linear model, and fit each one."""

from contextvars import copy_context
from dataclasses import dataclass

import numpy as np

from lsqlib import _inputs
from lsqlib._arrays import Array, ArrayLike
from lsqlib.linear import DEFERRED, least_squares, warn
from lsqlib.noise import Law, gaussian
from lsqlib.simulation.designs import Design, FixedDesign
from lsqlib.simulation.fitting import Estimator, fit_all
from lsqlib.simulation.sampling import Chunk, Experiment


@dataclass(frozen=True, eq=False)
class Data:
    """The data sets that `draw` returns, one for each trial.

    Attributes
    ----------
    Phi : ndarray, shape (trials, N, d)
        For a fixed design, a read-only view that repeats one matrix.
    eps : ndarray, shape (trials, N)
        The noise, already multiplied by sigma.
    y : ndarray, shape (trials, N)
        The responses, ``Phi @ theta_star + eps``.
    """

    Phi: Array
    eps: Array
    y: Array


@dataclass(frozen=True, eq=False)
class Runs:
    """The fits that `simulate` returns, one for each trial.

    Attributes
    ----------
    theta_hat : ndarray, shape (trials, d)
        The estimates.
    excess_risk : ndarray, shape (trials,)
        ``error @ design.Sigma @ error`` with ``error = theta_hat -
        theta_star``, computed as a sum of squares, so never negative.
    rss : ndarray, shape (trials,)
        The residual sum of squares, with no penalty and no division by N.
    """

    theta_hat: Array
    excess_risk: Array
    rss: Array


def draw(
    design: Design,
    theta_star: ArrayLike,
    *,
    sigma: float = 1.0,
    trials: int,
    rng: _inputs.Seed = None,
    noise: Law = gaussian,
) -> Data:
    """Draw independent data sets from ``y = Phi @ theta_star + eps``.

    Parameters
    ----------
    design : FixedDesign, GaussianDesign or RandomDesign
        Where Phi comes from.
    theta_star : array_like, shape (d,)
        The true parameter.
    sigma : float, default 1
        The standard deviation of the noise, which may be 0.
    trials : int
        The number of data sets.
    rng : int or numpy.random.Generator, optional
        A seed gives the same data on any number of cores. A Generator
        advances, so that the next call gives new data.
    noise : callable, default `noise.gaussian`
        A law from `lsqlib.noise`, or your own function ``(rng, shape)``
        that returns draws of mean 0 and variance 1, for `sigma` to multiply.

    Returns
    -------
    Data
        The stacked ``Phi``, ``eps`` and ``y``: the data that `simulate`
        fits when it is given the same seed and arguments.

    Raises
    ------
    ValueError
        If your own sampler returns ordered rows or exceeds its Sigma, or if
        your own noise is sorted, off centre or of a variance above 1.
    MemoryError
        At once, if the data would fill over three quarters of the
        machine's memory. They take ``8 * trials * N * (d + 2)`` bytes, or
        ``16 * trials * N`` for a fixed design.

    Warns
    -----
    UserWarning
        If a column from your sampler, or your noise, has a second moment
        clearly below its promise. A rare event could explain that.

    Notes
    -----
    Those tests see the first trials, about 260,000 numbers, and allow an
    excess of 2%. If a law keeps its promise and its draws are independent,
    the chance of an error is below 1e-8, whatever its tails. Noise may be
    correlated within a trial, so a wrong mean shows only over many trials.
    Where the tests see under 200 trials, noise that repeats the same few
    values throughout a trial can be refused by mistake.

    Examples
    --------
    >>> from lsqlib import GaussianDesign
    >>> data = draw(GaussianDesign(np.eye(2), N=5), [1, 2], trials=3, rng=0)
    >>> data.Phi.shape, data.y.shape
    ((3, 5, 2), (3, 5))
    >>> np.allclose(data.y, data.Phi @ [1, 2] + data.eps)
    True
    """
    experiment = Experiment(design, theta_star, sigma, trials, rng, noise)
    N, d = design.N, design.d
    if isinstance(design, FixedDesign):
        eps, y = experiment.allocate((N,), (N,))
        Phi = np.broadcast_to(design.Phi, (len(y), N, d))
    else:
        Phi, eps, y = experiment.allocate((N, d), (N,), (N,))

    def store(chunk: Chunk) -> None:
        rows, eps[chunk.trials], y[chunk.trials] = experiment.data(chunk)
        if not experiment.fixed:
            Phi[chunk.trials] = rows

    list(experiment.run(store, "draw"))
    warn(experiment.alerts, None)
    return Data(Phi, eps, y)


def simulate(
    design: Design,
    theta_star: ArrayLike,
    *,
    sigma: float = 1.0,
    trials: int,
    rng: _inputs.Seed = None,
    noise: Law = gaussian,
    estimator: Estimator = least_squares,
) -> Runs:
    """Draw data sets as `draw` does, fit each one, and keep only the fits.

    Parameters
    ----------
    design, theta_star, sigma, trials, rng, noise
        As for `draw`. The data do not depend on the estimator, so one seed
        compares several estimators on the same draws.
    estimator : callable, default `least_squares`
        A function ``(Phi, y)`` that returns a fit with a ``theta``, or
        theta itself. `least_squares` and `ridge` fit many trials at once,
        and so does `best_subset` on a fixed design, also when
        ``functools.partial`` sets their keywords. Any other function, a
        ``lambda`` around these included, is called once for each trial, on
        its own copy of the data.

    Returns
    -------
    Runs
        ``theta_hat``, ``excess_risk`` and ``rss`` for each trial.

    Raises
    ------
    MemoryError
        At once, if the results would fill over three quarters of the
        machine's memory. They take ``8 * trials * (d + 2)`` bytes.

    Warns
    -----
    RankWarning, ScaleWarning
        Once, if the estimator warns of a fixed design. On a random design a
        singular draw is part of the experiment, and gets no warning.

    Notes
    -----
    Your own sampler and noise are tested as in `draw`. They and your
    estimator are called in order, from the calling thread alone. While the
    trials run on several threads, BLAS is held to one in the whole process.

    Fits made many at a time agree with the estimator to about 1e-12 of the
    largest scaled coefficient on ordinary draws, and to about 1e-9 on the
    hardest. Worse conditioned draws go to the estimator, which is slower.

    Examples
    --------
    On a fixed design the mean excess risk is sigma^2 d / N, here 1:

    >>> from lsqlib import features
    >>> design = FixedDesign(features.polynomial(np.linspace(0, 1, 20), 4))
    >>> runs = simulate(design, np.ones(5), sigma=2, trials=20_000, rng=0)
    >>> print(f"{runs.excess_risk.mean():.1f}")
    1.0

    Ridge on the same draws does better:

    >>> from functools import partial
    >>> from lsqlib import ridge
    >>> runs = simulate(design, np.ones(5), sigma=2, trials=20_000, rng=0,
    ...                 estimator=partial(ridge, lam=0.02))
    >>> print(f"{runs.excess_risk.mean():.1f}")
    0.4
    """
    estimator = _inputs.function(estimator, "estimator")
    experiment = Experiment(design, theta_star, sigma, trials, rng, noise)
    # The filters of `warnings` belong to the whole process, and other threads
    # may be using them. So our warnings are held back for this call alone.
    context = copy_context()
    context.run(DEFERRED.set, {})
    runs = Runs(*context.run(fit_all, experiment, estimator))
    if not np.isfinite([runs.excess_risk.max(), runs.rss.max()]).all():
        cause = "theta_star, sigma or an estimate is too large"
        raise ValueError(f"the excess risk or the RSS overflows: {cause}")
    if experiment.fixed:
        for alert, Phi in context[DEFERRED].values():
            warn([alert], Phi)
    warn(experiment.alerts, None)
    return runs
