"""Turn what callers pass into clean float64 data, or say what is wrong.

Every public call validates through this module. Arrays come back read-only,
so that no later step can write into the caller's memory.
"""

import numbers
import re
from decimal import Decimal
from typing import Any

import numpy as np
import scipy

from lsqlib._arrays import EPS, Array, ArrayLike, Indices

Seed = int | np.random.Generator | np.random.SeedSequence | None

MOST_NAMED = 20  # A longer list of columns would bury the message.
DUMMIES = "encode them as dummy columns, with get_dummies or to_dummies"
# NumPy would quietly turn some of these into numbers. The patterns match the
# names of the types in Python, NumPy, pandas and polars.
NOT_NUMBERS = {
    "categor|enum|dictionary": f"categories; {DUMMIES}, or cast them to float",
    "date|time|duration|period": "dates or times; convert to a count of days",
    "str|large_str|bytes": f"text; parse it or, for labels, {DUMMIES}",
    "complex": "complex numbers; only real ones can be used",
}


def array(value: ArrayLike, name: str, ndim: tuple = ()) -> Array:
    """Return a finite, non-empty, C-ordered, read-only float64 array.

    `ndim` lists the numbers of axes that it may have, if not any.
    """
    plain = type(value) is np.ndarray and value.dtype.kind in "biuf"
    raw: Any = value if plain else _numbers(value, name)
    if ndim and raw.ndim not in ndim:
        allowed = " or ".join(f"{n}-D" if n else "a number" for n in ndim)
        raise ValueError(f"{name} must be {allowed}, got shape {raw.shape}")
    if raw.size == 0:
        raise ValueError(f"{name} is empty: it has shape {raw.shape}")
    clean = np.asarray(raw, dtype=np.float64, order="C").view()
    # The sum shows any NaN or infinity, in one pass and with no copy.
    if not np.isfinite(np.einsum("i->", clean.ravel())):
        _refuse(np.isnan(clean), name, "NaN or a missing value")
        _refuse(np.isinf(clean), name, "an infinite value")
    clean.flags.writeable = False
    return clean


def design(Phi: ArrayLike) -> Array:
    """Return Phi as (N, d)."""
    if (matrix := array(Phi, "Phi")).ndim != 2:
        hint = "for one feature x, pass features.with_bias(x) or np.c_[x]"
        raise ValueError(f"Phi must be 2-D, got shape {matrix.shape}; {hint}")
    return matrix


def problem(Phi: Any, y: Any) -> tuple[Array, Array, tuple[int, ...]]:
    """Return Phi as (N, d), y as (N, k), and y's own trailing shape."""
    matrix, Y = design(Phi), array(y, "y", (1, 2))
    if len(matrix) != len(Y):
        raise ValueError(f"Phi has {len(matrix)} rows but y has {len(Y)}")
    labelled = hasattr(Phi, "loc") and hasattr(y, "loc")
    if labelled and not Phi.index.equals(y.index):
        hint = "align their rows first, for example with y.loc[Phi.index]"
        raise ValueError(f"Phi and y have different indexes; {hint}")
    return matrix, Y.reshape(len(Y), -1), Y.shape[1:]


def shaped(value: ArrayLike, name: str, shape: tuple[int, ...]) -> Array:
    """Return `array(value)`, which must have exactly this shape."""
    clean = array(value, name)
    if clean.shape != shape:
        raise ValueError(f"{name} must have shape {shape}, got {clean.shape}")
    return clean


def nonnegative(value: ArrayLike, name: str, ndim: tuple = (0,)) -> Array:
    """Return `array(value)`, which must have no negative entry."""
    clean = array(value, name, ndim)
    _refuse(clean < 0, name, f"a negative value ({clean.min():g})")
    return clean


def positive(value: float, name: str, most: float = np.inf) -> float:
    """Return a finite number above zero, and at most `most`."""
    number = float(array(value, name, (0,)))
    if not 0 < number <= most:
        need = "positive" if number <= 0 else f"at most {most:g}"
        raise ValueError(f"{name} must be {need}, got {number:g}")
    return number


def integer(value: Any, name: str, least: int = 0, most: Any = np.inf) -> int:
    """Return a whole number in [least, most]; 1e6 counts as one."""
    number = isinstance(value, numbers.Real) and not isinstance(value, bool)
    if not (number and float(value).is_integer()):
        error = ValueError if number else TypeError
        raise error(f"{name} must be a whole number, got {value!r}")
    if not least <= value <= most:
        need = f"at least {least}" if value < least else f"at most {most}"
        raise ValueError(f"{name} must be {need}, got {int(value)}")
    return int(value)


def columns(value: Any, name: str, d: int, Phi: Any = None) -> Indices:
    """Return distinct column numbers below d, sorted; None means none.

    Text is looked up among the column names of the data frame Phi.
    """
    if isinstance(value, str) or not np.iterable(value):
        value = [] if value is None else [value]
    chosen = [_column(j, name, d, Phi) for j in value]
    if len(set(chosen)) < len(chosen):
        raise ValueError(f"{name} names a column twice: {chosen}")
    return np.array(sorted(chosen), dtype=np.intp)


def _column(value: Any, name: str, d: int, Phi: Any) -> int:
    if not isinstance(value, str):
        return integer(value, f"a column in {name}", 0, d - 1)
    labels = list(getattr(Phi, "columns", ()))
    if (count := labels.count(value)) != 1:
        found = f"Phi has {count or 'no'} columns of that name"
        raise ValueError(f"{name} names {value!r}, but {found}")
    return labels.index(value)


def name_columns(which: Any, Phi: Any) -> str:
    """List columns by number, and by name too if Phi is a data frame."""
    labels = list(getattr(Phi, "columns", ()))
    shown, more = which[:MOST_NAMED], len(which) - MOST_NAMED
    names = [f"{j} ({labels[j]!r})" if labels else str(j) for j in shown]
    listed = ", ".join(names) + (f" and {more} more" if more > 0 else "")
    return f"columns {listed}" if len(names) > 1 else f"column {listed}"


def covariance(value: ArrayLike, name: str) -> tuple[Array, Array]:
    """Return a symmetric positive definite matrix and its Cholesky factor."""
    Sigma = array(value, name, (2,))
    shaped(Sigma, name, (len(Sigma), len(Sigma)))
    spread = np.sqrt(np.abs(np.diag(Sigma)))
    # A computed Sigma, such as an inverse, is symmetric only to rounding,
    # which at a condition number of 1e6 is about 1e-10.
    asymmetric = np.abs(Sigma - Sigma.T) > 1e-10 * np.outer(spread, spread)
    _refuse(asymmetric, f"{name} must be symmetric, but", "an unmatched entry")
    Sigma = array(Sigma / 2 + Sigma.T / 2, name)
    factor, failed = scipy.linalg.lapack.dpotrf(Sigma, lower=True)
    # A singular matrix can get through with a pivot that is only rounding.
    roundoff = len(Sigma) * EPS * spread**2
    if failed or (np.diag(factor) ** 2 <= roundoff).any():
        raise ValueError(f"{name} is not positive definite")
    return Sigma, factor


def generator(rng: Seed) -> np.random.Generator:
    """Return the Generator for a seed; a Generator is passed through."""
    try:
        return np.random.default_rng(rng)
    except (TypeError, ValueError) as error:
        need = "a seed of 0 or more or a Generator"
        raise type(error)(f"rng must be {need}, got {rng!r}") from None


def function(value: Any, name: str) -> Any:
    """Return `value`, which must be callable."""
    if not callable(value):
        raise TypeError(f"{name} must be a function, got {value!r}")
    return value


def _numbers(value: Any, name: str) -> np.ndarray:
    """Convert a list, a data frame or an array of objects, if all is real."""
    if hasattr(value, "toarray"):
        raise TypeError(f"{name} is a sparse matrix; pass {name}.toarray()")
    frame = hasattr(value, "columns") and hasattr(value, "dtypes")
    types = list(value.dtypes) if frame else [getattr(value, "dtype", "")]
    for dtype in dict.fromkeys(types):
        column = name_columns([types.index(dtype)], value)
        _refuse_type(str(dtype), f"{name}, in {column}," if frame else name)
    parts = value if isinstance(value, list | tuple) else [value]
    if any(map(np.ma.is_masked, parts)):
        _refuse(np.ma.asarray(value).mask, name, "a masked entry")
    try:
        raw = np.asarray(value)
    except ValueError:
        raise ValueError(f"{name} has rows of different lengths") from None
    return raw if raw.dtype.kind in "biuf" else _real_objects(value, name)


def _real_objects(value: Any, name: str) -> Array:
    """Convert entries of mixed types, or name the first that is not real."""
    entries = np.asarray(value, dtype=object)
    types = list(map(type, entries.flat))
    for kind in dict.fromkeys(types):
        if not issubclass(kind, numbers.Real | Decimal | np.bool_):
            at = _at(np.unravel_index(types.index(kind), entries.shape), value)
            if kind.__name__ in ("NoneType", "NAType", "NaTType"):
                raise ValueError(f"{name} has a missing value{at}")
            _refuse_type(kind.__name__, name + at)
            raise TypeError(f"{name}{at} is a {kind.__name__}, not a number")
    try:
        return entries.astype(float)
    except OverflowError:
        raise ValueError(f"{name} is too large for float64") from None


def _refuse_type(type_name: str, subject: str) -> None:
    for pattern, remedy in NOT_NUMBERS.items():
        if re.match(pattern, type_name.lower()):
            raise TypeError(f"{subject} holds {remedy}")


def _refuse(offending: Any, name: str, what: str) -> None:
    if offending.any():
        place = np.unravel_index(offending.argmax(), offending.shape)
        raise ValueError(f"{name} has {what}{_at(place)}")


def _at(place: tuple[Any, ...], frame: Any = None) -> str:
    if len(place) == 2:
        return f" at row {place[0]}, {name_columns(place[1:], frame)}"
    where = "row" if len(place) == 1 else "index"
    return f" at {where} {', '.join(map(str, place))}" if place else ""
