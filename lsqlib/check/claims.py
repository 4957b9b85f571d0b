"""The five checks. Each puts a claim and its rivals to the same test."""

import warnings
from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Any

from lsqlib import _inputs
from lsqlib._arrays import ArrayLike
from lsqlib.check import evidence, outcomes
from lsqlib.check.verdict import Verdict

Rivals = Mapping[str, Any] | None


@dataclass(frozen=True, eq=False)
class Rival:
    """A wrong version of a claim with its own data, relation, or both.

    What is left out is taken from the claim. ``Rival(events)`` makes the same
    claim about other data, and ``Rival(at_least=0)`` another claim about the
    same data. In `law`, give a rival's cdf as `equals`.
    """

    data: ArrayLike | None = None
    _: KW_ONLY
    equals: Any = None
    at_most: ArrayLike | None = None
    at_least: ArrayLike | None = None


def value(
    label: str,
    observed: ArrayLike,
    *,
    equals: ArrayLike | None = None,
    at_most: ArrayLike | None = None,
    at_least: ArrayLike | None = None,
    wrong: Rivals = None,
    scale: float = 0.0,
) -> Verdict:
    """Check an identity or inequality in every entry, to rounding.

    Parameters
    ----------
    label : str
        The label of the result being checked.
    observed : array_like
        What was computed. One entry is enough to refute a statement.
    equals, at_most, at_least : array_like
        The claim. Give exactly one.
    wrong : dict, optional
        Names of rivals, each with a `Rival`, or with a value that is read
        with the claim's relation.
    scale : float, optional
        An entry may be off by 1e-10 of its own size, or of `scale` if that
        is larger, and by 1e-13 of the largest entry. A claim that everything
        is 0 needs a scale.

    Examples
    --------
    >>> from lsqlib import check
    >>> check.value("sum", 0.1 + 0.2, equals=0.3, wrong={"4": 0.4}).outcome
    'passed'
    """
    test = partial(evidence.value, scale=_inputs.nonnegative(scale, "scale"))
    # The claim is held as a Rival too, since it has the same fields.
    claim = Rival(observed, equals=equals, at_most=at_most, at_least=at_least)
    return _judge(label, claim, wrong, test)


def mean(
    label: str,
    samples: ArrayLike,
    *,
    equals: ArrayLike | None = None,
    at_most: ArrayLike | None = None,
    at_least: ArrayLike | None = None,
    wrong: Rivals = None,
    scale: float = 0.0,
) -> Verdict:
    """Check an expectation, rejecting beyond 5.5 standard errors.

    With few trials that limit is wider: Student's quantile at the same level.
    The label, the claim and the rivals are given as in `value`.

    Parameters
    ----------
    samples : array_like, shape (trials, ...)
        Independent trials along the first axis. When each is an array, the
        entries share the false-alarm rate. Booleans get the exact binomial
        test.
    scale : float, optional
        Differences below 1e-10 of this, or of the largest sample, are
        rounding. So subtract a large offset, as of timestamps, first.

    Notes
    -----
    Skewed data need some hundreds of trials. With only 20, a true mean fails
    twice in 100,000 runs on exponential data, and more often on more skewed
    data. An infinite variance raises that rate at any number of trials.

    When a few trials dominate the variance, the standard error cannot be
    trusted. Such a sample never passes. If its long tail is on the right, it
    can refute a value below its mean, but never one above.
    Unless it is boolean, a sample with no spread refutes nothing, since an
    event may be too rare to have shown. No test can notice a rare event that
    hides behind ordinary noise and has not happened once.

    Examples
    --------
    >>> import numpy as np
    >>> from lsqlib import check
    >>> x = np.random.default_rng(0).exponential(size=20_000)
    >>> check.mean("wait", x, equals=1, wrong={"median": np.log(2)}).outcome
    'passed'
    """
    test = partial(evidence.mean, scale=_inputs.nonnegative(scale, "scale"))
    claim = Rival(samples, equals=equals, at_most=at_most, at_least=at_least)
    return _judge(label, claim, wrong, test)


def probability(
    label: str,
    events: ArrayLike,
    *,
    equals: float | None = None,
    at_most: float | None = None,
    at_least: float | None = None,
    wrong: Rivals = None,
) -> Verdict:
    """Check the probability of an event, by the exact binomial test.

    The label, the claim and the rivals are given as in `value`.

    Parameters
    ----------
    events : array_like of bool, shape (trials,)
        Whether the event happened, in each independent trial.

    Examples
    --------
    >>> import numpy as np
    >>> from lsqlib import check
    >>> six = np.random.default_rng(0).integers(1, 7, size=20_000) == 6
    >>> check.probability("die", six, equals=1 / 6, wrong={"5": 0.2}).outcome
    'passed'
    """
    claim = Rival(events, equals=equals, at_most=at_most, at_least=at_least)
    return _judge(label, claim, wrong, evidence.probability)


def quantile(
    label: str,
    samples: ArrayLike,
    level: float,
    *,
    equals: float | None = None,
    at_most: float | None = None,
    at_least: float | None = None,
    wrong: Rivals = None,
) -> Verdict:
    """Check a bound that holds with high probability, and show its slack.

    With `at_most`, the claim is that a sample exceeds the bound with
    probability at most ``1 - level``; the exact binomial test decides. The
    slack is the bound divided by the observed quantile. The label, the claim
    and the rivals are given as in `value`. A sample may miss the bound by the
    rounding that `law` allows at an atom.

    Parameters
    ----------
    samples : array_like, shape (trials,)
        Independent trials.
    level : float
        Which quantile, strictly between 0 and 1.

    Examples
    --------
    >>> import numpy as np
    >>> from lsqlib import check
    >>> z = np.random.default_rng(0).standard_normal(20_000)
    >>> check.quantile("tail", z, 0.95, at_most=2, wrong={"1": 1}).outcome
    'passed'
    """
    if (level := _inputs.positive(level, "level")) >= 1:
        raise ValueError(f"level must be below 1, got {level:g}")
    test = partial(evidence.quantile, level=level)
    claim = Rival(samples, equals=equals, at_most=at_most, at_least=at_least)
    return _judge(label, claim, wrong, test)


def law(
    label: str, samples: ArrayLike, cdf: Callable, *, wrong: Rivals = None
) -> Verdict:
    """Check a distribution, by the Dvoretzky-Kiefer-Wolfowitz band.

    The gap shown is the largest distance between `cdf` and the empirical
    distribution function. It needs no moments, and the law may have atoms.
    A sample may miss an atom by 1e-10 of its size or, if that is less and not
    zero, of the samples' range, and by 1e-13 of its size.

    Parameters
    ----------
    samples : array_like, shape (trials,)
        Independent trials.
    cdf : callable
        The claimed distribution function; it is called on an array.
    wrong : dict, optional
        Names of rivals, each with a cdf or a `Rival`.

    Examples
    --------
    >>> import numpy as np
    >>> from scipy import stats
    >>> from lsqlib import check
    >>> z = np.random.default_rng(0).standard_normal(20_000)
    >>> check.law("square", z**2, stats.chi2(1).cdf,
    ...           wrong={"exponential": stats.expon.cdf}).outcome
    'passed'
    """
    claim = Rival(samples, equals=_inputs.function(cdf, "cdf"))
    return _judge(label, claim, wrong, evidence.law)


def statement(given: Any, data: Any, relation: str, target: Any) -> tuple:
    """Return the data, the relation and the claimed value, for a test.

    A rival is a Rival or just a value, and inherits what it omits from the
    other arguments. So 0.4 becomes (the claim's data, its relation, 0.4). The
    claim itself has nothing to inherit, which a relation of "" marks.
    """
    if not isinstance(given, Rival):
        given = Rival(**{relation: given})
    stated = {k: v for k, v in vars(given).items() if v is not None}
    if relation and list(stated) == ["data"]:
        return given.data, relation, target
    data = stated.pop("data", data)
    if len(stated) != 1:
        raise TypeError("give exactly one of equals, at_most and at_least")
    return data, *stated.popitem()


def _judge(label: str, claim: Rival, wrong: Rivals, test: Callable) -> Verdict:
    """Test the claim and each rival. Raise or warn unless the check passes."""
    if not isinstance(label, str):
        raise TypeError(f"label must be text, got {label!r:.40}")
    if not isinstance(wrong, Mapping | None):
        raise TypeError("wrong must be a dict from names to rivals")
    stated = statement(claim, data=None, relation="", target=None)
    finding, rivals = test(*stated), {}
    for name, rival in (wrong or {}).items():
        try:
            data, relation, target = statement(rival, *stated)
            found = test(data, relation, target)
            rivals[str(name)] = found._replace(own_data=data is not claim.data)
        except (TypeError, ValueError) as error:
            error.args = (f"in wrong[{name!r}], {error}",)
            raise
    verdict = Verdict(label, finding.text.quantity, finding, rivals)
    if verdict.outcome == "refuted":
        raise outcomes.Failed(verdict)
    if verdict.outcome == "inconclusive":
        warnings.warn(outcomes.Inconclusive(verdict), stacklevel=3)
    return verdict
