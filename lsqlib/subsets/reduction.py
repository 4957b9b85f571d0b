"""Reduce a subset problem to a small one, free of units and of `always`."""

import numpy as np

from lsqlib._arrays import EPS, Array, Indices, norms, unit_columns
from lsqlib.linear import RANK_CUT
from lsqlib.subsets import gram_schmidt as gs

# Residuals this close always tie, which absorbs the rounding in the bounds.
RELATIVE_TIE = 1e-12
# A test that subtracts squares must let through anything this close.
MARGIN = 16 * RELATIVE_TIE


class Problem:
    """The `columns` to choose from and the `responses`, in the basis Q.

    `labels` numbers the columns as in Phi. The `spare` ones are zero or repeat
    an earlier one: they improve no subset, and each would double the ties.
    `outside` is the length of what Q misses of each response, and `full_fit`
    that of the reduced response's residual from all the columns together.
    A vector is off by about `roundoff` times its magnitude.
    """

    def __init__(self, Phi: Array, Y: Array, always: Indices) -> None:
        (N, d), A, Y = Phi.shape, unit_columns(Phi), unit_columns(Y)
        self.Q, s, _ = np.linalg.svd(A, full_matrices=False)
        Z = self.Q.T @ Y
        self.outside = norms(Y - self.Q @ Z)
        # No subset can fit that part of y. Keeping only a small share of it
        # sharpens the comparison of subsets. Keeping none would let rounding
        # separate the subsets that tie at the full fit.
        kept = self.outside / 1024
        self.full_fit = np.hypot(kept, norms(Z[s <= RANK_CUT]))
        # A working estimate, not a worst-case bound. Centred or converted data
        # came with rounding of their own, and a dependency shows how much.
        roundoff = (4 + N**0.5 / 4) * EPS
        self.roundoff = s.max(where=s <= RANK_CUT, initial=roundoff)

        probes = np.random.default_rng(0).standard_normal((d, gs.PROBES))
        columns = np.c_[A.T @ self.Q, np.zeros(d), probes / gs.PROBES**0.5]
        self.responses = np.c_[Z.T, kept, np.zeros((len(Z.T), gs.PROBES))]
        for j in always:
            unit = gs.direction(columns[j])
            gs.project(columns, unit)
            gs.project(self.responses, unit)
        self.labels = np.setdiff1d(_distinct(columns), always)
        self.spare = np.delete(np.arange(d), np.append(always, self.labels))
        self.columns = columns[self.labels]

    def interval(self, residuals: Array, which: Indices | int) -> tuple:
        """Return the range of each length. Overlapping ranges are a tie.

        The winner is the first subset whose lower end is at most every upper
        end, so true ties break alike in any order of search. But a nearly
        singular subset has a wide range, and could win while clearly worse.
        So its lower end is raised, unless it has reached the `full_fit` of
        the response numbered `which`: a perfect fit must end the search.
        """
        length = gs.length(residuals)
        error = self.roundoff * gs.magnitude(residuals) + RELATIVE_TIE * length
        # Under two digits have cancelled, or the length still has ten.
        narrow = error < 64 * self.roundoff + 1e-10 * length
        # A fit with under six digits of y right is not called perfect.
        perfect = (length - error <= self.full_fit[which]) & (error < 1e-6)
        low = np.where(narrow | perfect, length - error, length + error / 2)
        return low, length + error


def _distinct(columns: Array) -> Indices:
    """List the columns that are neither zero nor a multiple of an earlier.

    Once scaled, multiples have equal components along any line, up to sign.
    Sorting by that component along an irregular line puts them side by side.
    """
    units = gs.direction(columns)[gs.DATA].T
    component = np.sin(np.arange(1, len(units) + 1) ** 2) @ units
    units *= np.copysign(1, component)
    order = np.argsort(np.abs(component))
    starts = norms(np.diff(units[:, order], prepend=0)) > RANK_CUT
    return np.minimum.reduceat(order, np.flatnonzero(starts))
