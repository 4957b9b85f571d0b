"""Fit every trial: by a shortcut where it is accurate, else one at a time."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from lsqlib import _inputs
from lsqlib._arrays import Array, squares
from lsqlib.linear import least_squares, ridge
from lsqlib.simulation.sampling import Chunk, Experiment
from lsqlib.simulation.shortcuts import ridge_shortcut
from lsqlib.subsets.budget import BudgetExceeded
from lsqlib.subsets.search import best_subset

Estimator = Callable[..., Any]


def fit_all(experiment: Experiment, estimator: Estimator) -> list[Array]:
    """Return theta_hat, the excess risk and the RSS of every trial."""
    design, shortcut = experiment.design, None
    theta_hat, excess_risk, rss = experiment.allocate((design.d,), (), ())
    # Unwrap a partial, to recognise our own estimators and their keywords.
    call = estimator if isinstance(estimator, partial) else partial(estimator)
    function = None if call.args else call.func
    ours = function in (least_squares, ridge, best_subset)
    # With any other arguments, the estimator itself gets to refuse them.
    if function is least_squares and not call.keywords:
        shortcut = ridge_shortcut(experiment, lam=0)
    if function is ridge and set(call.keywords) - {"unpenalised"} == {"lam"}:
        shortcut = ridge_shortcut(experiment, **call.keywords)

    @np.errstate(all="ignore")  # `simulate` reports an overflow.
    def fit_in_bulk(chunk: Chunk) -> tuple[Chunk, Any] | None:
        """Take the shortcut, on any thread, and list the trials it leaves."""
        at, trusted = chunk.trials, np.full(len(chunk.noise), False)
        if shortcut:
            theta_hat[at], excess_risk[at], rss[at], trusted = shortcut(chunk)
        left = np.flatnonzero(np.logical_not(trusted))
        # A finished chunk is freed here, so the next one reuses its memory.
        return (chunk, left) if len(left) else None

    def fit_alone(Phi: Array, y: Array) -> tuple[Array, Array]:
        """Call the estimator, and return theta and the RSS."""
        if not ours:
            theta = _theta_in(estimator(Phi.copy(), y.copy()), design.d)
            return theta, squares(y - Phi @ theta)
        # Ours never change their data. A fixed design's own frame has the
        # names that their keywords may use.
        fit = estimator(getattr(design, "_given", Phi), y)
        return fit.theta.T, getattr(fit, "rss", squares(y - Phi @ fit.theta))

    # The trials that are left go to the estimator itself, on this thread.
    for chunk, left in filter(None, experiment.run(fit_in_bulk, "simulate")):
        at, (Phi, _, y) = chunk.trials, experiment.data(chunk)
        if ours and experiment.fixed:
            # With each trial's y as a column, the chunk is one fit, unless
            # that exceeds a budget, which is meant for one trial.
            with suppress(BudgetExceeded):
                theta_hat[at], rss[at] = fit_alone(Phi[0], y.T)
                left = []
        for i in left:
            theta_hat[at][i], rss[at][i] = fit_alone(Phi[i], y[i])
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
