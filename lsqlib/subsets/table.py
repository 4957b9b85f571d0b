"""The fast route for few subsets or many responses: score every subset.

The scores come from matrix products, and decide only where one subset is
clearly the best. Ties and near ties are left to the tree.
"""

from collections.abc import Iterator

import numpy as np

from lsqlib._arrays import Array, Indices
from lsqlib.subsets import gram_schmidt as gs
from lsqlib.subsets.reduction import MARGIN, Problem

# Larger batches leave the processor's cache, and smaller ones cost more calls.
SCORES_AT_ONCE = 2**20


def score_all(problem: Problem, best: dict[int, Indices]) -> Indices:
    """Fill in best[size][response], and return the responses left undecided.

    A subset's score is the sum of squares that it explains: that of its
    parent, and one square more.
    """
    subsets, parents, units = zip(*_levels(problem.columns, max(best)))
    Y = problem.responses
    # A score has the error of the response, that of one direction from each
    # level, and that of the products.
    length = gs.length(Y) + problem.roundoff
    growth = sum(gs.magnitude(unit).max() for unit in units)
    error = problem.roundoff * (gs.magnitude(Y) + growth * length)

    left = np.arange(len(Y))
    step = SCORES_AT_ONCE // sum(map(len, units)) + 1
    # Single precision is twice as fast, and decides nearly every response.
    for dtype in (np.float32, np.float64):
        *directions, data = (v[gs.DATA].astype(dtype) for v in (*units, Y))
        rounding = MARGIN + 3 * np.finfo(dtype).eps * len(Y.T) * len(units)
        margin = (length * (16 * error + rounding * length)).astype(dtype)
        contenders = np.zeros((len(units), len(Y)), int)
        for part in np.split(left, range(step, len(left), step)):
            scores = np.zeros((1, 1), dtype)
            for size in range(len(units)):
                below, scores = scores, directions[size] @ data[part].T
                scores *= scores
                scores += below.take(parents[size], axis=0)
                if size in best:
                    near = scores >= scores.max(axis=0) - margin[part]
                    place, owner = np.divmod(np.flatnonzero(near), len(part))
                    best[size][part[owner]] = subsets[size][place]
                    contenders[size, part] = np.bincount(owner)
        left = np.flatnonzero(contenders.max(axis=0) > 1)
    return left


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
