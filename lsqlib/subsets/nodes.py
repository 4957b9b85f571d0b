"""The nodes of the search tree, and what dropping their columns must cost.

A node stands for all the subsets that hold its chosen columns and any of its
free ones. It has two children: one takes a free column, the pivot, and the
other drops it.

A free column's dual vector is what is left of it after projecting off the
other free columns. Dropping the column loses the part of y along that vector.
So taking a column projects the columns, and dropping it projects the duals.
"""

from typing import NamedTuple

import numpy as np
from numpy.linalg import norm

from lsqlib._arrays import EPS, Array, Indices
from lsqlib.subsets import gram_schmidt as gs

# A column this close to the span of the others, relative to its length, would
# spoil the duals. Its own is set to 0, so dropping it counts as free.
NEARLY_DEPENDENT = 1e-5


class Nodes(NamedTuple):
    """A batch of nodes, along the first axis, with equally many free columns.

    `vectors` lists the response and the `free` columns, projected off the
    `chosen` ones. `duals` lists the response and the dual vectors, in a basis
    of their own, and scaled so that no singular value is above 1. `rss` is
    that of all the node's columns, and `error` is the rounding in a bound.
    """

    vectors: np.ndarray
    duals: np.ndarray
    rss: np.ndarray
    error: np.ndarray
    chosen: np.ndarray
    free: np.ndarray

    def refit(self, which: Indices, roundoff: float) -> None:
        """Find `duals`, `rss` and `error` afresh, from the SVD."""
        magnitude = gs.magnitude(self.vectors[which])
        y = self.vectors[which][gs.RESPONSE][gs.DATA]
        A = (self.vectors[which] / magnitude[:, :, None])[gs.FREE][gs.DATA]
        V, s, Ut = np.linalg.svd(A, full_matrices=False)
        # Only rounding is cut. A subset that just keeps its rank could reach
        # into the directions that the solver's larger cut would drop.
        (p, rows), cut = A.shape[1:], 8 * roundoff
        fitted, s = np.vecdot(Ut, y[:, None]) * (s > cut), np.maximum(s, cut)
        self.rss[which] = norm(y - (fitted[:, None] @ Ut)[:, 0], axis=1) ** 2

        # The rows of the pseudoinverse are the duals, and each has a length of
        # one over its column's distance from the span of the others.
        duals, length = V / s[:, None], norm(A, axis=2)
        distance = 1 / norm(duals, axis=2).clip(min=EPS)
        clear = (distance > NEARLY_DEPENDENT * length + 10 * cut) & (p <= rows)
        duals *= (clear * distance)[:, :, None]
        duals /= np.linalg.svdvals(duals)[:, :1, None].clip(min=1)
        self.duals[which] = 0
        self.duals[which, :, : len(s.T)] = np.hstack([fitted[:, None], duals])

        # The vectors came with errors, and those in the duals grow with the
        # condition number of A.
        terms = magnitude[gs.RESPONSE] + norm(fitted / s, axis=1)
        condition = (clear * length / distance).max(axis=1)
        self.error[which] = (roundoff + 2 * p * EPS * condition) * terms

    def bounds(self) -> tuple[Array, Array]:
        """Bound from below the residual with t = 0, 1, ... more columns.

        Furnival and Wilson's bound is the RSS with all the free columns.
        Dropping q of them adds at least the q-th cheapest single drop. By the
        scale of the duals, it also adds at least the q least squared products.

        The second result is the cost of each single drop, or NaN if unknown.
        """
        scale = gs.reciprocal(self.duals)
        squares = gs.products(self.duals, self.duals[gs.RESPONSE]) ** 2
        squares[gs.RESPONSE] = 0  # This entry stands for dropping nothing.
        costs = squares * scale**2
        added = np.maximum(np.sort(costs), np.sort(squares).cumsum(axis=1))
        least = np.sqrt(self.rss[:, None] + added) - self.error[:, None]
        # Keeping t columns is dropping the others.
        return least[:, ::-1], np.where(scale, costs, np.nan)[gs.FREE]

    def children(self, which: Indices, pivots: Indices) -> "Nodes":
        """Take, and also drop, the pivots[i]-th free column of which[i]."""
        unit = gs.direction(self.vectors[which, pivots + 1])
        dual = gs.direction(self.duals[which, pivots + 1])
        take, drop = slice(len(which)), slice(len(which), None)

        # Both children start as copies of their parent, less the pivot.
        which, pivots = np.tile([which, pivots], 2)
        places = np.arange(self.vectors.shape[1] - 1)
        others = which[:, None], places + (places > pivots[:, None])
        vectors, duals = self.vectors[others], self.duals[others]
        rss, error, chosen, free = (field[which] for field in self[2:])
        pivot = free & (free.cumsum(axis=1) == pivots[:, None] + 1)

        chosen[take] |= pivot[take]
        gs.project(vectors[take], unit)
        rss[drop] += np.vecdot(duals[drop][gs.RESPONSE], dual) ** 2
        gs.project(duals[drop], dual)
        return Nodes(vectors, duals, rss, error, chosen, free & ~pivot)
