"""Score every subset by matrix products: for few subsets or many responses."""

from collections.abc import Iterator

import numpy as np

from lsqlib._arrays import Array, Indices
from lsqlib.subsets import gram_schmidt as gs
from lsqlib.subsets.budget import Budget, step_cost
from lsqlib.subsets.reduction import MARGIN, Problem

# Larger batches leave the processor's cache, and smaller ones cost more calls.
SCORES_AT_ONCE, RESIDUALS_AT_ONCE = 2**20, 2**10


def score_all(problem: Problem, sizes: list[int], budget: Budget) -> dict:
    """Map each size to the best subset for each response.

    A subset's score is the sum of squares that it explains: that of its
    parent, and one square more. Those near the top score contend.
    """
    subsets, parents, units = zip(*_levels(problem.columns, max(sizes)))
    Y, roundoff = problem.responses, problem.roundoff
    length = gs.length(Y) + roundoff
    # Single precision is twice as fast, and good enough to find the
    # contenders if the noise stands well clear of its rounding.
    dtype = "f4" if (length < 10 * problem.outside).all() else "f8"
    *directions, data = (v[gs.DATA].astype(dtype) for v in (*units, Y))
    # A score has the error of the response, that of one direction from each
    # level, and that of the products.
    growth = sum(gs.magnitude(unit).max() for unit in units)
    error = roundoff * (gs.magnitude(Y) + growth * length)
    rounding = MARGIN + 3 * np.finfo(dtype).eps * len(Y.T) * len(units)
    margin = (length * (16 * error + rounding * length)).astype(dtype)

    best = {size: np.empty((len(Y), size), int) for size in sizes}
    step = SCORES_AT_ONCE // sum(map(len, units)) + 1
    for part in np.split(np.arange(len(Y)), range(step, len(Y), step)):
        scores = np.zeros((1, 1), dtype)
        for size in range(len(units)):
            below, scores = scores, directions[size] @ data[part].T
            scores *= scores
            scores += below.take(parents[size], axis=0)
            if size in best:
                near = scores >= scores.max(axis=0) - margin[part]
                place, owner = np.divmod(np.flatnonzero(near), len(part))
                contenders = subsets[size][place], part[owner]
                best[size][part] = _pick(problem, *contenders, budget)
    return best


def _pick(problem: Problem, S: Indices, i: Indices, budget: Budget) -> Indices:
    """Pick each response's first contender that none clearly beats.

    Row k of S is a subset that contends for response i[k].
    """
    low, cutoff = np.empty(len(S)), np.full(i.max() + 1, np.inf)
    for start in range(0, len(S), RESIDUALS_AT_ONCE):
        some = slice(start, start + RESIDUALS_AT_ONCE)
        y, columns = problem.responses[i[some], None], problem.columns[S[some]]
        lists = np.concatenate([y, columns], axis=1)
        budget.spend(step_cost(S.shape[1] * lists.size))
        for j in range(S.shape[1]):
            gs.project(lists, gs.direction(lists[:, j + 1]))
        low[some], high = problem.interval(lists[gs.RESPONSE], i[some])
        np.minimum.at(cutoff, i[some], high)
    stands = low <= cutoff[i]
    return S[stands][np.unique(i[stands], return_index=True)[1]]


def _levels(columns: Array, top: int) -> Iterator[tuple]:
    """Run Gram-Schmidt on all subsets, at one projection for each.

    For each size up to `top`, yield the subsets in dictionary order, the place
    of each one's parent (itself less its last column) among those of the size
    below, and the unit vector that its last column adds to the parent's span.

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
