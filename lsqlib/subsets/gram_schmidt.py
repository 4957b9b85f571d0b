"""Modified Gram-Schmidt on vectors that track how much has cancelled in them.

A vector runs along the last axis of an array. Its `DATA` entries are what is
left of a column or response after projecting off some columns. In its other
entries each column starts with a few random numbers. Projection combines them
as it combines the columns, so their norm estimates that of the coefficients.
This is Kenney and Laub's small-sample condition estimate.
"""

import numpy as np

from lsqlib._arrays import Array
from lsqlib.linear import RANK_CUT, batched

PROBES = 4  # These understate a norm a hundredfold about twice in 1e8.
DATA, PROBED = np.s_[..., :-PROBES], np.s_[..., -PROBES:]
# A batch of lists of vectors has in each list a response, and then columns.
RESPONSE, FREE = np.s_[:, 0], np.s_[:, 1:]


def length(vectors: Array) -> Array:
    return np.sqrt(np.vecdot(vectors[DATA], vectors[DATA]))


def magnitude(vectors: Array) -> Array:
    """Estimate the size of the terms that were summed into each vector."""
    return np.sqrt(1 + np.vecdot(vectors[PROBED], vectors[PROBED]))


def reciprocal(vectors: Array) -> Array:
    """Return 1 / length, or 0 for a column that adds nothing to the rank."""
    size = length(vectors)
    return 1 / np.where(size > RANK_CUT * magnitude(vectors), size, np.inf)


def direction(vectors: Array) -> Array:
    return vectors * reciprocal(vectors)[..., None]


def products(vectors: Array, other: Array) -> Array:
    """Multiply each list of vectors by its one other vector."""
    return batched.matvec(vectors[DATA], other[DATA])


def project(vectors: Array, unit: Array) -> Array:
    """Take from each list its part along a unit vector, in place."""
    vectors -= np.einsum("...j,...i->...ji", products(vectors, unit), unit)
    return vectors


def gains(lists: Array) -> Array:
    """Return what each column alone takes off the RSS of its response."""
    columns = lists[FREE]
    return (products(columns, lists[RESPONSE]) * reciprocal(columns)) ** 2
