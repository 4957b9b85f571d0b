"""Rule out all the singles, pairs or triples of a node's columns at once.

Columns A take `gap` or more off the RSS of y exactly when A'A - A'y y'A / gap
is not positive definite (its Schur complement says so). For any subset, that
matrix is a block of the one for all the columns.
"""

import numpy as np

from lsqlib._arrays import EPS, Array, Indices, Mask
from lsqlib.subsets import gram_schmidt as gs
from lsqlib.subsets.budget import Budget, step_cost
from lsqlib.subsets.reduction import MARGIN


def screen(
    lists: Array, wanted: Mask, cutoffs: Array, roundoff: float, budget: Budget
) -> Mask:
    """Say in which nodes t columns may reach cutoffs[node, t], if wanted."""
    y, columns = lists[gs.RESPONSE], lists[gs.FREE]
    errors, scale = roundoff * gs.magnitude(lists), gs.reciprocal(columns)
    rss = gs.length(y)[:, None] ** 2 + EPS**4  # It will divide.
    gaps = np.maximum(rss - (cutoffs + 2 * errors[:, :1]) ** 2, MARGIN * rss)
    along = gs.products(columns, y) * scale
    # What each column takes off the RSS alone, with its rounding error.
    gains = along**2 + (2 * MARGIN + 8 * errors[gs.FREE] * scale) * rss
    found = (wanted & (gains.max(axis=1)[:, None] >= gaps)).any(axis=1)

    # There is a matrix for each node and each t of 2 or 3 still in doubt.
    node, t = np.nonzero(wanted[:, 2:] & ~found[:, None])
    gap, gains = gaps[:, 2:][node, t, None], gains[node]
    # Scaled by w to a unit diagonal, the matrix is I + M.
    w = scale[node] / np.sqrt(1 - gains / gap)
    b = along[node] / np.sqrt(gap - gains)
    gram = columns[gs.DATA] @ columns[gs.DATA].mT
    M = gram[node] * (w[:, None] * w[..., None]) - b[:, None] * b[..., None]
    np.einsum("npp->np", M)[:] = 0
    found[node[_has_indefinite_block(M, t[:, None, None] + 2, budget)]] = True
    return found


def _has_indefinite_block(M: Array, t: Indices, budget: Budget) -> Mask:
    """Say where a block of I + M, of order t, is not positive definite.

    By Gershgorin it has an entry c of size 1 / (t - 1) or more, which is rare.
    If its others are a and b, its determinant is 1 - a^2 - b^2 - c^2 + 2abc.
    """
    n, p, _ = M.shape
    large = np.flatnonzero((abs(M) >= 1 / (t - 1)) & np.tri(p, dtype=bool))
    budget.spend(step_cost(M.size + p * len(large)))
    # So many determinants at a time stay in the processor's cache.
    found, step = np.zeros(n, dtype=bool), 2**15 // p + 1
    for start in range(0, len(large), step):
        node, i, j = np.unravel_index(large[start : start + step], M.shape)
        a, b, c = M[node, i], M[node, j], M[node, i, j, None]
        each = np.arange(len(node))
        a[each, j] = b[each, i] = 0  # The third column is neither i nor j.
        singular = a * (a - 2 * c * b) + b * b >= 1 - c * c
        found[node[singular.any(axis=1)]] = True
    return found
