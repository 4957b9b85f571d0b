"""How often each kind of check rejects a claim that is true.

One in a million cannot be counted, so the first table loosens every check to
one in a hundred. The second keeps the real threshold for a mean, the only
approximate test, and reaches its rare alarms by importance sampling.
"""

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any
from unittest import mock

import numpy as np
from scipy import special, stats

from lsqlib import check
from lsqlib._arrays import Array
from lsqlib.check import evidence

LOOSE_LEVEL, COUNTED_RUNS, TILTED_RUNS = 0.01, 10_000, 1_000
ATOMS, FEW_TRIALS, ENTRIES = 20_000, 20, 36
LAWS = {
    "Gaussian": stats.norm(),
    "exponential": stats.expon(),
    "lognormal": stats.lognorm(1),
    "gamma(0.08)": stats.gamma(0.08),
    "F(5, 3)": stats.f(5, 3),
    "coin(0.02)": stats.bernoulli(0.02),
}


def rejects(kind: Callable[..., Any], *data: Any, **claim: Any) -> bool:
    try:
        kind("true", *data, **claim)
    except check.Failed:
        return True
    return False


def true_claims(law: Any) -> dict[str, Callable[[Array], bool]]:
    """For each kind of check, whether it rejects a truth about a sample."""
    mean, high, cut = law.mean(), law.ppf(0.95), law.ppf(0.9)
    chance = law.sf(cut)
    return {
        "value": lambda x: rejects(
            check.value, x.var(), equals=np.mean(x**2) - x.mean() ** 2
        ),
        "mean": partial(rejects, check.mean, equals=mean),
        "probability": lambda x: rejects(
            check.probability, x > cut, equals=chance
        ),
        "quantile": partial(rejects, check.quantile, level=0.95, at_most=high),
        "law": partial(rejects, check.law, cdf=law.cdf),
    }


def counted_rates(law: Any, trials: int, rng: np.random.Generator) -> Array:
    claims = true_claims(law).values()
    with mock.patch.multiple(
        evidence,
        FALSE_ALARM=LOOSE_LEVEL,
        STANDARD_ERRORS=stats.norm.isf(LOOSE_LEVEL / 2),
    ):
        samples = (
            law.rvs(trials, random_state=rng) for _ in range(COUNTED_RUNS)
        )
        return np.mean([[c(x) for c in claims] for x in samples], axis=0)


def tilted_rate(atoms: Array, trials: int, rng: np.random.Generator) -> float:
    """The false-alarm rate of a mean, to within about a tenth.

    The samples are uniform on `atoms`. We draw them from a law tilted towards
    an alarm on one side, and weigh each alarm by its likelihood ratio.
    """
    atoms = (atoms - atoms.mean()) / atoms.std()
    rate = 0.0
    for side in (-1, 1):
        tilt = side * evidence.STANDARD_ERRORS / np.sqrt(trials)
        log_mean = special.logsumexp(tilt * atoms, b=1 / len(atoms))
        chances = special.softmax(tilt * atoms)
        weights = np.zeros(TILTED_RUNS)
        for run in range(TILTED_RUNS):
            x = np.repeat(atoms, rng.multinomial(trials, chances))
            if side * x.sum() > 0 and rejects(check.mean, x, equals=0):
                weights[run] = np.exp(trials * log_mean - tilt * x.sum())
        rate += weights.mean()
    return rate


def few_trials_rate(law: Any, rng: np.random.Generator) -> float:
    """With few trials, the real threshold's alarms are frequent enough."""
    samples = law.rvs((5 * COUNTED_RUNS, FEW_TRIALS), random_state=rng)
    mean = law.mean()
    return float(
        np.mean([rejects(check.mean, x, equals=mean) for x in samples])
    )


def many_entries_rate(
    atoms: Array, trials: int, rng: np.random.Generator
) -> float:
    """The union bound for a claim whose entries share the level."""
    shared = stats.norm.isf(stats.norm.sf(evidence.STANDARD_ERRORS) / ENTRIES)
    with mock.patch.object(evidence, "STANDARD_ERRORS", shared):
        return ENTRIES * tilted_rate(atoms, trials, rng)


def main() -> None:
    rng = np.random.default_rng(0)
    warnings.simplefilter("ignore", check.Inconclusive)
    kinds = " | ".join(true_claims(stats.norm()))
    print(f"| Data | {kinds} |\n|---|{'--:|' * 5}")
    for name, law in LAWS.items():
        rates = counted_rates(law, 2_000, rng)
        print(f"| {name} |", *(f"{rate:.2%} |" for rate in rates), flush=True)

    sizes = (200, 2_000, 10_000, 50_000)
    heads = " | ".join(f"{trials:,}" for trials in (FEW_TRIALS, *sizes))
    print(f"\n| Data | Skewness | {heads} | 10,000 × {ENTRIES} |")
    print(f"|---|{'--:|' * 7}")
    for name, law in LAWS.items():
        atoms = law.ppf((np.arange(ATOMS) + 0.5) / ATOMS)
        found = [
            few_trials_rate(law, rng),
            *(tilted_rate(atoms, trials, rng) for trials in sizes),
            many_entries_rate(atoms, 10_000, rng),
        ]
        row = f"| {name} | {abs(stats.skew(atoms)):.1f} |"
        print(row, *(f"{rate:.1e} |" for rate in found), flush=True)


if __name__ == "__main__":
    main()
