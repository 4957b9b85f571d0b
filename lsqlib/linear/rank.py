"""The numerical rank, and the warnings about what the data cannot settle.

Singular values are those of Phi with columns of length 1, and the cuts are
relative, so that the rank depends on neither the units nor N.
"""

import warnings
from contextvars import ContextVar
from typing import NamedTuple

import numpy as np

from lsqlib._arrays import Array, Indices, Mask, squares, unit_columns
from lsqlib._inputs import name_columns

# Centring or converting data loses three or four digits, so an intended
# dependency holds to 12 or 13.
RANK_CUT = 1e-12
# Rounding shows as a sudden fall by this factor, half the digits of the cut.
# Real singular values, as of the powers of years, fall by about 1e-3 a step.
GAP = 1e-6
# Anything this far below the largest may be rounding, with a gap or without.
ROUNDING = 1e-14
# Rounding may reach this far, but so do real problems: NIST's Filip is 2e-10.
AMBIGUOUS = 1e-10
# Columns whose means are this small beside their entries were centred. For
# one column, that happens by chance with a probability of about 1e-8 sqrt(N),
# and it allows for rounding in removing a mean of 1e7 times the spread.
CENTRED = 1e-8
# The seven digits of float32, less three for centring.
AMBIGUOUS_IN_FLOAT32 = 1e-4

DEPENDENT = (
    "Phi has numerical rank {}, not {}. Linearly dependent or zero: {{}}. "
    "theta is the solution of minimum norm. Drop what is redundant, or centre "
    "before taking powers. (Wide data lose one rank when they are centred.)"
)
NEARLY_DEPENDENT = (
    "Dependent to nearly the precision of {}, but fitted as independent: "
    "{{}}. Drop what is redundant, or centre before taking powers."
)
TINY = (
    f"Below {ROUNDING:g} of the largest column of Phi, and fitted as given: "
    "{}. Drop what is rounding noise, and change the units of what is real."
)


class RankWarning(UserWarning):
    """Some columns are linearly dependent, or so nearly that they may be."""


class ScaleWarning(UserWarning):
    """A column is so small beside the largest that it may be noise."""


class Alert(NamedTuple):
    """A warning not yet issued. Its message has {} for the columns."""

    category: type[Warning]
    message: str
    columns: Indices


# Where `simulate` has set this, `warn` issues nothing, and stores in it the
# first warning of each kind. Unlike a warning filter, it is local to a thread.
DEFERRED: ContextVar[dict] = ContextVar("DEFERRED")


def warn(alerts: list[Alert], Phi: object, stacklevel: int = 3) -> None:
    """Issue the warnings, with the names of the columns if Phi has any."""
    for alert in alerts:
        if (held := DEFERRED.get(None)) is not None:
            held.setdefault(alert.category, (alert, Phi))
        else:
            message = alert.message.format(name_columns(alert.columns, Phi))
            warnings.warn(message, alert.category, stacklevel)


class Spectrum:
    """The SVD of A, with columns scaled to length 1, and its rank.

    `ratios` holds each singular value over the one before. `has_gap` says
    that the rank ends at a sudden fall, and not where the values fade away.
    """

    def __init__(self, A: Array) -> None:
        # A is often wide, and LAPACK is quicker on the tall transpose.
        self.V, s, _ = np.linalg.svd(unit_columns(A).T, full_matrices=False)
        # In wide data the rounding of all d columns adds up in one value, so
        # the values are relative to the Frobenius norm, and not the largest.
        order = 2 if A.shape[1] > len(A) else np.inf
        self.values = s / (np.linalg.norm(s, order) or 1)
        self.ratios = self.values / np.append(1, self.values[:-1])
        # The rank ends at the first value below ROUNDING, or at the first that
        # is below RANK_CUT after a fall by GAP.
        sudden = (self.values < RANK_CUT) & (self.ratios < GAP)
        self.rank = leading_count(~sudden & (self.values > ROUNDING))
        self.has_gap = self.rank > 0 and sudden[: self.rank + 1].any()

    def alerts(self, limit: float, dtype: str) -> list[Alert]:
        """Optional: warn of singular values below `limit`, if any."""
        full_rank = len(self.values)
        sure_rank = np.sum(self.values[: self.rank] > limit)
        if sure_rank == full_rank:
            return []
        # share[j] is the squared length of the projection of the j-th unit
        # vector on the null space. It is positive if column j takes part in a
        # dependency. Rounding alone can make it RANK_CUT, plus the ratio of
        # the singular values at the cut. Whatever that ratio, we name a column
        # whose coefficient is a tenth of the largest; a share is its square.
        share = 1 - squares(self.V[:, :sure_rank].T)
        least = min(RANK_CUT + self.ratios[sure_rank], share.max() / 100)
        message = NEARLY_DEPENDENT.format(dtype)
        if self.rank < full_rank:
            message = DEPENDENT.format(self.rank, full_rank)
        return [Alert(RankWarning, message, np.flatnonzero(share > least))]


def is_centred(Phi: Array, lengths: Array) -> bool:
    """Say whether the nonzero columns, of these lengths, all sum to 0.

    The test is on mean^2 / mean square, averaged over the columns.
    """
    sums = (np.ones(len(Phi)) @ Phi)[lengths > 0] / lengths[lengths > 0]
    N, d = len(Phi), len(sums)

    # Optional: the limit is CENTRED, except that wide data centred in float32
    # may sum to 0 to only three digits. They have too many columns for that to
    # be chance. Past 100 rows the limit tightens, to keep the sums under a
    # tenth of an entry: centred data less one row are not centred. Counts, and
    # other multiples of 1/8, fit in float32 but were not rounded to it.
    single = (Phi[0].astype("f4") == Phi[0]).all() and np.any(Phi[0] % (1 / 8))
    limit = 0.1 / max(N, 100) if single and d > N else CENTRED

    return bool(sums @ sums < N * d * limit**2)


def leading_count(passed: Array) -> int:
    """Count the true entries before the first false one."""
    return int(np.cumprod(passed).sum())


def float32_alerts(Phi: Array, A: Array) -> list[Alert]:
    """Optional: warn of a dependency among columns rounded to float32.

    A is Phi with its columns scaled. Adding an intercept loses the type, so we
    use a rule of our own. A float32 has 24 significant bits, and centring
    leaves it over 14. A column counts as rounded if most entries have 15 to
    24, since in exact data, such as powers of a grid, only a few do. Counts
    and dates are exempt: they go in whole steps, between 0 and 2^24.
    """
    sample = Phi[:: 1 + len(Phi) // 300]  # So many rows show the type.
    (single,) = np.nonzero(_fits(sample, 24).all(axis=0))
    counts = (sample >= 0) & (sample < 2**24) & (sample % 1 == sample[0] % 1)
    rounded = ~_fits(sample, 14) & ~counts.all(axis=0)
    mostly_rounded = rounded.sum(axis=0) > (sample != 0).sum(axis=0) / 2
    if not mostly_rounded[single].any():
        return []
    X = A[:, single]
    # In float32, the mean of many rows can be off by several percent of the
    # spread, which would hide a dependency. So up to a tenth is taken off.
    if len(single) < len(X) and all(abs(X.mean(0)) <= X.std(0) / 10):
        X -= X.mean(axis=0)
    alerts = Spectrum(X).alerts(AMBIGUOUS_IN_FLOAT32, "float32")
    return [alert._replace(columns=single[alert.columns]) for alert in alerts]


def _fits(X: Array, bits: int) -> Mask:
    """Say which entries have at most this many significant bits."""
    return np.ldexp(np.frexp(X)[0], bits) % 1 == 0


def scale_alerts(lengths: Array) -> list[Alert]:
    """Describe the columns that are tiny beside the longest, but not zero."""
    (tiny,) = ((lengths > 0) & (lengths < ROUNDING * lengths.max())).nonzero()
    return [Alert(ScaleWarning, TINY, tiny)] if len(tiny) else []
