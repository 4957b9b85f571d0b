"""The tests behind the checks.

Each takes the data, the relation and the claimed value, and returns a Finding.
Its `score` is the test statistic over the critical value, so 1 is the limit.
"""

from typing import Any

import numpy as np
import scipy

from lsqlib import _inputs
from lsqlib._arrays import EPS, Array
from lsqlib.check.finding import LAW, Finding, Text, number, numbers, violation

# A book of a thousand checks then fails under one seed in a thousand.
FALSE_ALARM = 1e-6
# Stricter than FALSE_ALARM needs (4.9), as the test of a mean is approximate.
STANDARD_ERRORS = 5.5
# What a stable algorithm may lose at a condition number near a million.
REL_TOL = 1e-10
# An entry that cancels to 0, as in Q'Q = I, keeps the others' rounding: some
# hundreds of ulps of the largest.
CANCELLATION = 1e-13
# Entries whose scores are this close are equally bad, to the digits shown.
TIE = 1e-4

HEAVY_TAILS = (
    "a few trials dominate the variance, so the standard error cannot be "
    "trusted; use check.quantile or check.law, or many more trials"
)
NO_SPREAD = (
    "the trials are all equal to rounding, and a rare event may be missing; "
    "use check.probability for an event, or check.value for a constant"
)


def value(data: Any, relation: str, claim: Any, scale: Array) -> Finding:
    """Compare entry by entry, to rounding."""
    observed = _inputs.array(data, "observed")
    target = _target(claim, relation, observed.shape or np.shape(claim))
    observed = np.broadcast_to(observed, target.shape)
    size = np.abs(observed)
    roundoff = REL_TOL * np.maximum(size, scale) + CANCELLATION * size.max()
    excess = violation(gap := target - observed, relation)
    failed = excess > roundoff
    at = _worst(excess, failed, roundoff.max())
    # Rounding has no distribution, so a value is either exact or far off.
    score = np.copysign(np.inf, gap[at]) if failed[at] else 0

    # Optional: put it into words.
    pair = numbers(observed[at], target[at], failed[at], 6, roundoff[at])
    if np.asarray(data).dtype == np.asarray(claim).dtype == bool:
        pair = ["yes" if each[at] else "no" for each in (observed, target)]
    detail = f"off by {number(excess[at], 3)}" if failed[at] else "to rounding"
    if failed.any() and failed.size > 1:
        detail += f"; wrong in {failed.sum():,} of {failed.size:,} entries"
    text = Text("computed value", pair[0], pair[1], detail)

    return Finding(text, relation, score, trials=0, entries=failed.size)


def mean(data: Any, relation: str, claim: Any, scale: Array) -> Finding:
    """Student's test, with Hall's (1992) correction for skewness.

    The score is claim - mean, over about 5.5 standard errors, times a weight.
    That is near 1 for symmetric data or many trials, and less towards a long
    tail. It is 0 where the standard error means nothing: with no spread, or
    towards a tail so `heavy` that a few trials dominate the variance. Such
    data are also `undecided`.
    """
    samples = np.atleast_1d(_inputs.array(data, "samples"))
    trials = _inputs.integer(len(samples), "the number of samples", least=2)
    target = _target(claim, relation, samples.shape[1:])
    if np.asarray(data).dtype == bool:
        return _frequency(samples, relation, target)

    size = np.maximum(np.abs(samples).max(axis=0), np.finfo(float).tiny)
    roundoff = REL_TOL * np.maximum(size, scale)
    scaled = samples / size  # So that no square or cube overflows.
    average = size * scaled.mean(axis=0)
    deviation, skewness, heavy = _shape(scaled - scaled.mean(axis=0))
    constant = size * deviation <= roundoff
    standard_error = size * deviation / np.sqrt(trials - 1)

    # Entries share the normal tail beyond STANDARD_ERRORS, by Bonferroni, and
    # the threshold is Student's quantile for each one's share.
    tail = scipy.special.ndtr(-STANDARD_ERRORS) / average.size
    threshold = -scipy.special.stdtrit(trials - 1, tail)
    critical = np.maximum(threshold * standard_error, roundoff)
    gap = target - average
    # The score is capped at 1 / eps, so that its square stays finite.
    uncorrected = gap / np.maximum(critical, EPS * np.abs(gap))

    # Optional: find the weight. A sample that misses its long tail has too
    # small a standard error, and a mean that falls short. So a target on that
    # side, where u > 0, is harder to reject. With Student's t, and a =
    # skewness / sqrt(trials), Hall's statistic is t + a t^2/3 + a^2 t^3/27 +
    # a/6. We drop a/6, since |a| < 1. With u = -a t, the rest is t times the
    # weight below, which we cap at 1.
    u = uncorrected * threshold * skewness / np.sqrt(trials)
    weight = np.minimum(1 - u / 3 + u**2 / 27, 1)
    weight = np.where(constant | (heavy & (u > 0)), 0, weight)

    excess = violation(uncorrected, relation)
    failed = excess * weight > 1
    at = _worst(excess, failed, TIE)
    score = uncorrected[at] * weight[at]

    undecided, detail = "", "no spread"
    if (heavy & ~constant).any():
        undecided = HEAVY_TAILS
    elif (constant & (excess > 1)).any():
        undecided = NO_SPREAD

    # Optional: put it into words.
    if not constant[at]:
        detail = f"{abs(uncorrected[at]) * threshold:.1f} standard errors away"
    pair = numbers(average[at], target[at], failed[at], 4, roundoff[at])
    spread = f" ± {number(standard_error[at], 2, roundoff[at])}"
    text = Text("mean", pair[0], pair[1], detail, spread)

    return Finding(text, relation, score, trials, average.size, undecided)


def _shape(centred: Array) -> tuple[Array, Array, Array]:
    """Optional: the standard deviation, skewness, and if tails are heavy.

    By the Berry-Esseen theorem, the normal approximation errs by about the
    third absolute moment over the root of the trials. The limit on it has
    three ranges, and `make heavy-tails` measures what each stops.

    - From 2,000 trials it is 0.09 times the root. That stopped every simulated
      sample of F(5, 3), whose variance is infinite, and most samples of t(2).
    - From 200 to 2,000 it is 4, above that of ordinary data (1.6 if Gaussian,
      2.4 if exponential).
    - A smaller sample can hardly show 4, so the limit falls along a line, to
      2.3 at 20 trials, which Gaussian data seldom reach.
    """
    squares = centred**2
    deviation = np.sqrt(squares.mean(axis=0))
    cubes = squares * centred / np.maximum(deviation, REL_TOL) ** 3
    root = np.sqrt(len(centred))
    small_sample_limit = 1.5 + 0.18 * root
    limit = min(max(4, 0.09 * root), small_sample_limit)
    heavy = np.abs(cubes).mean(axis=0) > limit
    return deviation, cubes.mean(axis=0), heavy


def probability(data: Any, relation: str, claim: Any) -> Finding:
    """The binomial test of one event."""
    events = _inputs.array(data, "events", (1,))
    if ((events != 0) & (events != 1)).any():
        raise ValueError("events must be booleans")
    chance = _inputs.array(claim, relation, (0,))
    # A tail bound turns vacuous, not wrong, when a reader lowers N.
    vacuous_as = "at_most" if chance > 1 else "at_least"
    if not 0 <= chance <= 1 and relation != vacuous_as:
        raise ValueError(f"{relation} must lie in [0, 1], got {chance:g}")
    return _frequency(events, relation, chance)


def _frequency(events: Array, relation: str, chance: Array) -> Finding:
    """The exact binomial test of each entry."""
    trials, hits = len(events), events.sum(axis=0)
    score = _binomial(hits, trials, chance, relation)
    excess = violation(score, relation)
    at = _worst(excess, excess > 1, TIE)

    # Optional: put it into words.
    rate = hits[at] / trials
    error = np.sqrt(rate * (1 - rate) / trials)
    detail = f"{hits[at]:,.0f} events, against {chance[at] * trials:,.1f}"
    detail = detail if 0 <= chance[at] <= 1 else "not a probability"
    spread = f" ± {number(error, 2)}" if error else ""
    text = Text("frequency", number(rate), number(chance[at]), detail, spread)

    return Finding(text, relation, score[at], trials, hits.size)


def quantile(data: Any, relation: str, claim: Any, level: float) -> Finding:
    """The binomial test of how many samples fall below the bound."""
    samples = _inputs.array(data, "samples", (1,))
    bound = float(_inputs.array(claim, relation, (0,)))
    trials, margin = len(samples), _margin(bound, samples)
    # Samples at the bound count on whichever side favours the claim.
    fewest = np.count_nonzero(samples < bound - margin)
    most = np.count_nonzero(samples <= bound + margin)
    below = np.clip(round(level * trials), fewest, most)
    # A higher bound has more samples below it, so the sign is reversed.
    score = -_binomial(below, trials, np.array(level), relation)

    # Optional: put it into words.
    observed = float(np.quantile(samples, level, method="inverted_cdf"))
    share = number(100 * (1 - most / trials), 3)
    detail = f"exceeded in {share}% of the trials"
    pair = numbers(observed, bound, violation(score, relation) > 1)
    text = Text(f"{100 * level:g}% quantile", pair[0], pair[1], detail)
    if relation == "at_most" and 0 < observed < bound:
        text = text._replace(slack=f" (slack {number(bound / observed, 2)}×)")

    return Finding(text, relation, float(score), trials)


def law(data: Any, relation: str, cdf: Any) -> Finding:
    """The Dvoretzky-Kiefer-Wolfowitz band, with Massart's constant."""
    x = np.sort(_inputs.array(data, "samples", (1,)))
    if relation != "equals" or not callable(cdf):
        raise TypeError("the cdf must be a function, and be given as equals")
    # The two limits differ at an atom, which a computed sample may just miss.
    margin = _margin(x, x)
    sides = x - margin, x + margin
    left, right = (_inputs.shaped(cdf(at), "cdf(x)", x.shape) for at in sides)
    # A cdf that is computed by quadrature or a series may dip a little. A dip
    # of 1e-6 is far inside the band, for any sample that fits in memory.
    if np.diff([left, right], prepend=0, append=1).min() < -1e-6:
        raise ValueError("cdf(x) must rise from 0 to 1; is it a density?")
    steps = np.arange(len(x) + 1) / len(x)
    gap = max(np.max(steps[1:] - right), np.max(left - steps[:-1]))
    band = np.sqrt(np.log(2 / FALSE_ALARM) / (2 * len(x)))

    # Optional: put it into words.
    detail = f"{number(gap / band, 2)} times the largest gap allowed"
    text = Text(LAW, f"gap {number(gap, 2)}", number(band, 2), detail)

    # The gap may be at most the band, so this is judged as a one-sided claim.
    return Finding(text, "at_most", -gap / band, len(x))


def _margin(x: Any, samples: Array) -> Array:
    """Optional: how far rounding may have moved a sample that should be x.

    Far from 0, as for timestamps, that must stay small beside the spread of
    the samples, if they have any. There it is only some hundreds of ulps.
    """
    size = np.minimum(np.abs(x), np.ptp(samples) or np.inf)
    return REL_TOL * size + CANCELLATION * np.abs(x) + np.finfo(float).tiny


def _target(claim: Any, relation: str, shape: tuple[int, ...]) -> Array:
    """Return the claimed value, with an entry for each one of the data."""
    target = _inputs.array(claim, relation)
    try:
        return np.broadcast_to(target, shape)
    except ValueError:
        misfit = f"has shape {target.shape}, but the data give shape {shape}"
        raise ValueError(f"{relation} {misfit}") from None


def _binomial(hits: Any, trials: int, chance: Array, relation: str) -> Array:
    """The exact tail probability of a count, as a Finding's score.

    That is its normal quantile, over that of the level that rejects.
    The entries share that level, by Bonferroni.
    """
    hits, possible = np.asarray(hits, dtype=int), np.clip(chance, 0, 1)
    # The binomial chances of at most, and of at least, this many hits.
    as_few = scipy.special.bdtr(hits, trials, possible)
    as_many = scipy.special.bdtrc(hits - 1, trials, possible)
    tail = np.where(chance == possible, np.minimum(as_few, as_many), 0)
    level = FALSE_ALARM / hits.size / (2 if relation == "equals" else 1)
    z = scipy.special.ndtri(np.clip(tail, np.finfo(float).tiny, 0.5))
    return np.sign(chance - hits / trials) * z / scipy.special.ndtri(level)


def _worst(excess: Array, failed: Any, tie: Any) -> tuple[Any, ...]:
    """Optional: the worst entry that fails, or else the worst of all.

    Rounding, which differs between machines, never decides among equals.
    """
    excess = np.where(failed | ~failed.any(), excess, -np.inf)
    first = np.argmax(excess >= excess.max() - tie)
    return np.unravel_index(first, excess.shape)
