"""Fit every trial: by a shortcut where it is accurate, else one at a time."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from lsqlib import _inputs
from lsqlib._inputs import Array
from lsqlib._limits import progress
from lsqlib.linear import least_squares, ridge
from lsqlib.linear.floats import squares
from lsqlib.simulation.designs import FixedDesign
from lsqlib.simulation.sampling import Chunk, Experiment
from lsqlib.simulation.shortcuts import ridge_shortcut
from lsqlib.subsets.budget import BudgetExceeded
from lsqlib.subsets.search import best_subset

Estimator = Callable[..., Any]


def fit_all(experiment: Experiment, estimator: Estimator) -> list[Array]:
    """Return theta_hat, the excess risk and the RSS of every trial."""
    design = experiment.design
    theta_hat, excess_risk, rss = experiment.allocate((design.d,), (), ())
    # Look inside a partial, to see whether it wraps one of our estimators.
    function, keywords, shortcut = estimator, {}, None
    if type(estimator) is partial and not estimator.args:
        function, keywords = estimator.func, estimator.keywords
    # With any other keywords, the estimator itself gets to refuse them.
    if function is least_squares and not keywords:
        shortcut = ridge_shortcut(experiment, lam=0)
    elif function is ridge and set(keywords) - {"unpenalised"} == {"lam"}:
        shortcut = ridge_shortcut(experiment, **keywords)
    # Our own estimators take many responses, and never change their data.
    ours = function in (least_squares, ridge, best_subset)

    @np.errstate(all="ignore")  # The results are checked instead.
    def fit_in_bulk(chunk: Chunk) -> tuple[Chunk, list[int]]:
        """Take the shortcut, on any thread, and list the trials it leaves."""
        if shortcut is None:
            return chunk, list(range(len(chunk.noise)))
        at = chunk.trials
        theta_hat[at], excess_risk[at], rss[at], trusted = shortcut(chunk)
        return chunk, np.flatnonzero(np.logical_not(trusted)).tolist()

    def fit_alone(Phi: Array, y: Array) -> tuple[Array, Array]:
        """Call the estimator, and return theta and the RSS."""
        if not ours:
            theta = _theta_in(estimator(Phi.copy(), y.copy()), design.d)
            return theta, squares(y - Phi @ theta)
        # A fixed design's own frame has the names that keywords may use.
        fit = estimator(getattr(design, "_given", Phi), y)
        return fit.theta.T, getattr(fit, "rss", squares(y - Phi @ fit.theta))

    def finish(chunk: Chunk, left: list[int]) -> None:
        """Give the trials that are left to the estimator itself."""
        at, (Phi, _, y) = chunk.trials, experiment.data(chunk)
        if ours and isinstance(design, FixedDesign):
            # One call takes all the responses, unless that exceeds a budget,
            # which is meant for one trial.
            with suppress(BudgetExceeded):
                theta_hat[at], rss[at] = fit_alone(Phi[0], y.T)
                left = []
        for i in left:
            theta_hat[at][i], rss[at][i] = fit_alone(Phi[i], y[i])
            report((at.start + i) / len(rss))
        excess_risk[at] = experiment.excess(theta_hat[at])

    with progress("simulate") as report:
        for chunk, left in experiment.map(fit_in_bulk):
            if left:
                finish(chunk, left)
            report(chunk.trials.stop / len(rss))
    return [theta_hat, excess_risk, rss]


def _theta_in(fit: Any, d: int) -> Array:
    """Return the theta in what a caller's own estimator has returned."""
    theta = getattr(fit, "theta", fit)
    if isinstance(theta, tuple) and any(map(np.iterable, theta)):
        raise TypeError(
            "estimator must return theta alone, not a tuple. Pick theta out "
            "of it, as in lambda Phi, y: np.linalg.lstsq(Phi, y)[0]."
        )
    return _inputs.shaped(theta, "the theta that estimator returns", (d,))
