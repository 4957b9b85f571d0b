"""Score every subset by matrix products: for few subsets or many responses."""

from collections.abc import Iterator

import numpy as np

from lsqlib._arrays import Array, Indices, Mask
from lsqlib.subsets import gram_schmidt as gs
from lsqlib.subsets.budget import Budget, step_cost
from lsqlib.subsets.reduction import MARGIN, Problem

# Larger batches leave the processor's cache, and smaller ones cost more calls.
SCORES_AT_ONCE, RESIDUALS_AT_ONCE = 2**20, 2**12


class Table:
    """For each size up to `top`, all the `subsets`, in dictionary order.

    Each subset adds its last column to one of the size below, at the place
    given in `parents`, and so adds one of the `units` to its span.
    """

    def __init__(self, problem: Problem, top: int, budget: Budget) -> None:
        self.problem, self.budget = problem, budget
        levels = _levels(problem.columns, top)
        self.subsets, self.parents, self.units = zip(*levels)

    def search(self, sizes: list[int]) -> dict[int, Indices]:
        """Return the best subset of each size, with a row for each response.

        A subset explains what its parent does, and one square more.
        """
        Y, roundoff = self.problem.responses, self.problem.roundoff
        length = gs.length(Y) + roundoff
        # Single precision is twice as fast, and good enough to find the
        # contenders if the noise stands well clear of its rounding.
        dtype = "f4" if (length < 10 * self.problem.outside).all() else "f8"
        *units, data = (v[gs.DATA].astype(dtype) for v in (*self.units, Y))
        # A score has the error of the response, that of one direction from
        # each level, and that of the products.
        growth = sum(gs.magnitude(unit).max() for unit in self.units)
        error = roundoff * (gs.magnitude(Y) + growth * length)
        rounding = MARGIN + 3 * np.finfo(dtype).eps * len(Y.T) * len(units)
        margin = (length * (16 * error + rounding * length)).astype(dtype)
        best = {size: np.empty((len(Y), size), int) for size in sizes}
        step = SCORES_AT_ONCE // sum(map(len, units)) + 1
        for part in np.split(np.arange(len(Y)), range(step, len(Y), step)):
            explained = np.zeros((1, 1), dtype)
            for size, unit in enumerate(units):
                below, explained = explained, unit @ data[part].T
                explained *= explained
                explained += below.take(self.parents[size], axis=0)
                if size in best:
                    near = explained >= explained.max(axis=0) - margin[part]
                    best[size][part] = self._decide(size, near, part)
        return best

    def _decide(self, size: int, contends: Mask, part: Indices) -> Indices:
        """Pick each response's first contender that none clearly beats."""
        places, owners = np.divmod(np.flatnonzero(contends), len(part))
        low, cutoff = np.empty(len(places)), np.full(len(part), np.inf)
        for start in range(0, len(places), RESIDUALS_AT_ONCE):
            some = slice(start, start + RESIDUALS_AT_ONCE)
            which = part[owners[some]]
            residuals = self._residuals(size, places[some], which)[:, 0]
            self.budget.spend(step_cost(size * residuals.size))
            low[some], high = self.problem.interval(residuals, which)
            np.minimum.at(cutoff, owners[some], high)
        stands = low <= cutoff[owners]
        first = np.unique(owners[stands], return_index=True)[1]
        return self.subsets[size][places[stands][first]]

    def _residuals(self, size: int, places: Indices, which: Indices) -> Array:
        """Project these responses off the subsets at these places."""
        if size == 0:
            return self.problem.responses[which, None]
        left = self._residuals(size - 1, self.parents[size][places], which)
        return gs.project(left, self.units[size][places])


def _levels(columns: Array, top: int) -> Iterator[tuple]:
    """Run Gram-Schmidt on all subsets, at one projection for each.

    What column j adds to (..., i) is what it adds to (...), less its part
    along what i adds to (...). Those two subsets lie j - i places apart.
    """
    subsets, last = np.empty((1, 0), int), np.array([-1])
    units = np.zeros((1, columns.shape[1]))
    vectors = np.vstack([units, columns])[:, None]
    yield subsets, np.array([0]), units
    for _ in range(top):
        parent, j = np.nonzero(last[:, None] < np.arange(len(columns)))
        vectors = gs.project(vectors[parent + j - last[parent]], units[parent])
        units = gs.direction(vectors[:, 0])
        subsets, last = np.column_stack([subsets[parent], j]), j
        yield subsets, parent, units
