"""Checks that could have failed: test a claim, and reject its rivals.

A check passes when the data agree with the claim and reject every rival. It
raises `Failed` when the data reject the claim, which happens to a true claim
about once in a million runs at most. When a rival survives, or the data cannot
decide, it warns with `Inconclusive`; a notebook shows only the verdict.
"""

from lsqlib.check.claims import Rival, law, mean, probability, quantile, value
from lsqlib.check.outcomes import Failed, Inconclusive, refuted
from lsqlib.check.verdict import Verdict

__all__ = [
    "value", "mean", "probability", "quantile", "law", "refuted",
    "Rival", "Verdict", "Failed", "Inconclusive",
]  # fmt: skip
