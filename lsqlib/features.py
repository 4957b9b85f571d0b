"""Feature maps: each turns N inputs into an (N, d) matrix Phi of float64.

A matrix of over a million columns, or too large for the machine's memory,
is refused at once.
"""

import math

import numpy as np
import scipy

from lsqlib import _inputs
from lsqlib._arrays import EPS, Array, ArrayLike
from lsqlib._limits import require_memory

__all__ = ["fourier", "polynomial", "radial", "with_bias"]

MOST_COLUMNS = 10**6  # No fit could use more, so the degree is a mistake.


def polynomial(x: ArrayLike, degree: int) -> Array:
    """Return all the monomials of x up to a total degree.

    Parameters
    ----------
    x : array_like, shape (N,) or (N, p)
        The inputs. Integers become floats before any power is taken.
    degree : int
        The highest total degree, 0 or more.

    Returns
    -------
    ndarray, shape (N, comb(p + degree, p))
        The columns in order of degree: 1, x, x^2, ... for one variable, and
        1, a, b, a^2, ab, b^2, ... for two.

    Raises
    ------
    ValueError
        If a power overflows, or there would be over a million columns.

    Examples
    --------
    >>> polynomial([2, 3], degree=3)
    array([[ 1.,  2.,  4.,  8.],
           [ 1.,  3.,  9., 27.]])
    >>> polynomial([[2, 3]], degree=2)
    array([[1., 2., 3., 4., 6., 9.]])
    """
    variables = np.ascontiguousarray(_points(x, "x").T)
    degree = _inputs.integer(degree, "degree")
    p, N = variables.shape
    # Beyond 64 the count is absurd anyway, and slow to work out exactly.
    d = math.comb(p + degree, min(p, degree, 64))
    _check_size(N, d, degree)
    columns = np.ones((d, N))
    # The last degree's monomials in variables j, j + 1, ... are those from
    # first[j] to last. Variable j times each gives the next degree's.
    first, filled = [0] * p, 1
    with np.errstate(over="ignore", invalid="ignore"):
        for _ in range(degree):
            last = filled
            for j, variable in enumerate(variables):
                lower, first[j] = columns[first[j] : last], filled
                filled += len(lower)
                np.multiply(lower, variable, out=columns[first[j] : filled])
    # No monomial is larger than the pure powers of the highest degree.
    if (overflows := ~np.isfinite(columns[first]).all(axis=0)).any():
        fault = f"x**{degree} overflows float64 at row {overflows.argmax()}"
        raise ValueError(f"{fault}; rescale x or lower the degree")
    return columns.T


def fourier(x: ArrayLike, degree: int, *, period: float = 1.0) -> Array:
    """Return a constant, then a cosine and a sine for each frequency.

    Parameters
    ----------
    x : array_like, shape (N,)
        The inputs.
    degree : int
        The highest frequency, in cycles per period, 0 or more.
    period : float, default 1
        The period of the slowest wave.

    Returns
    -------
    ndarray, shape (N, 2 * degree + 1)
        The columns 1, cos t, sin t, cos 2t, sin 2t, ..., where
        ``t = 2 * pi * x / period``.

    Notes
    -----
    Where x is within rounding of a zero of a wave, the entry is exactly 0.
    So a sine that vanishes on a whole grid is a column of zeros, and not
    one of rounding errors that least squares would try to fit.

    An entry becomes 0, and the other of its cosine and sine exactly 1 or -1,
    when it is below 1e-5 and moving x by four ulps of itself or of the
    period would explain it. Inputs within 1e-8 periods of 0 are exempt,
    since their sines are truly small. A whole column also becomes 0 when
    four ulps of the largest x explain every entry, because `numpy.linspace`
    is only that accurate near the middle of a long grid.

    Examples
    --------
    >>> fourier([0, 0.25, 0.5], degree=2)
    array([[ 1.,  1.,  0.,  1.,  0.],
           [ 1.,  0.,  1., -1.,  0.],
           [ 1., -1.,  0.,  1.,  0.]])
    """
    points = _points(x, "x")
    if points.shape[1] != 1:
        raise ValueError(f"x must have one column, got shape {points.shape}")
    degree = _inputs.integer(degree, "degree")
    period = _inputs.positive(period, "period")
    _check_size(len(points), 2 * degree + 1, degree)
    Phi = np.ones((len(points), 2 * degree + 1))
    # cos kt + i sin kt is the k-th power of exp(it).
    waves = Phi[:, 1:].view(complex)
    slowest = np.exp(2j * np.pi * (np.fmod(points, period) / period))
    np.cumprod(np.broadcast_to(slowest, waves.shape), axis=1, out=waves)
    _make_zeros_exact(Phi[:, 1:], points[:, 0], period)
    return Phi


def radial(x: ArrayLike, centres: ArrayLike, width: float) -> Array:
    """Return a Gaussian bump around each centre.

    Parameters
    ----------
    x : array_like, shape (N,) or (N, p)
        The inputs.
    centres : array_like, shape (d,) or (d, p)
        One centre for each column.
    width : float
        The distance at which a bump has fallen to exp(-1/2).

    Returns
    -------
    ndarray, shape (N, d)
        The entries ``exp(-|x - centre|^2 / (2 width^2))``.

    Examples
    --------
    >>> radial([0, 1], centres=[0, 1, 2], width=1).round(3)
    array([[1.   , 0.607, 0.135],
           [0.607, 1.   , 0.607]])
    """
    points, centres = _points(x, "x"), _points(centres, "centres")
    if (p := points.shape[1]) != (q := centres.shape[1]):
        fault = f"a point of x has {p} coordinates but one of centres has {q}"
        raise ValueError(f"{fault}; give each centre as a row")
    # Scaling by a power of two is exact, and keeps the squares in range.
    fraction, exponent = math.frexp(_inputs.positive(width, "width"))
    with np.errstate(over="ignore"):
        points = _inputs.array(np.ldexp(points, -exponent), "x / width")
        centres = np.ldexp(centres, -exponent)
        require_memory(len(points) * len(centres), "x and centres")
        Phi = scipy.spatial.distance.cdist(points, centres, "sqeuclidean")
        Phi *= -0.5 / fraction**2
    return np.exp(Phi, out=Phi)


def with_bias(Phi: ArrayLike) -> Array:
    """Return Phi with a column of ones in front, for an intercept.

    Parameters
    ----------
    Phi : array_like, shape (N,) or (N, d)

    Returns
    -------
    ndarray, shape (N, d + 1)

    Examples
    --------
    >>> with_bias([[2, 3], [4, 5]])
    array([[1., 2., 3.],
           [1., 4., 5.]])
    """
    return np.insert(_points(Phi, "Phi"), 0, 1, axis=1)


def _points(value: ArrayLike, name: str) -> Array:
    points = _inputs.array(value, name, (1, 2))
    return points.reshape(len(points), -1)


def _check_size(N: int, d: int, degree: int) -> None:
    if d > MOST_COLUMNS:
        fault = f"degree={degree} would make over {MOST_COLUMNS:,} columns"
        raise ValueError(f"{fault} from this x; lower the degree")
    require_memory(N * d, f"degree={degree} on {N:,} rows of x")


@np.errstate(over="ignore")
def _make_zeros_exact(waves: Array, x: Array, period: float) -> None:
    """Apply, in place, the rules in the notes of `fourier`."""
    # However large x is, a larger entry stays: a 0 would distort the wave.
    row, column = divmod(np.flatnonzero(abs(waves) < 1e-5), waves.shape[1])
    periods, frequency = abs(x[row]) / period, column // 2 + 1
    # An error of four ulps, in an x of this many periods, explains the entry.
    needed = abs(waves[row, column]) / (4 * EPS * 2 * np.pi * frequency)
    # Next to the origin a small sine is real, and not rounding.
    alone = (needed <= np.maximum(periods, 1)) & (periods > 1e-8)
    on_grid = needed <= np.abs(x).max() / period
    whole_column = np.bincount(column, on_grid) == len(x)
    zero = alone | whole_column[column]
    row, column = row[zero], column[zero]
    waves[row, column] = 0
    partner = column ^ 1  # The sine of a cosine's pair, and vice versa.
    waves[row, partner] = np.sign(waves[row, partner])
