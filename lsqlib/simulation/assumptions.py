"""Optional: test a caller's own sampler and noise on their first draws.

An error comes only from a test that holds for independent draws of every law,
so rare features and heavy tails cannot cause one. No such test can show that a
second moment is too small, since an event not yet seen could make up the rest.
That gets a warning, which the two checks return for the public call to issue.
"""

import numpy as np
import scipy

from lsqlib._arrays import EPS, Array, squares
from lsqlib.linear import Alert

FALSE_ALARM = 1e-9  # The chance that one test rejects a promise that is kept.
# Sigma may have been rounded, or estimated: from 50,000 normal draws, a
# variance has a standard error of 0.6%.
ALLOWED_RATIO = 1.02
# A small bet detects a slight excess in many draws, and a large bet detects a
# great excess in few.
BETS = np.array([0.02, 0.1, 0.3, 0.9])


def check_rows(rows: Array, Sigma: Array) -> list[Alert]:
    """Test that the rows are independent, with second moment Sigma."""
    if _is_ordered(rows):
        need = "must return independent rows, as one call serves many trials"
        raise ValueError(f"sample(rng, n) {need}; they look sorted or ordered")
    # Half of the rows find the direction that most exceeds Sigma, and the
    # other half test it. It comes scaled so that v' Sigma v = 1.
    first, second = np.array_split(rows, 2)
    v = scipy.linalg.eigh(first.T @ first, Sigma)[1][:, -1]
    spread = np.sqrt(Sigma.diagonal())
    # If Sigma is ill conditioned, its rounding alone can put v' Sigma v off.
    rounding = len(v) * EPS * (abs(v) @ spread) ** 2
    if _mean_exceeds_one(ratios := (second @ v) ** 2 / (1 + rounding)):
        raise ValueError(
            f"sample(rng, n) has {ratios.mean():.3g} times the second moment "
            "that Sigma promises, in one direction. Sigma must be E[phi phi']:"
            " the covariance plus the outer product of the mean."
        )
    return _shortfall(rows / spread, "sample(rng, n), in {},")


def check_noise(noise: Array) -> list[Alert]:
    """Test that the noise, with a row a trial, has mean 0 and variance 1."""
    # Noise may be correlated within a trial, so a short rise proves nothing.
    # Over 100 steps one way do, and a thousand trials are ample to show them.
    if _is_sorted(noise[:1000], steps=101):
        raise ValueError("noise(rng, shape) must not sort its draws.")
    # For noise e, each of e^2, (e + 1)^2 / 2 and (e - 1)^2 / 2 has mean 1.
    # Only the trials need be independent, so each is averaged first.
    mean, square = noise.mean(axis=1), squares(noise.T) / noise.shape[1]
    tests = [square, (square + 1) / 2 + mean, (square + 1) / 2 - mean]
    exceeds = any(map(_mean_exceeds_one, tests))
    if not exceeds and len(noise) < 200:
        # It takes 200 trials to show a variance of 1.15, so with fewer we
        # also use pairs within a trial. Correlation between neighbours cannot
        # inflate both their sums and their differences.
        a, b = noise[:, :-1:2].ravel(), noise[:, 1::2].ravel()
        exceeds = all(_mean_exceeds_one(c**2 / 2) for c in (a + b, a - b))
    if exceeds:
        raise ValueError(
            "noise(rng, shape) must have mean 0 and variance 1, not "
            f"{noise.mean():.2f} and {noise.var():.3g}; sigma sets its size"
        )
    return _shortfall(noise.reshape(-1, 1), "noise(rng, shape)")


def _mean_exceeds_one(values: Array) -> bool:
    """Test independent values >= 0 by betting (Waudby-Smith, Ramdas, 2024).

    If their mean is at most 1, so is that of the product of 1 + s (value - 1),
    for a bet s below 1. By Markov's inequality the product is seldom large.
    """
    gains = values / ALLOWED_RATIO - 1
    log_wealth = np.log1p(np.outer(BETS, gains)).sum(axis=1)
    return log_wealth.max() > np.log(len(BETS) / FALSE_ALARM)


def _shortfall(draws: Array, source: str) -> list[Alert]:
    """Warn of columns whose mean square is six standard errors below 0.9.

    A smaller deficit is too slight to warn of, and six standard errors is
    the normal quantile of FALSE_ALARM. The standard error is at most
    sqrt(fourth / n), where `fourth` is the fourth moment, but constant draws
    and heavy tails give none to trust. A small sample can hide its tails, so
    the limit on the kurtosis grows with n: past that of uniform draws at 200,
    normal ones at 1,000 and Laplace ones at 8,000. `make heavy-tails` shows
    that heavy-tailed laws of variance 1 then get no warning.
    """
    n, mean = len(draws), squares(draws) / len(draws)
    fourth, most_kurtosis = squares(draws**2) / n, min(np.cbrt(n / 35), 8)
    varies = (draws != draws[0]).any(axis=0)
    trusted = varies & (fourth < most_kurtosis * mean**2)
    (short,) = np.nonzero(trusted & (mean + 6 * np.sqrt(fourth / n) < 0.9))
    message = (
        f"{source} has only {mean[short].max(initial=0):.2g} of the promised "
        "second moment. Unless a rare event makes up the rest, rescale it."
    )
    return [Alert(UserWarning, message, short)] if len(short) else []


def _is_sorted(draws: Array, steps: int) -> bool:
    """Say if the draws move this often along the last axis, all one way."""
    signs = np.sign(np.diff(draws))
    return bool(abs(signs.sum()) == np.count_nonzero(signs) >= steps)


def _is_ordered(rows: Array) -> bool:
    """Test whether rows are nearer to their neighbours than to distant rows.

    Of three independent rows, the first is as likely to be nearer to the
    second as to the third. This is a sign test, by Hoeffding's inequality.
    """
    # The sign test needs over a hundred rows. A sorted column shows in fewer:
    # 16 distinct values fall in order by chance twice in 16!, or 1e-13. Past
    # 200 rows the sign test takes over.
    if any(_is_sorted(column, steps=15) for column in rows[:200].T):
        return True
    n = min(len(rows) // 3, 2000)  # Plenty, for an order that one can see.
    row, neighbour = rows[: 2 * n : 2], rows[1 : 2 * n : 2]
    distant = rows[len(rows) - n :]
    signs = np.sign(abs(row - distant) - abs(row - neighbour))
    log_odds = np.log(rows.shape[1] / FALSE_ALARM)
    return any(signs.sum(axis=0) > np.sqrt(2 * squares(signs) * log_odds))
